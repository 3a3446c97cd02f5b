"""Sources that answer, but not with everything."""

import os

import pytest

from gpu_wizard.base import WizardError
from gpu_wizard.environments import conda
from gpu_wizard.environments.downloading import fetch
from gpu_wizard.model.recipe import Listing, Recipe
from gpu_wizard.project.planning.index import Index
from tests import machines
from tests.standins import indexes

TAG = "cp312-cp312-win_amd64"
WEIGHT = {"weight.txt": os.urandom(2**21).hex()}  # more than is read to find a wheel's metadata
TORCH = indexes.wheel("torch", "2.16.0+cu132", TAG, ["six"], more=WEIGHT)
OLDER = indexes.wheel("torch", "2.15.0+cu132", TAG)
SIX, NUMPY = indexes.wheel("six", "1.0"), indexes.wheel("numpy", "2.0")
PAGES = (Listing("pytorch", "cu132/torch/"),)
(TORCH_BYTES,) = TORCH.values()


@pytest.fixture
def pypi(serve):
    return serve(indexes.simple_index(SIX | NUMPY)).url + "/simple"


@pytest.fixture
def get_torch(context_with, solve, pypi):
    def resolve_and_download(origin, *mirrors):
        words = (f"{mirror.url}/whl" for mirror in mirrors)
        context = context_with(*words, pypi=pypi, pytorch=f"{origin.url}/whl")
        found = solve(context, "torch==2.16.0+cu132", pages=PAGES)
        assert set(found) == {"torch", "six"}
        (torch,) = fetch([found["torch"]], context.cache, context)
        assert context.cache.path(torch).read_bytes() == TORCH_BYTES
        return context.tally.notices

    return resolve_and_download


def linking_to(host, keeps_files, hashes=True):
    """As PyTorch's pages do, which name another host for the files."""
    files = indexes.pytorch_index("cu132", TORCH, hashes)
    page = files["/whl/cu132/torch/"].replace(b'href="', f'href="{host.url}'.encode())
    return (files if keeps_files else {}) | {"/whl/cu132/torch/": page}


def problem_of(action, *arguments, **options):
    with pytest.raises(WizardError) as raised:
        action(*arguments, **options)
    return raised.value.problem


def test_when_the_file_host_is_down_the_pages_own_host_serves(serve, get_torch):
    assert get_torch(serve(linking_to(serve(always=403), keeps_files=True))) == []


@pytest.mark.parametrize("hashes", [True, False])
def test_or_else_a_mirror_does_and_is_believed_only_if_it_must_be(serve, get_torch, hashes):
    origin = serve(linking_to(serve(always=403), keeps_files=False, hashes=hashes))
    notices = get_torch(origin, serve(indexes.pytorch_index("cu132", TORCH)))
    assert bool(notices) != hashes


@pytest.mark.long
def test_a_working_file_host_is_left_to_serve(serve, get_torch):
    origin = serve(linking_to(serve(indexes.pytorch_index("cu132", TORCH)), keeps_files=True))
    get_torch(origin)
    assert [path for _method, path, _headers in origin.requests] == ["/whl/cu132/torch/"]


def test_a_wheel_without_a_hash_is_downloaded_once(serve, get_torch):
    origin = serve(indexes.pytorch_index("cu132", TORCH, hashes=False))
    get_torch(origin)
    get_torch(origin)  # as for a second environment
    assert origin.sent_bytes < 1.6 * len(TORCH_BYTES)


@pytest.mark.long
def test_a_host_that_ignores_range_still_gives_the_requirements(serve, get_torch):
    files = indexes.pytorch_index("cu132", TORCH, hashes=False)
    assert get_torch(serve(files, always="ignore-range")) == []


def test_nor_does_an_index_without_hashes_cost_a_download_to_resolve(serve, context_with, solve):
    large = indexes.wheel("large", "1.0", requires=["six"], more=WEIGHT)
    index = serve(indexes.simple_index(large | SIX, hashes=False))
    found = solve(context_with(pypi=f"{index.url}/simple"), "large")
    assert {file.file_name: file.size_bytes for file in found.values()} == {
        name: len(content) for name, content in (large | SIX).items()
    }
    assert index.sent_bytes < found["large"].size_bytes / 4


def test_stale_mirrors_give_way_to_a_fresh_one(serve, get_torch):
    only_for_linux = indexes.wheel("torch", "2.16.0+cu132", "cp312-cp312-linux_x86_64")
    stale = [serve(indexes.pytorch_index("cu132", held)) for held in (OLDER, only_for_linux)]
    fresh = serve(indexes.pytorch_index("cu132", TORCH, flat=True))
    assert len(get_torch(serve(always=503), *stale, fresh)) == 1
    assert "does not have torch==2.16.0" in problem_of(get_torch, serve(always=503), *stale).message


@pytest.mark.long
def test_an_unpinned_companion_goes_back_to_the_release_that_fits(serve, context_with, solve, pypi):
    wheels = dict(OLDER)
    for own, torch in (("0.1", "2.14.0"), ("0.2", "2.15.0"), ("0.3", "2.16.0")):
        wheels |= indexes.wheel("torchvision", f"{own}+cu132", TAG, [f"torch=={torch}"])
    origin = serve(indexes.pytorch_index("cu132", wheels))
    context = context_with(pypi=pypi, pytorch=f"{origin.url}/whl")
    pages = (*PAGES, Listing("pytorch", "cu132/torchvision/"))
    found = solve(context, "torch==2.15.0+cu132", "torchvision", pages=pages)
    assert found["torchvision"].version == "0.2+cu132"


def test_each_wheel_is_filed_under_the_source_that_listed_it(serve, context_with, solve):
    jax = indexes.wheel("jax", "0.4", requires=["jaxlib==0.4+cuda11.cudnn86", "six"])
    index = serve(indexes.simple_index(jax | indexes.wheel("six", "1.0+campus")))
    ((name, jaxlib),) = indexes.wheel("jaxlib", "0.4+cuda11.cudnn86", TAG).items()
    page = f'<a href="cuda11/{name}">{name}</a>'.encode()
    bucket = serve({"/all.html": page, f"/cuda11/{name}": jaxlib})
    context = context_with(pypi=f"{index.url}/simple", jax=bucket.url)
    found = solve(context, "jax", pages=(Listing("jax", "all.html"),))
    assert (found["six"].source, found["jaxlib"].source) == ("pypi", "jax")
    assert found["jaxlib"].path.startswith("cuda11/jaxlib-")


def test_a_mirror_serves_the_files_of_an_index_with_another_layout(serve, context_with, solve):
    origin = serve(indexes.simple_index(SIX, folder="/root/+f/1a2"))
    mirror = serve(indexes.simple_index(SIX, folder="/packages/1a/2b") | {"/packages/": b"<html>"})
    context = context_with(f"{mirror.url}/simple", pypi=f"{origin.url}/simple")
    six = solve(context, "six")["six"]
    origin.always = 403
    assert context.cache.has(*fetch([six], context.cache, context))


@pytest.mark.parametrize("wanted", ["numpy==99", "nowhere"])
def test_the_origins_no_is_final(serve, context_with, solve, pypi, wanted):
    mirror = serve(
        indexes.simple_index(indexes.wheel("nowhere", "1") | indexes.wheel("numpy", "99"))
    )
    context = context_with(f"{mirror.url}/simple", "http://127.0.0.1:9/simple", pypi=pypi)
    assert problem_of(solve, context, wanted).message == f"{wanted} was not found."
    assert (mirror.requests, context.tally.notices) == ([], [])


@pytest.mark.long
def test_and_conda_forges_too(serve, context_with):
    origin, mirror = serve(indexes.conda_channel("python", "pip")), serve(always=403)
    context = context_with(f"{mirror.url}/conda-forge", conda_forge=f"{origin.url}/conda-forge")
    recipe = Recipe(platform="linux-64", system_version="2.28", python="3.12", conda=("nowhere",))
    assert "nowhere" in problem_of(conda.resolve, recipe, context).details
    assert not mirror.requests


@pytest.mark.long
def test_and_pytorchs_for_one_package(serve, context_with, solve, pypi):
    origin = serve(indexes.pytorch_index("cu132", OLDER))
    mirror = serve(indexes.pytorch_index("cu132", indexes.wheel("torchvision", "1+cu132")))
    context = context_with(f"{mirror.url}/whl", pypi=pypi, pytorch=f"{origin.url}/whl")
    pages = (*PAGES, Listing("pytorch", "cu132/torchvision/"))
    problem = problem_of(solve, context, "torch", "torchvision==1+cu132", pages=pages)
    assert problem.message == "torchvision was not found."
    assert not mirror.requests


@pytest.mark.parametrize("status", [pytest.param(401, marks=pytest.mark.long), 403, 404])
def test_but_not_an_origin_that_says_no_to_everything(serve, context_with, solve, pypi, status):
    context = context_with(pypi, pypi=f"{serve(always=status).url}/simple")
    assert set(solve(context, "six")) == {"six"}
    assert len(context.tally.notices) == 1


@pytest.mark.long
def test_a_dead_mirror_does_not_hide_another_mirrors_answer(context_with, solve, pypi):
    context = context_with(pypi, "http://127.0.0.1:9/simple", pypi="http://127.0.0.1:9/origin")
    assert problem_of(solve, context, "numpy==99").message == "numpy==99 was not found."


@pytest.mark.parametrize(("status", "count"), [(403, 1), (503, 1), (404, 0)])
def test_a_project_is_planned_by_the_same_rules(serve, context_with, pypi, status, count):
    stale, origin = (f"{serve(always=answer).url}/simple" for answer in (404, status))
    context = context_with(stale, pypi, pypi=origin)
    index = Index(machines.linux(), context.network, context.home.temp, context.cancel)
    assert len(index.releases("six")) == count
    index.close()
