"""A list of versions. Those that cannot work are disabled, and say why."""

from collections.abc import Callable, Sequence
from functools import cached_property

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QShowEvent, QStandardItem, QStandardItemModel, QWheelEvent
from PySide6.QtWidgets import QComboBox

from gpu_wizard.base import _
from gpu_wizard.jobs import summary
from gpu_wizard.model.choice import Selection, sentences
from gpu_wizard.model.spec import Spec
from gpu_wizard.ui.session import Session

Ask = Callable[[Spec, str | None], Spec]  # gives the spec with another version
_JUDGING_MS = 8


class VersionBox(QComboBox):
    picked = Signal(Spec)

    def __init__(
        self, session: Session, name: str, versions: Sequence[str], now: str | None, asking: Ask
    ) -> None:
        super().__init__()
        self._session, self._asking, self._spec = session, asking, session.spec
        # An environment remembers the version that it was asked for, so there a version is named.
        is_editing = session.errand and session.errand.editing and now
        self._versions: list[str | None] = [*versions] if is_editing else [None, *versions]
        if now not in self._versions:  # such as "2.1", from a course
            self._versions.insert(0 if is_editing else 1, now)
        self._model = QStandardItemModel(self)
        for version in self._versions:
            self._model.appendRow(QStandardItem(version or _("Recommended")))
        self.setModel(self._model)
        self.setAccessibleName(_("Version of {name}").format(name=name))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMaxVisibleItems(14)
        self.setFixedWidth(160)
        self.setCurrentIndex(self._versions.index(now))
        self.currentIndexChanged.connect(self._pick)
        self._unjudged = [at for at, version in enumerate(self._versions) if version != now]
        self._judging = QTimer(self, interval=_JUDGING_MS)  # one at a time, so that nothing stalls
        self._judging.timeout.connect(self._judge_next)

    @property
    def is_judged(self) -> bool:
        return not self._unjudged

    @cached_property
    def _present_selections(self) -> tuple[Selection, ...]:
        return self._selections(self._spec)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._judging.start()

    def showPopup(self) -> None:
        self.view().setMinimumWidth(min(self.view().sizeHintForColumn(0) + 30, 760))
        super().showPopup()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # someone who scrolls the page does not mean to change the version

    def _pick(self, index: int) -> None:
        self.picked.emit(self._asking(self._session.spec, self._versions[index]))

    def _judge_next(self) -> None:
        if not (self._unjudged and self._session.machine and self.isVisible()):
            self._judging.stop()
            return
        at = self._unjudged.pop(0)
        outcomes = self._selections(self._asking(self._spec, self._versions[at]))
        item = self._model.item(at)
        for before, after in zip(self._present_selections, outcomes, strict=True):
            if drawback := _drawback(before, after):
                item.setText(f"{item.text()}   {drawback}")
                item.setEnabled(after.build is not None)
                return

    def _selections(self, spec: Spec) -> tuple[Selection, ...]:
        session = self._session
        assert session.machine
        return session.workspace.choose(session.machine, session.asking(spec)).selections


def _drawback(before: Selection, after: Selection) -> str | None:
    if before.build and not after.build:
        return summary.paragraph(sentences(after.reasons, "cause"))
    if before.uses_gpu and not after.uses_gpu:
        return _("CPU only")
    return after.flaw if after.build != before.build else None
