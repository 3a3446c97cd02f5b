"""Taichi's one wheel holds every backend, and does not say which. So names are all that is read."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from gpu_wizard.catalog.framework import Reader
from gpu_wizard.model.build import Build

if TYPE_CHECKING:
    from gpu_wizard.catalog.releases import Release


def _read(release: Release) -> Iterator[Build]:
    for platform, wheels in release.wheels("taichi").items():
        # Each backend that the newest known release has on this platform, with its limits.
        backends = {one.variant: one for one in reversed(release.known) if platform in one.on}
        if not backends:
            yield wheels.build("cpu")
        for variant, like in backends.items():
            yield wheels.build(
                variant,
                device=like.device,
                cuda=like.cuda,
                driver_only=like.driver_only,
                cc=like.cc,
            )


READER = Reader(("taichi",), _read)
