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


def microsoft_compiler() -> list:
    if shutil.which("cl"):
        return []
    installer = Path(os.environ.get("PROGRAMFILES(X86)", ""), "Microsoft Visual Studio/Installer")
    query = ["-products", "*", "-utf8", "-find", r"VC\Tools\MSVC\*\bin\Hostx64\x64\cl.exe"]
    if (installer / "vswhere.exe").exists():
        found = subprocess.check_output([str(installer / "vswhere.exe"), *query], encoding="utf-8")
        if found.strip():
            return ["-ccbin", str(Path(min(found.splitlines())).parent)]  # nvcc lags behind MSVC
    return []  # nvcc then says that it cannot find cl.exe


def prove(_device: str, report: Callable) -> None:
    nvcc = str(Path(os.environ["CUDA_HOME"], "bin", "nvcc"))
    banner = subprocess.check_output([nvcc, "--version"], encoding="utf-8", errors="replace")
    version = re.findall(r"release (\d+\.\d+)", banner)[0]
    report(version=version)
    options = ["-arch=native" if float(version) >= 11.6 else "-std=c++11"]
    options += microsoft_compiler() if sys.platform == "win32" else []
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(str(SOURCE), folder)
        compiling = [nvcc, *options, SOURCE.name, "-lcudnn", "-o", "check.exe"]
        if subprocess.call(compiling, cwd=folder):
            sys.exit("nvcc could not compile the test program")
        print("nvcc compiled the test program, and linked it with cuDNN", flush=True)
        done = subprocess.run(
            [str(Path(folder, "check.exe"))], stdout=subprocess.PIPE, encoding="utf-8"
        )
    if done.returncode:
        sys.exit(f"the test program ended with exit status {done.returncode}")
    report(where=done.stdout.strip())
