"""Makes a job's change to each existing environment happen whole or not at all."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from gpu_wizard.base import WizardError, _
from gpu_wizard.catalog import Catalog
from gpu_wizard.engine.guard import Guard, Notify
from gpu_wizard.engine.step import Stage, Step
from gpu_wizard.environments.changing import change, in_use
from gpu_wizard.environments.changing.outcome import Difference, Outcome
from gpu_wizard.environments.install import arriving, claim
from gpu_wizard.environments.parts import InstallPart
from gpu_wizard.environments.prove_project import ProveProject
from gpu_wizard.jobs import upkeep
from gpu_wizard.model.environment import Environment
from gpu_wizard.model.home import Home
from gpu_wizard.model.journal import Record


class Changes(Guard):
    def __init__(self, steps: Sequence[Step], home: Home, catalog: Catalog) -> None:
        self._steps, self._home, self._catalog = {step.id: step for step in steps}, home, catalog
        self._environments = {step.environment for step in steps if step.environment}
        self.differences: list[Difference] = []

    def open(self, notify: Notify) -> list[str]:
        outcomes = change.recover(self._home)
        for made in self._environments:
            intent = change.pending(made)
            if intent and change.is_ours(intent) and intent.carry.recipe != made.recipe:
                outcomes[made.name] = change.take_back(made)  # the student has chosen again
            elif intent and not change.is_ours(intent):
                raise change.busy(made.prefix)
        for outcome in outcomes.values():
            self._report(outcome, notify)
        self._report(Outcome(notices=upkeep.renew(self._home, self._catalog)), notify)
        return list(outcomes)

    def before(self, step: Step, forced: bool, notify: Notify) -> None:
        made = step.environment
        if not (made and step.replaces_files) or change.pending(made):
            return
        has_their_files = made.name in self._home.left and not made.receipt_file.exists()
        if not (made.receipt_file.exists() or made.has_been_ready):
            change.forget_earlier(made)
        claim(made)
        if made.has_been_ready or has_their_files:
            change.begin(made, arriving(made, forced))
            if programs := in_use.programs_in(made.prefix):
                message = _(
                    "These programs are using “{name}”, so restart them afterwards: {programs}."
                )
                notify(message.format(name=made.name, programs=_(", ").join(programs)))

    def close(
        self, records: Mapping[str, Record], reached: Stage | None, notify: Notify
    ) -> list[str]:
        taken_back = []
        try:
            for made in sorted(self._environments, key=lambda made: made.name):
                states = {records[step.id].state for step in self._deciding(made, records)}
                intent = change.pending(made)
                if not (intent and change.is_ours(intent)):
                    self._remember(made)
                elif states == {"done"}:
                    self._report(change.keep(made), notify)
                elif reached in (None, Stage.VERIFY) or states - {"done", "pending"}:
                    if intent.reversible:
                        taken_back.append(made.name)
                    self._report(change.take_back(made), notify)
            if reached and reached > Stage.DOWNLOAD:  # a new toolkit, say, serves the others too
                upkeep.renew(self._home, self._catalog)
        except OSError as error:
            message = _(
                "Cannot use {path}: {error}. GPU Wizard will clean up the next time it starts."
            )
            notify(message.format(path=error.filename or self._home.root, error=error.strerror))
        return taken_back

    def abandon(self) -> None:
        """For a front that stops between two stages."""
        for made in self._environments:
            if (intent := change.pending(made)) and change.is_ours(intent):
                with suppress(WizardError, OSError), self._home.locked():  # or at the next start
                    change.take_back(made)

    def _deciding(self, made: Environment, records: Mapping[str, Record]) -> Iterator[Step]:
        """Those that decide whether a change is kept: its proofs, and what they wait for."""
        own = [step for step in self._steps.values() if step.environment == made]
        needed = {step.id for step in own if step.stage == Stage.VERIFY}
        for step in reversed(own):
            if step.id in needed:
                needed.update(step.needs)
                if not _failed_before_too(step, records[step.id], made):
                    yield step

    def _remember(self, made: Environment) -> None:
        """A version may be named that is already there, which changes nothing else."""
        receipt = made.receipt()
        is_there = receipt and receipt.members and receipt.recipe == made.recipe
        if receipt and is_there and made.asked and receipt.asked != made.asked:
            made.note(asked=made.asked)

    def _report(self, outcome: Outcome, notify: Notify) -> None:
        self.differences += outcome.differences
        for text in outcome.notices:
            notify(text)


def _failed_before_too(step: Step, record: Record, made: Environment) -> bool:
    """Such a failure is not the change's fault, as on a node with no card."""
    if isinstance(step, InstallPart | ProveProject):
        return record.state in ("failed", "blocked") and change.had_unfinished_project(made)
    return step.stage == Stage.VERIFY and record.state == "failed" and change.was_failing(made)
