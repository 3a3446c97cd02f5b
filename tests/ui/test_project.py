"""A dropped project, from its page to its terminal."""

import pytest
from PySide6.QtWidgets import QLabel

from gpu_wizard.base import i18n
from gpu_wizard.base.errors import WizardError
from gpu_wizard.ui import glossary
from tests import machines
from tests.standins.pypi import Shelf
from tests.standins.steps import Rehearsal
from tests.ui.tour import drop, write_paper

NEW_CARD = machines.linux(machines.RTX_5090)


@pytest.fixture(autouse=True)
def rehearsal(monkeypatch):
    made = Rehearsal()
    made.take_over(monkeypatch)
    return made


@pytest.fixture
def shelf():
    made = Shelf()
    yield made
    made.server.close()


@pytest.mark.parametrize("keyboard", [False, True])
def test_it_shows_the_changes_and_a_failed_build_can_be_skipped(
    student, shelf, tmp_path, rehearsal, keyboard
):
    person = student(NEW_CARD, sources=shelf.sources, keyboard=keyboard)
    drop(person, write_paper(tmp_path, shelf))
    for words in (
        "for your RTX 5090, with 4 changes",
        "2.7.1",
        "Runs code",
        "train.py needs cv2",
    ):
        assert words in person.text
    person.type(person.page.name, "论文")
    rehearsal.failures["build:论文/ops"] = WizardError("step-failed", "It broke.")
    person.click("Build and install")
    person.settle_on(person.wizard.install)
    assert person.session.job.journal.spec.names == ["论文", "toolkit-12.8"]
    person.click(person.page.rows["build:论文/ops"].skip)
    person.settle_on(person.wizard.verify)
    assert person.session.run.succeeded and "build:论文/ops" not in person.session.run.steps
    assert "imports load" in person.text


def test_a_part_is_skipped_and_put_back_and_cancel_returns(student, shelf, tmp_path):
    person = student(NEW_CARD, sources=shelf.sources)
    drop(person, write_paper(tmp_path, shelf))
    person.click("Skip it")
    person.wait(lambda: person.idle)
    assert (
        "Runs code" not in person.text
        and "Toolkit" not in person.text
        and person.buttons("Install")
    )
    person.click("Put it back")
    person.wait(lambda: person.idle)
    assert "CUDA Toolkit 12.8" in person.text
    person.click("Cancel")
    person.settle_on(person.wizard.detect)
    person.next()
    assert person.page is person.wizard.choose and person.session.spec.project is None


def test_a_refusal_names_the_line_and_offers_the_cpu(student, shelf, tmp_path):
    person, folder = student(NEW_CARD, sources=shelf.sources), write_paper(tmp_path, shelf)
    (folder / "train.py").write_text("from torch._six import inf")
    drop(person, folder)
    assert "train.py" in person.text and "--cpu" not in person.text
    person.click("Run it on the CPU")
    person.wait(lambda: person.idle)
    assert "PyTorch 1.11.0" in person.text and "for the CPU" in person.text


def test_a_dropped_course_file_is_still_a_course(student, tmp_path):
    (tmp_path / "course.toml").write_text('frameworks = ["jax"]')
    person = student(NEW_CARD)
    drop(person, tmp_path / "course.toml")
    assert person.page is person.wizard.choose and person.session.spec.names == ["jax"]


@pytest.mark.parametrize(
    ("language", "compiled", "extension"),
    [("en", "Compiled", "Extension"), ("zh_CN", "编译", "扩展")],
)
def test_a_compiled_extension_is_explained(student, shelf, tmp_path, language, compiled, extension):
    i18n.set_language(language)
    person = student(NEW_CARD, sources=shelf.sources)
    drop(person, write_paper(tmp_path, shelf))
    (part,) = (one for one in person.page.findChildren(QLabel) if one.text().startswith("ops:"))
    assert f"<p>{compiled}" in part.toolTip()
    assert glossary.meanings(extension).startswith(extension)
