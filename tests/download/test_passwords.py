"""Passwords work, and are found nowhere afterwards."""

import json
import stat
import threading
from dataclasses import replace
from urllib.parse import quote

import pytest

from gpu_wizard.base import BadInput, WizardError, process
from gpu_wizard.download import http
from gpu_wizard.environments import conda, source_trees
from gpu_wizard.environments.downloading import fetch
from gpu_wizard.hardware.nvidia.legacy.steps import InstallWheelFile
from gpu_wizard.model.environment import Environment
from gpu_wizard.model.network import Network
from gpu_wizard.model.recipe import Listing, Recipe
from tests.standins import campus, indexes, relay
from tests.standins.socks import SocksProxy

LOGIN = "me:hunter2@/密"
TYPED = quote(LOGIN, safe=":")
CHANNEL = indexes.conda_channel("python", "pip")


def with_login(server, path=""):
    return server.url.replace("://", f"://{TYPED}@") + path


def telling(folder):
    found = (path for path in folder.rglob("*") if path.is_file())
    return [path.name for path in found if b"hunter2" in path.read_bytes()]


@pytest.fixture
def arguments(monkeypatch):
    """Of every program that is started."""
    started, real = [], process.run

    def run(argv, **options):
        started.extend(argv)
        return real(argv, **options)

    monkeypatch.setattr(process, "run", run)
    return started


def test_for_an_index_and_for_pytorchs_pages(serve, context_with, solve, arguments, home):
    index = serve(indexes.simple_index(indexes.wheel("six", "1")), login=LOGIN)
    torch = indexes.wheel("torch", "2+cpu", requires=["six"])
    pages = serve(indexes.pytorch_index("cpu", torch), login=LOGIN)
    context = context_with(pypi=with_login(index, "/simple"), pytorch=with_login(pages, "/whl"))
    found = solve(context, "torch==2+cpu", pages=(Listing("pytorch", "cpu/torch/"),))
    assert len(fetch(list(found.values()), context.cache, context)) == 2
    assert "compile" in arguments
    assert "hunter2" not in f"{found} {arguments} {context.log_file.getvalue()}"
    assert telling(home.root) == []


@pytest.mark.parametrize("form", ["login", pytest.param("token", marks=pytest.mark.long)])
def test_for_a_conda_channel(serve, context_with, arguments, home, form):
    url = with_login(serve(CHANNEL, login=LOGIN), "/conda-forge")
    if form == "token":
        folder = "/t/hunter2/conda-forge"
        url = serve(indexes.conda_channel("python", "pip", folder=folder)).url + folder
    context = context_with(conda_forge=url)
    recipe = Recipe(platform="linux-64", system_version="2.28", python="3.12")
    found = fetch(conda.resolve(recipe, context), context.cache, context)
    assert len(found) == 2
    assert "hunter2" not in f"{found} {arguments} {context.log_file.getvalue()}"
    assert telling(home.root) == []


def test_an_old_set_ups_pip_gets_it_in_a_variable(home):
    environment = Environment(home, "old", "", Recipe(platform="linux-64", python="3.6"))
    step = InstallWheelFile(
        title="", environment=environment, package="a", wheel=lambda: "a.whl", companions=("b",)
    )
    pip = next(step.actions_on(Network().with_mirrors(["https://me:hunter2@x.example/simple"])))
    assert pip.variables == {"PIP_INDEX_URL": "https://me:hunter2@x.example/simple"}
    assert pip.downloads and "hunter2" not in str(pip.argv)


def test_a_password_goes_to_no_other_host_or_port(serve):
    own, other = serve({"/a": b"own"}, login=LOGIN), serve({"/a": b"other"})
    network = Network().with_mirrors([with_login(own, "/simple")])
    assert [http.get_page(f"{one.url}/a", network) for one in (own, other)] == ["own", "other"]
    assert "Authorization" not in other.requests[0][2]


def test_two_sources_on_one_host_keep_their_own():
    words = ["pypi=https://a:1@x.example/pypi/simple", "conda-forge=https://x.example/t/2/forge"]
    network = Network().with_origins(words)
    assert network.with_password("https://x.example/pypi/f") == "https://a:1@x.example/pypi/f"
    assert network.with_password("https://x.example/forge/f") == "https://x.example/t/2/forge/f"
    assert network.with_password("http://x.example/pypi/f") == "http://x.example/pypi/f"


def test_a_proxys_works_and_a_wrong_one_is_named(serve):
    server = serve({"/a": b"here"}, login=LOGIN)
    assert http.get_page(f"{serve().url}/a", Network(proxy=with_login(server))) == "here"
    for network, who in ((Network(proxy=server.url), "proxy"), (Network(), "127.0.0.1")):
        with pytest.raises(WizardError, match=f"{who} needs a valid name and password"):
            http.get_page(f"{server.url}/a", network)


@pytest.mark.long
def test_a_proxys_works_for_uv_rattler_and_a_clone(serve, context_with, solve, tmp_path):
    proxy = serve(CHANNEL | indexes.simple_index(indexes.wheel("six", "1")), login=LOGIN)
    empty = serve().url
    context = context_with(pypi=f"{empty}/simple", conda_forge=f"{empty}/conda-forge")
    context = replace(context, network=context.network.with_proxy(with_login(proxy)))
    assert solve(context, "six")
    assert conda.resolve(Recipe(platform="linux-64", system_version="2", python="3.12"), context)
    options = {"submodules": False, "timeout_s": 60}
    with pytest.raises(WizardError) as raised:
        source_trees.clone(empty, "", tmp_path, context.network, threading.Event(), **options)
    assert "NotGitRepository" in raised.value.problem.details  # so it got past the proxy


@pytest.mark.long
def test_a_clone_goes_through_a_socks_proxy(serve, tmp_path):
    url, options = serve().url, {"submodules": False, "timeout_s": 60}
    with SocksProxy() as proxy, pytest.raises(WizardError) as raised:
        network = Network().with_proxy(proxy.url)
        source_trees.clone(url, "", tmp_path, network, threading.Event(), **options)
    assert "NotGitRepository" in raised.value.problem.details and proxy.connections == 1


@pytest.mark.parametrize(
    "word",
    ["pipy=https://me:hunter2@a.example", "pypi=https://me:a/hunter2 =@x", "pypi=me:hunter2@x"],
)
def test_a_misspelt_address_is_not_repeated_with_it(word):
    with pytest.raises(BadInput) as raised:
        Network().with_mirrors([word])
    assert "hunter2" not in str(raised.value)


@pytest.mark.long
def test_through_a_whole_install_that_fails_and_is_retried(serve, cli, no_gpu, home, tmp_path):
    index, channel = serve(campus.files(), login=LOGIN), relay.conda_forge_mirror(login=LOGIN)
    index.fault_for = {path: 403 for path in index.files if "/packages/taichi" in path}
    sources = [f"--source=pypi={with_login(index, '/simple')}"]
    sources += [f"--source=conda-forge={with_login(channel, '/conda-forge')}"]
    answers = [cli("install", "taichi", "--yes", "--json", *sources, *no_gpu)]
    assert answers[0].status == 1
    assert telling(home.root) == ["passwords.json"]
    assert stat.S_IMODE((home.state / "passwords.json").stat().st_mode) == 0o600
    index.fault_for = {}
    answers += [
        cli("report", "--json"),
        cli("retry", "--json"),
        cli("status", "--json"),
        cli("export", "taichi"),
        cli("script", "taichi", *sources, *no_gpu),
        cli("pack", "taichi", *sources, *no_gpu, "-o", tmp_path / "pack"),
    ]
    channel.close()
    assert [answer.status for answer in answers[2:]] == [0] * 5, answers
    assert "hunter2" not in repr(answers)
    assert telling(home.root) + telling(tmp_path / "pack") == []
    assert "127.0.0.1" not in (tmp_path / "pack/pack.json").read_text()


@pytest.mark.long
def test_a_lock_does_not_outlive_the_source_that_it_came_from(serve, cli, no_gpu, home):
    first, second = serve(campus.files()), serve(campus.files())
    channel = serve(CHANNEL)
    channel.fault_for = {path: 403 for path in CHANNEL if path.endswith(".bz2")}
    install = ("install", "taichi", "--yes", "--json", *no_gpu)
    sources = (
        f"--source=pypi={first.url}/simple",
        f"--source=conda-forge={channel.url}/conda-forge",
    )
    assert cli(*install, *sources).states["download:taichi"] == "failed"
    first.always = 403
    assert cli(*install, f"--source=pypi={second.url}/simple").status == 0
    lock = (home.state / "locks/taichi.json").read_text()
    assert f"{first.url}/" not in lock and f"{channel.url}/" not in lock


@pytest.mark.long
def test_pips_own_index_address_works_as_a_mirror(serve, cli, no_gpu, home):
    mirror, origin = serve(campus.files(), login=LOGIN), serve(always=503)
    options = ("--yes", "--json", f"--source=pypi={origin.url}/simple", *no_gpu)
    answer = cli("install", "taichi", *options, PIP_INDEX_URL=with_login(mirror, "/simple"))
    assert answer.status == 0, answer.err
    assert "hunter2" not in repr(answer) and telling(home.root) == []


@pytest.mark.long
def test_retry_names_the_proxy_that_it_keeps_and_can_drop_it(serve, cli, no_gpu, home):
    proxy, origin = serve(always=502, login=LOGIN), serve(always=403)
    source = f"--source=conda-forge={origin.url}/conda-forge"
    cli("install", "taichi", "--yes", source, "--proxy", with_login(proxy), *no_gpu)
    assert json.loads(home.journal.read_text())["network"]["proxy"] == proxy.url
    proxy.requests.clear()
    assert f"Using the proxy {proxy.url} again" in cli("retry").err
    assert proxy.login in proxy.requests[0][2].values() and not origin.requests
    journal = home.journal.read_bytes()
    for flag in ("--proxy=", source):
        home.journal.write_bytes(journal)
        proxy.requests.clear()
        origin.requests.clear()
        cli("retry", flag)
        assert origin.requests and not proxy.requests
