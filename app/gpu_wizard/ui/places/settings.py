"""Settings: the sources, the folder, and what a teacher needs."""

import json
from dataclasses import replace
from functools import partial
from pathlib import Path

import msgspec
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFileDialog, QWidget

from gpu_wizard import __version__
from gpu_wizard.base import _, files, units
from gpu_wizard.jobs import overview
from gpu_wizard.ui import errands, focus, home_actions, releases, widgets
from gpu_wizard.ui.dialogs.messages import show_message, showing_problems
from gpu_wizard.ui.dialogs.pack import PackDialog
from gpu_wizard.ui.panels.sources import SourcesForm
from gpu_wizard.ui.screen import Screen
from gpu_wizard.ui.session import Session


class SettingsPlace(Screen):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.say(_("Settings"), _("Changes are saved as you make them."))
        session.home_changed.connect(self.initializePage)

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():
            self.initializePage()

    def initializePage(self) -> None:
        with focus.kept(self, self.heading):
            self.empty()
            self.sources = SourcesForm(self.session)
            self.sources.edited.connect(self.sources.apply)
            self.body.addWidget(_section(_("Download sources"), self.sources))
            self.body.addWidget(self._folder())
            self.body.addWidget(self._versions())
            self.body.addWidget(self._for_teachers())
            self.body.addStretch(1)
            self.footer.addWidget(widgets.label(f"GPU Wizard {__version__}", "small"))

    def _folder(self) -> QWidget:
        home = self.session.workspace.home
        if not (words := overview.missing_home(home)):
            free = _("{size} free").format(size=units.size(files.free_bytes(home.root)))
            words = f"{home.root} · {free}"
        where = widgets.label(widgets.breakable(words), "muted")
        clean = widgets.button(_("Free up space…"), partial(home_actions.free_space, self))
        change = widgets.button(_("Change folder…"), partial(home_actions.pick_folder, self))
        buttons = [clean, change]
        if home.is_ours:
            remove = partial(home_actions.remove_everything, self)
            buttons.append(widgets.button(_("Remove everything…"), remove))
        return _section(_("Folder"), where, widgets.row(None, *map(self.when_idle, buttons)))

    def _versions(self) -> QWidget:
        about = _("The wizard only looks for newer versions of the frameworks when you ask.")
        check = widgets.button(_("Look for newer versions"), partial(releases.check, self))
        row = widgets.row(widgets.label(about, "muted"), self.when_idle(check))
        return _section(_("Framework versions"), row)

    def _for_teachers(self) -> QWidget:
        about = _(
            "An offline pack holds everything that a course needs, for a USB stick or a shared "
            "drive. A computer file tells the teacher which versions this computer needs."
        )
        describe = widgets.button(_("Save computer file…"), self._save_machine)
        pack = self.when_idle(widgets.button(_("Make an offline pack…"), self._ask_for_pack))
        buttons = widgets.row(None, describe, pack)
        return _section(_("For teachers"), widgets.label(about, "muted"), buttons)

    def _ask_for_pack(self) -> None:
        dialog = PackDialog(self.session, self)
        dialog.asked.connect(partial(errands.make_pack, self.session))
        dialog.open()

    def _save_machine(self) -> None:
        title, suggestion = _("Save computer file…"), str(Path.home() / "computer.json")
        if path := QFileDialog.getSaveFileName(self, title, suggestion, "*.json")[0]:
            assert self.session.machine
            # Its paths would give the user's name away, and a pack does not depend on them.
            machine = replace(self.session.machine, software=(), disks=())
            with showing_problems(self):
                Path(path).write_text(json.dumps(msgspec.to_builtins(machine), indent=2))
                show_message(self, _("Saved"), _("Send {path} to your teacher.").format(path=path))


def _section(title: str, *parts: widgets.Part) -> QWidget:
    return widgets.card(widgets.column(widgets.label(title, "strong"), *parts, spacing=8))
