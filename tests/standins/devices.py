"""Devices with their drivers, laid out in a folder as the kernel lays them out in /sys."""

import os

BROADCOM_WIFI = "pci:v000014E4d000043A0sv0000106Bsd00000117bc02sc80i00"
INTEL_ETHERNET = "pci:v00008086d000015B8sv00001028sd000007A1bc02sc00i00"
NVME_DISK = "pci:v0000144Dd0000A808sv0000144Dsd0000A801bc01sc08i02"


class Devices:
    def __init__(self, folder):
        self.folder = folder

    def add(self, path, module, modalias="", loaded=True):
        """A device at this path below devices/, bound to its driver."""
        device, driver = self.folder / "devices" / path, self.folder / "bus/pci/drivers" / module
        self.write(device / "modalias", modalias)
        self.link(device / "driver", driver)
        if loaded:
            self.load(module)
            self.link(driver / "module", self.folder / "module" / module)
        return device

    def load(self, module):
        self.write(self.folder / "module" / module / "initstate", "live")

    def interface(self, name, device):
        self.link(device / "net" / name / "device", device)
        self.link(self.folder / "class/net" / name, device / "net" / name)

    def block(self, name, parent, **files):
        """A disk below its controller, or a partition below its disk."""
        for file, text in ({"size": "1"} | files).items():
            self.write(parent / name / file, text)
        self.link(self.folder / "class/block" / name, parent / name)
        return parent / name

    def write(self, path, text):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{text}\n")

    def link(self, path, target):
        target.mkdir(parents=True, exist_ok=True)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        path.symlink_to(os.path.relpath(target, path.parent))
