"""Compiles a kernel, links it with cuDNN, and runs it."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Callable

SOURCE = Path(__file__).parent.parent / "kernels" / "toolkit_check.cu"


def prove(_device: str, report: Callable) -> None:
    nvcc = str(Path(os.environ["CUDA_HOME"], "bin", "nvcc"))
    banner = subprocess.check_output([nvcc, "--version"], encoding="utf-8", errors="replace")
    version = re.findall(r"release (\d+\.\d+)", banner)[0]
    report(version=version)
    option = "-arch=native" if float(version) >= 11.6 else "-std=c++11"
    with tempfile.TemporaryDirectory(dir=Path.cwd()) as folder:  # /tmp may not run programs
        shutil.copy(str(SOURCE), folder)
        compiling = [nvcc, option, SOURCE.name, "-lcudnn", "-o", "check.exe"]
        if subprocess.call(compiling, cwd=folder):
            sys.exit("nvcc could not compile the test program")
        print("nvcc compiled the test program, and linked it with cuDNN", flush=True)
        done = subprocess.run(
            [str(Path(folder, "check.exe"))], stdout=subprocess.PIPE, encoding="utf-8"
        )
    if done.returncode:
        sys.exit(f"the test program ended with exit status {done.returncode}")
    report(where=done.stdout.strip())
