"""Plans as scripts: run for real by plain bash, and read for other machines."""

import hashlib
import os
import re
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

import pytest

from gpu_wizard.base.bundled import resource
from gpu_wizard.base.errors import BadInput
from gpu_wizard.environments.prove import CheckGpu
from gpu_wizard.model.home import Home
from gpu_wizard.script import places, renderers
from gpu_wizard.script.phrases import require
from gpu_wizard.script.shells import SHELLS, Call, Comment
from tests import machines
from tests.conftest import run_command

AWKWARD = 'it\'s "my" $HOME `id` & 我的'
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="runs bash")


def bash(*arguments, **options):
    argv = ["bash", "--norc", *map(str, arguments)]
    return subprocess.run(argv, capture_output=True, encoding="utf-8", **options)


def with_prelude(home, *lines, platform=None):
    """Runs some lines in place of a plan."""
    shell = SHELLS["bash"]
    here = platform or ("linux-64" if os.uname().machine == "x86_64" else "linux-aarch64")
    plan = map(shell.line, [Call("begin", here), *lines])
    prelude = resource("script", "prelude.sh").read_text("utf-8")
    return bash("-c", "\n".join([shell.home(str(home)), prelude, *plan]))


def assert_passes_shellcheck(text):
    done = subprocess.run(["shellcheck", "-"], input=text.encode(), capture_output=True)
    assert done.returncode == 0, done.stdout.decode()


@on_linux
@pytest.mark.registries
def test_a_script_run_twice_gives_an_environment_that_verifies(tmp_path, user_folder, no_gpu):
    home, script = tmp_path / AWKWARD, tmp_path / "install.sh"
    answer = run_command("script", "taichi", "--home", home, "-o", script, "--json", *no_gpu)
    assert answer.status == 0, answer.err
    assert answer.json["script"] == script.read_text("utf-8")
    assert not home.exists()
    assert_passes_shellcheck(answer.json["script"])

    first = bash(script)
    assert first.returncode == 0, first.stderr
    prefix = home / "envs/taichi"
    (prefix / "homework.txt").touch()
    second = bash(script)
    assert second.returncode == 0, second.stderr
    assert ".whl" in first.stdout and ".whl" not in second.stdout
    assert list(user_folder.iterdir()) == []

    verified = run_command("verify", "--python", prefix / "bin/python", *no_gpu)
    assert verified.status == 0, verified.err
    activated = bash("-c", '. "$1" && command -v python', "-", prefix / "activate.sh")
    assert activated.stdout == f"{prefix}/bin/python\n"
    assert run_command("uninstall", "--yes", "--home", home).status == 0
    assert [each.name for each in prefix.iterdir()] == ["homework.txt"]

    wrong = re.sub(r"(?m)^(fetch micromamba \S+ )\w{8}", r"\g<1>00000000", answer.json["script"])
    script.write_text(wrong, "utf-8")
    stopped = bash(script, tmp_path / "another")
    assert stopped.returncode == 1 and "does not have the SHA-256" in stopped.stderr
    assert "==>" not in stopped.stdout


@on_linux
@pytest.mark.registries
def test_a_script_for_another_machine_holds_nothing_of_this_one(machine_file, tmp_path):
    machine = machine_file(machines.linux(machines.RTX_4090, driver=None))
    answer = run_command("script", "tensorflow", "--machine", machine)
    assert answer.status == 0, answer.err
    assert_passes_shellcheck(answer.out)
    assert 'home="$HOME"/gpu-wizard' in answer.out and "! has_driver " in answer.out
    assert " link-all " in answer.out
    assert "/the home" not in answer.out and str(tmp_path) not in answer.out


@pytest.mark.registries
def test_windows_gets_powershell(machine_file):
    answer = run_command("script", "taichi", "--machine", machine_file(machines.windows()))
    assert answer.status == 0, answer.err
    assert "Wizard-Run (Wizard-Path 'envs/taichi/python.exe')" in answer.out
    assert r"%GPU_WIZARD_ENVS%\taichi\Library\bin" in answer.out
    assert r"@HOME@\\envs\\taichi\\Scripts" in answer.out


def test_windows_cannot_have_bash(machine_file):
    machine = machine_file(machines.windows(machines.RTX_4090))
    assert run_command("script", "torch", "--shell", "bash", "--machine", machine).status == 2


def test_a_new_kind_of_step_is_refused_even_if_its_parent_is_known():
    @dataclass(frozen=True, kw_only=True)
    class Newer(CheckGpu):
        pass

    with pytest.raises(BadInput, match="A new step"):
        renderers.renderer_for(Newer(id="new", title="A new step"))


def test_addresses_lose_their_secrets():
    url = "https://me:p%40ss@mirror.example:8443/t/token/conda-forge/a.conda?key=1"
    assert places.public(url) == "https://mirror.example:8443/conda-forge/a.conda"


@on_linux
def test_text_stays_text(tmp_path):
    home, text = tmp_path / AWKWARD, f"END\n$(exit 9) {AWKWARD}\n"
    save = Call("save", PurePosixPath(AWKWARD), text=text)
    done = with_prelude(home, Comment("one\nexit 9"), Call("say", AWKWARD), save)
    assert (done.returncode, done.stdout) == (0, f"{AWKWARD}\n")
    assert (home / AWKWARD).read_text("utf-8") == text


@on_linux
def test_folders_made_by_others_are_left_alone(tmp_path):
    (tmp_path / "theirs/envs").mkdir(parents=True)
    assert "did not make it" in with_prelude(tmp_path / "theirs").stderr
    assert os.listdir(tmp_path / "theirs") == ["envs"]  # noqa: PTH208

    home, prefix = tmp_path / "ours", PurePosixPath("envs/torch")
    assert with_prelude(home, Call("claim", prefix, "one")).returncode == 0
    assert "did not make it" in with_prelude(home, Call("claim", prefix, "other")).stderr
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
    assert with_prelude(home, Call("fetch", "list", "a.whl", digest, *urls)).returncode == 0
    assert (folder / "a.whl").read_bytes() == content


@on_linux
@pytest.mark.parametrize(("found", "status"), [("580.95", 0), ("470.1", 1), ("595.2", 1), ("", 1)])
def test_the_driver_is_checked(tmp_path, monkeypatch, found, status):
    (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\necho {found}\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    needed = require(Call("has_driver", "525", "580"), "Install it.")
    done = with_prelude(tmp_path / "home", needed)
    assert (done.returncode, "Install it." in done.stderr) == (status, bool(status))


@on_linux
def test_the_script_makes_the_links_that_tensorflow_s_step_would(tmp_path):
    from gpu_wizard.choose import Wish
    from gpu_wizard.jobs.workspace import Options

    home = Home(tmp_path / "home")
    job = Options(home_folder=str(home.root)).job(
        Wish.parse(["tensorflow"]), machines.linux(machines.RTX_4090)
    )
    step = job.run.steps["configure:tensorflow"]
    step = replace(step, build=replace(step.build, conda=("cudnn",)))
    calls = [x for x in renderers.renderer_for(step)(step, job) if x.function == "assist"]
    site, lib = step.environment.site_packages, step.environment.prefix / "lib"
    (site / "tensorflow").mkdir(parents=True)
    (site / "nvidia/cudnn/lib").mkdir(parents=True)
    (site / "nvidia/cudnn/lib/libcudnn.so.9").touch()
    for name in ("libcublas", "libcurand", "libcurl", "libnvrtc", "libz"):
        (lib / f"{name}.so.1").touch()
    for call in calls:
        words = [home.root / x if isinstance(x, PurePosixPath) else x for x in call.words[1:]]
        subprocess.run([sys.executable, resource("script", "assist.py"), *words], check=True)
    made = {path: path.resolve() for path in (site / "tensorflow").iterdir()}
    assert made == step.setup().links and len(made) == 4
