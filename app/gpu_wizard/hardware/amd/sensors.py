"""A Radeon's sensors. Linux's files are described in the kernel's gpu/amdgpu/thermal.rst."""

from dataclasses import replace
from pathlib import Path

from gpu_wizard.hardware import drm, wddm
from gpu_wizard.hardware.drm import number, scaled
from gpu_wizard.model.makers import AMD
from gpu_wizard.model.readings import Reading


def readings(root: Path) -> list[Reading]:
    # Only a GPU inside a processor has a second voltage, the northbridge's.
    on_linux = [
        card.reading(_measure, integrated=(card.monitor / "in1_label").exists())
        for card in drm.cards(AMD, root)
    ]
    return on_linux or wddm.readings(AMD)


def _measure(card: drm.Card, known: Reading) -> Reading:
    def memory(what: str) -> int | None:
        """An integrated GPU computes in the main memory (GTT) as well as in its own small share."""
        pools = ("vram", "gtt") if known.integrated else ("vram",)
        sizes = [number(card.device / f"mem_info_{pool}_{what}") for pool in pools]
        return None if None in sizes else sum(filter(None, sizes))

    monitor = card.monitor
    return replace(
        known,
        utilization=number(card.device / "gpu_busy_percent"),
        memory_used_bytes=memory("used"),
        memory_bytes=memory("total"),
        temperature=scaled(number(monitor / "temp1_input"), 1e3),
        power_watts=scaled(number(monitor / "power1_average", monitor / "power1_input"), 1e6),
        power_limit_watts=scaled(number(monitor / "power1_cap"), 1e6),
    )
