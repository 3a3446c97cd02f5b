"""What all pages share: a title, a scrolling body and a footer, built when the page is entered."""

from enum import IntEnum

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWizardPage

from gpu_wizard.ui import widgets
from gpu_wizard.ui.session import Session


class PageId(IntEnum):
    DETECT = 0
    CHOOSE = 1
    DOWNLOAD = 2
    INSTALL = 3
    VERIFY = 4


class Page(QWizardPage):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.heading, self.lead = widgets.label("", "title"), widgets.label("", "muted")
        self.heading.setFocusPolicy(Qt.FocusPolicy.ClickFocus)  # holds it while there is no way on
        self.body, self.footer = widgets.column(), widgets.column()
        self.area = widgets.scrolled(self.body)
        top = widgets.column(self.heading, self.lead, spacing=3)
        layout = widgets.column(top, self.area, self.footer)
        layout.setContentsMargins(10, 4, 0, 0)
        self.setLayout(layout)
        self.area.verticalScrollBar().rangeChanged.connect(self._keep_focus_in_sight)
        session.worker.busy_changed.connect(self.completeChanged)

    @property
    def is_current(self) -> bool:
        return self.wizard().currentPage() is self

    def say(self, heading: str, lead: str = "") -> None:
        self.heading.setText(heading)
        self.lead.setText(widgets.breakable(lead))
        self.lead.setVisible(bool(lead))
        self.setAccessibleName(heading)

    def empty(self) -> None:
        widgets.clear(self.body)
        widgets.clear(self.footer)

    def isComplete(self) -> bool:
        return not self.session.worker.busy

    def _keep_focus_in_sight(self) -> None:
        widgets.keep_focus_in_sight(self.window())
