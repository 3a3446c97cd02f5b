"""Real pkexec and real sudo, for an unprivileged user, from the window's worker thread."""

import json
import os
import shutil
import subprocess
import sys
import threading

import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QInputDialog

from gpu_wizard.engine.run import Run
from gpu_wizard.hardware.nvidia.system_cuda import register_libraries
from gpu_wizard.model.network import Network
from gpu_wizard.ui import askpass
from tests import machines
from tests.common import CHECKOUT

needs_root = pytest.mark.skipif(
    not os.environ.get("CI") and (os.geteuid() != 0 or not shutil.which("pkexec")),
    reason="needs root, pkexec and sudo, to set up a student in a private mount namespace",
)


def attempts(tmp_path, *tries):
    campus = ["unshare", "--mount", "sh", CHECKOUT / "tests/standins/campus.sh", tmp_path]
    visible = [each for each in (sys.base_prefix, CHECKOUT, sys.prefix) if each != "/usr"]
    command = [sys.executable, "-B", "-m", "tests.standins.privileged_student", *tries]
    done = subprocess.run(
        [*campus, *visible, "--", "QT_QPA_PLATFORM=offscreen", *command],
        cwd=CHECKOUT,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]


@needs_root
def test_pkexec_refuses_and_then_allows_the_retry(tmp_path):
    refused, allowed = attempts(tmp_path, "no:right-password", "yes:")
    assert (refused["ended"], refused["owner"]) == ("elevation-declined", None)
    assert (allowed["ended"], allowed["owner"]) == ("done", "root")
    assert "$ ldconfig" in allowed["log"]


@needs_root
def test_with_no_agent_sudo_asks_and_can_be_cancelled_mistyped_and_retried(tmp_path):
    *failed, allowed = attempts(
        tmp_path, "auth_admin:", "auth_admin:wrong", "auth_admin:right-password"
    )
    assert [(each["ended"], each["owner"]) for each in failed] == [("elevation-declined", None)] * 2
    assert "No authentication agent" in failed[0]["log"]
    assert (allowed["ended"], allowed["owner"]) == ("done", "root")


def test_with_neither_tool_there_is_no_way_to_elevate(home, monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    run = Run([register_libraries("12.9")], home, Network())
    run.execute(lambda _event: None, threading.Event())
    assert run.records["ldconfig"].problem.cause == "elevation-unavailable"


@pytest.mark.parametrize(
    ("says", "cause"),
    [
        ("sudo: maximum 3 incorrect authentication attempts", "elevation-declined"),
        ("sudo: Authentication required but not attempted", "elevation-declined"),
        ("student is not in the sudoers file.", "elevation-unavailable"),
    ],
)
def test_sudo_rs_declines_in_words_of_its_own(home, tmp_path, monkeypatch, says, cause):
    (tmp_path / "sudo").write_text(f"#!/bin/sh\necho '{says}' >&2\nexit 1\n")
    (tmp_path / "sudo").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    run = Run([register_libraries("12.9")], home, Network())
    run.execute(lambda _event: None, threading.Event())
    assert run.records["ldconfig"].problem.cause == cause


def test_the_password_dialog_prints_the_password_for_sudo(qapp, monkeypatch, capsys):
    def answer():
        dialog = next(x for x in qapp.topLevelWidgets() if isinstance(x, QInputDialog))
        dialog.setTextValue("秘密 $1")
        dialog.accept()

    monkeypatch.setattr(askpass.application, "create", lambda: qapp)
    QTimer.singleShot(0, answer)
    assert (askpass.ask("en"), capsys.readouterr().out) == (0, "秘密 $1\n")


def test_the_commands_are_shown_before_anything_starts(student, home):
    person = student(machines.linux(machines.RTX_4090, driver=None))
    person.next()
    assert "password and a restart" in person.text
    person.next()
    dialog = person.dialog
    assert "ubuntu-drivers install nvidia:580-open" in dialog.commands.toPlainText()
    dialog.reject()
    assert (person.page, home.root.exists()) == (person.wizard.choose, False)
