"""Leads a student through every screen and dialog, good and failed, with stand-ins for the work.

Each stop is a name and the student. The stand-in driver must be loaded.
"""

import os
from dataclasses import replace

from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent

from gpu_wizard.base import _
from gpu_wizard.base.errors import WizardError
from gpu_wizard.model import settings
from gpu_wizard.model.home import Home
from gpu_wizard.ui import home_actions
from gpu_wizard.ui.dialogs.moving import MovingDialog
from gpu_wizard.ui.routes import Place
from tests import machines
from tests.standins.homes import pretend
from tests.standins.pypi import CUDA_SETUP, Shelf

LONG_PATH = "C:\\" + "\\".join(["Documents"] * 16)
LAPTOP = machines.linux(
    replace(machines.GTX_1060, memory_bytes=6 * 2**30), driver_cuda="13.0", memory_bytes=2**34
)
OLD_DRIVER = machines.windows(machines.GTX_1060, driver="398.26", driver_cuda="9.2")
SWITCHED_OFF = machines.windows(machines.RTX_4090, gpu_switched_off=True, smart_app_control=True)
STANDIN_SETTINGS = {"load": 91, "reasons": 0x20, "pid": os.getpid()}


def stops(student, rehearsal, home):
    rehearsal.real.add("verify:gpu")
    rehearsal.restarted.set()
    for number, part in enumerate((_good, _on_the_cpu, _failing, _returning, _project)):
        yield from part(student, rehearsal, Home(home.root / str(number)))


def _dialog(name, person):
    dialog = person.dialog
    yield name, person
    dialog.reject()


def _good(student, rehearsal, home):
    person = student(LAPTOP, home=home)
    yield "detect", person
    person.next()
    yield "choose", person
    person.click("Advanced…")
    yield from _dialog("advanced", person)
    rehearsal.held = {"download:torch", "install:torch"}
    person.next()
    person.wait(lambda: person.wizard.download.meter.files)
    yield "download", person
    person.click("Cancel")
    yield from _dialog("cancel", person)
    rehearsal.held.remove("download:torch")
    person.wait(lambda: person.session.run.records["install:torch"].state == "running")
    person.pause(0.1)
    yield "install", person
    rehearsal.held.clear()
    person.settle_on(person.wizard.verify)
    yield "verify", person
    person.click("All properties")
    yield from _dialog("properties", person)
    person.close()


def _on_the_cpu(student, _rehearsal, home):
    person = student(machines.linux(memory_bytes=2**34), home=home)
    yield "detect-cpu", person
    person.next()
    yield "choose-cpu", person
    person.next()
    person.settle_on(person.wizard.verify)
    person.wait(lambda: person.page.live.watch.history.latest)
    yield "verify-cpu", person
    person.close()
    person = student(SWITCHED_OFF, home=Home(home.root.with_name("off")))
    yield "detect-switched-off", person
    person.close()


def _failing(student, rehearsal, home):
    advice = _("Free up some space, or choose a folder on another disk.")
    for step in ("download:torch", "install:torch"):
        rehearsal.failures[step] = WizardError("no-disk-space", LONG_PATH, advice)
    rehearsal.failures["verify:torch"] = WizardError("driver-too-old", _("The driver crashed."))
    person = student(OLD_DRIVER, home=home)
    yield "detect-old-driver", person
    person.next()
    person.pick("torch", "tensorflow", "toolkit")
    yield "choose-many", person
    person.next()
    yield "consent", person
    person.click("Allow and install")
    person.settle_on(person.wizard.download)
    yield "download-failed", person
    person.click("Change source…")
    yield "sources", person
    person.click("Use these sources")
    person.settle_on(person.wizard.install)
    yield "install-failed", person
    person.click(person.page.rows["install:torch"].retry)
    person.settle_on(person.wizard.verify)
    yield "verify-failed", person
    person.close()


def _returning(student, _rehearsal, home):
    pretend(home, LAPTOP, "torch", packages=("pandas", "matplotlib"))
    pretend(home, LAPTOP, "jax", "my-paper", tested_on=replace(LAPTOP, driver="570.1"))
    pretend(home, machines.linux(machines.RTX_4090), "torch", "机器学习")
    pretend(home, machines.linux(), "taichi")
    (pretend(home, LAPTOP, "cupy").site_packages / "cupy").rmdir()
    person = student(LAPTOP, home=home)
    person.environments()
    person.wait(lambda: person.session.history.latest)
    yield "environments", person
    for name, text in (("packages", "Add packages…"), ("remove", "Remove…")):
        person.from_menu("torch", text)
        yield from _dialog(name, person)
    person.click("Repair")
    yield from _dialog("repair", person)
    home_actions.change_folder(person.page, Home(home.root.with_name("another disk")))
    person.wait(lambda: person.idle)
    yield from _dialog("move", person)
    moving = MovingDialog(person.page)
    moving.note(2 * 10**9, 5 * 10**9)
    moving.open()
    person.wait(lambda: moving.bar.value() > 0)
    yield "moving", person
    moving.accept()
    person.visit(Place.MONITOR)
    person.wait(lambda: person.page.programs.isVisible())
    yield "monitor", person
    page = person.visit(Place.TROUBLESHOOT)
    page.log.setPlainText("ImportError: DLL load failed while importing _ext: not found")
    person.click(page.explain)
    person.wait(lambda: person.idle)
    yield "troubleshoot", person
    person.visit(Place.SETTINGS)
    yield "settings", person
    person.click("Make an offline pack…")
    yield from _dialog("pack", person)
    person.click("Remove everything…")
    yield from _dialog("remove-everything", person)
    person.from_menu("torch", "Change version…")
    person.settle_on(person.wizard.choose)
    yield "change", person
    person.close()
    settings.remember_home(home)
    home.root.rename(home.root.with_name("unplugged"))
    person = student(LAPTOP, home=home)
    person.environments()
    yield "home-missing", person
    person.close()
    settings.forget_home(home)


def write_paper(parent, shelf):
    shelf.add("opencv_python", "4.5.5.64", "2022-03-09", "numpy")
    pins = "python=3.8", "pytorch=1.11.0", "torchvision=0.12.0", "numpy=1.19.2", "pywin32"
    written = {
        "environment.yml": "dependencies:\n" + "".join(f"  - {pin}\n" for pin in pins),
        "train.py": "import cv2, torch, numpy as np\nnp.float\ntorch.load('model.pt')",
        "ops/setup.py": CUDA_SETUP.format("ops"),
    }
    for name, text in written.items():
        path = parent / "my-paper" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return parent / "my-paper"


def drop(person, path):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path))])
    keys = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    person.page.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, data, *keys))
    person.wait(lambda: person.idle)


def _project(student, _rehearsal, home):
    shelf, person = Shelf(), student(machines.linux(machines.RTX_5090), home=home)
    person.session.workspace = replace(person.session.workspace, network=shelf.network)
    drop(person, folder := write_paper(home.root.parent, shelf))
    yield "project", person
    (folder / "train.py").write_text("from torch._six import inf")
    drop(person, folder)
    yield "project-refused", person
    person.close()
    shelf.server.close()
