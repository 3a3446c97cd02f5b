"""Where NVIDIA's installers put a toolkit for the whole system."""

from gpu_wizard.base import registry


def toolkit_folder(system: str, version: str) -> str:
    if system == "windows":
        return f"{registry.program_files()}/NVIDIA GPU Computing Toolkit/CUDA/v{version}"
    start = "/Developer/NVIDIA/CUDA" if system == "macos" else "/usr/local/cuda"
    return f"{start}-{version}"


def library_folder(system: str, version: str) -> str:
    return toolkit_folder(system, version) + ("/lib" if system == "macos" else "/lib64")
