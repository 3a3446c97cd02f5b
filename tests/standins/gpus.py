"""AMD, Intel and Apple GPUs as their systems show them, and as PyTorch's probe describes them.

Files, keys and layouts follow the kernel's documents and users' captures. The figures are made up.
"""

import os
import sys
from pathlib import Path

from gpu_wizard.base import child
from gpu_wizard.model.machine import Gpu
from tests.standins.devices import Devices

GIB = 2**30
RADEON = Gpu("AMD Radeon RX 7900 XTX", "1002:744c", memory_bytes=24 * GIB)
ARC = Gpu("Intel Arc A770", "8086:56a0", memory_bytes=16 * GIB)

PCI_NAMES = """
1002  Advanced Micro Devices, Inc. [AMD/ATI]
\t15bf  Phoenix1 [Radeon 780M]
\t744c  Navi 31 [Radeon RX 7900 XTX]
8086  Intel Corporation
\t46a6  Alder Lake-P GT2 [Iris Xe Graphics]
\t56a0  DG2 [Arc A770]
\te20b  Battlemage G21 [Arc B580]
"""

APPLE_SILICON = """\
+-o AGXAcceleratorG14G  <class AGXAcceleratorG14G, id 0x100000512, registered, matched, active, \
busy 0 (96 ms), retain 52>
    {
      "IOMatchedAtBoot" = Yes
      "vendor-id" = <6b100000>
      "AGCInfo" = {"fLastSubmissionPID"=412,"fSubmissionsSinceLastCheck"=0,"fBusyCount"=0}
      "PerformanceStatistics" = {"In use system memory (driver)"=0,"Alloc system memory"=\
4294967296,"Tiler Utilization %"=9,"recoveryCount"=0,"lastRecoveryTime"=0,"Renderer Utilization %"\
=12,"TiledSceneBytes"=819200,"Device Utilization %"=88,"SplitSceneCount"=0,"Allocated PB Size"=\
75497472,"In use system memory"=1610612736}
      "model" = "Apple M2"
      "gpu-core-count" = 10
      "IOClass" = "AGXAcceleratorG14G"
    }
"""
INTEL_MAC = """\
+-o IntelAccelerator  <class IntelAccelerator, id 0x100000601, registered, matched, active>
    {
      "PerformanceStatistics" = {"Device Utilization %"=3,"inUseSysMemoryBytes"=268435456}
    }

+-o AMDRadeonX6000_AMDNavi14GraphicsAccelerator  <class \
AMDRadeonX6000_AMDNavi14GraphicsAccelerator, id 0x100000777, registered, matched, active>
    {
      "PerformanceStatisticsAccum" = {"GPU Activity(%)"=1}
      "PerformanceStatistics" = {"GPU Activity(%)"=73,"inUseVidMemoryBytes"=1073741824,\
"inUseSysMemoryBytes"=4096,"Temperature(C)"=66,"Total Power(W)"=41}
    }
"""
APPLE_SILICON_DISPLAYS = """Graphics/Displays:

    Apple M2:

      Chipset Model: Apple M2
      Type: GPU
      Bus: Built-In
      Total Number of Cores: 10
      Vendor: Apple (0x106b)
      Metal Support: Metal 3
"""
INTEL_MAC_DISPLAYS = """Graphics/Displays:

    Intel UHD Graphics 630:

      Chipset Model: Intel UHD Graphics 630
      VRAM (Dynamic, Max): 1536 MB
      Vendor: Intel
      Device ID: 0x3e9b
      Metal Family: Supported, Metal GPUFamily macOS 2

    AMD Radeon Pro 5500M:

      Chipset Model: AMD Radeon Pro 5500M
      VRAM (Total): 4 GB
      Vendor: AMD (0x1002)
      Device ID: 0x7340
      Metal Family: Supported, Metal GPUFamily macOS 2
"""

# By device: what the probe reports beyond its proof.
_SPEEDS = {"flops": 3.1e12, "bandwidth": 88e9, "upload": 11e9}
MEASURED = {
    "metal": {
        "speeds": _SPEEDS,
        "properties": {
            "name": "Apple M2",
            "cores": 10,
            "unified_memory_bytes": 16 * GIB,
            "usable_memory_bytes": 11453251584,
            "metal": "Metal 3",
            "integrated": True,
            "system": "macOS 15.5",
        },
    },
    "rocm": {
        "speeds": _SPEEDS,
        "properties": {
            "name": RADEON.name,
            "memory_bytes": RADEON.memory_bytes,
            "architecture": "gfx1100",
            "multiprocessors": 48,
            "clock_khz": 2371000,
            "memory_bus_bits": 384,
            "memory_clock_khz": 0,
            "l2_cache_bytes": 6 * 2**20,
            "integrated": False,
            "slot": "0000:03:00.0",
        },
    },
    "xpu": {
        "speeds": _SPEEDS,
        "properties": {
            "name": "Intel(R) Arc(TM) A770 Graphics",
            "memory_bytes": ARC.memory_bytes,
            "execution_units": 512,
            "subslices": 32,
            "float16": True,
            "float64": False,
            "integrated": False,
            "driver": "1.6.33578",
            "pci_id": ARC.pci_id,
        },
    },
}


class Computer:
    """A folder that stands for "/"."""

    def __init__(self, root):
        self.root, self._sys, self._cards = root, Devices(root / "sys"), 0
        self._sys.write(root / "usr/share/misc/pci.ids", PCI_NAMES)

    def watched_by_the_sensors(self, monkeypatch):
        """The real child, with this folder for its root."""
        usual, script = child.command, Path(__file__).with_name("sensor_child.py")

        def command(module):
            if module != "hardware.sensor_child":
                return usual(module)
            return [sys.executable, "-P", str(script), str(self.root), module, str(os.getpid())]

        monkeypatch.setattr(child, "command", command)
        return self

    def card(self, driver, pci_id, slot, files):
        """`files` are named from the card's folder in /sys/class/drm."""
        device = self._sys.add(f"pci0000:00/{slot}", driver)
        folder = device / f"drm/card{self._cards}"
        self._sys.link(folder / "device", device)
        for name in (folder.name, f"{folder.name}-DP-1"):
            self._sys.link(self.root / "sys/class/drm" / name, folder)
        (device / f"drm/renderD{128 + self._cards}").mkdir()
        self._cards += 1
        ids = {"device/vendor": f"0x{pci_id[:4]}", "device/device": f"0x{pci_id[5:]}"}
        self.write(folder, ids | {"device/power/runtime_status": "active"} | files)
        return folder

    def write(self, folder, files):
        for name, value in files.items():
            self._sys.write(folder / name.replace("H/", "device/hwmon/hwmon4/"), value)

    def radeon(self):
        files = {
            "device/gpu_busy_percent": 97,
            "device/mem_info_vram_used": 5 * GIB,
            "device/mem_info_vram_total": 24 * GIB,
            "device/mem_info_gtt_used": GIB,
            "device/mem_info_gtt_total": 16 * GIB,
            "H/temp1_input": 61000,
            "H/power1_average": 287000000,
            "H/power1_cap": 327000000,
        }
        return self.card("amdgpu", RADEON.pci_id, "0000:03:00.0", files)

    def ryzen(self):
        files = {
            "device/gpu_busy_percent": 4,
            "device/mem_info_vram_used": GIB // 4,
            "device/mem_info_vram_total": GIB // 2,
            "device/mem_info_gtt_used": GIB,
            "device/mem_info_gtt_total": 8 * GIB,
            "H/in1_label": "vddnb",
            "H/temp1_input": 44000,
            "H/power1_input": 9100000,
        }
        return self.card("amdgpu", "1002:15bf", "0000:01:00.0", files)

    def arc(self):
        files = {
            "gt/gt0/rc6_enable": 1,
            "gt/gt0/rc6_residency_ms": 5000,
            "H/temp1_input": 58000,
            "H/energy1_input": 10**9,
            "H/power1_max": 190000000,
        }
        return self.card("i915", ARC.pci_id, "0000:04:00.0", files)

    def iris(self):
        return self.card("i915", "8086:46a6", "0000:00:02.0", {"power/rc6_residency_ms": 1})

    def opens(self, pid, number, folder, info):
        """A program has the card open as this file number."""
        node = next((folder / "device/drm").glob("renderD*")).name
        lines = [f"drm-{key}:\t{value}" for key, value in info.items()]
        self._sys.write(self.root / f"proc/{pid}/fdinfo/{number}", "\n".join(["pos:\t0", *lines]))
        (self.root / f"proc/{pid}/fd").mkdir(exist_ok=True)
        (self.root / f"proc/{pid}/fd/{number}").symlink_to(f"/dev/dri/{node}")

    def mac(self, output):
        program = self.root / "usr/sbin/ioreg"
        self._sys.write(program, f"#!/bin/sh\ncat <<'END'\n{output}END")
        program.chmod(0o755)
        return program
