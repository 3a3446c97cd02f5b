import itertools
import json
import re
import textwrap
from dataclasses import replace

import pytest

from gpu_wizard.base.errors import Problem
from gpu_wizard.base.text import MAX_FILE_BYTES
from gpu_wizard.explain import explain, explained
from gpu_wizard.explain.causes import all_causes
from gpu_wizard.explain.excerpt import MOST_LETTERS, lines_of
from gpu_wizard.explain.log import pattern
from gpu_wizard.model.machine import Machine
from tests import machines
from tests.common import CATALOG, DATA, decoded
from tests.machines import GTX_1060, RTX_4090, RTX_5090, linux, mac, windows

CASES = [json.loads(line) for line in (DATA / "logs.jsonl").read_text("utf-8").splitlines()]
each_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
NO_KERNEL = "RuntimeError: CUDA error: no kernel image is available for execution on the device"
NO_DRIVER = "RuntimeError: Found no NVIDIA driver on your system."


def first_cause(text, machine):
    machine = Machine(os=machine, gpus=None) if isinstance(machine, str) else machine
    return next((finding.cause for finding in explain(text, machine, CATALOG).findings), "none")


@each_case
def test_recorded_logs(case):
    assert first_cause(case["log"], case["os"]) in (case["cause"], *case["also_ok"])


@each_case
def test_the_form_of_a_log_does_not_matter(case):
    log = case["log"]
    forms = {
        "utf-16": log.replace("\n", "\r\n").encode("utf-16"),
        "utf-16 with no mark": log.encode("utf-16-le"),
        "gbk": f"错误：\n{log}".encode("gbk", "replace"),
        "colours": re.sub(r"(\w+:)", "\x1b[1;31m\\1\x1b[0m", log).encode(),
        "wrapped at words": "\n".join(
            textwrap.fill(line, 40) for line in log.splitlines()
        ).encode(),
        "cut at column 37": re.sub("(.{37})", "\\1\r\n", log).encode(),
    }
    expected = first_cause(log, case["os"])
    assert {
        name: first_cause(decoded(data), case["os"]) for name, data in forms.items()
    } == dict.fromkeys(forms, expected)


@pytest.mark.slow
def test_an_error_is_found_in_five_megabytes_with_its_line(cli, no_gpu, tmp_path):
    noise = "".join(
        f"epoch {number}: loss 0.{number}, cuda memory fine\n" for number in range(60_000)
    )
    line = "RuntimeError: operator torchvision::nms does not exist"
    (tmp_path / "log").write_text(
        f"{noise}TF-TRT Warning: Could not find TensorRT\n{line}\n{noise.upper()}", "utf-16"
    )
    (finding,) = cli("explain", tmp_path / "log", "--json", *no_gpu).json["findings"]
    assert (finding["cause"], finding["evidence"]) == ("torchvision-mismatch", line)


@pytest.fixture(scope="module")
def chatter():
    """Lines that all differ, and not only in their numbers."""
    words = ("".join(letters) for letters in itertools.product("bdhjkqwxz", repeat=5))
    return "".join(f"step {word} done\n" for word in itertools.islice(words, 15_000))


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES[::15], ids=lambda case: case["id"])
def test_an_error_is_found_in_the_middle_of_a_log_that_is_cut(case, chatter):
    log = f"{chatter}{case['log']}\n{chatter.replace('step', 'part')}"
    assert len(log) > MOST_LETTERS
    assert first_cause(log, case["os"]) == first_cause(case["log"], case["os"])


@pytest.mark.parametrize("unit", ["error ", "cuda error no version {}\n", "{}\r", "找不到{}"])
def test_the_rules_never_see_more_than_the_limit(unit, chatter):
    log = "".join(unit.format(word) for word in chatter.split()) * 8
    assert sum(map(len, lines_of(log))) <= MOST_LETTERS


def test_past_the_limit_the_refusal_names_it(cli, no_gpu):
    answer = cli("explain", *no_gpu, stdin=b"x" * (MAX_FILE_BYTES + 1))
    assert (answer.status, "32 MiB" in answer.err) == (2, True)


def test_every_signature_is_bounded_and_so_linear():
    for cause in all_causes():
        for signature in (*cause.sure, *cause.likely, *cause.possible, *cause.missing):
            bare = re.sub(r"\\.|\[[^\]]*\]", "x", pattern(signature).pattern)
            assert not re.search(r"[*+]|,\}|\)\{", bare), signature


def test_every_recorded_cause_has_advice():
    assert {case["cause"] for case in CASES} - {"none"} <= {cause.id for cause in all_causes()}


@pytest.mark.parametrize(
    ("log", "machine", "cause"),
    [
        (NO_KERNEL, linux(GTX_1060), "gpu-too-old"),
        (NO_KERNEL, linux(RTX_5090), "gpu-too-new"),
        (f"Using GeForce GTX 960M\n{NO_KERNEL}", "windows", "gpu-too-old"),
        (NO_DRIVER, linux(), "no-nvidia-gpu"),
        (NO_DRIVER, linux(RTX_4090, driver=None), "driver-missing"),
        (
            NO_DRIVER,
            linux(RTX_4090, driver=None, driver_fault="driver-not-loaded"),
            "driver-not-loaded",
        ),
        (NO_DRIVER, linux(container=True), "container-no-gpu"),
        ("RuntimeError: No CUDA GPUs are available", linux(RTX_4090), "cuda-visible-devices"),
        ("Torch not compiled with CUDA enabled", windows(RTX_4090), "torch-cpu-only"),
        ("Torch not compiled with CUDA enabled", windows(), "no-nvidia-gpu"),
        ("Torch not compiled with CUDA enabled", mac(), "mac-no-cuda"),
        (
            'CUDAdrv.jl has not been built, please run Pkg.build("CUDAdrv")',
            "windows",
            "julia-old-packages",
        ),
        (
            "ERROR: LoadError: InitError(mod=:MbedTLS, error=ErrorException",
            "windows",
            "julia-old-packages",
        ),
        (
            "On Windows, creating file symlinks requires Administrator privileges",
            "windows",
            "harmless",
        ),
        (
            "Could not find TensorRT\nTraceback (most recent call last):\nKeyError: 'x'",
            "linux",
            "none",
        ),
        ("", "linux", "none"),
    ],
)
def test_the_machine_and_the_context_decide(log, machine, cause):
    assert first_cause(log, machine) == cause


@pytest.mark.parametrize(
    ("prompt", "machine", "command"),
    [
        ("(base) PS C:\\work> python a.py", windows(), '$env:TI_ENABLE_CUDA = "0"'),
        ("C:\\work>python a.py", windows(), 'set "TI_ENABLE_CUDA=0"'),
        ("$ python a.py", linux(), "export TI_ENABLE_CUDA=0"),
    ],
)
def test_the_fix_is_spelled_for_the_shell(prompt, machine, command):
    assert (
        explain(f"{prompt}\nFunction cuImportExternalMemory not found", machine, CATALOG)
        .findings[0]
        .fix.endswith(command)
    )


def test_our_own_failures_get_a_cause_and_keep_their_details():
    raw = Problem(
        "step-failed", "It failed.", details="error: No space left on device (os error 28)"
    )
    assert replace(explained(raw, linux(), CATALOG), message="", remedy="") == Problem(
        "no-disk-space", "", "", raw.details
    )


@pytest.mark.parametrize(
    ("details", "cause"),
    [("DLL load failed: not found", "vc-runtime-missing"), ("bad version error", "probe-failed")],
)
def test_our_own_failures_get_only_guesses_about_the_computer(details, cause):
    problem = explained(Problem("probe-failed", "It failed.", details=details), windows(), CATALOG)
    assert (problem.cause, "Possibly" in problem.message) == (cause, cause != "probe-failed")


@pytest.mark.parametrize(
    "details",
    [
        "libcuda.so lib not found.\nRuntimeError: Arch=[<Arch.cuda: 3>] is not supported",
        "RuntimeError: No CUDA GPUs are available",
    ],
)
def test_our_own_failures_are_not_blamed_on_a_variable_that_is_unset(details, monkeypatch):
    raw, machine = Problem("probe-failed", "It failed.", details=details), linux(machines.RTX_4090)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3")
    assert explained(raw, machine, CATALOG).cause == "cuda-visible-devices"
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES")
    assert explained(raw, machine, CATALOG).cause == "probe-failed"
    # A pasted log may come from a terminal where it is set.
    assert explain(details, machine, CATALOG).findings[0].cause == "cuda-visible-devices"


def test_a_failed_nvidia_smi_is_never_blamed_on_hidden_cards(cli, machine_file):
    log = b"NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver."
    machine = machine_file(machines.linux(machines.RTX_4090))
    findings = cli("explain", "--json", "--machine", machine, stdin=log).json["findings"]
    assert findings[0]["cause"] == "driver-not-loaded"
