"""Installs Debian's real NVIDIA driver in a fresh chroot, with the product's own steps.

    sudo python -m tests.manual.debian_driver FOLDER [bookworm|trixie]

The chroot has a kernel update pending, and a Wi-Fi driver that only its older kernel has. Its /sys
is a stand-in. The wizard must refuse that kernel, accept it once it has the driver, and repair what
is then broken. DKMS builds NVIDIA's module several times, in half an hour. It is never loaded.
"""

import json
import re
import subprocess
import sys
from pathlib import Path

from gpu_wizard.elevated.nvidia.linux_undo import RULES_FILE, UNDO_FILE
from tests.manual.chroot import CERTIFICATES, Chroot
from tests.standins import devices

WIFI_PACKAGE = "broadcom-sta-dkms"
SYSTEMS = {"bookworm": "Debian 12", "trixie": "Debian 13"}


def output(chroot, *argv):
    return chroot.run(*argv, stdout=subprocess.PIPE, text=True).stdout


def laptop(folder, suite):
    """Returns its chroot, and the kernel that it is taken to be running."""
    mounts = {sys.base_prefix: sys.base_prefix, sys.prefix: sys.prefix}
    chroot = Chroot(folder / "root", mounts).create(suite)
    chroot.path("/usr/sbin/policy-rc.d").write_text("#!/bin/sh\nexit 101\n")  # start no services
    chroot.path("/usr/sbin/policy-rc.d").chmod(0o755)
    chroot.mounts |= {"/sys": folder / "sys", "/": chroot.root}  # so that / is among its mounts
    hardware = devices.Devices(folder / "sys")
    hardware.interface("wlp2s0", hardware.add("pci0/wifi", "wl", devices.BROADCOM_WIFI))
    hardware.interface("eno1", hardware.add("pci0/cable", "e1000e", devices.INTEL_ETHERNET))
    disk, kind = output(chroot, "findmnt", "-nvo", "SOURCE,FSTYPE", "/").split()[-2:]
    hardware.block(Path(disk).name, hardware.add("pci0/disk", "nvme", devices.NVME_DISK))
    hardware.load(kind)

    sources = chroot.path("/etc/apt/sources.list")
    original = sources.read_text()
    sources.write_text(original.replace(" main", " main non-free"))
    chroot.run("apt-get", "update", stdout=subprocess.DEVNULL)
    offered = output(chroot, "apt-cache", "pkgnames", "linux-image-")
    old = min(re.findall(r"^linux-image-([\d.]+(?:-|\+deb)\d+-amd64)$", offered, re.M), key=release)
    chroot.install("libssl3", "libsqlite3-0", "libffi8", "libx11-6")
    chroot.install(f"linux-image-{old}", f"linux-headers-{old}", WIFI_PACKAGE)
    # As after "make install": the module and its blacklist stay, but nothing builds it again.
    (module,) = chroot.path(f"/lib/modules/{old}/updates").rglob("wl.ko*")
    content = module.read_bytes()
    chroot.run("apt-get", "-y", "remove", WIFI_PACKAGE, stdout=subprocess.DEVNULL)
    chroot.path(f"/lib/modules/{old}/kernel/{module.name}").write_bytes(content)
    chroot.run("depmod", old)
    sources.write_text(original)
    return chroot, old


def release(kernel):
    return [int(number) for number in re.findall(r"\d+", kernel)]


def wizard(chroot, *words):
    """Its exit status, and the problem of the driver's steps."""
    done = chroot.run(
        *(sys.executable, "-B", "-m", "gpu_wizard", *words, "--json"),
        variables={"PYTHONPATH": "/src/app", "SSL_CERT_FILE": CERTIFICATES},
        check=False,
        stdout=subprocess.PIPE,
    )
    steps = {step["id"]: step for step in json.loads(done.stdout)["steps"]}
    return done.returncode, steps["driver"]["problem"] or steps["restart"]["problem"]


def expect(heading, answer, status, cause, *words):
    print(f"== {heading}: exit {answer[0]}, {answer[1]['cause']}", flush=True)
    assert (answer[0], answer[1]["cause"]) == (status, cause), answer
    assert all(word in answer[1]["message"] + answer[1]["remedy"] for word in words), answer


def main(folder, suite="bookworm"):
    chroot, old = laptop(Path(folder).absolute(), suite)
    card = {"name": "GeForce RTX 3060", "pci_id": "10de:2504"}
    machine = {"os": "linux", "os_version": SYSTEMS[suite], "glibc": "2.36", "gpus": [card]}
    chroot.path("/machine.json").write_text(json.dumps(machine | {"kernel": old}))

    answer = wizard(chroot, "install", "taichi", "--yes", "--machine", "/machine.json")
    new = max((path.name for path in chroot.path("/lib/modules").iterdir()), key=release)
    expect(f"{old} to {new}", answer, 1, "kernel-lacks-module", new, "wl (wlp2s0)")
    expect("a retry", wizard(chroot, "retry"), 1, "kernel-lacks-module", "wl (wlp2s0)")
    assert not chroot.path("/usr/bin/nvidia-smi").is_symlink()

    next(chroot.path(f"/lib/modules/{old}/kernel").glob("wl.ko*")).unlink()  # in DKMS's way
    chroot.install(WIFI_PACKAGE)
    expect("with the Wi-Fi driver", wizard(chroot, "retry"), 3, "restart-needed", UNDO_FILE)
    built = chroot.path(f"/lib/modules/{new}/updates/dkms")
    print(*built.iterdir(), chroot.path(RULES_FILE).read_text(), sep="\n")

    (wifi,) = built.glob("wl.ko*")
    wifi.rename(built / "away")
    expect("losing it before the restart", wizard(chroot, "retry"), 1, "kernel-lacks-module")
    (built / "away").rename(wifi)

    image = chroot.path(f"/boot/initrd.img-{new}")
    image.write_bytes(image.read_bytes()[:100_000])  # as a full /boot leaves it
    expect("a cut-off initramfs", wizard(chroot, "retry"), 1, "initramfs-lacks-module", "nvme (/)")

    for module in built.glob("nvidia*"):
        module.unlink()
    expect("repairing both", wizard(chroot, "retry", "driver"), 3, "restart-needed")
    assert any(built.glob("nvidia-current.ko*"))

    chroot.run("sh", UNDO_FILE, stdout=subprocess.DEVNULL)
    packed = output(chroot, "lsinitramfs", f"/boot/initrd.img-{new}")
    left = [*built.glob("nvidia*"), *chroot.path("/etc/modprobe.d").glob("*nvidia*")]
    assert not left and not re.search(r"modprobe\.d/.*(nvidia|gpu-wizard)", packed), left
    assert wifi.exists()
    print("== undone")


if __name__ == "__main__":
    main(*sys.argv[1:])
