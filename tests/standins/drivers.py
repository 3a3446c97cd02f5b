"""Compiles the stand-in CUDA driver and NVML, and Windows' own graphics libraries."""

import json
import subprocess
from pathlib import Path

HERE = Path(__file__).parent
H200 = json.loads((HERE.parent / "data/h200.json").read_text())
PEAK_FLOPS, PEAK_BANDWIDTH = 66.90816e12, 4814.304e9  # worked out by hand from its attributes

LINUX = {"cuda.c": "libcuda.so.1", "nvml.c": "libnvidia-ml.so.1"}
WINDOWS = {"cuda.c": "nvcuda.dll", "nvml.c": "nvml.dll", "wddm.c": "wddm.dll"}


def compile_into(folder, compiler="gcc", names=LINUX):
    nvml = H200["nvml"]
    attributes = {each["id"]: each["value"] for each in H200["attributes"].values()}
    values = {
        "NAME": json.dumps(nvml["Name"]),
        "DRIVER": json.dumps(nvml["driver"]),
        "CUDA_VERSION": nvml["cuda"],
        "PCI_ID": nvml["PciInfo"]["pciDeviceId"],
        "TOTAL_BYTES": H200["total_mem"],
        "NVML_TOTAL": nvml["MemoryInfo"]["total"],
        "NVML_USED": nvml["MemoryInfo"]["used"],
        "POWER": nvml["PowerUsage"],
        "POWER_LIMIT": nvml["EnforcedPowerLimit"],
        "PCIE_GENERATION": nvml["CurrPcieLinkGeneration"],
        "PCIE_LANES": nvml["CurrPcieLinkWidth"],
        "TEMPERATURE": nvml["Temperature"],
        "PEAK_FLOPS": PEAK_FLOPS,
        "PEAK_BANDWIDTH": PEAK_BANDWIDTH,
    }
    table = ", ".join(f"[{number}] = {value}" for number, value in attributes.items())
    lines = [f"#define {name} {value}" for name, value in values.items()]
    (folder / "values.h").write_text("\n".join([*lines, f"static int ATTRIBUTES[] = {{{table}}};"]))
    for source, library in names.items():
        options = ["-shared", "-fPIC", "-I", folder, "-o", folder / library]
        subprocess.run([compiler, HERE / source, *options], check=True)
    return folder
