"""The window's first paint against a bare QWizard's, its longest stall, and its peak memory.

xvfb-run python -m tools.window_benchmark [FRAMEWORK [MACHINE_FILE [VERSION]]]
"""

import itertools
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BARE = """
from PySide6.QtWidgets import QApplication, QLabel, QWizard, QWizardPage
application, wizard, page = QApplication([]), QWizard(), QWizardPage()
QLabel("Hello", page)
wizard.addPage(page)
wizard.resize(1040, 680)
wizard.show()
application.exec()
"""


def first_paint_s(argv):
    """From starting the program to its first drawing, as Qt's own log of flushes reports it."""
    rules = {"QT_LOGGING_RULES": "qt.widgets.painting=true", "QT_FORCE_STDERR_LOGGING": "1"}
    started = time.perf_counter()
    with subprocess.Popen(argv, stderr=subprocess.PIPE, env=os.environ | rules) as running:
        assert any(b"Flushing" in line for line in running.stderr), "nothing was painted"
        seconds = time.perf_counter() - started
        running.kill()
    return seconds


def compare_paints(ours, bare):
    pairs = [(first_paint_s(ours), first_paint_s(bare)) for _each in range(11)]
    own_s, bare_s = map(statistics.median, zip(*pairs, strict=True))
    print(f"first paint: {own_s:.3f} s, bare QWizard {bare_s:.3f} s, ratio {own_s / bare_s:.2f}")


def install(framework="torch", machine_file=None, version=None):
    """From the first paint, through a whole install, to a visit to each place."""
    from PySide6.QtCore import QTimer

    from gpu_wizard.model.home import Home
    from gpu_wizard.model.machine import load_machine
    from gpu_wizard.ui import application
    from gpu_wizard.ui.routes import Place
    from gpu_wizard.ui.window import Window
    from tests.window import Bot, Student

    def tick():
        (window,) = (one for one in qt.topLevelWidgets() if isinstance(one, Window))
        ticks.append((time.perf_counter(), type(window.screen_now).__name__))

    qt, ticks, timer = application.create(), [], QTimer(interval=5)
    timer.timeout.connect(tick)
    timer.start()
    with tempfile.TemporaryDirectory() as scratch:
        machine = load_machine(Path(machine_file)) if machine_file else None
        person = Student(Bot(), qt, home=Home(Path(scratch)), given_machine=machine)
        person.pause(0.5)
        person.next()
        person.pause(0.5)
        person.pick(framework)
        if version:
            person.page.advice.versions[framework].setCurrentText(version)
        person.pause(0.5)
        person.next()
        person.settle_on(person.wizard.verify)
        print(f"peak memory, up to Verify: {peak_mb():.0f} MB")
        size = person.wizard.download.meter.total_bytes
        for place in reversed(Place):
            person.pause(1.5)
            person.visit(place)
        person.pause(3)
        timer.stop()
        stalls = {}
        for (before, _page), (after, page) in itertools.pairwise(ticks):
            stalls[page] = max(stalls.get(page, 0), round((after - before) * 1000))
        print(f"install of {size / 1e6:.0f} MB; longest stalls in ms: {stalls}")
        print(f"peak memory, with every place: {peak_mb():.0f} MB")
        person.close()


def peak_mb():
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6


if __name__ == "__main__":
    compare_paints([sys.executable, "-m", "gpu_wizard"], [sys.executable, "-c", BARE])
    install(*sys.argv[1:])
