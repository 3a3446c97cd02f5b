"""What all pages and places share: a heading, a body that scrolls if it must, and a footer."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton, QWizardPage

from gpu_wizard.base import _
from gpu_wizard.ui import focus, widgets
from gpu_wizard.ui.session import Session


class Screen(QWizardPage):
    """A wizard's page can also stand alone, as the places do."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.heading, self.lead = widgets.label("", "title"), widgets.label("", "muted")
        self.heading.setFocusPolicy(Qt.FocusPolicy.ClickFocus)  # for want of a main button
        self.corner = widgets.row()
        self.top = widgets.row(spacing=12)
        self.top.addLayout(
            widgets.column(widgets.row(self.heading, self.corner), self.lead, spacing=1), 1
        )
        self.body, self.footer = widgets.column(spacing=12), widgets.column(spacing=12)
        self.area = widgets.scrolled(self.body)
        layout = widgets.column(self.top, self.area, self.footer, spacing=12)
        layout.setContentsMargins(24, 18, 24, 16)
        self.setLayout(layout)
        self.area.verticalScrollBar().rangeChanged.connect(self._keep_focus_in_sight)
        session.worker.busy_changed.connect(self._follow_worker)

    def say(self, heading: str, lead: str = "") -> None:
        self.heading.setText(widgets.breakable(heading))
        widgets.show_text(self.lead, lead)
        self.setAccessibleName(heading)

    def empty(self) -> None:
        for layout in (self.corner, self.body, self.footer):
            widgets.clear(layout)

    def show_busy(self, heading: str, lead: str) -> None:
        self.empty()
        self.say(heading, lead)
        self.body.addWidget(widgets.busy_bar(heading))
        self.body.addStretch(1)

    def show_detecting(self) -> None:
        self.show_busy(_("Checking your computer…"), _("This does not change anything."))

    def when_idle(self, button: QPushButton) -> QPushButton:
        """Disables the button while the worker is busy, which takes one task at a time."""
        button.setProperty("needs_worker", True)
        button.setEnabled(not self.session.worker.busy)
        return button

    def focus_main_button(self) -> None:
        main = next(
            (one for one in focus.controls(self) if one.property("role") == "primary"), None
        )
        if main:
            self.area.ensureWidgetVisible(main)
        if main and not main.property("drastic"):
            main.setFocus()
        else:
            self.heading.setFocus()

    def _follow_worker(self) -> None:
        busy, focused = self.session.worker.busy, self.window().focusWidget()
        for button in self.findChildren(QPushButton):
            if button.property("needs_worker"):
                if busy and button is focused:  # or Qt would pass it to some other button
                    self.heading.setFocus()
                button.setEnabled(not busy)

    def _keep_focus_in_sight(self) -> None:
        focus.keep_in_sight(self.window())
