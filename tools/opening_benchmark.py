"""How long the window takes to open on Environments, with one environment and with thirty.

xvfb-run -s "-screen 0 1366x768x24" python -m tools.opening_benchmark FOLDER [ROUNDS]

The first run really installs the environments into FOLDER, and later runs use them again.
Times count from the start of the process. Processor time leaves out its children, such as
detection's. A row's size and its count of added packages come later, and are not waited for.
"""

import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

FRAMEWORK = "taichi"
FEW, MANY = 1, 30
FIRST_PAINT = "first paint"
OPENED = "Environments painted, with every row and its state"

Moments = dict[str, tuple[float, float]]  # by name: seconds on the clock, and of processor time


def fill_home(home: Path, count: int) -> None:
    for number in range(count):
        name = f"course-{number:02}"
        if not (home / "envs" / name / ".gpu-wizard.json.proof").exists():
            install = ["install", FRAMEWORK, "--name", name, "--yes", "--registries-only"]
            argv = [sys.executable, "-m", "gpu_wizard", *install, "--home", str(home)]
            subprocess.run(argv, check=True, capture_output=True)


def open_once(home: Path, count: int) -> Moments:
    argv = [sys.executable, "-m", "tools.opening_benchmark", "--child", str(home), str(count)]
    started = time.time()
    moments = json.loads(subprocess.check_output(argv, timeout=120))
    return {name: (at - started, processor_s) for name, (at, processor_s) in moments.items()}


def compare(folder: Path, rounds: int) -> None:
    homes = {count: folder / f"home-{count}" for count in (FEW, MANY)}
    for count, home in homes.items():
        fill_home(home, count)
        open_once(home, count)  # so that both start with their files in the system's cache
    runs: dict[int, list[Moments]] = {FEW: [], MANY: []}
    for number in range(rounds):
        for count in (MANY, FEW) if number % 2 else (FEW, MANY):
            runs[count].append(open_once(homes[count], count))
    print(f"Medians of {rounds} runs, with {FEW} and with {MANY} environments")
    for name in (FIRST_PAINT, OPENED):
        print(name)
        for column, measure in enumerate(("clock", "processor")):
            few_s = statistics.median(run[name][column] for run in runs[FEW])
            many_s = statistics.median(run[name][column] for run in runs[MANY])
            print(f"    {measure:9} {few_s:.3f} s and {many_s:.3f} s, ratio {many_s / few_s:.2f}")


def watch_the_window(home: str, count: int) -> None:
    """Starts the app by its own entry point, notes when its frames are painted, and then exits."""
    from PySide6.QtCore import QEvent, QObject
    from PySide6.QtWidgets import QWidget

    from gpu_wizard.__main__ import main
    from gpu_wizard.ui.routes import Place
    from gpu_wizard.ui.window import Window

    moments: Moments = {}

    def note(name: str) -> None:
        moments.setdefault(name, (time.time(), time.process_time()))

    def has_every_row(window: Window) -> bool:
        page = window.places.get(Place.ENVIRONMENTS)
        rows = [row for row in page.rows.values() if row.isVisible()] if page else []
        # Until the layout has settled, the rows are squeezed into the room that the list had.
        is_laid_out = all(row.height() >= row.minimumSizeHint().height() for row in rows)
        return len(rows) == count and is_laid_out

    class Frames(QObject):
        def eventFilter(self, window: QObject, event: QEvent) -> bool:
            assert isinstance(window, Window)
            if event.type() == QEvent.Type.Paint:
                note(FIRST_PAINT)
            if event.type() != QEvent.Type.UpdateRequest:
                return False
            QWidget.event(window, event)  # which paints a frame
            if has_every_row(window):
                note(OPENED)
                print(json.dumps(moments), flush=True)
                os._exit(0)
            return True

    def show(window: Window) -> None:
        window.installEventFilter(Frames(window))
        QWidget.show(window)

    Window.show = show
    sys.argv[1:] = ["--home", home]
    main()


if __name__ == "__main__":
    if sys.argv[1] == "--child":
        watch_the_window(sys.argv[2], int(sys.argv[3]))
    else:
        compare(Path(sys.argv[1]).resolve(), int(sys.argv[2]) if sys.argv[2:] else 11)
