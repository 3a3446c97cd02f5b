"""Tells the student something, or asks before something is changed or lost."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from gpu_wizard.base import Problem, WizardError, _
from gpu_wizard.engine.run import problem_of
from gpu_wizard.ui import controls, widgets
from gpu_wizard.ui.dialogs.dialog import Dialog
from gpu_wizard.ui.screen import Screen

_WIDTH = 540


class Message(Dialog):
    def __init__(self, parent: QWidget, title: str, text: str, lines: Sequence[str]) -> None:
        super().__init__("GPU Wizard", parent)
        labels = [widgets.label(widgets.breakable(title), "large")]
        labels += [widgets.label(widgets.breakable(text))] if text else []
        for label in labels:
            label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._parts: list[QWidget] = [*labels]
        if lines:
            self.listing = controls.text_box(_("Details"))
            self.listing.setPlainText("\n".join(lines))
            self.listing.setFixedHeight(130)
            self._parts.append(self.listing)

    def open_with(self, *buttons: QWidget) -> None:
        self.fill(*self._parts, None, widgets.row(None, *buttons), width=_WIDTH)
        self.open()


class _Waiting(Dialog):
    def reject(self) -> None:
        """The work cannot be stopped halfway, so neither Escape nor closing ends it."""


def show_waiting(screen: Screen, title: str) -> None:
    """Keeps the student from everything else, until the worker has done its task."""
    dialog, progress = _Waiting("GPU Wizard", screen), widgets.busy_bar(title)
    dialog.fill(widgets.label(widgets.breakable(title), "large"), progress, width=_WIDTH)
    screen.session.worker.busy_changed.connect(dialog.accept)
    dialog.open()


def show_message(parent: QWidget, title: str, text: str = "", lines: Sequence[str] = ()) -> None:
    dialog = Message(parent, title, text, lines)
    close = widgets.button(_("Close"), dialog.accept, "primary")
    dialog.open_with(close)
    close.setFocus()


def show_problem(parent: QWidget, problem: Problem) -> None:
    title, lines = _("That did not work"), problem.details.splitlines()
    show_message(parent, title, f"{problem.message}\n\n{problem.remedy}".strip(), lines)


@contextmanager
def showing_problems(parent: QWidget) -> Iterator[None]:
    try:
        yield
    except (WizardError, OSError) as error:
        show_problem(parent, problem_of(error))


def confirm(
    parent: QWidget,
    title: str,
    text: str,
    action: str,
    then: Callable[[], object],
    lines: Sequence[str] = (),
    *,
    loses: bool = False,
    cancel_text: str = "",
) -> Dialog:
    """Where something would be lost, a stray Enter cancels."""
    dialog = Message(parent, title, text, lines)
    cancel = widgets.button(cancel_text or _("Cancel"), dialog.reject)
    agree = widgets.button(action, dialog.accept, "danger" if loses else "primary")
    dialog.accepted.connect(then)
    dialog.open_with(cancel, agree)
    (cancel if loses else agree).setFocus()
    return dialog
