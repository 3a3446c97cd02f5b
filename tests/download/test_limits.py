"""Replies that never end, to us and to the programs that we start."""

import gzip
import shutil
import subprocess
import threading
from dataclasses import replace

import pytest

from gpu_wizard.base import Cancelled, WizardError, resource
from gpu_wizard.download import http, patience, transfer
from gpu_wizard.download.listings import Listings
from gpu_wizard.engine import limits
from gpu_wizard.environments import conda, source_trees
from gpu_wizard.environments.downloading import fetch
from gpu_wizard.model.lock import Artifact
from gpu_wizard.model.network import Network
from gpu_wizard.model.recipe import Recipe
from gpu_wizard.script.shells import SHELLS
from tests.standins import indexes

SLOW, LARGE = "too slowly", "too large|more data"
RECIPE = Recipe(platform="linux-64", system_version="2.28", python="3.12")


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(patience, "_POLL_S", 0.02)
    monkeypatch.setattr(transfer, "MOST_FAILURES", 1)

    def about(**values):
        for name, value in values.items():
            monkeypatch.setattr(patience, name, value)

    return about


def download(url, context):
    named = {"package": "a", "version": "1", "file_name": "a.exe"}
    return fetch([Artifact(kind="archive", url=url, **named)], context.cache, context)


READERS = {
    "page": lambda url, context: http.get_page(url, context.network),
    "json": lambda url, context: http.get_json(url, context.network),
    "listing": lambda url, context: Listings(context.network).page(url),
    "file": download,
}


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize(
    ("fault", "limit", "said"),
    [
        ("trickle", {"WINDOW_S": 0.05}, SLOW),
        ("trickle-headers", {"HEADERS_S": 0.05}, SLOW),
        ("endless", {"LARGEST_PAGE_BYTES": 2**20, "LARGEST_UNSIZED_BYTES": 2**20}, LARGE),
    ],
)
def test_our_own_requests_end(serve, context_with, impatient, reader, fault, limit, said):
    impatient(**limit)
    with pytest.raises(WizardError, match=said):
        READERS[reader](f"{serve(always=fault).url}/a", context_with())


def test_a_page_that_keeps_pace_still_has_a_deadline(serve, impatient):
    impatient(PAGE_S=0.05)
    with pytest.raises(WizardError, match=SLOW):
        http.get_page(serve(always="trickle").url, Network())


def test_a_redirects_body_is_not_read(serve):
    server = serve({"/a": b"here"}, faults=["endless-redirect"])
    assert http.get_page(f"{server.url}/a", Network()) == "here"


def test_a_page_is_measured_after_it_is_decompressed(serve, impatient):
    impatient(LARGEST_PAGE_BYTES=2**20)
    with http.Session(Network()) as session:
        reply = session.ask(serve({"/": gzip.compress(bytes(2**22))}).url)
        reply.raw.headers["Content-Encoding"] = "gzip"
        with reply, pytest.raises(patience.TooLarge):
            session.body(reply)


@pytest.mark.parametrize("fault", ["trickle", "trickle-headers"])
def test_cancelling_does_not_wait_for_the_deadline(serve, impatient, fault):
    cancel = threading.Event()
    threading.Timer(0.05, cancel.set).start()
    with pytest.raises(Cancelled):
        http.get_page(serve(always=fault).url, Network(), cancel)


def index_that_goes_on(serve, fault):
    """Our own look at its first page goes well, so the fault is uv's to meet."""
    return serve(indexes.simple_index(indexes.wheel("six", "1")), [None], fault).url + "/simple"


@pytest.mark.parametrize(
    ("fault", "limit", "said"),
    [
        ("trickle", limits.Limits(0.3), SLOW),
        pytest.param("endless", limits.Limits(50, 10**8), LARGE, marks=pytest.mark.long),
    ],
)
def test_uv_is_stopped(serve, context_with, solve, monkeypatch, fault, limit, said):
    monkeypatch.setattr(limits, "WHEEL_LISTS", limit)
    with pytest.raises(WizardError, match=said):
        solve(context_with(pypi=index_that_goes_on(serve, fault)), "six")


@pytest.mark.long
def test_a_trickling_origin_gives_way_to_a_mirror(serve, context_with, solve, impatient):
    mirror = serve(indexes.simple_index(indexes.wheel("six", "1")))
    impatient(WINDOW_S=3)
    context = context_with(f"{mirror.url}/simple", pypi=f"{serve(always='trickle').url}/simple")
    assert solve(context, "six")["six"].url.startswith(mirror.url)


@pytest.mark.long
@pytest.mark.parametrize(
    ("fault", "limit", "said"),
    [("trickle", limits.Limits(2), SLOW), ("endless", limits.Limits(50, disk_bytes=10**7), LARGE)],
)
def test_rattler_is_stopped(serve, context_with, monkeypatch, fault, limit, said):
    monkeypatch.setattr(limits, "CONDA_LISTS", limit)
    channel = serve()
    channel.files = {f"/c/{part}/repodata.json": b"" for part in ("noarch", "linux-64")}
    channel.fault_for = dict.fromkeys(channel.files, fault)
    with pytest.raises(WizardError, match=said):
        conda.resolve(RECIPE, context_with(conda_forge=f"{channel.url}/c"))


@pytest.mark.long
def test_a_clone_is_stopped(serve, tmp_path):
    url, options = f"{serve(always='trickle').url}/a.git", {"submodules": False, "timeout_s": 2}
    with pytest.raises(WizardError, match=SLOW):
        source_trees.clone(url, "", tmp_path / "a", Network(), threading.Event(), **options)


def test_cancelling_a_program_is_not_taken_for_a_deadline(serve, context_with, solve):
    context = context_with(pypi=index_that_goes_on(serve, "trickle"))
    context = replace(context, emit=lambda _event: context.cancel.set())
    with pytest.raises(Cancelled):
        solve(context, "six")


@pytest.mark.long
@pytest.mark.parametrize("tool", ["curl", "wget"])
def test_a_script_drops_a_file_without_end_for_the_next_address(serve, tmp_path, tool):
    if not shutil.which(tool):
        pytest.skip(f"needs {tool}")
    prelude = resource("script", "prelude.sh").read_text("utf-8").replace("-f 7812500", "-f 1000")
    urls = f"{serve(always='endless').url}/a {serve({'/a': b'whole'}).url}/a"
    lines = [SHELLS["bash"](tmp_path).home(str(tmp_path)), prelude, "work=."]
    lines += [f'has() {{ [ "$1" = {tool} ] || [ "$1" = sha256sum ]; }}']
    lines += [f"fetch list a {indexes.sha256(b'whole')} {urls}"]
    subprocess.run(["bash", "-c", "\n".join(lines)], cwd=tmp_path, check=True)
    assert next(tmp_path.glob("*/a")).read_bytes() == b"whole"
