"""A maker of cards that the wizard has never heard of. Its table is in toys.toml."""

from gpu_wizard.catalog.catalog import Table
from gpu_wizard.catalog.vendor import Vendor
from gpu_wizard.engine.step import ByHand

MODELS = Table.of("toys", "acme_models", list[str])


class Acme(Vendor):
    name = "acme"
    devices = {"beads": "Beads"}
    pci_vendor = "ac3e"
    tables = (MODELS,)

    def obstacles(self, build, situation):
        known = situation.catalog.table(MODELS)
        if not any(gpu.pci_id in known for gpu in self.gpus(situation.machine)):
            yield "It needs a recent Acme card."

    def steps(self, inputs):
        if any(chosen.device in self.devices for chosen in inputs.choice.selections):
            yield ByHand(kind="restart", id="oil", title="Oil it", instructions="Oil it.", until=[])
