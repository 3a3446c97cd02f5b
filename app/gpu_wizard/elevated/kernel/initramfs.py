"""The image from which a kernel takes the modules that it needs to reach the system's disk."""

import os
from pathlib import Path

from gpu_wizard.base import process
from gpu_wizard.elevated.kernel.modules import kernel_package, module_name
from gpu_wizard.elevated.operation import Host

_NAMES = ("initrd.img-{}", "initramfs-{}.img", "initrd-{}")  # Debian's, Fedora's, openSUSE's
_LISTERS = ("lsinitramfs", "lsinitcpio", "lsinitrd")
_DEADLINE_S = 120


def packed_modules(host: Host, kernel: str, running: str) -> set[str] | None:
    """None where that cannot be told: without rights, or with images kept in some other way."""
    image = _image(host, kernel)
    if image is None:
        return set() if _image(host, running) else None
    if not os.access(image, os.R_OK):
        return None
    names: set[str] = set()

    def note(line: str) -> None:  # as they come, since a result keeps only the last lines
        names.update(module_name(word) for word in line.split() if ".ko" in word)

    is_damaged = False
    for lister in _LISTERS:
        result = process.run(
            [lister, image], variables=host.variables, timeout_s=_DEADLINE_S, on_stdout=note
        )
        if result.ok:
            return names
        is_damaged |= result.exit_code != process.NOT_STARTED and not result.timed_out
    return set() if is_damaged else None


def _image(host: Host, kernel: str) -> Path | None:
    package = kernel_package(host.root, kernel)  # Arch names its images after that
    paths = (host.path("/boot") / name.format(package or kernel) for name in _NAMES)
    return next(filter(os.path.exists, paths), None)
