"""One line for each technical word, shown as a tooltip over any text that uses it."""

import html

from gpu_wizard.base import N_, _

# A word is looked for in the window's language.
_MEANINGS = {
    "GPU": N_("GPU: the chip on a graphics card, which does many calculations at once."),
    "CPU": N_("CPU: the computer’s main processor. It always works, but is slower for this."),
    "CUDA": N_("CUDA: the software that lets programs run calculations on an NVIDIA card."),
    "cuDNN": N_("cuDNN: NVIDIA’s library for neural networks."),
    "Metal": N_("Metal: the software that lets programs run calculations on a Mac’s GPU."),
    "Vulkan": N_("Vulkan: a way to run calculations on graphics cards of any brand."),
    "WSL": N_("WSL: Linux running inside Windows."),
    "glibc": N_("glibc: the core library of Linux. An old one rules out the newest frameworks."),
    "NVML": N_("NVML: the part of NVIDIA’s driver that reports on the card."),
    "conda": N_("conda: a tool that keeps several Pythons apart. Anaconda includes it."),
    "deviceQuery": N_("deviceQuery: NVIDIA’s standard list of a card’s properties."),
    "TFLOP": N_("TFLOP/s: trillions of calculations per second."),
    "FP32": N_("FP32: ordinary 32-bit decimal numbers, which most training uses."),
    N_("Driver"): N_("Driver: the software that lets programs use the graphics card."),
    N_("Environment"): N_("Environment: a folder with its own Python and its own packages."),
    N_("Framework"): N_("Framework: a library that your code uses to run on the GPU."),
    N_("Extension"): N_(
        "Extension: an add-on written in C++ or CUDA, which must match the framework’s version."
    ),
    N_("Compiled"): N_("Compiled: turned from source code into a program that a chip can run."),
    N_("Utilization"): N_("Utilization: how much of the time the chip was busy."),
    N_("Compute capability"): N_(
        "Compute capability: the card’s generation, which decides the versions it can run."
    ),
    N_("Multiprocessors"): N_("Multiprocessors: the groups that a card’s cores work in."),
    N_("L2 cache"): N_("L2 cache: a small, very fast memory inside the chip."),
}


def meanings(text: str) -> str:
    text = text.lower()
    return "\n".join(_(meaning) for word, meaning in _MEANINGS.items() if _(word).lower() in text)


def tooltip(text: str) -> str:
    """Qt takes a tooltip for markup if it looks like it, and wraps only markup."""
    return "".join(f"<p>{html.escape(line)}</p>" for line in text.splitlines())
