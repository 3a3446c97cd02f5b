"""WSL, rehearsed: a stand-in wsl command runs the Linux plan right here."""

import json
import threading
from dataclasses import replace

import pytest

from gpu_wizard.engine.run import Run
from gpu_wizard.jobs import wsl
from gpu_wizard.model.network import Network
from gpu_wizard.model.spec import Request, Spec
from tests import machines
from tests.common import CATALOG, start_job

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
    return executed(wsl.SetUpWsl(kind="wsl", title=""), home).records["wsl"]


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
    job = start_job(home, machines.windows(machines.RTX_4090), Spec((Request("jax"),), wsl=True))
    run = executed(replace(job.run.steps["verify:jax"], needs=()), home)
    assert (home.cache / "wsl/catalog.toml").read_bytes() == CATALOG.file.read_bytes()
    assert (run.succeeded, any("-u root" in x for x in run.tally.notices)) == (True, told)
