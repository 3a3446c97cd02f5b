"""The ways in which work can end other than by succeeding."""

from dataclasses import dataclass

from gpu_wizard.base.bundled import bundled_toml
from gpu_wizard.base.i18n import _
from gpu_wizard.base.passwords import without_passwords

RESTART_NEEDED = "restart-needed"  # a cause that pauses a run, and is no failure
UNEXPLAINED = ("step-failed", "probe-failed")  # causes that only say where the failure was


@dataclass(frozen=True)
class Problem:
    """A failure as the student reads it. `cause` is a stable code, `details` the raw output."""

    cause: str
    message: str
    remedy: str = ""
    details: str = ""

    def __post_init__(self) -> None:
        for name in ("message", "remedy", "details"):  # any may quote an address
            object.__setattr__(self, name, without_passwords(getattr(self, name)))

    @classmethod
    def for_code(cls, source: str, code: object, details: str) -> "Problem":
        """In the words of resources/failures.toml."""
        known = bundled_toml("failures.toml")[source]
        found = {"cause": code, "remedy": ""} | known.get(str(code), known["other"])
        return cls(found["cause"], _(found["message"]), _(found["remedy"]), details)

    def __str__(self) -> str:
        return f"{self.message} {self.remedy}".strip()


class WizardError(Exception):
    def __init__(self, cause: str, message: str, remedy: str = "", details: str = "") -> None:
        self.problem = Problem(cause, message, remedy, details)
        super().__init__(str(self.problem))

    @classmethod
    def of(cls, problem: Problem) -> "WizardError":
        return WizardError(problem.cause, problem.message, problem.remedy, problem.details)


class BadInput(WizardError):
    """What the user gave us cannot be used, and nothing has changed."""

    def __init__(self, message: str, remedy: str = "") -> None:
        super().__init__("bad-input", message, remedy)


class Cancelled(Exception):
    """The user stopped the work."""
