"""Whether the kernel that starts next can drive the network and the disks."""

import pytest

from gpu_wizard.elevated.kernel.check import find_lack
from tests.standins.devices import BROADCOM_WIFI, NVME_DISK, Devices
from tests.standins.linux import ScratchLinux

OLD, NEW = "6.1.0-9-amd64", "6.1.0-10-amd64"
WIFI, NVME = "pci:v000014E4d000043A0sv*sd*bc*sc*i*", "pci:v*d*sv*sd*bc01sc08i02*"
ROOT_DISK = {"nvme": NVME, "ext4": "fs-ext4"}


@pytest.fixture
def linux(tmp_path):
    return ScratchLinux(tmp_path / "root")


@pytest.fixture
def devices(linux):
    return Devices(linux.root / "sys")


def lack(linux):
    found = find_lack(linux.host(), NEW, OLD)
    return found and (found.cause.partition("-")[0], *found.details.splitlines())


@pytest.mark.parametrize(
    ("modules", "built_in", "is_enough"),
    [
        ({"wl": WIFI}, (), True),
        ({"renamed-wl": WIFI}, (), True),
        ({}, ("wl",), True),
        ({}, (), False),
        ({"wl": "pci:v000014E4d00004311sv*"}, (), False),  # it has dropped this device
        ({"bcma": WIFI}, (), False),  # blacklisted
    ],
)
def test_some_module_must_claim_the_wifi(linux, devices, modules, built_in, is_enough):
    devices.interface("wlan0", devices.add("pci0/wifi", "wl", BROADCOM_WIFI))
    linux.write({"etc/modprobe.d/broadcom.conf": "blacklist bcma\n"})
    linux.add_kernel(OLD, {"wl": WIFI})
    linux.add_kernel(NEW, modules, built_in)
    assert lack(linux) == (None if is_enough else ("kernel", NEW, "wl (wlan0)"))


def test_a_module_that_is_listed_but_gone_does_not_count(linux, devices):
    devices.interface("wlan0", devices.add("pci0/wifi", "wl", BROADCOM_WIFI))
    linux.add_kernel(NEW, {"wl": WIFI})
    (linux.root / f"lib/modules/{NEW}/kernel/wl.ko.zst").unlink()
    assert lack(linux) == ("kernel", NEW, "wl (wlan0)")


def test_the_way_to_a_dongle_counts_but_not_the_kernels_own_parts(linux, devices):
    devices.add("pci0/port", "pcieport", "pci:v1", loaded=False)
    devices.add("pci0/port/usb", "xhci_pci", "pci:v2", loaded=False)
    devices.interface("wlx1", devices.add("pci0/port/usb/1-1", "8821cu", "usb:v0BDApC811"))
    devices.load("bridge")
    (linux.root / "sys/class/net/docker0").mkdir()
    linux.add_kernel(OLD, built_in=["xhci-pci"])
    linux.add_kernel(NEW)
    assert lack(linux) == ("kernel", NEW, "8821cu (wlx1), xhci_pci (wlx1)")


@pytest.fixture
def disk(linux, devices):
    """The partition that holds the system, beside mounts that do not matter."""
    whole = devices.block("nvme0n1", devices.add("pci0/disk", "nvme", NVME_DISK))
    for module in ("ext4", "exfat", "squashfs"):
        devices.load(module)
    mounts = "/dev/nvme0n1p2 / ext4 rw\n/dev/sda1 /media/a exfat rw\n/dev/loop0 /snap/a squashfs ro"
    linux.write({"proc/self/mounts": mounts, f"boot/initrd.img-{OLD}": ""})
    return devices.block("nvme0n1p2", whole, partition="2")


@pytest.mark.parametrize(
    ("packed", "lacking"),
    [
        ("lib/nvme.ko.xz\nlib/ext4.ko.xz", None),
        ("lib/ext4.ko.xz\n" + "bin/tool\n" * 4100 + "lib/nvme.ko", None),
        ("lib/nvme-core.ko\nlib/ext4.ko", "nvme (/)"),
        (None, "nvme (/), ext4 (/)"),
    ],
    ids=["whole", "long", "lacking", "absent"],
)
def test_the_initramfs_must_reach_the_systems_disk(linux, disk, packed, lacking):
    linux.add_kernel(NEW, ROOT_DISK)
    if packed:
        linux.write({f"boot/initrd.img-{NEW}": packed})
    assert lack(linux) == (lacking and ("initramfs", NEW, lacking))


def test_built_in_drivers_need_no_initramfs(linux, disk):
    linux.add_kernel(NEW, built_in=ROOT_DISK)
    assert lack(linux) is None


def test_an_initramfs_that_cannot_be_examined_is_no_failure(linux, disk):
    linux.add_kernel(NEW, ROOT_DISK)
    (linux.root / f"boot/initrd.img-{OLD}").rename(linux.root / "boot/unified.efi")
    assert lack(linux) is None
    linux.write({f"boot/initrd.img-{NEW}": ""})
    (linux.root / "tools/lsinitramfs").unlink()
    assert lack(linux) is None


def test_encryption_and_raid_are_followed_down_to_the_controller(linux, devices, disk):
    virtual = linux.root / "sys/devices/virtual/block"
    raid = devices.block("md0", virtual, **{"md/level": "raid5"})
    devices.link(raid / "slaves/nvme0n1p2", disk)
    opened = devices.block("dm-0", virtual, **{"dm/uuid": "CRYPT-LUKS2-1"})
    devices.link(opened / "slaves/md0", raid)
    devices.link(linux.root / "dev/mapper/root", linux.root / "dev/dm-0")
    for module in ("dm_mod", "dm_crypt", "raid456"):
        devices.load(module)
    linux.write({"proc/self/mounts": "/dev/mapper/root / ext4 rw"})
    linux.add_kernel(NEW, {"dm-mod": "", "ext4": "fs-ext4"})
    assert lack(linux) == ("kernel", NEW, "dm_crypt (/), raid456 (/), nvme (/)")


def test_a_multipath_disk_leads_to_its_controller(linux, devices):
    subsystem = linux.root / "sys/devices/virtual/nvme-subsystem/nvme-subsys0"
    devices.block("nvme0n1", subsystem)
    devices.link(subsystem / "nvme0", devices.add("pci0/disk", "nvme", NVME_DISK) / "nvme/nvme0")
    linux.write({"proc/self/mounts": "/dev/nvme0n1 /home ext4 rw"})
    linux.add_kernel(NEW)
    assert lack(linux) == ("kernel", NEW, "nvme (/home)")
