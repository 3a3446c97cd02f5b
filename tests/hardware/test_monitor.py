import math
import os
import pty
import signal
import subprocess
import sys
import venv

import pytest

from gpu_wizard.base import WizardError
from gpu_wizard.cli.commands.monitor import sparkline
from gpu_wizard.hardware import gpu_users, sensors
from gpu_wizard.jobs.monitoring import HEAT, MEMORY, POWER, Trace
from gpu_wizard.model.readings import Reading


@pytest.fixture
def training(tmp_path, driver):
    """Starts a program from a venv, and has the stand-in driver list it."""
    running = []

    def start(folder="paper", script="train.py", command=None):
        venv.create(tmp_path / folder, symlinks=True)
        (tmp_path / script).write_text("print(flush=True); input()")
        argv = [command or tmp_path / folder / "bin/python", "-u", script, "--token", "secret"]
        variables = os.environ | {"PATH": f"{tmp_path / folder}/bin:{os.environ['PATH']}"}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        running.append(subprocess.Popen(argv, cwd=tmp_path, env=variables, **pipes))
        running[-1].stdout.readline()
        driver(pid=running[-1].pid)
        return running[-1].pid

    yield start
    for program in running:
        program.communicate(b"\n")


def test_one_reading_as_json(cli, driver, training):
    pid = training()
    driver(load=91, gpus=2)
    first, second = cli("monitor", "--once", "--json").json["gpus"]
    assert first["name"] == second["name"] == "NVIDIA H200"
    (program,) = first.pop("processes")
    assert first == {
        "name": "NVIDIA H200",
        "vendor": "nvidia",
        "pci_id": None,
        "slot": None,
        "integrated": False,
        "asleep": False,
        "utilization": 91,
        "memory_used_bytes": 644939776,
        "memory_bytes": 150754820096,
        "temperature": 35,
        "temperature_limit": 87,
        "power_watts": 79.1,
        "power_limit_watts": 700,
        "slowed_by": None,
    }
    assert program.pop("running_seconds") < 600
    named = {"pid": pid, "name": "python train.py", "environment": "paper"}
    assert program == named | {"memory_bytes": 2**30}


@pytest.mark.parametrize(
    ("folder", "command", "environment"),
    [("课程", "python", "课程"), ("paper/.venv", "paper/.venv/bin/python", "paper/.venv")],
)
def test_the_environment_is_found_however_it_was_started(training, folder, command, environment):
    training(folder, command=command)
    assert sensors.read_once()[0].processes[0].environment == environment


@pytest.mark.parametrize(
    ("command", "title"),
    [
        ("/a/python3.12 -X dev -u /b/train.py --key 1", "python3.12 train.py"),
        ("python -m ipykernel_launcher -f x.json", "python -m ipykernel_launcher"),
        ("python -c secret", "python"),
        ("/opt/chrome --type=gpu-process", ""),
    ],
)
def test_a_program_is_named_by_its_script_and_nothing_more(command, title):
    assert gpu_users.title(command.split()) == title


def test_a_programs_name_stays_text(cli, training):
    training(script="[red]\x1b[2J.py")
    assert "python [red]?[2J.py" in cli("monitor", "--once").out


def test_a_program_that_cannot_be_seen_and_tells_no_memory(cli, driver):
    driver(pid=2**22 + 1, pid_bytes=-1)  # as from a container, and as on Windows
    (program,) = sensors.read_once()[0].processes
    assert (program.name, program.memory_bytes) == (None, None)
    assert "Unknown program" in cli("monitor").out


@pytest.mark.parametrize(
    ("behaviour", "field"),
    [
        ({"load": 4294967295}, "utilization"),
        ({"degrees": 0}, "temperature"),
        ({"degrees": 511}, "temperature"),
        ({"milliwatts": 1_500_000}, "power_watts"),
        ({"nvml": "nvmlDeviceGetPowerUsage:3"}, "power_watts"),
        ({"nvml": "nvmlDeviceGetComputeRunningProcesses_v3:3"}, "processes"),
    ],
)
def test_an_impossible_or_absent_reading_is_missing_alone(driver, behaviour, field):
    driver(**behaviour)
    (reading,) = sensors.read_once()
    missing = {name for name, value in vars(reading).items() if value is None}
    assert missing == {field, "slowed_by", "pci_id", "slot"}


@pytest.mark.parametrize("limit", [115, None, 0])
def test_a_laptops_impossible_power_is_dropped_with_or_without_a_limit(limit):
    readings = (
        Reading(name="", power_watts=watts, power_limit_watts=limit) for watts in (590, 140)
    )
    assert [reading.believable().power_watts for reading in readings] == [None, 140]


@pytest.mark.parametrize(
    ("reasons", "load", "cause"),
    [(0x48, 90, "heat"), (0x88, 90, "power-supply"), (4, 90, "power-limit"), (0x24, 0, None)],
)
def test_the_gravest_slowdown_is_named_unless_the_card_is_idle(driver, reasons, load, cause):
    driver(reasons=reasons, load=load)
    assert sensors.read_once()[0].slowed_by == cause


@pytest.mark.parametrize(("fault", "cause"), [("hang", "driver-hung"), ("crash", "driver-crashed")])
def test_a_broken_driver_is_named(driver, monkeypatch, fault, cause):
    monkeypatch.setattr(sensors, "SILENCE_S", 1 if fault == "hang" else 60)
    driver(nvml=f"nvmlDeviceGetPowerUsage:{fault}")
    with pytest.raises(WizardError) as raised:
        sensors.read_once()
    assert raised.value.problem.cause == cause


def test_no_card_is_an_empty_list(cli, driver):
    driver(nvml="nvmlInitWithFlags:9")
    assert cli("monitor", "--once", "--json").json == {"gpus": []}
    assert "No graphics card" in cli("monitor").out


@pytest.mark.parametrize("flag", ["--interval=0", "--interval=nan", "--minutes=61"])
def test_a_bad_span_or_interval_is_refused(cli, flag):
    assert cli("monitor", flag).status == 2


def test_in_a_terminal_it_runs_until_ctrl_c(driver):
    driver(load=100, reasons=0x20)
    screen, line = pty.openpty()
    argv = [sys.executable, "-m", "gpu_wizard", "monitor", "--interval", "0.1"]
    variables = os.environ | {"TERM": "xterm", "PYTHONUTF8": "1"}
    with subprocess.Popen(argv, stdout=line, env=variables) as monitor:
        os.close(line)
        shown = b""
        while shown.count(b"Ctrl+C") < 3:
            shown += os.read(screen, 4096)
        monitor.send_signal(signal.SIGINT)
        with pytest.raises(OSError):  # the terminal closes with the program
            while os.read(screen, 4096):
                pass
    os.close(screen)
    assert monitor.returncode == 0
    assert all(text in shown.decode(errors="ignore") for text in ("█", "Slowed by heat", "700 W"))


def test_a_scale_ends_at_the_cards_limit_and_not_at_the_peak():
    idle = Reading(name="", power_watts=12, power_limit_watts=115, temperature_limit=105)
    trace = Trace(60)
    trace.add(0, 12)
    assert (POWER.top(idle, trace), HEAT.top(idle, trace), POWER.text(idle)) == (
        115,
        105,
        "12 of 115 W",
    )
    assert POWER.top(Reading(name=""), trace) >= 24
    assert MEMORY.text(idle) == "—"


def test_a_trace_averages_and_never_grows():
    trace = Trace(3600)
    for second in range(36_000):
        trace.add(second, second % 2 * 100)
    assert len(trace.times) <= 302 and trace.times[0] >= 36_000 - 3613
    assert set(trace.values) == {50}


def test_time_without_readings_is_a_gap_and_not_a_line():
    trace = Trace(60)
    for second, value in [*((at, 100) for at in range(20)), (20, None), (57, 0), (59, 0)]:
        trace.add(second, value)
    assert sum(map(math.isnan, trace.values)) == 2
    assert sparkline(trace, 59, 100, 6, "_#") == "##   _"
