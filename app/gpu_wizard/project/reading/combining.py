"""Makes one project of several lists: one leads, and the others only fill its gaps."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from gpu_wizard.base import _
from gpu_wizard.project.facts import Buildable, Need, Project
from gpu_wizard.project.reading import limits
from gpu_wizard.project.reading.files import Files, join
from gpu_wizard.project.reading.listing import Listing
from gpu_wizard.project.reading.packages import Package, find_package


class Packages:
    """The folders of a project that make packages, each read once."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self.known: dict[str, Package | None] = {}

    def at(self, folder: str) -> Package | None:
        if folder not in self.known:
            if len(self.known) >= limits.PACKAGES:
                self._files.note_limit()
                return None
            self.known[folder] = find_package(self._files, folder)
        return self.known[folder]


def source_folders(files: Files, folder: str) -> list[str]:
    """Where a package's modules may lie."""
    inner = files.folder(folder).folders & {"src", "lib", "python"}
    return [folder, *(join(folder, name) for name in sorted(inner))]


def is_installable(files: Files, package: Package) -> bool:
    """Whether it can be built, and has something to import."""
    if not package.has_build_system:
        return False
    module = (package.name or "").replace("-", "_")
    for place in source_folders(files, package.folder):
        folder = files.folder(place)
        if f"{module}.py" in folder.files:
            return True
        for child in sorted(folder.folders - {"test", "tests", "docs"})[:100]:
            inner = files.folder(join(place, child)).files
            is_namesake = child.lower() == module and any(name.endswith(".py") for name in inner)
            if is_namesake or "__init__.py" in inner:
                return True
    return package.compiles != "nothing"


def with_instructions(lead: Listing, readme: Listing, home: str) -> None:
    """What a README installs beside the leading list is needed too."""
    installs_project = any(local.folder == home for local in readme.folders)
    if (lead.file, False) in readme.included or installs_project:
        named = {need.requirement.name for need in lead.needs} | {link.name for link in lead.links}
        urls = {link.url for link in lead.links}
        lead.needs += [need for need in readme.needs if need.requirement.name not in named]
        named.discard(None)
        lead.links += [
            link for link in readme.links if link.name not in named and link.url not in urls
        ]
        lead.indexes += readme.indexes
        lead.left_out += readme.left_out
    lead.folders += readme.folders


def install_folders(lead: Listing, packages: Packages, home: str) -> dict[str, Buildable]:
    """Those that lines name. The project's own needs, and the extras asked for, join the list."""
    asked: dict[str, Buildable] = {}
    taken: set[tuple[str, str]] = set()
    for local in lead.folders:  # which grows on the way
        if not (package := packages.at(local.folder)):
            lead.leave_out(local.line, _("The wizard found no package to install in that folder."))
            continue
        if local.folder not in asked and not local.only_needs:
            buildable = package.buildable(local.line)
            asked[local.folder] = replace(buildable, asked=True, editable=local.editable)
        parts = {"": package.listing} if local.folder == home else {}
        parts |= {extra: package.extras[extra] for extra in local.extras if extra in package.extras}
        for extra, listing in parts.items():
            if (local.folder, extra) not in taken:
                taken.add((local.folder, extra))
                lead.extend(listing)
                for need in listing.needs:
                    if need.requirement.name == package.name:  # as in all = ["mine[train]"]
                        extras = tuple(sorted(need.requirement.extras))
                        lead.folders.append(replace(local, line=need.line, extras=extras))
    return asked


def fill(project: Project, lead: Listing, others: Sequence[Listing], own: set[str]) -> None:
    """`others` are in order of trust, and `own` names the packages that are in the project."""
    project.needs = _distinct(need for need in lead.needs if need.requirement.name not in own)
    project.constraints = _distinct(lead.constraints)
    links = {(link.url, link.subdirectory, link.marker): link for link in reversed(lead.links)}
    project.links = [link for link in reversed(links.values()) if link.name not in own]
    project.indexes = list(dict.fromkeys(lead.indexes))
    project.left_out = list(dict.fromkeys(lead.left_out))
    hints = [need for other in others for need in (*other.needs, *other.constraints, *other.hints)]
    needed = {str(need.requirement) for need in project.needs}
    project.hints = _distinct(
        need
        for need in (*hints, *lead.hints)
        if need.requirement.specifier
        and need.requirement.name not in own
        and str(need.requirement) not in needed
    )
    everything = (lead, *others)
    project.python = next(filter(None, (listing.python for listing in everything)), project.python)
    named = (listing.named_python for listing in everything if listing.named_python)
    project.named_python = next(filter(project.allows_python, named), None)


def _distinct(needs: Iterable[Need]) -> list[Need]:
    first: dict[str, Need] = {}
    for need in needs:
        first.setdefault(str(need.requirement), need)
    return list(first.values())
