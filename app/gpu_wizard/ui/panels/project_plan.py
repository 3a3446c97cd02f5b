"""A project's plan: the framework, each version that moved, and all else that is worth a look."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QGridLayout, QLayout, QWidget

from gpu_wizard.base import _
from gpu_wizard.catalog import Catalog
from gpu_wizard.jobs import summary
from gpu_wizard.model.choice import sentences
from gpu_wizard.project.planning import wording
from gpu_wizard.project.planning.plan import Options, ProjectPlan
from gpu_wizard.ui import theme, widgets
from gpu_wizard.ui.dialogs.messages import show_message

Remark = tuple[QWidget, QLayout]  # a chip, and its line

_MOST_ROWS = 6  # of one kind. A freeze may have hundreds.
_FEW_ROWS = 3  # of the packages that are left out, and of those that are added
_TILE = 36
_TOP = Qt.AlignmentFlag.AlignTop


class ProjectPlanPanel(QWidget):
    wanted = Signal(Options)

    def __init__(
        self, plan: ProjectPlan, options: Options, catalog: Catalog, needs_rights: bool
    ) -> None:
        super().__init__()
        self._needs_rights = needs_rights  # for anything but the driver
        self._plan, self._options, self._catalog = plan, options, catalog
        layout = widgets.column(self._framework(), spacing=12)
        if plan.changes:
            layout.addWidget(self._changes())
        if remarks := list(self._remarks()):
            layout.addWidget(_remarks_card(remarks))
        every = [f"{name} {version}" for name, version in sorted(plan.packages.items())]
        text = _("Show all {count} packages").format(count=len(every))
        layout.addLayout(widgets.row(self._listing(text, every), None))
        self.setLayout(layout)

    def _framework(self) -> QWidget:
        plan, chosen = self._plan, self._plan.choice.selections[0]
        assert chosen.build
        facts = [summary.device_title(chosen.build, self._catalog), f"Python {plan.setup.python}"]
        facts += [one.title for one in plan.choice.selections[1:]]
        facts.append(_("{count} packages").format(count=len(plan.packages)))
        title = widgets.label(chosen.title, "large")
        words = widgets.column(title, widgets.label(" · ".join(facts), "muted"), spacing=0)
        top = widgets.row(
            widgets.picture(theme.framework_icon(chosen.framework, _TILE)), spacing=12
        )
        top.addLayout(words, 1)
        layout, driver = widgets.column(top, spacing=6), plan.choice.driver
        said = [] if chosen.uses_gpu else sentences(chosen.reasons, "cause", "advice")
        said += sentences(chosen.reasons, "warning", "guess")
        if driver.should_change:
            top.addWidget(widgets.chip(_("Needs a different driver"), "warning"))
            said += sentences(driver.reasons)
        elif self._needs_rights or driver.needs_admin:
            top.addWidget(widgets.chip(_("Needs an administrator’s password"), "warning"))
        else:
            top.addWidget(widgets.chip(_("No administrator needed"), "good"))
        reasons = [text for one in plan.choice.selections for text in sentences(one.reasons)]
        why = partial(show_message, self, chosen.title, summary.paragraph(reasons))
        top.addWidget(widgets.button(_("Why?"), why, "link"))
        if said:
            layout.addWidget(widgets.label(summary.paragraph(said)))
        return widgets.card(layout)

    def _changes(self) -> QWidget:
        grid, changes = QGridLayout(), self._plan.changes
        grid.setHorizontalSpacing(22)
        grid.setVerticalSpacing(6)
        grid.setColumnStretch(3, 1)
        headings = (_("Package"), _("Project asks for"), _("You get"), _("Why"))
        for across, heading in enumerate(headings):
            grid.addWidget(widgets.label(heading, "small", wrap=False), 0, across)
        for number, change in enumerate(changes[:_MOST_ROWS], 1):
            asked = change.asked.removeprefix("==")
            asked = self.fontMetrics().elidedText(asked, Qt.TextElideMode.ElideMiddle, 150)
            grid.addWidget(widgets.rule(), 2 * number - 1, 0, 1, len(headings))
            for across, text in enumerate((change.package, asked, change.chosen)):
                cell = widgets.label(text, "" if across else "strong", wrap=False)
                grid.addWidget(cell, 2 * number, across, _TOP)
            grid.addWidget(widgets.label(widgets.breakable(change.reason)), 2 * number, 3)
        if len(changes) > _MOST_ROWS:
            lines = [f"{wording.moved(one)}: {one.reason}" for one in changes]
            text = _("Show all {count} changes").format(count=len(changes))
            grid.addWidget(self._listing(text, lines), grid.rowCount(), 0, 1, len(headings))
        return widgets.card(grid)

    def _remarks(self) -> Iterator[Remark]:
        plan, options = self._plan, self._options
        for part in plan.setup.parts:  # never shortened, since Install agrees to them
            skip = self._offer(_("Skip it"), part.name, skip=(*options.skip, part.name))
            kind = _("Runs code") if part.needs_consent else _("Extension")
            text = f"{part.name}: {wording.part(part, plan.setup.folder)}"
            yield _remark(kind, "warning" if part.needs_consent else "", text, skip)
        for name in options.skip:
            others = tuple(other for other in options.skip if other != name)
            yield _remark(_("Skipped"), "", name, self._offer(_("Put it back"), name, skip=others))
        for address in plan.project.indexes:
            is_trusted = options.trust_indexes
            action = _("Stop trusting it") if is_trusted else _("Trust it")
            offer = self._offer(action, address, trust_indexes=not is_trusted)
            yield _remark(_("Source"), "", wording.index(address, is_trusted), offer)
        for warning in plan.warnings[:_MOST_ROWS]:
            yield _remark(_("Note"), "warning", warning)
        left_out = [f"{one.line.text}: {one.reason}" for one in plan.left_out]
        yield from self._shortened(_("Left out"), left_out)
        added = [f"{one.package}: {one.reason}" for one in plan.added]
        yield from self._shortened(_("Added"), added)

    def _shortened(self, kind: str, lines: Sequence[str]) -> Iterator[Remark]:
        if len(lines) <= _FEW_ROWS + 1:  # a link would hide only one
            yield from (_remark(kind, "", line) for line in lines)
            return
        *first, last = lines[:_FEW_ROWS]
        yield from (_remark(kind, "", line) for line in first)
        text = _("Show all {count}").format(count=len(lines))
        yield _remark(kind, "", last, self._listing(text, lines, kind))

    def _listing(self, text: str, lines: Sequence[str], title: str = "") -> QWidget:
        show = partial(show_message, self, title or self._plan.project.name, "", lines)
        return widgets.button(text, show, "link")

    def _offer(self, text: str, subject: str, **changes: Any) -> QWidget:
        options = replace(self._options, **changes)
        button = widgets.button(text, lambda: self.wanted.emit(options), "link")
        button.setAccessibleName(f"{text}: {subject}")
        return button


def _remark(kind: str, tone: str, text: str, *buttons: QWidget) -> Remark:
    return widgets.chip(kind, tone), widgets.row(widgets.label(widgets.breakable(text)), *buttons)


def _remarks_card(remarks: Sequence[Remark]) -> QWidget:
    grid = QGridLayout()
    grid.setHorizontalSpacing(10)
    grid.setVerticalSpacing(7)
    grid.setColumnStretch(1, 1)
    for number, (chip, line) in enumerate(remarks):
        grid.addWidget(chip, number, 0)
        grid.addLayout(line, number, 1)
    return widgets.card(grid)
