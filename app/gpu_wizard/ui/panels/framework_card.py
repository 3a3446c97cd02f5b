"""A framework to tick, with a word on it if it cannot use this computer's GPU."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QCheckBox, QFrame

from gpu_wizard.base import _
from gpu_wizard.catalog import Framework
from gpu_wizard.jobs import summary
from gpu_wizard.model.choice import Selection, sentences
from gpu_wizard.ui import glossary, theme, widgets


class FrameworkCard(QFrame):
    def __init__(self, framework: Framework, prospect: Selection) -> None:
        """`prospect` is what it would get on its own."""
        super().__init__()
        self.setProperty("role", "card")
        self.box = QCheckBox()
        self.box.toggled.connect(lambda picked: widgets.restyle(self, "picked", picked))
        limit = _("CPU only") if prospect.build else _("Not available")
        self.limit = "" if prospect.uses_gpu else limit
        self.box.setAccessibleName(
            f"{framework.title}: {_(framework.summary)}. {self.limit}".strip()
        )
        tile = widgets.picture(theme.framework_icon(framework.name, 30))
        tile.setEnabled(prospect.build is not None)
        note = widgets.label(self.limit, "limit")  # it wraps, where a chip would widen the card
        top = widgets.row(tile, note, self.box, spacing=8)
        title = widgets.label(framework.title, "strong")
        about = widgets.label(_(framework.summary), "small")
        if self.limit:
            why = summary.paragraph(sentences(prospect.reasons, "cause", "advice"))
            for part in (self, note, title, about):
                part.setToolTip(glossary.tooltip(why))
        layout = widgets.column(top, title, about, None, spacing=2)
        layout.setContentsMargins(11, 9, 5, 7)
        self.setLayout(layout)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def mouseReleaseEvent(self, _event: QMouseEvent) -> None:
        self.box.click()
