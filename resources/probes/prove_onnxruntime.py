"""A convolution and a matrix product, compared with NumPy.

ONNX Runtime runs on the CPU whatever its provider cannot, and still gives the right answer. So its
profiler has to name the planned provider for every node.
"""

import ctypes
import json
import os
import sys
import tempfile
from contextlib import redirect_stdout
from pathlib import Path
from typing import Callable

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
import onnxruntime

PROVIDERS = {
    "cpu": "CPUExecutionProvider",
    "cuda": "CUDAExecutionProvider",
    "directml": "DmlExecutionProvider",
    "coreml": "CoreMLExecutionProvider",
}
FLOAT, IR_VERSION, OPSET = 1, 7, 13  # every release since 1.6 reads these


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def message(*fields: tuple) -> bytes:
    """Protobuf, from each field's number and value. The onnx package is seldom installed."""
    parts = []
    for number, value in fields:
        if isinstance(value, int):
            parts += [varint(number << 3), varint(value)]
        else:
            data = value.encode() if isinstance(value, str) else value
            parts += [varint(number << 3 | 2), varint(len(data)), data]
    return b"".join(parts)


def model(nodes: list, inputs: dict, weights: dict, outputs: dict) -> bytes:
    """A node is its operator, output and inputs. The field numbers are those of onnx.proto."""

    def described(name: str, array: np.ndarray) -> bytes:
        shape = message(*((1, message((1, size))) for size in array.shape))
        return message((1, name), (2, message((1, message((1, FLOAT), (2, shape))))))

    graph = [(2, "proof")]
    for operator, output, *sources in nodes:
        reads = ((1, source) for source in sources)
        graph.append((1, message(*reads, (2, output), (3, output), (4, operator))))
    for name, array in weights.items():
        sizes = ((1, size) for size in array.shape)
        graph.append((5, message(*sizes, (2, FLOAT), (8, name), (9, array.tobytes()))))
    graph += [(11, described(name, array)) for name, array in inputs.items()]
    graph += [(12, described(name, array)) for name, array in outputs.items()]
    return message((1, IR_VERSION), (7, message(*graph)), (8, message((2, OPSET))))


def run_on(provider: str, network: bytes, inputs: dict) -> list:
    """With no options for the provider, as a student's own code would ask for it."""
    with tempfile.TemporaryDirectory() as folder, redirect_stdout(sys.stderr):
        options = onnxruntime.SessionOptions()
        options.enable_profiling, options.profile_file_prefix = True, str(Path(folder, "run"))
        session = onnxruntime.InferenceSession(network, options, providers=[provider])
        session.disable_fallback()
        try:
            results = session.run(None, inputs)
        finally:
            profile = Path(session.end_profiling())
        events = json.loads(profile.read_bytes().decode("utf-8", "replace"))
    used = {event["args"].get("provider") for event in events if event["cat"] == "Node"} - {None}
    if used != {provider}:
        raise RuntimeError(f"ONNX Runtime ran on {', '.join(sorted(used))}, not on {provider}")
    return results


def prove(device: str, report: Callable) -> None:
    report(version=onnxruntime.__version__)
    onnxruntime.disable_telemetry_events()  # Windows' own tracing ignores the variable
    # In the wizard's own environments, which have a receipt, no program should need this call.
    is_the_wizards = Path(sys.prefix, ".gpu-wizard.json").exists()
    if device == "cuda" and not is_the_wizards and hasattr(onnxruntime, "preload_dlls"):
        with redirect_stdout(sys.stderr):
            onnxruntime.preload_dlls()
    random = np.random.RandomState(0)
    shapes = ((4, 8, 16, 16), (8, 8, 3, 3), (64, 64), (64, 64))
    images, filters, left, right = (random.randn(*shape).astype("float32") for shape in shapes)
    windows = np.stack([images[..., y : y + 14, x : x + 14] for y in range(3) for x in range(3)])
    convolved = np.einsum("kncyx,ock->noyx", windows, filters.reshape(8, 8, 9))
    expected = {"features": np.maximum(convolved, 0), "product": left @ right}
    # Only a convolution needs cuDNN, and only a product needs cuBLAS.
    nodes = [
        ("Conv", "convolved", "images", "filters"),
        ("Relu", "features", "convolved"),
        ("MatMul", "product", "left", "right"),
    ]
    inputs = {"images": images, "left": left}
    network = model(nodes, inputs, {"filters": filters, "right": right}, expected)
    for found, wanted in zip(run_on(PROVIDERS[device], network, inputs), expected.values()):
        np.testing.assert_allclose(found, wanted, atol=0.25)  # GPUs round to 10 bits
    report(where=name_of(device))


def name_of(device: str) -> str:
    if device == "cuda":
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
        name = ctypes.create_string_buffer(256)
        driver.cuDeviceGetName(name, len(name), 0)
        return name.value.decode()
    if device == "directml":
        return fastest_adapter().get("Description", "DirectML")
    return "Core ML" if device == "coreml" else "CPU"


def fastest_adapter() -> dict:
    """The one that DirectML takes when it is given no device_id. Known from release 1.22."""
    listed = onnxruntime.get_ep_devices() if hasattr(onnxruntime, "get_ep_devices") else ()
    adapters = (one.device.metadata for one in listed if one.ep_name == PROVIDERS["directml"])
    return next((one for one in adapters if one.get("DxgiHighPerformanceIndex") == "0"), {})
