"""The recipes from before CUDA 11, each run whole in a scratch root."""

import os
import subprocess
import sys
import threading
from dataclasses import replace

import pytest

from gpu_wizard.base.errors import WizardError
from gpu_wizard.choose import choose
from gpu_wizard.elevated.nvidia import old_recipes as data
from gpu_wizard.elevated.nvidia.old_installers import RunToolkitRunfile
from gpu_wizard.elevated.operation import Failure
from gpu_wizard.engine.elevation import Elevation
from gpu_wizard.engine.events import Notice
from gpu_wizard.engine.run import Run
from gpu_wizard.engine.step import Stage
from gpu_wizard.environments import fetch, install
from gpu_wizard.hardware.nvidia.detect import web_driver_version
from gpu_wizard.hardware.nvidia.legacy import places, tensorflow
from tests import machines
from tests.common import said, spec_of, start_job
from tests.standins import indexes, old_systems
from tests.standins.old_systems import MAC, WEB_DRIVER, XENIAL


@pytest.mark.parametrize("word", ["torch", "tensorflow==1.8", "toolkit"])
def test_high_sierra_gets_cuda_and_the_driver_for_its_build(catalog, word):
    choice = choose(MAC, spec_of([word]), catalog)
    assert (choice.selections[0].device, choice.driver.target) == ("cuda", WEB_DRIVER)
    assert choose(replace(MAC, driver=WEB_DRIVER), spec_of([word]), catalog).driver.action == "keep"


def test_a_later_macos_is_told_why_not(catalog):
    torch = choose(replace(MAC, os_version="11.7"), spec_of(["torch"]), catalog)["torch"]
    assert torch.device == "cpu" and "after 10.13" in said(torch.reasons)


@pytest.mark.parametrize(
    ("machine", "words", "outcome"),
    [
        (XENIAL, ["toolkit==8.0"], ["8.0"]),
        (XENIAL, ["toolkit==8.0.61"], ["8.0"]),
        (XENIAL, ["toolkit==10"], ["10.2"]),
        (replace(XENIAL, container=True), ["toolkit==10.2"], [None]),  # its driver must stay
        (replace(XENIAL, admin=False), ["toolkit==8.0"], [None]),
        (machines.linux(machines.RTX_4090), ["toolkit==8.0"], [None]),
        (MAC, ["torch", "tensorflow==1.8"], ["10.0", None]),
    ],
)
def test_when_a_recipe_applies(catalog, machine, words, outcome):
    selections = choose(machine, spec_of(words), catalog).selections
    assert [each.build and each.build.cuda for each in selections] == outcome


@pytest.mark.parametrize(
    ("machine", "word", "told"),
    [
        (MAC, "tensorflow", "ask for: tensorflow==1.8.0"),
        (XENIAL, "toolkit==9.2", "toolkit==9.1"),
        (XENIAL, "toolkit==10.2", "too old for CUDA 10.2"),
        (MAC, "tensorflow==1.8", "Xcode 8.2"),
    ],
)
def test_what_the_student_is_told(catalog, machine, word, told):
    choice = choose(machine, spec_of([word]), catalog)
    assert told in said(choice.driver.reasons + choice.selections[0].reasons)


def test_extras_are_not_dropped_in_silence(catalog):
    spec = replace(spec_of(["torch"]), jupyter=True)
    assert "Jupyter" in said(choose(MAC, spec, catalog)["torch"].reasons)


def test_a_mac_with_no_old_recipe_is_not_asked_about_the_web_driver(home):
    job = start_job(home, replace(MAC, os_version="11.7"), spec_of(["torch"]))
    assert "boot-loader" not in job.run.steps


@pytest.mark.parametrize("old", data.recipes(), ids=lambda x: f"{x.framework}-{x.system}-{x.cuda}")
def test_every_recipe_can_be_planned(old, home):
    spec = spec_of([f"{old.framework}=={old.request}"])
    job = start_job(home, MAC if old.system == "macos" else XENIAL, spec)
    assert job.run.admin_commands()
    assert {x[5:] for x in job.run.steps if x.startswith("file:")} <= set(data.files())


def test_a_web_driver_for_another_build_counts_as_none():
    listing = f"<string>10.30.25 ({WEB_DRIVER})</string><string>17G65</string>"
    assert [web_driver_version(listing, build) for build in ("17G65", "17G6030")] == [
        WEB_DRIVER,
        None,
    ]


@pytest.fixture
def system(tmp_path, monkeypatch, serve):
    made = old_systems.OldSystem(tmp_path / "root")
    monkeypatch.setattr(places, "ROOT", made.root)

    def perform(_elevation, *asked):
        try:
            return made.perform(*asked)
        except Failure as failure:
            raise WizardError(failure.cause, failure.details) from None

    monkeypatch.setattr(Elevation, "perform", perform)
    monkeypatch.setenv("PATH", f"{made.root}/tools:{os.environ['PATH']}")
    monkeypatch.setenv("ROOT", str(made.root))
    server = serve()

    def offer(contents):
        for name, content in contents.items():
            path = "/torch-1.0.1-py3-none-any.whl" if name == "torch-cu80" else f"/{name}"
            server.files[path] = content
            file = data.File(server.url + path, indexes.sha256(content))
            monkeypatch.setitem(data.files(), name, file)

    made.offer = offer
    return made


def mac_run(word, home, machine):
    """The Mac's Python cannot run here, so a stand-in replaces the steps that fetch it."""
    job = start_job(home, machine, spec_of([word]))
    (environment,) = job.environments.values()
    with home.locked():
        environment.note()
    environment.python.parent.mkdir()
    script = old_systems.PYTHON.format(python=sys.executable, site=environment.site_packages)
    environment.python.write_text(script)
    environment.python.chmod(0o755)
    ordinary = (fetch.Resolve, fetch.Download, install.CreateEnvironment, install.InstallWheels)
    kept = {name: x for name, x in job.run.steps.items() if not isinstance(x, ordinary)}
    steps = [replace(x, needs=tuple(filter(kept.__contains__, x.needs))) for x in kept.values()]
    return Run(steps, home, job.run.network), environment


def attempt(run, events=None):
    """The problems that are left after another go at everything up to Verify."""
    run.reopen_failures()
    run.execute(([] if events is None else events).append, threading.Event(), until=Stage.INSTALL)
    return {name: x.problem.cause for name, x in run.records.items() if x.problem}


def variable(environment, name):
    script = f'. "$0"; printf %s "${name}"'
    return subprocess.check_output(["bash", "-c", script, environment.activation_script], text=True)


def test_pytorch_on_high_sierra(system, home, user_folder):
    system.offer(
        {
            f"web-driver-{WEB_DRIVER}": b"package",
            "cuda-driver": indexes.tarred({"CUDADriver.pkg": ""}),
            "cuda-10.0-macos": old_systems.mac_toolkit("10.0"),
            "cudnn-10.0-macos": old_systems.cudnn(
                "7.4", "lib", "libcudnn.7.dylib", "libcudnn.dylib"
            ),
        }
    )
    system.write({"signer": "Somebody Else"})
    downloads = user_folder / "Downloads"
    downloads.mkdir()
    (downloads / "older.whl").write_bytes(old_systems.community_torch(cuda="9.2"))
    (downloads / "notes.txt").write_text("not an archive")
    run, environment = mac_run("torch", home, MAC)
    assert attempt(run) == {
        "file:torch-macos": "file-needed",
        "xcode": "by-hand",
        "cuda-driver": "bad-signature",
        "restart": "restart-needed",
    }
    assert not any("CUDADriver.pkg" in call for call in system.calls)

    system.write({"signer": "NVIDIA Corporation"})
    system.add_xcode("9.4.1")
    (downloads / "下载 (1).zip").write_bytes(old_systems.community_torch())
    assert attempt(run) == {"restart": "restart-needed"}

    toolkit, own = (
        system.root / "Developer/NVIDIA/CUDA-10.0",
        environment.site_packages / "torch/lib",
    )
    assert "nvram nvda_drv=1" in system.calls
    assert (toolkit / "lib/libcudnn.dylib").read_text() == "code"
    assert (own / "libcufft.10.0.dylib").readlink() == toolkit / "lib/libcufft.10.dylib"
    assert not (own / "libcurand.10.0.dylib").is_symlink()  # the toolkit's is of another major
    assert variable(environment, "CUDA_HOME") == str(toolkit)
    assert f"{toolkit}/extras/CUPTI/lib" in variable(environment, "DYLD_LIBRARY_PATH")


def test_tensorflow_from_source(system, home, user_folder, tmp_path):
    home = replace(home, root=tmp_path / "plain")
    system.offer(
        old_systems.tensorflow_files()
        | {"cuda-driver": indexes.tarred({"CUDADriver.pkg": ""})}
        | {"cuda-9.1-macos": old_systems.mac_toolkit("9.1")}
    )
    (user_folder / "Downloads").mkdir()
    archive = old_systems.cudnn("7.0", "lib", "libcudnn.7.dylib", "libcudnn.dylib")
    (user_folder / "Downloads/cudnn.solitairetheme8").write_bytes(archive)
    (system.root / "tensorflow-1.8.0.whl").write_bytes(old_systems.compiled_tensorflow())
    run, environment = mac_run("tensorflow==1.8", home, replace(MAC, driver=WEB_DRIVER))
    assert attempt(run) == dict.fromkeys(("xcode", "sip", "homebrew", "boot-loader"), "by-hand")
    assert "compile:tensorflow" not in run.performed

    system.add_xcode("8.2")
    system.write({"sip": "disabled"})
    system.write({f"usr/local/opt/{name}/bin": "" for name in ("coreutils", "llvm", "libomp")})
    system.load_web_driver()
    assert attempt(run) == {"xcode-select": "by-hand"}
    assert "compile:tensorflow" not in run.performed

    system.select_xcode()
    events = []
    assert attempt(run, events) == {"compile:tensorflow": "step-failed"}
    assert Notice("compile:tensorflow", "Compiled: 25%") in events
    assert attempt(run) == {}

    workshop = tensorflow.workshop(environment)
    assert run.performed.count("patch:tensorflow") == 1
    assert (workshop / "bazel/attempts").read_text().count("--config=cuda") == 2
    assert (workshop / "source/third_party/nccl/nccl.h").exists()
    old_systems.assert_patched(workshop / "source")
    answers = (workshop / "source/answers").read_text().splitlines()
    assert {"TF_CUDA_COMPUTE_CAPABILITIES=6.1", "TF_CUDA_CLANG=0"} <= set(answers)
    links = environment.site_packages.glob("tensorflow/*.dylib")
    assert {link.readlink() for link in links} == {
        system.root / "Developer/NVIDIA/CUDA-9.1/lib" / name
        for name in ("libcurand.9.1.dylib", "libcudnn.7.dylib")
    }


def test_a_runfile_must_have_the_catalogs_hash_whatever_the_caller_says(system, tmp_path):
    (tmp_path / "mine.run").write_text(old_systems.RUNFILE)
    claimed = {"file": str(tmp_path / "mine.run"), "sha256": indexes.sha256(tmp_path / "mine.run")}
    with pytest.raises(Failure, match="file-swapped"):
        system.perform(RunToolkitRunfile(cuda="8.0", **claimed), print)
    assert system.calls == []
