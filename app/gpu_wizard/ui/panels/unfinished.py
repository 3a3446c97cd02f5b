"""The offer to go on with an install that was interrupted."""

from PySide6.QtWidgets import QWidget

from gpu_wizard.base import _
from gpu_wizard.ui import errands, widgets
from gpu_wizard.ui.screen import Screen


def unfinished_card(screen: Screen) -> QWidget:
    session, job = screen.session, screen.session.unfinished
    assert job

    def forget() -> None:
        session.unfinished = None
        screen.initializePage()

    names = _(", ").join(map(job.choice.title_of, job.journal.spec.names))
    dismiss = widgets.button(
        _("Dismiss"), lambda: session.in_background(job.discard, forget), "link"
    )
    resume = widgets.button(_("Continue"), lambda: errands.resume(screen), "primary")
    buttons = map(screen.when_idle, (dismiss, resume))
    offer = widgets.notice("running", _("An earlier install was not finished."), names, *buttons)
    return widgets.card(widgets.column(offer))
