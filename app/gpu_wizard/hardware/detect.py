"""Reads the machine, and changes nothing."""

import sys

from gpu_wizard.catalog import Catalog
from gpu_wizard.model.machine import Machine

if sys.platform == "win32":
    from gpu_wizard.hardware.windows import describe
elif sys.platform == "darwin":
    from gpu_wizard.hardware.macos import describe
else:
    from gpu_wizard.hardware.linux import describe

__all__ = ["describe", "detect"]


def detect(catalog: Catalog) -> Machine:
    """System, cards and driver: all that choosing needs. `inventory` adds the rest."""
    machine = describe()
    for vendor in catalog.vendors:
        machine = vendor.inspect(machine, catalog)
    return machine
