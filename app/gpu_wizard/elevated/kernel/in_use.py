"""The drivers that the network and the mounted disks use now, from /sys and /proc."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from gpu_wizard.base.text import read_or_empty
from gpu_wizard.elevated.kernel.modules import module_name

_MOUNTED_BY_INITRAMFS = ("/", "/usr")
_PASSING_MOUNTS = ("/media/", "/run/media/")  # memory sticks and the like


@dataclass(frozen=True)
class Use:
    module: str
    user: str  # a network interface or a mount point
    modalias: str = ""  # how the kernel describes the device to its drivers

    @property
    def is_early(self) -> bool:
        """Whether it is needed before the system's own disk can be read."""
        return self.user in _MOUNTED_BY_INITRAMFS


def drivers_in_use(root: Path) -> Iterator[Use]:
    # Also those that are down: a laptop on a cable will want its Wi-Fi tomorrow.
    for device in sorted(root.glob("sys/class/net/*/device")):
        yield from _drivers_on_the_way(device, device.parent.name)
    mounts = re.findall(r"^(\S+) (\S+) (\S+)", read_or_empty(root / "proc/self/mounts"), re.M)
    for source, place, kind in mounts:
        is_disk = source.startswith("/dev/") and not source.startswith("/dev/loop")
        if is_disk and not place.startswith(_PASSING_MOUNTS):
            name = (root / source.lstrip("/")).resolve().name
            yield from _disk_drivers(root / "sys/class/block" / name, place)
            yield Use(kind, place, f"fs-{kind}")
        elif kind == "zfs":  # it names a pool, not a disk
            yield Use(kind, place)


def is_loaded(root: Path, module: str) -> bool:
    """From a file, unlike those that are built in."""
    return (root / "sys/module" / module / "initstate").exists()


def _disk_drivers(link: Path, place: str) -> Iterator[Use]:
    """Through encryption, LVM and RAID, down to each controller."""
    disk = link.resolve()
    if (disk / "partition").exists():
        disk = disk.parent
    if (disk / "dm").exists():
        yield Use("dm_mod", place)
    if read_or_empty(disk / "dm/uuid").startswith("CRYPT-"):
        yield Use("dm_crypt", place)
    if level := read_or_empty(disk / "md/level").strip():
        yield Use(re.sub("raid[456]", "raid456", level), place)
    for lower in sorted(disk.glob("slaves/*")):
        yield from _disk_drivers(lower, place)
    # With NVMe's multipath the disk is virtual, and links beside it lead to its controllers.
    controllers = sorted(filter(Path.is_symlink, disk.parent.glob("nvme*")))
    for device in (disk, *controllers):
        yield from _drivers_on_the_way(device, place)


def _drivers_on_the_way(link: Path, user: str) -> Iterator[Use]:
    """A device's own, and those of the hubs and bridges that lead to it."""
    device = link.resolve()
    for folder in (device, *device.parents):
        if folder.name == "devices":
            break
        driver = folder / "driver"
        if driver.is_symlink():
            owner = driver / "module" if (driver / "module").exists() else driver
            modalias = read_or_empty(folder / "modalias").strip()
            yield Use(module_name(owner.resolve().name), user, modalias)
