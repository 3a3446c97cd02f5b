"""Trains a convolution with batch norm, and an LSTM, beside the CPU in double precision."""

import copy
import importlib.util
import os
import re
from pathlib import Path
from typing import Callable

import torch

HIP = getattr(torch.version, "hip", None)  # a ROCm build answers to "cuda" too
# Our name for a property of the card, then PyTorch's. Older releases have fewer.
PROPERTIES = {
    "rocm": {
        "name": "name",
        "memory_bytes": "total_memory",
        "architecture": "gcnArchName",
        "multiprocessors": "multi_processor_count",
        "clock_khz": "clock_rate",
        "memory_clock_khz": "memory_clock_rate",
        "memory_bus_bits": "memory_bus_width",
        "l2_cache_bytes": "L2_cache_size",
        "warp_size": "warp_size",
        "threads_per_multiprocessor": "max_threads_per_multi_processor",
        "local_memory_bytes": "shared_memory_per_block",
        "integrated": "is_integrated",
    },
    "xpu": {
        "name": "name",
        "memory_bytes": "total_memory",
        "execution_units": "gpu_eu_count",
        "subslices": "gpu_subslice_count",
        "memory_bus_bits": "memory_bus_width",
        "l2_cache_bytes": "last_level_cache_size",
        "threads_per_group": "max_work_group_size",
        "local_memory_bytes": "local_mem_size",
        "float16": "has_fp16",
        "float64": "has_fp64",
        "integrated": "is_integrated_gpu",
        "platform": "platform_name",
        "driver": "driver_version",
    },
}


def named(device: str) -> torch.device:
    return torch.device({"metal": "mps", "rocm": "cuda"}.get(device, device))


def prove(device: str, report: Callable) -> None:
    report(version=torch.__version__.split("+")[0])
    toolkit = os.environ.get("CUDA_HOME") or os.environ.get("CUDA_PATH")
    kernels = getattr(torch._C, "_cuda_getArchFlags", str)()  # answers even with no card
    report(
        build={
            "cuda": torch.version.cuda or "",
            "hip": HIP or "",
            "kernels": kernels or "",
            "compiler_path": str(Path(toolkit, "bin")) if toolkit else os.environ.get("PATH", ""),
        }
    )
    if importlib.util.find_spec("numpy"):
        torch.zeros(1).numpy()
    refuse_another_build(device)
    target = named(device)
    torch.manual_seed(0)
    images = torch.randn(8, 16, 32, 32)
    where = place_of(images.to(target), device)

    nn = torch.nn
    prove_layers("the convolution", nn.Conv2d(16, 32, 3, padding=1), images, target)
    # These two use other parts of cuDNN, and ROCm compiles them on the spot, which can fail.
    # On Metal, PyTorch's LSTM crashed or gave wrong gradients until 2.1 (its issue 90421).
    release = tuple(map(int, re.findall(r"\d+", torch.__version__)[:2]))
    if device != "metal" or release >= (2, 1):
        normed = nn.Sequential(nn.Conv2d(16, 32, 3, padding=1, bias=False), nn.BatchNorm2d(32))
        prove_layers("batch norm", normed, images, target)
        prove_layers("the LSTM", nn.LSTM(16, 32), torch.randn(12, 8, 16), target)
    prove_companions(target)
    report(where=where)


def refuse_another_build(device: str) -> None:
    """PyTorch says so itself when it lacks CUDA or Metal."""
    if device == "rocm" and not HIP:
        raise RuntimeError("Torch not compiled with ROCm enabled")
    if device == "cuda" and HIP:
        raise RuntimeError("Torch not compiled with CUDA enabled: this build is for ROCm")
    if device == "xpu" and not hasattr(torch, "xpu"):
        raise RuntimeError("Torch not compiled with XPU enabled")


def place_of(tensor: torch.Tensor, device: str) -> str:
    if device == "cuda":
        if not torch.backends.cudnn.is_acceptable(tensor):
            raise RuntimeError("cuDNN is not available to PyTorch")
        number = torch.backends.cudnn.version()  # 8902 is 8.9.2, and 91900 is 9.19.0
        major, rest = divmod(number, 10000 if number >= 90000 else 1000)
        return f"{torch.cuda.get_device_name(tensor.device)}, cuDNN {major}.{rest // 100}"
    if device in PROPERTIES:
        return getattr(torch, tensor.device.type).get_device_name(tensor.device)
    return device


def prove_layers(
    title: str, layers: torch.nn.Module, inputs: torch.Tensor, target: torch.device
) -> None:
    """The device computes in float32: Arc A cards and Macs have no float64."""
    on_cpu = train(copy.deepcopy(layers).double(), inputs.double())
    for got, expected in zip(train(layers.to(target), inputs.to(target)), on_cpu):
        if got.device.type != target.type:
            raise RuntimeError(f"PyTorch fell back to {got.device}")
        error = float((got.cpu().double() - expected).abs().max() / expected.abs().max())
        if not error < 1e-2:  # TensorFloat-32 keeps ten bits
            raise RuntimeError(f"{title} differs from the CPU's by {error:.2g}")


def train(layers: torch.nn.Module, inputs: torch.Tensor) -> list:
    """The outputs and gradients of two steps, of which the second rests on the first's update."""
    found = []
    for _ in range(2):
        layers.zero_grad()
        given = inputs.clone().requires_grad_()
        output = layers(given)
        output = output[0] if isinstance(output, tuple) else output  # an LSTM adds its state
        # A target that varies, because batch norm leaves no gradient towards a constant one.
        wanted = torch.cat([inputs, inputs], 1 if inputs.dim() == 4 else 2)
        (output - wanted).pow(2).mean().backward()
        found += [output.detach(), given.grad]
        for weights in layers.parameters():
            found.append(weights.grad.clone())
            weights.data -= weights.grad.data
    return found


def prove_companions(target: torch.device) -> None:
    """A torchvision or torchaudio that was built for another torch fails here."""
    if importlib.util.find_spec("torchvision"):
        import torchvision

        if hasattr(torchvision, "ops"):  # before 0.3 it has no compiled code
            prove_suppression(torchvision.ops.nms, target)
    if importlib.util.find_spec("torchaudio"):
        importlib.import_module("torchaudio")


def prove_suppression(nms: Callable, target: torch.device) -> None:
    boxes = torch.tensor([[0.0, 0, 2, 2], [0, 0, 2, 2.1], [5, 5, 6, 6]])
    boxes = boxes.to(target) if target.type == "cuda" else boxes
    kept = nms(boxes, boxes.new_tensor([0.9, 0.8, 0.7]), 0.5).tolist()
    if kept != [0, 2]:
        raise RuntimeError(f"torchvision's nms kept {kept}")


def trainer(device: str) -> Callable:
    """Three convolutions learn from 64 small pictures. Each framework's probe trains the same."""
    target, nn = named(device), torch.nn
    layers = []
    for inputs, outputs, stride in ((3, 64, 1), (64, 128, 1), (128, 128, 2)):
        layers += [nn.Conv2d(inputs, outputs, 3, stride, 1), nn.ReLU()]
    network, images = nn.Sequential(*layers).to(target), torch.randn(64, 3, 32, 32).to(target)

    def step() -> None:
        network.zero_grad()
        loss = (network(images) - 1).pow(2).mean()
        loss.backward()
        for weights in network.parameters():  # torch.optim would take seconds to import
            weights.data -= 0.01 * weights.grad.data
        loss.item()  # waits for the device

    return step


def properties(device: str) -> dict:
    if device == "metal":
        backend, memory = torch.backends.mps, getattr(torch, "mps", None)
        questions = {
            "name": getattr(backend, "get_name", None),
            "cores": getattr(backend, "get_core_count", None),
            "usable_memory_bytes": getattr(memory, "recommended_max_memory", None),
        }
        return {key: ask() for key, ask in questions.items() if ask}
    module = getattr(torch, named(device).type)
    card = module.get_device_properties(module.current_device())
    found = {key: getattr(card, theirs, None) for key, theirs in PROPERTIES[device].items()}
    if device == "rocm":
        found["architecture"] = (found["architecture"] or "").partition(":")[0]  # gfx90a:xnack-
        found["hip"] = HIP
        if found["integrated"] is not None:
            found["integrated"] = bool(found["integrated"])
        if hasattr(card, "pci_bus_id"):
            found["slot"] = (
                f"{card.pci_domain_id:04x}:{card.pci_bus_id:02x}:{card.pci_device_id:02x}.0"
            )
    elif getattr(card, "device_id", None):
        found["pci_id"] = f"8086:{card.device_id:04x}"
    return found


def flops_test(device: str) -> tuple:
    side, target = 2048, named(device)
    matrix = torch.rand(side, side)
    on_device, product = matrix.to(target), torch.empty(side, side, device=target)
    return (
        2 * side**3,
        lambda: torch.mm(on_device, on_device, out=product),
        lambda: product[-1, -1].item() / (matrix[-1] * matrix[:, -1]).sum().item(),
    )


def bandwidth_test(device: str) -> tuple:
    source = torch.ones(2**26, device=named(device))  # 256 MB, which is more than the caches hold
    doubled = torch.zeros_like(source)
    return (
        2 * 4 * len(source),
        lambda: torch.add(source, source, out=doubled),
        lambda: doubled[-1].item() / 2,
    )


def upload_test(device: str) -> tuple:
    source = torch.ones(2**24)
    arrived = torch.zeros(len(source), device=named(device))
    return 4 * len(source), lambda: arrived.copy_(source), lambda: arrived[-1].item()
