"""The choices that few students need: another Python, and changes beyond the environment."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from gpu_wizard.base import _
from gpu_wizard.model.spec import Spec
from gpu_wizard.ui import controls, widgets
from gpu_wizard.ui.dialogs.dialog import Dialog
from gpu_wizard.ui.panels.version_box import VersionBox
from gpu_wizard.ui.session import Session

_PYTHONS = tuple(f"3.{minor}" for minor in range(14, 7, -1))


class AdvancedDialog(Dialog):
    changed = Signal(Spec)

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(_("Advanced"), parent)
        self._session = session
        self.python = VersionBox(session, "Python", _PYTHONS, session.spec.python, _with_python)
        self.python.picked.connect(self.changed)
        python = widgets.row(widgets.label("Python", "strong", wrap=False), self.python, None)
        self._form = widgets.column(python)
        self._add_switches()
        self._form.addStretch(1)
        close = widgets.button(_("Done"), self.accept, "primary")
        close.setDefault(True)
        self.fill(self._form, widgets.row(None, close), width=620)

    def _add_switches(self) -> None:
        session, machine = self._session, self._session.machine
        assert machine
        meaning = _("For a Jupyter that you already have, so that its notebooks can use this.")
        self._add_switch("jupyter", _("Add a kernel to Jupyter"), meaning)
        if any(program.kind == "conda" for program in machine.software):
            meaning = _("VS Code and “conda activate” will then find it by name.")
            self._add_switch("conda", _("List the environment in my conda"), meaning)
        if session.errand and session.errand.editing:
            meaning = _("Otherwise, the versions that you asked for earlier are kept.")
            self._add_switch("upgrade", _("Update Python and my extra packages too"), meaning)
        text = _("Update the driver if that allows newer versions")
        meaning = _("This needs an administrator’s password and a restart.")
        self._add_switch("update_driver", text, meaning)
        meaning = _("Typing python or nvcc in any terminal will then start the wizard’s copy.")
        self._add_switch("shell_variables", _("Use this environment in every terminal"), meaning)
        frameworks = session.workspace.catalog.frameworks
        if any(frameworks[request.framework].system_wide for request in session.spec.requests):
            text = _("Also install the toolkit for the whole system")
            meaning = _("Only needed by programs that look for CUDA in NVIDIA’s usual folder.")
            self._add_switch("system_cuda", text, meaning)
        if machine.os == "windows":
            text = _("Install TensorFlow and JAX in WSL (Linux inside Windows)")
            self._add_switch("wsl", text, _("Their newest versions can only use the GPU there."))

    def _add_switch(self, field: str, text: str, meaning: str) -> None:
        def toggle(is_on: Any) -> None:
            self.changed.emit(replace(self._session.spec, **{field: is_on}))

        box = controls.switch(text, getattr(self._session.spec, field), toggle)
        self._form.addWidget(controls.explained(box, meaning))


def _with_python(spec: Spec, version: str | None) -> Spec:
    return replace(spec, python=version)
