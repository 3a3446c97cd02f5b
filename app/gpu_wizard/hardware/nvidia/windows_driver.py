"""Asks NVIDIA which Windows driver suits a card. The service is the one that GeForce's app uses."""

import json
from urllib.parse import quote, urlsplit

from gpu_wizard.base.errors import WizardError
from gpu_wizard.base.i18n import _
from gpu_wizard.download import http
from gpu_wizard.engine.context import Context
from gpu_wizard.environments.fallback import from_any_address
from gpu_wizard.model.machine import Machine
from gpu_wizard.model.recipe import Listing

_SERVICE = (
    "nvidia_web_services/controller.gfeclientcontent.NG.php/"
    "com.nvidia.services.GFEClientContent_NG.getDispDrvrByDevid/"
)


def look_up(machine: Machine, pci_id: str | None, context: Context) -> tuple[str, Listing]:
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
        "nvidia-lookup",
        lambda address: http.get_json(f"{address}/{path}", context.network),
        context,
    )
    try:
        if answer["criteria"]["IsSupported"]["state"] == "true":
            found = answer["DriverAttributes"]
            file = urlsplit(found["DownloadURLAdmin"]).path.lstrip("/")
            return str(found["Version"]), Listing("nvidia-drivers", file)
    except (LookupError, TypeError):
        pass
    raise not_offered(json.dumps(answer)[:2000])


def not_offered(details: str) -> WizardError:
    return WizardError(
        "driver-not-offered",
        _("NVIDIA’s service offers no fitting driver for this card."),
        _(
            "Get one from nvidia.com/drivers or from the computer’s "
            "maker, then run the wizard again."
        ),
        details,
    )
