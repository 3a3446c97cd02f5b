"""Windows' ways, as far as they can be rehearsed on any system."""

import os
import subprocess
import sys
import threading
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import psutil
import pytest

from gpu_wizard.base import BadInput, WizardError, files, process
from gpu_wizard.engine.elevation import prompt_ended
from gpu_wizard.engine.run import Run
from gpu_wizard.environments.installers import DownloadInstaller
from gpu_wizard.environments.prove import Probe, Target, proof_steps
from gpu_wizard.explain import explain
from gpu_wizard.jobs import summary
from gpu_wizard.model import home as homes
from gpu_wizard.model.installer import Installer
from gpu_wizard.model.network import Network
from tests.common import CATALOG, said, spec_of, start_job
from tests.machines import RTX_4090, linux, windows

BLOCKED = (
    "OSError: [WinError 4551] An Application Control policy has blocked this file. Error loading"
    r' "C:\e\Lib\site-packages\torch\lib\{}.dll" or one of its dependencies.'
)
UNREADABLE = (
    "cupy.cuda.compiler.CompileException: Catastrophic error: cannot open source file"
    r' "C:\Users\{}AppData\Local\Temp\tmp1a2b\kernel.cubin.cu"'
)


def causes(log, machine):
    return [finding.cause for finding in explain(log, machine, CATALOG).findings]


@pytest.mark.parametrize("library", ["shm", "c10_cuda"])
def test_smart_app_control_is_not_taken_for_a_missing_runtime(library):
    assert causes(BLOCKED.format(library), windows(RTX_4090)) == ["app-control-blocked"]


def test_a_blocked_program_is_known_by_its_number_in_any_language(monkeypatch):
    error = OSError(22, "Eine Anwendungssteuerungsrichtlinie hat diese Datei blockiert")
    error.winerror = 4551
    monkeypatch.setattr(process.subprocess, "Popen", Mock(side_effect=error))
    assert causes(process.run(["python.exe"]).output, windows()) == ["app-control-blocked"]


@pytest.mark.parametrize("is_on", [True, False])
def test_detect_warns_of_it_beforehand(is_on):
    facts = summary.facts(windows(smart_app_control=is_on), CATALOG)
    assert any("Smart App Control" in fact.text for fact in facts) == is_on


@pytest.mark.parametrize(
    ("user", "is_blamed"), [("张三\\", True), ("寮犱笁", True), ("Zoë\\", True), ("li\\", False)]
)
def test_nvrtcs_complaint_about_a_user_name(user, is_blamed):
    assert ("temp-path-not-ascii" in causes(UNREADABLE.format(user), windows())) == is_blamed


def test_nvidia_smis_complaint_about_permissions():
    log = "NVIDIA-SMI has failed because you do not have sufficient permissions."
    assert {"gpu-permission-denied", "gpu-switched-off"} <= set(causes(log, windows(RTX_4090)))
    log = "Failed to initialize NVML: Insufficient Permissions"
    assert causes(log, linux(RTX_4090)) == ["gpu-permission-denied"]


@pytest.mark.parametrize(("seconds", "cause"), [(20, "declined"), (120.5, "unanswered")])
def test_a_prompt_that_nobody_saw_was_not_declined(seconds, cause):
    assert prompt_ended(seconds, "").problem.cause == f"elevation-{cause}"


def test_the_student_is_warned_that_the_screen_may_go_dark(home):
    driver = start_job(home, windows(RTX_4090, driver=None), spec_of(["torch"])).choice.driver
    assert "go dark" in said(driver.reasons)


def test_a_locked_disk_is_passed_over(monkeypatch):
    options = {"/locked": "fixed", "/failing": "rw,fixed", "/data": "rw,fixed"}
    disks = [SimpleNamespace(mountpoint=name, opts=options[name]) for name in options]

    def free_bytes(path):
        assert path.parts[1] != "locked"
        if path.parts[1] == "failing":
            raise OSError("The device is not ready")
        return 10**12

    monkeypatch.setattr(homes, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(Path, "home", lambda: Path("/张三"))
    monkeypatch.setattr(psutil, "disk_partitions", lambda: disks)
    monkeypatch.setattr(files, "free_bytes", free_bytes)
    assert homes.default_home().root.parent == Path("/data")


def test_a_home_that_an_administrator_has_locked_gets_advice(home, monkeypatch):
    refuse = Mock(side_effect=PermissionError)
    with monkeypatch.context() as locked:
        locked.setattr(homes, "sys", SimpleNamespace(platform="win32"))
        locked.setattr(os, "scandir", refuse)
        locked.setattr(Path, "is_dir", refuse)
        assert not home.is_ours
        with pytest.raises(BadInput) as refusal:
            home.check()
    assert "File Explorer" in refusal.value.problem.remedy


def test_a_driver_needs_room_on_the_system_disk_too(home, monkeypatch):
    monkeypatch.setattr(files, "free_bytes", lambda path: 10**12 if path == home.cache else 10**9)
    step = DownloadInstaller(
        title="", installer=Installer(home, "driver"), locate=lambda _: Mock(size_bytes=8 * 10**8)
    )
    with pytest.raises(WizardError, match="only 1") as refusal:
        step.run(Mock(home=home))
    assert str(home.root) not in refusal.value.problem.message


def test_a_proof_gets_the_variables_that_the_students_programs_get(home, tmp_path, monkeypatch):
    monkeypatch.setenv("TEMP", "C:/Users/张三/Temp")
    monkeypatch.setenv("CUPY_CACHE_DIR", "theirs")
    monkeypatch.delenv("TMP", raising=False)
    code = "import os, sys; sys.exit(ascii([*map(os.getenv, ['TEMP', 'TMP', 'CUPY_CACHE_DIR'])]))"
    monkeypatch.setattr(Probe, "commands", lambda _step: [[sys.executable, "-c", code]])
    target = Target(CATALOG.frameworks["cupy"], Path(sys.executable), "cuda")
    run = Run(proof_steps([target], linux(), CATALOG), home, Network())
    run.execute(lambda _event: None, threading.Event())
    assert (
        ascii(["C:/Users/张三/Temp", None, "theirs"]) in run.records["verify:cupy"].problem.details
    )


@pytest.mark.parametrize(("code_page", "written_as"), [("cp1252", "utf-8"), ("gbk", "gbk")])
def test_a_redirected_report_keeps_its_chinese(home, no_gpu, code_page, written_as):
    report = ["report", "--lang", "zh_CN", "--python", sys.executable, "--home", home.root, *no_gpu]
    done = subprocess.run(
        [sys.executable, "-m", "gpu_wizard", *report],
        env=os.environ | {"PYTHONIOENCODING": code_page},
        capture_output=True,
        check=True,
    )
    assert "日期" in done.stdout.decode(written_as)
