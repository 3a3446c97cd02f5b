"""The list of environments."""

import threading

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu

from gpu_wizard.base import i18n
from gpu_wizard.jobs import overview
from gpu_wizard.ui.places import environments
from gpu_wizard.ui.routes import Place
from tests import machines
from tests.standins.homes import pretend
from tests.standins.steps import Rehearsal

LAPTOP = machines.linux(machines.GTX_1060)


def test_the_states_and_removing_do_not_wait_for_the_added_packages(student, home, monkeypatch):
    may_count = threading.Event()

    def added_packages(made):
        may_count.wait(60)
        return overview.added_packages(made)

    monkeypatch.setattr(environments, "added_packages", added_packages)
    pretend(home, LAPTOP, "torch", packages=("pandas", "matplotlib"))
    person = student(LAPTOP)
    person.wait(lambda: "GPU checked today" in person.text)
    assert "added packages" not in person.text
    person.page.rows["torch"].more.click()
    menu = person.page.rows["torch"].findChild(QMenu)
    menu.actions()[-1].trigger()
    menu.hide()
    assert person.dialog and "matplotlib\npandas" in person.text
    person.click("Cancel")

    may_count.set()
    person.environments()
    assert "Python 3.12 · 2 added packages · " in person.text


def test_tab_reaches_each_of_thirty_rows_in_order_and_in_sight(student, home):
    names = [f"course-{number:02}" for number in range(30)]
    for name in names:
        pretend(home, LAPTOP, "taichi", name)
    person = student(LAPTOP)
    person.tab_to(person.environments()[names[0]].more)
    for name in names[1:]:
        for action in ("Jupyter", "Open terminal", "More"):
            person.press(Qt.Key.Key_Tab)
            assert person.focus.accessibleName() == f"{action}: {name}"
            assert not person.focus.visibleRegion().isEmpty()


def test_the_offer_of_a_gpu_does_not_hide_why_a_check_is_due(student, home):
    pretend(home, machines.linux(), "torch")
    person = student(LAPTOP)
    reason = person.environments()["torch"].about.state.reason
    assert reason and reason in person.text and "could use your GPU" in person.text
    assert person.buttons("Check") and person.buttons("Use the GPU…")


def test_the_rows_from_before_a_run_are_not_shown_after_it(student, home, monkeypatch):
    Rehearsal().take_over(monkeypatch)
    pretend(home, LAPTOP, "jax")
    person, may_read = student(LAPTOP), threading.Event()
    person.environments()
    person.click("New environment")
    person.settle_on(person.wizard.choose)
    person.next()
    person.settle_on(person.wizard.verify)
    pretend(home, LAPTOP, "taichi")

    def overviews(*arguments):
        may_read.wait(60)
        return overview.overviews(*arguments)

    monkeypatch.setattr(environments, "overviews", overviews)
    person.click("Done")
    person.wait(lambda: person.window.place is Place.ENVIRONMENTS)
    said, buttons = person.text, person.buttons("More")
    may_read.set()
    assert "Checking your environments…" in said and not buttons
    assert {"jax", "taichi"} <= set(person.environments())


def test_chinese_lists_have_chinese_commas(student):
    i18n.set_language("zh_CN")
    assert "PyTorch、TensorFlow、" in student(LAPTOP).text
