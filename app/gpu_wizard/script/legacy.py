"""The old set-ups' own steps, as a script's lines."""

import os
from dataclasses import replace
from pathlib import Path, PurePosixPath

from gpu_wizard.base.i18n import _
from gpu_wizard.elevated.nvidia import old_installers as operations
from gpu_wizard.elevated.nvidia import old_recipes as data
from gpu_wizard.elevated.packages import APT_UPDATE
from gpu_wizard.environments.installers import ByHand, Elevate
from gpu_wizard.hardware.nvidia.legacy import tensorflow
from gpu_wizard.hardware.nvidia.legacy.by_hand import WEB_DRIVER_KEXT
from gpu_wizard.hardware.nvidia.legacy.choose import recipe_of
from gpu_wizard.hardware.nvidia.legacy.places import xcode
from gpu_wizard.hardware.nvidia.legacy.steps import (
    BINARIES,
    InstallWheelFile,
    RepairLibraryNames,
    RunWebDriverInstaller,
)
from gpu_wizard.hardware.nvidia.legacy.supplied import SupplyFile
from gpu_wizard.jobs.job import Job
from gpu_wizard.model.environment import RECEIPT
from gpu_wizard.script import phrases, places
from gpu_wizard.script.phrases import Renderer, Renderers, installer_of, once, require
from gpu_wizard.script.places import WORK
from gpu_wizard.script.shells import Call, Line, Lines, Listed, Unless, Word

_VOLUME = PurePosixPath("cache/volume")  # outside WORK, since a failure leaves it mounted
_MAC_PATH = "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"


def _recipe(job: Job) -> data.OldRecipe:
    """A plan's recipes all have the same CUDA, and so the same Xcode."""
    builds = ((each.framework, each.build) for each in job.choice.selections)
    return next(recipe_of(name, x) for name, x in builds if x and x.is_old)


def _xcode_folder(job: Job) -> Path:
    found = xcode(_recipe(job)) if job.journal.detected else None
    return found or Path(f"/Applications/Xcode-{_recipe(job).xcode}.app")


def _xcode(step: ByHand, job: Job) -> Lines:
    folder = _xcode_folder(job).as_posix()
    where = _("A script looks for it at {path}.").format(path=folder)
    yield require(Call("exists", folder), step.instructions, where)


def _xcode_selected(step: ByHand, job: Job) -> Lines:
    selected = Call("prints", f"Xcode {_recipe(job).xcode}", "xcodebuild", "-version")
    yield require(selected, step.instructions)


def _if_it_prints(text: str, *argv: Word) -> Renderer:
    return lambda step, _job: iter([require(Call("prints", text, *argv), step.instructions)])


def _supply(step: SupplyFile, _job: Job) -> Lines:
    yield phrases.supply(step.installer, step, step.page)


def _signed(package: Word) -> Line:
    signer = "1. Developer ID Installer: NVIDIA Corporation"
    signed = Call("prints", signer, "pkgutil", "--check-signature", package)
    return Unless([signed], Call("stop", _("This file does not have NVIDIA’s signature:"), package))


def _mounted(image: Listed, *lines: Line) -> list[Line]:
    named = WORK / f"{image.listing}.dmg"  # NVIDIA's have no extension
    detach = ("hdiutil", "detach", _VOLUME)
    return [
        Unless([Call("prints", "", *detach)], Call("run", "mkdir", "-p", _VOLUME)),
        Call("run", "ln", image, named),
        Call("run", "hdiutil", "attach", "-readonly", "-nobrowse", "-mountpoint", _VOLUME, named),
        *lines,
        Call("run", *detach),
    ]


def _as_root(argv: list[str], placeholder: str, value: Word) -> Call:
    return Call("as_root", *(value if word == placeholder else word for word in argv))


def _web_driver(step: RunWebDriverInstaller, job: Job) -> Lines:
    package, is_known = installer_of(step, job), data.files()[step.installer.name].sha256
    yield Unless(
        [phrases.has_driver(job)],
        *([] if is_known else [_signed(package)]),
        *(_as_root(argv, "PACKAGE", package) for argv in step.operation().commands("PACKAGE")),
    )


def _mac_toolkit(step: Elevate, job: Job) -> Lines:
    ((program, *arguments),) = step.commands()
    installing = Call("as_root", _VOLUME / program.partition("/")[2], *arguments)
    yield once(step, *_mounted(installer_of(step, job), installing))


def _mac_cuda_driver(step: Elevate, job: Job) -> Lines:
    (argv,) = step.commands()
    name = argv[argv.index("-pkg") + 1]
    lines = (_signed(_VOLUME / name), _as_root(argv, name, _VOLUME / name))
    yield once(step, *_mounted(installer_of(step, job), *lines))


def _runfile(step: Elevate, job: Job) -> Lines:
    *preparing, (shell, _runfile, *options, _scratch) = step.commands()
    packages = (Call("as_root_may_fail" if x == APT_UPDATE else "as_root", *x) for x in preparing)
    no_apt = Call("prints", "", "test", "!", "-e", "/etc/debian_version")
    installing = Call("as_root", shell, installer_of(step, job), *options, "--tmpdir=/var/tmp")
    yield once(step, Unless([no_apt], *packages), installing)


def _cudnn(step: Elevate, job: Job) -> Lines:
    operation = step.operation()
    assert isinstance(operation, operations.AddOldCudnn)
    where, own = (operation.target, operation.cuda), WORK / "cuda"
    header = f"{data.toolkit_folder(*where)}/include/cudnn.h"
    copying = 'chmod -R a+r "$0" && cp -fPR "$0"/lib*/libcudnn* "$1"'
    yield Call("run", "tar", "-xf", installer_of(step, job), "-C", WORK)
    yield Unless(  # the header goes last, because it is what says that cuDNN is there
        [Call("prints", "", "cmp", own / "include/cudnn.h", header)],
        Call("as_root", "sh", "-c", copying, own, data.library_folder(*where)),
        Call("as_root", "install", "-m", "644", own / "include/cudnn.h", header),
    )


def _install_wheel(step: InstallWheelFile, job: Job) -> Lines:
    environment, home = step.environment, job.home
    index = job.journal.network.nearest("pypi")
    options = step.pip_options(index and places.public(index))
    python = places.inside(environment.python, home)
    pip: list[Word] = [python, "-m", "pip", "install", *options, *step.companions]
    if step.package == "tensorflow":  # Bazel has named this one
        folder = places.inside(tensorflow.workshop(environment) / "wheel", home)
        installing = Call("run", "sh", "-c", 'exec "$@" "$0"/*.whl', folder, *pip)
    else:
        installing = Call("run", *pip, installer_of(step, job))
    stamp = places.inside(environment.prefix, home) / f"{RECEIPT}.{step.package}"
    yield Unless([Call("exists", stamp)], installing, Call("mark", stamp))


def _repair_names(step: RepairLibraryNames, job: Job) -> Lines:
    folder, pattern = BINARIES[step.environment.name]
    prefix = places.inside(step.environment.prefix, job.home)
    own = places.inside(step.environment.site_packages / folder, job.home)
    yield Call("assist", prefix, "repair-names", own, pattern, step.libraries.as_posix())


def _prepare_source(step: tensorflow.PrepareSource, job: Job) -> Lines:
    prefix = places.inside(step.environment.prefix, job.home)
    folder = places.inside(tensorflow.workshop(step.environment), job.home)
    source, nccl = WORK / "tensorflow", WORK / "nccl"
    yield Unless(
        [Call("exists", folder / "source")],
        Call("run", "mkdir", "-p", folder, source, nccl),
        Call("run", "bash", Listed("bazel"), ("--prefix=", folder / "tools")),
        *(
            Call("run", "tar", "-xf", Listed(each.name), "-C", each, "--strip-components", "1")
            for each in (source, nccl)
        ),
        Call("run", "mv", nccl / "src/nccl.h", source / "third_party/nccl"),
        *(
            Call("assist", prefix, "patch", source / x, *change)
            for x, *change in tensorflow.PATCHES
        ),
        Call("run", "mv", source, folder / "source"),
    )


def _compile(step: tensorflow.Compile, job: Job) -> Lines:
    home, commands = job.home, step.commands()
    variables = replace(step, xcode=lambda: _xcode_folder(job)).variables()
    variables["PATH"] = variables["PATH"].removesuffix(os.environ.get("PATH", os.defpath))
    variables["PATH"] += _MAC_PATH
    settings = [f"{name}={value}" for name, value in variables.items()]
    folder = places.inside(tensorflow.workshop(step.environment), home)
    calls = (
        Call("run_in", folder / "source", *(places.word(x, home) for x in (*settings, *argv)))
        for argv in commands
    )
    made, wheel = places.inside(Path(commands[-1][-1]), home), folder / "wheel"
    yield Unless(
        [Call("exists", wheel)],
        Call("run", "rm", "-rf", made),
        Call("run", "mkdir", "-p", made.parent),
        *calls,
        Call("run", "mv", made, wheel),
    )


PREREQUISITES: dict[str, Renderer] = {
    "xcode": _xcode,
    "xcode-select": _xcode_selected,
    "sip": _if_it_prints("status: disabled", "csrutil", "status"),
    "boot-loader": _if_it_prints(WEB_DRIVER_KEXT, "kextstat"),
    "plain-path": _if_it_prints("", "sh", "-c", 'case $0 in *" "*) exit 1; esac', WORK),
}
RENDERERS: Renderers = {
    SupplyFile: _supply,
    InstallWheelFile: _install_wheel,
    RepairLibraryNames: _repair_names,
    tensorflow.PrepareSource: _prepare_source,
    tensorflow.Compile: _compile,
    operations.InstallWebDriver: _web_driver,
    operations.InstallMacToolkit: _mac_toolkit,
    operations.InstallMacCudaDriver: _mac_cuda_driver,
    operations.RunToolkitRunfile: _runfile,
    operations.AddOldCudnn: _cudnn,
}
