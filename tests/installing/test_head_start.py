"""What gets done while a download is still under way. The index holds one wheel back."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from gpu_wizard.model.environment import find
from tests.standins import campus
from tests.standins.server import Server
from tests.term import Term

LATE = "/packages/helper-1.0-py3-none-any.whl"


class Held(dict):
    """Files, of which one waits for `release` once the wizard is past choosing them."""

    def __init__(self, home):
        super().__init__(campus.files())
        self.home, self.release = home, threading.Event()

    def get(self, path):
        if path == LATE and self.home.log("download:taichi").exists():
            self.release.wait(200)
        return super().get(path)


@pytest.fixture
def held(new_term, tmp_path):
    server = Server()
    server.files = Held(new_term.home)
    yield Term(new_term.home, server, tmp_path), server.files
    server.files.release.set()
    server.close()


def install_until(term, files, condition, then=lambda: None, *options):
    with ThreadPoolExecutor() as pool:
        running = pool.submit(term.run, "install", "taichi", "--yes", "--json", *options)
        try:
            deadline = time.monotonic() + 150
            while not condition():
                assert not running.done(), running.result().err
                assert time.monotonic() < deadline
                time.sleep(0.1)
            then()
        finally:
            files.release.set()
        return running.result()


def compiled(term):
    return list(term.prefix().glob("lib/python*/site-packages/taichi/__pycache__/__init__.*.pyc"))


def test_the_environment_is_built_and_compiled_before_the_last_file_arrives(held):
    term, files = held
    answer = install_until(term, files, lambda: compiled(term))
    assert answer.status == 0, answer.err
    assert {"taichi", "numpy", "helper"} <= set(term.versions())
    assert term.listed()["state"] == "ok"
    last = term.home.log("install:taichi").read_text()
    assert "+ helper" in last
    assert "+ taichi" not in last
    assert (term.site() / "taichi/__init__.py").stat().st_nlink == 1  # safe to edit


def test_a_failed_download_leaves_no_environment_but_keeps_what_it_fetched(held):
    term, files = held
    whole = files[LATE]
    answer = install_until(term, files, lambda: compiled(term), lambda: files.pop(LATE))
    assert answer.states["download:taichi"] == "failed"
    assert not term.prefix().exists()
    files[LATE] = whole
    assert term.must("retry")["downloaded_bytes"] == len(whole)
    assert "helper" in term.versions()


def test_a_file_that_the_student_saved_there_meanwhile_is_kept(held):
    term, files = held

    def save_and_fail():
        (term.prefix() / "notes.txt").write_text("mine")
        del files[LATE]

    install_until(term, files, lambda: compiled(term), save_and_fail)
    assert [path.name for path in term.prefix().iterdir()] == ["notes.txt"]
    assert find(term.home, "taichi") is None


def test_an_environment_in_use_is_not_touched_before_the_download_ends(held):
    term, files = held
    term.install("taichi==1.7.2")
    term.home.log("download:taichi").unlink()

    def is_unpacked():
        return any(term.home.unpacked("wheel").glob("*/*/taichi-1.7.4.dist-info"))

    def check():
        assert term.versions()["taichi"] == "1.7.2"

    assert install_until(term, files, is_unpacked, check, "--upgrade").status == 0
    assert term.versions()["taichi"] == "1.7.4"
    assert compiled(term)
