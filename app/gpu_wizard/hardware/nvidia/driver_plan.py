"""The steps that change the driver on Linux and Windows, or that ask someone else to."""

import shlex
from collections.abc import Iterator
from functools import partial

from gpu_wizard.base import _, minor, numbers
from gpu_wizard.base.actions import Exists, Write, listing
from gpu_wizard.catalog import PlanInputs
from gpu_wizard.elevated.distributions import FAMILIES
from gpu_wizard.elevated.nvidia.linux_driver import InstallLinuxDriver
from gpu_wizard.elevated.nvidia.windows import InstallWindowsDriver
from gpu_wizard.elevated.operation import Places
from gpu_wizard.engine.step import ByHand, SimpleStep, Step
from gpu_wizard.environments.installers import DownloadInstaller
from gpu_wizard.hardware.nvidia import driver_advice, driver_steps, tables, windows_driver
from gpu_wizard.hardware.nvidia.cards import identify
from gpu_wizard.hardware.nvidia.driver_steps import (
    InstallDriverPackages,
    Restart,
    RestartLinux,
    RunDriverInstaller,
)
from gpu_wizard.model.installer import Installer
from gpu_wizard.model.network import CHINA, Network

_FIRST_GOOD_OPEN_BRANCH = 560


def steps(inputs: PlanInputs) -> Iterator[Step]:
    """Ends with the step after which the driver works, if the driver is to change."""
    driver, machine = inputs.choice.driver, inputs.machine
    if driver.wanted and not machine.container:
        yield _note(inputs)
    if driver.action == "keep":
        return
    title, works = _("Install the NVIDIA driver"), driver_steps.driver_check(inputs)
    if machine.os == "windows":
        installer = Installer(inputs.home, f"driver-{driver.lowest}-{driver.highest or 0}")
        yield DownloadInstaller(
            id="download:driver",
            title=_("Download the NVIDIA driver"),
            installer=installer,
            locate=partial(windows_driver.locate, inputs),
            page="nvidia.com/drivers",
            unneeded_if=[works],
        )
        yield RunDriverInstaller(
            title=title,
            needs=("download:driver",),
            make=InstallWindowsDriver,
            installer=installer,
            works=works,
        )
        yield Restart(title=_("Start the new driver"), works=works)
    elif packages := linux_driver(inputs, driver.target):
        request = _documented_way(inputs)
        yield InstallDriverPackages(
            title=title, make=lambda: packages, works=works, request=request
        )
        yield RestartLinux(title=_("Start the new driver"), works=works, packages=packages)
    else:
        yield ByHand(kind="restart", title=title, instructions=_instructions(inputs), until=[works])


def server(network: Network) -> str:
    """For the elevated process, which accepts only NVIDIA's own two hosts."""
    return f"developer.download.nvidia.{'cn' if network.region == CHINA else 'com'}"


def linux_driver(inputs: PlanInputs, target: str | None) -> InstallLinuxDriver | None:
    machine, driver = inputs.machine, inputs.choice.driver
    distribution = tables.distribution(inputs.catalog, machine)
    if not distribution or not target or machine.os != "linux":
        return None
    wanted = numbers(target)[0]
    is_packaged = distribution.own_has(wanted, driver.highest)
    if not is_packaged and not distribution.nvidia_has(wanted):
        return None
    may_be_open = driver.module == "either" and wanted >= _FIRST_GOOD_OPEN_BRANCH
    return InstallLinuxDriver(
        family=distribution.family,
        release=minor(machine.os_base or machine.os_version),
        repository="" if is_packaged else distribution.nvidia,
        server=server(inputs.network),
        kernel=machine.kernel or "",
        target=wanted,
        lowest=driver.lowest,
        highest=driver.highest or 0,
        open_module=driver.module == "open" or may_be_open,
        secure_boot=bool(machine.secure_boot),
        remove_runfile=machine.runfile_driver,
    )


def _documented_way(inputs: PlanInputs) -> str:
    message = _(
        "Follow the instructions for {system} to install NVIDIA driver {target}, then restart."
    )
    return message.format(target=inputs.choice.driver.target, system=inputs.machine.system_name)


def _instructions(inputs: PlanInputs) -> str:
    distribution = tables.distribution(inputs.catalog, inputs.machine)
    if inputs.machine.os == "wsl":
        message = _(
            "In Windows (not in WSL), update the NVIDIA driver to {target} or newer, "
            "then run “wsl --shutdown”."
        )
    elif distribution and FAMILIES[distribution.family].older_drivers:
        message = _(FAMILIES[distribution.family].older_drivers)
    else:
        own_way = driver_advice.own_way(inputs.machine, inputs.choice.driver.target)
        return own_way or _documented_way(inputs)
    return message.format(target=inputs.choice.driver.target)


def _note(inputs: PlanInputs) -> Step:
    """For an administrator to act on, when the student has no rights."""
    driver, path = inputs.choice.driver, inputs.home.note
    cards, system = identify(inputs.machine, inputs.catalog), inputs.machine.system_name
    card = cards[0].name if cards else "GPU"
    request = _("Please install NVIDIA driver {branch} for the {card} on this computer ({system}).")
    lines = [request.format(branch=driver.wanted, card=card, system=system)]
    if driver.highest:
        limit = _("Drivers newer than the {branch} series no longer support this card.")
        lines.append(limit.format(branch=driver.highest))
    lines.append(_("Nothing else needs an administrator. Afterwards, run GPU Wizard again."))
    if packages := linux_driver(inputs, driver.wanted):
        lines += ["", *map(shlex.join, listing(packages.actions(Places())))]
    title = _("Write a note for the administrator: {path}").format(path=path)
    writing = Write(path, "\n".join(lines) + "\n")
    return SimpleStep(kind="note", title=title, actions=[writing], checks=[Exists(path)])
