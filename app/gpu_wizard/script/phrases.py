"""Lines that the renderers of every subject need."""

from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import Any

from gpu_wizard.base.i18n import _
from gpu_wizard.download.routes import Atlas
from gpu_wizard.engine.step import Step
from gpu_wizard.environments.installers import ByHand, Elevate, Installer
from gpu_wizard.jobs.job import Job
from gpu_wizard.model.cache import Cache
from gpu_wizard.model.lock import Artifact
from gpu_wizard.script import places
from gpu_wizard.script.shells import Call, Line, Lines, Listed, Unless, Word

Renderer = Callable[[Any, Job], Lines]
Renderers = dict[type, Renderer]

_WEB_DRIVER = "/Library/Extensions/NVDAStartupWeb.kext/Contents/Info.plist"


def fetch(listing: str, artifact: Artifact, job: Job) -> Call:
    assert artifact.sha256
    urls = (places.public(route.url) for route in Atlas(job.journal.network).routes(artifact))
    file = Cache(Path()).path(artifact)
    assert file.parent.name == artifact.sha256[:32], "the preludes share the wizard's cache"
    return Call("fetch", listing, file.name, artifact.sha256, *dict.fromkeys(urls))


def supply(installer: Installer, step: Step, address: str) -> Call:
    request = _("Put that file, and no other, into this folder, and run the script again:")
    folder = PurePosixPath("cache/supplied", installer.name)
    return Call("supply", installer.name, folder, f"{step.title}: {address}", request)


def installer_of(step: Step, job: Job) -> Listed:
    """The file that one of the step's needs has obtained."""
    needed = (getattr(job.run.steps[name], "installer", None) for name in step.needs)
    return Listed(next(filter(None, needed)).name)


def has_driver(job: Job) -> Call:
    machine, choice = job.journal.machine, job.choice.driver
    if machine.os == "macos":  # a web driver names the one build that it loads on
        return Call("prints", f"{machine.os_build or ''}</string>", "cat", _WEB_DRIVER)
    return Call("has_driver", str(choice.lowest), str(choice.highest or 0))


def require(check: Call, *instructions: Word) -> Line:
    return Unless([check], Call("stop", *instructions, _("Then run the script again.")))


def by_hand(step: Step, *instructions: Word) -> Line:
    """Where a script has no check of its own, it takes the user's word."""
    request = _("When that is done, create this empty file:")
    return require(Call("exists", _mark(step)), *instructions, request, _mark(step))


def once(step: Step, *lines: Line) -> Line:
    """Skipped if the step's own check holds, or else if an earlier run has done it."""
    if check := own_check(step):
        missing = _("The installer ended without an error, but its result is not there.")
        return Unless([check], *lines, Unless([check], Call("stop", missing)))
    return Unless([Call("exists", _mark(step))], *lines, Call("mark", _mark(step)))


def own_check(step: Step) -> Call | None:
    """A step's check can be carried over if it is some path's `exists`."""
    check = step.check if isinstance(step, ByHand | Elevate) else None
    path = getattr(check, "__self__", None)
    if isinstance(path, Path) and check == path.exists:
        return Call("exists", path.as_posix())
    return None


def _mark(step: Step) -> PurePosixPath:
    return PurePosixPath("state", "done-" + step.id.replace(":", "-"))
