"""The makers of GPUs, by their PCI vendor ids."""

import re

NVIDIA, AMD, INTEL, APPLE = "10de", "1002", "8086", "106b"
NAMES = {NVIDIA: "NVIDIA", AMD: "AMD", INTEL: "Intel"}

_WORDS = {
    NVIDIA: "nvidia|geforce|quadro|tesla|rtx|gtx",
    AMD: r"amd|radeon|\bati\b",
    INTEL: "intel",
    APPLE: "apple",
}


def guess(name: str, has_cc: bool = False) -> str | None:
    """For a card whose id is unknown. Only NVIDIA's have a compute capability."""
    if has_cc:
        return NVIDIA
    return next((maker for maker, words in _WORDS.items() if re.search(words, name, re.I)), None)
