"""A short run of the fault harness, and the faults whose mending it cannot see."""

import os
import re
import signal
import subprocess
import sys
import threading
import time
from functools import partial
from pathlib import Path
from unittest.mock import Mock

import pytest

from gpu_wizard.base import files
from gpu_wizard.base.edits import write_atomically
from gpu_wizard.base.errors import WizardError
from gpu_wizard.environments import audit, room
from gpu_wizard.model.environment import RECEIPT, environments
from gpu_wizard.model.lock import Artifact
from tests.faults import changes, first_install
from tests.faults.lab import causes
from tools.translations import ROOT


@pytest.mark.parametrize(
    ("faults", "options"),
    [
        (first_install.FAULTS[:2], ["--kills", "1"]),
        pytest.param(first_install.FAULTS[2:], [], marks=pytest.mark.long),
        pytest.param(changes.FAULTS, ["--kills", "1", "--change", "both"], marks=pytest.mark.long),
        pytest.param(
            changes.FAULTS[:1],
            ["--kills", "1", "--change", "version", "--no-links"],
            marks=pytest.mark.long,
        ),
    ],
    ids=["first install", "damage and rivals", "changes", "no hard links"],
)
def test_every_kind_of_fault_ends_well(namespaces, faults, options):
    names = [fault.__name__ for fault in faults]
    argv = [sys.executable, "-m", "tests.faults", "--others", "1", *options, *names]
    done = subprocess.run(argv, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert [line.partition(":")[0] for line in done.stdout.splitlines()] == names


@pytest.mark.long
def test_damage_is_named_and_mended_and_the_students_file_outlives_it(cli, no_gpu, stocked, home):
    assert cli("install", "taichi", "--yes", *no_gpu).status == 0
    prefix = home.envs / "taichi"
    (prefix / "homework.py").write_text("mine")
    home.journal.write_text("{")
    assert "is damaged" in cli("retry").err

    (prefix / RECEIPT).write_bytes(bytes(100))
    library = next(prefix.rglob("taichi_python*.so"))
    with library.open("r+b") as file:  # and so also the cache's copy, which it is a link to
        file.write(bytes(4096))
    verdict = cli("install", "taichi", "--yes", "--json", *no_gpu).json["steps"][-1]["problem"]
    assert verdict["cause"] == "environment-damaged"
    assert f"changed (1), such as {library}" in verdict["message"]

    (prefix / RECEIPT).unlink()
    mended = cli("retry", "verify:taichi", "--json")
    assert (mended.status, mended.json["downloaded_bytes"]) == (0, 0)
    assert cli("uninstall", "--yes", "--json").json["kept"] == [str(prefix / "homework.py")]


def cut_bytecode(folder, package):
    """Its header stays, so Python goes on trusting it."""
    os.truncate(next(folder.rglob(f"python3.??/**/{package}/__pycache__/__init__.*.pyc")), 200)


@pytest.mark.long
def test_a_damaged_cache_does_not_spoil_a_new_environment_for_good(cli, no_gpu, stocked, home):
    install = partial(cli, "install", "taichi", "--yes", "--json", *no_gpu)
    assert install().status == 0
    cut_bytecode(home.unpacked("conda"), "json")
    assert list(causes(install("--name", "second").json)) == ["environment-damaged"]
    assert cli("retry").status == 0


@pytest.mark.long
@pytest.mark.parametrize(
    ("package", "is_cached"), [("json", True), ("json", False), ("taichi", False)]
)
def test_damage_that_stops_a_change_is_mended_by_its_retry(
    cli, no_gpu, stocked, home, package, is_cached
):
    install = partial(cli, "install", "taichi", "--yes", "--json", *no_gpu)
    assert install().status == 0
    if not is_cached:
        assert cli("clean").status == 0
    cut_bytecode(home.envs, package)
    assert list(causes(install("--with", "six").json)) == ["environment-damaged"]
    assert cli("retry").status == 0
    (environment,) = environments(home)
    subprocess.run([environment.python, "-c", "import json, six"], check=True)


@pytest.mark.long
def test_a_conda_package_that_has_no_record_yet_is_not_the_students(cli, no_gpu, stocked, home):
    """Backing it up would need room, and keep the change from being taken back on a full disk."""
    assert cli("install", "taichi", "--yes", *no_gpu).status == 0
    prefix = home.envs / "taichi"
    argv = [sys.executable, "-m", "gpu_wizard", "install", "taichi", "--python", "3.11", "--yes"]
    with subprocess.Popen([*argv, *no_gpu, "--home", home.root], start_new_session=True) as wizard:
        while not list(prefix.glob("conda-meta/python-3.11*.json")) or not (
            records := list(prefix.glob("conda-meta/pip-*.json"))
        ):
            assert wizard.poll() is None
            time.sleep(0.01)
        os.killpg(wizard.pid, signal.SIGKILL)
    records[0].unlink()  # as it was a moment earlier

    assert cli("list", "--json").json["environments"]["taichi"]["state"] == "ok"
    assert not home.backups.exists()


@pytest.mark.long
def test_a_healthy_environment_is_never_called_damaged(cli, no_gpu, stocked, home):
    assert cli("install", "taichi", "--yes", *no_gpu).status == 0
    (environment,) = environments(home)
    site, pip = environment.site_packages, [environment.python, "-m", "pip", "install", "-q"]
    subprocess.run([*pip, "wheel==0.45.1", "rich==13.9.4"], check=True)
    record = next(site.glob("taichi-*/RECORD"))  # stale, as some makers ship it
    record.write_text(re.sub(r"(taichi/__init__.py,sha256=).{4}", r"\1AAAA", record.read_text()))
    (site / "numpy/py.typed").unlink()
    (site / "numpy/py.typed").write_text("edited")
    assert list(audit.damaged(environment, threading.Event())) == []

    assert cli("retry", "create:taichi").status == 0
    assert len(list(site.glob("wheel-*.dist-info"))) == 1


@pytest.mark.long
def test_a_list_of_files_that_was_cut_short_does_not_block_the_retry(cli, no_gpu, stocked, home):
    assert cli("install", "taichi", "--yes", *no_gpu).status == 0
    (environment,) = environments(home)
    cut, garbled = (
        next(environment.site_packages.glob(f"{x}-*/RECORD")) for x in ("numpy", "rich")
    )
    whole = cut.read_bytes(), garbled.read_bytes()
    cut.write_bytes(whole[0][: whole[0].index(b",", 8192)])
    garbled.write_bytes(whole[1][:100] + b"\xff" + whole[1][101:])
    theirs = environment.site_packages / "homework-1.dist-info/RECORD"
    write_atomically(theirs, "not a list")

    answer = cli("retry", "install:taichi")
    assert answer.status == 0, answer.err
    assert (cut.read_bytes(), garbled.read_bytes()) == whole
    assert theirs.exists()


def test_a_file_that_only_has_the_markers_name_makes_no_home(cli, no_gpu, home):
    theirs = home.cache / "data.npy"
    write_atomically(theirs, "mine")
    home.marker.write_text('{"format": 1, "steps": []}')
    assert cli("install", "taichi", "--yes", *no_gpu).status == 2
    assert (cli("uninstall", "--yes").status, cli("clean").status) == (0, 0)
    assert theirs.exists() and home.marker.exists()


def test_room_for_a_copy_is_asked_where_links_fail(home, monkeypatch):
    wheel = Artifact(
        kind="wheel", package="a", version="1", file_name="a", url="", size_bytes=10**8
    )
    monkeypatch.setattr(files, "free_bytes", lambda _path: 4 * 10**8)
    with home.locked():
        room.check_room_for([wheel], home)
        monkeypatch.setattr(Path, "hardlink_to", Mock(side_effect=PermissionError))
        with pytest.raises(WizardError, match="500 MB"):
            room.check_room_for([wheel], home)
