"""Settings, remedies, and what Choose says about this computer."""

import stat
import sys

import pytest

from gpu_wizard.base import bundled_toml, i18n
from gpu_wizard.base.errors import WizardError
from gpu_wizard.explain import causes
from gpu_wizard.model import settings
from gpu_wizard.model.home import Home
from gpu_wizard.ui import glossary, home_actions
from gpu_wizard.ui.routes import Place
from tests import machines
from tests.standins.homes import pretend
from tests.standins.steps import Rehearsal

LAPTOP = machines.linux(machines.GTX_1060)


@pytest.fixture(autouse=True)
def rehearsal(monkeypatch):
    made = Rehearsal()
    made.take_over(monkeypatch)
    return made


def test_sources_are_remembered_visible_and_used(student, user_folder):
    person = student(LAPTOP)
    form = person.visit(Place.SETTINGS).sources
    person.type(form.mirror, "https://mirror.invalid/simple")
    person.type(form.proxy, "me:secret@127.0.0.1:7890")
    person.click(form.china)
    person.click(form.registries)
    person.close()
    (folder,) = user_folder.rglob("gpu-wizard")
    if sys.platform != "win32":  # which has no such modes
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700

    person = student(LAPTOP)
    person.next()
    said = "Mirrors in mainland China · Your own mirror · Proxy http://127.0.0.1:7890 · PyPI and"
    assert said in person.text
    person.next()
    network, spec = person.session.run.network, person.session.job.journal.spec
    assert (network.region, network.proxy) == ("china", "http://me:secret@127.0.0.1:7890")
    assert spec.registries_only and network.mirrors["pypi"] == ("https://mirror.invalid/simple",)


def test_a_bad_address_is_named_and_not_kept(student):
    person = student(LAPTOP)
    form = person.visit(Place.SETTINGS).sources
    person.type(form.proxy, "http://a b")
    person.click(form.china)
    assert form.mistake.isVisible() and settings.load().sources == settings.Sources("china")


def test_a_flags_proxy_is_shown_but_not_saved_and_damaged_sources_count_as_absent(student):
    settings.remember(sources=settings.Sources(mirrors=("nonsense",)))
    person = student(LAPTOP, flags={"proxy": "http://me:secret@127.0.0.1:9"})
    form = person.visit(Place.SETTINGS).sources
    person.click(form.registries)
    assert form.proxy.text() == person.session.workspace.network.proxy != ""
    assert settings.load().sources == settings.Sources(registries_only=True)


def test_a_course_beside_the_app_still_leads_a_returning_student(
    student, home, tmp_path, monkeypatch
):
    (tmp_path / "course.toml").write_text('name = "Physics"\nframeworks = ["taichi"]')
    monkeypatch.setattr(
        "gpu_wizard.jobs.workspace.beside_the_app", lambda: tmp_path / "course.toml"
    )
    pretend(home, LAPTOP, "torch")
    person = student(LAPTOP)
    person.click("New environment")
    person.settle_on(person.wizard.choose)
    assert "Physics" in person.text and person.session.spec.names == ["taichi"]


def test_a_new_language_keeps_the_name_and_the_pause(student, rehearsal):
    rehearsal.held.add("download:course")
    person = student(LAPTOP)
    person.next()
    person.type(person.page.name, "course")
    person.click(person.window.rail.switch)
    assert person.page.name.text() == "course"
    person.next()
    person.click("Pause")
    person.settle_on(person.wizard.download)
    person.click(person.window.rail.switch)
    assert person.idle and person.page.heading.text() == "Paused"


def test_a_change_does_not_follow_a_switch_of_folder_to_a_namesake(student, home, tmp_path):
    other = Home(tmp_path / "other")
    pretend(home, LAPTOP, "torch==2.7.1")
    pretend(other, LAPTOP, "torch")
    person = student(LAPTOP)
    person.from_menu("torch", "Change version…")
    person.settle_on(person.wizard.choose)
    home_actions.change_folder(person.page, other)
    person.click("Switch folder")
    assert (person.session.errand, person.window.place) == (None, Place.ENVIRONMENTS)


def test_an_environment_being_installed_is_not_called_broken(student, rehearsal, home):
    pretend(home, LAPTOP, "torch").activation_script.unlink()
    rehearsal.held.add("install:torch")
    person = student(LAPTOP)
    person.next()
    person.next()
    person.visit(Place.ENVIRONMENTS)
    person.wait(lambda: "In progress" in person.text)
    rehearsal.held.clear()
    person.wait(lambda: "GPU checked today" in person.text)


def test_continuing_uses_the_proxy_that_settings_shows(student, rehearsal):
    settings.remember(sources=settings.Sources(proxy="127.0.0.1:9"))
    rehearsal.failures["download:torch"] = WizardError("step-failed", "No answer.")
    person = student(LAPTOP)
    person.next()
    person.next()
    person.settle_on(person.wizard.download)
    person.close()
    settings.remember(sources=settings.Sources())
    person = student(LAPTOP)
    person.click("Continue")
    person.settle_on(person.wizard.verify)
    assert person.session.run.network.proxy == ""


def test_in_chinese_choose_offers_the_mirrors(student):
    i18n.set_language("zh_CN")
    person = student(LAPTOP)
    person.next()
    person.click("Use mirrors in mainland China")
    assert person.session.workspace.network.region == settings.load().sources.region == "china"
    assert not person.buttons("Use mirrors in mainland China")


def test_frameworks_that_cannot_use_this_computer_say_so(student):
    person = student(machines.mac())
    person.next()
    limits = {name: card.limit for name, card in person.page.cards.items()}
    assert (limits["torch"], limits["jax"]) == ("", "CPU only")
    assert limits["cupy"] == limits["toolkit"] == "Not available"


def test_the_reasons_are_folded_and_the_disk_is_counted(student):
    person = student(LAPTOP)
    person.next()
    assert "3.2 GB to download · 9.6 GB on disk" in person.text and "Why not" not in person.text
    person.click("Why? PyTorch 2.14.1")
    assert "Why not" in person.text


def test_every_remedy_that_names_the_wizard_has_a_button():
    promising = [known.id for known in causes.all_causes() if "wizard" in known.fix]
    for source in bundled_toml("failures.toml").values():
        asks = ("wizard", "Restart the computer")
        own = (
            (code, one)
            for code, one in source.items()
            if any(x in one.get("remedy", "") for x in asks)
        )
        promising += [one.get("cause", code) for code, one in own]
    assert len(promising) > 40 and [one for one in promising if not causes.offers(one)] == []


def have_explained(person, error):
    page = person.visit(Place.TROUBLESHOOT)
    page.log.setPlainText(error)
    person.click(page.explain)
    return page


def test_a_missing_command_leads_to_the_environments(student):
    person = student(LAPTOP)
    page = have_explained(person, "CondaError: Run 'conda init' before 'conda activate'")
    person.click("Show my environments")
    assert not page.isVisible()


def test_an_explained_error_leads_to_the_set_up_that_it_advises(student):
    person = student(LAPTOP)
    have_explained(person, "OSError: CUDA_HOME environment variable is not set.")
    person.click("Set up a new environment…")
    person.settle_on(person.wizard.choose)
    assert [one.framework for one in person.session.spec.requests] == ["torch", "toolkit"]


def test_an_older_driver_leads_to_an_older_build_and_a_failed_test_back_to_choose(
    student, rehearsal, home
):
    pretend(home, machines.linux(machines.RTX_4090), "torch")
    rehearsal.failures["verify:torch"] = WizardError("driver-too-old", "Too old.")
    person = student(machines.linux(machines.RTX_4090, driver="535.183", admin=False))
    assert person.environments()["torch"].about.state.word == "broken"
    person.click("Repair")
    person.settle_on(person.wizard.choose)
    chosen = person.page.choice["torch"]
    assert chosen.uses_gpu and chosen.build.cuda.startswith("12.")
    person.next()
    person.settle_on(person.wizard.verify)
    person.click("Choose a version that works…")
    person.settle_on(person.wizard.choose)


def test_a_run_goes_on_behind_the_other_places_and_can_be_cancelled(student, rehearsal, home):
    rehearsal.held.add("install:torch")
    person = student(LAPTOP)
    person.next()
    person.next()
    person.wait(lambda: person.page is person.wizard.install)
    person.visit(Place.ENVIRONMENTS)
    assert not person.buttons("New environment")[0].isEnabled()
    person.click("Install")
    person.click("Cancel")
    person.click("Stop")
    person.wait(lambda: person.window.place is Place.ENVIRONMENTS and person.idle)
    assert not home.journal.exists() and not person.buttons("Install")


def test_a_term_is_explained_in_a_tooltip_that_stays_text(student):
    person = student(machines.mac())
    assert "Metal: the software" in person.page.heading.toolTip()
    assert "CUDA" not in person.page.heading.toolTip()
    assert glossary.tooltip("<b>") == "<p>&lt;b&gt;</p>"


def test_an_update_of_the_driver_can_be_taken_back_where_it_was_chosen(student):
    person = student(machines.linux(machines.RTX_4090, driver="535.183"))
    person.next()
    person.click("Update the driver")
    person.click("Keep my driver")
    assert person.page.choice.driver.action == "keep" and "No restart" in person.text
