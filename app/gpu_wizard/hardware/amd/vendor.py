from gpu_wizard.catalog import Vendor
from gpu_wizard.model.makers import AMD


class Amd(Vendor):
    name = "amd"
    devices = {"rocm": "ROCm"}
    pci_vendor = AMD

    def obstacles(self, build, situation):
        yield "not yet"
