"""Linux's graphics drivers, as anyone may read them in /sys and /proc. Tests pass another root."""

import math
import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from gpu_wizard.base.text import read_or_empty
from gpu_wizard.hardware.pci_names import card_name, pci_id_of
from gpu_wizard.model.readings import Program, Reading

_SEARCH_S = 3.0  # between looks through every program's open files
_UNITS = {"": 1, "KiB": 2**10, "MiB": 2**20}
# A region of memory, as each kernel names it (drm-usage-stats.rst). The truest figure comes first.
_MEMORY_KEYS = ("resident", "memory", "total")
_OWN_MEMORY = ("vram", "local")
_SHARED_MEMORY = ("gtt", "system")


class Card:
    def __init__(self, folder: Path, pci_id: str, root: Path) -> None:
        self.folder, self.device, self._root = folder, folder / "device", root
        self.driver = (self.device / "driver").resolve().name
        self.slot = self.device.resolve().name
        self.monitor = next(self.device.glob("hwmon/hwmon*"), self.device / "hwmon")
        self._known = Reading(name=card_name(root, pci_id), pci_id=pci_id, slot=self.slot)
        self._nodes = {f"/dev/dri/{node.name}" for node in self.device.glob("drm/*")}
        self._counts: dict[Path, tuple[float, int]] = {}
        self._open: list[Path] = []
        self._searched_at = -math.inf

    def reading(self, measure: Callable[["Card", Reading], Reading], integrated: bool) -> Reading:
        """Reading a sensor would wake a sleeping card, and so would asking about its programs."""
        known = replace(self._known, integrated=integrated)
        if read_or_empty(self.device / "power/runtime_status").startswith("suspend"):
            self._counts.clear()
            return replace(known, asleep=True)
        return measure(self, replace(known, processes=self._programs(integrated)))

    def rise_per_s(self, *counters: Path) -> float | None:
        """Of the first counter that can be read, since the last call."""
        for path in counters:
            if (count := number(path)) is None:
                continue
            now = time.monotonic()
            before, self._counts[path] = self._counts.get(path), (now, count)
            if before is None:
                return None
            then, earlier = before
            return (count - earlier) / (now - then) if count >= earlier and now != then else None
        return None

    def _programs(self, integrated: bool) -> tuple[Program, ...]:
        """The user's own: Linux shows nobody else's."""
        if time.monotonic() - self._searched_at > _SEARCH_S:
            self._open, self._searched_at = list(self._open_files()), time.monotonic()
        regions = _OWN_MEMORY + _SHARED_MEMORY if integrated else _OWN_MEMORY
        sizes: dict[int, int | None] = {}
        seen = set()
        for path in self._open:
            fields = dict(re.findall(r"^drm-([\w-]+):\s*(.*)", read_or_empty(path), re.MULTILINE))
            client = fields.get("client-id")
            if client is None or client in seen:  # closed by now, or a copy of the same file
                continue
            seen.add(client)
            pid, size = int(path.parent.parent.name), _memory_bytes(fields, regions)
            sizes[pid] = None if size is None else size + (sizes.get(pid) or 0)
        return tuple(Program(pid=pid, memory_bytes=size) for pid, size in sizes.items())

    def _open_files(self) -> Iterator[Path]:
        for process in sorted(self._root.glob("proc/[0-9]*"), key=lambda path: int(path.name)):
            with suppress(OSError), os.scandir(process / "fd") as files:
                for file in files:
                    with suppress(OSError):
                        if os.readlink(file) in self._nodes:  # noqa: PTH115 (a Path is far slower)
                            yield process / "fdinfo" / file.name


@cache
def cards(maker: str, root: Path) -> list[Card]:
    found = []
    for folder in root.glob("sys/class/drm/card*"):
        pci_id = pci_id_of(folder / "device")
        if re.fullmatch(r"card\d+", folder.name) and pci_id and pci_id.startswith(f"{maker}:"):
            found.append(Card(folder, pci_id, root))
    return sorted(found, key=lambda card: card.slot)


def number(*paths: Path) -> int | None:
    """From the first of these files that holds one. A driver may refuse to read any of them."""
    for path in paths:
        with suppress(ValueError):
            return int(read_or_empty(path))
    return None


def scaled(value: float | None, per_unit: float) -> float | None:
    return None if value is None else round(value / per_unit, 1)


def _memory_bytes(fields: dict[str, str], regions: tuple[str, ...]) -> int | None:
    for kind in _MEMORY_KEYS:
        named = re.compile(rf"{kind}-({'|'.join(regions)})\d*")
        texts = (text for key, text in fields.items() if named.fullmatch(key))
        if sizes := [size for text in texts if (size := re.fullmatch(r"(\d+) ?([KM]iB|)", text))]:
            return sum(int(size[1]) * _UNITS[size[2]] for size in sizes)
    return None
