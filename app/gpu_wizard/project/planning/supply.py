"""What can be had of each package for one system and Python, and what each release requires."""

import hashlib
import re
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from packaging.specifiers import SpecifierSet

from gpu_wizard.base import WizardError
from gpu_wizard.base.wheel_tags import allows_python
from gpu_wizard.catalog import known_packages
from gpu_wizard.download.listings import File
from gpu_wizard.environments import source_trees
from gpu_wizard.model.project import Compiles, Part
from gpu_wizard.model.recipe import Listing
from gpu_wizard.project.facts import Buildable
from gpu_wizard.project.planning import tables
from gpu_wizard.project.planning.demands import Demand
from gpu_wizard.project.planning.extensions import Extensions
from gpu_wizard.project.planning.index import Index, Release
from gpu_wizard.project.planning.target import system_of
from gpu_wizard.project.reading import read_package

_LARGEST_SOURCE_BYTES = 100 * 10**6


@dataclass(frozen=True)
class Offer:
    release: Release
    requirements: tuple[str, ...]  # as written, since most belong to extras that nobody wants
    part: Part | None = None  # unless it is an ordinary wheel
    overridden: tuple[Demand, ...] = ()  # its limits that are not kept


class Supply:
    """Threads may share one. `pages` list the framework's wheels, and `trusted` anybody's."""

    def __init__(
        self, extensions: Extensions, pages: Sequence[Listing], trusted: Sequence[str] = ()
    ) -> None:
        self.extensions, self.index, self.target = extensions, extensions.index, extensions.target
        self._pages, self._trusted = pages, trusted
        self._seen_compiling: set[str] = set()
        self._matching: dict[tuple[str, str], frozenset[Release]] = {}

    def releases(self, name: str) -> list[Release]:
        return self.index.once((self, name), partial(self._releases, name))

    def owner(self, name: str) -> Listing | None:
        """The index of the framework's makers, if the package may come only from there."""
        return next((page for page in self._pages if page.owns(name)), None)

    def usable(self, name: str, *, compiling: bool) -> frozenset[Release]:
        """As far as the listing shows. `offer` has the last word."""
        return self.index.once((self, name, compiling), partial(self._usable, name, compiling))

    def matching(self, name: str, specifier: SpecifierSet) -> frozenset[Release]:
        key = name, str(specifier)
        if key not in self._matching:
            releases = self.releases(name)
            allowed = set(specifier.filter((one.version for one in releases), prereleases=True))
            self._matching[key] = frozenset(one for one in releases if one.version in allowed)
        return self._matching[key]

    def offer(self, release: Release, *, compiling: bool) -> Offer | None:
        found = self.index.once((self, release), partial(self._ready_made, release))
        if not found and (compiling or self._looks_plain(release)):
            found = self.index.once((self, release, "source"), partial(self._from_source, release))
        if found and found.part and found.part.compiles != "nothing":
            can_compile = compiling and not self.extensions.why_not_compile(found.part.compiles)
            return found if can_compile else None
        return found

    def _releases(self, name: str) -> list[Release]:
        index, extensions = self.index, self.extensions
        if owner := self.owner(name):
            return index.grouped(index.framework_page(owner.page_of(name), name), name, "framework")
        if extensions.catalog.is_part(name) or name == extensions.framework:
            pages = (page for page in self._pages if not page.packages)
            files = [file for page in pages for file in index.framework_page(page, name)]
            if own := [it for it in index.grouped(files, name, "framework") if it.version.local]:
                return own
        found = []
        extension = known_packages.extension(name)
        if extension:
            found += extensions.listed(extension)
        has_no_true_release = extension and (
            extension.repository or (extensions.has_gpu and not extension.on_pypi)
        )
        if not has_no_true_release:
            on_pypi = index.releases(name)
            dates = {release.version.public: release.uploaded for release in on_pypi}
            for release in found:
                release.uploaded = dates.get(release.version.public, "")
            found += on_pypi
        # An index that the project names cannot put its own package in the place of PyPI's.
        return found or [release for url in self._trusted for release in index.elsewhere(url, name)]

    def _usable(self, name: str, compiling: bool) -> frozenset[Release]:
        def is_usable(release: Release) -> bool:
            if release.origin == "framework" and release.is_source_only:
                return True
            extension = known_packages.extension(name, release.version) if is_extension else None
            if extension and (
                self.extensions.obstacle(extension)
                or not self.extensions.is_new_enough(extension, release.version)
            ):
                return False
            if release.wheel_for(self.target.python):
                return True
            archive = release.archive
            if not archive or not allows_python(archive.requires_python, self.target.python):
                return False
            if extension and extension.file:
                return True
            can_compile = compiling and (not extension or extension.from_source)
            return can_compile or self._looks_plain(release)

        # The framework needs its own parts installed, even those that this card cannot use.
        is_extension = known_packages.extension(name) and not self.extensions.catalog.is_part(name)
        needs_toolkit = is_extension and self.extensions.has_gpu
        if compiling and self.extensions.why_not_compile("gpu" if needs_toolkit else "c"):
            compiling = False
        first = known_packages.first_for(name, system_of(self.target.machine))
        return frozenset(
            one for one in self.releases(name) if one.version >= first and is_usable(one)
        )

    def _looks_plain(self, release: Release) -> bool:
        """A package that ever had compiled wheels needs a compiler, so its source is not read."""
        name, version = release.name, release.version
        ever_compiled = self.index.once(
            (self, name, "compiled"), lambda: any(it.is_compiled for it in self.releases(name))
        )
        if not (
            ever_compiled or name in self._seen_compiling or known_packages.extension(name, version)
        ):
            return True
        has_only_pure_wheels = bool(release.wheels) and not release.is_compiled
        return has_only_pure_wheels or tables.is_plain_source(name, version, self.target)

    def _ready_made(self, release: Release) -> Offer | None:
        extension = known_packages.extension(release.name, release.version)
        file, origin = release.wheel_for(self.target.python), release.origin
        if origin == "framework" and release.is_source_only:  # the recipe builds it, as no part
            file = release.archive
        elif not file and extension and origin != "framework":
            file, origin = self.extensions.wheel(extension, release.version), "makers"
        if not file or (text := self.index.metadata(file)) is None:
            return None
        part = None
        if origin in ("makers", "project"):
            part = wheel_part(release, file, "makers" if origin == "makers" else "project")
        return Offer(release, requirements_in(text), part)

    def _from_source(self, release: Release) -> Offer | None:
        if not release.archive or (release.archive.size or 0) > _LARGEST_SOURCE_BYTES:
            return None
        package, digest = read_archive(release.archive, self.index)
        if not package:
            return None
        extension = known_packages.extension(release.name, release.version)
        compiles: Compiles = package.compiles
        if tables.is_plain_source(release.name, release.version, self.target):
            compiles = "nothing"
        elif extension:
            compiles = "gpu" if self.extensions.has_gpu else "c"
        elif compiles == "nothing" and not self._looks_plain(release):
            compiles = "c"
        if compiles != "nothing":
            self._seen_compiling.add(release.name)
        part = Part(
            name=release.name,
            version=str(release.version),
            kind="archive",
            where=release.archive.url,
            origin="pypi" if release.origin == "pypi" else "project",
            digest=digest,
            size_bytes=release.archive.size,
            compiles=compiles,
            tools=package.tools,
            variables=self.extensions.variables(extension),
            job_bytes=(extension.job_gb if extension else 3) * 10**9,
            modules=extension.modules if extension else (),
        )
        return Offer(release, tuple(str(need.requirement) for need in package.needs), part)


def wheel_part(release: Release, file: File, origin: Literal["pypi", "makers", "project"]) -> Part:
    extension = known_packages.extension(release.name, release.version)
    return Part(
        name=release.name,
        version=str(release.version),
        kind="wheel",
        where=file.url,
        origin=origin,
        digest=file.hashes.sha256,
        size_bytes=file.size,
        modules=extension.modules if extension else (),
    )


def requirements_in(metadata: str) -> tuple[str, ...]:
    head = re.split(r"\r?\n\r?\n", metadata, maxsplit=1)[0]
    return tuple(map(str.strip, re.findall(r"(?im)^Requires-Dist:(.*)", head)))


def read_archive(
    file: File, index: Index, inner: str = "", local: Path | None = None
) -> tuple[Buildable | None, str]:
    """Its package, and its SHA-256."""
    with tempfile.TemporaryDirectory(dir=index.scratch, ignore_cleanup_errors=True) as folder:
        archive = local or Path(folder, "archive")
        if not local:
            archive.write_bytes(index.listings.content(file.url) or b"")
        with suppress(WizardError, OSError), archive.open("rb") as stream:
            digest = hashlib.file_digest(stream, "sha256").hexdigest()
            if file.hashes.sha256 in ("", digest):
                unpacked = source_trees.unpack(archive, Path(folder, "source"))
                return read_package(source_trees.within(unpacked, inner)), digest
    return None, ""
