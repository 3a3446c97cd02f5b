"""The downloader, against servers that misbehave."""

import os
import socket
import ssl
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
import truststore

from gpu_wizard.base.errors import BadInput, Cancelled, WizardError
from gpu_wizard.download import http, lookups, transfer, user_mirrors
from gpu_wizard.model.cache import Cache
from gpu_wizard.model.lock import Artifact
from gpu_wizard.model.network import Network
from tests.standins.indexes import sha256
from tests.standins.socks import SocksProxy

CONTENT = os.urandom(3 * 2**20)
FILES = {"/big.conda": CONTENT}


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(http, "TIMEOUT_S", (2, 0.7))
    monkeypatch.setattr(transfer, "PAUSE_S", 0)
    monkeypatch.setattr(transfer, "SPEED_WINDOW_S", 0.3)


def artifact_at(url):
    return Artifact(
        kind="conda",
        package="big",
        version="1",
        file_name="big.conda",
        url=f"{url}/big.conda",
        source="conda-forge",
        path="big.conda",
        size_bytes=len(CONTENT),
        sha256=sha256(CONTENT),
    )


@pytest.fixture
def fetch(tmp_path):
    def download(origin, *mirrors, proxy="", cancel_at=None, **changes):
        network = Network().with_mirrors(f"conda-forge={x.url}" for x in mirrors).with_proxy(proxy)
        artifact = replace(artifact_at(origin.url), **changes)
        downloader = transfer.Downloader(Cache(tmp_path / "files"), [artifact], network)
        (moving,), cancel = downloader.transfers, threading.Event()
        downloader.run(cancel, lambda: cancel_at and moving.held_bytes > cancel_at and cancel.set())
        assert downloader.cache.path(moving.artifact).read_bytes() == CONTENT
        return moving

    return download


def cause_of(action, *arguments, **options):
    with pytest.raises(WizardError) as raised:
        action(*arguments, **options)
    return raised.value.problem.cause


@pytest.mark.slow
@pytest.mark.parametrize("faults", [["cut"] * 6, ["stall"], [429], [503, 500], ["cut", 429]])
def test_an_interruption_costs_no_bytes(serve, fetch, faults):
    assert fetch(serve(FILES, faults)).fetched_bytes == len(CONTENT)


@pytest.mark.parametrize("faults", [["cut", "ignore-range"], ["corrupt"]])
def test_a_wrong_answer_is_made_good(serve, fetch, faults):
    server = serve(FILES, faults)
    fetch(server)
    assert len(server.requests) == 2


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("corrupt", "hash-mismatch"),
        ("login", "captive-portal"),
        (511, "captive-portal"),
        (403, "download-refused"),
        (404, "download-refused"),
    ],
)
def test_a_lasting_fault_is_named_and_a_mirror_gets_round_it(serve, fetch, fault, cause, tmp_path):
    bad = serve(FILES, always=fault)
    assert cause_of(fetch, bad) == cause
    assert not list(tmp_path.glob("files/*/big.conda"))
    fetch(bad, serve(FILES))


@pytest.mark.parametrize("fault", ["corrupt", "login", "stall", 403, 429])
def test_a_bad_mirror_does_no_harm(serve, fetch, fault):
    assert fetch(serve(FILES), serve(FILES, always=fault)).done


@pytest.mark.slow
def test_a_host_that_slows_to_a_trickle_is_left_in_mid_file(serve, fetch, tmp_path):
    trickling, origin = serve(FILES, bytes_per_s=50e3), serve(FILES, faults=[403])
    assert fetch(origin, trickling).fetched_bytes == len(CONTENT)
    assert origin.requests[-1][2]["Range"] != "bytes=0-"


def test_a_cancelled_file_goes_on_from_where_it_was(serve, fetch):
    server = serve(FILES, bytes_per_s=2e6)
    with pytest.raises(Cancelled):
        fetch(server, cancel_at=2**20)
    server.bytes_per_s = None
    assert fetch(server).fetched_bytes < len(CONTENT) - 2**20


def test_retry_after_is_obeyed_and_the_agent_is_honest(serve, fetch):
    server, started = serve(FILES, [429]), time.monotonic()
    fetch(server)
    assert time.monotonic() - started >= 1
    assert server.requests[0][2]["User-Agent"].startswith("gpu-wizard/")


def test_a_file_without_a_hash_comes_only_from_its_origin(serve, fetch):
    mirror = serve(FILES)
    assert fetch(serve(FILES), mirror, sha256=None).artifact.sha256 == sha256(CONTENT)
    assert not mirror.requests


def test_through_an_http_proxy(serve, fetch):
    origin, proxy = serve(), serve(FILES)
    fetch(origin, proxy=proxy.url.removeprefix("http://"))
    assert proxy.requests and not origin.requests


def test_through_a_socks_proxy(serve, fetch):
    with SocksProxy() as proxy:
        fetch(serve(FILES), proxy=proxy.url)
    assert proxy.connections == 1


@pytest.mark.parametrize("scheme", ["http", "socks5"])
def test_a_dead_proxy_is_named_without_its_password(serve, fetch, scheme):
    with socket.socket() as deaf, pytest.raises(WizardError) as raised:
        deaf.bind(("127.0.0.1", 0))
        fetch(serve(FILES), proxy=f"{scheme}://me:secret@127.0.0.1:{deaf.getsockname()[1]}")
    assert raised.value.problem.cause == "proxy-misconfigured"
    assert "secret" not in repr(raised.value.problem)


def certified(folder, name, days=1):
    script = f"""
        openssl req -new -newkey rsa:2048 -nodes -keyout key -subj /CN=campus -out request \
            -addext subjectAltName={name}
        openssl x509 -req -in request -key key -days {days} -copy_extensions copy -out cert
        [ {days} = 1 ] || sleep 1"""
    subprocess.run(["sh", "-ec", script], cwd=folder, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(folder / "cert", folder / "key")
    return tls


@pytest.mark.parametrize(
    ("days", "trusted", "cause"),
    [(1, True, None), (1, False, "ssl-certificate"), (0, True, "wrong-clock")],
)
def test_certificates(serve, fetch, tmp_path, monkeypatch, days, trusted, cause):
    tls = certified(tmp_path, "IP:127.0.0.1", days)
    if trusted:
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert"))
    server = serve(FILES, tls=tls)
    assert cause_of(fetch, server) == cause if cause else fetch(server).done


@pytest.mark.parametrize(
    ("code", "words", "cause"),
    [
        (0x800B0101, "要求的证书不在有效期内。", "wrong-clock"),
        (-67818, "“campus”证书已过期", "wrong-clock"),
        (-67819, "Das Zertifikat ist noch nicht gültig", "wrong-clock"),
        (0x800B0109, "已处理证书链，但是在不受信任的根证书中终止。", "ssl-certificate"),
    ],
)
def test_a_wrong_clock_is_known_in_any_language(serve, monkeypatch, code, words, cause):
    def refuse(*_arguments, **_options):
        error = ssl.SSLCertVerificationError(words)  # as truststore does on Windows and macOS
        error.verify_message, error.verify_code = words, code
        raise error

    monkeypatch.setattr(http, "_context", lambda: truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT))
    monkeypatch.setattr(truststore.SSLContext, "wrap_socket", refuse)
    with pytest.raises(WizardError) as raised:
        http.get_page(serve().url.replace("http", "https"), Network())
    assert raised.value.problem.cause == cause


def test_connections_share_one_look_up_and_check_the_certificate_against_the_name(
    serve, tmp_path, monkeypatch
):
    server = serve({"/small": b"here"}, tls=certified(tmp_path, "DNS:campus.test"))
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert"))
    monkeypatch.setenv("no_proxy", "*")
    asked, real = [], socket.getaddrinfo

    def look_up(name, *rest):
        if not name.endswith(".test"):
            return real(name, *rest)
        asked.append(name)
        return real("127.0.0.2", *rest) + real("127.0.0.1", *rest)  # the first one refuses

    def page(name):
        return http.get_page(f"{server.url.replace('127.0.0.1', name)}/small", Network())

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    monkeypatch.setattr(lookups, "_KEPT_S", float("inf"))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(page, ["campus.test"] * 4)) == ["here"] * 4
    assert asked == ["campus.test"]
    with pytest.raises(WizardError) as raised:
        page("other.test")
    assert raised.value.problem.cause == "ssl-certificate"


def test_mirrors_already_set_for_pip_uv_and_conda(user_folder, monkeypatch):
    for name in ("UV_DEFAULT_INDEX", "UV_INDEX_URL"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PIP_CONFIG_FILE", str(user_folder / "none"))
    for name, text in {
        ".pip/pip.conf": "\ufeff[global]\r\nindex-url = https://a.example/simple\r\n",
        ".config/uv/uv.toml": '[[index]]\nurl = "https://b.example/simple"\ndefault = true\n',
        ".condarc": "custom_channels:\n  conda-forge: https://c.example/cloud\n"
        "channels:\n#  - https://d.example/conda-forge\n  - https://e.example/main\n",
    }.items():
        (user_folder / name).parent.mkdir(parents=True, exist_ok=True)
        (user_folder / name).write_text(text)
    assert set(user_mirrors.configured()) == {
        "pypi=https://a.example/simple",
        "pypi=https://b.example/simple",
        "conda-forge=https://c.example/cloud/conda-forge",
    }


@pytest.mark.parametrize("word", ["mars", "pypi=ftp://a.example", "npm=https://a.example"])
def test_what_is_not_a_mirror_is_refused(word):
    with pytest.raises(BadInput, match="is not a mirror"):
        Network().with_mirrors([word])


def test_python_and_small_wheels_arrive_early_and_the_least_of_the_large_ones_last():
    sizes = {"cublas": 400, "sympy": 6, "nvrtc": 47, "python": 35, "torch": 550, "numpy": 16}
    waiting = [
        transfer.Transfer(
            replace(
                artifact_at(""),
                kind="conda" if name == "python" else "wheel",
                package=name,
                size_bytes=megabytes * 10**6,
            )
        )
        for name, megabytes in sizes.items()
    ]
    order = [one.artifact.package for one in transfer._in_order(waiting)]
    assert order == ["torch", "python", "numpy", "sympy", "cublas", "nvrtc"]
