"""What the doctor found, or what an error means, with a button for each remedy."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton, QVBoxLayout

from gpu_wizard.explain.causes import Finding
from gpu_wizard.ui import widgets


def finding_rows(
    findings: Sequence[Finding], buttons_for: Callable[[Finding], list[QPushButton]]
) -> QVBoxLayout:
    rows, offered, quoted = widgets.column(), set[str](), set[str]()
    for finding in findings:
        fix = widgets.label(finding.fix)
        fix.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        below = widgets.column(fix, spacing=6)
        below.setContentsMargins(30, 0, 0, 0)
        if buttons := [one for one in buttons_for(finding) if one.text() not in offered]:
            offered.update(one.text() for one in buttons)
            below.addLayout(widgets.row(*buttons, None))
        evidence = "" if finding.evidence in quoted else finding.evidence
        quoted.add(evidence)
        meaning = widgets.notice(_icon(finding), finding.headline, evidence)
        rows.addLayout(widgets.column(meaning, below, spacing=4))
    return rows


def _icon(finding: Finding) -> str:
    if finding.cause == "harmless":
        return "done"
    return "note" if finding.confidence == "possible" else "warning"
