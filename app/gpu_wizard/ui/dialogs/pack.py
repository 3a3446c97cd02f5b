"""Asks a teacher what goes into an offline pack, and which computers it is for."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFileDialog, QGridLayout, QLineEdit, QWidget

from gpu_wizard.base import BadInput, _
from gpu_wizard.choose.names import parse_spec
from gpu_wizard.jobs import editing
from gpu_wizard.model.machine import Machine, load_machine
from gpu_wizard.model.spec import Spec
from gpu_wizard.project.course import load_course
from gpu_wizard.ui import controls, widgets
from gpu_wizard.ui.dialogs.dialog import Dialog
from gpu_wizard.ui.session import Session

_PER_ROW = 3


class PackDialog(Dialog):
    asked = Signal(Path, Spec, list)  # the folder, what it is to hold, and the machines

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__("GPU Wizard", parent)
        self._session, self._catalog = session, session.workspace.catalog
        self._course: Spec | None = None
        self._others: list[Machine] = []
        self.boxes, grid = {}, QGridLayout()
        packable = (one for one in self._catalog.frameworks.values() if one.packable)
        for at, framework in enumerate(packable):
            is_usual = framework is self._catalog.usual
            self.boxes[framework.name] = controls.switch(framework.title, is_usual)
            grid.addWidget(self.boxes[framework.name], *divmod(at, _PER_ROW))
        self.packages = QLineEdit(placeholderText=_("Extra packages, such as pandas matplotlib"))
        self.packages.setAccessibleName(_("Packages"))
        self.here = controls.switch(_("This computer"), is_on=True)
        self._source, self._machines = widgets.label("", "muted"), widgets.label("", "muted")
        self.mistake = widgets.label("", "bad")
        course = widgets.button(_("Use a course file…"), self._pick_course, "link")
        more = widgets.button(_("Add other computers…"), self._pick_machines, "link")
        make = widgets.button(_("Choose a folder and start…"), self._make, "primary")
        hint = _("To describe another computer, press “Save computer file…” in its Settings.")
        self.fill(
            widgets.label(_("Make an offline pack"), "large"),
            widgets.row(
                widgets.label(_("What it holds"), "strong", wrap=False), self._source, course
            ),
            grid,
            self.packages,
            widgets.row(widgets.label(_("Which computers it is for"), "strong"), more),
            widgets.row(self.here, self._machines),
            widgets.label(hint, "small"),
            self.mistake,
            widgets.row(None, widgets.button(_("Cancel"), self.reject), make),
            width=620,
        )
        make.setFocus()

    def _pick_course(self) -> None:
        if path := QFileDialog.getOpenFileName(self, "", "", "*.toml *.toml.txt")[0]:
            with self.showing_mistakes(self.mistake):
                course = load_course(Path(path), self._catalog)
                self._course = course.spec
                self._source.setText(course.name)
                for name, box in self.boxes.items():
                    box.setChecked(any(one.framework == name for one in course.spec.requests))

    def _pick_machines(self) -> None:
        with self.showing_mistakes(self.mistake):
            paths = QFileDialog.getOpenFileNames(self, "", "", "*.json")[0]
            self._others += [load_machine(Path(path)) for path in paths]
            self._machines.setText(_(", ").join(one.system_name for one in self._others))

    def _make(self) -> None:
        with self.showing_mistakes(self.mistake):
            here = [self._session.machine] if self.here.isChecked() else []
            if not (machines := [*here, *self._others]):
                raise BadInput(_("Choose at least one computer."))
            spec = self._spec()
            if folder := QFileDialog.getExistingDirectory(self, _("Make an offline pack")):
                self.accept()
                self.asked.emit(Path(folder), spec, machines)

    def _spec(self) -> Spec:
        spec = parse_spec(
            [name for name in self.boxes if self.boxes[name].isChecked()], self._catalog
        )
        if self._course:
            named = {request.framework: request for request in self._course.requests}
            requests = tuple(named.get(request.framework, request) for request in spec.requests)
            spec = replace(self._course, requests=requests)
        typed = self.packages.text().strip()
        return editing.with_packages(spec, typed, self._catalog) if typed else spec
