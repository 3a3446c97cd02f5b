"""Whether the system's own C++ compiler is there, where the wizard cannot supply one."""

import os
import sys
from pathlib import Path

from gpu_wizard.base import process

_TIMEOUT_S = 20


def has_cpp_tools() -> bool | None:
    """None on Linux, where conda-forge has one, and when the system does not say."""
    argv: list[str | Path]
    if sys.platform == "win32":
        folder = Path(os.environ.get("PROGRAMFILES(X86)", ""), "Microsoft Visual Studio/Installer")
        if not (finder := folder / "vswhere.exe").exists():  # every edition since 2017 brings it
            return False
        argv = [finder, "-products", "*", "-find", r"VC\Tools\MSVC\*\bin\Hostx64\x64\cl.exe"]
    elif sys.platform == "darwin":
        argv = ["/usr/bin/xcode-select", "--print-path"]
    else:
        return None
    result = process.run(argv, timeout_s=_TIMEOUT_S)
    return None if result.timed_out else result.ok and bool(result.stdout.strip())
