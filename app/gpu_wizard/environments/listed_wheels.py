"""Picks a release's file among those that a page lists, and describes it for a lock."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from packaging.utils import InvalidWheelFilename, parse_sdist_filename, parse_wheel_filename
from packaging.version import Version

from gpu_wizard.base import numbers
from gpu_wizard.base.wheel_tags import fits_python, fits_system
from gpu_wizard.download.listings import File
from gpu_wizard.model.cache import Cache, sha256_of
from gpu_wizard.model.lock import Artifact
from gpu_wizard.model.recipe import Recipe

Release = tuple[str, Version]


def best_wheels(files: Iterable[File], recipe: Recipe) -> dict[Release, File]:
    """One for each release that has any for the recipe's system and Python."""
    fitting: list[tuple[Release, File]] = []
    for file in files:
        if file.filename.endswith(".whl") and file.filename.count("-") >= 4:
            _rest, interpreters, abis, systems = file.filename.rsplit("-", 3)
            is_for_system = fits_system(systems, recipe.platform, recipe.system_version)
            if is_for_system and fits_python(interpreters, abis, recipe.python):
                with suppress(InvalidWheelFilename):
                    fitting.append((parse_wheel_filename(file.filename)[:2], file))
    return dict(sorted(fitting, key=lambda pair: specificity(pair[1].filename)))


def source_only(files: Collection[File]) -> dict[Release, File]:
    """The releases that have no wheel for any system, and so need no compiler."""
    archives, built = {}, set()
    for file in files:
        with suppress(ValueError):
            if file.filename.endswith(".whl"):
                built.add(parse_wheel_filename(file.filename)[:2])
            elif file.filename.endswith(".tar.gz"):
                archives[parse_sdist_filename(file.filename)] = file
    return {release: file for release, file in archives.items() if release not in built}


def specificity(file_name: str) -> tuple[Any, ...]:
    """Of several wheels that fit, prefer compiled code, for the newest system."""
    _name, _version, build, tags = parse_wheel_filename(file_name)
    return max(
        (
            not tag.abi.endswith("t"),  # free-threaded builds need a free-threaded Python
            tag.platform != "any",
            numbers(tag.platform.replace("_", ".").partition(".")[2]),
            numbers(tag.interpreter),
            build,
        )
        for tag in tags
    )


def with_known_hash(artifact: Artifact, cache: Cache) -> Artifact:
    """Where the page gives none, an earlier download of that name and size supplies it."""
    if artifact.size_bytes and not artifact.sha256:
        for path in cache.folder.glob(f"*/{artifact.file_name}"):
            if path.stat().st_size == artifact.size_bytes:
                hashed = replace(artifact, sha256=sha256_of(path))
                if cache.path(hashed) == path:  # or else it is damaged
                    return hashed
    return artifact
