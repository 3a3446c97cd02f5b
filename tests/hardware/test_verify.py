import threading
from collections.abc import Callable
from dataclasses import dataclass

import pytest

from gpu_wizard.engine.run import Run
from gpu_wizard.engine.step import Step
from gpu_wizard.hardware.nvidia import card_test as gpu_check
from gpu_wizard.hardware.nvidia import device_query
from gpu_wizard.hardware.nvidia.cuda_api import ATTRIBUTES
from gpu_wizard.jobs.verifying import verification
from tests import machines
from tests.common import CATALOG
from tests.standins.drivers import H200, PEAK_BANDWIDTH, PEAK_FLOPS


def check_gpu(**options):
    with verification([], machines.linux(machines.RTX_4090), CATALOG) as run:
        run.execute(lambda _event: None, threading.Event(), **options)
    return run.tally.verification.check


def test_our_attribute_numbers_are_the_drivers():
    assert {name: H200["attributes"][name]["id"] for name in ATTRIBUTES} == ATTRIBUTES


def test_device_query_prints_the_drivers_values(driver, cli):
    driver(free_bytes=2**20)  # too full for the speed tests, which take seconds
    answer = cli("verify")
    lines = [" ".join(line.split()) for line in answer.out.splitlines()]
    assert answer.status == 0
    for expected in (
        'Device 0: "NVIDIA H200"',
        "Total amount of global memory: 143156 MBytes (150109880320 bytes)",
        "Multiprocessors x CUDA Cores/MP: 132 x 128 = 16896 CUDA Cores",
        "GPU Max Clock rate: 1980 MHz",
        "Max dimension size of a grid size (x,y,z): (2147483647, 65535, 65535)",
        "Device has ECC support: Enabled",
        "Run time limit on kernels: No",
        "Result = PASS",
    ):
        assert expected in lines


@pytest.mark.slow
def test_speeds_are_measured_against_theory(driver):
    (gpu,) = check_gpu().gpus
    assert (gpu.flops.theoretical, gpu.bandwidth.theoretical) == pytest.approx(
        (PEAK_FLOPS, PEAK_BANDWIDTH)
    )
    assert (gpu.flops.share, gpu.bandwidth.share) == pytest.approx((0.5, 0.5), rel=1e-3)
    assert gpu.upload.theoretical == pytest.approx(63e9, rel=1e-3)  # PCIe 5, 16 lanes


@pytest.mark.slow
def test_a_slow_card_with_little_memory_and_an_old_driver_passes(driver):
    driver(slower=2000, free_bytes=300 * 2**20, last_attribute=89, lanes=1)
    check = check_gpu()
    assert check.problem is None
    assert check.gpus[0].upload.theoretical is None  # a limit that was beaten is no limit
    assert check.gpus[0].bandwidth and check.gpus[0].flops.share < 0.001
    assert ("Supports Cooperative Kernel Launch", "N/A") in device_query.rows(check, check.gpus[0])


@pytest.mark.parametrize(("nvml", "share"), [("", 0.5), ("nvmlDeviceGetMaxClockInfo:3", None)])
def test_a_card_that_boosts_never_passes_its_limit(driver, monkeypatch, nvml, share):
    monkeypatch.setattr(gpu_check, "WATCHED_S", 0.01)
    driver(listed_khz=800_000, free_bytes=2**23, nvml=nvml)  # it runs at 990 MHz, of 1980
    (gpu,) = check_gpu(windowed=True).gpus
    assert (gpu.flops.share and round(gpu.flops.share, 3)) == share


def test_a_card_too_full_to_measure_still_passes(driver):
    driver(free_bytes=2**20)
    check = check_gpu()
    assert (check.problem, check.gpus[0].flops) == (None, None)


def test_every_card_is_tested(driver):
    driver(free_bytes=2**20)  # too full for the speed tests, which take seconds
    driver(gpus=2)
    check = check_gpu()
    assert [bool(gpu.kernel_seconds) for gpu in check.gpus] == [True, True]
    assert [gpu.number for gpu in check.gpus] == [1, 0]
    assert "(GPU1) -> NVIDIA H200 (GPU0) : Yes" in check.text


@pytest.mark.parametrize(
    ("behaviour", "cause"),
    [
        ({"cuda": "cuInit:100"}, "driver-not-loaded"),
        ({"cuda": "cuInit:34"}, "library-shadowed"),
        ({"cuda": "cuInit:803"}, "driver-library-mismatch"),
        ({"cuda": "cuLaunchKernel:719"}, "cuda-error"),
        ({"cuda": "cuCtxSynchronize:hang"}, "driver-hung"),
        ({"cuda": "cuModuleLoadData:crash"}, "driver-crashed"),
        ({"gpus": 0}, "driver-not-loaded"),
        ({"bit_flip": 1}, "gpu-wrong-result"),
    ],
)
def test_a_failure_is_named(driver, monkeypatch, behaviour, cause):
    monkeypatch.setattr(gpu_check, "DEADLINE_S", 3)
    driver(**behaviour)
    check = check_gpu()
    assert check.problem.cause == cause
    assert check.text.endswith("Result = FAIL")


def test_a_library_for_forward_compatibility_is_named(driver):
    driver(cuda="cuInit:804")
    assert "cuda-compat" in check_gpu().problem.remedy


def test_hidden_cards_are_told_from_missing_ones(driver, cli):
    answer = cli("verify", "--json", CUDA_VISIBLE_DEVICES="")
    assert (answer.status, answer.json["passed"]) == (1, False)
    assert answer.json["problem"]["cause"] == "cuda-visible-devices"
    assert "CUDA_ERROR_NO_DEVICE" in answer.json["problem"]["details"]


def test_a_variable_that_shows_the_first_card_is_not_blamed(driver, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0,1")
    driver(cuda="cuInit:100")
    assert check_gpu().problem.cause == "driver-not-loaded"


def test_having_nothing_to_verify_is_no_pass(cli, no_gpu, home):
    answer = cli("verify", "--json", *no_gpu)
    assert (answer.status, answer.json["passed"]) == (1, False)
    assert not home.root.exists()


@pytest.mark.parametrize("python", ["/no/such/python", "/bin/true"])
def test_a_path_that_is_no_python_is_bad_input(cli, python):
    answer = cli("verify", "--python", python)
    assert (answer.status, python in answer.err) == (2, True)


def check_after_a_head_start(driver, before, after, windowed=False):
    """The driver behaves in one way during the download, and in another at the step."""
    with verification([], machines.linux(machines.RTX_4090), CATALOG) as run:
        ahead = Doing(kind="download", title="", work=run.steps["verify:gpu"].get_ahead)
        after_it = Doing(kind="install", title="", work=lambda _context: driver(cuda=after))
        whole = Run([ahead, after_it, *run.steps.values()], run.home, run.network)
        driver(free_bytes=2**20, cuda=before)
        whole.execute(lambda _event: None, threading.Event(), windowed=windowed)
    return whole.tally.verification.check


@dataclass(frozen=True, kw_only=True)
class Doing(Step):
    work: Callable

    def run(self, context):
        self.work(context)


def test_a_card_that_passed_during_the_download_is_not_tested_again(driver):
    check = check_after_a_head_start(driver, before="", after="cuInit:100")
    assert (check.problem, check.gpus[0].name) == (None, "NVIDIA H200")


def test_a_card_that_failed_during_the_download_is_tested_again(driver):
    assert check_after_a_head_start(driver, before="cuInit:100", after="").problem is None


def test_a_window_tests_the_card_while_its_plot_is_shown(driver):
    assert check_after_a_head_start(driver, before="", after="cuInit:100", windowed=True).problem
