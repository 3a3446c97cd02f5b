"""What Linux and Windows say about these cards, and the steps that make them usable."""

import os
import subprocess
import sys
from dataclasses import replace

import pytest

from gpu_wizard.base import BadInput, resource
from gpu_wizard.choose.names import parse_spec
from gpu_wizard.elevated.gpu_access import AllowGpuAccess
from gpu_wizard.elevated.level_zero import InstallLevelZero
from gpu_wizard.elevated.operation import Failure
from gpu_wizard.hardware import pnp
from gpu_wizard.hardware.amd.detect import target_name
from gpu_wizard.hardware.amd.vendor import Amd
from gpu_wizard.hardware.intel.vendor import Intel
from gpu_wizard.hardware.linux import describe
from gpu_wizard.hardware.nvidia import jetson
from gpu_wizard.jobs import second_choice
from gpu_wizard.jobs.job import Job
from gpu_wizard.jobs.workspace import Workspace, load_catalog
from gpu_wizard.model.machine import Gpu
from tests.machines import RTX_4090, linux, mac, windows

CATALOG = load_catalog()
RX_7900, APU = Gpu("RX 7900 XTX", "1002:744c"), Gpu("Radeon Graphics", "1002:164e")
ARC = Gpu("Arc B580", "8086:e20b")


def put(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def driven(root, *gpus):
    for number, gpu in enumerate(gpus, 128):
        vendor, device = gpu.pci_id.split(":")
        folder = f"sys/class/drm/renderD{number}/device"
        put(root, {f"{folder}/vendor": f"0x{vendor}\n", f"{folder}/device": f"0x{device}\n"})
        put(root, {f"dev/dri/renderD{number}": ""})


def job_for(home, machine, *words, **options):
    spec = replace(parse_spec(words or ["torch"], CATALOG), **options)
    return Job.start(Workspace(home, CATALOG, machine), spec, machine)


def installed(job):
    """Leaves the records of a finished install, and none of its files."""
    for made in job.environments.values():
        made.prefix.mkdir(parents=True)
        made.note(recipe=made.recipe, members=made.members, asked=made.asked)
        made.activation_script.touch()


@pytest.mark.parametrize(
    ("version", "name"), [(110001, "gfx1101"), (110501, "gfx1151"), (90010, "gfx90a")]
)
def test_the_kernels_number_for_a_target(version, name):
    assert target_name(version) == name


def test_the_kernel_names_the_target_of_a_card_that_the_table_lacks(tmp_path, home):
    new = Gpu("Radeon RX 9080", "1002:7555")
    driven(tmp_path, APU, new)
    nodes = "sys/class/kfd/kfd/topology/nodes"
    processor = "cpu_cores_count 16\nsimd_count 0\ngfx_target_version 0\nvendor_id 0\n"
    card = f"simd_count 128\ngfx_target_version 120001\nvendor_id 4098\ndevice_id {0x7555}\n"
    put(tmp_path, {f"{nodes}/0/properties": processor, f"{nodes}/1/properties": card})
    put(tmp_path, {"dev/kfd": ""})
    machine = Amd(tmp_path).inspect(linux(APU, new, driver=None), CATALOG)
    assert machine.gpu_devices == ("/dev/kfd", "/dev/dri/renderD129") and machine.gpu_access
    assert job_for(home, machine).choice["torch"].build.targets == "gfx1201"


def test_a_card_with_no_device_files_has_no_driver(tmp_path):
    driven(
        tmp_path, RX_7900
    )  # it shows a picture, but the kernel was built without its compute part
    assert Amd(tmp_path).inspect(linux(RX_7900), CATALOG).undriven == ("1002",)
    assert Intel(tmp_path).inspect(linux(ARC), CATALOG).undriven == ("8086",)


def test_level_zero_needs_both_its_loader_and_its_driver(tmp_path):
    driven(tmp_path, ARC)
    found = []
    for library in ("libze_loader.so.1", "libze_intel_gpu.so.1"):
        put(tmp_path, {f"usr/lib/x86_64-linux-gnu/{library}": ""})
        found.append(Intel(tmp_path).inspect(linux(ARC), CATALOG).level_zero)
    assert found == [False, True]


def test_windows_gives_each_card_its_own_drivers_version():
    devices = [
        pnp.Device("Radeon", r"PCI\VEN_1002&DEV_744C&CC_0300", "32.0.31041.5005"),
        pnp.Device("Audio", r"PCI\VEN_1002&DEV_AB30&CC_0403", "10.0.1.38"),
        pnp.Device("Arc", r"PCI\VEN_8086&DEV_E20B&CC_0300", "32.0.101.8801"),
    ]
    machine = pnp.with_drivers(windows(RX_7900, ARC), "1002", devices)
    assert [gpu.driver for gpu in machine.gpus] == ["32.0.31041.5005", None]


@pytest.mark.parametrize(
    ("system", "words"),
    [
        ("Ubuntu 24.04", ["ppa:kobuk-team/intel-graphics", "libze-intel-gpu1"]),
        ("Ubuntu 26.04", ["libze-intel-gpu1"]),
        ("Fedora Linux 44", ["dnf", "intel-level-zero"]),
        ("Arch Linux", ["pacman", "level-zero-loader"]),
    ],
)
def test_level_zero_comes_from_the_distribution_and_is_announced(home, system, words):
    job = job_for(home, linux(ARC, driver=None, os_version=system, level_zero=False))
    commands = {word for argv in job.run.admin_commands() for word in argv}
    assert commands >= set(words) and job.choice.driver.needs_admin
    assert ("add-apt-repository" in commands) == (system == "Ubuntu 24.04")


def test_the_proof_waits_until_the_card_may_be_opened(home):
    machine = linux(RX_7900, driver=None, gpu_access=False, gpu_devices=("/dev/kfd",))
    run = job_for(home, machine).run
    assert [argv[0] for argv in run.admin_commands()] == ["usermod", "usermod", "setfacl"]
    assert "restart:gpu-access" in run.steps["verify:torch"].needs


def test_a_gpu_that_is_not_used_asks_for_no_administrator(home):
    lacking = {"level_zero": False, "gpu_access": False, "gpu_devices": ("/dev/dri/renderD128",)}
    assert job_for(home, linux(ARC, RTX_4090, **lacking)).run.admin_commands() == []
    assert job_for(home, linux(ARC, **lacking), "torch+cpu").run.admin_commands() == []


@pytest.mark.parametrize(
    "make",
    [
        lambda: AllowGpuAccess(user="--root", devices="/dev/kfd"),
        lambda: AllowGpuAccess(user="li", devices="/etc/shadow"),
        lambda: AllowGpuAccess(user="li:rw,user:wang", devices="/dev/kfd"),
        lambda: InstallLevelZero(family="debian"),
    ],
)
def test_the_elevated_process_takes_only_what_it_knows(make):
    with pytest.raises(Failure, match="refused"):
        make()


_TORCH = """
import os, types
targets = os.environ["STANDIN_TARGETS"].split()
def get_device_properties(number):
    target = targets[int(os.environ["HIP_VISIBLE_DEVICES"])]
    if target == "crashes":
        os._exit(139)
    return types.SimpleNamespace(gcnArchName=target + ":xnack-")
cuda = types.SimpleNamespace(get_device_properties=get_device_properties)
"""


@pytest.mark.parametrize(
    ("targets", "visible"),
    [("gfx1036 gfx1100", "1"), ("gfx1100 crashes gfx1100", "0,2"), ("gfx1036 crashes", None)],
)
def test_the_card_is_picked_by_asking_and_not_by_its_place(tmp_path, targets, visible):
    put(tmp_path, {"torch.py": _TORCH, "site/card.pth": "# an earlier answer\n"})
    setting, count = tmp_path / "site/card.pth", str(len(targets.split()))
    variables = os.environ | {"PYTHONPATH": str(tmp_path), "STANDIN_TARGETS": targets}
    picking = [sys.executable, resource("pick_amd_card.py"), "gfx1100", count, setting, "# For it"]
    subprocess.run(picking, env=variables, check=True)
    starting = f"import os, site; site.addsitedir({str(setting.parent)!r})"
    asking = [sys.executable, "-c", f"{starting}; print(os.environ.get('HIP_VISIBLE_DEVICES'))"]
    assert subprocess.check_output(asking, text=True).strip() == str(visible)
    assert setting.exists() == bool(visible)


def test_the_card_is_picked_again_when_the_cards_change(home):
    alone, beside = (
        job_for(home, linux(*gpus, driver=None)).run.steps["pick-card:torch"]
        for gpus in ((RX_7900,), (APU, RX_7900))
    )
    (writing,) = alone.actions
    put(home.root, {writing.path: writing.text})
    assert alone.is_done() and not beside.is_done()
    assert "gfx1100" in beside.commands()[-1]


def test_only_a_hope_that_fails_brings_the_offer_of_the_cpu(home):
    def offer(machine):
        job = job_for(home, machine, "torch==2.14")
        return second_choice.after(job.run.steps["verify:torch"], job)

    assert (
        offer(linux(ARC, driver=None)).command == "gpu-wizard install torch==2.14+cpu --name torch"
    )
    assert offer(linux(RTX_4090)) is None and offer(linux()) is None


def test_core_ml_that_fails_brings_the_offer_of_the_cpu(home):
    job = job_for(home, mac(), "onnxruntime")
    assert job.choice["onnxruntime"].build.device == "coreml"
    assert second_choice.after(job.run.steps["verify:onnxruntime"], job).request.variant == "cpu"


def test_adding_a_package_does_not_move_a_working_cpu_build_to_an_untested_one(home):
    installed(job_for(home, windows(driver=None)))
    laptop = windows(ARC, driver=None)
    assert job_for(home, laptop, packages=("pandas",)).choice["torch"].device == "cpu"
    assert job_for(home, laptop).choice["torch"].device == "xpu"


def test_the_integrated_gpu_does_not_take_the_place_of_a_card_that_is_away(home):
    laptop = Gpu("Radeon 780M", "1002:15bf")
    installed(job_for(home, linux(laptop, RTX_4090)))
    with pytest.raises(BadInput, match="keeps its GPU version"):
        job_for(home, linux(laptop, driver=None)).check_choice()
    job_for(home, linux(laptop, RX_7900, driver=None)).check_choice()  # a new card is welcome


def test_a_newer_build_never_takes_a_companion_away(home):
    installed(job_for(home, linux(), "torchaudio"))
    for upgrade in (False, True):
        assert "torchaudio" in str(
            job_for(home, linux(), upgrade=upgrade).choice["torch"].recipe.conda
        )


def test_a_jetson_is_found_in_the_device_tree(tmp_path):
    tree = {"compatible": "nvidia,p3668-0001\0nvidia,tegra194\0", "model": "Jetson Xavier NX\0"}
    put(tmp_path / "proc/device-tree", tree)
    board = jetson.with_its_gpu(linux(arch="arm64"), tmp_path)
    assert board.gpus == (Gpu("Jetson Xavier NX", cc="7.2"),) and jetson.is_jetson(board)
    put(tmp_path / "proc/device-tree", {"compatible": "raspberrypi,5-model-b\0brcm,bcm2712\0"})
    assert not jetson.is_jetson(jetson.with_its_gpu(linux(arch="arm64"), tmp_path))


@pytest.mark.parametrize(
    ("programs", "scheduler"), [("sbatch qsub", "Slurm"), ("qsub", "PBS"), ("", None)]
)
def test_a_cluster_is_known_by_its_programs(tmp_path, monkeypatch, programs, scheduler):
    for name in programs.split():
        (tmp_path / name).touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert describe(tmp_path).scheduler == scheduler
