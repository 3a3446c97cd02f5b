"""The steps that reach beyond the home, as a script's lines: drivers and system components."""

import os
import shlex
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath

from gpu_wizard.base import process
from gpu_wizard.base.i18n import _
from gpu_wizard.elevated import windows
from gpu_wizard.elevated.nvidia import linux_cuda
from gpu_wizard.elevated.nvidia.linux_driver import InstallLinuxDriver
from gpu_wizard.elevated.operation import Command, Host
from gpu_wizard.environments.installers import ByHand, DownloadInstaller, Elevate
from gpu_wizard.hardware.nvidia import driver_steps as driver
from gpu_wizard.jobs.job import Job
from gpu_wizard.script import phrases, places, preparing
from gpu_wizard.script.phrases import Renderers, has_driver, installer_of, once, require
from gpu_wizard.script.places import WORK
from gpu_wizard.script.shells import Call, Line, Lines, Unless, Word


def _driver_request(job: Job) -> str:
    message = _("Install NVIDIA’s driver {target} in the way that {system} documents, and restart.")
    return message.format(target=job.choice.driver.target, system=job.journal.machine.system_name)


def _by_hand(step: ByHand, job: Job) -> Lines:
    check = has_driver(job) if step.id == "restart" else phrases.own_check(step)
    instructions = places.word(step.instructions, job.home)
    yield require(check, instructions) if check else phrases.by_hand(step, instructions)


def _download(step: DownloadInstaller, job: Job) -> Lines:
    file, is_driver = preparing.installer_file(step.installer), step.id == "download:driver"
    if file and file.sha256:
        fetch = phrases.fetch(step.installer.name, file, job)
        yield Unless([has_driver(job)], fetch) if is_driver else fetch
    elif is_driver:
        yield Call("say", _("A script leaves the driver to you, and checks it below."))
    else:
        yield phrases.supply(
            step.installer, step, places.public(file.url) if file else "nvidia.com"
        )


def _linux_driver(step: driver.InstallDriverPackages, job: Job) -> Lines:
    """Shown, not run: only the wizard takes the packages out again if they give no module."""
    packages, advice = step.packages, [_driver_request(job)]
    if packages.family == "debian" and not packages.repository:
        advice.append(_("First add Debian’s contrib and non-free components to apt’s sources."))
    if packages.secure_boot:
        advice.append(
            _("Secure Boot is on, so a module that is built here needs its key enrolled.")
        )
    advice.append(_("GPU Wizard would run these commands, and undo them if they gave no driver:"))
    commands = (f"  sudo {shlex.join(argv)}" for argv in packages.installing())
    yield require(has_driver(job), "\n".join([*advice, *commands]))


def _windows_driver(step: driver.RunDriverInstaller, job: Job) -> Lines:
    file, operation = preparing.installer_file(step.installer), step.operation()
    installer = installer_of(step, job)
    if not (file and file.sha256):
        yield require(has_driver(job), _driver_request(job))
        return
    yield Unless(
        [has_driver(job)],
        *(Call("as_root_may_fail", *argv) for argv in operation.commands()[:-1]),
        # Its status can say "failed" after a good install, so the next step judges it.
        Call("run_installer", operation.signer, ".*", installer, *operation.arguments()),
    )


def _restart(_step: driver.Restart, job: Job) -> Lines:
    yield require(has_driver(job), _("The new driver starts with the computer. Restart it."))


def _note(step: driver.WriteNote, job: Job) -> Lines:
    yield Call("save", places.inside(step.path, job.home), text=step.text)


def _windows_installer(step: Elevate, job: Job) -> Lines:
    operation = step.operation()
    assert isinstance(operation, windows.InstallWindowsCuda | windows.InstallVcRuntime)
    successes = "|".join(map(str, operation.successes))
    words: list[Word] = [operation.signer, successes, installer_of(step, job)]
    yield once(step, Call("run_installer", *words, *operation.arguments()))


def _windows_cudnn(step: Elevate, job: Job) -> Lines:
    toolkit, folder = PureWindowsPath(step.commands()[0][-1]), WORK / "cudnn"
    prefix = places.inside(job.environments["toolkit"].prefix, job.home)
    yield Unless(
        [Call("exists", str(toolkit / "include/cudnn.h"))],
        Call("assist", prefix, "sort-cudnn", installer_of(step, job), folder),
        Call("as_root", "xcopy", folder, str(toolkit), "/S", "/Y"),
    )


def _long_paths(step: Elevate, _job: Job) -> Lines:
    (adding,) = step.commands()
    enabled = Call("prints", "0x1", "reg", "query", *adding[2 : adding.index("/t")])
    yield Unless([enabled], Call("as_root", *adding, "/f"))


def _linux_cuda(step: Elevate, _job: Job) -> Lines:
    operation, host = step.operation(), _Transcript()
    assert isinstance(operation, linux_cuda.InstallLinuxCuda)
    operation.perform(host)
    # Whoever has added NVIDIA's repository before has also decided where the driver comes from.
    known = Call("prints", "cuda", "find", "/etc/apt/sources.list.d", "-name", "cuda*")
    yield Unless(
        [
            Call("exists", f"/usr/local/cuda-{operation.version}/bin/nvcc"),
            Call("prints", "cudnn", "find", "/usr/include", "-maxdepth", "2", "-name", "cudnn*.h"),
        ],
        *([Unless([known], *host.writes)] if host.writes else []),
        *host.runs,
    )


def _register_libraries(step: Elevate, _job: Job) -> Lines:
    linking, (_write, listing), refreshing = step.commands()
    link, libraries = linking[-1], f"/usr/local/{linking[-2]}/lib64"
    yield Unless(
        [Call("prints", libraries, "cat", listing)],
        Unless([Call("prints", link, "ls", "-d", link)], Call("as_root", *linking)),
        *_write_as_root(listing, libraries),
        Call("as_root", *refreshing),
    )


def _write_as_root(path: str, text: str) -> list[Line]:
    return [Call("save", WORK / "text", text=text), Call("as_root", "cp", WORK / "text", path)]


@dataclass(frozen=True)
class _Transcript(Host):
    """An empty machine, which writes down what an operation does to it."""

    log: Callable[[str], None] = print
    writes: list[Line] = field(default_factory=list)
    runs: list[Line] = field(default_factory=list)

    def path(self, absolute: str) -> Path:
        return Path(os.devnull, absolute.lstrip("/"))

    def run(self, argv: Command, must_succeed: bool = True) -> process.Result:
        self.runs.append(Call("as_root" if must_succeed else "as_root_may_fail", *argv))
        return process.Result(0, "", "")

    def write(self, absolute: str, text: str) -> None:
        self.writes.extend(_write_as_root(absolute, text))


RENDERERS: Renderers = {
    ByHand: _by_hand,
    DownloadInstaller: _download,
    driver.Restart: _restart,
    driver.WriteNote: _note,
    InstallLinuxDriver: _linux_driver,
    linux_cuda.InstallLinuxCuda: _linux_cuda,
    linux_cuda.RegisterLibraries: _register_libraries,
    windows.InstallWindowsDriver: _windows_driver,
    windows.InstallWindowsCuda: _windows_installer,
    windows.InstallVcRuntime: _windows_installer,
    windows.AddWindowsCudnn: _windows_cudnn,
    windows.EnableLongPaths: _long_paths,
}
