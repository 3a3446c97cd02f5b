"""The terminal that the wizard opens, or sets up in VS Code, has the environment active."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from gpu_wizard.base import edits, process
from gpu_wizard.base.edits import write_atomically
from gpu_wizard.environments import history_edits, launching
from gpu_wizard.jobs import upkeep
from tests.common import CATALOG
from tests.environments.test_settings import pretend_installed

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="tests/windows has cmd.exe")


@pytest.fixture
def workspace(home, tmp_path, monkeypatch):
    """Opens VS Code, and returns the workspace file that it was given."""
    started = []
    monkeypatch.setattr(process, "start_detached", lambda argv, _folder: started.append(argv))
    with home.locked():
        made = pretend_installed(home, "torch")
        upkeep.renew(home, CATALOG)

    def open_it():
        launching.vs_code(tmp_path / "code", made, tmp_path)
        return started[-1][1]

    return open_it


def in_its_terminal(workspace, line):
    settings = json.loads(workspace.read_bytes())["settings"]
    assert settings["python.terminal.activateEnvironment"] is False
    (profile,) = (value["GPU Wizard"] for key, value in settings.items() if ".profiles." in key)
    argv, variables = [profile["path"], *profile["args"]], os.environ | profile["env"]
    done = subprocess.run(
        argv, env=variables, input=line.encode(), capture_output=True, start_new_session=True
    )
    return done.stdout.decode(errors="replace")


@posix_only
@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_it_comes_before_what_the_students_own_start_up_adds(
    workspace, home, user_folder, monkeypatch, shell
):
    if not shutil.which(shell):
        pytest.skip(f"needs {shell}")
    monkeypatch.setenv("SHELL", shutil.which(shell))
    monkeypatch.delenv("ZDOTDIR", raising=False)
    (user_folder / f".{shell}rc").write_text("export PATH=/anaconda/bin:$PATH\n")
    said = in_its_terminal(workspace(), 'echo "=$PATH"\n')
    assert f"={home.envs / 'torch/bin'}:/anaconda/bin:" in said


def test_the_students_settings_in_the_workspace_stay(workspace):
    path = workspace()
    write_atomically(path, json.dumps({"settings": {"editor.fontSize": 20}}))
    settings = json.loads(workspace().read_bytes())["settings"]
    assert settings["editor.fontSize"] == 20 and len(settings) == 4
    write_atomically(path, commented := '{"settings": {} // mine\n}')
    assert workspace().read_text() == commented


def test_vs_code_is_told_which_conda_may_activate_it_by_path(tmp_path, user_folder, monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("CONDA_EXE", raising=False)
    prefix, conda = tmp_path / "envs/torch", tmp_path / "张三/anaconda3/Scripts/conda.exe"
    history, theirs = prefix / "conda-meta/history", "==> then <==\n# cmd: conda install scipy\n"
    write_atomically(history, theirs)
    assert not list(history_edits.created_by_path(str(prefix)))

    write_atomically(conda, "")
    write_atomically(user_folder / ".conda/environments.txt", f"{conda.parent.parent}\r\n")
    edits.change(*next(history_edits.created_by_path(str(prefix))))
    assert history.read_text("utf-8").endswith(
        f"\n# cmd: {conda} create --prefix {prefix}\n{theirs}"
    )
    assert not list(history_edits.created_by_path(str(prefix)))
