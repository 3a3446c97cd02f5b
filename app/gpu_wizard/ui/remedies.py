"""A button for each remedy that the wizard can carry out itself."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QPushButton, QWidget

from gpu_wizard.base import Problem, _, power
from gpu_wizard.base.errors import RESTART_NEEDED
from gpu_wizard.doctor import report
from gpu_wizard.explain import causes
from gpu_wizard.explain.causes import Finding
from gpu_wizard.model.environment import Environment
from gpu_wizard.ui import errands, home_actions, widgets
from gpu_wizard.ui.dialogs.messages import confirm, show_message, show_problem, showing_problems
from gpu_wizard.ui.routes import Place
from gpu_wizard.ui.screen import Screen


def buttons(screen: Screen, cause_id: str, made: Environment | None) -> list[QPushButton]:
    """`made` is the environment that has the fault, if it is one of ours."""
    return list(map(screen.when_idle, _buttons(screen, cause_id, made)))


def _buttons(screen: Screen, cause_id: str, made: Environment | None) -> Iterator[QPushButton]:
    session, offers, known = screen.session, causes.offers(cause_id), causes.cause(cause_id)
    wanted = known.frameworks if known else ()
    set_up = partial(errands.set_up, session, wanted)
    held = {member.framework for member in made.members} if made else set()
    change = partial(errands.change, session, made) if made and held >= set(wanted) else None
    if "restart" in offers:
        yield widgets.button(_("Restart the computer…"), partial(_ask_to_restart, screen))
    if "driver" in offers:
        yield widgets.button(_("Set up the driver…"), change or set_up)
    if "install" in offers and change:
        yield widgets.button(_("Choose a version that works…"), change)
    elif "install" in offers:
        yield widgets.button(_("Set up a new environment…"), set_up)
    if "project" in offers and not made:
        yield widgets.button(_("Set up the project…"), partial(errands.pick_project, screen))
    if "environments" in offers:
        show = partial(session.place_wanted.emit, Place.ENVIRONMENTS)
        yield widgets.button(_("Show my environments"), show)
    if "space" in offers:
        yield widgets.button(_("Choose another folder…"), partial(home_actions.pick_folder, screen))
        yield widgets.button(_("Free up space…"), partial(home_actions.free_space, screen))


def _ask_to_restart(parent: QWidget) -> None:
    text = _("Anything that you have not saved in other programs will be lost.")
    title, go = _("Restart the computer now?"), partial(restart, parent)
    confirm(parent, title, text, _("Restart now"), go, loses=True)


def restart(parent: QWidget) -> None:
    if not (result := power.restart()).ok:
        message = _("Please restart the computer from its own menu.")
        show_problem(parent, Problem(RESTART_NEEDED, message, details=result.output))


def save_report(screen: Screen, findings: Sequence[Finding] = ()) -> None:
    session, suggestion = screen.session, str(Path.home() / "gpu-wizard-report.md")
    path = QFileDialog.getSaveFileName(screen, _("Save report"), suggestion, "*.md;;*.json")[0]
    if not path or not session.machine:
        return
    doctor = session.errand and session.errand.doctor
    with showing_problems(screen):
        check = report.Check(None, findings)
        if doctor and session.run:
            check = report.Check(session.run, findings, doctor.made(), doctor.python)
        installing = None if doctor else session.run
        is_one_python = bool(check.python)
        found = report.gather(
            session.workspace, session.machine, installing, [check], is_one_python
        )
        report.save(found, Path(path))
        text = _("Send {path} along with your question. Your name has been taken out of it.")
        show_message(screen, _("Report saved"), text.format(path=path))
