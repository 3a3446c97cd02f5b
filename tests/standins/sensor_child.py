"""Starts the sensors' child with a folder in place of "/". Its arguments: ROOT MODULE PARENT_ID."""

import sys
from pathlib import Path

from gpu_wizard.base import child
from gpu_wizard.hardware import ioreg, vendors
from gpu_wizard.hardware.amd.vendor import Amd
from gpu_wizard.hardware.intel.vendor import Intel

if __name__ == "__main__":
    root = Path(sys.argv[1])
    ioreg.PROGRAM = root / "usr/sbin/ioreg"
    vendors.VENDORS = tuple(
        type(one)(root) if isinstance(one, Amd | Intel) else one for one in vendors.VENDORS
    )
    child.serve(*sys.argv[2:])
