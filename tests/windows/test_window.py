import os

import psutil
from PySide6.QtWidgets import QAbstractButton

from gpu_wizard.ui.routes import Place
from tests import machines


def test_no_nameless_arrow_of_the_aero_style_shows(student):
    window = student(machines.windows()).window
    shown = [x for x in window.findChildren(QAbstractButton) if x.isVisible()]
    assert shown and all(each.text() for each in shown)


def test_the_monitor_names_a_program_whose_memory_is_unknown(student, driver, monkeypatch):
    monkeypatch.setenv("STANDIN_PID", str(os.getpid()))
    monkeypatch.setenv("STANDIN_PID_BYTES", "-1")
    person = student(machines.windows(machines.RTX_4090))
    page = person.visit(Place.MONITOR)
    person.wait(lambda: page.programs.isVisible())
    name, memory = (page.programs.item(0, column).text() for column in (0, 2))
    assert (name, memory) == ("python.exe -m pytest", "—")
    person.window.hide()  # which lets go of the driver's library
    person.wait(lambda: "python.exe" not in {one.name() for one in psutil.Process().children()})
