"""The sensors of AMD, Intel and Apple GPUs, on sysfs trees and on ioreg's output."""

import itertools
import os

import psutil
import pytest

from gpu_wizard.hardware import drm, ioreg, macos, sensors
from gpu_wizard.hardware.amd.vendor import Amd
from gpu_wizard.hardware.apple import Apple
from gpu_wizard.hardware.intel.vendor import Intel
from gpu_wizard.hardware.sensor_child import Cards
from gpu_wizard.jobs import monitoring
from gpu_wizard.model.readings import Program, Reading
from tests.standins import gpus
from tests.standins.gpus import GIB


@pytest.fixture
def computer(tmp_path):
    return gpus.Computer(tmp_path / "root")


@pytest.fixture
def clock(monkeypatch):
    """Set `clock[0]` to the time in seconds."""
    now = [100.0]
    monkeypatch.setattr(drm.time, "monotonic", lambda: now[0])
    return now


def figures(reading):
    names = ("utilization", "memory_used_bytes", "memory_bytes", "temperature", "power_watts")
    return tuple(getattr(reading, name) for name in names)


def test_a_radeon_and_the_gpu_inside_a_ryzen(computer):
    computer.radeon(), computer.ryzen()
    inside, card = Amd(computer.root).readings()
    assert "RX 7900 XTX" in card.name and (card.slot, card.integrated) == ("0000:03:00.0", False)
    assert (*figures(card), card.power_limit_watts) == (97, 5 * GIB, 24 * GIB, 61, 287, 327)
    assert inside.integrated and figures(inside) == (4, 1.25 * GIB, 8.5 * GIB, 44, 9.1)


@pytest.mark.parametrize("text", ["", "N/A", "\0\xff", "1 2"])
def test_a_file_that_says_nothing_leaves_one_gap(computer, text):
    computer.write(computer.radeon(), {"device/gpu_busy_percent": text})
    assert figures(*Amd(computer.root).readings()) == (None, 5 * GIB, 24 * GIB, 61, 287)


def test_a_sleeping_card_is_not_woken(computer, monkeypatch):
    computer.write(computer.radeon(), {"device/power/runtime_status": "suspended"})
    vendor, opened, read = Amd(computer.root), [], drm.read_or_empty
    vendor.readings()
    monkeypatch.setattr(drm, "read_or_empty", lambda path: opened.append(path.name) or read(path))
    (card,) = vendor.readings()
    assert card.asleep and set(figures(card)) == {None} and opened == ["runtime_status"]
    assert "asleep" in monitoring.why_no_programs(card)


def test_an_arcs_load_and_power_are_the_rise_of_its_counters(computer, clock):
    folder, vendor = computer.arc(), Intel(computer.root)
    vendor.readings()
    clock[0] += 2
    computer.write(folder, {"gt/gt0/rc6_residency_ms": 5500, "H/energy1_input": 10**9 + 3 * 10**8})
    (card,) = vendor.readings()
    assert (*figures(card), card.power_limit_watts) == (75, None, None, 58, 150, 190)

    clock[0] += 2  # the driver was loaded again, and counts from nought
    computer.write(folder, {"gt/gt0/rc6_residency_ms": 3, "H/energy1_input": 7})
    assert figures(*vendor.readings()) == (None, None, None, 58, None)


def test_intels_newer_driver_has_other_files(computer, clock):
    idle = "device/tile0/gt0/gtidle/idle_residency_ms"
    files = {idle: 0, "H/temp2_input": 49000, "H/temp3_input": 70000, "H/energy2_input": 0}
    folder, vendor = computer.card("xe", "8086:e20b", "0000:05:00.0", files), Intel(computer.root)
    vendor.readings()
    clock[0] += 1
    computer.write(folder, {idle: 100, "H/energy2_input": 42 * 10**6})
    assert figures(*vendor.readings()) == (90, None, None, 49, 42)


def test_a_gpu_that_never_rests_does_not_seem_fully_loaded(computer, clock):
    computer.write(computer.arc(), {"gt/gt0/rc6_enable": 0})
    vendor = Intel(computer.root)
    vendor.readings()
    clock[0] += 1
    assert vendor.readings()[0].utilization is None


def test_each_program_counts_once_with_its_memory_on_the_card(computer):
    card, other = computer.radeon(), computer.arc()
    held = {"client-id": 7, "memory-vram": "2097152 KiB", "memory-gtt": "1024 KiB"}
    computer.opens(41, 5, card, held)
    computer.opens(41, 6, card, held)
    computer.opens(
        41, 7, card, {"client-id": 8, "resident-vram": "1024 MiB", "total-vram": "9 MiB"}
    )
    computer.opens(52, 3, card, {"client-id": 9})
    computer.opens(63, 3, other, {"client-id": 1, "resident-local0": "512 MiB"})
    (radeon,), (arc,) = Amd(computer.root).readings(), Intel(computer.root).readings()
    assert radeon.processes == (Program(pid=41, memory_bytes=3 * GIB), Program(pid=52))
    assert (arc.processes[0].pid, arc.memory_used_bytes) == (63, GIB // 2)


@pytest.mark.parametrize(
    ("devices", "expected"),
    [
        ((), ["1002:744c"]),
        (("rocm",), ["1002:744c", "1002:15bf"]),
        (("xpu",), ["8086:46a6"]),
        (("vulkan",), ["1002:744c", "1002:15bf", "8086:46a6"]),
    ],
)
def test_an_integrated_gpu_is_shown_beside_a_card_only_when_it_matters(computer, devices, expected):
    computer.radeon(), computer.ryzen(), computer.iris()
    found = Cards([Amd(computer.root), Intel(computer.root)], devices).read()
    assert [reading.pci_id for reading in found] == expected


def test_the_real_child_reads_them_and_names_the_programs(computer, monkeypatch):
    computer.opens(os.getpid(), 5, computer.radeon(), {"client-id": 7, "memory-vram": "1 MiB"})
    computer.watched_by_the_sensors(monkeypatch)
    (card,) = sensors.read_once()
    assert (card.vendor, card.utilization) == ("amd", 97) and "python" in card.processes[0].name


def test_the_plot_follows_the_card_that_is_tested():
    readings = [
        Reading(name="GeForce", vendor="nvidia"),
        Reading(name="Radeon", vendor="amd", pci_id="1002:744c", slot="0000:03:00.0"),
        Reading(name="Radeon", vendor="amd", pci_id="1002:744c", slot="0000:07:00.0"),
        Reading(name="780M", vendor="amd", pci_id="1002:15bf"),
    ]
    known = ({}, {"pci_id": "1002:15bf"}, {"pci_id": "1002:744c", "slot": "0000:07:00.0"})
    assert [monitoring.Tested(vendor="amd", **it).among(readings) for it in known] == [1, 3, 2]


@pytest.fixture
def mac(computer, monkeypatch):
    def read(output, displays=gpus.APPLE_SILICON_DISPLAYS):
        monkeypatch.setattr(ioreg, "PROGRAM", computer.mac(output))
        monkeypatch.setattr(macos, "_displays", lambda: displays)
        ioreg._listed.cache_clear()
        return Apple().readings()

    return read


def test_apples_own_chip(mac):
    (chip,) = mac(gpus.APPLE_SILICON)
    assert (chip.name, chip.integrated) == ("Apple M2", True)
    assert figures(chip) == (88, 1.5 * GIB, psutil.virtual_memory().total, None, None)
    assert Apple().properties().items() >= {"name": "Apple M2", "cores": 10}.items()


# Recorded by their owners on an M5 Max, an M5 Pro and an M4 Pro, and published in their projects.
@pytest.mark.parametrize(
    ("percent", "used", "allocated"),
    [(87, 54969483264, None), (0, 1125154816, 4014014464), (42, 409272320, 4999675904)],
)
def test_recorded_statistics_in_any_order(mac, percent, used, allocated):
    pairs = [
        f'"Device Utilization %"={percent}',
        f'"In use system memory"={used}',
        '"In use system memory (driver)"=0',
        f'"Alloc system memory"={allocated}' if allocated else '"Renderer Utilization %"=8',
    ]
    head = "+-o AGXAcceleratorG17X  <class AGXAcceleratorG17X>\n    {\n"
    for order in itertools.permutations(pairs):
        (chip,) = mac(f'{head}      "PerformanceStatistics" = {{{",".join(order)}}}\n    }}\n')
        assert figures(chip)[:2] == (percent, used)


def test_an_intel_mac_with_a_radeon(mac):
    inside, card = mac(gpus.INTEL_MAC, gpus.INTEL_MAC_DISPLAYS)
    assert (inside.name, inside.integrated, inside.utilization) == (
        "Intel UHD Graphics 630",
        True,
        3,
    )
    assert (card.name, *figures(card)) == ("AMD Radeon Pro 5500M", 73, GIB, 4 * GIB, 66, 41)
    assert Apple().properties()["name"] == card.name


@pytest.mark.parametrize("output", ["", "+-o AppleParavirtGPU  <class AppleParavirtGPU>\n"])
def test_a_mac_with_no_statistics_has_no_readings(mac, output):
    assert mac(output) == []
