"""PyTorch for ROCm and for XPU, really installed from stand-ins of the makers' indexes."""

import json
import subprocess

import msgspec
import pytest

from tests import machines
from tests.conftest import run_command
from tests.release import FROZEN_CATALOG
from tests.script.test_script import assert_passes_shellcheck, bash
from tests.standins import makers_indexes as makers

pytestmark = pytest.mark.long

OFFLINE = ("unshare", "--map-current-user", "--net")
ROCM = {
    "torch": "2.14.0+rocm10.1.0",
    "amd-torch-device-gfx1103": "2.14.0+rocm10.1.0",
    "amd-torch-device-gfx110x": "2.14.0+rocm10.1.0",
    "rocm": "10.1.0",
    "rocm-sdk-core": "10.1.0",
    "rocm-sdk-device-gfx1103": "10.1.0",
    "triton": makers.TRITON,
}
XPU = {"torch": "2.14.0+xpu", "triton-xpu": "3.8.0"}
_VERSIONS = (
    "import json, importlib.metadata as m; every = reversed(list(m.distributions()));"
    "print(json.dumps({it.name.lower().replace('_', '-'): it.version for it in every}))"
)


def versions(python):
    return json.loads(subprocess.check_output([python, "-I", "-c", _VERSIONS]))


def built_for(python):
    code = "from rocm_sdk.built_for import TARGET; print(TARGET)"
    return subprocess.check_output([python, "-c", code], text=True).strip()


def real_pytorch(folder):
    (folder / "machine.json").write_bytes(msgspec.json.encode(machines.linux()))
    options = ("--home", folder / "home", "--machine", folder / "machine.json")
    answer = run_command("install", "torch+cpu", "--yes", *options)
    assert answer.status == 0, answer.err
    libraries = folder / "home/envs/torch/lib"  # only its own Python would look here
    for library in libraries.glob("*.so*"):
        link = libraries / "python3.12/site-packages/torch/lib" / library.name
        if not link.exists():
            link.symlink_to(library)


@pytest.fixture
def for_cpu(made_once, home):
    """A real PyTorch's packages. Its downloads are put in this home's cache."""
    other = made_once(real_pytorch) / "home"
    with home.locked():
        subprocess.run(["cp", "-al", other / "cache/files", home.files], check=True)
    return other / "envs/torch/lib/python3.12/site-packages"


@pytest.fixture
def options(serve, machine_file, tmp_path):
    def for_card(gpu, index=None, python="cp312", **served):
        index = index or serve(makers.files(python, **served))
        machine = machine_file(machines.linux(gpu, driver=None))
        catalog = makers.catalog(tmp_path / "catalog.toml")
        return "--machine", machine, "--catalog", catalog, *makers.sources(index)

    return for_card


@pytest.mark.parametrize(
    ("gpu", "device", "expected"),
    [(makers.RADEON_780M, "rocm", ROCM), (makers.ARC_B580, "xpu", XPU)],
)
def test_it_installs_fails_its_proof_and_gives_way_to_the_cpu(
    cli, options, for_cpu, home, gpu, device, expected
):
    given, python = options(gpu, real=makers.borrowing(for_cpu)), home.envs / "torch/bin/python"
    answer = cli("install", "torch", "-y", "--json", *given, ROCM_SDK_TARGET_FAMILY="gfx110X-all")
    assert answer.states["configure:torch"] == "done", answer.err
    result = answer.json["verification"]["frameworks"]["torch"]
    assert (answer.status, answer.states["verify:torch"], result["passed"]) == (1, "failed", False)
    assert result["problem"]["cause"] == f"torch-no-{device}", result
    assert "install torch+cpu --name torch" in cli("retry", *given).out
    assert versions(python).items() >= expected.items()
    assert device != "rocm" or built_for(python) == "gfx1103"
    subprocess.run([python, "-c", "import torch; assert torch.ones(3).sum() == 3"], check=True)
    assert cli("list", "--json", *given[:4]).json["environments"]["torch"]["state"] != "ok"

    again = cli("install", "torch", "-y", "--json", *given, prefix=OFFLINE)
    assert (again.json["downloaded_bytes"], again.states["verify:torch"]) == (0, "failed")
    assert not again.json["changed"]

    on_cpu = cli("install", "torch+cpu", "-y", "--json", *given[:2], "--catalog", FROZEN_CATALOG)
    assert on_cpu.status == 0, on_cpu.err
    left = [name for name in versions(python) if name.startswith(("rocm", "amd", "triton"))]
    assert left == [] and not list(home.envs.glob("torch/**/*rocm_sdk*"))

    undone = cli("undo", "torch", "--yes", *given[:4], prefix=OFFLINE)
    assert undone.status == 0, undone.err
    assert versions(python).items() >= expected.items()


def test_an_interrupted_download_resumes_and_lost_files_come_back(
    cli, options, serve, stocked, home
):
    index = serve(makers.files())
    given, python = options(makers.RADEON_780M, index), home.envs / "torch/bin/python"
    core = next(path for path in index.files if "rocm_sdk_core-10.1.0" in path and "linux" in path)
    whole, index.fault_for[core] = index.files[core], "cut"
    index.files[f"{core}.metadata"] = (
        b"Metadata-Version: 2.1\nName: rocm-sdk-core\nVersion: 10.1.0\n"
    )
    index.files[core] = whole
    assert cli("install", "torch", "-y", "--json", *given).states["download:torch"] == "failed"

    index.fault_for.clear()
    index.requests.clear()
    assert cli("retry", "--json", *given).states["configure:torch"] == "done"
    ((_method, path, headers),) = index.requests
    assert path == core and not headers["Range"].startswith("bytes=0-")
    lock = json.loads((home.state / "locks/torch.json").read_text())
    assert all(file["sha256"] for file in lock["artifacts"])

    (lost,) = home.envs.glob("torch/lib/python3.12/site-packages/rocm_sdk/__init__.py")
    lost.unlink()
    damaged = cli("install", "torch", "-y", "--json", *given)
    assert "environment-damaged" in damaged.out, damaged.err
    cli("retry", "--json", *given, prefix=OFFLINE)
    assert lost.exists() and built_for(python) == "gfx1103"


def test_a_pack_installs_with_no_network_and_only_for_its_card(
    namespaces, cli, options, home, tmp_path, machine_file
):
    given = options(makers.RADEON_780M, python="cp313")  # whose conda package has no setuptools
    packed = cli("pack", "torch", "--python", "3.13", "-o", tmp_path / "pack", *given)
    assert packed.status == 0, packed.err
    other = machine_file(machines.linux(makers.RADEON_7900, driver=None), "other.json")
    refused = cli("install", "--from", tmp_path / "pack", "-y", "--machine", other, prefix=OFFLINE)
    assert refused.status != 0 and not list(home.envs.glob("*"))
    answer = cli("install", "--from", tmp_path / "pack", "-y", "--json", *given[:2], prefix=OFFLINE)
    assert answer.states["configure:torch"] == "done", answer.err
    assert built_for(home.envs / "torch/bin/python") == "gfx1103"


def test_a_script_builds_the_source_package(options, tmp_path):
    given, script = options(makers.RADEON_780M, python="cp313"), tmp_path / "install.sh"
    home = tmp_path / "a home"
    answer = run_command(
        "script", "torch", "--python", "3.13", "--home", home, "-o", script, *given
    )
    assert answer.status == 0, answer.err
    assert_passes_shellcheck(script.read_text("utf-8"))
    done = bash(script)
    assert done.returncode and "==> Test PyTorch" in done.stdout
    assert versions(home / "envs/torch/bin/python").items() >= ROCM.items(), done.stderr
    assert built_for(home / "envs/torch/bin/python") == "gfx1103"
