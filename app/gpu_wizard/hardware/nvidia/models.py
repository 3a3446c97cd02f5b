"""The compute capability of a card that the user has only named."""

import re

from gpu_wizard.catalog import Catalog
from gpu_wizard.hardware.nvidia import tables

_BRANDS = r"\b(nvidia|geforce|tesla|quadro)"


def cc_of(model: str, catalog: Catalog) -> str | None:
    """Takes "A100", "Tesla V100-SXM2-32GB", "rtx_4090" or the capability itself: "8.0", "sm_80"."""
    words = re.findall(r"[a-z0-9.]+", re.sub(_BRANDS, " ", model.lower()))
    if spelled := re.fullmatch(
        r"(?:sm|cc)([0-9]{1,2}?)\.?([0-9])|([0-9]{1,2})\.([0-9])", "".join(words)
    ):
        cc = ".".join(filter(None, spelled.groups()))
        return cc if tables.generation(catalog, cc) else None
    table = catalog.table(tables.MODELS)
    # The longest start of the name counts, so that "RTX 6000 Ada" is not the older RTX 6000.
    for count in range(len(words), 0, -1):
        start = "".join(words[:count])
        matching = [(name, cc) for cc in table for name in table[cc].split() if _is(start, name)]
        if matching:
            return min(matching, key=lambda pair: "*" in pair[0])[1]
    return None


def _is(typed: str, name: str) -> bool:
    """Letters may follow, as in "L40S" and "3080ti", but no digit may: an A10 is no A100."""
    pattern = re.escape(name).replace(r"\*", "[0-9]+")
    return bool(re.fullmatch(f"{pattern}(?!ada)[a-z]{{0,5}}", typed))
