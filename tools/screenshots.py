"""Photographs every page, good and failed, during a real install of PyTorch for the CPU.

    xvfb-run python -m tools.screenshots FOLDER en|zh_CN light|dark

With --guide it takes only the four pictures of the student's guide, and shrinks them with
ImageMagick. With --python PATH it photographs only the Verify page for that Python, on this
machine's own GPU.
"""

import argparse
import subprocess
import tempfile
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from gpu_wizard.base import i18n
from gpu_wizard.model.home import Home
from gpu_wizard.model.machine import Gpu
from gpu_wizard.model.network import Network
from gpu_wizard.ui import application
from tests import machines
from tests.standins.server import Server
from tests.window import Bot, Student


def guide(person, shoot):
    window = person.window
    window.resize(900, 580)
    shoot("detect")
    person.next()
    shoot("choose")
    person.session.machine = machines.linux()
    person.next()
    person.wait(lambda: window.download.meter.share > 0.6)
    shoot("download", settle_ms=0)
    person.wait(lambda: person.page is window.install)
    shoot("install", settle_ms=2000)


def tour(person, shoot, home):
    window = person.window
    shoot("1-detect")
    person.next()
    shoot("2-choose")
    person.click(person.page.advanced)
    shoot("2-advanced", person.page.dialog)
    person.page.dialog.accept()
    person.pick("torch", "tensorflow", "toolkit")
    shoot("2-choose-many")

    person.session.machine = machines.linux()
    person.pick("torch", "taichi")
    with closing(Server(always=404)) as empty:
        person.session.workspace = replace(
            person.session.workspace, network=Network().with_origins([f"conda-forge={empty.url}"])
        )
        person.next()
        person.settle_on(window.download)
    shoot("3-download-failed")
    window.back()
    person.session.workspace = replace(person.session.workspace, network=Network())
    obstacle = home.envs / "taichi/thesis.txt"
    obstacle.parent.mkdir(parents=True)
    obstacle.touch()
    person.next()
    person.wait(lambda: window.download.meter.share > 0.5)
    shoot("3-download", settle_ms=0)
    person.settle_on(window.install)
    shoot("4-install-failed")
    obstacle.unlink()
    person.click(person.page.rows["create:taichi"].retry)
    shoot("4-install")
    person.settle_on(window.verify)
    shoot("5-verify")


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("language")
    parser.add_argument("scheme")
    parser.add_argument("--guide", action="store_true")
    parser.add_argument("--python")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    i18n.set_language(options.language)

    def shoot(name, widget=None, settle_ms=300):
        end = time.monotonic() + settle_ms / 1000
        Bot().waitUntil(lambda: time.monotonic() >= end)
        path = options.folder / f"{name}-{options.language}-{options.scheme}.png"
        if options.guide:
            language = "" if options.language == "en" else f".{options.language}"
            path = options.folder / f"{name}{language}.png"
        (widget or person.window).grab().save(str(path))
        if options.guide:
            shrink = ["convert", path, "-strip", "+dither", "-colors", "64", f"PNG8:{path}"]
            subprocess.run(shrink, check=True)

    laptop = Gpu("NVIDIA GeForce GTX 1060", "10de:1c20", "6.1", 6 * 2**30)
    example = machines.linux(laptop, Gpu("Intel UHD Graphics 630", "8086:3e9b"), driver_cuda="13.0")
    with tempfile.TemporaryDirectory(prefix="student-") as scratch:
        home = Home(Path(scratch, "gpu-wizard"))
        machine = None if options.python else example
        person = Student(
            Bot(), application.create(), options.scheme == "dark", home=home, given_machine=machine
        )
        if options.python:
            person.window.resize(1040, 720)
            person.check_python(options.python)
            person.settle_on(person.window.verify)
            shoot("verify", settle_ms=1000)
        elif options.guide:
            guide(person, shoot)
        else:
            tour(person, shoot, home)
        person.close()


if __name__ == "__main__":
    main()
