"""Drives a packaged window from outside, with xdotool, and photographs it."""

import json
import os
import subprocess
import time


def until(condition, seconds=400):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.5)


class Desktop:
    def __init__(self, display, pictures):
        self._variables, self._pictures = os.environ | {"DISPLAY": display}, pictures

    def call(self, *argv):
        return subprocess.run(
            list(map(str, argv)), env=self._variables, capture_output=True, text=True
        ).stdout

    def window(self):
        return self.call("xdotool", "search", "--onlyvisible", "--name", "GPU Wizard").split()

    def photograph(self, name):
        self.call("import", "-window", "root", self._pictures / f"{name}.png")

    def press_next(self):
        """The main button sits in the bottom right corner of every page."""
        window = self.window()[-1]
        size = dict(
            line.split("=")
            for line in self.call("xdotool", "getwindowgeometry", "--shell", window).split()
        )
        x, y = int(size["WIDTH"]) - 60, int(size["HEIGHT"]) - 32
        self.call("xdotool", "mousemove", "--window", window, x, y, "click", 1)

    def install_the_recommendation(self, name, journal):
        def states():
            records = (
                json.loads(journal.read_text())["records"]
                if journal.exists()
                else {"": {"state": "pending"}}
            )
            return {record["state"] for record in records.values()}

        until(self.window)
        for page in ("detect", "choose"):
            time.sleep(15 if page == "detect" else 3)
            self.photograph(f"{name}-{page}")
            self.press_next()
        until(lambda: states() == {"done"} or "failed" in states())
        time.sleep(2)
        self.photograph(f"{name}-verify")
        assert states() == {"done"}, journal.read_text()
        self.call("xdotool", "windowfocus", self.window()[-1], "key", "ctrl+q")
        until(lambda: not self.window(), 30)
