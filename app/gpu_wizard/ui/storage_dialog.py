"""The environments and the cache, with their sizes, and what can be done with each."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QMessageBox, QWidget

from gpu_wizard.base import _, units
from gpu_wizard.base.terminal import open_terminal
from gpu_wizard.environments import storage
from gpu_wizard.environments.uninstall import uninstall
from gpu_wizard.model.environment import Environment
from gpu_wizard.ui import widgets
from gpu_wizard.ui.dialog import Dialog
from gpu_wizard.ui.session import Session


class StorageDialog(Dialog):
    verify_clicked = Signal(Path)

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(_("My environments"), parent)
        self._session, self._home = session, session.workspace.home
        self._rows = widgets.column(widgets.label(_("Measuring…"), "muted"))
        self._card = widgets.card(self._rows)
        about = _("An environment is a folder with its frameworks and a Python of its own.")
        body = widgets.scrolled(widgets.column(self._card, None))
        buttons = widgets.row(None, widgets.button(_("Close"), self.reject))
        self.fill(widgets.label(about, "muted"), body, buttons, width=720, height=400)
        session.worker.busy_changed.connect(self._follow_worker)
        self._change(lambda: None)

    def _follow_worker(self) -> None:
        self._card.setEnabled(not self._session.worker.busy)

    def _change(self, action: Callable[[], object]) -> None:
        def work(*_unused: object) -> storage.Storage:
            action()
            return storage.measure(self._home)

        self._session.worker.start(work, self._show)

    def _show(self, found: storage.Storage) -> None:
        widgets.clear(self._rows)
        for environment, size in found.environments.items():
            self._rows.addWidget(self._row(environment, size))
            self._rows.addWidget(widgets.rule())
        clean = widgets.button(_("Clean"), lambda: self._change(partial(storage.clean, self._home)))
        about = _(
            "Downloads, and the snapshots that undo needs. The environments work without them."
        )
        title = f"{_('Cache')} · {units.size(found.cache_bytes)}"
        self._rows.addWidget(widgets.notice("note", title, about, clean))

    def _row(self, environment: Environment, size_bytes: int) -> QWidget:
        receipt, python = environment.receipt(), str(environment.python)
        version = receipt.version if receipt else ""
        title = f"{environment.name} {version} · {units.size(size_bytes)}"
        buttons = (
            widgets.button(_("Open terminal"), partial(self._open, environment)),
            widgets.copy_button(_("Copy interpreter path"), lambda: python),
            widgets.button(_("Verify"), partial(self._verify, environment)),
            widgets.button(_("Remove"), partial(self._ask_to_remove, environment)),
        )
        for button in buttons:
            button.setAccessibleName(f"{button.text()}: {environment.name}")
        actions = widgets.row(*buttons, None)
        actions.setContentsMargins(30, 0, 0, 0)
        return widgets.holder(widgets.column(widgets.notice("done", title, python), actions))

    def _verify(self, environment: Environment) -> None:
        self.accept()
        self.verify_clicked.emit(environment.python)

    def _open(self, environment: Environment) -> None:
        self._change(partial(open_terminal, environment.activation_script, self._home.state))

    def _ask_to_remove(self, environment: Environment) -> None:
        name, path = environment.name, self._home.root
        question = _("Remove {names} from {path}?").format(names=name, path=path)
        answers = QMessageBox.StandardButton.Yes | QMessageBox.StandardButton.No
        box = QMessageBox(QMessageBox.Icon.Question, "GPU Wizard", question, answers, self)
        box.setDefaultButton(QMessageBox.StandardButton.No)
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.accepted.connect(lambda: self._change(partial(uninstall, self._home, environment.name)))
        box.open()
