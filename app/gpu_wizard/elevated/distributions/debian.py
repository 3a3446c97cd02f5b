"""Debian, whose driver is in the components that a default install leaves out."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from gpu_wizard.base.actions import Write
from gpu_wizard.base.text import read_or_empty
from gpu_wizard.elevated.distributions.apt import Apt
from gpu_wizard.elevated.distributions.family import Phases, WantedDriver
from gpu_wizard.elevated.operation import Host

_SOURCES = "/etc/apt/sources.list.d"
_SUFFIXES = (".list", ".sources")
_DEBIANS_OWN = re.compile(r"(\S+/debian(-security)?/?|mirror\+file:\S+) ")
_APT_FALSE = ("no", "false", "without", "off", "disable", "0")


class _Source(NamedTuple):
    suffix: str
    place: str  # address and suite
    components: list[str]
    template: str  # its text, with a NUL for the components


class Debian(Apt):
    name = "debian"
    ids = ("debian",)
    codenames = {"bullseye": "11", "bookworm": "12", "trixie": "13"}

    def driver(self, wanted: WantedDriver) -> Phases:
        # Both metapackages, so that the kernel which boots next is one that has headers.
        kernel = ("linux-image-amd64", "linux-headers-amd64")
        if wanted.repository:
            return self.from_nvidia(wanted, *kernel)
        packages = ("nvidia-kernel-dkms", "nvidia-driver", "libcuda1", "nvidia-smi")
        return self.headers(wanted, *kernel), [self.install(*packages, "firmware-misc-nonfree")]

    def source_files(self, wanted: WantedDriver) -> list[str]:
        return [] if wanted.repository else [_own_file(suffix) for suffix in _SUFFIXES]

    def add_sources(self, wanted: WantedDriver, host: Host) -> None:
        if not wanted.repository:
            enable_non_free(host)


def enable_non_free(host: Host) -> None:
    """Repeats each of Debian's sources with the components that it lacks, in files of our own."""
    wanted = ["contrib", "non-free"]
    if not host.path("/etc/debian_version").read_text().startswith("11"):
        wanted.append("non-free-firmware")
    paths = [host.path("/etc/apt/sources.list"), *host.path(_SOURCES).glob("*")]
    sources = [source for path in paths if path.stem != "gpu-wizard" for source in _read(path)]
    added: dict[str, list[str]] = {}
    for source in sources:
        same_place = (other for other in sources if other.place == source.place)
        present = {component for other in same_place for component in other.components}
        missing = " ".join(component for component in wanted if component not in present)
        if missing and _DEBIANS_OWN.match(source.place) and "main" in source.components:
            added.setdefault(source.suffix, []).append(source.template.replace("\0", missing))
    for suffix, texts in added.items():
        host.perform([Write(host.path(_own_file(suffix)), "\n".join(dict.fromkeys(texts)))])


def _own_file(suffix: str) -> str:
    return f"{_SOURCES}/gpu-wizard{suffix}"


def _read(path: Path) -> Iterator[_Source]:
    if path.suffix == ".list":
        text = re.sub(r"#.*", "", read_or_empty(path))
        line = r"^[ \t]*(deb[ \t]+(?:\[.*\][ \t]+)?(\S+)[ \t]+(\S+))(.*)"
        for start, uri, suite, rest in re.findall(line, text, re.M):
            yield _Source(path.suffix, f"{uri} {suite}", rest.split(), f"{start} \0\n")
    elif path.suffix == ".sources":
        # A comment goes with its newline, because an empty line ends a stanza.
        for stanza in re.split(r"\n\s*\n", re.sub(r"(?m)^#.*\n?", "", read_or_empty(path))):
            pairs = re.findall(r"^([\w-]+):(.*)", stanza, re.M)
            values = {key.lower(): value.strip() for key, value in pairs}
            enabled = values.get("enabled", "").lower() not in _APT_FALSE
            if enabled and "deb" in values.get("types", "").split():
                template = re.sub(r"(?im)^(components:).*", "\\1 \0", stanza.strip()) + "\n"
                place = f"{values.get('uris')} {values.get('suites')}"
                yield _Source(path.suffix, place, values.get("components", "").split(), template)
