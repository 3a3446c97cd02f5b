import os
import subprocess
from pathlib import Path

import pytest

from gpu_wizard.base import files
from gpu_wizard.base.edits import write_atomically
from tests import machines
from tests.standins import indexes
from tests.windows.conftest import CARD_DRIVER, set_values


def test_setupapi_finds_a_card_with_or_without_a_driver(card, cli):
    machine = cli("detect", "--json").json
    assert (machine["os"], machine["driver"]) == ("windows", None)
    assert {
        "name": "NVIDIA GPU 10de:2684",
        "pci_id": "10de:2684",
        "cc": "8.9",
        "memory_bytes": None,
        "target": None,
        "driver": None,
    } in machine["gpus"]
    set_values(CARD_DRIVER, DriverVersion="32.0.15.6094")
    assert cli("detect", "--json").json["driver"] == "560.94"


def test_device_query_through_nvcuda(driver, cli):
    answer = cli("verify")
    assert answer.status == 0, answer.err
    assert "WDDM" in answer.out and "Result = PASS" in answer.out


def test_pytorch_for_the_cpu_passes_and_relabelled_as_cuda_fails(
    cli, serve, machine_file, home, tmp_path
):
    on_cpu = cli(
        "install", "torch", "--yes", "--json", "--machine", machine_file(machines.windows())
    )
    assert on_cpu.status == 0, on_cpu.err

    wheels = {}
    for pattern in ("*/torch-*.whl", "*/torchvision-*.whl"):
        wheels |= indexes.relabelled(next(home.files.glob(pattern)), "cu132", tmp_path)
    index = serve(indexes.pytorch_index("cu132", wheels))
    gaming = machine_file(machines.windows(machines.RTX_4090))
    assert cli("uninstall", "torch").status == 0  # or the failed change would be taken back
    answer = cli(
        "install",
        "torch",
        "-y",
        "--json",
        "--machine",
        gaming,
        "--source",
        f"pytorch={index.url}/whl",
    )
    assert (answer.states["configure:torch"], answer.states["verify:torch"]) == (
        "done",
        "failed",
    ), answer.err
    assert (
        "not compiled with CUDA"
        in answer.json["verification"]["frameworks"]["torch"]["problem"]["details"]
    )

    frozen = subprocess.run(
        "call activate.bat & python -m pip freeze",
        shell=True,
        cwd=home.envs / "torch",
        capture_output=True,
    )
    assert b"torch==2.16.0+cu132" in frozen.stdout, frozen
    assert cli("uninstall", "--yes").status == 0
    assert not home.root.exists()


def test_the_toolkit_is_unpacked_from_nvidias_archives(cli, serve, machine_file, home):
    names = (
        "cuda_nvcc",
        "cuda_cudart",
        "cuda_nvrtc",
        "libcublas",
        "libcusolver",
        "libcusparse",
        "libcurand",
    )
    server = serve(
        indexes.nvidia_redist(
            "cuda", "12.9.1", "windows-x86_64", {x: {f"include/{x}.h": ""} for x in names}
        )
        | indexes.nvidia_redist(
            "cudnn", "9.10.2", "windows-x86_64", {"cudnn": {"include/cudnn.h": ""}}, "cuda12"
        )
    )
    machine = machine_file(machines.windows(machines.GTX_1060))
    answer = cli(
        "install",
        "toolkit",
        "-y",
        "--json",
        "--machine",
        machine,
        "--source",
        f"nvidia={server.url}",
    )
    assert (answer.states["configure:toolkit"], answer.states["verify:toolkit"]) == (
        "done",
        "failed",
    ), answer.err
    code = "import os; print(len(os.listdir(os.environ['CUDA_HOME'] + '/include')))"
    assert subprocess.check_output([home.envs / "toolkit/python.exe", "-c", code]).strip() == b"8"


@pytest.mark.skipif("GPU_WIZARD_TEST_FILES" not in os.environ, reason="wine.py makes the pack")
def test_a_pack_made_on_linux_installs_with_no_network(cli, machine_file):
    pack = Path(os.environ["GPU_WIZARD_TEST_FILES"], "pack")
    machine = machine_file(machines.windows())
    nowhere = "--proxy=http://127.0.0.1:9"
    answer = cli("install", "--from", pack, "-y", "--json", "--machine", machine, nowhere)
    assert (answer.status, answer.json["downloaded_bytes"]) == (0, 0), answer.err


def test_removal_reaches_deep_paths(tmp_path):
    deep = files.unlimited(tmp_path / "cache" / ("folder" * 20) / ("folder" * 20) / "file")
    write_atomically(deep, "")
    assert len(str(deep)) > 260 and str(deep).startswith("\\\\?\\")
    files.remove(tmp_path / "cache")
    assert not (tmp_path / "cache").exists()
