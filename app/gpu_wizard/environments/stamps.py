"""How a simple step marks its part of an environment as finished."""

from dataclasses import dataclass

from gpu_wizard.base.actions import Contains, Edit, Word
from gpu_wizard.environments import receipt_edits
from gpu_wizard.model.environment import Environment


@dataclass(frozen=True)
class Stamp:
    environment: Environment
    part: str
    value: str = ""  # what went into it, if another value should make the step due again

    def edit(self) -> Edit:
        words: list[Word] = [self.environment.receipt_file, self.part, self.value or "finished"]
        return Edit(receipt_edits.stamp, words)

    def check(self) -> Contains:
        value = self.value or '[^"]+'
        return Contains(self.environment.receipt_file, f'"{self.part}": "{value}"')
