"""WSL, rehearsed: a stand-in wsl command runs the Linux plan right here."""

import json
import sys
import threading

import pytest

from gpu_wizard.choose import Request, Wish
from gpu_wizard.engine.run import Run
from gpu_wizard.jobs import wsl
from gpu_wizard.jobs.job import Job, Journal
from gpu_wizard.model.network import Network
from tests import machines

STAND_IN = """
case $1 in --install)
  [ -e "$HOME/restarted" ] && touch "$HOME/ubuntu"
  printf 'R\\0e\\0b\\0o\\0o\\0t\\0\\r\\0\\n\\0'; exit 0 ;;
esac
[ -e "$HOME/ubuntu" ] || { echo WSL_E_DISTRO_NOT_FOUND; exit 255; }
while [ "$1" != --exec ]; do [ "$1" = --cd ] && cd "$2"; shift; done
shift
exec "$@"
"""


@pytest.fixture
def tools(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{tmp_path}:/usr/bin:/bin")

    def provide(**scripts):
        for name, text in scripts.items():
            (tmp_path / name).write_text(f"#!/bin/sh\n{text}\n")
            (tmp_path / name).chmod(0o755)

    return provide


def executed(step, home):
    run = Run([step], home, Network())
    run.execute(lambda _event: None, threading.Event())
    return run


def set_up(home):
    return executed(wsl.SetUpWsl(id="wsl", title=""), home).records["wsl"]


def test_a_store_app_is_registered_rather_than_restarted_for(home, tools):
    tools(wsl=STAND_IN, ubuntu2404='[ "$*" = "install --root" ] && touch "$HOME/ubuntu"')
    tools(python3="exit 0")
    assert set_up(home).state == "done"


def test_a_declined_prompt_is_named_in_any_language(home, tools):
    tools(wsl="echo '操作已被用户取消。错误代码: Wsl/ERROR_CANCELLED'; exit 255")
    assert set_up(home).problem.cause == "elevation-declined"


def test_an_ubuntu_that_exists_but_cannot_start_is_explained(home, tools):
    error = "[ $1 = --install ] && echo ERROR_ALREADY_EXISTS || echo HCS_E_HYPERV_NOT_INSTALLED"
    tools(wsl=f"{error}; exit 255")
    assert "virtualisation" in set_up(home).problem.remedy


@pytest.mark.parametrize(("folder", "told"), [("/root", True), ("/home/li", False)])
def test_an_install_as_root_says_how_to_reach_it(home, tools, folder, told):
    answer = {
        "verification": {"frameworks": {"jax": {"device": "cuda", "version": "0.9.0"}}},
        "environments": {"jax": {"python": f"{folder}/gpu-wizard/envs/jax/bin/python"}},
    }
    tools(wsl=f"echo '{json.dumps(answer)}'")
    step = wsl.InstallInWsl(
        id="jax", title="", home=home, network=Network(), request="jax", framework="jax"
    )
    run = executed(step, home)
    assert (run.succeeded, any("-u root" in x for x in run.tally.notices)) == (True, told)


@pytest.mark.registries
def test_wsl_is_set_up_across_a_restart_and_runs_the_linux_plan(
    home, tools, user_folder, monkeypatch
):
    tools(wsl=STAND_IN, python3=f'exec "{sys.base_prefix}/bin/python3" "$@"')
    monkeypatch.setattr(wsl, "PYTHON", f"3.{sys.version_info.minor}")
    monkeypatch.setattr(wsl, "PLATFORM", "linux")
    wish = Wish((Request("jax"),), python="3.13", packages=("six",), wsl=True)
    job = Job(home, Journal(wish=wish, machine=machines.windows(machines.RTX_4090)))
    assert (job.choice["jax"].device, job.environments) == ("cuda", {})

    job.run.execute(lambda _event: None, threading.Event())
    assert job.run.awaits_restart

    (user_folder / "restarted").touch()
    job.run.execute(lambda _event: None, threading.Event())
    site = user_folder / "gpu-wizard/envs/jax/lib/python3.13/site-packages"
    assert (site / "six.py").exists(), job.run.records
    # It has no card here, so the plan inside ended on the CPU, which must not count as success.
    assert job.run.records["verify:jax"].problem.cause == "wsl-libcuda"
