"""The note that a student with no rights sends to an administrator."""

from collections.abc import Iterable

from PySide6.QtWidgets import QWidget

from gpu_wizard.base.i18n import _
from gpu_wizard.engine.step import Step
from gpu_wizard.hardware.nvidia.driver_steps import WriteNote
from gpu_wizard.ui import widgets


def note_buttons(steps: Iterable[Step]) -> list[QWidget]:
    """One, or none if the steps write no note."""
    note = next((step.text for step in steps if isinstance(step, WriteNote)), "")
    return (
        [widgets.copy_button(_("Copy a note for the administrator"), lambda: note)] if note else []
    )
