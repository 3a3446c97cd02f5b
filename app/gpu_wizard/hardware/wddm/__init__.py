"""The sensors that Windows has for cards of every make, which Task Manager shows too."""

import sys

from gpu_wizard.model.readings import Reading


def readings(maker: str) -> list[Reading]:
    if sys.platform == "win32":
        from gpu_wizard.hardware.wddm import cards

        return cards.readings(maker)
    return []
