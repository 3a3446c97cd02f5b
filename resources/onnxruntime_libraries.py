"""Written by GPU Wizard, so that ONNX Runtime finds the NVIDIA libraries in this environment.

It does not look among the packages by itself, and then quietly runs on the CPU. Its preload_dlls()
would help, but older releases lack it and few programs call it.
"""

import os
import sys

# Each comes after those that it needs.
LIBRARIES = ("cudart", "nvJitLink", "cublasLt", "cublas", "nvrtc", "curand", "cufft", "cudnn")


def folders() -> list:
    from pathlib import Path

    site = Path(__file__).parent
    if sys.platform != "win32":
        return sorted(site.glob("nvidia/*/lib"))
    # Here PyTorch carries its own copies, and the parts of two cuDNNs cannot be mixed.
    if any(site.glob("torch/lib/cudnn64_*.dll")):
        return [site / "torch/lib"]
    return sorted({path.parent for path in site.glob("nvidia/*/bin/**/*.dll")})


def load() -> None:
    import ctypes
    from contextlib import suppress

    places, pattern = folders(), "lib{}.so.*"
    if sys.platform == "win32":  # cuDNN loads its parts later, by name
        os.environ["PATH"] = os.pathsep.join([*map(str, places), os.environ.get("PATH", "")])
        pattern = "{}64_*.dll"
    for name in (*LIBRARIES, "cudnn_*"):
        for path in sorted(path for place in places for path in place.glob(pattern.format(name))):
            with suppress(OSError):  # ONNX Runtime says what is wrong, if it needs this one
                ctypes.CDLL(str(path))


class OnImport:
    """Finds nothing. It only waits, so that other programs start as quickly as before."""

    def find_spec(self, name: str, *_where: object) -> None:
        # Not the package's own name, which libraries look up just to see if it is installed.
        if name == "onnxruntime.capi":
            load()


sys.meta_path.insert(0, OnImport())
