import pytest

from gpu_wizard.base import files
from tests.broken import Venv, assert_cured
from tests.machines import linux


@pytest.fixture
def taichi(tmp_path, tmp_path_factory):
    made = Venv(
        tmp_path / "course",
        tmp_path_factory.getbasetemp() / "uv",
        "--link-mode=copy",
        "taichi==1.7.4",
    )
    yield made
    files.remove(tmp_path / "course")


@pytest.mark.long
def test_a_damaged_install_is_mended_and_can_be_put_back(cli, no_gpu, taichi):
    assert "Everything looks good" in cli("doctor", "--python", taichi.python, *no_gpu).out
    (taichi.site / "taichi/lang/impl.py").unlink()
    before = taichi.files()
    assert cli("doctor", "--fix", "--python", taichi.python, *no_gpu).status == 2  # no consent
    assert_cured(cli, taichi, "broken-framework", *no_gpu)
    restore = ("doctor", "--restore", "--python", taichi.python, *no_gpu)
    assert cli(*restore).status == 2 and taichi.files() != before  # no consent
    assert cli(*restore, "--yes").status == 0
    assert taichi.files() == before


@pytest.mark.long
def test_a_stray_variable_is_mended(cli, no_gpu, taichi):
    assert_cured(cli, taichi, "stray-variable", *no_gpu, TI_ARCH="opengl")


def test_the_window_fixes_through_the_same_pages_and_restores(student, taichi):
    (taichi.site / "taichi/lang/impl.py").unlink()
    person = student(linux())
    person.check_python(taichi.python)
    person.wait(lambda: "impl.py is missing" in person.text and person.idle)
    person.wait(lambda: not person.buttons("Retry") and not person.buttons("Skip"))
    person.click("Fix it")
    dialog = person.dialog
    assert "taichi==1.7.4 will be reinstalled" in dialog.commands.toPlainText()
    person.click(dialog.agree)
    person.wait(lambda: "is running on the CPU" in person.text and person.idle)
    person.click("Restore the previous packages")
    person.wait(lambda: "impl.py is missing" in person.text and person.idle)
