"""Compiled GPU extensions: which can work with one build, and where its wheels are."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from packaging.version import Version

from gpu_wizard.base import WizardError, _, at_least
from gpu_wizard.catalog import Catalog, known_packages
from gpu_wizard.catalog.known_packages import Extension
from gpu_wizard.download.listings import File
from gpu_wizard.model.build import CPU, Build
from gpu_wizard.model.project import Compiles
from gpu_wizard.model.spec import Request
from gpu_wizard.project.planning.index import Index, Release
from gpu_wizard.project.planning.target import Target, system_of


@dataclass(frozen=True)
class Extensions:
    framework: str
    build: Build
    target: Target
    catalog: Catalog
    index: Index

    @cached_property
    def _words(self) -> dict[str, str]:
        vendor = self.catalog.vendor(self.build.device)
        return (
            self.catalog.frameworks[self.framework].extension_words(self.build)
            | vendor.extension_words(self.build, self.target.machine, self.catalog)
            | {"python": self.target.python.replace(".", "")}
        )

    @cached_property
    def toolkit(self) -> Request | None:
        vendor = self.catalog.vendor(self.build.device)
        return vendor.compiler(self.build, self.target.machine, self.catalog)

    @property
    def has_gpu(self) -> bool:
        """One that such extensions are written for."""
        return "capability" in self._words

    def obstacle(self, extension: Extension) -> str | None:
        """Why none of its releases can work here."""
        machine = self.target.machine
        if system_of(machine) not in extension.systems:
            return _("It does not work on {system}.").format(system=machine.system_name)
        if not self.has_gpu:
            # Only those that also serve a Mac can do without such a card.
            return None if "macos" in extension.systems else self._needs_another_card()
        if not at_least(capability := self._words["capability"], extension.lowest_cc):
            message = _(
                "Your card is too old for it. It needs compute capability {needed}, "
                "and the card has {found}."
            )
            return message.format(needed=extension.lowest_cc, found=capability)
        return None

    def is_new_enough(self, extension: Extension, version: Version) -> bool:
        """To have code for this card and this CUDA."""
        capability, cuda = self._words.get("capability", "0"), self._words.get("cuda_version", "0")
        floors = [first for cc, first in extension.floors.items() if at_least(capability, cc)]
        floors += [first for one, first in extension.cuda_floors.items() if at_least(cuda, one)]
        return all(version >= Version(first) for first in floors)

    def why_not_compile(self, compiles: Compiles) -> str | None:
        machine = self.target.machine
        if compiles == "nothing":
            return None
        if machine.cpp_tools is False and machine.os == "windows":
            return _(
                "It has to be compiled, which needs Microsoft’s free C++ Build Tools. "
                "Install them, then set the project up again."
            )
        if machine.cpp_tools is False:
            return _(
                "It has to be compiled, which needs Apple’s command line tools. "
                "Run “xcode-select --install”, then set the project up again."
            )
        if compiles == "gpu" and not self.has_gpu:
            return self._needs_another_card()
        if compiles == "gpu" and not self.toolkit:
            return _(
                "It has to be compiled, and no CUDA Toolkit fits both this build and the card."
            )
        return None

    @property
    def is_on_another_gpu(self) -> bool:
        return self.build.device != CPU and not self.has_gpu

    def _needs_another_card(self) -> str:
        if self.is_on_another_gpu and self.target.machine.os != "macos":  # it may have a port
            return _("It is written for NVIDIA cards, and the wizard cannot build it for this one.")
        return _("It needs an NVIDIA card.")

    def name_here(self, name: str) -> str:
        """Some have a package for each CUDA version, or another one for Windows."""
        if not (extension := known_packages.extension(name)):
            return name
        if extension.on_windows and self.target.machine.os == "windows":
            return extension.on_windows
        if not (extension.named and self.has_gpu):
            return name
        words = self._words
        if extension.named_cuda:
            alike = [it for it in extension.named_cuda if it.startswith(words["cuda_major"])]
            if not alike:
                return name
            earlier = [digits for digits in alike if int(digits) <= int(words["cuda_digits"])]
            words = words | {"cuda_digits": earlier[-1] if earlier else alike[0]}
        return extension.named.format_map(words)

    def variables(self, extension: Extension | None) -> tuple[tuple[str, str], ...]:
        wanted = extension.variables if extension and self.has_gpu else {}
        return tuple((name, value.format_map(self._words)) for name, value in wanted.items())

    def listed(self, extension: Extension) -> list[Release]:
        """On its makers' page for this build."""
        for url in self._addresses(extension.pages):
            with suppress(WizardError):
                if files := self.index.listings.page(url):
                    return self.index.grouped(files, extension.name, "makers")
        return []

    def wheel(self, extension: Extension, version: Version) -> File | None:
        """Where the makers have no page, but name their files by a pattern."""
        urls = self._addresses(extension.file, version=str(version))
        return next(map(File.at, filter(self.index.exists, urls)), None)

    def _addresses(self, patterns: tuple[str, ...], **more: str) -> list[str]:
        if self.target.machine.os == "windows":
            patterns = tuple(pattern for pattern in patterns if "linux" not in pattern)
        with suppress(KeyError):  # they are for another framework or device
            urls = (pattern.format_map(self._words | more) for pattern in patterns)
            return list(dict.fromkeys(map(self.at_makers, urls)))
        return []

    def at_makers(self, url: str) -> str:
        mirror = self.index.network.nearest("makers")
        return re.sub("^https:/", lambda _match: mirror, url) if mirror else url
