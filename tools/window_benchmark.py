"""The window's first paint against a bare QWizard's, its longest stall, and its peak memory.

It also says where the longest stalls were spent.

xvfb-run python -m tools.window_benchmark [FRAMEWORK [MACHINE_FILE [VERSION]]]
"""

import gc
import itertools
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

EXPLAINED = 8  # of the longest stalls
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


class Tick(NamedTuple):
    at: float
    page: str
    own_s: float  # processor time of the window's thread
    all_s: float  # and of the whole process


class Watchdog(threading.Thread):
    """Samples every thread's stack while a tick is overdue, and times the garbage collector."""

    OVERDUE_S, EVERY_S = 0.015, 0.005
    WAITS = ("wait", "select", "_wait_for_tstate_lock", "_worker")

    def __init__(self):
        super().__init__(daemon=True)
        self.ticks, self.samples, self.collections = [], [], []
        self.stop = threading.Event()
        gc.callbacks.append(self.note_collection)

    def tick(self, page):
        self.ticks.append(Tick(time.perf_counter(), page, time.thread_time(), time.process_time()))

    def note_collection(self, _phase, info):
        self.collections.append((time.perf_counter(), info["generation"]))

    def run(self):
        while not self.stop.wait(self.EVERY_S):
            if self.ticks and (now := time.perf_counter()) - self.ticks[-1].at > self.OVERDUE_S:
                self.samples += [(now, place) for place in self.places()]

    def places(self):
        for thread, frame in sys._current_frames().items():
            if thread == threading.main_thread().ident:
                yield f"window: {where(frame)}"
            elif thread != self.ident and frame.f_code.co_name not in self.WAITS:
                yield f"other thread: {where(frame)}"

    def stalls(self):
        return sorted(itertools.pairwise(self.ticks), key=lambda pair: pair[0].at - pair[1].at)

    def explain(self, before, after):
        """Few samples in a long stall mean that one call kept the GIL, or the process stood."""
        own_s = after.own_s - before.own_s
        print(
            f"{(after.at - before.at) * 1000:.0f} ms from {before.page} to {after.page},",
            f"at {before.at - self.ticks[0].at:.1f} s; processor time {own_s * 1000:.0f} ms,",
            f"and {(after.all_s - before.all_s - own_s) * 1000:.0f} ms in other threads",
        )
        starts, ends = self.collections[::2], self.collections[1::2]
        for (start, generation), (end, _same) in zip(starts, ends, strict=True):
            if before.at < start < after.at:
                print(f"    garbage of generation {generation}: {(end - start) * 1000:.0f} ms")
        seen = Counter(place for at, place in self.samples if before.at < at < after.at)
        for place, count in seen.most_common(8):
            print(f"    {count} × {place}")


def where(frame):
    """The innermost call, and then the nearest of the wizard's own."""
    calls = []
    while frame and len(calls) < 4:
        code = frame.f_code
        if not calls or "gpu_wizard" in code.co_filename:
            calls.append(f"{Path(code.co_filename).stem}.{code.co_name}:{frame.f_lineno}")
        frame = frame.f_back
    return " < ".join(calls)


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
        watchdog.tick(type(window.screen_now).__name__)

    qt, watchdog, timer = application.create(), Watchdog(), QTimer(interval=5)
    watchdog.start()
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
        watchdog.stop.set()
        stalls = {}
        for before, after in watchdog.stalls():
            stalls.setdefault(after.page, round((after.at - before.at) * 1000))
        print(f"install of {size / 1e6:.0f} MB; longest stalls in ms: {stalls}")
        print(f"peak memory, with every place: {peak_mb():.0f} MB")
        for before, after in watchdog.stalls()[:EXPLAINED]:
            watchdog.explain(before, after)
        person.close()


def peak_mb():
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6


if __name__ == "__main__":
    compare_paints([sys.executable, "-m", "gpu_wizard"], [sys.executable, "-c", BARE])
    install(*sys.argv[1:])
