"""Watches over a whole run, for what no single step can see to."""

from collections.abc import Callable, Iterable, Mapping

from gpu_wizard.engine.step import Stage, Step
from gpu_wizard.model.journal import Record

Notify = Callable[[str], None]


class Guard:
    """All three are called with the home locked. This one does nothing."""

    def open(self, notify: Notify) -> Iterable[str]:
        """Returns the environments that it has put back to an earlier state."""
        return ()

    def before(self, step: Step, forced: bool, notify: Notify) -> None:
        """If it raises, the step has failed."""

    def close(
        self, records: Mapping[str, Record], reached: Stage | None, notify: Notify
    ) -> Iterable[str]:
        """`reached` is None if the run was stopped. Returns the same as `open`."""
        return ()
