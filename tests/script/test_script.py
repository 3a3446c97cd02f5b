"""Plans as scripts: run for real by plain bash, and read for other machines."""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

import pytest

from gpu_wizard.base.actions import Call, Write
from gpu_wizard.base.bundled import resource
from gpu_wizard.engine.step import require
from gpu_wizard.model.network import public
from gpu_wizard.script.shells import SHELLS
from tests import machines
from tests.common import DATA
from tests.conftest import run_command

AWKWARD = 'it\'s "my" $HOME `id` & 我的'
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="runs bash")


def bash(*arguments, **options):
    argv = ["bash", "--norc", *map(str, arguments)]
    return subprocess.run(argv, capture_output=True, encoding="utf-8", **options)


def assert_passes_shellcheck(text):
    done = subprocess.run(["shellcheck", "-"], input=text.encode(), capture_output=True)
    assert done.returncode == 0, done.stdout.decode()


def with_prelude(home, *lines, platform=None):
    """Runs some lines in place of a plan."""
    shell = SHELLS["bash"](Path("/stand-in"))
    here = platform or ("linux-64" if os.uname().machine == "x86_64" else "linux-aarch64")
    plan = shell.spell([Call("begin", [here]), *lines])
    prelude = resource("script", "prelude.sh").read_text("utf-8")
    return bash("-c", "\n".join([shell.home(str(home)), prelude, plan]))


def test_windows_cannot_have_bash(machine_file):
    machine = machine_file(machines.windows(machines.RTX_4090))
    assert run_command("script", "torch", "--shell", "bash", "--machine", machine).status == 2


def test_a_step_that_has_no_script_is_refused_before_anything_is_fetched(cli, no_gpu):
    answer = cli("script", "--from", DATA / "release_1/pack", *no_gpu)
    assert (answer.status, "cannot be done from a script" in answer.err) == (2, True)


def test_addresses_lose_their_secrets():
    url = "https://me:p%40ss@mirror.example:8443/t/token/conda-forge/a.conda?key=1"
    assert public(url) == "https://mirror.example:8443/conda-forge/a.conda"


@on_linux
def test_text_stays_text(tmp_path):
    home, text = tmp_path / AWKWARD, f"END\n$(exit 9) {AWKWARD}\n"
    done = with_prelude(home, Call("say", [AWKWARD]), Write(Path(AWKWARD), text))
    assert (done.returncode, done.stdout) == (0, f"{AWKWARD}\n")
    assert (home / AWKWARD).read_text("utf-8") == text


@on_linux
def test_folders_made_by_others_are_left_alone(tmp_path):
    (tmp_path / "theirs/envs").mkdir(parents=True)
    assert "was not created by" in with_prelude(tmp_path / "theirs").stderr
    assert os.listdir(tmp_path / "theirs") == ["envs"]  # noqa: PTH208

    home, prefix = tmp_path / "ours", Path("envs/torch")
    assert with_prelude(home, Call("claim", [prefix, "one"])).returncode == 0
    assert "was not created by" in with_prelude(home, Call("claim", [prefix, "other"])).stderr
    assert "is for win-64" in with_prelude(tmp_path / "new", platform="win-64").stderr
    assert not (tmp_path / "new").exists()


@on_linux
def test_a_download_continues_and_a_bad_address_gives_way(tmp_path):
    content, home = b"0123456789", tmp_path / "home"
    digest = hashlib.sha256(content).hexdigest()
    assert with_prelude(home).returncode == 0
    folder = home / "cache/files" / digest[:32]
    folder.mkdir()
    (folder / "partial").write_bytes(content[:5])
    (tmp_path / "tail").write_bytes(b"xxxxx" + content[5:])  # right only if continued
    urls = ((tmp_path / name).as_uri() for name in ("absent", "tail"))
    assert with_prelude(home, Call("fetch", ["list", "a.whl", digest, *urls])).returncode == 0
    assert (folder / "a.whl").read_bytes() == content


@on_linux
@pytest.mark.parametrize(("found", "status"), [("580.95", 0), ("470.1", 1), ("595.2", 1), ("", 1)])
def test_the_driver_is_checked(tmp_path, monkeypatch, found, status):
    (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\necho {found}\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    needed = require([Call("has_driver", ["525", "580"])], "Install it.")
    done = with_prelude(tmp_path / "home", needed)
    assert (done.returncode, "Install it." in done.stderr) == (status, bool(status))
