"""The whole Windows driver flow, against a loopback lookup service and a stand-in installer."""

import json
import os
import threading
from dataclasses import replace
from pathlib import Path

import pytest

from gpu_wizard.base import files, registry
from gpu_wizard.base.edits import write_atomically
from gpu_wizard.elevated.nvidia.folders import toolkit_folder
from gpu_wizard.elevated.nvidia.windows import AddWindowsCudnn
from gpu_wizard.elevated.operation import Failure, Host
from gpu_wizard.elevated.windows import FILE_SYSTEM_KEY
from gpu_wizard.engine.run import Run
from gpu_wizard.environments.shell_variables import SetVariables
from gpu_wizard.environments.uninstall import uninstall
from gpu_wizard.hardware.detect import describe, detect
from gpu_wizard.hardware.windows_parts import enable_long_paths, install_vc_runtime
from gpu_wizard.model.activation import Activation
from gpu_wizard.model.environment import Environment
from gpu_wizard.model.network import Network
from gpu_wizard.model.recipe import Recipe
from tests.common import CATALOG, spec_of, start_job
from tests.standins import indexes
from tests.windows.conftest import STANDINS

TRACE = Path("C:/installer-ran.txt")
FILE = "/Windows/617.42/617.42-desktop-win10-win11-64bit-international-dch-whql.exe"
RUN_ONCE = r"HKCU\Software\Microsoft\Windows\CurrentVersion\RunOnce"


class Nvidia(dict):
    def get(self, path):
        if "getDispDrvrByDevid/" not in path:
            return super().get(path)
        known = json.loads(path.partition("Devid/")[2])["dIDa"] == ["2684_10DE"]
        driver = {"Version": "617.42", "DownloadURLAdmin": f"https://us.download.nvidia.com{FILE}"}
        answer = {
            "criteria": {"IsSupported": {"state": str(known).lower()}},
            "DriverAttributes": driver,
        }
        return json.dumps(answer).encode("utf-8-sig")


def execute(run, *only):
    run.execute(lambda _event: None, threading.Event(), only or None, windowed=True)
    return {
        name: record.problem.cause if record.problem else record.state
        for name, record in run.records.items()
    }


@pytest.fixture
def flow(card, home, serve, monkeypatch):
    TRACE.unlink(missing_ok=True)
    # The stand-in installer leaves a version but no library, so NVML is not asked.
    monkeypatch.setattr("gpu_wizard.hardware.nvidia.nvml_parent.ask", dict)

    def start(installer="nvidia.exe", exit_code="0", version="32.0.16.1742"):
        monkeypatch.setenv("STANDIN_EXIT", exit_code)
        if version:
            monkeypatch.setenv("STANDIN_VERSION", version)
        server = serve()
        server.files = Nvidia({FILE: STANDINS / installer})
        network = Network().with_origins(
            f"{x}={server.url}" for x in ("nvidia-lookup", "nvidia-drivers")
        )
        return start_job(home, detect(CATALOG), spec_of(["torch"]), network).run

    yield start
    registry.write(RUN_ONCE, "GPU Wizard", None)


@pytest.mark.parametrize("exit_code", ["0", "0x80070005"])
def test_success_is_judged_by_the_version(flow, home, exit_code):
    assert (
        execute(flow(exit_code=exit_code), "download:driver", "driver", "restart")["restart"]
        == "done"
    )
    program, *arguments = TRACE.read_text().splitlines()
    assert program.startswith(r"C:\Program Files")
    assert arguments == ["-s", "-n", "Display.Driver", "HDAudio.Driver"]
    assert not Path(program).parent.exists()
    log = home.log("driver").read_text("utf-8")
    assert log.index("Checkpoint-Computer") < log.index(program)


def test_a_restart_reopens_the_wizard_once(flow):
    assert (
        execute(flow(exit_code="1"), "download:driver", "driver", "restart")["restart"]
        == "restart-needed"
    )
    assert "--resume" in registry.read(RUN_ONCE, "GPU Wizard")


@pytest.mark.parametrize("exit_code", ["0", "0xE4000020"])
def test_an_installer_that_changed_nothing_has_failed(flow, exit_code):
    ended = execute(flow(exit_code=exit_code, version=None), "download:driver", "driver", "restart")
    assert (ended["driver"], ended["restart"]) == ("installer-failed", "blocked")


@pytest.mark.parametrize("installer", ["unsigned.exe", "altered.exe", "microsoft.exe"])
def test_a_file_without_nvidias_signature_is_never_run(flow, installer):
    assert execute(flow(installer), "download:driver", "driver")["driver"] == "bad-signature"
    assert not TRACE.exists()


def test_a_file_swapped_after_the_download_is_never_run(flow, home):
    run = flow()
    execute(run, "download:driver")
    (cached,) = home.files.glob("*/*.exe")
    status = cached.stat()
    cached.write_bytes(bytes(status.st_size))
    os.utime(cached, (status.st_atime, status.st_mtime))
    assert execute(run, "driver")["driver"] == "file-swapped"
    assert not TRACE.exists()


def test_the_runtime_and_long_paths_share_one_helper(wine, home, serve):
    registry.write(FILE_SYSTEM_KEY, "LongPathsEnabled", 0)
    network = Network().with_origins(
        [f"microsoft={serve({'/vc14/vc_redist.x64.exe': STANDINS / 'microsoft.exe'}).url}"]
    )
    run = Run([*install_vc_runtime(home), enable_long_paths()], home, network)
    assert set(execute(run).values()) == {"done"}
    assert "/norestart" in TRACE.read_text()
    assert describe().long_paths


def cudnn_files(signed_like):
    return {"include/cudnn.h": "", "bin/cudnn64_9.dll": (STANDINS / signed_like).read_bytes()}


@pytest.mark.parametrize("signed_like", ["unsigned.exe", "altered.exe", "microsoft.exe", None])
def test_cudnn_without_nvidias_signature_is_not_copied(wine, tmp_path, signed_like):
    content = indexes.zipped(cudnn_files(signed_like) if signed_like else {"include/cudnn.h": ""})
    (tmp_path / "cudnn.zip").write_bytes(content)
    add = AddWindowsCudnn(
        file=str(tmp_path / "cudnn.zip"), sha256=indexes.sha256(content), version="12.9"
    )
    with pytest.raises(Failure, match="bad-signature"):
        add.perform(Host(print))
    assert not Path(toolkit_folder("windows", "12.9")).exists()


def test_system_wide_cuda_names_its_parts_and_gains_cudnn(card, home, serve):
    server = serve(
        {"/cuda/12.9.1/network_installers/cuda_12.9.1_windows_network.exe": STANDINS / "nvidia.exe"}
        | indexes.nvidia_redist(
            "cudnn",
            "9.10.2",
            "windows-x86_64",
            {"cudnn": cudnn_files("nvidia.exe") | {"bin/other.dll": ""}},
            "cuda12",
        )
    )
    spec = replace(spec_of(["toolkit==12.9"]), system_cuda=True)
    machine = replace(detect(CATALOG), driver="581.57", vc_runtime=True)
    run = start_job(home, machine, spec, Network().with_origins([f"nvidia={server.url}"])).run
    ours = [name for name in run.steps if "system-" in name]
    folder = Path(toolkit_folder("windows", "12.9"))
    try:
        assert (
            execute(run, *ours)["system-cuda"] == "installer-failed"
        )  # the stand-in leaves no nvcc
        assert "nvcc_12.9" in TRACE.read_text() and "Display.Driver" not in TRACE.read_text()
        write_atomically(folder / "bin/nvcc.exe", "")
        run.reopen_failures()
        assert execute(run, *ours)["system-cudnn"] == "done"
        names = {path.name for path in folder.rglob("*.*")}
        assert names == {"nvcc.exe", "cudnn.h", "cudnn64_9.dll"}
    finally:
        files.remove(folder.parents[1])


def test_variables_go_into_the_registry_once_and_out_again(wine, home):
    key, long_path = r"HKCU\Environment", r"%USERPROFILE%\bin;" + r"C:\tools;" * 200
    registry.write(key, "Path", long_path)
    setup = Activation({"CUDA_PATH": r"D:\cuda"}, {"PATH": [Path(r"D:\cuda\bin")]})
    for _twice in range(2):
        owner = Environment(home, "toolkit", "toolkit", Recipe())
        execute(Run([SetVariables(title="", environment=owner, variables=setup)], home, Network()))
    assert (registry.read(key, "CUDA_PATH"), registry.read(key, "Path")) == (
        r"D:\cuda",
        rf"D:\cuda\bin;{long_path}",
    )
    uninstall(home)
    assert (registry.read(key, "CUDA_PATH"), registry.read(key, "Path")) == (None, long_path)
    registry.write(key, "Path", None)
