"""Pure rules: Machine + Wish + Catalog → Choice. Nothing here touches disk or network."""

from gpu_wizard.choose.policy import choose
from gpu_wizard.model.choice import Choice, DriverChoice, Selection
from gpu_wizard.model.spec import Request, Wish

__all__ = ["Choice", "DriverChoice", "Request", "Selection", "Wish", "choose"]
