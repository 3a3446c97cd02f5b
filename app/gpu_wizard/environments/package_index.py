"""What we ask PyPI, or the index in its place, by ourselves and not through uv."""

from collections.abc import Iterable
from contextlib import closing, suppress
from typing import Any

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name, parse_sdist_filename, parse_wheel_filename
from packaging.version import Version

from gpu_wizard.base import WizardError, _
from gpu_wizard.download.listings import File, Listings
from gpu_wizard.engine.context import Context
from gpu_wizard.environments import wheels
from gpu_wizard.environments.listed_wheels import best_wheels
from gpu_wizard.model.recipe import Recipe

_ON_ANY_INDEX = ("pip", "numpy")


def gives_hashes(address: str, name: str, context: Context) -> bool:
    """Judged by one package. Raises for an index that does not work, sooner than uv would."""
    with closing(Listings(context.network, context.cancel)) as reader:
        files = reader.page(f"{address}/{name}/")
    return not files or any(file.hashes.sha256 for file in files)


def check_serves_any(address: str, names: Iterable[str], context: Context) -> None:
    """Tells an index that lacks one package from an address that says 404 to everything."""
    address = address or wheels.default_index()
    first, *others = dict.fromkeys((*_ON_ANY_INDEX, *names))
    with closing(Listings(context.network, context.cancel)) as reader:
        if all(reader.page(f"{address}/{name}/") is None for name in others):
            reader.page(f"{address}/{first}/", absent=())


def pinned(line: str) -> tuple[str, Version, bool]:
    """A line of uv's requirements.txt: its name, its version, and whether an index supplies it."""
    wanted = Requirement(line)
    if wanted.url:
        return *parse_wheel_filename(File.at(wanted.url).filename)[:2], False
    return canonicalize_name(wanted.name), Version(next(iter(wanted.specifier)).version), True


def files_of(
    name: str, version: Version, address: str, recipe: Recipe, reader: Listings
) -> dict[str, Any]:
    """As a package of a pylock.toml has them."""
    listed = reader.page(f"{address}/{name}/") or []
    if wheel := best_wheels(listed, recipe).get((name, version)):
        return {"wheels": [_entry(wheel)]}
    for file in listed:
        with suppress(ValueError):
            if parse_sdist_filename(file.filename) == (name, version):
                return {"sdist": _entry(file)}
    message = _("{package} was not found.").format(package=f"{name}=={version}")
    raise WizardError("step-failed", message)


def _entry(file: File) -> dict[str, Any]:
    return {"url": file.url, "size": file.size, "hashes": {"sha256": file.hashes.sha256 or None}}
