"""Works through a list of steps. A failure blocks only the steps that need it."""

import errno
import threading
import time
import traceback
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from typing import Any

from gpu_wizard.base import BadInput, Cancelled, Problem, WizardError, _, power
from gpu_wizard.base.errors import RESTART_NEEDED, UNEXPLAINED
from gpu_wizard.engine.context import Context, Tally
from gpu_wizard.engine.elevation import Elevation
from gpu_wizard.engine.events import Listener, Notice, StepChanged
from gpu_wizard.engine.guard import Guard
from gpu_wizard.engine.step import Stage, Step
from gpu_wizard.model.home import Home
from gpu_wizard.model.journal import Record, State
from gpu_wizard.model.network import Network

_DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Run:
    def __init__(
        self,
        steps: Sequence[Step],
        home: Home,
        network: Network,
        records: Mapping[str, Record] | None = None,
        save: Callable[[dict[str, Record]], None] = lambda _records: None,
        explain: Callable[[Problem], Problem] = lambda problem: problem,
        guard: Guard | None = None,
    ) -> None:
        """The steps come in an order in which each follows those that it needs."""
        self.steps = {step.id: step for step in steps}
        self.home, self.network, self.tally = home, network, Tally()
        self._save, self._explain_output = save, explain
        self._guard = guard or Guard()
        self.performed: list[str] = []
        self._forced: set[str] = set()
        self._emit: Listener = lambda _event: None
        self.records: dict[str, Record] = {}
        for step in steps:
            self.records[step.id] = self._reconciled(step, (records or {}).get(step.id, Record()))

    def in_state(self, *states: State) -> list[Step]:
        return [step for step in self.steps.values() if self.records[step.id].state in states]

    @property
    def succeeded(self) -> bool:
        return len(self.in_state("done")) == len(self.steps)

    @property
    def awaits_restart(self) -> bool:
        problems = filter(None, (record.problem for record in self.records.values()))
        return any(problem.cause == RESTART_NEEDED for problem in problems)

    def admin_commands(self) -> list[list[str]]:
        """What is still to run as administrator."""
        due = self.in_state("pending", "blocked", "failed")
        return [argv for step in due if step.admin for argv in step.commands()]

    def reopen(self, step_id: str) -> set[str]:
        """Makes one step due again. Returns it with the steps that wait on it, and their needs."""
        if step_id not in self.steps:
            message = _("The last run has no step called “{step}”.").format(step=step_id)
            remedy = _("The steps are: {steps}.").format(steps=_(", ").join(self.steps))
            raise BadInput(message, remedy)
        self._forced.add(step_id)
        waiting = self._dependents(step_id)
        self._set(step_id, Record())
        for later in waiting:
            if self.records[later].state != "done":
                self._set(later, Record())
        related = {step_id, *waiting}
        for step in reversed(self.steps.values()):
            if step.id in related:
                related.update(step.needs)
                state = self.records[step.id].state
                if state == "skipped" or (state == "done" and step.is_done() is False):
                    self._set(step.id, Record())
        return related

    def reopen_failures(self) -> None:
        for step in self.in_state("failed", "skipped", "blocked"):
            self._set(step.id, Record())

    def can_continue_after(self, stage: Stage) -> bool:
        """Whether some later step is free of the failures so far."""
        stuck = self.in_state("failed", "skipped", "blocked")
        lost = {later for step in stuck for later in self._dependents(step.id)}
        following = (step for step in self.steps.values() if step.stage > stage and step.needs)
        return any(step.id not in lost for step in following)

    def skip(self, step_id: str) -> None:
        for skipped in (step_id, *self._dependents(step_id)):
            if self.records[skipped].state != "done":
                self._set(skipped, Record("skipped"))
        self._store()

    def execute(
        self,
        emit: Listener,
        cancel: threading.Event,
        only: Iterable[str] | None = None,
        until: Stage = Stage.VERIFY,
        windowed: bool = False,
    ) -> None:
        """Runs the steps that are due, in the calling thread."""
        wanted = set(self.steps if only is None else only)
        self.tally.silent_addresses.clear()  # the network may have been put right
        elevation = Elevation(self.home.temp, windowed, cancel)
        shared = partial(
            Context,
            home=self.home,
            network=self.network,
            cancel=cancel,
            emit=emit,
            tally=self.tally,
            elevation=elevation,
            explain=self._explain,
            windowed=windowed,
        )
        with self.home.locked(), power.awake(), closing(elevation):
            self._emit, reached = emit, None
            try:
                self._store()
                self._forget(self._guard.open(self._notify), Record())
                for step in self.steps.values():
                    due = self.records[step.id].state in ("pending", "blocked")
                    if due and step.id in wanted and step.stage <= until:
                        if cancel.is_set():
                            raise Cancelled
                        if not step.admin:  # rights are held no longer than they are needed
                            elevation.close()
                        self._take(step, shared)
                reached = until
            finally:
                taken_back = self._guard.close(self.records, reached, self._notify)
                # After a failure they wait for the user, or a front would run them for ever.
                self._forget(taken_back, Record("skipped") if reached else Record())
                self._emit = lambda _event: None

    def as_json(self, commands: bool = False) -> list[dict[str, Any]]:
        listed = []
        for step, record in zip(self.steps.values(), self.records.values(), strict=True):
            entry = {
                "id": step.id,
                "kind": step.kind,
                "environment": step.environment and step.environment.name,
                "title": step.title,
                "needs": list(step.needs),
                "admin": step.admin,
                "state": record.state,
                "seconds": record.seconds and round(record.seconds, 2),
                "problem": record.problem and vars(record.problem),
            }
            listed.append(entry | {"commands": step.commands()} if commands else entry)
        return listed

    def _reconciled(self, step: Step, record: Record) -> Record:
        """The machine outranks the journal, wherever the step can ask it."""
        done = step.is_done()
        if done is None:
            needs_hold = all(self.records[need].state == "done" for need in step.needs)
            done = record.state == "done" and needs_hold
        if done:
            return Record("done", record.seconds if record.state == "done" else None)
        return Record() if record.state in ("done", "running") else record

    def _take(self, step: Step, context: Callable[..., Context]) -> None:
        if any(self.records[need].state != "done" for need in step.needs):
            self._set(step.id, Record("blocked"))
        elif step.id not in self._forced and step.is_done():
            self._set(step.id, Record("done"))
        else:
            self._perform(step, context)
        self._store()

    def _perform(self, step: Step, context: Callable[..., Context]) -> None:
        for later in self._dependents(step.id):
            if self.records[later].state == "done":  # to be checked again, after this step
                self._set(later, Record())
        self._set(step.id, Record("running"))
        self._store()
        self.performed.append(step.id)
        started, problem = time.monotonic(), None
        try:
            log = self.home.log(step.id)
            log.parent.mkdir(exist_ok=True)
            with log.open("w", encoding="utf-8", errors="replace") as log_file:
                forced = step.id in self._forced
                self._guard.before(step, forced, self._notify)
                step.run(context(step_id=step.id, log_file=log_file, forced=forced))
        except Cancelled:
            self._set(step.id, Record())
            self._store()
            raise
        except Exception as error:  # one step's crash leaves the others standing
            problem = self._explain(problem_of(error))
        self._forced.discard(step.id)
        state: State = "done"
        if problem:
            state = "blocked" if problem.cause == RESTART_NEEDED else "failed"
        self._set(step.id, Record(state, time.monotonic() - started, problem))

    def _forget(self, environments: Iterable[str], instead: Record) -> None:
        """The work that has been taken back in these is no longer done."""
        names = set(environments)
        for step in self.in_state("done"):
            is_affected = step.environment and step.environment.name in names
            if is_affected and step.stage > Stage.DOWNLOAD and not step.is_done():
                self._set(step.id, instead)
                self._store()

    def _notify(self, text: str) -> None:
        self.tally.notices.append(text)
        self._emit(Notice(self.performed[-1] if self.performed else "", text))

    def _explain(self, problem: Problem) -> Problem:
        """Tools word a full or read-only disk in a hundred ways, so we try the disk ourselves."""
        if problem.cause in UNEXPLAINED:
            try:
                self.home.try_writing()
            except OSError as error:
                return replace(problem_of(error), details=problem.details)
        return self._explain_output(problem)

    def _dependents(self, step_id: str) -> list[str]:
        found = [step_id]
        for step in self.steps.values():
            if any(need in found for need in step.needs):
                found.append(step.id)
        return found[1:]

    def _set(self, step_id: str, record: Record) -> None:
        self.records[step_id] = record
        self._emit(StepChanged(step_id, record))

    def _store(self) -> None:
        with suppress(OSError):  # on a full disk the next step names the cause
            self._save(self.records)


def problem_of(error: Exception) -> Problem:
    if isinstance(error, WizardError):
        return error.problem
    details = "".join(traceback.format_exception(error))
    if isinstance(error, OSError) and error.errno in _DISK_FULL:
        remedy = _("Free up some space, or choose a folder on another disk.")
        return Problem("no-disk-space", _("The disk is full."), remedy, details)
    if isinstance(error, OSError) and error.filename:
        message = _("Cannot use {path}: {error}.").format(path=error.filename, error=error.strerror)
        remedy = _("Check its permissions and close any programs that are using it, then retry.")
        return Problem("file-access", message, remedy, details)
    message = _("An unexpected error occurred: {error}").format(error=repr(error))
    return Problem(
        "unexpected",
        message,
        _("Please retry. If it happens again, save a report to share when you ask for help."),
        details,
    )
