"""A card that the user has named, and that may be in another computer, as on a cluster."""

import unicodedata
from dataclasses import replace

from gpu_wizard.base import BadInput, _
from gpu_wizard.catalog import Catalog
from gpu_wizard.model.machine import Machine

_LONGEST_NAME = 80


def machine_for(model: str | None, machine: Machine, catalog: Catalog) -> Machine:
    """This computer with that card in place of its own, unless it has such a card itself."""
    if model is None or machine.gpu_elsewhere:
        return machine
    name = " ".join(unicodedata.normalize("NFKC", model[:_LONGEST_NAME]).split())
    if machine.os == "macos":
        raise BadInput(
            _("An environment that is made on a Mac cannot use another computer’s card."),
            _("Run the wizard on that computer, or on its cluster’s login node."),
        )
    for vendor in catalog.vendors:
        if gpu := vendor.named(name, catalog):
            if vendor.has(gpu, machine, catalog):
                return machine
            # Whatever was seen of the cards and drivers here says nothing about those there.
            return Machine(
                os=machine.os,
                os_version=machine.os_version,
                os_base=machine.os_base,
                arch=machine.arch,
                glibc=machine.glibc,
                admin=machine.admin,
                long_paths=machine.long_paths,
                cpp_tools=machine.cpp_tools,
                gpus=(replace(gpu, name=name),),
                gpu_elsewhere=True,
            )
    raise BadInput(
        _("The wizard does not know a card called “{name}”.").format(name=name),
        _("Name it as in A100, RTX4090 or MI250, or give its compute capability, such as 8.0."),
    )
