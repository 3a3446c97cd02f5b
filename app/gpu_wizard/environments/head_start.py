"""Gets on with installing while the files still arrive.

It is only a head start. Whatever is left or fails here, the later steps do and report.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from gpu_wizard.base import Cancelled, WizardError, files, process, threads
from gpu_wizard.download.transfer import Transfer
from gpu_wizard.engine.context import Context
from gpu_wizard.engine.step import Step
from gpu_wizard.environments import uninstall, wheels
from gpu_wizard.environments.changing import change
from gpu_wizard.environments.install import CreateEnvironment, install_early
from gpu_wizard.model.environment import Environment
from gpu_wizard.model.lock import Artifact

_POLL_S = 0.05


@dataclass(frozen=True)
class Arrivals:
    """A download that is under way, as seen from another thread."""

    transfers: Sequence[Transfer]
    is_over: threading.Event = field(default_factory=threading.Event)

    def wait_for_conda(self) -> bool:
        """False if the download ended first."""
        from_conda = [one for one in self.transfers if one.artifact.kind == "conda"]
        while not self.is_over.wait(_POLL_S):
            if all(transfer.done for transfer in from_conda):
                return True
        return False

    def wheels(self) -> Iterator[list[Artifact]]:
        """Each time, those that have come since the last."""
        waiting = [one for one in self.transfers if one.artifact.file_name.endswith(".whl")]
        while waiting and not self.is_over.wait(_POLL_S):
            if arrived := [transfer.artifact for transfer in waiting if transfer.done]:
                waiting = [transfer for transfer in waiting if transfer.artifact not in arrived]
                yield arrived


@contextmanager
def building(
    environment: Environment, transfers: Sequence[Transfer], context: Context
) -> Iterator[None]:
    """For a new environment, which is removed again if the download fails."""
    arrivals = Arrivals(transfers)

    def build() -> None:
        if arrivals.wait_for_conda():
            change.forget_earlier(environment)
            CreateEnvironment(title="", environment=environment).run(context)
            for arrived in arrivals.wheels():
                install_early(arrived, environment, context)

    try:
        with _in_background(build, arrivals.is_over):
            yield
    except (Cancelled, WizardError, OSError):
        with suppress(OSError):
            if environment.prefix.exists():
                uninstall.remove_files(environment)
        raise


@contextmanager
def unpacking(
    environment: Environment, transfers: Sequence[Transfer], python: Path, context: Context
) -> Iterator[None]:
    """For one that must not be touched yet. The wheels go into uv's cache."""
    arrivals, folder, recipe = Arrivals(transfers), context.home.temp / "ahead", environment.recipe
    # uv fills its cache only by installing, so it installs into a folder that we throw away.
    argv = wheels.install_command(python, folder / "wheels.txt")
    argv += ["--target", str(folder / "target"), *wheels.target_options(recipe)]
    variables = {**wheels.uv_variables(context), **wheels.target_variables(recipe)}

    def unpack() -> None:
        for arrived in arrivals.wheels():
            folder.mkdir(exist_ok=True)
            (folder / "wheels.txt").write_text(wheels.requirements(arrived, context.cache), "utf-8")
            process.run(argv, variables=variables, cancel=context.cancel)
            files.remove(folder)

    with _in_background(unpack, arrivals.is_over):
        yield


def getting_ahead(step: Step, context: Context) -> AbstractContextManager[None]:
    """Cancelled when the download ends, so that a hung driver holds nothing up."""
    is_over = threading.Event()
    return _in_background(partial(step.get_ahead, replace(context, cancel=is_over)), is_over)


def _in_background(
    work: Callable[[], None], is_over: threading.Event
) -> AbstractContextManager[None]:
    def attempt() -> None:
        with suppress(Cancelled, WizardError, OSError):
            work()

    return threads.running(attempt, is_over)
