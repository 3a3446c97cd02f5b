"""Advanced choices: any version by hand. Those that cannot work are disabled, and say why."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtGui import QStandardItem, QStandardItemModel
from PySide6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QWidget

from gpu_wizard.base.i18n import _
from gpu_wizard.choose import Request, Wish
from gpu_wizard.frameworks import FRAMEWORKS
from gpu_wizard.ui import widgets
from gpu_wizard.ui.dialog import Dialog
from gpu_wizard.ui.session import Session
from gpu_wizard.ui.sources_dialog import SourcesDialog

_WIDTH = 640
_PYTHONS = tuple(f"3.{minor}" for minor in range(14, 7, -1))


class AdvancedDialog(Dialog):
    changed = Signal()

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(_("Advanced"), parent)
        assert session.machine
        self._session = session
        self._at_first = session.options.choose(session.machine, session.wish)
        self.form, self.versions = QFormLayout(verticalSpacing=10), dict[str, QComboBox]()
        for request in session.wish.requests:
            releases = dict.fromkeys(
                x.version for x in session.options.offered.builds(request.framework)
            )
            self._add_versions(
                FRAMEWORKS[request.framework].title,
                request.version,
                list(releases),
                partial(_with_version, request.framework),
            )
        self._add_versions("Python", session.wish.python, list(_PYTHONS), _with_python)
        self._add_switches()
        sources = widgets.button(_("Download sources"), lambda: SourcesDialog(session, self).open())
        close = widgets.button(_("Close"), self.accept, "primary")
        close.setDefault(True)
        body = widgets.scrolled(widgets.column(self.form, None))
        height = self.form.totalHeightForWidth(_WIDTH - 60) + 100  # with margins and buttons
        self.fill(body, widgets.row(sources, None, close), width=_WIDTH, height=height)

    def _add_switches(self) -> None:
        session = self._session
        self._add_switch(
            "jupyter",
            _("Also add a kernel to Jupyter"),
            _("Your notebooks can then use what the wizard installs."),
        )
        self._add_switch(
            "update_driver",
            _("Update the driver if that allows newer versions"),
            _("This needs an administrator’s password and a restart."),
        )
        self._add_switch(
            "shell_variables",
            _("Set the variables in every terminal"),
            _("Typing python or nvcc in any terminal then starts the wizard’s copy."),
        )
        if any(each.framework == "toolkit" for each in session.wish.requests):
            self._add_switch(
                "system_cuda",
                _("Also install the toolkit for the whole system"),
                _("Only for a program that looks for CUDA in NVIDIA’s usual folder."),
            )
        if session.machine and session.machine.os == "windows":
            self._add_switch(
                "wsl",
                _("Put TensorFlow and JAX in WSL (Linux inside Windows)"),
                _("Their newest versions use the GPU only there."),
            )
        self._add_switch(
            "registries_only",
            _("My network reaches only PyPI and conda-forge"),
            _("These are the two main download sites for Python. Some schools block the rest."),
        )

    def _add_versions(
        self,
        title: str,
        current: str | None,
        versions: list[str],
        asking: Callable[[Wish, str | None], Wish],
    ) -> None:
        model = QStandardItemModel(self)
        model.appendRow(QStandardItem(_("Recommended")))
        for version in versions:
            why_not = self._why_not(asking(self._session.wish, version))
            item = QStandardItem(f"{version}   {why_not}".strip())
            item.setEnabled(not why_not)
            model.appendRow(item)
        box = self.versions[title] = QComboBox()
        box.setAccessibleName(_("Version of {name}").format(name=title))
        box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        box.setModel(model)
        box.view().setMinimumWidth(min(box.view().sizeHintForColumn(0) + 30, 900))
        box.setCurrentIndex(versions.index(current) + 1 if current in versions else 0)
        box.currentIndexChanged.connect(
            lambda index: self._set(asking(self._session.wish, [None, *versions][index]))
        )
        self.form.addRow(title, box)

    def _add_switch(self, field: str, text: str, meaning: str) -> None:
        def switch(on: Any) -> None:
            self._set(replace(self._session.wish, **{field: on}))

        box = QCheckBox(text)
        box.setAccessibleName(text)
        box.setChecked(getattr(self._session.wish, field))
        box.toggled.connect(switch)
        box.setAccessibleDescription(meaning)
        below = widgets.label(meaning, "muted")
        below.setContentsMargins(22, 0, 0, 0)
        self.form.addRow(widgets.holder(widgets.column(box, below, spacing=0)))

    def _why_not(self, wish: Wish) -> str:
        assert self._session.machine
        choice = self._session.options.choose(self._session.machine, wish)
        failing = (
            x for x in choice.selections if not x.build and self._at_first[x.framework].build
        )
        return next((each.reasons[1] for each in failing), "")

    def _set(self, wish: Wish) -> None:
        self._session.wish = wish
        self.changed.emit()


def _with_version(framework: str, wish: Wish, version: str | None) -> Wish:
    return wish.asking(Request(framework, version))


def _with_python(wish: Wish, version: str | None) -> Wish:
    return replace(wish, python=version)
