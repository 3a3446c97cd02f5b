"""Starts the elevated process once for a run of privileged steps, and talks to it."""

import json
import os
import re
import shlex
import shutil
import sys
import tempfile
import threading
import time
import uuid
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import asdict
from multiprocessing.connection import Client, Listener
from pathlib import Path
from typing import Any

from gpu_wizard.base import Cancelled, Problem, WizardError, _, child, i18n, process
from gpu_wizard.elevated.operation import Operation, Outcome

_PKEXEC_DISMISSED, _PKEXEC_FAILED = 126, 127
_UAC_GIVES_UP_S = 115  # after two minutes, with the error of a refusal
_SUDO_DECLINED = re.compile(
    "incorrect password|no password was provided"
    "|incorrect authentication attempts|required but not attempted"  # sudo-rs, as on Ubuntu 26.04
)
_APPLESCRIPT = """on run argv
do shell script (item 1 of argv) with prompt "GPU Wizard" with administrator privileges
end run"""


class Elevation:
    """One password prompt serves every operation until `close`."""

    def __init__(self, scratch: Path, windowed: bool, cancel: threading.Event) -> None:
        self._scratch, self._windowed, self._cancel = scratch, windowed, cancel
        self._connection: Any = None
        self._refusal: WizardError | None = None
        self._stack = ExitStack()

    def perform(self, operation: Operation, log: Callable[[str], None]) -> Outcome:
        """Once an operation has begun, cancelling waits for its end."""
        if self._refusal:  # asked once, not once for each step
            raise self._refusal
        if self._connection is None:
            self._start(log)
        request = {"operation": type(operation).__name__, "arguments": asdict(operation)}
        try:
            self._connection.send_bytes(json.dumps(request).encode())
            while "line" in (reply := json.loads(self._connection.recv_bytes())):
                log(reply["line"])
        except (EOFError, OSError) as error:
            self.close()
            reply = {"cause": "step-failed", "details": repr(error)}
        if "outcome" in reply:
            return dict(reply["outcome"])
        raise WizardError.of(Problem.for_code("operation", reply["cause"], reply["details"]))

    def close(self) -> None:
        self._connection = self._refusal = None
        self._stack.close()

    def wait_for_student(self, log: Callable[[str], None]) -> None:
        """Before any prompt of Windows'. After a long download, nobody may be looking."""
        if sys.platform == "win32" and self._windowed:
            from gpu_wizard.engine import attention

            log(_("Windows will ask for permission once you are back in this window."))
            attention.wait_for_student(self._cancel)
            if self._cancel.is_set():
                raise Cancelled

    def _start(self, log: Callable[[str], None]) -> None:
        self.wait_for_student(log)
        if sys.platform == "win32":
            address = rf"\\.\pipe\gpu-wizard-{uuid.uuid4().hex}"
        else:  # not in the home, whose path may be too long for a socket
            address = self._stack.enter_context(tempfile.TemporaryDirectory()) + "/socket"
        listener = self._stack.enter_context(Listener(address))
        refusals: list[WizardError] = []
        waiting = threading.Event()  # set while the prompt may still be withdrawn
        waiting.set()

        def launch() -> None:
            # This thread outlives the process: pkexec ends when the thread that started it does.
            try:
                refusals.append(self._launch([*helper_command(), address]))
            finally:
                if waiting.is_set():
                    with suppress(OSError):
                        Client(address).close()  # wakes the accept below

        def withdraw() -> None:
            while waiting.is_set() and not self._cancel.wait(0.1):
                pass
            if waiting.is_set():
                with suppress(OSError):
                    Client(address).close()

        for task in (launch, withdraw):
            threading.Thread(target=task, daemon=True).start()
        connection = self._stack.enter_context(listener.accept())
        waiting.clear()
        with suppress(EOFError, OSError):
            connection.recv_bytes()
            self._connection = connection
            return
        self._stack.close()  # a prompt that is answered after this finds nobody to serve
        if self._cancel.is_set():
            raise Cancelled
        self._refusal = refusals[0] if refusals else _unavailable("")
        log(self._refusal.problem.details)
        raise self._refusal

    def _launch(self, argv: list[str]) -> WizardError:
        """Runs the helper to its end. The answer counts only if the helper never connected."""
        if sys.platform == "win32":
            from gpu_wizard.elevated import win32
            from gpu_wizard.engine import attention

            asked_at, parameters = time.monotonic(), process.windows_command_line(argv[1:])
            error = win32.run_as_administrator(argv[0], parameters, attention.prompt_owner())
            if error != win32.ERROR_CANCELLED:
                return _unavailable(f"error {error}")
            return prompt_ended(time.monotonic() - asked_at, f"error {error}")
        if os.geteuid() == 0:
            return _unavailable(process.run(argv, shielded=True).output)
        if sys.platform == "darwin" and self._windowed:
            said = process.run(["/usr/bin/osascript", "-e", _APPLESCRIPT, shlex.join(argv)]).output
            return declined(said) if "(-128)" in said else _unavailable(said)
        return self._pkexec_then_sudo(argv)

    def _pkexec_then_sudo(self, argv: list[str]) -> WizardError:
        english = {"LC_ALL": "C"}
        variables = english | {"SHELL": "/bin/sh"}
        pkexec = process.run(["pkexec", "--disable-internal-agent", *argv], variables=variables)
        if pkexec.exit_code == _PKEXEC_DISMISSED or "Not authorized" in pkexec.stderr:
            return declined(pkexec.output)
        # It had no agent or no bus, or it is not installed.
        could_not_ask = pkexec.exit_code in (_PKEXEC_FAILED, process.NOT_STARTED)
        if not (could_not_ask and shutil.which("sudo")):
            return _unavailable(pkexec.output)
        asking = {"SUDO_ASKPASS": self._askpass()} if self._windowed else {}
        options = ["-k", "-A"] if asking else ["-k"]
        sudo = process.run(["sudo", *options, "--", *argv], variables=english | asking)
        said = f"{pkexec.output}\n{sudo.output}"
        return declined(said) if _SUDO_DECLINED.search(sudo.stderr) else _unavailable(said)

    def _askpass(self) -> str:
        """sudo takes a bare program, so a script adds the arguments."""
        if theirs := os.environ.get("SUDO_ASKPASS"):
            return theirs
        script = self._scratch / "askpass"
        command = shlex.join([*child.own_command(), "--askpass", i18n.language()])
        script.write_text(f"#!/bin/sh\nLC_ALL=C.UTF-8 exec {command}\n", "utf-8")
        script.chmod(0o700)
        return str(script)


def helper_command() -> list[str]:
    if getattr(sys, "frozen", False):
        return [*child.own_command(), "--elevated"]
    # Isolated from the user's variables, and writing no root-owned bytecode among their files.
    return [sys.executable, "-I", "-B", str(child.ENTRY), "--elevated"]


def declined(details: str) -> WizardError:
    message = _("Administrator permission was not given, so nothing was changed.")
    return WizardError(
        "elevation-declined",
        message,
        _("Retry, and you will be asked for permission again."),
        details,
    )


def prompt_ended(seconds: float, details: str) -> WizardError:
    """Only the time tells a prompt of Windows' that nobody saw from one that was refused."""
    if seconds < _UAC_GIVES_UP_S:
        return declined(details)
    message = _("Windows asked for permission, but nobody answered in time. Nothing was changed.")
    remedy = _("Retry, and choose Yes. If no prompt appears, look for a shield in the taskbar.")
    return WizardError("elevation-unanswered", message, remedy, details)


def _unavailable(details: str) -> WizardError:
    message = _("The wizard cannot get administrator rights here.")
    remedy = _(
        "Ask an administrator to run the commands under “Details”, "
        "or go back and choose options that do not need them."
    )
    return WizardError("elevation-unavailable", message, remedy, details)
