"""A convolution, forward and backward, compared with the CPU's result in double precision."""

import importlib.util
import os
from pathlib import Path
from typing import Callable

import torch


def named(device: str) -> torch.device:
    return torch.device({"metal": "mps"}.get(device, device))


def convolve(images: torch.Tensor, filters: torch.Tensor) -> list:
    images, filters = images.clone().requires_grad_(), filters.clone().requires_grad_()
    output = torch.nn.functional.conv2d(images, filters, padding=1)
    (output * output).sum().backward()
    return [output.detach(), images.grad, filters.grad]


def prove(device: str, report: Callable) -> None:
    report(version=torch.__version__.split("+")[0])
    toolkit = os.environ.get("CUDA_HOME") or os.environ.get("CUDA_PATH")
    kernels = getattr(torch._C, "_cuda_getArchFlags", str)()  # answers even with no card
    report(
        build={
            "cuda": torch.version.cuda or "",
            "kernels": kernels or "",
            "compiler_path": str(Path(toolkit, "bin")) if toolkit else os.environ.get("PATH", ""),
        }
    )
    if importlib.util.find_spec("numpy"):
        torch.zeros(1).numpy()
    target = named(device)
    torch.manual_seed(0)
    images, filters = torch.randn(8, 16, 32, 32), torch.randn(32, 16, 3, 3)
    on_device = images.to(target), filters.to(target)
    where = device
    if device == "cuda":
        if not torch.backends.cudnn.is_acceptable(on_device[0]):
            raise RuntimeError("cuDNN is not available to PyTorch")
        number = torch.backends.cudnn.version()  # 8902 is 8.9.2, and 91900 is 9.19.0
        major, rest = divmod(number, 10000 if number >= 90000 else 1000)
        where = f"{torch.cuda.get_device_name(target)}, cuDNN {major}.{rest // 100}"

    for got, expected in zip(convolve(*on_device), convolve(images.double(), filters.double())):
        if got.device.type != target.type:
            raise RuntimeError(f"PyTorch fell back to {got.device}")
        error = float((got.cpu().double() - expected).abs().max() / expected.abs().max())
        if not error < 1e-2:  # TensorFloat-32 keeps ten bits
            raise RuntimeError(f"the convolution differs from the CPU's by {error:.2g}")

    prove_companions(target)
    report(where=where)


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
