"""The home as a whole: when it is missing, moved or removed."""

import threading

import pytest

from gpu_wizard.base import files
from gpu_wizard.jobs import move
from gpu_wizard.model import settings
from gpu_wizard.model.environment import environments
from gpu_wizard.model.home import Home
from gpu_wizard.ui import home_actions
from gpu_wizard.ui.routes import Place
from tests import machines
from tests.standins.homes import pretend

LAPTOP = machines.linux(machines.GTX_1060)
MISSING = "which cannot be found"


def unplug(home):
    """It leaves an empty folder, as a mount point does."""
    away = home.root.rename(home.root.with_name("away"))
    home.root.mkdir()
    return away


@pytest.fixture
def remembered(home):
    pretend(home, LAPTOP, "torch")
    settings.remember_home(home)


def test_an_unplugged_disk_is_named_and_found_again(student, home, remembered):
    away = unplug(home)
    person = student(LAPTOP)
    assert person.window.place is Place.ENVIRONMENTS and not person.environments()
    assert f"are in {home.root}, {MISSING}" in person.text
    assert "no environments yet" not in person.text and not person.buttons("New environment")
    home.root.rmdir()
    away.rename(home.root)
    person.click("Check again")
    person.wait(lambda: "GPU checked today" in person.text)
    assert MISSING not in person.text and person.buttons("New environment")


@pytest.mark.parametrize("folder", ["another", None])
def test_a_student_can_start_afresh_without_the_disk(student, home, remembered, tmp_path, folder):
    unplug(home)
    person = student(LAPTOP)
    person.environments()
    assert person.buttons("Use another folder…")
    home_actions.change_folder(person.page, Home(tmp_path / folder) if folder else home)
    person.wait(lambda: "no environments yet" in person.text)


def test_a_chosen_folder_is_only_missed_once_it_has_been_used(student, home):
    settings.remember_home(home)
    person = student(LAPTOP)
    assert person.page is person.wizard.detect
    pretend(home, LAPTOP, "torch")
    person.environments()
    person.close()
    unplug(home)
    assert settings.is_missing(home)


def test_the_commands_name_an_unplugged_disk_and_do_not_forget_it(cli, home, remembered, no_gpu):
    unplug(home)
    for command in ("uninstall", "verify", "list"):
        assert MISSING in cli(command, *no_gpu).out
    listed = cli("list", "--json")
    assert (listed.status, listed.json) == (0, {"environments": {}, "cache_bytes": 0})


@pytest.mark.parametrize("names", [(), ("torch",)])
def test_nothing_is_missed_after_an_uninstall(cli, home, remembered, names):
    assert cli("uninstall", *names, "--json").json["removed"] == ["torch"]
    if home.root.exists():
        unplug(home)
    assert not settings.is_missing(home)


def test_everything_can_be_removed_but_the_students_own_files(student, home, remembered):
    thesis = home.envs / "torch/thesis.txt"
    thesis.write_text("mine")
    person = student(LAPTOP)
    person.visit(Place.SETTINGS)
    person.click("Remove everything…")
    assert "torch" in person.text and person.focus.text() == "Cancel" and environments(home)
    person.click("Remove everything")
    person.wait(lambda: str(thesis) in person.text)
    person.click("Close")
    assert thesis.read_text() == "mine" and not (home.cache.exists() or home.state.exists())
    assert settings.load() == settings.Settings() and not environments(home)
    assert not person.environments() and "no environments yet" in person.text


def test_removing_an_environment_offers_to_free_its_downloads(student, home):
    pretend(home, LAPTOP, "torch")
    pretend(home, LAPTOP, "jax")
    (home.cache / "download").write_bytes(bytes(2 * 10**6))
    person = student(LAPTOP)
    person.from_menu("torch", "Remove…")
    person.click("Remove environment")
    person.wait(lambda: "still take up 2.0 MB" in person.text)
    person.click("Free up space…")
    person.click("Free up space")
    person.wait(lambda: person.idle and person.page.usage.text().endswith("kB used"))
    assert not (home.cache / "download").exists()


def test_a_move_shows_its_size_and_progress_and_can_be_cancelled(
    student, home, remembered, tmp_path, monkeypatch
):
    may_go_on, copy, new = threading.Event(), files.link_or_copy, Home(tmp_path / "new")

    (home.cache / "download").write_bytes(bytes(10**5))

    def slowly(source, target):
        if (new.temp / "moving/envs").exists():
            may_go_on.wait(60)
        copy(source, target)

    monkeypatch.setattr(files, "link_or_copy", slowly)
    monkeypatch.setattr(move, "_share_a_disk", lambda *_homes: False)
    before, person = sorted(files.walk(home.envs)), student(LAPTOP)
    person.environments()
    home_actions.change_folder(person.page, new)
    person.wait(lambda: "kB will be copied, and that disk has" in person.text)
    person.click("Move everything")
    person.wait(lambda: "Copied " in person.text)
    assert 0 < person.dialog.bar.value() < person.dialog.bar.maximum()
    person.click("Cancel")
    may_go_on.set()
    person.wait(lambda: "The move was cancelled" in person.text)
    person.click("Close")
    assert sorted(files.walk(home.envs)) == before and not new.root.exists()
    assert settings.home() == person.session.workspace.home == home

    home_actions.change_folder(person.page, new)
    person.click("Move everything")
    person.wait(lambda: "Everything is now in" in person.text)
    unplug(new)
    assert settings.is_missing(new)


def test_too_small_a_disk_is_refused_before_the_question(
    student, remembered, tmp_path, monkeypatch
):
    person = student(LAPTOP)
    monkeypatch.setattr(move, "_share_a_disk", lambda *_homes: False)
    monkeypatch.setattr(files, "free_bytes", lambda _path: 1000)
    home_actions.change_folder(person.page, Home(tmp_path / "new"))
    person.wait(lambda: "only 1 kB is free" in person.text)
    assert not (tmp_path / "new").exists()
