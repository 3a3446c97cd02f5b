"""Every kind of step in a script, offline: written for many machines, and run with stand-ins."""

import json
import re
import subprocess
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import msgspec
import pytest

from gpu_wizard.base import edits
from gpu_wizard.base.edits import write_atomically
from gpu_wizard.elevated.nvidia import cudnn_edits
from gpu_wizard.elevated.nvidia import old_recipes as data
from gpu_wizard.elevated.operation import Places
from gpu_wizard.engine import privileged
from gpu_wizard.environments.uninstall import uninstall
from gpu_wizard.hardware.nvidia.legacy import library_edits, places
from gpu_wizard.jobs.workspace import Workspace
from gpu_wizard.model.home import Home
from gpu_wizard.model.machine import Gpu, Machine
from gpu_wizard.script import job_to_export
from tests import machines
from tests.common import CATALOG, DATA, spec_of, start_job
from tests.script.test_script import AWKWARD, assert_passes_shellcheck, on_linux
from tests.standins import indexes, old_systems
from tests.standins.exports import AS_ROOT, Target, job_for, prepared

GTX_1070 = Gpu("GeForce GTX 1070", "10de:1b81", "6.1")
MAC = machines.mac(GTX_1070, os_version="10.13.6", os_build="17G65", arch="x86_64")
XENIAL = machines.linux(GTX_1070, os_version="Ubuntu 16.04", glibc="2.23", driver="375.26")
UBUNTU = machines.linux(machines.RTX_4090)
BARE_WINDOWS = machines.windows(machines.RTX_4090, driver=None, long_paths=False, vc_runtime=False)
EXTRAS = {"system_cuda": True, "jupyter": True, "shell_variables": True}
PLANS = {
    "linux": (replace(UBUNTU, driver=None), ["toolkit", "torch", "julia"], EXTRAS),
    "no-rights": (replace(UBUNTU, driver=None, admin=False), ["torch"], {}),
    "windows": (BARE_WINDOWS, ["toolkit", "tensorflow", "julia"], EXTRAS),
    "wsl": (BARE_WINDOWS, ["jax", "tensorflow"], {"wsl": True}),
    "mac-torch": (MAC, ["torch"], {}),
    "mac-tensorflow": (MAC, ["tensorflow==1.8"], {}),
    "runfile": (XENIAL, ["toolkit==8.0"], {}),
}


def written(job, **options):
    shell = "powershell" if job.journal.machine.os == "windows" else "bash"
    text = prepared(job, **options).text(shell, "~/gpu-wizard")
    assert str(job.home.root.parent) not in text and "not-downloaded" not in text
    if shell == "powershell":
        defined = set(re.findall(r"function (Wizard-\w+)", text))
        assert set(re.findall(r"Wizard-\w+", text)) == defined
    return text


def test_every_recorded_spec_and_old_recipe_can_be_written(tmp_path):
    lines = (DATA / "choices.jsonl").read_text().splitlines()
    wishes = [(msgspec.convert(x["machine"], Machine), x["want"]) for x in map(json.loads, lines)]
    wishes += [
        (MAC if x.system == "macos" else XENIAL, [f"{x.framework}=={x.request}"])
        for x in data.recipes()
    ]
    jobs = (job_for(tmp_path / str(n), x, *words) for n, (x, words) in enumerate(wishes))
    texts = [
        written(job, installers=False)
        for job in jobs
        if job.environments and not any(each.refused for each in job.choice.selections)
    ]
    assert len(texts) >= 30


@pytest.mark.slow
@on_linux
@pytest.mark.parametrize("name", PLANS)
def test_the_largest_plans_are_well_formed(tmp_path, name):
    machine, words, options = PLANS[name]
    text = written(job_for(tmp_path, machine, *words, **options))
    if name == "wsl":
        inner = re.findall(r"(?s)in-wsl\.sh'\) @'\n(.*?\n)'@\n", text)
        assert len(inner) == 2 and "Wizard-Step 'Test the graphics card" not in text
        assert "\nbegin linux-64\n" in inner[0] and 'probe.py" jax cuda\n' in inner[0]
        assert_passes_shellcheck(inner[0])
    elif machine.os == "windows":
        assert "Wizard-RunInstaller 'Microsoft Corporation' '0|1638|3010'" in text
        # With long paths, cuDNN is copied early, and that edit needs a Python.
        plan = text.partition("The plan. ----")[2]
        assert plan.index("Wizard-Create ") < plan.index("Wizard-Edit")
    else:
        assert_passes_shellcheck(text)


@pytest.mark.parametrize(("home", "needed"), [("C:\\gpu", False), ("C:\\" + "x" * 120, True)])
def test_long_paths_follow_the_script_s_own_home(tmp_path, home, needed):
    spec, scratch = spec_of(["tensorflow"]), Home(tmp_path if needed else tmp_path / ("x" * 60))
    text = written(job_to_export(Workspace(scratch, CATALOG), spec, BARE_WINDOWS, home))
    assert bool(re.search(r"Wizard-AsRoot 'reg' 'add' .* 'LongPathsEnabled'", text)) == needed


@on_linux
def test_the_kernel_and_the_variables_come_once_and_go_again(tmp_path, user_folder, monkeypatch):
    monkeypatch.setenv("SHELL", "/bin/bash")
    (profile := user_folder / ".bashrc").write_bytes(b"# \xc4\xe3\r\n")
    job = job_for(tmp_path, UBUNTU, "torch", jupyter=True, shell_variables=True)
    target = Target(tmp_path / "target", job, AWKWARD)
    for _run in range(2):
        done = target.run("kernel:torch", "variables")
        assert done.returncode == 0, done.stderr

    python, (kernel,) = target.home / "envs/torch/bin/python", user_folder.rglob("kernel.json")
    assert json.loads(kernel.read_text())["argv"][0] == str(python)
    assert profile.read_bytes().count(b"export PATH") == 1
    found = subprocess.check_output(["bash", "-c", '. "$0"; command -v python', profile])
    assert found.decode() == f"{python}\n"
    uninstall(Home(target.home))
    assert profile.read_bytes() == b"# \xc4\xe3\r\n" and not kernel.exists()


@on_linux
def test_a_block_that_lost_its_end_never_costs_the_users_lines(tmp_path, user_folder, monkeypatch):
    monkeypatch.setenv("SHELL", "/bin/bash")
    profile, mine = user_folder / ".bashrc", "alias mine=1\nexport THESIS=~/thesis\n"
    for number, name in enumerate(("torch", "jax", "taichi")):
        job = job_for(tmp_path / name, UBUNTU, name, shell_variables=True)
        target = Target(tmp_path / "target", job)
        assert target.run("variables").returncode == 0
        if number == 0:
            profile.write_text(profile.read_text().replace("# <<< gpu-wizard <<<\n", mine))
    assert mine in profile.read_text() and "envs/taichi" in profile.read_text()
    assert mine in (target.home / "state/backups/.bashrc").read_text()


@on_linux
def test_a_script_configures_an_environment_just_as_the_wizard_does(tmp_path):
    job = job_for(tmp_path, UBUNTU, "tensorflow")
    target = Target(tmp_path / "target", job, AWKWARD)
    target.run()
    own = start_job(Home(target.home), UBUNTU, job.journal.spec)
    step, site = own.run.steps["configure:tensorflow"], own.environments["tensorflow"].site_packages
    for name in ("tensorflow/__init__.py", "nvidia/cudnn/lib/libcudnn.so.9"):
        write_atomically(site / name, "")
    assert not step.is_done()
    assert target.run(step.id).returncode == 0
    assert step.is_done() and (site / "tensorflow/libcudnn.so.9").is_symlink()


@on_linux
def test_cuda_jl_is_added_until_it_has_worked(tmp_path):
    job = job_for(tmp_path, UBUNTU, "julia")
    step, target = job.run.steps["packages:julia"], Target(tmp_path / "target", job, AWKWARD)
    program, project = (
        target.home / Path(x).relative_to(job.home.root)
        for x in (step.environment.prefix / "bin/julia", step.project)
    )
    target.run()
    target.tool(program, 'echo "$JULIA_DEPOT_PATH $4" >> "$ROOT/calls"; [ -e "$ROOT/online" ]')
    assert target.run(step.id).returncode == 1
    for path in (target.root / "online", project / "Manifest.toml", project / "Project.toml"):
        path.write_text("Julia's own")
    assert [target.run(step.id).returncode for _run in range(2)] == [0, 0]
    assert target.calls == f"{target.home}/envs/julia/depot: {step.build.version}\n" * 2
    assert (project / "Project.toml").read_text() == "Julia's own"
    assert step.build.cuda in (project / "LocalPreferences.toml").read_text()


@on_linux
def test_linux_s_driver_is_shown_and_its_cuda_is_installed(tmp_path):
    job = job_for(tmp_path, replace(UBUNTU, driver=None), "toolkit", system_cuda=True)
    target = Target(tmp_path / "target", job)
    stopped = target.run("driver", "restart")
    assert (stopped.returncode, target.calls) == (1, "")
    assert "sudo ubuntu-drivers install nvidia:" in stopped.stderr

    (target.root / "driver").write_text(f"{job.choice.driver.target}.1")
    # The stand-in sudo installs nothing, and the script notices.
    assert (
        "should have installed is missing" in target.run("driver", "restart", "system-cuda").stderr
    )
    _pin, *commands = map(" ".join, job.run.steps["system-cuda"].commands())
    before, _, after = target.calls.partition("Pin-Priority: -1\n")
    assert "gpu-wizard-keep-driver" in before and after.splitlines() == commands


@on_linux
def test_tensorflow_is_built_from_files_and_steps_left_to_the_user(tmp_path, monkeypatch):
    monkeypatch.setattr(places, "ROOT", tmp_path)
    (tmp_path / "usr/local/cuda/lib/libcuda.dylib").mkdir(parents=True)
    job = job_for(tmp_path, MAC, "tensorflow==1.8")
    target = Target(tmp_path / "target", job)
    steps = ["file:tensorflow", "file:nccl", "file:bazel", "homebrew", "plain-path"]
    steps += ["patch:tensorflow", "compile:tensorflow"]
    assert f"{target.home}/cache/supplied/tensorflow" in target.run(*steps).stderr
    for name, content in old_systems.tensorflow_files().items():
        (target.home / "cache/supplied" / name).mkdir(exist_ok=True)
        (target.home / "cache/supplied" / name / "any name").write_bytes(content)
    asked = target.run(*steps).stderr
    assert "brew install" in asked
    for name in ("coreutils", "llvm", "libomp"):
        (tmp_path / "usr/local/opt" / name).mkdir(parents=True)
    (target.root / "tensorflow.whl").touch()
    assert [target.run(*steps).returncode for _run in range(3)] == [1, 0, 0]  # Bazel fails once

    workshop = target.home / "cache/tensorflow-1.8"
    assert (workshop / "bazel/attempts").read_text().count("--config=cuda") == 2
    assert (workshop / "wheel/tensorflow.whl").exists()
    assert "TF_CUDA_COMPUTE_CAPABILITIES=6.1\n" in (workshop / "source/answers").read_text()
    old_systems.assert_patched(workshop / "source")
    assert "with spaces" in Target(target.root, job, "a b").run("plain-path").stderr


@on_linux
def test_a_mac_package_needs_nvidia_s_signature(tmp_path):
    target = Target(tmp_path / "target", job_for(tmp_path, MAC, "torch"), AWKWARD)
    target.tool("hdiutil", '[ "$1" = detach ] || touch "$5/CUDADriver.pkg"')
    target.tool("installer", 'echo "installer $*" >> "$ROOT/calls"')
    target.tool("sudo", AS_ROOT + 'exec "$@"')
    target.tool("pkgutil", 'echo "    1. Developer ID Installer: Somebody Else (ID)"')
    steps = ("file:cuda-driver", "cuda-driver")
    target.run(*steps)
    (target.home / "cache/supplied/cuda-driver/image").touch()
    assert "valid signature" in target.run(*steps).stderr and not target.calls
    target.tool("pkgutil", 'echo "    1. Developer ID Installer: NVIDIA Corporation (ID)"')
    assert [target.run(*steps).returncode for _run in range(2)] == [0, 0]
    assert target.calls == f"installer -pkg {target.home}/cache/volume/CUDADriver.pkg -target /\n"


@on_linux
def test_the_runfile_and_cudnn_go_in_as_root(tmp_path, monkeypatch):
    toolkit = tmp_path / "usr/local/cuda-8.0"
    monkeypatch.setattr(places, "ROOT", tmp_path)
    monkeypatch.setattr(privileged, "Places", partial(Places, tmp_path))
    target = Target(tmp_path / "target", job_for(tmp_path, XENIAL, "toolkit==8.0"), AWKWARD)
    target.tool("sudo", AS_ROOT + 'echo "$1" >> "$ROOT/calls"; [ "$1" = apt-get ] || exec "$@"')
    target.run()
    runfile = f"mkdir -p {toolkit}; cd {toolkit}; mkdir bin include lib64; touch bin/nvcc"
    cudnn = old_systems.cudnn("5.1", "lib64", "libcudnn.so.5.1.10", "libcudnn.so.5")
    for name, content in {"cuda-8.0-linux": runfile.encode(), "cudnn-8.0-linux": cudnn}.items():
        (target.home / "cache/supplied" / name).mkdir(parents=True)
        (target.home / "cache/supplied" / name / "file").write_bytes(content)
    steps = ("file:cuda-8.0-linux", "file:cudnn-8.0-linux", "system-cuda", "system-cudnn")
    for _run in range(2):
        done = target.run(*steps)
        assert done.returncode == 0, done.stderr
    assert target.calls.replace("apt-get\n", "").splitlines() == [
        "sh",
        f"{target.home}/envs/toolkit/bin/python",
    ]
    assert (toolkit / "lib64/libcudnn.so.5").read_text() == "code"
    assert (toolkit / "bin/nvcc").read_text() == ""


def edit(module, *words):
    """As a script runs it: with nothing but the standard library."""
    subprocess.run([sys.executable, "-IS", edits.__file__, module.__file__, *words], check=True)


@on_linux
def test_library_names_are_repaired_within_one_major(tmp_path):
    own, toolkit = tmp_path / "own", tmp_path / "toolkit"
    for path in (own / "libtorch", toolkit / "libcufft.10", toolkit / "libcurand.9.1"):
        path.parent.mkdir(exist_ok=True)
        Path(f"{path}.dylib").write_text("@rpath/libcufft.10.0.dylib\0@rpath/libcurand.10.0.dylib")
    edit(library_edits, "link_libraries", own, "*.dylib", toolkit)
    links = {x.name: x.resolve() for x in own.iterdir() if x.is_symlink()}
    assert links == {"libcufft.10.0.dylib": toolkit / "libcufft.10.dylib"}


def test_cudnn_is_laid_out_as_a_windows_toolkit(tmp_path):
    names = ("top/bin/x64/cudnn64_9.dll", "top/include/cudnn.h", "top/lib/cudnn.lib", "top/x.dll")
    (tmp_path / "cudnn.zip").write_bytes(indexes.zipped(dict.fromkeys(names, "")))
    edit(cudnn_edits, "add_cudnn_from_zip", tmp_path / "out", tmp_path / "cudnn.zip")
    made = {x.relative_to(tmp_path / "out").as_posix() for x in (tmp_path / "out").rglob("*.*")}
    assert made == {"bin/cudnn64_9.dll", "include/cudnn.h", "lib/x64/cudnn.lib"}
