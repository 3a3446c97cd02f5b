"""The five pages. Each has its own buttons, and an errand may begin on any of them."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton, QGridLayout, QLayout, QWidget, QWizard

from gpu_wizard.ui.pages.choose import ChoosePage
from gpu_wizard.ui.pages.detect import DetectPage
from gpu_wizard.ui.pages.download import DownloadPage
from gpu_wizard.ui.pages.install import InstallPage
from gpu_wizard.ui.pages.project import ProjectPage
from gpu_wizard.ui.pages.verify import VerifyPage
from gpu_wizard.ui.routes import PageId
from gpu_wizard.ui.screen import Screen
from gpu_wizard.ui.session import Session

_DIRECTLY = Qt.FindChildOption.FindDirectChildrenOnly


class Wizard(QWizard):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.setWindowFlags(Qt.WindowType.Widget)
        self.setWizardStyle(QWizard.WizardStyle.ModernStyle)  # which looks alike everywhere
        # On Windows, Qt starts in the Aero style, whose arrow outlives it.
        for arrow in self.findChildren(QAbstractButton, options=_DIRECTLY):
            arrow.hide()
        self.setOptions(QWizard.WizardOption.NoDefaultButton)
        self.setButtonLayout([])
        self.detect, self.choose = DetectPage(session), ChoosePage(session)
        self.download, self.install = DownloadPage(session), InstallPage(session)
        self.verify, self.project = VerifyPage(session), ProjectPage(session)
        self.project.setParent(self)
        self.project.hide()
        for page in (self.detect, self.choose, self.download, self.install, self.verify):
            self.addPage(page)
        self.currentIdChanged.connect(self._strip_frame)

    @property
    def screen_now(self) -> Screen:
        page = self.currentPage()
        assert isinstance(page, Screen)
        return page

    def open_at(self, page: PageId) -> None:
        errand = self._session.errand
        wanted = self.project if errand and errand.project else self.choose
        if (present := self.page(PageId.CHOOSE)) is not wanted:
            self.setStartId(PageId.DETECT)
            self.restart()  # so that Qt has no page to go back to, or on to
            self.removePage(PageId.CHOOSE)
            present.hide()
            self.setPage(PageId.CHOOSE, wanted)
        self.setStartId(page)
        self.restart()

    def done(self, result: int) -> None:
        """Escape would hide it, and leave a hole in the window."""

    def _strip_frame(self) -> None:
        """Qt has no option to leave out its margins, its white sheet and its line above buttons."""
        sheet = self.currentPage() and self.currentPage().parentWidget()
        if not (sheet and (frame := sheet.parentWidget())):
            return
        sheet.setAutoFillBackground(False)
        sheet.setContentsMargins(0, 0, 0, 0)
        grid = frame.layout()
        assert isinstance(grid, QGridLayout)
        for layout in filter(None, (sheet.layout(), grid, *grid.findChildren(QLayout))):
            layout.setContentsMargins(0, 0, 0, 0)
            layout.setSpacing(0)
        for row in range(grid.rowCount()):
            grid.setRowMinimumHeight(row, 0)
        for other in frame.findChildren(QWidget, options=_DIRECTLY):
            if other is not sheet:
                other.hide()
