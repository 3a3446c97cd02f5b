"""What a step may use while it runs."""

import re
import shlex
import threading
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TextIO, TypeVar

from gpu_wizard.base import Problem, WizardError, _, process
from gpu_wizard.base.actions import Action, Command, perform
from gpu_wizard.base.errors import UNEXPLAINED
from gpu_wizard.base.passwords import without_passwords
from gpu_wizard.engine import limits
from gpu_wizard.engine.elevation import Elevation
from gpu_wizard.engine.events import Listener, Notice, Output, Verifying
from gpu_wizard.model.cache import Cache
from gpu_wizard.model.home import Home
from gpu_wizard.model.network import Network
from gpu_wizard.model.results import GpuCheck, ProbeResult, Verification

Answer = TypeVar("Answer")

_UNSOLVABLE = re.compile("No solution found|Cannot solve the request")  # uv's and rattler's words
_DISK_CAUSES = ("no-disk-space", "file-access", "long-paths")


def is_unsolvable(problem: Problem) -> bool:
    return bool(_UNSOLVABLE.search(problem.details))


@dataclass
class Tally:
    """What the steps of one run add up to."""

    downloaded_bytes: int = 0
    notices: list[str] = field(default_factory=list)
    silent_addresses: set[tuple[str, str]] = field(default_factory=set)
    verification: Verification = field(default_factory=Verification)
    early_checks: dict[str, GpuCheck] = field(default_factory=dict)  # by the step that will show it


@dataclass(frozen=True, kw_only=True)
class Context:
    home: Home
    network: Network
    step_id: str
    cancel: threading.Event
    emit: Listener
    tally: Tally
    log_file: TextIO
    elevation: Elevation
    explain: Callable[[Problem], Problem] = lambda problem: problem
    windowed: bool = False
    forced: bool = False  # the user asked for this very step again

    @property
    def cache(self) -> Cache:
        return Cache(self.home.files)

    def log(self, line: str) -> None:
        line = without_passwords(line)
        print(line, file=self.log_file, flush=True)
        self.emit(Output(self.step_id, line))

    def notify(self, text: str) -> None:
        """For what the user should know even though nothing failed."""
        self.log(text := without_passwords(text))
        if text not in self.tally.notices:
            self.tally.notices.append(text)
            self.emit(Notice(self.step_id, text))

    def report(self, **findings: Any) -> None:
        self.tally.verification = replace(self.tally.verification, **findings)
        self.emit(Verifying(self.tally.verification))

    def report_result(self, name: str, result: ProbeResult) -> None:
        self.report(frameworks=self.tally.verification.frameworks | {name: result})

    def retry_without_cache(self, cache: Path, work: Callable[[], Answer]) -> Answer:
        """A tool that fails obscurely gets a second try, without its cache in case that is why."""
        was_used = cache.exists()
        try:
            return work()
        except WizardError as error:
            problem = error.problem
            is_plain = problem.cause not in UNEXPLAINED or is_unsolvable(problem)
            if is_plain or not was_used or self.explain(problem).cause in _DISK_CAUSES:
                raise
        self.log(f"- {cache}")
        self.home.discard(cache)
        return work()

    def perform(self, actions: Iterable[Action]) -> None:
        def start(argv: list[str], command: Command) -> None:
            variables = {**self.network.variables(), **command.variables}
            failure = None if command.may_fail else command.failure or _("A system command failed.")
            within = limits.LARGE_INSTALL if command.downloads else None
            self.run(
                argv,
                failure,
                variables=variables,
                cwd=command.cwd,
                encoding=command.encoding,
                within=within,
            )

        perform(actions, start, self.log)

    def run(
        self,
        argv: process.Argv,
        failure: str | None,
        *,
        variables: process.Variables | None = None,
        stdin: bytes = b"",
        cwd: Path | None = None,
        timeout_s: float | None = None,
        on_stdout: process.OnLine | None = None,
        announce: bool = True,
        encoding: str = process.LOCALE,
        within: limits.Limits | None = None,
    ) -> process.Result:
        """Runs a program into the step's log. If it fails, raises with `failure` (unless None).

        One that uses the network must stay `within` limits.
        """
        if announce:
            self.log("$ " + shlex.join(map(str, argv)))
        watch: AbstractContextManager[threading.Event] = nullcontext(self.cancel)
        if within:
            watch = limits.enforced(within, self.home.cache, self.cancel, failure or "")
        with watch as cancel:
            result = process.run(
                argv,
                variables={**self.home.variables(), **(variables or {})},
                stdin=stdin,
                cwd=cwd or self.home.temp,
                timeout_s=timeout_s,
                cancel=cancel,
                on_stdout=on_stdout or self.log,
                on_stderr=self.log,
                encoding=encoding,
            )
        if failure and not result.ok:
            details = f"{result.output[-8000:]}\n(exit status {result.exit_code})".strip()
            raise WizardError("step-failed", failure, details=details)
        return result
