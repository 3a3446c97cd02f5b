"""Photographs the tour of tests/ui, to judge the layout. Its figures are the stand-ins'.

xvfb-run -s "-screen 0 1366x768x24" python -m tests.manual.screens FOLDER en|zh_CN light|dark [full]
"""

import os
import sys
import tempfile
from pathlib import Path

import pytest
from PySide6.QtWidgets import QApplication

from gpu_wizard.base import i18n
from gpu_wizard.model.home import Home
from gpu_wizard.ui import application
from tests.standins import drivers
from tests.standins.steps import Rehearsal
from tests.ui import tour
from tests.window import Bot, Student


def main(folder, language, scheme, size=""):
    Path(folder).mkdir(parents=True, exist_ok=True)
    i18n.set_language(language)
    qt, rehearsal = application.create(), Rehearsal()
    rehearsal.take_over(pytest.MonkeyPatch())

    def student(machine, home):
        person = Student(Bot(), qt, scheme == "dark", home=home, given_machine=machine)
        if size == "full":
            person.window.resize(person.window.screen().availableSize())
        return person

    with tempfile.TemporaryDirectory(prefix="student-") as scratch:
        os.environ.update(
            {f"STANDIN_{k.upper()}": str(v) for k, v in tour.STANDIN_SETTINGS.items()}
        )
        os.environ.update(LD_LIBRARY_PATH=str(drivers.compile_into(Path(scratch))), HOME=scratch)
        for name, person in tour.stops(student, rehearsal, Home(Path(scratch, "gpu-wizard"))):
            person.pause(0.3)
            view = QApplication.activeModalWidget() or person.window
            view.grab().save(f"{folder}/{name}.png")


if __name__ == "__main__":
    main(*sys.argv[1:])
