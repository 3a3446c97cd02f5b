"""The open monitor's processor time beside nvitop's, and its memory over a long watch.

xvfb-run python -m tools.monitor_benchmark time|memory      on a machine with a card, and nvitop
"""

import fcntl
import itertools
import os
import pty
import struct
import subprocess
import sys
import tempfile
import termios
import threading
import time
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import psutil

WARM_UP_S, MEASURED_S = 70, 60  # the plots are full before the clock starts
HOUR = 3600
COMMANDS = {
    "nvitop": ["-m", "nvitop", "--interval", "1"],
    "window": ["-m", "tools.monitor_benchmark", "window"],
    "terminal": ["-m", "gpu_wizard", "monitor"],
}


def open_monitor(scratch):
    from gpu_wizard.model.home import Home
    from gpu_wizard.ui import application
    from gpu_wizard.ui.routes import Place
    from tests.window import Bot, Student

    person = Student(Bot(), application.create(), home=Home(Path(scratch, "home")))
    person.window.resize(1040, 680)
    person.visit(Place.MONITOR)
    person.wait(lambda: person.session.history.latest)
    return person


def window():
    from PySide6.QtWidgets import QApplication

    person = open_monitor(tempfile.gettempdir())
    QApplication.exec()
    person.close()


def in_a_terminal(arguments):
    screen, line = pty.openpty()
    fcntl.ioctl(line, termios.TIOCSWINSZ, struct.pack("4H", 40, 120, 0, 0))
    variables = os.environ | {"TERM": "xterm-256color", "LANG": "C.UTF-8"}
    argv = [sys.executable, *arguments]
    started = subprocess.Popen(argv, stdin=line, stdout=line, env=variables)

    def drain():
        with suppress(OSError):
            while os.read(screen, 2**16):
                pass

    threading.Thread(target=drain, daemon=True).start()
    return started


def family(pid):
    return [parent := psutil.Process(pid), *parent.children(recursive=True)]


def processor_s(started):
    assert started.poll() is None, f"{started.args} has ended"
    return sum(sum(process.cpu_times()[:4]) for process in family(started.pid))


def compare_time():
    """All three at once, each with its children, reading once a second."""
    running = {name: in_a_terminal(arguments) for name, arguments in COMMANDS.items()}
    try:
        time.sleep(WARM_UP_S)
        before = {name: processor_s(started) for name, started in running.items()}
        time.sleep(MEASURED_S)
        used = {name: processor_s(started) - before[name] for name, started in running.items()}
    finally:
        for started in running.values():
            started.kill()
    for name, seconds in used.items():
        ratio = seconds / used["nvitop"]
        print(f"{name}: {seconds / MEASURED_S:.2%} of a core, {ratio:.2f} of nvitop's")


def follow_memory():
    """Real readings, 200 a second, each counted as a second of ten hours."""
    from gpu_wizard.ui import watch
    from gpu_wizard.ui.places import monitor

    watch.time, monitor.INTERVAL_S = SimpleNamespace(monotonic=itertools.count().__next__), 0.005
    with tempfile.TemporaryDirectory() as scratch:
        person = open_monitor(scratch)
        person.click("1 hour")
        for hour in range(1, 11):
            person.wait(lambda hour=hour: person.session.history.now >= hour * HOUR)
            sizes = (f"{one.memory_info().rss / 1e6:.1f}" for one in family(os.getpid()))
            print(f"hour {hour}: window and child {' + '.join(sizes)} MB", flush=True)
        person.close()


if __name__ == "__main__":
    {"time": compare_time, "memory": follow_memory, "window": window}[sys.argv[1]]()
