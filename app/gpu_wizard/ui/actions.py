"""What a student can do with an environment. Whatever changes or loses something asks first."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog

from gpu_wizard.base import _, units
from gpu_wizard.environments import launching, storage
from gpu_wizard.environments.changing.outcome import Outcome
from gpu_wizard.environments.uninstall import uninstall
from gpu_wizard.jobs import editing, export, overview, undo, upkeep
from gpu_wizard.model.environment import Environment
from gpu_wizard.ui import errands, home_actions
from gpu_wizard.ui.dialogs.messages import confirm, show_message, show_waiting, showing_problems
from gpu_wizard.ui.dialogs.packages import PackagesDialog
from gpu_wizard.ui.routes import Place
from gpu_wizard.ui.screen import Screen


def open_terminal(screen: Screen, made: Environment) -> None:
    with showing_problems(screen):
        launching.terminal(made)


def start_jupyter(screen: Screen, made: Environment) -> None:
    if launching.has_jupyter(made):
        with showing_problems(screen):
            launching.jupyter(made)
        return
    session, catalog = screen.session, screen.session.workspace.catalog
    spec = editing.with_packages(editing.of(made, catalog), launching.JUPYTER, catalog)
    title = _("Add Jupyter to “{name}”?").format(name=made.name)
    text = _(
        "This environment does not have JupyterLab yet. The wizard will download it and then "
        "open it in your browser. Keep its terminal window open while you work."
    )
    install = partial(errands.add_packages, session, made, spec, jupyter=True)
    confirm(screen, title, text, _("Install and start"), install)


def open_in_vs_code(screen: Screen, made: Environment) -> None:
    title, program = _("Choose the folder with your code"), launching.find_vs_code()
    ask = partial(QFileDialog.getExistingDirectory, screen, title, str(Path.home()))
    if program and (folder := launching.project_folder(made) or ask()):
        with showing_problems(screen):
            launching.vs_code(program, made, Path(folder))


def check(screen: Screen, made: Environment) -> None:
    errands.check(screen.session, made.python, Place.ENVIRONMENTS)


def add_packages(screen: Screen, made: Environment) -> None:
    title = _("Add packages to “{name}”").format(name=made.name)
    catalog = screen.session.workspace.catalog
    dialog = PackagesDialog(title, _("Add packages"), editing.of(made, catalog), catalog, screen)
    dialog.asked.connect(partial(errands.add_packages, screen.session, made))
    dialog.open()


def undo_last_change(screen: Screen, made: Environment) -> None:
    session = screen.session

    def go() -> None:
        session.change_home(partial(undo.undo, made, session.workspace), report)
        show_waiting(screen, _("Undoing the change…"))

    def ask(changes: list[str]) -> None:
        title = _("Undo the last change to “{name}”?").format(name=made.name)
        text = _("Your own files are kept. You cannot redo it, but you can make the change again.")
        confirm(screen, title, text, _("Undo the change"), go, changes)

    def report(outcome: Outcome) -> None:
        title = _("The last change to “{name}” has been undone").format(name=made.name)
        show_message(screen, title, lines=outcome.notices)

    session.work_out(partial(undo.preview, made), ask)


def export_profile(screen: Screen, made: Environment) -> None:
    title, suggestion = _("Export for a classmate…"), str(Path.home() / f"{made.name}.toml")
    if not (path := QFileDialog.getSaveFileName(screen, title, suggestion, "*.toml")[0]):
        return

    def save() -> list[str]:
        text, left_out = export.profile(made, screen.session.workspace)
        Path(path).write_bytes(text.encode())
        return left_out

    def report(left_out: list[str]) -> None:
        text = _(
            "Send {path} to your classmate, who opens it with “Open a course or pack…”. "
            "They get the same packages, in the versions made for their own card."
        )
        missing = _("Not from PyPI, so they must install it themselves: {name}")
        lines = [missing.format(name=name) for name in left_out]
        show_message(screen, _("Exported"), text.format(path=path), lines)

    screen.session.work_out(save, report)


def remove(screen: Screen, made: Environment) -> None:
    session, added = screen.session, overview.added_packages(made)

    def work() -> tuple[list[Path], int]:
        kept = uninstall(made.home, made.name)
        with made.home.locked():  # the others may have had the use of its toolkit
            upkeep.renew(made.home, session.workspace.catalog)
        return kept, storage.measure(made.home).cache_bytes

    def report(answer: tuple[list[Path], int]) -> None:
        kept, spare_bytes = answer
        title, lines = _("“{name}” has been removed").format(name=made.name), list(map(str, kept))
        yours = _("These files are your own, so they were kept:") if kept else ""
        if spare_bytes >= home_actions.WORTH_FREEING_BYTES:  # most of its files are still there
            spare = _("The saved downloads still take up {size}.")
            text = f"{spare.format(size=units.size(spare_bytes))}\n\n{yours}".strip()
            free = partial(home_actions.free_space, screen)
            confirm(screen, title, text, _("Free up space…"), free, lines, cancel_text=_("Close"))
        elif kept:
            show_message(screen, title, yours, lines)

    def go() -> None:
        session.change_home(work, report)
        show_waiting(screen, _("Removing “{name}”…").format(name=made.name))

    text = _("This cannot be undone. Any files of your own in its folder are kept.")
    if added:
        text = _(
            "The packages that you added, listed below, will be removed too. This cannot be "
            "undone. Any files of your own in its folder are kept."
        )
    title = _("Remove “{name}”?").format(name=made.name)
    confirm(screen, title, text, _("Remove environment"), go, added, loses=True)
