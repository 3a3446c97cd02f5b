"""Written by GPU Wizard. What an environment on Windows has to look up each time it is used.

Python calls apply() as it starts. The activation scripts run this file, and set what it prints.
"""

import os
import sys


def settings() -> dict:
    return {**plain_temp(), **microsoft_compiler()}


def apply() -> None:
    for name, value in settings().items():
        os.environ[name] = value.replace("%PATH%", os.environ.get("PATH", ""))


def plain_temp() -> dict:
    """NVRTC and nvcc cannot open their own files under a path such as a Chinese user name."""
    folder = os.path.join(os.path.dirname(os.path.dirname(sys.prefix)), "cache", "user-temp")
    present = os.environ.get("TEMP", "") + os.environ.get("TMP", "")
    if _is_ascii(present) or not _is_ascii(folder):
        return {}
    try:
        os.makedirs(folder, exist_ok=True)
    except OSError:
        return {}
    return {"TEMP": folder, "TMP": folder}


def microsoft_compiler() -> dict:
    """The newest that the toolkit accepts. Its folder changes with each update of Visual Studio."""
    accepted = _accepted_versions()
    folders = os.environ.get("PATH", "").split(os.pathsep)
    if not accepted or any(os.path.isfile(os.path.join(one, "cl.exe")) for one in folders):
        return {}
    toolsets = _toolsets()
    if not toolsets:
        return {}
    # If none fits, nvcc's own complaint about the version says more than "cannot find cl.exe".
    chosen = max(toolsets, key=lambda one: (_msc_ver(one) in accepted, os.path.basename(one)))
    found = {"PATH": "%PATH%" + os.pathsep + os.path.join(chosen, "bin", "Hostx64", "x64")}
    siblings = [one for one in toolsets if os.path.dirname(one) == os.path.dirname(chosen)]
    if chosen != max(siblings):  # nvcc runs vcvars, which would switch to the newest
        found["VCToolsVersion"] = os.path.basename(chosen)
    return found


def _accepted_versions() -> range:
    """From the check that nvcc itself will make: #if _MSC_VER < 1910 || _MSC_VER >= 1950"""
    try:
        with open(os.path.join(os.environ["CUDA_HOME"], "include/crt/host_config.h"), "rb") as file:
            header = file.read()
    except (KeyError, OSError):
        return range(0)
    import re

    limits = re.search(rb"#if _MSC_VER < (\d+) \|\| _MSC_VER >= (\d+)", header)
    return range(int(limits.group(1)), int(limits.group(2))) if limits else range(10000)


def _toolsets() -> list:
    import glob
    import json

    def below(variable: str, pattern: str) -> list:
        root = os.environ.get(variable)
        return glob.glob(os.path.join(glob.escape(root), pattern)) if root else []

    places = below("PROGRAMFILES", "Microsoft Visual Studio/*/*")
    places += below("PROGRAMFILES(X86)", "Microsoft Visual Studio/*/*")
    # What vswhere reads, without the cost of starting it.
    for record in below("PROGRAMDATA", "Microsoft/VisualStudio/Packages/_Instances/*/state.json"):
        try:
            with open(record, "rb") as file:
                places.append(json.load(file)["installationPath"])
        except (OSError, ValueError, LookupError, TypeError):
            continue
    pattern = "VC/Tools/MSVC/14.[0-9][0-9].*/bin/Hostx64/x64/cl.exe"
    programs = (one for at in places for one in glob.glob(os.path.join(glob.escape(at), pattern)))
    return [os.path.normpath(os.path.join(program, "../../../..")) for program in programs]


def _msc_ver(toolset: str) -> int:
    """The folder 14.44.35207 holds the compiler 19.44."""
    return 1900 + int(os.path.basename(toolset).split(".")[1])


def _is_ascii(text: str) -> bool:
    return all(ord(letter) < 128 for letter in text)


if __name__ == "__main__":
    print("\n".join(f"{name}={value}" for name, value in settings().items()))
