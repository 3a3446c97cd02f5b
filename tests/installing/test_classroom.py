"""Packs, profiles and housekeeping, with real installs."""

import json
import shutil
import subprocess

import msgspec
import pytest
from PySide6.QtWidgets import QFileDialog

from gpu_wizard.base.errors import WizardError
from gpu_wizard.environments import archives
from gpu_wizard.ui.routes import Place
from tests import machines
from tests.conftest import run_command
from tests.standins import indexes

OFFLINE = ("unshare", "--map-current-user", "--net")


def teacher(folder):
    (folder / "course.toml").write_text(
        'framework = "taichi"\npackages = ["tabulate"]\npack = "U 盘"\n'
    )
    flags = []
    for glibc in ("2.31", "2.36"):
        (folder / glibc).write_bytes(msgspec.json.encode(machines.linux(glibc=glibc)))
        flags += ["--machine", folder / glibc]
    answer = run_command("pack", "--profile", folder / "course.toml", *flags, "-o", folder / "U 盘")
    assert answer.status == 0, answer.err


@pytest.fixture(scope="module")
def pack(made_once):
    return made_once(teacher) / "U 盘"


def test_a_pack_installs_and_verifies_with_no_network(namespaces, pack, cli, no_gpu, home):
    first, second = (
        cli("install", "--from", pack, "-y", "--json", *no_gpu, prefix=OFFLINE) for _ in range(2)
    )
    assert (first.status, first.states["verify:taichi"]) == (0, "done"), first.err
    assert (first.json["changed"], second.json["changed"]) == (True, False)
    assert len(json.loads((pack / "pack.json").read_text())["entries"]) == 1

    listed = cli("list", "--json").json
    assert cli("clean", "--json").json["freed_bytes"] == listed["cache_bytes"] > 10**8
    subprocess.run(
        [listed["environments"]["taichi"]["python"], "-c", "import tabulate"], check=True
    )
    assert not home.cache.exists()


@pytest.mark.parametrize("harm", ["changed", "missing", "escaping", "cut-list"])
def test_a_damaged_pack_is_caught_before_anything_changes(
    namespaces, pack, cli, no_gpu, home, tmp_path, harm
):
    copy = shutil.copytree(pack, tmp_path / "copy")
    wheel, listing = next(copy.glob("files/*/tabulate*")), copy / "pack.json"
    if harm == "changed":
        wheel.write_bytes(wheel.read_bytes()[:-1] + b"!")
    elif harm == "missing":
        wheel.unlink()
    elif harm == "escaping":
        listing.write_text(listing.read_text().replace(wheel.name, f"../../../../{wheel.name}"))
    else:
        listing.write_text(listing.read_text()[:500])
    answer = cli("install", "--from", copy, "-y", *no_gpu, prefix=OFFLINE)
    assert answer.status in (1, 2) and "Copy the pack again" in answer.err
    assert not list(home.envs.glob("*")) and not list(tmp_path.glob("*.whl"))
    shutil.rmtree(copy)


def test_a_pack_says_why_it_does_not_fit(pack, cli, machine_file):
    answer = cli("choose", "--from", pack, "--machine", machine_file(machines.windows()))
    assert "linux-64" in answer.out + answer.err


@pytest.mark.parametrize(
    "archive",
    [
        indexes.tarred({"top/../../../outside": "x"}),
        indexes.tarred({"top/link/outside": "x"}, links={"top/link": "../../.."}),
    ],
    ids=["dots", "link"],
)
def test_no_archive_writes_outside(archive, tmp_path):
    (tmp_path / "archive").write_bytes(archive)
    with pytest.raises(WizardError, match="safely"):
        archives.unpack(tmp_path / "archive", tmp_path / "home/env", tmp_path / "home/scratch")
    assert not list(tmp_path.rglob("outside"))


def test_a_mirror_resolves_when_the_origin_does_not_and_says_so(serve, cli, machine_file, tmp_path):
    wheels = {}
    for name, version in (("torch", "2.16.0"), ("torchvision", "0.29.2")):
        wheels |= indexes.wheel(name, f"{version}+cu132")
    mirror = serve(indexes.pytorch_index("cu132", wheels, flat=True))
    sources = (f"--source=pytorch={serve(always=403).url}/whl", f"--mirror={mirror.url}/whl")
    machine = machine_file(machines.windows(machines.RTX_4090))
    answer = cli("pack", "torch", "--machine", machine, *sources, "-o", tmp_path / "pack")
    assert answer.status == 0, answer.err
    assert "checksums came from 127.0.0.1" in answer.err
    assert list(tmp_path.glob("pack/files/*/torch-2.16.0+cu132-*"))


def test_a_login_page_is_named_while_resolving(serve, cli, no_gpu):
    portal = f"--source=conda-forge={serve(always='login').url}/conda-forge"
    answer = cli("install", "taichi", "-y", "--json", portal, *no_gpu)
    assert answer.json["steps"][0]["problem"]["cause"] == "captive-portal"


def test_with_the_registries_alone_an_old_card_gets_an_older_release(cli, machine_file):
    machine = machine_file(machines.linux(machines.GTX_1060))
    anywhere, limited = (
        cli("choose", "torch", "--json", "--machine", machine, *flag).json["frameworks"]["torch"]
        for flag in ((), ("--registries-only",))
    )
    assert anywhere["device"] == limited["device"] == "cuda"
    assert anywhere["version"] != limited["version"]


@pytest.mark.long
def test_a_pack_made_in_the_window_installs_in_the_window(
    student, index, new_term, tmp_path, monkeypatch
):
    stick = tmp_path / "stick"
    (stick / "slides").mkdir(parents=True)
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_all: str(stick))
    teacher = student(machines.linux(), sources=(f"pypi={index.url}/simple",))
    teacher.visit(Place.SETTINGS)
    teacher.click("Make an offline pack…")
    for name in ("PyTorch", "Taichi"):
        teacher.click(name)
    teacher.type(teacher.dialog.packages, "humanize")
    teacher.click("Choose a folder and start…")
    teacher.settle_on(teacher.wizard.download)
    assert teacher.page.heading.text() == "The pack is ready"
    teacher.click("Done")
    teacher.wait(lambda: teacher.window.place is Place.SETTINGS)
    teacher.close()

    me = student(machines.linux())
    me.session.open(stick / "gpu-wizard-pack")
    me.next()
    me.next()
    me.settle_on(me.wizard.verify)
    assert me.session.run.succeeded and me.session.run.tally.downloaded_bytes == 0
    assert new_term.versions()["humanize"] == "2.0"
