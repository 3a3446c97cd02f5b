"""The doctor's part of the Verify page: its findings, and the repair that it can make or undo."""

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QPushButton, QWidget

from gpu_wizard.base import _
from gpu_wizard.doctor.examine import Diagnosis
from gpu_wizard.engine.run import Run
from gpu_wizard.engine.step import Stage
from gpu_wizard.explain.causes import Finding
from gpu_wizard.model.environment import Environment
from gpu_wizard.ui import errands, remedies, widgets
from gpu_wizard.ui.dialogs.consent import with_consent
from gpu_wizard.ui.dialogs.messages import show_problem
from gpu_wizard.ui.panels.findings import finding_rows
from gpu_wizard.ui.routes import PageId
from gpu_wizard.ui.screen import Screen
from gpu_wizard.ui.session import Errand


class DiagnosisPanel(QWidget):
    def __init__(self, screen: Screen, errand: Errand, made: Environment | None) -> None:
        """`made` is the environment that is being checked, if it is one of ours."""
        super().__init__()
        self._screen, self._errand, self._made = screen, errand, made
        self.diagnosis: Diagnosis | None = None
        self._slot = widgets.column()
        self.setLayout(self._slot)
        self.hide()

    def examine(self) -> None:
        doctor, run = self._errand.doctor, self._errand.run
        if doctor and run:
            found = run.tally.verification
            self._screen.session.work_out(
                lambda: (doctor.diagnose(found), doctor.restoration()), self._show
            )

    def _show(self, answer: tuple[Diagnosis, Run | None]) -> None:
        diagnosis, restoration = answer
        self.diagnosis, when_idle = diagnosis, self._screen.when_idle
        widgets.clear(self._slot)
        # Our own environments get another build through Choose, which keeps their receipt true.
        rebuilds = any(remedy.frameworks for remedy in diagnosis.remedies)
        needs_choose = self._made and (rebuilds or "driver" in diagnosis.cures)
        fixed = [one for one in diagnosis.findings if diagnosis.can_fix(one) and not needs_choose]
        rows = finding_rows(
            list(map(_for_the_window, diagnosis.findings)),
            # "Fix it" is the one way forward for our own. Another Python may be given up instead.
            lambda one: [] if self._made and one in fixed else self._buttons_for(one),
        )
        if fixed:
            rows.addWidget(when_idle(widgets.button(_("Fix it"), self._fix, "primary")))
        if others := diagnosis.other_launchers:
            lines = "\n".join(map(str, others))
            rows.addWidget(widgets.notice("note", _("These start another Python:"), lines))
        if restoration:
            text = _("Restore the previous packages")
            restore = when_idle(widgets.button(text, partial(self._restore, restoration)))
            undo = _("If your programs worked better before, you can undo that.")
            rows.addWidget(
                widgets.notice("note", _("A repair has changed this Python"), undo, restore)
            )
        self.setVisible(bool(rows.count()))
        self._slot.addWidget(widgets.card(rows))

    def _buttons_for(self, finding: Finding) -> list[QPushButton]:
        if finding.cause == "gpu-unused" and self._made:
            use = partial(errands.change, self._screen.session, self._made, to_best=True)
            return [self._screen.when_idle(widgets.button(_("Use the GPU…"), use))]
        return remedies.buttons(self._screen, finding.cause, self._made)

    def _fix(self) -> None:
        doctor, diagnosis, session = self._errand.doctor, self.diagnosis, self._screen.session
        assert doctor and diagnosis

        def ask(repair: tuple[list[str], Run]) -> None:
            changes, run = repair
            errand = Errand(
                first=PageId.DOWNLOAD, origin=self._errand.origin, doctor=doctor, run=run
            )
            with_consent(run, self, partial(session.begin, errand), changes)

        session.work_out(partial(doctor.repair, diagnosis), ask)

    def _restore(self, restoration: Run) -> None:
        doctor, session = self._errand.doctor, self._screen.session
        assert doctor and doctor.python
        path = doctor.python.path

        def check_again() -> None:
            if problem := restoration.records["restore"].problem:
                show_problem(self, problem)
            errands.check(session, path, self._errand.origin)

        session.execute(restoration, Stage.INSTALL, check_again)


def _for_the_window(finding: Finding) -> Finding:
    """Its button takes the place of a command that the student may not have."""
    if finding.cause != "gpu-unused":
        return finding
    return replace(finding, fix=_("It runs on the CPU, but it could use your GPU now."))
