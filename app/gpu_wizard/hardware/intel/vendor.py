from gpu_wizard.catalog import Vendor
from gpu_wizard.model.makers import INTEL


class Intel(Vendor):
    name = "intel"
    devices = {"xpu": "XPU"}
    pci_vendor = INTEL

    def obstacles(self, build, situation):
        yield "not yet"
