"""What an environment on Windows looks up at each start. tests/windows/ runs it from cmd.exe."""

import json
import os
import runpy
import sys
from pathlib import Path

import pytest

from gpu_wizard.base import resource
from gpu_wizard.base.edits import write_atomically

LOOKUPS = runpy.run_path(str(resource("windows_lookups.py")))
V142, V143, V145 = "14.29.30133", "14.44.35207", "14.50.35717"


def pretend_visual_studio(root, ceiling, **toolsets):
    """Returns the variables of a computer with these editions, and a toolkit with that ceiling."""
    check = f"#if _MSC_VER < 1910 || _MSC_VER >= {ceiling}\r\n#error -- unsupported"
    write_atomically(root / "cuda/include/crt/host_config.h", check)
    for edition, numbers in toolsets.items():
        folder = root / "Programs (x86)/Microsoft Visual Studio" / edition[1:] / "BuildTools"
        if edition == "elsewhere":
            folder = root / "软件 [D]"
            record = root / "data/Microsoft/VisualStudio/Packages/_Instances/1a2b/state.json"
            write_atomically(record, json.dumps({"installationPath": str(folder)}))
        for number in numbers:
            write_atomically(folder / "VC/Tools/MSVC" / number / "bin/Hostx64/x64/cl.exe", "")
    places = {"CUDA_HOME": "cuda", "PROGRAMFILES(X86)": "Programs (x86)", "PROGRAMDATA": "data"}
    return {name: str(root / folder) for name, folder in {**places, "PROGRAMFILES": "-"}.items()}


@pytest.mark.parametrize(
    ("ceiling", "toolsets", "chosen", "is_named"),
    [
        (1950, {"v18": [V145], "v2022": [V143]}, V143, False),  # 2026's folder sorts first
        (1960, {"v18": [V145], "v2022": [V143]}, V145, False),
        (1940, {"v2022": [V142, V143]}, V142, True),
        (1940, {"v2022": [V143]}, V143, False),  # so that nvcc names the fault
        (1950, {"elsewhere": [V143]}, V143, False),
    ],
)
def test_the_newest_compiler_that_the_toolkit_accepts(
    tmp_path, monkeypatch, ceiling, toolsets, chosen, is_named
):
    variables = pretend_visual_studio(tmp_path, ceiling, **toolsets) | {"PATH": "before"}
    monkeypatch.setattr(os, "environ", variables)
    LOOKUPS["apply"]()
    first, added = variables["PATH"].split(os.pathsep)
    assert (first, Path(added).parts[-4]) == ("before", chosen)
    assert variables.get("VCToolsVersion") == (chosen if is_named else None)
    assert LOOKUPS["settings"]() == {}  # a compiler on PATH is left to serve


@pytest.mark.parametrize(
    ("temp", "home", "is_replaced"),
    [("C:/张三/Temp", "plain", True), ("C:/li/Temp", "plain", False), ("C:/张三", "我的", False)],
)
def test_a_temp_that_nvrtc_cannot_read(tmp_path, monkeypatch, temp, home, is_replaced):
    monkeypatch.setattr(os, "environ", {"TEMP": temp, "TMP": temp})
    monkeypatch.setattr(sys, "prefix", str(tmp_path / home / "envs/cupy"))
    LOOKUPS["apply"]()
    lasting = tmp_path / home / "cache/user-temp"
    assert set(os.environ.values()) == {str(lasting) if is_replaced else temp}
    assert lasting.is_dir() == is_replaced
