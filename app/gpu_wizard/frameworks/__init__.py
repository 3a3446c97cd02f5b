"""One module per framework: how a catalog row becomes packages, and what to tell the student."""

from gpu_wizard.catalog.framework import Framework
from gpu_wizard.frameworks import cupy, jax, julia, taichi, tensorflow, torch
from gpu_wizard.hardware.nvidia import toolkit

FRAMEWORKS: dict[str, Framework] = {
    module.FRAMEWORK.name: module.FRAMEWORK
    for module in (torch, tensorflow, jax, cupy, taichi, julia, toolkit)
}
