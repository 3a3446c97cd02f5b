"""The unit of work: the smallest thing worth retrying."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from gpu_wizard.base import BadInput, WizardError, _
from gpu_wizard.base.actions import (
    Action,
    Call,
    Check,
    Exists,
    FileAction,
    Unless,
    Word,
    holds,
    is_applied,
    listing,
)
from gpu_wizard.model.environment import Environment, step_id
from gpu_wizard.model.network import Network

if TYPE_CHECKING:  # frameworks declare steps, and choosing must not wait for the engine to load
    from gpu_wizard.engine.context import Context


class Stage(IntEnum):
    DOWNLOAD = 1
    INSTALL = 2
    VERIFY = 3


@dataclass(frozen=True, kw_only=True)
class Step(ABC):
    kind: str
    title: str
    environment: Environment | None = None
    id: str = ""  # by default KIND:ENVIRONMENT, or the kind alone
    needs: tuple[str, ...] = ()
    checks: Sequence[Check] = ()

    stage: ClassVar[Stage] = Stage.INSTALL
    admin: ClassVar[bool] = False
    replaces_files: ClassVar[bool] = False  # in its environment, which therefore needs a snapshot

    def __post_init__(self) -> None:
        usual = step_id(self.kind, self.environment.name) if self.environment else self.kind
        object.__setattr__(self, "id", self.id or usual)

    def done_when(self) -> Sequence[Check]:
        return self.checks

    def is_done(self) -> bool | None:
        """What the machine says, quickly and offline. None for a step that leaves no trace."""
        return all(map(holds, self.done_when())) if self.done_when() else None

    def commands(self) -> list[list[str]]:
        """What the step does, as far as that is known beforehand."""
        return []

    @abstractmethod
    def run(self, context: Context) -> None:
        """Does the work. It may be killed anywhere, and must be safe to run again."""

    def get_ahead(self, context: Context) -> None:  # noqa: B027
        """What it can do during a download, in another thread, if it needs no other step."""

    def script(self, network: Network) -> Iterable[Action]:
        """The same work, for a computer that has no GPU Wizard."""
        message = _("The step “{title}” ({id}) cannot be done from a script.")
        remedy = _(
            "Leave out the option that needs this step, "
            "or run “gpu-wizard install” on that computer."
        )
        raise BadInput(message.format(title=self.title, id=self.id), remedy)

    @property
    def mark(self) -> Path:
        """The file in the home by which a script knows that a step without checks is done."""
        return Path("state", "done-" + self.id.replace(":", "-").replace("/", "-"))

    def left_to_the_user(self, *instructions: Word) -> Action:
        request = _("When you have done that, create this empty file:")
        return require([Exists(self.mark)], *instructions, request, self.mark)


@dataclass(frozen=True, kw_only=True)
class SimpleStep(Step):
    """It declares its actions, so the wizard, a dry run and a script cannot come to differ."""

    actions: Sequence[Action] = ()

    def actions_on(self, network: Network) -> Iterable[Action]:
        """For a subclass whose actions follow the sources, or what earlier steps have made."""
        return self.actions

    def is_done(self) -> bool | None:
        """With no checks, a step that only changes files is done when they are as it wants."""
        if self.done_when():
            return super().is_done()
        actions = self.actions_on(Network())
        return all(isinstance(action, FileAction) and is_applied(action) for action in actions)

    def commands(self) -> list[list[str]]:
        return list(listing(self.actions_on(Network())))

    def run(self, context: Context) -> None:
        context.perform(self.actions_on(context.network))

    def script(self, network: Network) -> Iterable[Action]:
        actions = list(self.actions_on(network))
        return [Unless(self.done_when(), actions)] if self.done_when() else actions


@dataclass(frozen=True, kw_only=True)
class ByHand(Step):
    """Something that only the student can do. It passes without a word once `until` holds."""

    instructions: str
    until: Sequence[Check]
    in_script: str = ""  # more to tell the user of a script

    def run(self, context: Context) -> None:
        if not all(map(holds, self.until)):
            raise WizardError("by-hand", self.instructions, _("Then press Retry."))

    def script(self, network: Network) -> Iterable[Action]:
        return [require(self.until, f"{self.instructions} {self.in_script}".strip())]


def require(checks: Sequence[Check], *instructions: Word) -> Action:
    """Stops a script until the checks hold."""
    return Unless(checks, [Call("stop", [*instructions, _("Then run the script again.")])])
