"""What goes into one environment, before any source has been asked."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from fnmatch import fnmatchcase
from typing import Any

from gpu_wizard.model.project import ProjectSetup


@dataclass(frozen=True)
class Listing:
    """A file or page under one of the sources that resources/sources.toml names."""

    source: str
    path: str
    # With these names, which may hold "*", it is an index with a page for each package. They come
    # from there or from nowhere, since PyPI's namesakes are placeholders or other builds.
    packages: tuple[str, ...] = ()
    build_variables: tuple[tuple[str, str], ...] = ()  # for those that it has only as source

    @property
    def folder_and_package(self) -> tuple[str, str]:
        """Of a package's own page. Both are empty for one that lists everything, as JAX's does."""
        folder, _slash, package = self.path.removesuffix("/").rpartition("/")
        return (folder, package) if self.path.endswith("/") else ("", "")

    def owns(self, package: str) -> bool:
        return any(fnmatchcase(package, pattern) for pattern in self.packages)

    def page_of(self, package: str) -> "Listing":
        return Listing(self.source, f"{self.path}{package}/")


def build_variables(listings: Iterable[Listing]) -> dict[str, str]:
    return dict(pair for listing in listings for pair in listing.build_variables)


@dataclass(frozen=True)
class Archives:
    """Parts to take from a vendor's manifest. A name ending in "?" may be absent from it."""

    manifest: Listing
    parts: tuple[str, ...]
    variant: str = ""


@dataclass(frozen=True, kw_only=True)
class Recipe:
    platform: str = ""
    system_version: str = ""  # glibc's or macOS's
    python: str = ""
    conda: tuple[str, ...] = ()
    conda_extras: tuple[str, ...] = ()  # left out, with a notice, where they cannot be had
    wheels: tuple[str, ...] = ()
    wheel_pages: tuple[Listing, ...] = ()  # where to find the wheels that PyPI lacks
    provided: tuple[str, ...] = ()  # packages that its wheels stand in for, under other names
    archives: tuple[Archives, ...] = ()
    pins: tuple[str, ...] = ()  # limits on whatever else gets installed, now or later
    conda_twins: tuple[str, ...] = ()  # conda packages that would overwrite our wheels
    project: ProjectSetup | None = None

    def plus(self, package: str) -> "Recipe":
        if self.wheels:
            return replace(self, wheels=(*self.wheels, package))
        return replace(self, conda=(*self.conda, package))


def combined(recipes: Sequence[Recipe]) -> Recipe:
    """For frameworks that share an environment, and so its platform and Python."""
    if len(recipes) == 1:
        return recipes[0]
    lists: dict[str, Any] = {
        name: tuple(dict.fromkeys(item for recipe in recipes for item in getattr(recipe, name)))
        for name in (field.name for field in fields(Recipe) if field.default == ())
    }
    return replace(recipes[0], **lists)
