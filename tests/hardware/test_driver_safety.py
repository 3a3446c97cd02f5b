"""The Linux driver step costs neither the network nor the desktop."""

import re
import subprocess
from dataclasses import replace

import pytest

from gpu_wizard.base import Problem, WizardError
from gpu_wizard.choose import choose
from gpu_wizard.elevated import operation
from gpu_wizard.elevated.distributions import FAMILIES
from gpu_wizard.elevated.nvidia.linux_driver import InstallLinuxDriver
from gpu_wizard.elevated.nvidia.linux_undo import RULES_FILE, UNDO_FILE, undo_script
from gpu_wizard.elevated.operation import Failure
from gpu_wizard.engine.elevation import Elevation
from gpu_wizard.explain import causes
from gpu_wizard.hardware.nvidia import driver_steps, tables
from gpu_wizard.jobs.workspace import load_catalog
from gpu_wizard.model.machine import Gpu
from tests import machines
from tests.common import CATALOG, spec_of
from tests.hardware.test_drivers import execute, job_for
from tests.machines import RTX_4090
from tests.standins.devices import BROADCOM_WIFI, Devices
from tests.standins.linux import KERNEL, ScratchLinux

NEWER = "6.8.0-50-generic"
ARRIVES = f"mv pending/{NEWER} lib/modules 2>/dev/null"


def install_on(family, **changes):
    wanted = {"release": "44", "target": 580, "lowest": 580, "highest": 0, "open_module": True}
    repository = "rhel9" if family == "rhel" else ""
    return InstallLinuxDriver(
        family=family, repository=repository, kernel=KERNEL, **wanted | changes
    )


def builds(kernel=KERNEL):
    return f"echo 580.1 > lib/modules/{kernel}/nvidia.ko"


@pytest.fixture
def linux(tmp_path):
    return ScratchLinux(tmp_path / "root")


@pytest.fixture
def laptop(linux):
    """Its Wi-Fi has a driver that the pending kernel lacks."""
    devices = Devices(linux.root / "sys")
    devices.interface("wlan0", devices.add("pci0/wifi", "wl", BROADCOM_WIFI))
    linux.add_kernel(KERNEL, {"wl": "pci:v000014E4*"})
    linux.add_kernel(NEWER, folder="pending")
    return linux


@pytest.fixture
def job(home, laptop, monkeypatch):
    def perform(_self, install, _log):
        try:
            return install.perform(laptop.host("580.1"))
        except Failure as failure:
            problem = Problem.for_code("operation", failure.cause, failure.details)
            raise WizardError.of(problem) from None

    monkeypatch.setattr(Elevation, "perform", perform)
    monkeypatch.setattr(driver_steps, "Host", lambda _log: laptop.host())
    return job_for(home, machines.linux(RTX_4090, driver=None, kernel=KERNEL))


def test_a_kernel_without_the_wifi_driver_stops_the_step_and_its_retry(job, laptop):
    laptop.when("--only-upgrade", ARRIVES)
    for _try in range(2):
        job.run.reopen_failures()
        problem = execute(job, "driver", "restart", "driver").problem
        assert f"Linux {NEWER} starts next" in problem.message and "wl (wlan0)" in problem.message
        assert (job.run.awaits_restart, causes.offers(problem.cause)) == (False, ())
    assert not any("ubuntu-drivers install" in call for call in laptop.calls)


def test_the_restart_tells_the_way_back_and_is_withdrawn_if_a_bad_kernel_arrives(job, laptop):
    assert f"sudo sh {UNDO_FILE}" in execute(job, "driver", "restart").problem.remedy
    assert "recovery mode" in (laptop.root / UNDO_FILE[1:]).read_text()
    laptop.add_kernel(NEWER)
    assert "wl (wlan0)" in execute(job, "restart").problem.message
    assert not job.run.awaits_restart


@pytest.mark.parametrize(
    ("family", "bringing", "completing"),
    [
        ("ubuntu", "ubuntu-drivers install", f"linux-modules-extra-{NEWER}"),
        ("debian", "linux-image-amd64", f"dpkg-reconfigure linux-image-{NEWER}"),
        ("fedora", "kernel-devel-matched", f"kernel-modules-extra-{NEWER}"),
        ("suse", "kmp-meta", "kernel-default-extra"),
    ],
)
def test_a_new_kernel_gets_the_modules_that_can_be_had(laptop, family, bringing, completing):
    laptop.add_kernel(NEWER, {"wl": "pci:v000014E4*"}, folder="whole")
    laptop.when(bringing, f"{ARRIVES}; {builds(NEWER)}")
    laptop.when(completing, f"cp -r whole/{NEWER} lib/modules")
    assert install_on(family).perform(laptop.host())["version"] == "580.1"
    assert f"kernel {NEWER} lacks wl (wlan0)" in laptop.log


def test_a_lacking_kernel_outranks_the_failure_that_came_after_it(laptop):
    laptop.when("ubuntu-drivers install", ARRIVES)
    with pytest.raises(Failure, match=r"(?s)^kernel-lacks-module.*no-driver-module"):
        install_on("ubuntu").perform(laptop.host())


def test_ubuntus_pattern_takes_the_metapackages_and_no_single_kernel():
    pattern = next(argv[-1] for argv in install_on("ubuntu").commands() if "--only-upgrade" in argv)
    taken = ["generic", "image-generic-hwe-24.04", "oem-24.04a", "modules-nvidia-570-open-generic"]
    left = [f"image-{KERNEL}", f"modules-nvidia-570-{KERNEL}", "firmware", "libc-dev"]
    assert [name for name in taken + left if re.search(pattern, f"linux-{name}")] == taken


@pytest.mark.parametrize(
    ("family", "package", "repair"),
    [
        ("ubuntu", "linux-image-generic-hwe-24.04", "modules-nvidia-580-open-generic-hwe-24.04"),
        ("ubuntu", "nvidia-driver-580-open", "nvidia-dkms-580-open"),
        ("debian", "nvidia-kernel-dkms", "--reinstall nvidia-kernel-dkms"),
        ("fedora", "akmod-nvidia", f"--kernels {KERNEL} --rebuild"),
        ("rhel", "kmod-nvidia-open-dkms", f"dkms autoinstall -k {KERNEL}"),
        ("arch", "nvidia-open-dkms", "-S --noconfirm nvidia-open-dkms"),
        ("suse", "nvidia-driver-G06-kmp-default", "--force nvidia-driver-G06-kmp-default"),
    ],
)
def test_an_installed_driver_without_a_module_is_repaired(linux, family, package, repair):
    linux.write({"packages": f"{package}\n"})
    linux.when(repair, builds())
    assert install_on(family).perform(linux.host())["version"] == "580.1"


def test_a_module_that_is_older_than_its_libraries_is_built_again(linux):
    linux.write({"usr/lib64/libnvidia-ml.so.580.1": "", "usr/lib64/libnvidia-ml.so.1": ""})
    linux.when("--rebuild", f"rm lib/modules/{KERNEL}/nvidia.ko.zst; {builds()}")
    assert install_on("fedora").perform(linux.host("580.0"))["version"] == "580.1"


def test_a_failure_keeps_the_old_drivers_modules_for_the_new_kernel(linux):
    linux.when("--only-upgrade", f"echo linux-modules-nvidia-535-{NEWER} >> packages")
    with pytest.raises(Failure, match="no-driver-module"):
        install_on("ubuntu").perform(linux.host())
    assert linux.calls[-1].endswith("purge nvidia-new")


def test_the_boot_loaders_default_outranks_the_newest_kernel(linux):
    linux.add_kernel(NEWER)
    linux.write({"tools/grubby": f"#!/bin/sh\necho /boot/vmlinuz-{KERNEL}"})
    install_on("fedora").perform(linux.host("580.1"))
    assert f"akmods --force --kernels {KERNEL}" in linux.calls


def test_every_kernel_of_an_arch_gets_headers_and_must_get_the_module(linux):
    lts, usual, own = "6.12.40-1-lts", "6.18.1-arch1-1", "6.17.2-1-own"
    for kernel, package in ((lts, "linux-lts"), (usual, "linux"), (own, "linux-own")):
        linux.add_kernel(kernel)
        linux.write({f"lib/modules/{kernel}/pkgbase": package})
    linux.write({f"lib/modules/{own}/build/Makefile": ""})
    linux.when("nvidia-utils", f"{builds(lts)}; {builds(own)}")
    assert FAMILIES["arch"].boot_kernels(linux.host(), "6.12.39-1-lts")[0] == lts
    with pytest.raises(Failure, match=f"kernel {usual} has: no module"):
        install_on("arch").perform(linux.host())
    assert linux.calls[0].endswith("--noconfirm linux-headers linux-lts-headers")


@pytest.mark.parametrize(
    ("theirs", "options"),
    [
        ("blacklist nouveau\n#options nvidia-drm modeset=1", ["nvidia-drm", "nvidia-current-drm"]),
        ("options nvidia_drm fbdev=1 modeset=0", ["nouveau"]),
    ],
)
def test_mode_setting_is_turned_on_unless_someone_has_decided(linux, theirs, options):
    linux.write({"etc/modprobe.d/nvidia.conf": theirs})
    install_on("debian").perform(linux.host("580.1"))
    assert re.findall(r"options (\S+)", (linux.root / RULES_FILE[1:]).read_text()) == options
    assert linux.calls[-1] == "update-initramfs -u"


def test_nouveau_is_free_again_if_the_initramfs_cannot_be_built(linux):
    with pytest.raises(Failure, match="step-failed"):
        install_on("debian").perform(linux.host("580.1", fails="update-initramfs"))
    assert not (linux.root / RULES_FILE[1:]).exists()


def test_fedora_installs_no_driver_without_a_signing_key(linux):
    linux.when("kmodgenca", "ln -sf nowhere etc/pki/akmods/certs/public_key.der")
    with pytest.raises(Failure, match="no-signing-key"):
        install_on("fedora", secure_boot=True).perform(linux.host("580.1"))
    assert not any("akmod-nvidia" in call for call in linux.calls)


def test_a_key_is_enrolled_only_where_the_kernel_asks_for_signatures(linux):
    install = install_on("arch", secure_boot=True)
    (linux.root / "tools/mokutil").unlink()
    linux.write({"sys/kernel/security/lockdown": "[none] integrity", "var/lib/dkms/mok.pub": ""})
    assert "mok_password" not in install.perform(linux.host("580.1"))
    linux.write({"sys/kernel/security/lockdown": "none [integrity]"})
    with pytest.raises(Failure, match="unsigned-module"):
        install.perform(linux.host("580.1"))


@pytest.mark.parametrize("family", FAMILIES.values(), ids=FAMILIES)
def test_the_undo_file_removes_the_driver_and_nothing_else(linux, family):
    kept = "bash firmware-nvidia-graphics linux-image-6.8.0-1-nvidia nvidia-container-toolkit"
    gone = f"libcuda1 nvidia-utils linux-modules-nvidia-580-{KERNEL}"
    linux.write({"packages": "\n".join([*kept.split(), *gone.split(), "nvidia-x config-files"])})
    script = undo_script(family).replace(RULES_FILE, str(linux.root / RULES_FILE[1:]))
    linux.write({RULES_FILE[1:]: ""})
    for tool in ("grep", "cut", "xargs", "rm"):
        linux.write(
            {f"tools/{tool}": f'#!/bin/sh\nexec "$(PATH=/usr/bin:/bin; command -v {tool})" "$@"'}
        )
    subprocess.run(["/bin/sh", "-c", script], env=linux.host().variables, check=True)
    assert linux.calls[-2] == " ".join([*family.remover, *family.despite_dependents, gone])
    assert script.isascii() and not (linux.root / RULES_FILE[1:]).exists()


@pytest.mark.parametrize(
    ("status", "passes"), [(102, True), (106, True), (107, True), (104, False)]
)
def test_zyppers_remarks_are_no_failures(linux, status, passes):
    linux.when("kmp-meta", f"exit {status}")
    if passes:
        assert install_on("suse").perform(linux.host("580.1"))["version"] == "580.1"
    else:
        with pytest.raises(Failure, match="exit status 104"):
            install_on("suse").perform(linux.host("580.1"))


def test_dnf_5s_lock_is_waited_for(linux, monkeypatch):
    monkeypatch.setattr(operation, "LOCK_WAIT_S", 0)
    busy = {"fails": "akmod-nvidia", "says": "Failed to obtain rpm transaction lock.", "times": 1}
    assert install_on("fedora").perform(linux.host("580.1", **busy))["version"] == "580.1"


def test_a_late_card_gets_a_driver_that_lists_it_but_keeps_one_that_works():
    late = Gpu("GeForce RTX 4070 SUPER", "10de:2783")
    bare = machines.linux(RTX_4090, late, os_version="Debian 12", driver=None)
    assert choose(bare, spec_of(["torch"]), CATALOG).driver.target == "580"
    running = replace(bare, driver="535.309.01")
    assert choose(running, spec_of(["torch"]), CATALOG).driver.action == "keep"


def test_fedora_43_is_not_promised_a_branch_after_580():
    catalog = load_catalog(None)
    systems = (machines.linux(os_version=f"Fedora Linux {number}") for number in (43, 44))
    offers = [tables.distribution(catalog, system).own_has(620, None) for system in systems]
    assert offers == [False, True]


@pytest.mark.parametrize(
    ("system", "advice"),
    [
        ("Pop!_OS 24.04", "system76-driver-nvidia"),
        ("Manjaro Linux", "mhwd"),
        ("Fedora Linux 44 atomic", "rpm-ostree"),
        ("Bazzite 44 atomic", "image"),
        ("Gentoo 2.18", "Follow the instructions"),
    ],
)
def test_a_system_with_its_own_way_is_told_that_way(home, system, advice):
    job = job_for(home, machines.linux(RTX_4090, os_version=system, driver=None))
    assert advice in job.run.steps["restart"].instructions


def test_nixos_is_warned_of_its_loader():
    choice = choose(machines.linux(RTX_4090, os_version="NixOS 26.05"), spec_of(["torch"]), CATALOG)
    assert "nix-ld" in choice.driver.reasons[-1].text
