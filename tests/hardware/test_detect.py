import json
import re
from pathlib import Path

import pytest

from gpu_wizard.base.errors import BadInput
from gpu_wizard.hardware import inventory, linux, macos, pnp
from gpu_wizard.hardware.detect import detect
from gpu_wizard.hardware.nvidia import detect as detection
from gpu_wizard.hardware.nvidia import tables
from gpu_wizard.jobs import summary
from gpu_wizard.model.machine import Gpu, load_machine
from tests import machines
from tests.common import CATALOG


def make_root(tmp_path, devices=(), **texts):
    files = {"etc/os-release": 'NAME="Ubuntu"\nVERSION_ID="24.04"\nID=ubuntu\n'} | texts.get(
        "files", {}
    )
    for slot, (kind, vendor, model) in enumerate(devices):
        for name, value in (("class", kind), ("vendor", vendor), ("device", model)):
            files[f"sys/bus/pci/devices/0000:0{slot}:00.0/{name}"] = f"0x{value}\n"
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    return tmp_path


def test_a_laptop_card_is_found_on_the_bus_without_a_driver(tmp_path, catalog):
    devices = [("030000", "8086", "3e9b"), ("030200", "10de", "1d10"), ("040300", "10de", "0fb8")]
    names = "10de  NVIDIA\n\t1d10  GP108M [GeForce MX150]\n10df  Other\n\t3e9b  Wrong\n"
    machine = linux.describe(
        make_root(tmp_path, devices, files={"usr/share/misc/pci.ids": "#\n" + names})
    )
    assert [gpu.name for gpu in machine.gpus] == ["Intel GPU 8086:3e9b", "NVIDIA GeForce MX150"]
    assert (machine.os_version, machine.driver) == ("Ubuntu 24.04", None)
    assert tables.cc_of(catalog, machine.gpus[1].pci_id) == "6.1"


@pytest.mark.parametrize(
    ("fields", "base"),
    [
        ("ID=ubuntu VERSION_ID=24.04", "ubuntu 24.04"),
        (
            'ID=linuxmint ID_LIKE="ubuntu_debian" VERSION_ID=22 UBUNTU_CODENAME=noble',
            "ubuntu 24.04",
        ),
        ("ID=new ID_LIKE=debian VERSION_ID=3 DEBIAN_CODENAME=bookworm", "debian 12"),
        ('ID=new ID_LIKE="rhel_centos_fedora" VERSION_ID=9.4', "rhel 9.4"),
        ("ID=nixos VERSION_ID=25.05", None),
    ],
)
def test_a_distribution_is_known_by_its_ids_whatever_its_name(tmp_path, fields, base):
    lines = [re.sub(r"(?<=[a-z])_", " ", field) for field in fields.split()]
    release = "\n".join(['NAME="校园 Linux"', *lines])
    assert linux.describe(make_root(tmp_path, files={"etc/os-release": release})).os_base == base


def test_an_unreadable_bus_is_unknown_and_never_no_gpu(tmp_path, catalog):
    machine = detection.merge(linux.describe(make_root(tmp_path)), {"fault": "library-not-found"})
    assert machine.gpus is None
    assert "could not tell" in summary.verdict(machine, catalog)


def test_wsl_takes_its_cards_from_nvml_alone(tmp_path):
    kernel = {"proc/sys/kernel/osrelease": "5.15.167.4-Microsoft-standard-WSL2\n"}
    machine = linux.describe(make_root(tmp_path, [("030200", "1414", "008e")], files=kernel))
    assert (machine.os, machine.gpus) == ("wsl", None)
    merged = detection.merge(machine, {"driver": "566.36", "gpus": [{"name": "RTX", "cc": "8.6"}]})
    assert merged.gpus == (Gpu("RTX", cc="8.6"),)


def test_two_equal_cards_stay_two_when_only_one_is_driven():
    card = {"name": "GTX", "pci_id": "10de:1c03", "cc": "6.1"}
    merged = detection.merge(machines.linux(machines.GTX_1060, machines.GTX_1060), {"gpus": [card]})
    assert [gpu.name for gpu in merged.gpus] == ["GTX", "GeForce GTX 1060"]


@pytest.mark.parametrize(
    ("line", "version"),
    [
        (
            "NVIDIA UNIX x86_64 Kernel Module  470.256.02  Thu May  2 14:37:44 UTC 2024",
            "470.256.02",
        ),
        ("NVIDIA UNIX Open Kernel Module for x86_64  570.169  Release Build  (b@h)", "570.169"),
    ],
)
def test_the_loaded_module_gives_its_version(line, version):
    assert detection.module_version(f"NVRM version: {line}\nGCC version:  gcc 12.3.0\n") == version


def test_nvml_describes_the_card(driver, cli):
    machine = cli("detect", "--json").json
    assert (machine["driver"], machine["driver_cuda"], machine["driver_fault"]) == (
        "580.178.04",
        "13.0",
        None,
    )
    card = {"name": "NVIDIA H200", "pci_id": "10de:2335", "cc": "9.0", "memory_bytes": 150754820096}
    assert machine["gpus"][0] == card | {"target": None, "driver": None}
    assert machine["memory_bytes"] > 0


@pytest.mark.parametrize(
    ("behaviour", "fault"),
    [
        ("nvmlInitWithFlags:18", "lib-rm-version-mismatch"),
        ("nvmlInitWithFlags:9", "driver-not-loaded"),
        ("nvmlInitWithFlags:hang", "timeout"),
        ("nvmlDeviceGetName:crash", "crash"),
    ],
)
def test_a_broken_nvml_is_named(driver, catalog, monkeypatch, behaviour, fault):
    monkeypatch.setattr("gpu_wizard.hardware.nvidia.nvml_parent.DEADLINE_S", 3)
    driver(nvml=behaviour)
    assert detect(catalog).driver_fault == fault


def test_an_old_nvml_without_its_newer_entry_point_still_answers(driver, catalog):
    driver(nvml="nvmlInitWithFlags:13")  # NVML_ERROR_FUNCTION_NOT_FOUND
    machine = detect(catalog)
    assert (machine.driver, machine.driver_fault) == ("580.178.04", None)


def test_the_bus_supplies_the_pci_id_that_an_old_nvml_lacks():
    nvml = {"gpus": [{"name": "A"}, {"name": "B"}]}
    cards = (machines.GTX_1060, machines.RTX_4090)
    merged = detection.merge(machines.linux(*cards), nvml)
    assert merged.gpus == (Gpu("A", "10de:1c03"), Gpu("B", "10de:2684"))
    assert detection.merge(machines.linux(*cards, *cards), nvml).gpus[0].pci_id is None


def test_the_pci_id_supplies_a_capability_that_nvml_withholds(driver, catalog):
    driver(nvml="nvmlDeviceGetCudaComputeCapability:3")
    assert detect(catalog).gpus[0].cc == "9.0"


def test_system_profiler_is_read_for_every_kind_of_mac():
    report = """Graphics/Displays:

    Apple M1:

      Chipset Model: Apple M1
      Vendor: Apple (0x106b)

    NVIDIA GeForce GTX 1070:

      Chipset Model: NVIDIA GeForce GTX 1070
      VRAM (Dynamic, Max): 8 GB
      Vendor: NVIDIA (0x10de)
      Device ID: 0x1b81

    Intel HD Graphics 630:

      Chipset Model: Intel HD Graphics 630
      Vendor: Intel
      Device ID: 0x591b
"""
    assert macos.parse_displays(report) == (
        Gpu("Apple M1"),
        Gpu("NVIDIA GeForce GTX 1070", "10de:1b81", memory_bytes=8 * 2**30),
        Gpu("Intel HD Graphics 630", "8086:591b"),
    )
    assert macos.parse_displays("") is None


@pytest.mark.parametrize(
    ("version", "driver"),
    [
        ("32.0.16.1742", "617.42"),
        ("31.0.15.4601", "546.01"),
        ("30.0.15.116", "501.16"),
        ("10.0.26100.1150", None),
    ],
)
def test_windows_driver_versions_become_nvidias(version, driver):
    assert (
        detection.windows_driver_version(pnp.Device("", r"PCI\VEN_10DE&DEV_2684", version))
        == driver
    )


def test_windows_finds_a_card_that_has_no_driver_but_not_its_audio():
    card = pnp.Device("3D 视频控制器", r"PCI\VEN_10DE&DEV_25A2&SUBSYS_1 PCI\CC_030200")
    assert pnp.as_gpu(card) == Gpu("3D 视频控制器", "10de:25a2")
    assert pnp.as_gpu(pnp.Device("Audio", r"PCI\VEN_10DE&DEV_2291 PCI\CC_0403")) is None


def test_the_inventory_finds_toolkit_cudnn_and_conda(user_folder, monkeypatch):
    toolkit, conda = user_folder / "cuda", user_folder / "miniconda3"
    header = "#define CUDNN_MAJOR 8\n#define CUDNN_MINOR 1\n#define CUDNN_PATCHLEVEL 0\n"
    texts = {
        toolkit / "bin/nvcc": "#!/bin/sh\necho 'Cuda compilation tools, release 11.2, V11.2.67'",
        toolkit / "include/cudnn_version.h": header,
        conda / "conda-meta/conda-24.1.2-py311_0.json": "{}",
        conda / "envs/course/bin/python": "#!/bin/sh\necho Python 3.9.1",
    }
    for path, text in texts.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(0o755)
    monkeypatch.setenv("CUDA_HOME", str(toolkit))
    found = inventory.with_inventory(machines.linux(), CATALOG).software
    assert {(x.kind, x.version) for x in found if x.path.startswith(str(user_folder))} == {
        ("toolkit", "11.2"),
        ("cudnn", "8.1.0"),
        ("conda", "24.1.2"),
        ("python", "3.9.1"),
    }


@pytest.mark.parametrize(
    ("answer", "opens"), [("echo /", False), ("echo /removed/tools", True), ("exit 2", True)]
)
def test_a_macs_python_is_not_run_without_the_developer_tools(tmp_path, monkeypatch, answer, opens):
    (tmp_path / "xcode-select").write_text(f"#!/bin/sh\n{answer}\n")
    (tmp_path / "xcode-select").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(inventory.platform, "system", lambda: "Darwin")
    assert inventory.opens_a_window(Path("/usr/bin/python3")) == opens
    assert not inventory.opens_a_window(Path("/opt/homebrew/bin/python3"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "gbk"])
def test_a_machine_file_is_read_as_people_save_it(tmp_path, encoding):
    text = """{"OS": "Linux", "os_version": "统信 20", "arch": "AMD64", "glibc": 2.30,\r
      "driver": 550.120, "admin": null,
      "gpus": [{"name": "x", "pci_id": "10DE:1C03", "cc": 6.1}]}"""
    (tmp_path / "m.json").write_bytes(text.encode(encoding))
    machine = load_machine(tmp_path / "m.json")
    assert (machine.platform, machine.os_version, machine.admin) == ("linux-64", "统信 20", True)
    assert (machine.glibc, machine.driver) == ("2.30", "550.120")
    assert machine.gpus == (Gpu("x", "10de:1c03", "6.1"),)


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"os": "beos", "gpus": []}, "os"),
        ({"os": "linux"}, "gpus"),
        ({"os": "linux", "gpus": [], "driver": "latest"}, "580.95.05"),
        ({"os": "linux", "gpus": [{"cc": "sm_86"}]}, "8.6"),
    ],
)
def test_a_wrong_machine_file_names_the_field(tmp_path, fields, named):
    (tmp_path / "m.json").write_text(json.dumps(fields))
    with pytest.raises(BadInput, match=named):
        load_machine(tmp_path / "m.json")
