"""AMD's index and PyTorch's index for XPU, laid out as the real ones are.

AMD's follows the page generator, the package templates and the list of owners in ROCm/TheRock: no
hashes, files beside each product's own pages, and "rocm" only as source. No real wheel was at hand,
so the runtime's wheels are empty, and torch is either empty too or a CPU build under a new name.
"""

import base64
import hashlib
import io
import re
import zipfile
from urllib.parse import quote

from packaging.utils import canonicalize_name

from gpu_wizard.model.machine import Gpu
from tests.standins import indexes

RADEON_780M = Gpu("AMD Radeon 780M", "1002:15bf")
RADEON_7900 = Gpu("AMD Radeon RX 7900 XTX", "1002:744c")
ARC_B580 = Gpu("Intel Arc B580", "8086:e20b")
TARGETS = ("gfx1030", "gfx1100", "gfx1103")
FAMILIES = {"gfx1100": "gfx110x", "gfx1103": "gfx110x"}
ROCM, ROCM_VARIANT = "10.1.0", "rocm10.1.0"
TRITON = "3.8.0+git669b31ac.rocm10.1.0"
VERSIONS = {
    "amd": {"torch": "2.14.0", "torchvision": "0.29.0a0", "torchaudio": "2.11.0.3"},
    "pytorch": {"torch": "2.14.0", "torchvision": "0.29.0", "torchaudio": "2.11.0"},
}
SYSTEMS = ("linux_x86_64", "win_amd64")
# What the real wheels for XPU pin, as users' install records have it. Intel puts these on PyPI.
ONEAPI = (
    *(f"intel-{name}==2026.1.0" for name in ("cmplr-lib-rt", "cmplr-lib-ur", "cmplr-lic-rt")),
    *(f"intel-{name}==2026.1.0" for name in ("sycl-rt", "opencl-rt", "openmp")),
    *(f"onemkl-sycl-{name}==2026.1.0" for name in ("blas", "dft", "lapack", "rng", "sparse")),
    *("dpcpp-cpp-rt==2026.1.0", "mkl==2026.1.0", "tcmlib==1.5.0", "umf==1.1.0", "intel-pti==1.0.1"),
)

# Like the real one, it fails on a target that it does not know. It notes the one it was given.
_SETUP = f"""
import os, pathlib, setuptools
targets = {TARGETS!r}
target = os.environ.get("ROCM_SDK_TARGET_FAMILY", targets[0])
if target not in targets:
    raise ValueError(f"ROCM_SDK_TARGET_FAMILY={{target}} is not available")
pathlib.Path("src/rocm_sdk/built_for.py").write_text(f"TARGET = {{target!r}}")
extras = {{f"device-{{one}}": [f"rocm-sdk-device-{{one}}==VERSION"] for one in targets}}
extras["device"] = extras[f"device-{{target}}"]
extras.update({{name: [f"rocm-sdk-{{name}}==VERSION"] for name in ("libraries", "devel")}})
setuptools.setup(name="rocm", version="VERSION", packages=["rocm_sdk"], package_dir={{"": "src"}},
    install_requires=["rocm-sdk-core==VERSION"], extras_require=extras,
    entry_points={{"console_scripts": ["rocm-sdk = rocm_sdk:main"]}})
"""
_PYPROJECT = (
    '[build-system]\nrequires = ["setuptools>=70.2.0"]\nbuild-backend = "setuptools.build_meta"\n'
)


def catalog(path, *more):
    """Holds the builds that these indexes have, and a CPU build to go back to."""

    def companions(source):
        return [f"{name}=={version}" for name, version in list(VERSIONS[source].items())[1:]]

    systems = 'on = ["linux-64", "win-64"]'
    rows = (
        f'variant = "{ROCM_VARIANT}", {systems}, source = "amd", rocm = "{ROCM}", '
        f'companions = {companions("amd")}, targets = "{" ".join(TARGETS)}"',
        f'variant = "xpu", {systems}, source = "pytorch", device = "xpu", targets = "dg2 bmg"',
        f'variant = "cpu", {systems}, source = "pytorch"',
    )
    release = ('version = "2.14.0"', 'python = "3.11-3.14"', 'glibc = "2.28"', *more)
    builds = "".join(f"  {{ {row} }},\n" for row in rows)
    lines = ("format = 1", "[[torch]]", *release, f"companions = {companions('pytorch')}")
    path.write_text("\n".join(lines) + f"\nbuilds = [\n{builds}]\n")
    return path


def files(python="cp312", real=None, xpu_runtime=()):
    """Both indexes. `real` is `borrowing` or `renaming`."""
    return amd_index(amd_packages(python, real)) | pytorch_index(python, real, xpu_runtime)


def sources(server):
    amd, pytorch = f"amd={server.url}/rocm/whl-next", f"pytorch={server.url}/whl"
    return "--source", amd, "--source", pytorch


def amd_packages(python="cp312", real=None):
    versions = {name: f"{version}+{ROCM_VARIANT}" for name, version in VERSIONS["amd"].items()}
    torch, vision = versions["torch"], versions["torchvision"]
    needs = {
        "torch": [f"rocm[libraries]=={ROCM}", "rocm-bootstrap", "setuptools>=77.0.3"],
        "torchvision": ["torch"],
        "torchaudio": [],
    }
    found = _wheel("rocm-bootstrap", "0.3.0") | _source(ROCM) | _source("10.2.0")
    for target in TARGETS:
        extra = f'; extra == "device-{target}"'
        for name in filter(None, (target, FAMILIES.get(target))):
            needs["torch"].append(f"amd-torch-device-{name} == {torch}{extra}")
        needs["torchvision"].append(f"amd-torchvision-device-{target} == {vision}{extra}")
    for system in SYSTEMS:
        plain, compiled = f"py3-none-{system}", f"{python}-{python}-{system}"
        triton = [f"triton=={TRITON}"] if system.startswith("linux") else []
        for name, version in versions.items():
            own = [*needs[name], *(triton if name == "torch" else ())]
            found |= _framework(name, version, compiled, own, real)
        if triton:
            found |= _wheel("triton", TRITON, compiled)
        for rocm in (ROCM, "10.2.0"):
            for name in ("core", "devel"):
                found |= _wheel(f"rocm-sdk-{name}", rocm, plain)
            shared = {"_rocm_sdk_libraries/__init__.py": ""}  # each target's wheel lists it again
            found |= _wheel("rocm-sdk-libraries", rocm, plain, more=shared)
            for target in TARGETS:
                code = shared | {f"_rocm_sdk_libraries/.kpack/blas_{target}.kpack": target}
                libraries = [f"rocm-sdk-libraries=={rocm}"]
                found |= _wheel(f"rocm-sdk-device-{target}", rocm, plain, libraries, code)
        for target in TARGETS:
            runtime = [f"rocm-sdk-device-{target}=={ROCM}"]
            code = {f"torch/.kpack/torch_{target}.kpack": target}
            own = [f"torch=={torch}", *runtime]
            found |= _wheel(f"amd-torch-device-{target}", torch, compiled, own, code)
            for version in (vision, "0.28.0+rocm10.0.0"):
                found |= _wheel(f"amd-torchvision-device-{target}", version, compiled, runtime)
        for family in set(FAMILIES.values()):
            found |= _wheel(f"amd-torch-device-{family}", torch, compiled, [f"torch=={torch}"])
    return found


def amd_index(packages, top="/rocm/whl-next"):
    """The common index has only pages, whose links lead to the product that owns the package."""
    found = {}
    for file_name, content in packages.items():
        name = canonicalize_name(file_name.partition("-")[0])
        place = f"{'core' if name.startswith('rocm') else 'pytorch'}/whl-next/{name}/"
        found[f"/rocm/{place}{file_name}"] = content
        _link(found, f"{top}/{name}/", f"../../{place}{quote(file_name)}", file_name)
    return found


def pytorch_index(python="cp312", real=None, xpu_runtime=()):
    """With the CPU's build as well. triton-xpu lies at the top, outside the build's folder."""
    found = {}
    for system in SYSTEMS:
        tag = f"{python}-{python}-{system}"
        for variant, runtime in (("xpu", ["triton-xpu==3.8.0", *xpu_runtime]), ("cpu", [])):
            needs = {"torch": runtime, "torchvision": ["torch"], "torchaudio": []}
            for name, version in VERSIONS["pytorch"].items():
                wheel = _framework(name, f"{version}+{variant}", tag, needs[name], real)
                for file_name, content in wheel.items():
                    _publish(
                        found, f"/whl/{variant}/{name}/", f"/whl/{variant}", file_name, content
                    )
        code = {"triton/__init__.py": "BACKEND = 'intel'\n"}
        for file_name, content in _wheel("triton-xpu", "3.8.0", tag, more=code).items():
            _publish(found, "/whl/xpu/triton-xpu/", "/whl", file_name, content)
    return found


def _publish(found, page, folder, file_name, content):
    found[f"{folder}/{file_name}"] = content
    _link(found, page, f"{folder}/{quote(file_name)}#sha256={indexes.sha256(content)}", file_name)


def _link(found, page, href, text):
    link = f'<a href="{href}">{text}</a><br/>\n'
    found[page] = found.get(page, b"<!DOCTYPE html>\n") + link.encode()


def _wheel(name, version, tag="py3-none-any", requires=(), more=()):
    more = dict(more) | {"INFO/METADATA": _metadata(name, version, requires)}
    return indexes.wheel(name.replace("-", "_"), version, tag, more=more)


def _metadata(name, version, requires):
    extras = dict.fromkeys(re.findall(r'extra == "(.*?)"', " ".join(requires)))
    lines = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    lines += [
        *(f"Provides-Extra: {it}" for it in extras),
        *(f"Requires-Dist: {it}" for it in requires),
    ]
    return "\n".join(lines) + "\n"


def _source(version):
    lines = ["Metadata-Version: 2.4", "Name: rocm", f"Version: {version}"]
    lines.append(f"Requires-Dist: rocm-sdk-core=={version}")
    extras = {name: name for name in ("libraries", "devel", *(f"device-{it}" for it in TARGETS))}
    for extra, name in (extras | {"device": f"device-{TARGETS[0]}"}).items():
        lines.append(f"Provides-Extra: {extra}")
        lines.append(f'Requires-Dist: rocm-sdk-{name}=={version}; extra == "{extra}"')
    entries = {
        "PKG-INFO": "\n".join([*lines, "Dynamic: provides-extra", "Dynamic: requires-dist\n"]),
        "pyproject.toml": _PYPROJECT,
        "setup.py": _SETUP.replace("VERSION", version),
        "src/rocm_sdk/__init__.py": "def main(): pass\n",
    }
    inside = {f"rocm-{version}/{path}": text for path, text in entries.items()}
    return {f"rocm-{version}.tar.gz": indexes.tarred(inside)}


def _framework(name, version, tag, requires, real):
    if not real:
        return _wheel(name, version, tag, requires)
    return real(name, version, tag, requires)


def borrowing(site_packages):
    """For Linux, where PyPI has no CPU build: the wheels lead to one that conda has installed."""

    def wheel(name, version, tag, requires):
        ((file_name, content),) = _wheel(name, version, tag, requires).items()
        with zipfile.ZipFile(io.BytesIO(content)) as empty:
            entries = {path: empty.read(path) for path in empty.namelist() if ".dist-info" in path}
        line = f"import sys; sys.path.append({str(site_packages)!a})\n"
        return {file_name: _recorded(entries | {f"{name}_borrowed.pth": line.encode()})}

    return wheel


def renaming(wheels, folder):
    """For Windows: PyPI's CPU wheels, with the maker's version and requirements."""

    def wheel(name, version, tag, requires):
        if name not in wheels or not tag.endswith("win_amd64"):
            return _wheel(name, version, tag, requires)
        old, new = "-".join(wheels[name].name.split("-")[:2]), f"{name}-{version}"
        with zipfile.ZipFile(wheels[name]) as source:
            paths = (path for path in source.namelist() if not path.endswith("/"))
            entries = {path.replace(old, new): source.read(path) for path in paths}
        metadata = entries[f"{new}.dist-info/METADATA"].decode()
        kept = re.findall(r"(?m)^Requires-Dist: (?!torch\b)((?:(?!extra).)*?)\r?$", metadata)
        entries[f"{new}.dist-info/METADATA"] = _metadata(name, version, [*kept, *requires]).encode()
        target = folder / f"{new}-{tag}.whl"
        target.write_bytes(_recorded(entries))
        return {target.name: target}

    return wheel


def _recorded(entries):
    """Zipped, with a RECORD that is true."""
    record = next(path for path in entries if path.endswith(".dist-info/RECORD"))
    rows, buffer = f"{record},,\n", io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for path in sorted(entries.keys() - {record}):
            digest = base64.urlsafe_b64encode(hashlib.sha256(entries[path]).digest()).rstrip(b"=")
            rows += f"{path},sha256={digest.decode()},{len(entries[path])}\n"
            archive.writestr(path, entries[path])
        archive.writestr(record, rows)
    return buffer.getvalue()
