"""Each framework's own way in: other indexes, archives, links and variables."""

from dataclasses import replace

import pytest

from gpu_wizard.base.edits import write_atomically
from gpu_wizard.base.errors import WizardError
from gpu_wizard.environments import archives
from gpu_wizard.hardware.nvidia.toolkit import Toolkit
from gpu_wizard.jobs.workspace import load_catalog
from gpu_wizard.model.network import Network
from tests import machines
from tests.common import spec_of, start_job
from tests.standins import indexes
from tools import catalog as maintenance


def planned(home, machine, *words):
    job = start_job(home, machine, spec_of(words))
    return job.environments, job.run.steps


def test_tensorflow_gets_links_to_every_cuda_library_and_a_path_to_ptxas(home):
    environments, steps = planned(home, machines.linux(machines.RTX_4090), "tensorflow==2.21")
    site = environments["tensorflow"].site_packages
    write_atomically(site / "nvidia/cusolver/lib/libcusolver.so.11", "")
    (site / "tensorflow").mkdir()
    step = steps["configure:tensorflow"]
    step.run(maintenance.context(home.root))
    (link,) = (site / "tensorflow").iterdir()
    assert (link.name, link.resolve().parent) == ("libcusolver.so.11", site / "nvidia/cusolver/lib")
    assert site / "nvidia/cuda_nvcc/bin" in step.activation().paths["PATH"]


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
    assert steps["configure:torch"].activation().values["CUDA_HOME"] == str(home.envs / "toolkit")
    assert "CUDA_HOME" not in steps["configure:tensorflow"].activation().values
    steps["configure:torch"].run(maintenance.context(home.root))
    assert "nvidia-cudnn-cu12<0\n" in (home.envs / "torch/constraints.txt").read_text()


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
    found = [each for one in wanted for each in archives.resolve(one, "win-64", Toolkit(), context)]
    assert {each.package for each in found} == {*parts, "cudnn"}
    assert all(each.url.removeprefix(server.url) in server.files for each in found)
    with pytest.raises(WizardError, match="missing a required component"):
        archives.resolve(wanted[0], "linux-64", Toolkit(), context)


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
    ],
)
def test_no_archive_writes_outside_its_folder(tmp_path, archive):
    (tmp_path / "archive").write_bytes(archive())
    inner = tmp_path / "a/b"
    with pytest.raises(WizardError, match="cannot be unpacked safely"):
        archives.unpack(tmp_path / "archive", inner / "vendor", inner / "scratch")
    assert all(inner in path.parents for path in tmp_path.rglob("escaped"))


def test_a_zip_entry_that_climbs_out_lands_inside(tmp_path):
    (tmp_path / "archive").write_bytes(indexes.zipped({"../../top/escaped": "x"}))
    archives.unpack(tmp_path / "archive", tmp_path / "a/b/vendor", tmp_path / "a/b/scratch")
    assert list(tmp_path.rglob("escaped")) == [tmp_path / "a/b/vendor/escaped"]


def test_the_exported_catalog_loads(tmp_path, capsys):
    maintenance.export()
    (tmp_path / "all.toml").write_text(capsys.readouterr().out)
    assert load_catalog(tmp_path / "all.toml").builds("jax") == load_catalog().builds("jax")
    assert load_catalog(tmp_path / "all.toml").download_mb("torch", "cuda") > 1000
