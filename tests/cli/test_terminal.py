"""The wizard with no window, typed at through a real pseudo-terminal."""

import os
import select
import sys
import threading
import time
from contextlib import suppress

import psutil
import pytest

from gpu_wizard.model import settings
from tests import machines
from tests.common import spec_of, start_job

pty = pytest.importorskip("pty")
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="elsewhere there is a display")

CTRL_C, CTRL_D = "\x03", "\x04"
NO_DISPLAY = dict.fromkeys(("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"), "")
_PATIENCE_S = 180


class Terminal:
    def __init__(self, arguments, variables):
        self._keyboard, screen = pty.openpty()
        # A new session that opens the terminal is controlled by it, so Ctrl+C is a real signal.
        opening = (os.POSIX_SPAWN_OPEN, 0, os.ttyname(screen), os.O_RDWR, 0)
        self._pid = os.posix_spawn(
            sys.executable,
            [sys.executable, "-m", "gpu_wizard", *map(str, arguments)],
            os.environ | NO_DISPLAY | variables,
            file_actions=[opening, (os.POSIX_SPAWN_DUP2, 0, 1), (os.POSIX_SPAWN_DUP2, 0, 2)],
            setsid=True,
            setsigdef=[2],  # a shell's background job inherits an ignored SIGINT
        )
        os.close(screen)
        self._bytes, self._seen, self._status = b"", 0, None

    @property
    def text(self):
        return self._bytes.decode(errors="replace")

    def expect(self, text):
        while (found := self._bytes.find(text.encode(), self._seen)) < 0:
            assert self._read(), f"no {text!r} in:\n{self.text}"
        self._seen = found + len(text.encode())

    def answer(self, question, keys=""):
        self.expect(question)
        self.expect("] ")
        # Python misses a signal that comes between its prompt and its read, as no person's can.
        while keys == CTRL_C and psutil.Process(self._pid).status() != psutil.STATUS_SLEEPING:
            time.sleep(0.01)
        os.write(self._keyboard, (keys if keys in (CTRL_C, CTRL_D) else f"{keys}\n").encode())

    def status(self):
        while self._read():
            pass
        self._status = os.waitstatus_to_exitcode(os.waitpid(self._pid, 0)[1])
        assert "Traceback" not in self.text
        return self._status

    def close(self):
        os.close(self._keyboard)  # hangs up on a wizard that is still there
        if self._status is None:
            os.waitpid(self._pid, 0)

    def _read(self):
        assert select.select([self._keyboard], [], [], _PATIENCE_S)[0], self.text
        with suppress(OSError):  # how Linux says that the other end has closed
            chunk = os.read(self._keyboard, 65536)
            self._bytes += chunk
            return chunk
        return b""


@pytest.fixture
def terminal(home):
    opened = []

    def start(*arguments, **variables):
        opened.append(Terminal([*arguments, "--home", home.root], variables))
        return opened[-1]

    yield start
    for each in opened:
        each.close()


@pytest.mark.parametrize("key", [CTRL_C, CTRL_D])
def test_bad_answers_are_asked_again_and_leaving_changes_nothing(terminal, no_gpu, home, key):
    wizard = terminal(*no_gpu)
    wizard.answer("torch==2.1", "99")
    wizard.answer("from 1 to 8", "pytroch")
    wizard.answer("Did you mean", "torch == 99")
    wizard.answer("Enter numbers or names", "\uff11，\uff15")
    wizard.expect("Taichi")
    wizard.answer("Install folder", no_gpu[1])
    wizard.answer("is not a folder", "~no-such-user/gpu")
    wizard.answer("does not exist on this computer", home.root.with_name("other"))
    wizard.answer("other?", "perhaps")
    wizard.answer("y for yes or n for no.", key)
    assert wizard.status() == 130
    assert not home.root.exists() and not home.root.with_name("other").exists()
    assert settings.load().home is None


def test_administrator_commands_and_mirrors_come_before_consent(terminal, machine_file, home):
    driverless = machine_file(machines.linux(machines.RTX_4090, driver=None))
    chinese = dict.fromkeys(("LANGUAGE", "LC_ALL", "LANG"), "zh_CN.UTF-8")
    wizard = terminal("--machine", driverless, "--lang", "en", **chinese)
    wizard.answer("torch==2.1")
    wizard.answer("Install folder")
    wizard.answer("Use the mirrors", "n")
    wizard.expect("These commands will run as administrator:")
    wizard.answer("Install into", "n")
    assert (wizard.status(), home.root.exists()) == (130, False)


def test_a_retry_asks_before_anything_runs_as_administrator(terminal, home):
    driverless = machines.linux(machines.RTX_4090, driver=None)
    job = start_job(home, driverless, spec_of(["torch"]), given=True)
    job.run.execute(lambda _event: None, threading.Event(), only=[])
    wizard = terminal("retry", "resolve:torch")
    wizard.expect("These commands will run as administrator:")
    wizard.answer("Continue?", "n")
    assert wizard.status() == 130
    assert not home.log("resolve:torch").exists()


def test_with_no_terminal_either_it_is_an_error(cli):
    answer = cli("--json", **NO_DISPLAY)
    assert (answer.status, answer.json["error"]["cause"]) == (1, "no-window")
