"""Asks NVIDIA which Windows driver suits a card. The service is the one that GeForce's app uses."""

import json
from urllib.parse import quote, urlsplit

from gpu_wizard.base import WizardError, _
from gpu_wizard.catalog import PlanInputs
from gpu_wizard.download import http
from gpu_wizard.engine.context import Context
from gpu_wizard.environments.fallback import from_any_address
from gpu_wizard.environments.installers import installer_at
from gpu_wizard.hardware.nvidia import tables
from gpu_wizard.hardware.nvidia.cards import identify, nvidia_gpus
from gpu_wizard.model.lock import Artifact
from gpu_wizard.model.machine import Machine
from gpu_wizard.model.recipe import Listing

_SERVICE = (
    "nvidia_web_services/controller.gfeclientcontent.NG.php/"
    "com.nvidia.services.GFEClientContent_NG.getDispDrvrByDevid/"
)


def locate(inputs: PlanInputs, context: Context) -> Artifact:
    catalog, driver = inputs.catalog, inputs.choice.driver
    newest = identify(inputs.machine, catalog)[0]

    def is_served(pci_id: str) -> bool:
        generation = tables.generation(catalog, tables.cc_of(catalog, pci_id) or newest.cc)
        last = generation and generation.last_branch
        return not last or last >= driver.lowest

    # The oldest card that is served limits the branch, so it is the one to ask about.
    pci_ids = filter(None, (gpu.pci_id for gpu in nvidia_gpus(inputs.machine)))
    oldest = min(filter(is_served, pci_ids), default=None)
    version, file = _look_up(inputs.machine, oldest, context)
    if not driver.is_met_by(version):
        raise _not_offered(f"it offers {version}")
    return installer_at(file, version, context)


def _look_up(machine: Machine, pci_id: str | None, context: Context) -> tuple[str, Listing]:
    """The version and address of the newest driver for the card. No checksum comes with it."""
    question = {
        "dIDa": [f"{(pci_id or '').partition(':')[2].upper()}_10DE"],
        "osC": "10.0",  # Windows 11 too
        "osB": machine.os_build or "19045",
        "is6": "1",
        "iLp": "1" if machine.laptop else "0",
        "lg": "1033",
        "dch": "1",
        "gcV": "3.28.0.417",
        **dict.fromkeys(("prvMd", "gIsB", "upCRD", "isCRD"), "0"),
    }
    path = _SERVICE + quote(json.dumps(question, separators=(",", ":")), safe="")
    answer = from_any_address(
        "nvidia-lookup", lambda host: http.get_json(f"{host}/{path}", context.network), context
    )
    try:
        if answer["criteria"]["IsSupported"]["state"] == "true":
            found = answer["DriverAttributes"]
            file = urlsplit(found["DownloadURLAdmin"]).path.lstrip("/")
            return str(found["Version"]), Listing("nvidia-drivers", file)
    except (LookupError, TypeError):
        pass
    raise _not_offered(json.dumps(answer)[:2000])


def _not_offered(details: str) -> WizardError:
    message = _("NVIDIA’s download service has no suitable driver for this card.")
    remedy = _(
        "Download one from nvidia.com/drivers or from your computer manufacturer’s website, "
        "then run the wizard again."
    )
    return WizardError("driver-not-offered", message, remedy, details)
