"""Detect: the card and the verdict, with the rest in small print."""

from collections.abc import Iterator

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QGridLayout, QLayout, QWidget

from gpu_wizard.base import _, units
from gpu_wizard.engine.run import problem_of
from gpu_wizard.jobs import summary
from gpu_wizard.model.machine import Gpu, Machine
from gpu_wizard.ui import errands, theme, widgets
from gpu_wizard.ui.drops import DropScreen
from gpu_wizard.ui.panels.unfinished import unfinished_card

_ICONS = {"good": "done", "warning": "warning", "note": "note"}


class DetectPage(DropScreen):
    _unfinished: object = None

    def initializePage(self) -> None:
        if self.session.machine and self.session.errand:
            self._show_machine()
        else:
            self.show_detecting()

    def showEvent(self, event: QShowEvent) -> None:
        if self._unfinished is not self.session.unfinished:  # it was dismissed elsewhere
            self.initializePage()

    def show_failure(self) -> None:
        self.empty()
        self.say(_("The wizard could not check your computer"))
        self.session.worker.failed.connect(self._say_why, Qt.ConnectionType.SingleShotConnection)
        again = widgets.button(_("Check again"), self._detect_again, "primary")
        self.footer.addLayout(widgets.row(None, again))

    def _say_why(self, error: Exception) -> None:
        self.say(self.heading.text(), str(problem_of(error)))

    def _detect_again(self) -> None:
        self.show_detecting()
        self.session.detect(self._show_machine, failed=self.show_failure)

    def _show_machine(self) -> None:
        session = self.session
        assert session.machine
        self.empty()
        machine, workspace = session.machine, session.workspace
        wrong_driver = session.choose_exactly(session.spec).driver.should_change
        verdict = summary.verdict(machine, workspace.catalog, wrong_driver=wrong_driver)
        advice = summary.switched_off(machine, workspace.catalog)
        self.say(verdict, advice or _("Next, choose what to install."))
        self._unfinished = session.unfinished
        if session.unfinished:
            self.body.addWidget(unfinished_card(self))
        self.body.addWidget(self._main_card(wrong_driver), 1)
        self.body.addWidget(self._small_print(wrong_driver))
        course = widgets.button(_("Open a course or pack…"), lambda: errands.pick_course(self))
        project = widgets.button(_("Open a project…"), lambda: errands.pick_project(self))
        again = widgets.button(_("Check again"), self._detect_again, "link")
        self.onward = widgets.button(_("Next"), self.wizard().next, "primary")
        for button in (again, course, project, self.onward):
            self.when_idle(button)
        self.footer.addLayout(widgets.row(again, None, course, project, self.onward))

    def _main_card(self, wrong_driver: bool) -> QWidget:
        machine, workspace = self.session.machine, self.session.workspace
        assert machine
        gpu = summary.main_card(machine, workspace.catalog)
        frameworks, prospects = workspace.catalog.frameworks, self.session.prospects()
        able = [frameworks[name] for name in prospects if prospects[name].uses_gpu]
        uses_gpu = bool(able and gpu)
        if summary.switched_off(machine, workspace.catalog):
            chip = widgets.chip(_("Switched off"), "warning")
        elif wrong_driver:
            chip = widgets.chip(_("Needs a different driver"), "warning")
        elif not uses_gpu:
            chip = widgets.chip(_("CPU only"))
        elif prospects[workspace.catalog.usual.name].warnings:
            chip = widgets.chip(_("Untested"), "warning")
        else:
            chip = widgets.chip(_("Ready"), "good")
        colour = theme.colours.accent if uses_gpu else theme.colours.faint
        drawing = widgets.picture(theme.icon("card" if gpu else "processor", 150, colour))
        figures = _key_figures(machine, gpu)
        name = widgets.label(gpu.name if gpu else _("Your processor"), "hero")
        words = widgets.column(None, chip, name, widgets.row(*figures, None, spacing=36))
        if uses_gpu:
            titles = _(", ").join(framework.title for framework in able)
            tiles = (widgets.picture(theme.framework_icon(one.name, 26)) for one in able)
            words.addSpacing(8)
            words.addLayout(widgets.row(*tiles, None, spacing=6))
            words.addWidget(widgets.label(_("It can run {names}.").format(names=titles), "muted"))
        words.addStretch(1)
        layout = widgets.row(drawing, widgets.holder(words), spacing=30)
        card = widgets.card(layout)
        layout.setContentsMargins(36, 16, 16, 16)
        layout.setStretch(1, 1)
        return card

    def _small_print(self, wrong_driver: bool) -> QWidget:
        machine, catalog = self.session.machine, self.session.workspace.catalog
        assert machine
        grid = QGridLayout()
        grid.setHorizontalSpacing(10)
        grid.setVerticalSpacing(7)
        for at, fact in enumerate(summary.facts(machine, catalog, wrong_driver=wrong_driver)):
            topic = widgets.label(fact.topic, "muted", wrap=False)
            lines = widgets.column(widgets.label(widgets.breakable(fact.text)), spacing=0)
            if fact.detail:
                lines.addWidget(widgets.label(fact.detail, "small"))
            grid.addWidget(widgets.icon(_ICONS[fact.severity], 16), at, 0)
            grid.addWidget(topic, at, 1, Qt.AlignmentFlag.AlignTop)
            grid.addLayout(lines, at, 2)
        grid.setColumnStretch(2, 1)
        return widgets.card(grid)


def _key_figures(machine: Machine, gpu: Gpu | None) -> Iterator[QLayout]:
    if gpu and gpu.memory_bytes:
        yield widgets.figure(units.memory(gpu.memory_bytes), _("GPU memory"))
    elif machine.memory_bytes:
        yield widgets.figure(units.memory(machine.memory_bytes), _("Memory"))
    if driver := (gpu and gpu.driver) or machine.driver:
        yield widgets.figure(driver, _("Driver"))
    if gpu and gpu.cc:
        yield widgets.figure(gpu.cc, _("Compute capability"))
