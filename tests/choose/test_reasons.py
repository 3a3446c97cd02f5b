"""The reasons describe the right build, and leave no surprise unexplained."""

import msgspec
import pytest

from gpu_wizard.base.versions import numbers
from gpu_wizard.model.machine import Gpu, Machine
from tests.choose.test_choose import CASES, ask
from tests.common import CATALOG, said
from tests.machines import RTX_4090, RTX_5090, linux, mac, windows


def chosen(machine, word, **options):
    (selection,) = ask(machine, word, **options).selections
    return selection


@pytest.mark.parametrize(
    ("machine", "word", "installed", "blamed", "why"),
    [
        (windows(RTX_5090), "tensorflow", "2.22.0", "TensorFlow 2.10.1", "cuDNN 8.1"),
        (
            linux(Gpu("GTX 680", cc="3.0"), driver="470.256.02"),
            "torch",
            "2.10.0",
            "PyTorch 2.16.0",
            "GTX 680",
        ),
    ],
)
def test_an_obstacle_names_the_release_that_has_it(machine, word, installed, blamed, why):
    selection = chosen(machine, word)
    assert (selection.build.version, selection.device) == (installed, "cpu")
    cause = said(selection.reasons, "cause")
    assert cause.startswith(f"The GPU version of {blamed} ") and why in cause


@pytest.mark.parametrize(
    ("machine", "word", "supported", "cuda"),
    [
        (linux(RTX_4090, driver_cuda="13.0"), "torch", "13.0", "13.2"),
        (windows(RTX_4090), "torch", "13.0", "13.2"),  # from the catalog
        (linux(RTX_4090, driver="565.77", driver_cuda="12.7"), "cupy", "12.7", "12.9"),
        (linux(RTX_4090, driver="440.100", driver_cuda="10.2"), "torch", "13.0", "13.2"),  # updated
    ],
)
def test_a_cuda_that_is_newer_than_the_drivers_is_explained(machine, word, supported, cuda):
    note = said(chosen(machine, word).reasons, "note")
    assert f"CUDA up to {supported}, but it can also run this CUDA {cuda} version" in note


@pytest.mark.parametrize(
    ("machine", "word"),
    [
        (linux(RTX_4090, driver="595.45.04", driver_cuda="13.2"), "torch"),
        (linux(RTX_4090, driver="595.45.04"), "torch"),
        (linux(RTX_4090, driver_cuda="13.0"), "tensorflow"),
        (linux(RTX_4090, driver_cuda="13.0"), "taichi"),
    ],
)
def test_a_cuda_that_the_driver_lists_needs_no_explanation(machine, word):
    assert "CUDA up to" not in said(chosen(machine, word).reasons)


@pytest.mark.parametrize(
    ("machine", "word", "why"),
    [
        (
            linux(),
            "torch",
            "conda-forge), so the wizard only installs it if you ask for torch==2.16.0",
        ),
        (mac(arch="x86_64"), "torch", "no newer CPU version"),
        (mac(), "tensorflow", "no newer Metal version"),
        (linux(RTX_4090), "toolkit", "newest toolkit that the driver fully supports"),
    ],
)
def test_an_older_release_says_why(machine, word, why):
    assert why in said(chosen(machine, word).reasons, "note")


def test_the_newest_release_and_one_that_was_asked_for_need_no_excuse():
    assert not said(chosen(windows(), "torch").reasons, "note")
    assert not said(chosen(linux(), "torch==2.10").reasons, "note")


@pytest.mark.parametrize("name", CATALOG.frameworks)
def test_no_recorded_machine_gets_an_older_release_without_a_reason(name):
    newest = max((build.version for build in CATALOG.builds(name)), key=numbers)
    reasons = ("Why not", "knows of no newer", "the newest toolkit", "is the last version")
    for case in CASES:
        selection = chosen(msgspec.convert(case["machine"], Machine), name)
        if selection.build and selection.build.version != newest:
            assert any(why in said(selection.reasons) for why in reasons), case["id"]


def test_a_release_that_pypi_has_for_other_computers_is_not_said_to_be_absent():
    cause = said(chosen(linux(), "torch==1.13", registries_only=True).reasons, "cause")
    assert "For this computer" in cause and "not on PyPI" not in cause
