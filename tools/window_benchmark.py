"""The window's first paint against a bare QWizard's, its longest stall, and its peak memory.

xvfb-run python -m tools.window_benchmark [FRAMEWORK [MACHINE_FILE]]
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
wizard.resize(980, 660)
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


def install(framework="torch", machine_file=None):
    from PySide6.QtCore import QTimer

    from gpu_wizard.model.home import Home
    from gpu_wizard.model.machine import load_machine
    from gpu_wizard.ui import application
    from tests.window import Bot, Student

    with tempfile.TemporaryDirectory() as scratch:
        machine = machine_file and load_machine(Path(machine_file))
        person = Student(
            Bot(), application.create(), home=Home(Path(scratch)), given_machine=machine
        )
        person.wait(lambda: "pyqtgraph" in sys.modules)
        person.next()
        person.pick(framework)
        ticks, timer = [(time.perf_counter(), "")], QTimer(interval=5)
        timer.timeout.connect(
            lambda: ticks.append((time.perf_counter(), type(person.page).__name__))
        )
        timer.start()
        person.next()
        person.settle_on(person.window.verify)
        timer.stop()
        stall, page = max((b - a, page) for (a, _), (b, page) in itertools.pairwise(ticks))
        size = person.window.download.meter.total_bytes
        print(f"install of {size / 1e6:.0f} MB: longest stall {stall * 1000:.0f} ms, on {page}")
        print(f"peak memory: {peak_mb():.0f} MB")
        flood(person)
        print(f"after 200,000 more log lines and 6,000 more plot points: {peak_mb():.0f} MB")
        person.close()


def flood(person):
    from gpu_wizard.engine.events import Output

    step = next(iter(person.page.rows))

    def talk(emit, _cancel):
        for number in range(200_000):
            emit(Output(step, f"{number} " + "log " * 25))

    person.session.worker.start(talk)
    person.wait(lambda: person.idle)
    for number in range(6000):
        person.window.download.plot.add([number % 100])


def peak_mb():
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6


if __name__ == "__main__":
    compare_paints([sys.executable, "-m", "gpu_wizard"], [sys.executable, "-c", BARE])
    install(*sys.argv[1:])
