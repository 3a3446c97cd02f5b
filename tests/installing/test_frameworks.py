import os
import subprocess

import pytest

from tests import machines
from tests.standins import indexes

LINUX_TAG = "cp312-cp312-manylinux_2_28_x86_64"


def cu126_wheels():
    return (
        indexes.wheel("torch", "2.14.1+cu126", LINUX_TAG, ["six"])
        | indexes.wheel("torch", "2.14.1+cu126", "cp312-cp312-win_amd64")
        | indexes.wheel("torch", "2.13.0+cu126", LINUX_TAG)
        | indexes.wheel("torchvision", "0.29.1+cu126", LINUX_TAG, ["torch>=2.14"])
        | indexes.wheel("torchaudio", "2.11.0+cu126", LINUX_TAG)
    )


@pytest.mark.parametrize("hashes", [True, False])
@pytest.mark.long
def test_a_gtx_1060_gets_its_build_from_pytorchs_index(
    cli, serve, machine_file, stocked, home, hashes
):
    index = serve(indexes.pytorch_index("cu126", cu126_wheels(), hashes))
    options = (
        "--machine",
        machine_file(machines.linux(machines.GTX_1060)),
        "--source",
        f"pytorch={index.url}/whl",
    )
    answer = cli("install", "torch", "--yes", "--json", *options)
    assert (answer.states["configure:torch"], answer.states["verify:torch"]) == (
        "done",
        "failed",
    ), answer.err
    frozen = subprocess.check_output(
        [home.envs / "torch/bin/python", "-m", "pip", "freeze"], text=True
    )
    assert {"torch==2.14.1+cu126", "torchvision==0.29.1+cu126", "torchaudio==2.11.0+cu126"} < set(
        frozen.split()
    )
    assert "six==" in frozen  # from PyPI
    assert "pytorch <0.0a0" in (home.envs / "torch/conda-meta/pinned").read_text()
    assert cli("install", "torch", "--yes", "--json", *options).json["downloaded_bytes"] == 0


@pytest.mark.long
def test_one_framework_failing_does_not_block_another(cli, serve, no_gpu, stocked):
    answer = cli(
        "install",
        "torch==2.16",
        "taichi",
        "-y",
        "--json",
        *no_gpu,
        "--source",
        f"pytorch={serve().url}",
    )
    assert (answer.status, answer.states["resolve:torch"], answer.states["verify:taichi"]) == (
        1,
        "failed",
        "done",
    )


@pytest.mark.long
def test_julia_gets_its_own_depot_whatever_the_users_variables(
    cli, serve, machine_file, home, tmp_path, user_folder
):
    server = serve(
        indexes.julia_packages("6.3.0", 'functional(_) = error("No CUDA driver")', tmp_path)
    )
    strays = {
        "JULIA_DEPOT_PATH": str(tmp_path / "stray"),
        "JULIA_PROJECT": str(tmp_path),
        "JULIA_LOAD_PATH": "x",
    }
    options = (
        "--machine",
        machine_file(machines.linux(machines.GTX_1060)),
        "--source",
        f"julia-packages={server.url}",
    )
    answer = cli("install", "julia", "--yes", "--json", *options, **strays)
    assert answer.states["packages:julia"] == "done", answer.err
    result = answer.json["verification"]["frameworks"]["julia"]
    assert (result["version"], result["passed"]) == ("6.3.0", False)

    code = (
        'print(Base.get_preferences(Base.UUID("76a88914-d11a-5bdc-97e0-2f5a05c973a2"))["version"])'
    )
    assert (
        subprocess.check_output(
            [home.envs / "julia/bin/julia", "-e", code], env=os.environ | strays
        )
        == b"12.9"
    )
    assert not (tmp_path / "stray").exists()
    assert list(user_folder.iterdir()) == []
