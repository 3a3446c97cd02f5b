"""WSL, rehearsed with a stand-in wsl command, registry and releases.ubuntu.com."""

import json
import os
import threading
from dataclasses import replace

import msgspec
import pytest

from gpu_wizard.engine.run import Run
from gpu_wizard.jobs import wsl_ubuntu
from gpu_wizard.jobs.job import Job
from gpu_wizard.jobs.workspace import Workspace
from gpu_wizard.model.network import Network
from gpu_wizard.model.spec import Request, Spec
from gpu_wizard.project.course import load_course
from tests import machines
from tests.common import CATALOG, start_job
from tests.release import restore
from tests.standins.wsl import Windows, releases

LAPTOP = machines.windows(machines.RTX_4090)
NEWEST = "ubuntu-24.04.10-wsl-amd64.wsl"


@pytest.fixture
def windows(user_folder, monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    return Windows(user_folder, monkeypatch)


@pytest.fixture
def set_up(home, serve):
    """Runs the two steps, and returns the record of the second."""

    def run(network=None):
        network = network or Network(origins={"ubuntu": serve(releases()).url})
        return executed(list(wsl_ubuntu.steps(home)), home, network).records["wsl"]

    return run


def executed(steps, home, network):
    run = Run(steps, home, network)
    run.execute(lambda _event: None, threading.Event())
    return run


def test_the_newest_image_is_installed_across_a_restart(windows, set_up, user_folder):
    assert set_up().problem.cause == "restart-needed"
    assert windows.calls[0] == "--install --no-distribution"  # anything else would wait for a key
    windows.restart_with_wsl()
    assert set_up().state == "done"
    assert (user_folder / "image").read_text() == NEWEST


def test_a_mirror_serves_when_ubuntu_s_own_host_does_not(windows, set_up, serve, user_folder):
    windows.restart_with_wsl()
    origin, mirror = serve(always="login"), serve(releases())
    network = Network(origins={"ubuntu": origin.url}, mirrors={"ubuntu": (mirror.url,)})
    assert set_up(network).state == "done"
    assert (user_folder / "image").read_text() == NEWEST


def test_an_ubuntu_that_is_there_needs_no_download_and_no_prompt(windows, set_up, serve):
    windows.have_ubuntu()
    origin = serve(releases())
    assert set_up(Network(origins={"ubuntu": origin.url})).state == "done"
    assert (origin.requests, [call for call in windows.calls if "--install" in call]) == ([], [])


def test_an_ubuntu_that_was_cut_short_does_not_count(windows):
    windows.have_ubuntu(state="3")
    assert not wsl_ubuntu.is_registered()


def test_an_older_wsl_imports_the_image_outside_the_home(windows, set_up, user_folder):
    windows.restart_with_wsl()
    windows.behave('[ "$1" = --install ] && { printf "U\\0s\\0a\\0g\\0e\\0"; exit 255; }')
    assert set_up().state == "done"
    assert windows.calls[0].startswith(f"--import Ubuntu-24.04 {user_folder}")


@pytest.mark.parametrize(
    ("is_on", "error", "cause", "advice"),
    [
        (False, "操作已被用户取消。错误代码: Wsl/ERROR_CANCELLED", "elevation-declined", ""),
        (False, "Wsl/WININET_E_TIMEOUT", "wsl-failed", "Microsoft Store"),
        (True, "Wsl/Service/HCS_E_HYPERV_NOT_INSTALLED", "wsl-failed", "virtualisation"),
    ],
)
def test_a_failure_is_named_in_any_language(windows, set_up, is_on, error, cause, advice):
    if is_on:
        windows.restart_with_wsl()
    windows.behave(f"echo '{error}'; exit 255")
    problem = set_up().problem
    assert (problem.cause, advice in problem.remedy) == (cause, True)


def test_an_image_that_will_not_go_in_asks_for_no_endless_restarts(windows, set_up):
    windows.restart_with_wsl()
    windows.behave('[ "$2" = --no-distribution ] || { echo ERROR_DISK_FULL; exit 255; }')
    problem = set_up().problem
    assert (problem.cause, "ERROR_DISK_FULL" in problem.details) == ("wsl-failed", True)


@pytest.mark.parametrize("state", ["blocked", "done"])
def test_the_first_release_s_journal_resumes(windows, home, serve, tmp_path, state):
    """It has no record of the download, and may have stopped for the restart."""
    restore("home/gpu-wizard.json", home.marker, tmp_path)
    journal = json.loads(restore("unfinished/journal.json", home.journal, tmp_path).read_bytes())
    journal["wish"]["requests"][0]["framework"] = "jax"
    journal["wish"]["wsl"], journal["machine"] = True, msgspec.to_builtins(LAPTOP)
    journal["network"]["origins"] = {"ubuntu": serve(releases()).url}
    journal["records"] = {"download:wsl": {"state": "done"}, "wsl": {"state": state}}
    home.journal.write_text(json.dumps(journal))
    (windows.have_ubuntu if state == "done" else windows.restart_with_wsl)()
    run = Job.last(Workspace(home, CATALOG)).run
    run.execute(lambda _event: None, threading.Event(), only=set(run.steps) - {"verify:jax"})
    assert run.records["wsl"].state == "done"
    assert run.performed == ([] if state == "done" else ["download:wsl/ubuntu", "wsl"])


def install_inside(windows, home, network, folder="/home/li"):
    """The wizard inside only notes its variables, and reports success."""
    answer = {
        "verification": {"frameworks": {"jax": {"device": "cuda", "version": "0.9.0"}}},
        "environments": {"jax": {"python": f"{folder}/gpu-wizard/envs/jax/bin/python"}},
    }
    windows.have_ubuntu()
    windows.provide(python3=f"env > variables; echo '{json.dumps(answer)}'")
    job = start_job(home, LAPTOP, Spec((Request("jax"),), wsl=True), network)
    run = executed([replace(job.run.steps["verify:jax"], needs=())], home, network)
    assert run.succeeded, run.records
    lines = (home.cache / "wsl/variables").read_text("utf-8").splitlines()
    return dict(line.partition("=")[::2] for line in lines), " ".join(run.tally.notices)


@pytest.mark.parametrize(("folder", "told"), [("/root", True), ("/home/li", False)])
def test_an_install_as_root_says_how_to_reach_it(windows, home, folder, told):
    _variables, notices = install_inside(windows, home, Network(), folder)
    assert (home.cache / "wsl/catalog.toml").read_bytes() == CATALOG.file.read_bytes()
    assert ("-u root" in notices) == told


def test_sources_and_proxy_get_inside_and_stay_off_the_command_line(windows, home, monkeypatch):
    monkeypatch.setenv("WSLENV", "OWN/p")
    network = Network().with_mirrors(["china", "pypi=https://li:secret@a.invalid/simple"])
    network = network.with_origins(["jax=https://li:secret@b.invalid"])
    inside, _notices = install_inside(windows, home, network.with_proxy("li:secret@c.invalid:80"))
    mirrored = Network().with_mirrors(inside["GPU_WIZARD_MIRRORS"].split())
    assert mirrored.with_origins(inside["GPU_WIZARD_SOURCES"].split()) == network
    assert inside["https_proxy"] == "http://li:secret@c.invalid:80"
    assert inside["WSLENV"].startswith("OWN/p:")
    assert "secret" not in "".join(windows.calls) + home.log("verify:jax").read_text("utf-8")


@pytest.mark.parametrize(
    ("proxy", "mode", "is_passed"),
    [("127.0.0.1:7890", "nat", False), ("localhost:1", "", False), ("[::1]:1", "mirrored", True)],
)
def test_a_proxy_on_localhost_needs_mirrored_networking(windows, home, proxy, mode, is_passed):
    windows.provide(wslinfo=f"echo {mode}")
    inside, notices = install_inside(windows, home, Network().with_proxy(proxy))
    assert ("https_proxy" in inside, "localhost" in notices) == (is_passed, not is_passed)


def test_a_course_s_pins_reach_the_wizard_inside(windows, home):
    spec = Spec((Request("jax"),), wsl=True, packages=("scipy",), pins=("numpy<2",))
    step = replace(start_job(home, LAPTOP, spec, given=True).run.steps["verify:jax"], needs=())
    executed([step], home, Network())
    inside = load_course(home.cache / "wsl/spec.toml", CATALOG).spec
    assert (inside.packages, inside.pins) == (spec.packages, spec.pins)
