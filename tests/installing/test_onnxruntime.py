"""ONNX Runtime, really installed from PyPI."""

import re
import subprocess
import venv

import pytest

from gpu_wizard.base import resource
from tests import machines
from tests.term import output_of

pytestmark = pytest.mark.long

PROVIDERS = "import onnxruntime; print(onnxruntime.get_available_providers())"
LOADED = "import onnxruntime; print(open('/proc/self/maps').read())"


def probe(python, device):
    argv = [python, resource("probes", "probe.py"), "onnxruntime", device]
    return subprocess.run(argv, capture_output=True, text=True)


def test_for_the_cpu_it_passes_and_a_silent_fall_back_does_not(cli, no_gpu, home):
    answer = cli("install", "onnxruntime", "--yes", "--json", *no_gpu)
    assert answer.status == 0, answer.err
    assert answer.json["verification"]["frameworks"]["onnxruntime"]["device"] == "cpu"
    assert cli("list", "--json", *no_gpu).json["environments"]["onnxruntime"]["state"] == "ok"

    for device in ("cuda", "directml", "coreml"):  # it only warns, and computes the right result
        done = probe(home.envs / "onnxruntime/bin/python", device)
        assert done.returncode and "ran on CPUExecutionProvider" in done.stderr, done.stderr


@pytest.mark.parametrize(("card", "cuda"), [(machines.RTX_4090, 13), (machines.GTX_1060, 12)])
def test_for_cuda_it_finds_its_libraries_keeps_its_files_and_fails_without_a_card(
    cli, machine_file, home, card, cuda
):
    given, prefix = ("--machine", machine_file(machines.linux(card))), home.envs / "onnxruntime"
    python = prefix / "bin/python"
    # magika requires the CPU's package.
    answer = cli("install", "onnxruntime", "--with", "magika", "--yes", "--json", *given)
    assert answer.states["configure:onnxruntime"] == "done", answer.err
    result = answer.json["verification"]["frameworks"]["onnxruntime"]
    assert (answer.status, result["device"], result["passed"]) == (1, "cuda", False)

    loaded = output_of(python, "-c", LOADED)
    for library in (f"libcudart.so.{cuda}", f"libcublas.so.{cuda}", "libcudnn.so.9", "libcufft.so"):
        assert any(library in line and str(prefix) in line for line in loaded.splitlines()), library
    details = result["problem"]["details"]
    assert set(re.findall(r"(\S+): cannot open shared object", details)) <= {"libcuda.so.1"}
    assert "ran on CPUExecutionProvider" in details and "driver" in result["problem"]["cause"]

    pip = [python, "-m", "pip", "install"]
    output_of(*pip, "onnxruntime")
    for wanted in (["--upgrade", "onnxruntime"], ["--force-reinstall", "onnxruntime"]):
        subprocess.run([*pip, *wanted], capture_output=True)
        assert "CUDAExecutionProvider" in output_of(python, "-c", PROVIDERS), wanted
    assert subprocess.run([*pip, "onnxruntime==1.24.4"], capture_output=True).returncode
    assert "CUDAExecutionProvider" in output_of(python, "-c", PROVIDERS)


def test_the_doctor_sees_a_gpu_package_that_the_plain_one_has_overwritten(
    cli, machine_file, tmp_path
):
    venv.create(tmp_path / "own", with_pip=True)
    python = tmp_path / "own/bin/python"
    for package in ("onnxruntime-gpu==1.26.0", "onnxruntime==1.26.0"):
        output_of(python, "-m", "pip", "install", package)
    given = ("--machine", machine_file(machines.linux(machines.RTX_4090)))
    findings = cli("doctor", "--json", "--python", python, *given).json["findings"]
    (found,) = (one for one in findings if one["cause"] == "onnxruntime-cpu-only")
    assert found["fixable"] and "onnxruntime-gpu 1.26.0" in found["evidence"]
