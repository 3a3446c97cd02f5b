"""Starts the Julia beside this Python, and has CUDA.jl run a kernel and a cuBLAS product."""

import shutil
import subprocess
import sys
from typing import Callable

PROGRAM = """
using CUDA
println(pkgversion(CUDA))
CUDA.functional(true) || exit(1)
CUDA.allowscalar(false)
matrix = randn(Float32, 256, 256)
on_card = CuArray(matrix)
product = Array(tanh.(on_card) * on_card)
isapprox(product, tanh.(matrix) * matrix; rtol=1e-2) || error("wrong result")
println(CUDA.name(CUDA.device()))
"""


def prove(_device: str, report: Callable) -> None:
    # The environment's start-up code has put its own folders first on PATH.
    julia = shutil.which("julia") or sys.exit("julia is missing from the environment")
    done = subprocess.run([julia, "-e", PROGRAM], stdout=subprocess.PIPE, encoding="utf-8")
    lines = done.stdout.splitlines()
    report(version=lines[0] if lines else None)
    if done.returncode:
        sys.exit(f"julia ended with exit status {done.returncode}")
    report(where=lines[-1])
