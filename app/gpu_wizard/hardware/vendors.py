"""The vendors. The first one that has something to say about a machine is heard."""

from gpu_wizard.hardware.amd.vendor import Amd
from gpu_wizard.hardware.apple import Apple
from gpu_wizard.hardware.coreml import CoreML
from gpu_wizard.hardware.directml import DirectML
from gpu_wizard.hardware.intel.vendor import Intel
from gpu_wizard.hardware.nvidia.vendor import Nvidia
from gpu_wizard.hardware.vulkan import Vulkan

VENDORS = (Nvidia(), Apple(), Amd(), Intel(), Vulkan(), DirectML(), CoreML())
