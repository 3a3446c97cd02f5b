"""Where to get the driver on a Linux that has its own way, which the wizard leaves alone."""

import re

from gpu_wizard.base import N_, _
from gpu_wizard.model.machine import Machine

_RUN = N_("You need NVIDIA driver {target}. On {system}, run “{command}”, then restart.")
_OWN_TOOL = N_("Install NVIDIA driver {target} with the driver manager of {system}, then restart.")
_IMAGE = N_(
    "{system} has NVIDIA’s driver in an image of its own. Switch to that image, then restart."
)
_LAYER = N_(
    "Add RPM Fusion’s repositories to {system}, run “{command}”, then restart. "
    "RPM Fusion’s NVIDIA guide has the kernel arguments to set."
)
_CONFIGURE = N_(
    "Turn on NVIDIA’s driver in configuration.nix with “{command}”, "
    "run “sudo nixos-rebuild boot”, then restart."
)

# By the start of os_version, in lower case.
_WAYS = (
    ("pop!_os", _RUN, "sudo apt install system76-driver-nvidia"),
    ("manjaro", _RUN, "sudo mhwd -a pci nonfree 0300"),
    ("cachyos", _RUN, "sudo chwd -a"),
    ("kali", _RUN, "sudo apt install linux-headers-amd64 nvidia-driver"),
    ("deepin|nobara", _OWN_TOOL, ""),
    ("bazzite|bluefin|aurora", _IMAGE, ""),
    ("fedora.* atomic$", _LAYER, "rpm-ostree install akmod-nvidia xorg-x11-drv-nvidia-cuda"),
    ("nixos", _CONFIGURE, 'services.xserver.videoDrivers = [ "nvidia" ];'),
)


def own_way(machine: Machine, target: str | None) -> str | None:
    for names, sentence, command in _WAYS:
        if re.match(names, machine.os_version.lower()):
            return _(sentence).format(target=target, system=machine.system_name, command=command)
    return None


def loader_warning(machine: Machine) -> str | None:
    if not machine.os_version.lower().startswith("nixos"):
        return None
    return _(
        "NixOS cannot run ordinary Linux programs until programs.nix-ld is enabled, "
        "and they find the driver only with /run/opengl-driver/lib in LD_LIBRARY_PATH."
    )
