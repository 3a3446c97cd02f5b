"""Verify: the verdict, the tests on a live plot, the speeds, and then the ways to start working."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QWidget

from gpu_wizard.base import _
from gpu_wizard.engine.events import Event, StepChanged, Verifying
from gpu_wizard.engine.step import Stage
from gpu_wizard.environments import launching
from gpu_wizard.environments.deferring import Defer
from gpu_wizard.environments.importing import ImportPackages
from gpu_wizard.environments.prove import Probe
from gpu_wizard.explain.causes import Finding
from gpu_wizard.jobs import overview, summary, verdict
from gpu_wizard.jobs.monitoring import Tested
from gpu_wizard.model.build import CPU
from gpu_wizard.model.choice import sentences
from gpu_wizard.model.environment import Environment
from gpu_wizard.model.results import Verification
from gpu_wizard.model.spec import Request, Spec
from gpu_wizard.ui import actions, theme, widgets
from gpu_wizard.ui.dialogs.consent import note_buttons
from gpu_wizard.ui.dialogs.messages import show_message
from gpu_wizard.ui.pages.steps import StepsPage
from gpu_wizard.ui.panels.diagnosis import DiagnosisPanel
from gpu_wizard.ui.panels.live import LivePanel, Recording
from gpu_wizard.ui.panels.next_steps import NextSteps
from gpu_wizard.ui.panels.results import ResultCards
from gpu_wizard.ui.session import BREAK_MS, Session

_BADGE = 42
_NOTICE_LETTERS = 180


class VerifyPage(StepsPage):
    stage = Stage.VERIFY

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._badge = widgets.picture(theme.icon("waiting", _BADGE))
        self.top.insertWidget(0, self._badge)
        # The plot comes a frame after the rest: all at once, they stall a slow computer.
        self._plot_timer = QTimer(self, singleShot=True, interval=BREAK_MS)
        self._plot_timer.timeout.connect(self._add_plot)
        # Queued, so that it comes after the doctor's answer has been shown.
        queued = Qt.ConnectionType.QueuedConnection
        session.worker.busy_changed.connect(self._defer_to_doctor, queued)

    def build(self, rows: QWidget) -> None:
        assert self.session.machine
        self._probes = [step for step in self.run.steps.values() if isinstance(step, Probe)]
        on_cpu = bool(self._probes) and all(one.target.device == CPU for one in self._probes)
        self._on_gpu = [probe for probe in self._probes if probe.target.device != CPU]
        self._deferred = [step for step in self.run.steps.values() if isinstance(step, Defer)]
        devices = tuple(probe.target.device for probe in self._on_gpu)
        self._recording = self.errand.recording or Recording(on_cpu, devices=devices)
        self.errand.recording = self._recording
        self._why_cpu = self._why_on_cpu() if on_cpu else ""
        self._listing, self._is_unfolded, self._notes = rows, False, widgets.column()
        made = next((probe.environment for probe in self._probes if probe.environment), None)
        self.doctor = DiagnosisPanel(self, self.errand, made)
        self._live_slot, self.results = widgets.column(), ResultCards(self.session.machine)
        self.body.addWidget(self.doctor)
        self.body.addWidget(rows)
        self.body.addLayout(self._notes)
        self.body.addWidget(widgets.holder(self._live_slot), 1)
        self.body.addWidget(self.results)

        self.checks = widgets.button("", self._toggle_checks, "chip")
        self.checks.setLayoutDirection(Qt.LayoutDirection.RightToLeft)  # the arrow after the text
        self.corner.addWidget(self.checks)
        self.next_steps = NextSteps(self)
        self.finish = self.when_idle(widgets.button(_("Done"), self._finish))
        buttons = (self.back, self.cancel, self.finish, self.resume, *self.next_steps.buttons)
        self.footer.addWidget(self.next_steps)
        self.footer.addLayout(widgets.row(self.when_idle(self.report), None, *buttons))
        self._show_found(self.run.tally.verification)
        self._plot_timer.start()

    def show_state(self) -> None:
        working, found = self.is_working, self.run.tally.verification
        is_good = not working and set(self.states) == {"done"}
        is_bad = not working and not is_good
        ready = [] if working else self._ready()
        self._show_verdict(ready)
        self._show_checks(is_bad)
        has_card = bool(found.measured or (found.check and found.check.gpus))
        self.results.setVisible(has_card or not (is_bad or self._is_all_deferred()))
        self._follow_the_test()
        self.next_steps.offer(ready)
        self.show_footer_buttons()
        self.cancel.setVisible(working)
        self.resume.setVisible(self.has_pending and not self.session.worker.busy)
        self.finish.setVisible(not working)
        widgets.restyle(self.finish, "role", "primary" if is_good and not ready else "")

    def show_event(self, event: Event) -> None:
        if isinstance(event, Verifying):
            self._recording.note(event.verification.activity)
            self._show_found(event.verification)
        elif isinstance(event, StepChanged):
            self.show_state()

    def on_stage_over(self) -> None:
        self._recording.note("")
        if self.errand.fault and (damaged := self._damaged_step()):
            self.errand.fault = ""  # once: the test has just marked the files to be put back
            self.retry(damaged)
            return
        self._show_notes()
        self.doctor.examine()
        ready = self._ready()
        if self.errand.starts_jupyter and ready and launching.has_jupyter(ready[0]):
            self.errand.starts_jupyter = False
            actions.start_jupyter(self, ready[0])

    def findings(self) -> Sequence[Finding]:
        return self.doctor.diagnosis.findings if self.doctor.diagnosis else ()

    def _defer_to_doctor(self) -> None:
        """Once the cause is known and can be fixed, trying again is no way forward."""
        diagnosis = self.is_entered and not self.session.worker.busy and self.doctor.diagnosis
        if diagnosis and diagnosis.is_fixable and not diagnosis.unrepairable:
            for row in self.rows.values():
                row.hide_advice()

    def _show_verdict(self, ready: Sequence[Environment]) -> None:
        colours, python = theme.colours, self._checked_python()
        if self.is_working:
            running = (
                row.step.title for row in self.rows.values() if self._is_running(row.step.id)
            )
            self.say(_("Testing with real calculations…"), next(running, python))
            colour, glyph = colours.faint, "waiting"
        elif any(state != "done" for state in self.states):
            self.say(_("Something is not working yet"), python)
            colour, glyph = colours.warning, "alert"
        elif self._deferred:
            self.say(_("Installed, but not tested on its GPU yet"))
            colour, glyph = colours.faint, "note"
        elif python and not self._probes:  # the doctor still checks its other packages
            self.say(_("This Python has no framework to test"), python)
            colour, glyph = colours.faint, "note"
        elif not self.rows:
            self.say(_("There is no graphics card to test"), python)
            colour, glyph = colours.warning, "alert"
        else:
            found, catalog = self.run.tally.verification, self.session.workspace.catalog
            contents = overview.contents(ready[0], catalog) if len(ready) == 1 else ()
            self.say(verdict.headline(found), verdict.details(found, contents) or python)
            colour, glyph = colours.accent, "tick"
        self._badge.setPixmap(theme.disc(_BADGE, colour, colours.card, glyph))

    def _show_checks(self, is_bad: bool) -> None:
        """The chip, and the list of checks that it unfolds. Bad news cannot be folded away."""
        passed, count = self.states.count("done"), len(self.rows)
        some, every = _("{passed} of {count} checks passed"), _("{count} checks passed")
        text = (every if passed == count else some).format(passed=passed, count=count)
        widgets.rename(self.checks, text if count > 1 and not self._deferred else _("Details"))
        # Drawn, because some Chinese fonts have no small triangles.
        arrow = theme.icon("arrow-up" if self._is_unfolded else "arrow", 16, theme.colours.accent)
        self.checks.setIcon(QIcon() if is_bad else QIcon(arrow))
        widgets.restyle(self.checks, "tone", "warning" if is_bad else "")
        self.checks.setEnabled(not is_bad)
        self.checks.setVisible(count > 0)
        self._listing.setVisible(count > 0 and (self._is_unfolded or is_bad or self.failed))

    def _add_plot(self) -> None:
        if self.is_entered and self._has_work_to_plot():
            self.live = LivePanel(self._recording)
            self._live_slot.addWidget(self.live)

    def _has_work_to_plot(self) -> bool:
        """Loading packages, or putting a test off, gives the sensors nothing to show."""
        return any(not isinstance(row.step, ImportPackages | Defer) for row in self.rows.values())

    def _is_all_deferred(self) -> bool:
        return len(self._deferred) == len(self.rows) > 0

    def _follow_the_test(self) -> None:
        """The plot shows the card of the latest proof, or of the first while none has begun."""
        if not self._on_gpu:
            return
        begun = [one for one in self._on_gpu if self.run.records[one.id].state != "pending"]
        running = [one for one in begun if self._is_running(one.id)]
        probe = (running or begun or self._on_gpu[:1])[-1]
        self._recording.tested = Tested.by(probe, self.run.tally.verification)

    def _finish(self) -> None:
        """A change that has been taken back is not offered as unfinished work."""
        self.session.leave(discard=bool(self.run.in_state("skipped")))

    def _damaged_step(self) -> str | None:
        for step_id in self.rows:
            problem = self.run.records[step_id].problem
            if problem and problem.cause == "environment-damaged":
                return step_id
        return None

    def _is_running(self, step_id: str) -> bool:
        return self.run.records[step_id].state == "running"

    def _checked_python(self) -> str:
        doctor = self.errand.doctor
        return str(doctor.python.path) if doctor and doctor.python else ""

    def _ready(self) -> list[Environment]:
        """Our environments whose frameworks have all passed."""
        failed = {
            one.environment for one in self._probes if self.run.records[one.id].state != "done"
        }
        every = dict.fromkeys(one.environment for one in self._probes)
        return [made for made in every if made and made not in failed]

    def _why_on_cpu(self) -> str:
        titles = {one.target.framework.name: one.target.framework.title for one in self._probes}
        if job := self.errand.job:
            selections = job.choice.selections
        else:
            assert self.session.machine
            spec = Spec(tuple(map(Request, titles)))
            selections = self.session.workspace.choose(self.session.machine, spec).selections
        on_cpu = (one for one in selections if one.device == CPU)
        said = [text for one in on_cpu for text in sentences(one.reasons, "cause", "advice")]
        if not said:  # nothing about this computer stands in the way
            built = _("The installed version of {name} is not made for your GPU.")
            said = [built.format(name=title) for title in titles.values()]
        comfort = _("Your code will run just the same, but large models will train more slowly.")
        return summary.paragraph([*dict.fromkeys(said), comfort])

    def _toggle_checks(self) -> None:
        self._is_unfolded = not self._is_unfolded
        self.show_state()

    def _show_found(self, found: Verification) -> None:
        self.results.show_found(found, self._why_cpu)
        self._follow_the_test()
        for result in found.frameworks.values():
            words = summary.paragraph([summary.proof(result), summary.training(result)])
            note = f"{result.title} {result.version}: {words}"
            self.rows[result.step_id].show_note("" if result.problem else note)

    def _show_notes(self) -> None:
        widgets.clear(self._notes)
        if notices := self.run.tally.notices:
            text = summary.paragraph(notices)
            text = text if len(text) <= _NOTICE_LETTERS else f"{text[:_NOTICE_LETTERS]}…"
            title = _("What happened")
            more = widgets.button(
                _("Show all"), lambda: show_message(self, title, "", notices), "link"
            )
            line = widgets.row(widgets.icon("note"), widgets.label(widgets.breakable(text)), more)
            self._notes.addWidget(widgets.card(line))
        if buttons := note_buttons(self.run.steps.values()):
            advice = _("Send this note to whoever manages the computer, then run the wizard again.")
            notice = widgets.notice("shield", _("Your card needs a new driver"), advice, *buttons)
            self._notes.addWidget(widgets.card(widgets.column(notice)))
