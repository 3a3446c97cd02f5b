"""The installed kernels, and the modules that each has."""

import re
from fnmatch import fnmatchcase
from pathlib import Path

from gpu_wizard.base.text import read_or_empty

_RULE_FOLDERS = ("etc/modprobe.d", "usr/lib/modprobe.d", "lib/modprobe.d")
_WILDCARD = re.compile(r"[*?\[]")


def installed_kernels(root: Path) -> list[str]:
    """Oldest first. Removed kernels leave folders behind, but no kernel/ in them."""
    folders = root.glob("lib/modules/*/kernel")
    names = sorted(path.parent.name for path in folders if any(path.iterdir()))
    return sorted(names, key=lambda name: [int(part) for part in re.findall(r"\d+", name)])


def kernel_package(root: Path, kernel: str) -> str:
    """Such as "linux-lts". Only Arch notes it, so it is empty elsewhere."""
    return read_or_empty(root / "lib/modules" / kernel / "pkgbase").strip()


def module_name(path: str) -> str:
    """As the kernel spells it: "dm_crypt" for "kernel/drivers/md/dm-crypt.ko.zst"."""
    return path.rpartition("/")[2].partition(".ko")[0].replace("-", "_")


def modprobe_rules(root: Path, leaving_out: Path | None = None) -> str:
    paths = (path for folder in _RULE_FOLDERS for path in (root / folder).glob("*.conf"))
    return "\n".join(read_or_empty(path) for path in paths if path != leaving_out)


def blacklisted(rules: str) -> set[str]:
    return set(map(module_name, re.findall(r"^[ \t]*blacklist[ \t]+(\S+)", rules, re.M)))


class Modules:
    """One kernel's, from the lists that depmod writes and modprobe goes by."""

    def __init__(self, root: Path, kernel: str) -> None:
        self._folder = root / "lib/modules" / kernel
        self.built_in = set(map(module_name, self._read("modules.builtin").split()))
        rows = (line.replace(":", " ").split() for line in self._read("modules.dep").splitlines())
        self._files = {module_name(row[0]): row for row in rows if row}  # with those that it needs
        self._aliases = re.findall(r"^alias (\S+) (\S+)", self._read("modules.alias"), re.M)
        own = re.findall(r"([\w-]+)\.alias=([^\0]+)", self._read("modules.builtin.modinfo"))
        self._aliases += [(pattern, name) for name, pattern in own]

    def has(self, name: str) -> bool:
        files = [self._folder / file for file in self._files.get(name, ())]
        return name in self.built_in or (bool(files) and all(map(Path.exists, files)))

    def claiming(self, modalias: str) -> set[str]:
        """The modules that say they drive such a device."""
        # The plain start rules out nearly all of some 30,000 patterns, without compiling them.
        likely = (row for row in self._aliases if modalias.startswith(_WILDCARD.split(row[0])[0]))
        return {module_name(name) for pattern, name in likely if fnmatchcase(modalias, pattern)}

    def _read(self, name: str) -> str:
        return read_or_empty(self._folder / name)
