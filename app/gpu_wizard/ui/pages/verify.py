"""Verify: the proof, with live plots, and then the ways to start working."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QWidget

from gpu_wizard.base.errors import WizardError
from gpu_wizard.base.i18n import _
from gpu_wizard.base.terminal import open_terminal
from gpu_wizard.doctor.examine import Diagnosis
from gpu_wizard.engine.events import Event, Stage, Verifying
from gpu_wizard.engine.run import Run
from gpu_wizard.explain import Finding
from gpu_wizard.frameworks import FRAMEWORKS
from gpu_wizard.hardware import sensors as telemetry
from gpu_wizard.jobs import summary
from gpu_wizard.model.environment import Environment
from gpu_wizard.model.results import GpuCheck, Verification
from gpu_wizard.ui import glossary, widgets
from gpu_wizard.ui.consent import with_consent
from gpu_wizard.ui.findings import finding_rows
from gpu_wizard.ui.gpu_panel import DevicePanel, SensorPanel
from gpu_wizard.ui.note import note_buttons
from gpu_wizard.ui.pages.page import PageId
from gpu_wizard.ui.pages.steps import StepsPage
from gpu_wizard.ui.session import Session


class VerifyPage(StepsPage):
    stage = Stage.VERIFY
    restarted = Signal(PageId)
    _diagnosis: Diagnosis | None = None

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.sensors: SensorPanel | None = None
        session.watcher.emitted.connect(self._show_readings)

    def build(self, rows: QWidget) -> None:
        self.sensors, self._diagnosis, self.device = None, None, DevicePanel()
        self._sensor_slot, self._usage = widgets.column(), widgets.column()
        self._doctor, self._meanings = widgets.column(), glossary.footnote()
        self.body.addLayout(self._doctor)
        self.body.addWidget(rows)
        self.body.addLayout(self._sensor_slot)
        self.body.addWidget(self.device, 100)
        self.body.addLayout(self._usage)
        self.body.addWidget(self._meanings)
        self.body.addStretch(1)

        self._picker = QComboBox()
        self._picker.setAccessibleName(_("Environment"))
        self.terminal = widgets.button(_("Open terminal"), self._open_terminal)
        self.copy_path = widgets.copy_button(
            _("Copy interpreter path"), lambda: str(self._picked.python)
        )
        self.save_report = widgets.button(_("Save report"), self.ask_where_to_report)
        self.footer.addLayout(
            widgets.row(self._picker, self.terminal, self.copy_path, self.save_report, None)
        )
        self._show_verification(self.run.tally.verification)

    def start(self) -> None:
        super().start()
        if "verify:gpu" in self.rows and not self.session.watcher.busy:
            self.session.watcher.start(telemetry.watch, lambda _result: self._show_peaks())

    def cleanupPage(self) -> None:
        super().cleanupPage()
        self.session.watcher.stop()

    def show_state(self) -> None:
        busy = self.session.worker.busy
        results = self.run.tally.verification.frameworks.values()
        visit = self.session.visit
        python = str(visit.python.path) if visit and visit.python else ""
        if busy:
            self.say(_("Testing with real computations…"), python)
        elif not all(self.run.records[each].state == "done" for each in self.rows):
            self.say(_("Not everything works yet"), python)
        elif results and all(result.device != "cpu" for result in results):
            self.say(_("It works, and it computes on the GPU"), python)
        else:
            self.say(_("It works"), python or self._why_on_cpu())
        if not busy:
            self.session.watcher.cancel()
        self._show_ways_in(busy)

    def _why_on_cpu(self) -> str:
        chosen = self.session.job.choice.selections if self.session.job else ()
        return "\n".join(summary.paragraph(x.reasons[:2]) for x in chosen if x.device == "cpu")

    def on_stage_over(self) -> None:
        visit, found = self.session.visit, self.run.tally.verification
        if visit:
            self.session.worker.start(
                lambda *_unused: (visit.diagnose(found), visit.restoration()), self._show_diagnosis
            )

    def _show_diagnosis(self, answer: tuple[Diagnosis, Run | None]) -> None:
        self._diagnosis, restoration = answer
        widgets.clear(self._doctor)
        rows = finding_rows(self._diagnosis.findings)
        if self._diagnosis.is_fixable:
            self.fix = widgets.button(_("Fix it"), self._fix, "primary")
            rows.addWidget(self.fix)
        if restoration:
            self.restore = widgets.button(
                _("Put the earlier packages back"), lambda: self._restore(restoration)
            )
            undo = _("If your programs worked better before, you can undo that.")
            changed = _("A repair has changed this Python")
            rows.addWidget(widgets.notice("note", changed, undo, self.restore))
        if rows.count():
            self._doctor.addWidget(widgets.card(rows))

    def _fix(self) -> None:
        assert self.session.visit and self._diagnosis
        try:
            changes, run = self.session.visit.repair(self._diagnosis)
        except WizardError as error:
            widgets.show_problem(self, error.problem)
            return
        with_consent(run, self, lambda: self._start_over(run), changes)

    def _restore(self, restoration: Run) -> None:
        visit = self.session.visit
        assert visit and visit.python
        path, self.session.run = visit.python.path, restoration
        self.cleanupPage()

        def check_again() -> None:
            if problem := restoration.records["restore"].problem:
                widgets.show_problem(self, problem)
            self.session.check(path, self.initializePage)

        self.session.execute(Stage.INSTALL, check_again)

    def _start_over(self, run: Run) -> None:
        self.cleanupPage()
        self.session.run = run
        self.restarted.emit(PageId.DOWNLOAD)

    def show_event(self, event: Event) -> None:
        if isinstance(event, Verifying):
            self._show_verification(event.verification)

    def _show_verification(self, found: Verification) -> None:
        self.device.show_check(found.check or GpuCheck())
        if found.check and found.check.gpus:
            self._meanings.setText(glossary.meanings(self.device))
        for name, result in found.frameworks.items():
            proof = f"{FRAMEWORKS[name].title} {result.version}: {summary.proof(result)}"
            self.rows[f"verify:{name}"].show_note("" if result.problem else proof)

    def _show_readings(self, readings: list[telemetry.Reading]) -> None:
        if self.sensors is None:
            self.sensors = SensorPanel()
            self._sensor_slot.addWidget(self.sensors)
        self.sensors.add(readings)

    def _show_peaks(self) -> None:
        """The plots keep the picture of the tests, once those are over."""
        for plot in self.sensors.plots.values() if self.sensors else ():
            plot.show_peak()

    @property
    def _ready(self) -> dict[str, Environment]:
        made = self.session.job.environments if self.session.job else {}
        return {x: made[x] for x in made if self.run.records[f"verify:{x}"].state == "done"}

    @property
    def _picked(self) -> Environment:
        return list(self._ready.values())[self._picker.currentIndex()]

    def _show_ways_in(self, busy: bool) -> None:
        ready = {} if busy else self._ready
        self._picker.clear()
        self._picker.addItems([FRAMEWORKS[name].title for name in ready])
        self._picker.setVisible(len(ready) > 1)
        self.terminal.setVisible(bool(ready))
        self.copy_path.setVisible(bool(ready))
        self.save_report.setEnabled(not busy)
        widgets.clear(self._usage)
        if ready:
            advice = _(
                "Run your programs with the Python below, called the interpreter. "
                "In VS Code or PyCharm, choose “Select Interpreter” and paste its path. "
                "Or press “Open terminal” for a window in which to type python and pip commands."
            )
            paths = "\n".join(str(each.python) for each in ready.values())
            notice = widgets.notice("note", _("How to use it"), f"{advice}\n{paths}")
            self._usage.addWidget(widgets.card(widgets.column(notice)))
        if not busy and (buttons := note_buttons(self.run.steps.values())):
            advice = _("Send this note to whoever manages the computer, then run the wizard again.")
            notice = widgets.notice("shield", _("The card needs a new driver"), advice, *buttons)
            self._usage.addWidget(widgets.card(widgets.column(notice)))

    def _open_terminal(self) -> None:
        try:
            open_terminal(self._picked.activation_script, self.session.options.home.state)
        except WizardError as error:
            widgets.show_problem(self, error.problem)

    def findings(self) -> Sequence[Finding]:
        return self._diagnosis.findings if self._diagnosis else ()
