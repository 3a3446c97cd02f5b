import subprocess
import threading
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gpu_wizard.engine.run import Run
from gpu_wizard.environments.shell_edits import with_block, without_block
from gpu_wizard.environments.shell_variables import SetVariables
from gpu_wizard.environments.uninstall import uninstall
from gpu_wizard.model.activation import Activation
from gpu_wizard.model.environment import Environment
from gpu_wizard.model.network import Network
from gpu_wizard.model.recipe import Recipe

ODD = "/opt/我的 it's $HOME `id`"
ODD_PROFILES = [
    b"",
    b"alias a=b",
    b"alias a=b\r\n\r\n",
    "# 中文注释\nx=1".encode("gbk"),
    b"\n\n",
    b"x=1\r",
]


@pytest.fixture
def set_variables(home, monkeypatch):
    def run(shell="bash"):
        monkeypatch.setenv("SHELL", f"/bin/{shell}")
        setup = Activation({"CUDA_HOME": ODD}, {"PATH": [Path(ODD, "bin")]})
        owner = Environment(home, "toolkit", "toolkit", Recipe())
        once = Run([SetVariables(title="", environment=owner, variables=setup)], home, Network())
        once.execute(lambda _event: None, threading.Event())
        assert once.succeeded, once.records

    return run


@pytest.mark.parametrize("content", ODD_PROFILES)
@pytest.mark.parametrize("linked", [False, True])
def test_a_profile_is_byte_for_byte_the_same_afterwards(
    set_variables, home, user_folder, content, linked
):
    profile = user_folder / ".bashrc"
    real = user_folder / "dotfiles" if linked else profile
    real.write_bytes(content)
    real.chmod(0o640)
    if linked:
        profile.symlink_to(real)
    set_variables()
    set_variables()
    assert real.read_bytes().count(b"CUDA_HOME=") == 1
    assert (home.state / "backups/.bashrc").read_bytes() == content
    said = subprocess.run(
        ["bash", "-c", '. ~/.bashrc; echo "$CUDA_HOME"'], capture_output=True
    ).stdout
    assert said.decode() == f"{ODD}\n"

    uninstall(home)
    assert (real.read_bytes(), real.stat().st_mode & 0o777, profile.is_symlink()) == (
        content,
        0o640,
        linked,
    )
    assert set(user_folder.iterdir()) == {profile, real}


@pytest.mark.parametrize(
    ("shell", "name", "line"),
    [
        ("zsh", ".zshrc", "export CUDA_HOME="),
        ("fish", ".config/fish/config.fish", r"set -gx CUDA_HOME '/opt/我的 it\'s"),
    ],
)
def test_a_profile_that_we_made_goes_again(set_variables, home, user_folder, shell, name, line):
    set_variables(shell)
    assert line in (user_folder / name).read_text()
    uninstall(home)
    assert not (user_folder / name).exists()


def test_lines_after_a_block_that_lost_its_end_are_the_users():
    profile = with_block(b"", b"x\n").rpartition(b"# <<<")[0] + b"alias mine=1\n"
    assert without_block(with_block(profile, b"x\n")) == profile


@given(st.binary(), st.binary(min_size=1))
def test_whatever_stands_around_the_block_is_kept(before, after):
    assert without_block(with_block(before, b"x\n")) == before
    joint = b"\n" if before and not before.endswith(b"\n") else b""
    assert without_block(with_block(before, b"x\n") + after) == before + joint + after
