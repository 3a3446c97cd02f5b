"""What a student can do with the home as a whole: pick another, move it, free it or remove it."""

import threading
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog

from gpu_wizard.base import Cancelled, _, files, units
from gpu_wizard.environments import storage
from gpu_wizard.environments.changing.change import can_undo
from gpu_wizard.environments.repairing.record import repaired_pythons
from gpu_wizard.environments.uninstall import chosen, uninstall
from gpu_wizard.jobs import move
from gpu_wizard.model import settings
from gpu_wizard.model.environment import environments
from gpu_wizard.model.home import Home
from gpu_wizard.ui.dialogs.messages import confirm, show_message, show_waiting, showing_problems
from gpu_wizard.ui.dialogs.moving import MovingDialog
from gpu_wizard.ui.routes import PageId
from gpu_wizard.ui.screen import Screen
from gpu_wizard.ui.session import Session

WORTH_FREEING_BYTES = 10**6


def pick_folder(screen: Screen) -> None:
    start = files.nearest_existing(screen.session.workspace.home.root)
    if picked := QFileDialog.getExistingDirectory(screen, _("Choose a folder"), str(start)):
        with showing_problems(screen):
            change_folder(screen, Home.within(picked))


def change_folder(screen: Screen, new: Home) -> None:
    """The environments come along, so that none vanishes from the list unannounced."""
    session, old = screen.session, screen.session.workspace.home
    names = [made.name for made in environments(old)]
    if new == old and not settings.is_missing(old):
        return
    new.check_usable(names)
    if not names:
        _use(session, new)
    elif environments(new):
        title = _("Switch to {path}?").format(path=new.root)
        text = _(
            "That folder has environments of its own. The ones below stay in {path}, "
            "and will only be listed again if you switch back."
        ).format(path=old.root)
        confirm(screen, title, text, _("Switch folder"), partial(_use, session, new), names)
    else:
        move.check(old, new)
        session.work_out(partial(move.preview, old, new), partial(_ask_to_move, screen, new, names))
        show_waiting(screen, _("Working out the size…"))


def _ask_to_move(screen: Screen, new: Home, names: list[str], size: str) -> None:
    title = _("Move everything to {path}?").format(path=new.root)
    text = _(
        "Your environments and downloads will move there. Close any programs that use "
        "them first, and choose the interpreter again in your editor afterwards."
    )
    text = "\n\n".join([size, text, *new.warnings()])
    confirm(screen, title, text, _("Move everything"), partial(_move, screen, new), names)


def _use(session: Session, home: Home) -> None:
    settings.remember_home(home)
    _follow(session, home)


def _move(screen: Screen, new: Home) -> None:
    session, dialog = screen.session, MovingDialog(screen)

    def work(_emit: object, cancel: threading.Event) -> list[str] | None:
        if session.job:
            session.job.changes.abandon()
        remember = partial(settings.remember_home, new)
        try:
            return move.move(session.workspace, new, remember, dialog.note, cancel)
        except Cancelled:
            return None

    def report(notices: list[str] | None) -> None:
        if notices is None:
            text = _("Everything is still in {path}.").format(path=session.workspace.home.root)
            show_message(screen, _("The move was cancelled"), text)
            return
        _follow(session, new, has_moved=True)
        show_message(screen, _("Everything is now in {path}.").format(path=new.root), "", notices)

    session.worker.start(work, report)
    session.worker.busy_changed.connect(dialog.accept)
    dialog.open()


def _follow(session: Session, home: Home, has_moved: bool = False) -> None:
    session.workspace, session.unfinished = replace(session.workspace, home=home), None
    if errand := session.errand:
        is_over = errand.run and (errand.run.succeeded or not errand.job)
        if is_over or (errand.editing and not has_moved):  # a namesake there is another one
            errand.end()
            session.errand = None
        else:
            errand.editing = errand.editing and replace(errand.editing, home=home)
            if errand.job:  # it was planned for the old folder
                errand.job = errand.run = None
                session.page_wanted.emit(PageId.CHOOSE)
    session.home_changed.emit()


def free_space(screen: Screen) -> None:
    session, home = screen.session, screen.session.workspace.home

    def clean() -> None:
        session.change_home(partial(storage.clean, home), lambda _result: None)
        show_waiting(screen, _("Freeing up space…"))

    def ask(found: storage.Storage) -> None:
        if found.cache_bytes < WORTH_FREEING_BYTES:
            show_message(screen, _("There is nothing to free up"))
            return
        title = _("Free up {size}?").format(size=units.size(found.cache_bytes))
        text = _(
            "This deletes the saved downloads. Your environments will keep working, but "
            "a new one will have to download its files again."
        )
        gone = _("You will no longer be able to undo the last change to “{name}”.")
        lines = [gone.format(name=made.name) for made in found.environments if can_undo(made)]
        if session.unfinished or (session.job and session.job.is_unfinished):
            lines.append(_("The install that you have not finished will download its files again."))
        confirm(screen, title, text, _("Free up space"), clean, lines, loses=bool(lines))

    session.work_out(partial(storage.measure, home), ask)


def remove_everything(screen: Screen) -> None:
    session, home = screen.session, screen.session.workspace.home

    def go() -> None:
        session.reader.stop()
        session.change_home(partial(uninstall, home), report)
        show_waiting(screen, _("Removing everything…"))

    def report(kept: list[Path]) -> None:
        _follow(session, settings.home() if settings.forget_home(home) else home)
        text = _("You can now close GPU Wizard and uninstall it, or make a new environment.")
        if kept:
            text += "\n\n" + _("These files are your own, so they were kept:")
        show_message(screen, _("Everything has been removed"), text, list(map(str, kept)))

    lines = [made.name for made in chosen(home, None)]
    repaired = _("You will no longer be able to undo the repair of {python}.")
    lines += [repaired.format(python=python) for python in repaired_pythons(home)]
    text = _(
        "This removes all your environments in {path}, with the packages that you added and "
        "the saved downloads. It cannot be undone. Any files of your own are kept."
    ).format(path=home.root)
    confirm(screen, _("Remove everything?"), text, _("Remove everything"), go, lines, loses=True)
