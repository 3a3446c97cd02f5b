import os

import pytest

from gpu_wizard.base import i18n
from gpu_wizard.base.i18n import _
from tests import machines
from tests.cli.test_terminal import CTRL_C, terminal

__all__ = ["terminal"]  # fixtures


@pytest.fixture
def obstacle(home, stocked):
    """Someone's own folder, where the environment should go."""
    folder = home.envs / "taichi"
    folder.mkdir(parents=True)
    (folder / "homework.txt").touch()
    return folder


def start_taichi(wizard):
    wizard.answer("torch==2.1", "5")
    wizard.answer(_("Install folder"))
    wizard.answer(_("Install into {path}?").partition("{")[0])


@pytest.mark.parametrize(("language", "ready"), [("en", "is ready"), ("zh_CN", "1/5 检测")])
@pytest.mark.long
def test_a_real_install_with_a_failed_step_retried(
    terminal, no_gpu, obstacle, cli, language, ready
):
    i18n.set_language(language)
    wizard = terminal("--lang", language, *no_gpu)
    wizard.expect(_("There is no display to open a window on."))
    start_taichi(wizard)
    wizard.expect(f"3/5 {_('Download')}")
    wizard.expect(f"[{_('Failed')}]")
    obstacle.rename(obstacle.with_name("moved"))
    wizard.answer(f"1) {_('Retry')}")
    wizard.expect(f"5/5 {_('Verify')}")
    wizard.expect(_("Ran correctly on the CPU."))
    assert (wizard.status(), ready in wizard.text) == (0, True)
    assert set(cli("status", "--json").states.values()) == {"done"}


def test_quit_then_continue_then_resume_and_skip(terminal, no_gpu, obstacle, cli):
    wizard = terminal(*no_gpu)
    start_taichi(wizard)
    wizard.answer("3) Quit", "4")
    wizard.answer("from 1 to 3", "3")
    assert wizard.status() == 1

    wizard = terminal(*no_gpu)
    wizard.answer("where you left off?")
    wizard.answer("3) Quit", CTRL_C)
    assert wizard.status() == 130

    wizard = terminal("--resume", *no_gpu)
    wizard.answer("2) Skip", "2")
    assert (wizard.status(), "where you left off?" in wizard.text) == (1, False)
    assert cli("status", "--json").states["verify:taichi"] == "skipped"


@pytest.mark.long
def test_utilization_shows_while_verifying(terminal, stocked, driver, machine_file):
    wizard = terminal("--machine", machine_file(machines.linux(machines.RTX_4090)))
    start_taichi(wizard)
    wizard.expect("5/5 Verify")
    wizard.expect("\x1b[2KUtilization 0%")
    wizard.expect("35 °C")
    os.write(wizard._keyboard, CTRL_C.encode())
    assert wizard.status() == 130


@pytest.mark.long
def test_continuing_leaves_the_last_runs_proxy_behind(terminal, no_gpu, cli, serve):
    proxy, origin = serve(always=502), serve(always=403)
    source = f"--source=conda-forge={origin.url}/conda-forge"
    assert cli("install", "taichi", "--yes", source, "--proxy", proxy.url, *no_gpu).status == 1
    proxy.requests.clear()
    wizard = terminal(*no_gpu)
    wizard.answer("where you left off?")
    wizard.answer("3) Quit", CTRL_C)
    assert origin.requests and not proxy.requests
