"""Each framework's own way in: other indexes, archives, links and variables."""

import contextlib
import os
import subprocess
from dataclasses import replace

import pytest

from gpu_wizard.base import files
from gpu_wizard.base.errors import WizardError
from gpu_wizard.catalog.catalog import Catalog
from gpu_wizard.choose import Wish, choose
from gpu_wizard.environments import archives
from gpu_wizard.hardware.nvidia.plan import SystemPlan
from gpu_wizard.jobs.plan import environments_for, plan
from gpu_wizard.model.network import Network
from tests import machines
from tests.manual import catalog as maintenance
from tests.standins import indexes

LINUX_TAG = "cp312-cp312-manylinux_2_28_x86_64"


def planned(home, machine, *words):
    wish = Wish.parse(words)
    choice = choose(machine, wish, Catalog())
    return environments_for(choice, home), {
        step.id: step
        for step in plan(SystemPlan(machine, Catalog(), choice, wish, home, Network()))
    }


def cu126_wheels():
    return (
        indexes.wheel("torch", "2.14.1+cu126", LINUX_TAG, ["six"])
        | indexes.wheel("torch", "2.14.1+cu126", "cp312-cp312-win_amd64")
        | indexes.wheel("torch", "2.13.0+cu126", LINUX_TAG)
        | indexes.wheel("torchvision", "0.29.1+cu126", LINUX_TAG, ["torch>=2.14"])
        | indexes.wheel("torchaudio", "2.11.0+cu126", LINUX_TAG)
    )


@pytest.mark.registries
@pytest.mark.parametrize("hashes", [True, False])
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


@pytest.mark.registries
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


@pytest.mark.registries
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


def test_tensorflow_gets_links_to_every_cuda_library_and_a_path_to_ptxas(home):
    environments, steps = planned(home, machines.linux(machines.RTX_4090), "tensorflow==2.21")
    site = environments["tensorflow"].site_packages
    files.write_atomically(site / "nvidia/cusolver/lib/libcusolver.so.11", "")
    setup = steps["configure:tensorflow"].setup()
    assert setup.links == {
        site / "tensorflow/libcusolver.so.11": site / "nvidia/cusolver/lib/libcusolver.so.11"
    }
    assert site / "nvidia/cuda_nvcc/bin" in setup.paths["PATH"]


def test_native_windows_tensorflow_is_2_10_with_its_own_cuda(home):
    recipe = planned(home, machines.windows(machines.RTX_4090), "tensorflow")[0][
        "tensorflow"
    ].recipe
    assert (recipe.python, recipe.wheels[0], recipe.pins) == (
        "3.10",
        "tensorflow==2.10.1",
        ("numpy<2",),
    )
    assert recipe.conda == ("cudatoolkit=11.2", "cudnn=8.1")


def test_the_toolkit_is_lent_only_to_frameworks_of_its_cuda_major(home):
    environments, steps = planned(
        home, machines.linux(machines.RTX_4090), "torch", "tensorflow", "toolkit"
    )
    environments["toolkit"].note(cuda="13.2")
    assert steps["configure:torch"].setup().values["CUDA_HOME"] == str(home.envs / "toolkit")
    assert "CUDA_HOME" not in steps["configure:tensorflow"].setup().values
    assert (
        "nvidia-cudnn-cu12<0\n"
        in steps["configure:torch"].setup().texts[home.envs / "torch/constraints.txt"]
    )


def test_nvidias_archives_are_found_in_the_manifest(home, serve):
    wanted = planned(home, machines.windows(machines.RTX_4090), "toolkit==13.0")[0][
        "toolkit"
    ].recipe.archives
    parts = {name.rstrip("?"): {"LICENSE": ""} for name in wanted[0].parts if name != "cccl?"}
    server = serve(
        indexes.nvidia_redist("cuda", "13.0.2", "windows-x86_64", parts | {"nvidia_driver": {}})
        | indexes.nvidia_redist("cudnn", "9.14.0", "windows-x86_64", {"cudnn": {}}, "cuda13")
    )
    context = replace(
        maintenance.context(home.root), network=Network().with_origins([f"nvidia={server.url}"])
    )
    found = [each for one in wanted for each in archives.resolve(one, "win-64", context)]
    assert {each.package for each in found} == {*parts, "cudnn"}
    assert all(each.url.removeprefix(server.url) in server.files for each in found)
    with pytest.raises(WizardError, match="lacks a part"):
        archives.resolve(wanted[0], "linux-64", context)


def test_archives_merge_into_one_tree_and_keep_their_links(tmp_path):
    (tmp_path / "a").write_bytes(
        indexes.tarred({"a/lib/libx.so.1": "x"}, links={"a/lib/libx.so": "libx.so.1"})
    )
    (tmp_path / "b").write_bytes(indexes.zipped({"b/lib/y.dll": "y"}))
    for name in "ab":
        archives.unpack(tmp_path / name, tmp_path / "vendor", tmp_path / "scratch")
    assert {x.name: x.read_text() for x in (tmp_path / "vendor/lib").iterdir()} == {
        "libx.so.1": "x",
        "libx.so": "x",
        "y.dll": "y",
    }


@pytest.mark.parametrize(
    "archive",
    [
        lambda: indexes.tarred({"../../escaped": "x"}),
        lambda: indexes.tarred({"top/out/escaped": "x"}, links={"top/out": "../../.."}),
        lambda: indexes.zipped({"../../escaped": "x"}),
    ],
)
def test_no_archive_writes_outside_its_folder(tmp_path, archive):
    (tmp_path / "archive").write_bytes(archive())
    inner = tmp_path / "a/b"
    with contextlib.suppress(WizardError):
        archives.unpack(tmp_path / "archive", inner / "vendor", inner / "scratch")
    assert all(inner in path.parents for path in tmp_path.rglob("escaped"))


def test_a_drafted_entry_and_the_exported_catalog_both_load(tmp_path, capsys):
    found = {"torch": "9.0.0", "torchvision": "1.2.3", "nvidia-cudnn-cu14": "10.1"}
    (tmp_path / "draft.toml").write_text("format = 1\n" + maintenance.drafted("torch", found))
    newest = Catalog(tmp_path / "draft.toml").builds("torch")[0]
    assert (newest.version, newest.companions[0]) == ("9.0.0", "torchvision==1.2.3")
    maintenance.export()
    (tmp_path / "all.toml").write_text(capsys.readouterr().out)
    assert Catalog(tmp_path / "all.toml").builds("jax") == Catalog().builds("jax")
