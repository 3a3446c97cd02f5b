"""Verify: the proof, with live plots, and then the ways to start working."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QWidget

from gpu_wizard.base import WizardError, _
from gpu_wizard.base.terminal import open_terminal
from gpu_wizard.doctor.examine import Diagnosis
from gpu_wizard.engine.events import Event, Verifying
from gpu_wizard.engine.run import Run
from gpu_wizard.engine.step import Stage
from gpu_wizard.explain.causes import Finding
from gpu_wizard.hardware.sensors import watch
from gpu_wizard.jobs import summary
from gpu_wizard.model.build import CPU
from gpu_wizard.model.choice import sentences
from gpu_wizard.model.environment import Environment
from gpu_wizard.model.results import GpuCheck, Reading, Verification
from gpu_wizard.ui import glossary, widgets
from gpu_wizard.ui.consent import note_buttons, with_consent
from gpu_wizard.ui.findings import finding_rows
from gpu_wizard.ui.gpu_panel import DevicePanel, SensorPanel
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
        text = _("Copy interpreter path")
        self.copy_path = widgets.copy_button(text, lambda: str(self._picked.python))
        self.save_report = widgets.button(_("Save report"), self.ask_where_to_report)
        ways_in = widgets.row(self._picker, self.terminal, self.copy_path, self.save_report, None)
        self.footer.addLayout(ways_in)
        self._show_verification(self.run.tally.verification)

    def start(self) -> None:
        super().start()
        tests_a_card = any(row.step.kind == "card-test" for row in self.rows.values())
        if tests_a_card and not self.session.watcher.busy:
            self.session.watcher.start(watch, lambda _result: self._show_peaks())

    def cleanupPage(self) -> None:
        super().cleanupPage()
        self.session.watcher.stop()

    def show_state(self) -> None:
        busy = self.session.worker.busy
        results = self.run.tally.verification.frameworks.values()
        doctor = self.session.doctor
        python = str(doctor.python.path) if doctor and doctor.python else ""
        if busy:
            self.say(_("Testing with real computations…"), python)
        elif any(state != "done" for state in self.states):
            self.say(_("Not everything works yet"), python)
        elif results and all(result.device != CPU for result in results):
            self.say(_("It works, and it computes on the GPU"), python)
        else:
            self.say(_("It works"), python or self._why_on_cpu())
        if not busy:
            self.session.watcher.cancel()
        self._show_ways_in(busy)

    def _why_on_cpu(self) -> str:
        chosen = self.session.job.choice.selections if self.session.job else ()
        said = (sentences(one.reasons, "result", "cause") for one in chosen if one.device == CPU)
        return "\n".join(map(summary.paragraph, said))

    def on_stage_over(self) -> None:
        doctor, found = self.session.doctor, self.run.tally.verification
        if doctor:
            self.session.worker.start(
                lambda *_unused: (doctor.diagnose(found), doctor.restoration()),
                self._show_diagnosis,
            )

    def _show_diagnosis(self, answer: tuple[Diagnosis, Run | None]) -> None:
        self._diagnosis, restoration = answer
        widgets.clear(self._doctor)
        rows = finding_rows(self._diagnosis.findings)
        if self._diagnosis.is_fixable:
            self.fix = widgets.button(_("Fix it"), self._fix, "primary")
            rows.addWidget(self.fix)
        if restoration:
            text = _("Put the earlier packages back")
            self.restore = widgets.button(text, lambda: self._restore(restoration))
            undo = _("If your programs worked better before, you can undo that.")
            changed = _("A repair has changed this Python")
            rows.addWidget(widgets.notice("note", changed, undo, self.restore))
        if rows.count():
            self._doctor.addWidget(widgets.card(rows))

    def _fix(self) -> None:
        assert self.session.doctor and self._diagnosis
        try:
            changes, run = self.session.doctor.repair(self._diagnosis)
        except WizardError as error:
            widgets.show_problem(self, error.problem)
            return
        with_consent(run, self, lambda: self._start_over(run), changes)

    def _restore(self, restoration: Run) -> None:
        doctor = self.session.doctor
        assert doctor and doctor.python
        path, self.session.run = doctor.python.path, restoration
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
        for result in found.frameworks.values():
            proof = f"{result.title} {result.version}: {summary.proof(result)}"
            self.rows[result.step_id].show_note("" if result.problem else proof)

    def _show_readings(self, readings: list[Reading]) -> None:
        if self.sensors is None:
            self.sensors = SensorPanel()
            self._sensor_slot.addWidget(self.sensors)
        self.sensors.add(readings)

    def _show_peaks(self) -> None:
        """The plots keep the picture of the tests, once those are over."""
        for plot in self.sensors.plots.values() if self.sensors else ():
            plot.show_peak()

    @property
    def _ready(self) -> list[Environment]:
        return self.session.job.ready if self.session.job else []

    @property
    def _picked(self) -> Environment:
        return self._ready[self._picker.currentIndex()]

    def _show_ways_in(self, busy: bool) -> None:
        ready, frameworks = [] if busy else self._ready, self.session.workspace.catalog.frameworks
        self._picker.clear()
        self._picker.addItems([frameworks[made.framework].title for made in ready])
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
            paths = "\n".join(str(made.python) for made in ready)
            notice = widgets.notice("note", _("How to use it"), f"{advice}\n{paths}")
            self._usage.addWidget(widgets.card(widgets.column(notice)))
        if not busy and (buttons := note_buttons(self.run.steps.values())):
            advice = _("Send this note to whoever manages the computer, then run the wizard again.")
            notice = widgets.notice("shield", _("The card needs a new driver"), advice, *buttons)
            self._usage.addWidget(widgets.card(widgets.column(notice)))

    def _open_terminal(self) -> None:
        try:
            open_terminal(self._picked.activation_script, self.session.workspace.home.state)
        except WizardError as error:
            widgets.show_problem(self, error.problem)

    def findings(self) -> Sequence[Finding]:
        return self._diagnosis.findings if self._diagnosis else ()
