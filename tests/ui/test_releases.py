"""Looking for newer releases from the window."""

import pytest

from gpu_wizard.model import learned
from gpu_wizard.ui.routes import Place
from tests import machines
from tests.standins.new_releases import NewReleases

DESKTOP = machines.linux(machines.RTX_4090)


@pytest.fixture
def index():
    made = NewReleases()
    made.torch("2.40.0")
    made.companions("0.55.0", "torch==2.40.0")
    yield made
    made.server.close()


def test_settings_finds_newer_versions_and_can_be_cancelled(student, index, home):
    person = student(DESKTOP, sources=(index.source,))
    person.next()
    person.visit(Place.SETTINGS)
    assert not index.server.requests
    index.server.always = "trickle"
    person.click("Look for newer versions")
    person.click("Cancel")
    person.wait(lambda: person.idle)
    assert not home.root.exists() and "Framework versions" in person.text

    index.server.always = None
    person.click("Look for newer versions")
    person.wait(lambda: "PyTorch 2.40.0: cu132, cpu, mps" in person.text)
    person.click("Close")
    person.session.wizard_wanted.emit()
    person.wait(lambda: "PyTorch 2.40.0" in person.text and "Best guess" in person.text)
    assert list(learned.load(home)) == ["torch"]


def test_a_courses_release_is_looked_up_and_can_be_again(student, index, tmp_path):
    (course := tmp_path / "course.toml").write_text('frameworks = ["torch==2.40"]')
    index.server.always = 503
    person = student(DESKTOP, sources=(index.source,), flags={"profile_file": course})
    person.next()
    person.wait(lambda: "error 503" in person.text)
    person.click("Close")
    assert person.buttons("Use 2.16.0") and not person.page.onward.isEnabled()
    index.server.always = None
    person.click("Look it up on PyPI")
    person.wait(lambda: "PyTorch 2.40.0" in person.text and person.page.onward.isEnabled())
