"""Advanced choices: any version by hand. Those that cannot work are disabled, and say why."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtGui import QStandardItem, QStandardItemModel
from PySide6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QWidget

from gpu_wizard.base import _
from gpu_wizard.jobs import summary
from gpu_wizard.model.choice import sentences
from gpu_wizard.model.spec import Request, Spec
from gpu_wizard.ui import widgets
from gpu_wizard.ui.dialog import Dialog
from gpu_wizard.ui.session import Session
from gpu_wizard.ui.sources_dialog import SourcesDialog

Ask = Callable[[Spec, str | None], Spec]  # gives the spec with another version
_WIDTH = 640
_PYTHONS = tuple(f"3.{minor}" for minor in range(14, 7, -1))


class AdvancedDialog(Dialog):
    changed = Signal()

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(_("Advanced"), parent)
        assert session.machine
        self._session = session
        self._at_first = session.workspace.choose(session.machine, session.spec)
        self.form, self.versions = QFormLayout(verticalSpacing=10), dict[str, QComboBox]()
        catalog = session.workspace.offered
        for request in session.spec.requests:
            releases = [
                *dict.fromkeys(build.version for build in catalog.builds(request.framework))
            ]
            title = catalog.frameworks[request.framework].title
            self._add_versions(title, request.version, releases, partial(_with_version, request))
        self._add_versions("Python", session.spec.python, list(_PYTHONS), _with_python)
        self._add_switches()
        sources = widgets.button(_("Download sources"), lambda: SourcesDialog(session, self).open())
        close = widgets.button(_("Close"), self.accept, "primary")
        close.setDefault(True)
        body = widgets.scrolled(widgets.column(self.form, None))
        height = self.form.totalHeightForWidth(_WIDTH - 60) + 100  # with margins and buttons
        self.fill(body, widgets.row(sources, None, close), width=_WIDTH, height=height)

    def _add_switches(self) -> None:
        session = self._session
        meaning = _("Your notebooks can then use what the wizard installs.")
        self._add_switch("jupyter", _("Also add a kernel to Jupyter"), meaning)
        text = _("Update the driver if that allows newer versions")
        meaning = _("This needs an administrator’s password and a restart.")
        self._add_switch("update_driver", text, meaning)
        meaning = _("Typing python or nvcc in any terminal then starts the wizard’s copy.")
        self._add_switch("shell_variables", _("Set the variables in every terminal"), meaning)
        frameworks = session.workspace.catalog.frameworks
        if any(frameworks[request.framework].system_wide for request in session.spec.requests):
            text = _("Also install the toolkit for the whole system")
            meaning = _("Only for a program that looks for CUDA in NVIDIA’s usual folder.")
            self._add_switch("system_cuda", text, meaning)
        if session.machine and session.machine.os == "windows":
            text = _("Put TensorFlow and JAX in WSL (Linux inside Windows)")
            self._add_switch("wsl", text, _("Their newest versions use the GPU only there."))
        text = _("My network reaches only PyPI and conda-forge")
        meaning = _(
            "These are the two main download sites for Python. Some schools block the rest."
        )
        self._add_switch("registries_only", text, meaning)

    def _add_versions(
        self, title: str, current: str | None, versions: list[str], asking: Ask
    ) -> None:
        model = QStandardItemModel(self)
        model.appendRow(QStandardItem(_("Recommended")))
        for version in versions:
            why_not = self._why_not(asking(self._session.spec, version))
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
            lambda index: self._set(asking(self._session.spec, [None, *versions][index]))
        )
        self.form.addRow(title, box)

    def _add_switch(self, field: str, text: str, meaning: str) -> None:
        def switch(on: Any) -> None:
            self._set(replace(self._session.spec, **{field: on}))

        box = QCheckBox(text)
        box.setAccessibleName(text)
        box.setChecked(getattr(self._session.spec, field))
        box.toggled.connect(switch)
        box.setAccessibleDescription(meaning)
        below = widgets.label(meaning, "muted")
        below.setContentsMargins(22, 0, 0, 0)
        self.form.addRow(widgets.holder(widgets.column(box, below, spacing=0)))

    def _why_not(self, spec: Spec) -> str:
        assert self._session.machine
        choice = self._session.workspace.choose(self._session.machine, spec)
        for chosen in choice.selections:
            if not chosen.build and self._at_first[chosen.environment].build:
                return summary.paragraph(sentences(chosen.reasons, "cause"))
        return ""

    def _set(self, spec: Spec) -> None:
        self._session.spec = spec
        self.changed.emit()


def _with_version(request: Request, spec: Spec, version: str | None) -> Spec:
    return spec.asking(replace(request, version=version, variant=None))


def _with_python(spec: Spec, version: str | None) -> Spec:
    return replace(spec, python=version)
