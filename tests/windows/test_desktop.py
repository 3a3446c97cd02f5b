"""Windows as students have it: a card that is off, a Chinese user name, Visual Studio, UAC."""

import ctypes
import os
import re
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from PySide6.QtWidgets import QWidget

from gpu_wizard.base import private, process, registry
from gpu_wizard.engine import attention
from gpu_wizard.environments import launching
from gpu_wizard.hardware import windows
from gpu_wizard.model.environment import find
from gpu_wizard.model.home import Home
from tests import machines
from tests.conftest import run_command
from tests.environments.test_launching import in_its_terminal
from tests.environments.test_windows_lookups import V142, V143, pretend_visual_studio
from tests.windows.conftest import CARD, CARD_DRIVER, set_values

SHOW = "import os; print(ascii([*map(os.getenv, ['TEMP', 'VCToolsVersion', 'PATH'])]))"


def test_a_disabled_card_keeps_its_driver_and_its_build(card, cli):
    set_values(CARD_DRIVER, DriverVersion="32.0.15.8157")
    assert not cli("detect", "--json").json["gpu_switched_off"]
    set_values(CARD, ConfigFlags=1)
    assert "is switched off" in cli("detect").out
    choice = cli("choose", "torch", "--json").json
    assert (choice["driver"]["action"], choice["frameworks"]["torch"]["device"]) == ("keep", "cuda")


@pytest.mark.parametrize(("state", "is_on"), [(1, True), (2, False)])
def test_smart_app_control_is_read(wine, state, is_on):
    key, name = (
        r"HKLM\SYSTEM\CurrentControlSet\Control\CI\Policy",
        "VerifiedAndReputablePolicyState",
    )
    registry.write(key, name, state)
    try:
        assert windows.describe().smart_app_control == is_on
    finally:
        registry.write(key, name, None)


def test_the_home_admits_its_user_by_name_and_not_as_its_owner(home):
    *others, user = re.findall(r";;;([^)]+)\)", private.access_list())
    assert others == ["SY", "BA"] and user.startswith("S-1-")
    with home.locked():
        home.try_writing()
    assert home.is_ours


def test_the_prompt_waits_until_our_window_is_in_front(qtbot, monkeypatch):
    monkeypatch.setattr(ctypes.windll.shell32, "IsUserAnAdmin", lambda: False)
    monkeypatch.setattr(attention, "_AWAY_AFTER_MS", 0)
    qtbot.addWidget(window := QWidget())
    window.show()
    qtbot.waitUntil(lambda: attention.prompt_owner() == int(window.winId()))
    waiting = threading.Thread(
        target=attention.wait_for_student, args=[threading.Event()], daemon=True
    )
    waiting.start()
    qtbot.wait(500)
    assert waiting.is_alive()
    monkeypatch.setattr(attention, "_AWAY_AFTER_MS", 2**32)  # the student is back
    ctypes.windll.user32.SetForegroundWindow(ctypes.c_void_p(int(window.winId())))
    qtbot.waitUntil(lambda: not waiting.is_alive())


def test_python_and_its_terminals_get_a_plain_temp_and_the_right_compiler(
    tmp_path, machine_file, monkeypatch
):
    home = Home(tmp_path / "plain (1)")
    options = ("--home", home.root, "--machine", machine_file(machines.windows()))
    answer = run_command("install", "taichi", "--yes", *options)
    made = find(home, "taichi")
    assert made.activation_script.exists(), answer.err
    (temp := tmp_path / "张三").mkdir()
    variables = pretend_visual_studio(tmp_path, 1940, v2022=[V142, V143])
    for name, value in {**variables, "TEMP": str(temp), "TMP": str(temp)}.items():
        monkeypatch.setenv(name, value)

    def check(shown):
        assert ascii(str(home.cache / "user-temp")) in shown and f"'{V142}'" in shown, shown
        assert rf"{V142}\\bin\\Hostx64\\x64']" in shown

    check(subprocess.check_output([made.python, "-c", SHOW], text=True))
    # From here on, a Python with none of our hooks shows what the terminal has.
    (script := tmp_path / "show.py").write_text(SHOW)
    showing = f'"{sys.executable}" "{script}"'
    started = []
    monkeypatch.setattr(process, "start_detached", lambda argv, _folder: started.append(argv))
    launching.vs_code(Path("code"), made, tmp_path)
    check(in_its_terminal(started[0][1], f"{showing}\r\nexit\r\n"))
    (batch := tmp_path / "both.bat").write_text(
        f"call activate.bat\ncall deactivate.bat\n{showing}\n"
    )
    after = subprocess.check_output(f'call "{batch}"', shell=True, cwd=made.prefix, text=True)
    assert ascii([str(temp), None, os.environ["PATH"]]) in after
    shutil.rmtree(home.root, ignore_errors=True)
