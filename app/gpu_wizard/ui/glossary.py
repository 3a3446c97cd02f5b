"""One line for each technical word, shown under the text that uses it."""

import re

from PySide6.QtWidgets import QLabel, QWidget

from gpu_wizard.base import N_, _
from gpu_wizard.ui import widgets

# These words are spelled alike in every language.
_MEANINGS = {
    "GPU": N_("GPU: the chip on a graphics card, which does many calculations at once."),
    "CPU": N_("CPU: the computer’s main processor. It always works, but is slower for this."),
    "CUDA": N_("CUDA: the software through which programs compute on an NVIDIA card."),
    "cuDNN": N_("cuDNN: NVIDIA’s library for neural networks."),
    "Metal": N_("Metal: the software through which programs compute on a Mac’s GPU."),
    "Vulkan": N_("Vulkan: a way to compute on graphics cards of any make."),
    "WSL": N_("WSL: a Linux that runs inside Windows."),
    "glibc": N_("glibc: the basic library of Linux. An old one rules out the newest frameworks."),
    "NVML": N_("NVML: the part of NVIDIA’s driver that reports on the card."),
    "conda": N_("conda: a tool that keeps several Pythons apart. Anaconda includes it."),
    "deviceQuery": N_("deviceQuery: NVIDIA’s standard list of a card’s properties."),
    "TFLOP": N_("TFLOP/s: trillions of calculations a second, here on 32-bit numbers (FP32)."),
}


def meanings(*shown: QWidget) -> str:
    labels = (label for part in shown for label in (part, *part.findChildren(QLabel)))
    text = " ".join(label.text() for label in labels if isinstance(label, QLabel))
    words = set(re.findall("[A-Za-z]+", text))
    return "\n".join(_(meaning) for word, meaning in _MEANINGS.items() if word in words)


def footnote(*shown: QWidget) -> QLabel:
    return widgets.label(meanings(*shown), "footnote")
