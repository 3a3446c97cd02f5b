"""Linux drivers: the plans, their failures in a scratch root, and the restart."""

import json
import re
import threading
from dataclasses import replace

import msgspec
import pytest

from gpu_wizard.base import files, power
from gpu_wizard.base.actions import listing
from gpu_wizard.elevated import operation
from gpu_wizard.elevated.distributions.debian import enable_non_free
from gpu_wizard.elevated.operation import Failure, Places
from gpu_wizard.engine.elevation import Elevation
from gpu_wizard.hardware.nvidia import driver_steps
from gpu_wizard.jobs.job import Job
from gpu_wizard.jobs.workspace import Workspace
from gpu_wizard.model.machine import Machine
from gpu_wizard.model.spec import Spec
from tests import machines
from tests.common import CATALOG, DATA, spec_of, start_job
from tests.machines import GTX_1060, RTX_4090
from tests.standins.linux import ScratchLinux, reviewable

PLANS = json.loads((DATA / "driver_plans.json").read_text())
DEBIAN_IMAGE_SOURCES = """Types: deb
# http://snapshot.test/archive/debian/20261201T000000Z
URIs: http://m.test/debian
Suites: bookworm
Components: main

Types: deb
Enabled: False
URIs: http://m.test/debian
Suites: bookworm
Components: main non-free
"""
each_plan = pytest.mark.parametrize("plan", PLANS, ids=lambda plan: plan["machine"]["os_version"])


def job_for(home, machine, *words, **options):
    machine = msgspec.convert(machine, Machine) if isinstance(machine, dict) else machine
    spec = Spec(spec_of(words or ["torch"]).requests, **options)
    return start_job(home, machine, spec, given=True)


def driver_operation(home, machine):
    return job_for(home, machine).run.steps["driver"].operation()


@pytest.fixture
def linux(tmp_path):
    scratch = ScratchLinux(tmp_path / "root")
    scratch.write({"var/lib/dkms/mok.pub": "", "usr/bin/nvidia-uninstall": ""})
    return scratch


@each_plan
def test_the_plan_is_the_reviewed_one(home, plan):
    job = job_for(home, plan["machine"])
    assert (job.choice.driver.target, reviewable(job.run.admin_commands())) == (
        plan["target"],
        plan["commands"],
    )
    order = list(job.run.steps)
    assert (
        order.index("download:torch")
        < order.index("driver")
        < order.index("restart")
        < order.index("verify:gpu")
    )
    assert not job.run.steps["download:torch"].meanwhile  # which would test the old driver


def test_a_card_whose_driver_stays_is_tested_during_the_download(home):
    steps = job_for(home, machines.linux(machines.RTX_4090)).run.steps
    assert steps["download:torch"].meanwhile == (steps["verify:gpu"],)


@each_plan
def test_the_plan_runs_and_confirms_the_module(home, linux, plan):
    install = driver_operation(home, plan["machine"])
    outcome = install.perform(linux.host(builds=f"{plan['target']}.10"))
    assert outcome["version"] == f"{plan['target']}.10"
    assert ("mok_password" in outcome) == install.secure_boot
    assert len(linux.calls) >= len(list(listing(install.actions(Places()))))
    assert not any("<" in call for call in linux.calls)
    assert (linux.root / "etc/modprobe.d/gpu-wizard.conf").exists() == (install.family != "fedora")


@each_plan
@pytest.mark.parametrize("builds", ["", "390.157"])
def test_without_a_fitting_module_the_packages_go_and_nouveau_stays(home, linux, plan, builds):
    with pytest.raises(Failure, match="no-driver-module"):
        driver_operation(home, plan["machine"]).perform(linux.host(builds))
    assert "nvidia" not in (linux.root / "packages").read_text()
    assert not (linux.root / "etc/modprobe.d").exists()


@each_plan
def test_a_failing_package_manager_stops_the_plan(home, linux, plan):
    install = driver_operation(home, plan["machine"])
    needed = [command for command in install.actions(Places()) if not command.may_fail]
    with pytest.raises(Failure, match="E: failed"):
        install.perform(linux.host("580.1", fails=needed[-1].argv[0]))
    assert not any("initramfs" in call or "dracut" in call for call in linux.calls)


def test_a_branch_that_moved_past_the_card_is_refused_and_the_old_driver_returns(home, linux):
    linux.write({"packages": "nvidia-old\n"})
    with pytest.raises(Failure, match=r"595\.45"):
        driver_operation(home, machines.linux(GTX_1060, driver="390.157")).perform(
            linux.host("595.45")
        )
    assert [call.split()[-2:] for call in linux.calls[-2:]] == [
        ["purge", "nvidia-new"],
        ["install", "nvidia-old"],
    ]


@each_plan
def test_a_runfile_driver_goes_only_once_its_successor_is_downloaded(home, linux, plan):
    install = replace(driver_operation(home, plan["machine"]), remove_runfile=True)
    with pytest.raises(Failure, match="step-failed"):
        install.perform(linux.host("580.1", fails="only"))
    assert (linux.root / "usr/bin/nvidia-uninstall").exists()


def test_a_lost_runfile_driver_is_named_leaves_nouveau_free_and_can_be_retried(home, linux):
    block = "etc/modprobe.d/nvidia-installer-disable-nouveau.conf"
    linux.write({block: "blacklist nouveau\n"})
    install = driver_operation(home, machines.linux(GTX_1060, driver="390.1", runfile_driver=True))
    with pytest.raises(Failure, match="runfile-removed: no-driver-module"):
        install.perform(linux.host(builds=""))
    assert ((linux.root / block).exists(), linux.calls[-1]) == (False, "update-initramfs -u")
    (linux.root / "tools/nvidia-uninstall").unlink()
    assert install.perform(linux.host("580.1"))["version"] == "580.1"


def test_the_listing_has_every_file_and_program_of_the_run(home, linux):
    linux.write({"etc/apt/sources.list.d/debian.sources": DEBIAN_IMAGE_SOURCES})
    machine = machines.linux(RTX_4090, os_version="Debian 12", driver=None, secure_boot=True)
    install = driver_operation(home, machine)
    install.perform(linux.host("535.1", key="is already in the enrollment request"))
    lines = (line.replace(str(linux.root), "") for line in linux.log if line[0] in "$w")
    done = {tuple(line.removeprefix("$ ").split()[:2]) for line in lines}
    assert {("write", "/etc/apt/sources.list.d/gpu-wizard.sources")} < done
    assert done <= {tuple(argv[:2]) for argv in install.commands()}


@pytest.mark.parametrize(
    "busy",
    [
        {"fails": "ubuntu-drivers install", "says": "E: Could not get lock /var/lib/dpkg/lock"},
        {"fails": "dpkg", "says": "dpkg: error: dpkg frontend lock was locked by /usr/bin/apt"},
    ],
)
def test_a_busy_lock_is_waited_for_and_then_named(home, linux, monkeypatch, busy):
    monkeypatch.setattr(operation, "LOCK_WAIT_S", 0)
    install = driver_operation(home, machines.linux(RTX_4090, driver=None))
    assert install.perform(linux.host("580.1", times=3, **busy))
    with pytest.raises(Failure, match="package-lock"):
        install.perform(linux.host("580.1", **busy))


@pytest.mark.parametrize(
    "already",
    [
        {"signer": "Canonical Ltd. Kernel Module Signing"},
        {"key": "is already enrolled"},
        {"key": "is already in db"},
        {"key": "is already in the built-in trusted keyring"},
    ],
)
def test_a_module_that_secure_boot_trusts_needs_no_blue_screen(home, linux, already):
    install = driver_operation(home, machines.linux(RTX_4090, driver=None, secure_boot=True))
    assert "mok_password" not in install.perform(linux.host("580.1", **already))


def test_a_queued_key_gets_the_new_password_and_other_requests_stay(home, linux):
    install = driver_operation(home, machines.linux(RTX_4090, driver=None, secure_boot=True))
    install.perform(linux.host("580.1", key="is already in the enrollment request"))
    key = str(linux.root / "var/lib/dkms/mok.pub")
    changes = [x.split()[1:3] for x in linux.calls if re.match("mokutil --(?!test|generate)", x)]
    assert changes == [["--delete", key], ["--import", key]]


def test_an_unsigned_module_under_secure_boot_is_taken_back(home, linux):
    install = driver_operation(home, machines.linux(RTX_4090, driver=None, secure_boot=True))
    with pytest.raises(Failure, match="unsigned-module"):
        install.perform(linux.host("580.1", signer=""))
    assert "nvidia" not in (linux.root / "packages").read_text()


@pytest.mark.parametrize(
    "mark", [{".dockerenv": ""}, {"proc/sys/kernel/osrelease": "5.15-microsoft-standard"}]
)
def test_no_driver_goes_into_a_container_or_wsl_whatever_the_plan_says(home, linux, mark):
    linux.write(mark)
    with pytest.raises(Failure, match="refused"):
        driver_operation(home, machines.linux(RTX_4090, driver=None)).perform(linux.host("580.1"))
    assert linux.calls == []


@pytest.mark.parametrize(
    ("machine", "advice"),
    [
        (machines.linux(RTX_4090, os="wsl", driver="472.12"), "In Windows"),
        (
            machines.linux(GTX_1060, os_version="Arch Linux", driver="595.45.04"),
            "nvidia-580xx-dkms",
        ),
        (
            machines.linux(RTX_4090, os_version="Fedora Linux 43 atomic", driver=None),
            "Fedora Linux 43",
        ),
    ],
)
def test_what_the_wizard_cannot_install_becomes_instructions(home, machine, advice):
    job = job_for(home, machine)
    assert advice in job.run.steps["restart"].instructions
    assert job.run.admin_commands() == []


def test_debians_sources_gain_only_the_missing_components(linux):
    linux.write(
        {
            "etc/apt/sources.list": "deb [signed-by=/k] http://m.test/debian bookworm "
            "main contrib # x\n"
            "# deb http://m.test/debian sid main\ndeb http://editor.test/code stable main\n",
            "etc/apt/sources.list.d/debian.sources": "Types: deb\nURIs: http://m.test/debian-security\n"
            "Suites: bookworm-security\nComponents: main non-free-firmware\nSigned-By: /k\n",
        }
    )
    for _twice in range(2):
        enable_non_free(linux.host())
    folder = linux.root / "etc/apt/sources.list.d"
    assert (
        folder / "gpu-wizard.list"
    ).read_text() == "deb [signed-by=/k] http://m.test/debian bookworm non-free non-free-firmware\n"
    assert (
        (folder / "gpu-wizard.sources")
        .read_text()
        .endswith("Components: contrib non-free\nSigned-By: /k\n")
    )


def test_debians_stanzas_are_read_as_apt_reads_them(linux):
    linux.write(
        {"etc/apt/sources.list": "", "etc/apt/sources.list.d/debian.sources": DEBIAN_IMAGE_SOURCES}
    )
    enable_non_free(linux.host())
    assert (linux.root / "etc/apt/sources.list.d/gpu-wizard.sources").read_text() == (
        "Types: deb\nURIs: http://m.test/debian\nSuites: bookworm\n"
        "Components: contrib non-free non-free-firmware\n"
    )


def test_the_windows_listing_has_the_restore_point(home):
    job = job_for(home, machines.windows(RTX_4090, driver=None))
    restore, install = job.run.steps["driver"].commands()
    assert (restore[-1].split()[0], install[0]) == ("Checkpoint-Computer", "nvidia-driver.exe")


def test_system_wide_cuda_leaves_the_driver_alone(home, linux):
    steps = job_for(home, machines.linux(GTX_1060), "toolkit", system_cuda=True).run.steps
    steps["system-cuda"].operation().perform(linux.host())
    assert (
        "Pin-Priority: -1"
        in (linux.root / "etc/apt/preferences.d/gpu-wizard-keep-driver").read_text()
    )
    assert "install cuda-toolkit-12-9 libcudnn9-cuda-12=9.10.2.21-1" in linux.calls[-2]
    linux.write({"usr/local/cuda-12.9/lib64/libcudart.so": ""})
    steps["ldconfig"].operation().perform(linux.host())
    assert (linux.root / "usr/local/cuda/lib64/libcudart.so").exists()
    assert linux.calls[-1].strip() == "ldconfig"


def execute(job, *only, windowed=False):
    job.run.execute(lambda _event: None, threading.Event(), only, windowed=windowed)
    return job.run.records[only[-1]]


def test_without_rights_the_administrator_gets_a_note(home):
    job = job_for(home, machines.linux(GTX_1060, driver=None, admin=False))
    assert execute(job, "note").state == "done"
    assert "ubuntu-drivers install nvidia:580\n" in home.note.read_text()
    assert (job.choice["torch"].device, job.run.admin_commands()) == ("cpu", [])


@pytest.fixture
def installed(home, linux, monkeypatch):
    """A job whose driver has just gone into the scratch root, under Secure Boot."""
    monkeypatch.setattr(
        Elevation, "perform", lambda _self, install, _log: install.perform(linux.host("580.1"))
    )
    machine = machines.linux(RTX_4090, driver=None, secure_boot=True)
    job = start_job(home, machine, spec_of(["torch"]))
    execute(job, "driver", "restart", windowed=True)
    return job


def test_a_restart_is_an_outcome_of_its_own(installed, user_folder, home):
    record = installed.run.records["restart"]
    assert (record.state, installed.run.awaits_restart) == ("blocked", True)
    assert "Enroll MOK" in record.problem.remedy
    entry = (user_folder / ".config/autostart/gpu-wizard-resume.desktop").read_text()
    assert f'"--resume" "--home" "{home.root}"' in entry


def test_after_the_restart_the_run_is_planned_for_the_new_driver(installed, home, driver):
    job = Job.last(Workspace(home, CATALOG))
    assert (job.journal.machine.driver, "driver" in job.run.steps) == ("580.178.04", False)
    assert job.choice["torch"].build == installed.choice["torch"].build


def test_a_missed_blue_screen_is_named(installed, monkeypatch):
    monkeypatch.setattr(driver_steps.psutil, "boot_time", lambda: 4e9)
    assert execute(installed, "restart").problem.cause == "secure-boot"


def test_a_low_battery_stops_the_driver_until_the_user_insists(installed, home, monkeypatch):
    monkeypatch.setattr(power, "low_battery", lambda: 12)
    files.remove(home.journal)
    job = job_for(home, installed.journal.machine)
    assert execute(job, "driver").problem.cause == "low-battery"
    job.run.reopen("driver")
    assert execute(job, "driver").state == "done"


def test_a_system_wide_cuda_is_refused_without_rights(cli, machine_file):
    machine = machine_file(machines.linux(machines.RTX_4090, admin=False))
    answer = cli("install", "toolkit", "--system-cuda", "--dry-run", "--machine", machine)
    assert answer.status == 2 and "administrator" in answer.err
