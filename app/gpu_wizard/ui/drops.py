"""A screen that takes a dropped project, course file or pack."""

from pathlib import Path

from PySide6.QtGui import QDragEnterEvent, QDropEvent

from gpu_wizard.ui import errands
from gpu_wizard.ui.screen import Screen
from gpu_wizard.ui.session import Session


class DropScreen(Screen):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.setAcceptDrops(True)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        urls = event.mimeData().urls()
        is_ready = self.session.machine and not self.session.worker.busy
        if len(urls) == 1 and urls[0].isLocalFile() and is_ready:
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        path = Path(event.mimeData().urls()[0].toLocalFile())
        if _is_course_or_pack(path):
            errands.open_course(self, path)
        else:
            errands.open_project(self.session, path)


def _is_course_or_pack(path: Path) -> bool:
    name = path.name.lower()
    if path.is_dir():
        return (path / "pack.json").exists()
    is_profile = name.endswith((".toml", ".toml.txt")) and name != "pyproject.toml"
    return is_profile or name == "pack.json"
