"""Resolving from AMD's index and from PyTorch's for XPU, beside a PyPI that has namesakes."""

import sys
from dataclasses import replace
from pathlib import Path

import pytest

from gpu_wizard.base import WizardError
from gpu_wizard.catalog import Situation
from gpu_wizard.choose.recipes import recipe_for
from gpu_wizard.environments.downloading import fetch
from gpu_wizard.environments.wheel_solver import WheelSolver
from gpu_wizard.jobs.workspace import load_catalog
from gpu_wizard.model.lock import Artifact
from gpu_wizard.model.spec import Asked
from tests import machines
from tests.standins import indexes
from tests.standins import makers_indexes as makers

FILES = makers.files()
USUAL = {"numpy": "2.0", "setuptools": "80.0"}
# Newer than the maker's, or of the very same version, so that a resolver would be tempted.
NAMESAKES = {
    "rocm-sdk-core": "10.1.0",
    "rocm-bootstrap": "9.0",
    "rocm-sdk-devel": "99",
    "triton": "9",
}
THIRD_PARTIES = {
    "speech": ["triton>=2"],
    "kernels": ["rocm-sdk-devel<10.2"],
    "tools": ["rocm-sdk-devel"],
}


@pytest.fixture
def pypi(serve):
    files = {}
    for name, version in (USUAL | NAMESAKES | dict.fromkeys(THIRD_PARTIES, "1")).items():
        wheel = indexes.wheel(name.replace("-", "_"), version, requires=THIRD_PARTIES.get(name, ()))
        for path, content in indexes.simple_index(wheel).items():
            files[path.replace("_", "-") if path.endswith("/") else path] = content
    return serve(files)


@pytest.fixture
def context_for(context_with, pypi):
    def make(origin, *mirrors):
        sources = {"amd": f"{origin.url}/rocm/whl-next", "pytorch": f"{origin.url}/whl"}
        return context_with(*mirrors, pypi=f"{pypi.url}/simple", **sources)

    return make


@pytest.fixture
def resolve(tmp_path):
    catalog = load_catalog(makers.catalog(tmp_path / "catalog.toml"))

    def files_for(context, device="rocm", *packages, machine=None, target="gfx1103"):
        build = next(one for one in catalog.builds("torch") if one.device == device)
        situation = Situation(machine or machines.linux(), catalog)
        asked = Asked(packages=packages)
        recipe = recipe_for("torch", replace(build, targets=target), situation, asked)
        found = WheelSolver(recipe, Path(sys.executable), context).resolve(prefer={})
        return {file.package: file for file in found}

    return files_for


def versions_from(source, found):
    return {name: file.version for name, file in found.items() if file.source == source}


def without(*starts):
    return makers.amd_index(
        {name: it for name, it in makers.amd_packages().items() if not name.startswith(starts)}
    )


def problem_of(action, *arguments, **options):
    with pytest.raises(WizardError) as raised:
        action(*arguments, **options)
    return raised.value.problem


@pytest.mark.parametrize(
    "machine", [machines.linux(), pytest.param(machines.windows(), marks=pytest.mark.long)]
)
def test_rocm_brings_one_targets_packages_and_none_from_pypi(
    serve, context_for, resolve, pypi, machine
):
    index = serve(FILES)
    found = resolve(context_for(index), machine=machine)
    torch, vision = "2.14.0+rocm10.1.0", "0.29.0a0+rocm10.1.0"
    assert versions_from("amd", found) == {
        **dict.fromkeys(("torch", "amd-torch-device-gfx1103", "amd-torch-device-gfx110x"), torch),
        **dict.fromkeys(("torchvision", "amd-torchvision-device-gfx1103"), vision),
        **dict.fromkeys(("rocm", "rocm-sdk-core", "rocm-sdk-libraries"), "10.1.0"),
        "rocm-sdk-device-gfx1103": "10.1.0",
        "torchaudio": "2.11.0.3+rocm10.1.0",
        "rocm-bootstrap": "0.3.0",
    } | ({"triton": makers.TRITON} if machine.os == "linux" else {})
    assert versions_from("pypi", found) == USUAL
    assert [name for name, file in found.items() if file.is_source] == ["rocm"]
    assert all(file.size_bytes for file in found.values())
    assert found["rocm"].url == f"{index.url}/rocm/core/whl-next/rocm/rocm-10.1.0.tar.gz"
    asked = " ".join(path for _method, path, _headers in (*index.requests, *pypi.requests))
    assert "gfx1030" not in asked and "/simple/rocm" not in asked


@pytest.mark.parametrize(
    ("package", "version"),
    [("tools", "10.2.0"), pytest.param("kernels", "10.1.0", marks=pytest.mark.long)],
)
def test_what_another_package_needs_of_the_makers_comes_from_there_too(
    serve, context_for, resolve, package, version
):
    found = resolve(context_for(serve(FILES)), "rocm", package, "speech")
    assert versions_from("amd", found)["rocm-sdk-devel"] == version
    assert found["triton"].version == makers.TRITON


@pytest.mark.parametrize(
    ("absent", "target", "named"),
    [
        (("rocm_sdk_core",), "gfx1103", "rocm-sdk-core==10.1.0"),
        pytest.param(
            (), "gfx1201", "amd-torch-device-gfx1201==2.14.0+rocm10.1.0", marks=pytest.mark.long
        ),
    ],
)
def test_what_the_maker_lacks_is_named_and_not_taken_from_pypi(
    serve, context_for, resolve, absent, target, named
):
    problem = problem_of(resolve, context_for(serve(without(*absent))), target=target)
    assert problem.message == f"127.0.0.1 has no {named} for this system and Python 3.12.", (
        problem.details
    )


@pytest.mark.long
def test_a_mirror_without_the_runtime_gives_way_to_a_whole_one(serve, context_for, resolve):
    stale, whole = serve(without("rocm_sdk_core")), serve(FILES)
    mirrors = (f"{server.url}/rocm/whl-next" for server in (stale, whole))
    found = resolve(context_for(serve(always=503), *mirrors))
    assert found["rocm-sdk-core"].url.startswith(whole.url)


def test_xpu_gets_its_own_triton_which_pypis_cannot_overwrite(serve, context_for, resolve):
    found = resolve(context_for(serve(FILES)), "xpu", "speech")
    assert set(versions_from("pytorch", found)) == {
        "torch",
        "torchvision",
        "torchaudio",
        "triton-xpu",
    }
    assert set(versions_from("pypi", found)) == {"numpy", "speech"}
    assert (
        found["triton-xpu"].path == found["triton-xpu"].file_name
    )  # which is where mirrors have it
    assert found["torch"].path.startswith("xpu/torch-2.14.0%2Bxpu-")


@pytest.mark.parametrize(
    "name", ["rocm_sdk_core-10.1.0-py3-none-linux_x86_64.whl", "rocm-10.1.0.tar.gz"]
)
def test_a_damaged_file_without_a_hash_is_not_believed(serve, context_for, name):
    good = makers.amd_packages()[name]
    bad = good[:80] + bytes([good[80] ^ 1]) + good[81:]
    server = serve({f"/{name}": bad})
    context = context_for(server)
    file = Artifact(
        kind="wheel", package="a", version="1", file_name=name, url=f"{server.url}/{name}"
    )
    assert problem_of(fetch, [file], context.cache, context).cause == "hash-mismatch"
    server.files[f"/{name}"] = good
    assert fetch([file], context.cache, context)[0].sha256 == indexes.sha256(good)
