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
        self.heading.setFocusPolicy(Qt.FocusPolicy.ClickFocus)  # holds it while there is no way on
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
        self.lead.setText(widgets.breakable(lead))
        self.lead.setVisible(bool(lead))
        self.setAccessibleName(heading)

    def empty(self) -> None:
        for layout in (self.corner, self.body, self.footer):
            widgets.clear(layout)

    def show_looking(self) -> None:
        self.empty()
        self.say(_("Checking your computer…"), _("This does not change anything."))
        progress = widgets.bar(self.heading.text())
        widgets.fill(progress, None)
        self.body.addWidget(progress)
        self.body.addStretch(1)

    def when_idle(self, button: QPushButton) -> QPushButton:
        """For one that gives the worker a task: it takes one at a time."""
        button.setProperty("needs_worker", True)
        button.setEnabled(not self.session.worker.busy)
        return button

    def focus_the_way_on(self) -> None:
        offers = [part for part in focus.controls(self) if part.property("role") == "primary"]
        if offers:
            self.area.ensureWidgetVisible(offers[0])
        (offers[0] if offers and not offers[0].property("drastic") else self.heading).setFocus()

    def _follow_worker(self) -> None:
        busy, focused = self.session.worker.busy, self.window().focusWidget()
        for button in self.findChildren(QPushButton):
            if button.property("needs_worker"):
                if busy and button is focused:  # or Qt would pass it to some other button
                    self.heading.setFocus()
                button.setEnabled(not busy)

    def _keep_focus_in_sight(self) -> None:
        focus.keep_in_sight(self.window())
