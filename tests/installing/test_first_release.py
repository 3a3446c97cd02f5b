"""The first release's own code makes a home, an unfinished run and a pack. Today's uses them."""

import io
import json
import os
import subprocess
import sys
import tarfile

import pytest

from gpu_wizard.base import files
from gpu_wizard.base.edits import write_atomically
from tests.common import CHECKOUT
from tests.conftest import Answer
from tests.term import activated, append

COMMIT = "934508b"


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    argv = ["git", "-c", "safe.directory=*", "archive", COMMIT, "app", "resources"]
    archive = subprocess.run(argv, cwd=CHECKOUT, capture_output=True)
    if archive.returncode:
        pytest.skip("needs the repository's history")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as tarred:
        tarred.extractall(folder, **{"filter": "data"} if hasattr(tarfile, "data_filter") else {})
    assert (folder / "app/gpu_wizard/job.py").exists()  # a module that has since moved

    def run(*arguments):
        argv = [sys.executable, "-m", "gpu_wizard", *map(str, arguments), "--yes", "--json"]
        variables = os.environ | {"PYTHONPATH": str(folder / "app")}
        done = subprocess.run(argv, env=variables, capture_output=True, encoding="utf-8")
        return Answer(done.returncode, done.stdout, done.stderr)

    return run


@pytest.fixture
def offline(namespaces):
    return {"prefix": ["unshare", "--map-root-user", "--net"]}


def test_its_home_needs_no_work(released, cli, home, no_gpu, stocked, offline):
    assert released("install", "taichi", "--home", home.root, *no_gpu).status == 0
    assert "choice" not in json.loads(home.journal.read_text())
    assert set(cli("status", "--json").states.values()) == {"done"}
    again = cli("install", "taichi", "--yes", "--json", *no_gpu, **offline)
    assert (again.status, again.json["changed"], again.json["downloaded_bytes"]) == (0, False, 0)
    assert cli("uninstall", "--json").json == {"removed": ["taichi"], "kept": []}


@pytest.mark.long
def test_its_unfinished_run_is_finished(released, cli, home, no_gpu, stocked, offline):
    write_atomically(home.envs / "taichi/in the way", "")
    stopped = released("install", "taichi", "--home", home.root, *no_gpu)
    assert stopped.states["create:taichi"] == "failed"
    files.remove(home.envs / "taichi")
    finished = cli("retry", "--json", **offline)
    assert (finished.status, finished.json["downloaded_bytes"]) == (0, 0), finished.err


@pytest.mark.long
def test_its_pack_installs(released, cli, no_gpu, tmp_path, offline):
    assert released("pack", "taichi", "-o", tmp_path / "pack", *no_gpu).status == 0
    answer = cli("install", "--from", tmp_path / "pack", "--yes", "--json", *no_gpu, **offline)
    assert (answer.status, answer.json["downloaded_bytes"]) == (0, 0), answer.err


@pytest.mark.long
def test_a_change_to_its_environment_keeps_what_was_asked_and_can_be_undone(
    released, new_term, tmp_path
):
    term, profile = new_term, tmp_path / "course.toml"
    profile.write_text('frameworks = ["taichi==1.7.2"]\npython = "3.11"\npackages = ["tables"]')
    assert released("install", "--profile", profile, *term.options()).status == 0
    term.pip("install", "humanize")
    append(term.prefix() / "activate.sh", "export COURSE=cs101")
    append(term.site() / "numpy/__init__.py", "# mine")  # and so in the cache, with that release
    term.home.journal.unlink()
    before = term.versions()
    assert not term.install("taichi")["changed"]

    term.install("taichi==1.7.4")
    assert term.versions() == before | {"taichi": "1.7.4", "helper": "1.0"}
    assert activated(term, "echo $COURSE; deactivate") == "cs101"
    assert "1.7.2" not in (term.prefix() / "constraints.txt").read_text()
    term.must("undo", "taichi", "--yes")
    assert term.versions() == before
    term.install("taichi", "--name", "second")
    assert "# mine" not in (term.site("second") / "numpy/__init__.py").read_text()
