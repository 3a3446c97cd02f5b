"""Stands in the place of a proof that needs a card which is in another computer."""

from collections.abc import Iterator
from dataclasses import dataclass

from gpu_wizard.base import _
from gpu_wizard.base.actions import Action, Call
from gpu_wizard.engine.context import Context
from gpu_wizard.engine.step import Stage, Step
from gpu_wizard.model.environment import Environment
from gpu_wizard.model.network import Network


def reminder(name: str, card: str) -> str:
    message = _(
        "“{name}” is for the {card}, so it cannot be tested on this computer. "
        "Run “gpu-wizard verify” on one that has that card."
    )
    return message.format(name=name, card=card)


def deferral(environment: Environment, card: str, *after: str) -> Step:
    title = _("Leave the test of “{name}” for the {card}").format(name=environment.name, card=card)
    text = reminder(environment.name, card)
    return Defer(title=title, environment=environment, needs=after, text=text)


@dataclass(frozen=True, kw_only=True)
class Defer(Step):
    kind: str = "defer"
    text: str
    stage = Stage.VERIFY

    def run(self, context: Context) -> None:
        context.notify(self.text)

    def script(self, network: Network) -> Iterator[Action]:
        yield Call("say", [self.text])
