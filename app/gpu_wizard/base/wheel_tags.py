"""Whether a wheel suits a system and a Python, which may not be this computer's."""

import re
from functools import cache

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from gpu_wizard.base.versions import numbers

_OLD_MANYLINUX = {"manylinux1": (2, 5), "manylinux2010": (2, 12), "manylinux2014": (2, 17)}
PROCESSORS = {
    "linux-64": "x86_64",
    "linux-aarch64": "aarch64",
    "win-64": "AMD64",
    "win-arm64": "ARM64",
    "osx-64": "x86_64",
    "osx-arm64": "arm64",
}


@cache
def fits_system(tags: str, platform: str, system_version: str) -> bool:
    """`tags` is the last part of a wheel's name, with or without its ending."""
    processor, version = PROCESSORS.get(platform, "").lower(), numbers(system_version)
    for tag in tags.split("."):
        if tag == "any":
            return True
        if platform.startswith("win") and tag == f"win_{processor}":
            return True
        if platform.startswith("osx") and (found := re.fullmatch(r"macosx_(\d+_\d+)_(\w+)", tag)):
            kinds = (processor, "universal2", *(("intel",) if processor == "x86_64" else ()))
            if found[2] in kinds and numbers(found[1].replace("_", ".")) <= (*version, 0):
                return True
        if platform.startswith("linux") and re.match(rf"(many)?linux\w*_{processor}$", tag):
            name = tag.removesuffix(f"_{processor}")
            if _OLD_MANYLINUX.get(name, numbers(name.replace("_", "."))) <= version:
                return True
    return False


@cache
def fits_python(interpreters: str, abis: str, python: str) -> bool:
    own = numbers(python)[1]
    for interpreter in interpreters.split("."):
        if not (found := re.fullmatch(r"(py|cp)3(\d{0,2})", interpreter)):
            continue
        made_for = int(found[2] or 0)
        for abi in abis.split("."):
            serves_later_pythons = abi == "abi3" or (abi == "none" and found[1] == "py")
            if serves_later_pythons and made_for <= own:
                return True
            if made_for == own and not abi.endswith("t"):  # "t" is for a free-threaded Python
                return True
    return False


@cache
def allows_python(requires: str | None, python: str) -> bool:
    """Upper bounds count, since their authors may know of a failure."""
    try:  # old packages write ">=3.6.*", which is no longer valid
        return f"{python}.0" in SpecifierSet(re.sub(r"(>=?[\d. ]+)\.\*", r"\1", requires or ""))
    except InvalidSpecifier:
        return True
