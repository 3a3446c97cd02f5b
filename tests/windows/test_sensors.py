"""Windows' own sensors, through a stand-in library and through the system's."""

import ctypes
from functools import cache

import pytest

from gpu_wizard.hardware import sensor_child
from gpu_wizard.hardware.vendors import VENDORS
from gpu_wizard.hardware.wddm import adapters, cards
from gpu_wizard.hardware.wddm.counters import Counters
from gpu_wizard.model.makers import AMD, INTEL
from gpu_wizard.model.readings import Program, Reading
from tests.windows.conftest import STANDINS

GIB = 2**30


@pytest.fixture
def laptop(wine, monkeypatch):
    """Gives the stand-in's variables by name."""
    library = ctypes.WinDLL(str(STANDINS / "wddm.dll"))
    monkeypatch.setattr(adapters, "library", lambda _name: library)
    monkeypatch.setattr(cards, "_cards", cache(cards._cards.__wrapped__))

    def variable(name):
        return ctypes.c_int.in_dll(library, name)

    for name in ("arc_is_idle", "has_no_counters", "temperatures_asked"):
        variable(name).value = 0
    return variable


def test_a_card_shows_its_busiest_engine_and_its_own_memory(laptop):
    assert cards.readings(INTEL) == [
        Reading(
            name="Intel(R) Arc(TM) A770M",
            pci_id="8086:5690",
            utilization=91,
            memory_used_bytes=5 * GIB,
            memory_bytes=16 * GIB,
            temperature=67.5,
            processes=(Program(pid=800, memory_bytes=3 * GIB),),
        )
    ]
    assert laptop("objects_held").value == 0


def test_an_integrated_gpu_counts_the_shared_memory_and_is_listed_once(laptop):
    (radeon,) = cards.readings(AMD)
    assert (radeon.integrated, radeon.utilization, radeon.temperature) == (True, 6, None)
    assert (radeon.memory_used_bytes, radeon.memory_bytes) == (3 * GIB, 18 * GIB)
    assert radeon.processes == (Program(pid=700, memory_bytes=GIB // 2),)


def test_the_monitor_shows_the_card_and_a_test_can_ask_for_the_other(laptop):
    def vendors(*devices):
        return [one.vendor for one in sensor_child.Cards(VENDORS[1:], devices).read()]

    assert [vendors(), vendors("rocm"), vendors("directml")] == [
        ["intel"],
        ["amd"],
        ["intel", "amd"],
    ]


def test_an_idle_card_beside_another_is_not_asked_anything(laptop):
    laptop("arc_is_idle").value = 1
    (arc,) = cards.readings(INTEL)
    assert (arc.utilization, arc.temperature, laptop("temperatures_asked").value) == (0, None, 0)


def test_without_the_counters_there_are_gaps(laptop):
    laptop("has_no_counters").value = 1
    (arc,) = cards.readings(INTEL)
    assert (arc.utilization, arc.memory_used_bytes, arc.processes) == (None, None, None)


def test_without_dxcore_little_memory_means_integrated(laptop, monkeypatch):
    standin = adapters.library
    monkeypatch.setattr(
        adapters,
        "library",
        lambda name: ctypes.WinDLL("absent") if name == "dxcore" else standin(name),
    )
    monkeypatch.setattr(adapters, "_SMALLEST_CARD_BYTES", 5 * GIB)
    assert [one.integrated for one in adapters.adapters()] == [True, False, True]


def test_the_systems_own_libraries_take_these_calls():
    listed = adapters.adapters()
    assert all(one.name and len(one.pci_id) >= 9 for one in listed)
    absent = adapters.Adapter("", "", (0xDEAD, 0xBEEF), 0, 0, False)
    assert adapters.temperature(absent) is None
    assert Counters([r"\No Such(*)\Counter"]).collect() == {r"\No Such(*)\Counter": []}
