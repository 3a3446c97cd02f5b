"""Packages that a project names by address or carries in its own folder."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from packaging.requirements import Requirement
from packaging.utils import InvalidWheelFilename, parse_wheel_filename

from gpu_wizard.base import WizardError, _
from gpu_wizard.base.requirements import package_name
from gpu_wizard.base.wheel_tags import fits_python, fits_system
from gpu_wizard.catalog import Catalog, known_packages
from gpu_wizard.download.listings import File, Hashes, metadata_in
from gpu_wizard.environments import source_trees
from gpu_wizard.model.cache import sha256_of
from gpu_wizard.model.project import Part
from gpu_wizard.project.facts import Buildable, Line, Link, Need, Project
from gpu_wizard.project.planning import tables
from gpu_wizard.project.planning.demands import parse_all
from gpu_wizard.project.planning.extensions import Extensions
from gpu_wizard.project.planning.index import Index
from gpu_wizard.project.planning.supply import read_archive, requirements_in
from gpu_wizard.project.reading import read_package

_CLONE_TIMEOUT_S = 300


@dataclass(frozen=True)
class Source:
    """One such package. Without a part, `why` says what became of it."""

    line: Line
    name: str
    part: Part | None = None
    needs: tuple[Need, ...] = ()
    stand_in: str | None = None  # a requirement that may take its place
    why: str = ""

    def failed(self, why: str) -> "Source":
        return replace(self, part=None, needs=(), why=why)

    @property
    def stand_in_name(self) -> str | None:
        return known_packages.true_name(package_name(self.stand_in)) if self.stand_in else None

    @property
    def wanted(self) -> tuple[Need, ...]:
        if self.part or not self.stand_in:
            return self.needs
        return (Need(Requirement(self.stand_in), self.line),)


def in_folder(project: Project) -> Iterator[Source]:
    for package in project.buildables:
        if package.asked or package.compiles != "nothing":
            folder = project.folder / package.folder
            # Its scripts import its compiled modules from the folder itself.
            editable = package.editable or package.folder == "."
            part = replace(
                _part(package, folder.name if package.folder == "." else package.folder),
                kind="folder",
                where=str(folder),
                editable=editable,
                digest=source_trees.digest(
                    folder, editable=editable, compiles=package.compiles != "nothing"
                ),
            )
            yield Source(package.line, part.name, part, package.needs)


def linked(link: Link, index: Index, catalog: Catalog) -> Source:
    """It is read, but nothing in it is run."""
    return index.once(link, partial(_linked, link, index, catalog))


def from_makers(name: str, version: str, line: Line, extensions: Extensions) -> Source:
    """An extension that has no release on PyPI, and no wheel for this build."""
    extension = known_packages.extension(name)
    assert extension
    source = Source(line, name)
    if why := extensions.obstacle(extension):
        return source.failed(why)
    if not extension.from_source:
        return source.failed(_("Its makers have no package for this framework and Python."))
    url = extensions.at_makers(extension.repository)
    for revision in dict.fromkeys((version and f"v{version}", "")):
        link = Link("git", url, line, name, revision or None, extension.subdirectory)
        if part := (source := _cloned(link, extensions.index)).part:
            return admitted(replace(source, part=replace(part, origin="makers")), extensions)
    return source


def admitted(source: Source, extensions: Extensions) -> Source:
    """Now that the framework's build and the Python are known."""
    if not (part := source.part):
        return source
    if part.kind == "wheel":
        _rest, interpreters, abis, systems = part.where.removesuffix(".whl").rsplit("-", 3)
        machine, python = extensions.target.machine, extensions.target.python
        fits = fits_system(systems, machine.platform, machine.system_version)
        if fits and fits_python(interpreters, abis, python):
            return source
        return source.failed(_("That file was made for another system or another Python."))
    if tables.is_plain_source(part.name, None, extensions.target):
        part = replace(part, compiles="nothing", modules=())
    elif extension := known_packages.extension(part.name):
        if why := extensions.obstacle(extension):
            return source.failed(why)
        part = replace(
            part,
            variables=extensions.variables(extension),
            job_bytes=extension.job_gb * 10**9,
            modules=part.modules if part.kind == "folder" else extension.modules,
        )
        if part.compiles == "gpu" and not extensions.has_gpu:  # it also serves the processor
            part = replace(part, compiles="c")
    if why := extensions.why_not_compile(part.compiles):
        return source.failed(why)
    return replace(source, part=part)


def _linked(link: Link, index: Index, catalog: Catalog) -> Source:
    file = File.at(link.url)
    if file.filename.endswith(".whl"):
        return _wheel(link, file, index, catalog)
    extension = known_packages.extension_at(link.url)
    published = known_packages.published_as(link.url) or (
        extension and extension.pages and extension.name
    )
    if published and link.kind == "git" and not link.revision:
        why = _("The line names no revision, so the wizard takes the release from that time.")
        return Source(link.line, published, stand_in=published, why=why)
    source = _cloned(link, index) if link.kind == "git" else _archive(link, file, index)
    is_known = link.name in known_packages.well_known() and not extension
    return replace(source, stand_in=published or (link.name if is_known else None))


def _wheel(link: Link, file: File, index: Index, catalog: Catalog) -> Source:
    try:
        name, version, _build, _tags = parse_wheel_filename(file.filename)
    except InvalidWheelFilename:
        return Source(link.line, link.name or "", why=_("That file could not be read."))
    true_name = known_packages.true_name(name)
    is_ours = (
        true_name in catalog.frameworks
        or catalog.is_part(name)
        or known_packages.extension(true_name)
    )
    stand_in = (
        f"{name}=={version.public}" if is_ours or name in known_packages.well_known() else None
    )
    source = Source(link.line, true_name, stand_in=stand_in)
    if is_ours:
        return source.failed(_("The wizard picks the build that suits this computer."))
    try:
        local = _local(link)
        text = metadata_in(local) if local else index.metadata(file)
    except WizardError as error:
        return source.failed(error.problem.message)
    if text is None:
        return source.failed(_("That file could not be read."))
    where, digest = str(local or file.url), sha256_of(local) if local else link.sha256 or ""
    part = Part(name=name, version=str(version), kind="wheel", where=where, digest=digest)
    needs = tuple(Need(requirement, link.line) for requirement in parse_all(requirements_in(text)))
    return replace(source, part=part, needs=needs)


def _archive(link: Link, file: File, index: Index) -> Source:
    source, local = Source(link.line, link.name or ""), _local(link)
    file.hashes = Hashes(link.sha256 or "")
    try:
        package, digest = read_archive(file, index, link.subdirectory, local)
    except WizardError as error:
        return source.failed(error.problem.message)
    if not package:
        return source.failed(_("That file could not be read."))
    part = _part(package, link.name or file.filename.partition(".")[0])
    where = str(local or file.url)
    part = replace(part, where=where, digest=digest, subdirectory=link.subdirectory)
    return Source(link.line, part.name, part, package.needs)


def _cloned(link: Link, index: Index) -> Source:
    source = Source(link.line, link.name or "")
    with tempfile.TemporaryDirectory(dir=index.scratch, ignore_cleanup_errors=True) as scratch:
        try:
            commit = source_trees.clone(
                link.url,
                link.revision or "",
                Path(scratch),
                index.network,
                index.cancel,
                submodules=False,
                timeout_s=_CLONE_TIMEOUT_S,
            )
        except WizardError as error:
            return source.failed(error.problem.message)
        package = None
        with suppress(WizardError):
            package = read_package(source_trees.within(Path(scratch), link.subdirectory))
    if not package:
        return source.failed(_("That repository holds no Python package."))
    part = _part(package, link.name or known_packages.repository_of(link.url).rpartition("/")[2])
    part = replace(part, kind="git", where=link.url, digest=commit, subdirectory=link.subdirectory)
    return Source(link.line, part.name, part, package.needs)


def _part(package: Buildable, fallback_name: str) -> Part:
    return Part(
        name=re.sub(r"[\W_]+", "-", package.name or fallback_name).lower().strip("-") or "project",
        version=package.version or "",
        kind="archive",
        where="",
        compiles=package.compiles,
        tools=package.tools,
        modules=package.extensions,
        script=package.script,
    )


def _local(link: Link) -> Path | None:
    address = urlsplit(link.url)
    return Path(url2pathname(address.path)) if address.scheme == "file" else None
