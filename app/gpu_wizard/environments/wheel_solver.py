"""Has uv work out which Python packages go together, and which files those are."""

import re
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from packaging.utils import parse_wheel_filename

from gpu_wizard.base import WizardError, _, files, numbers
from gpu_wizard.base.errors import UNEXPLAINED
from gpu_wizard.base.requirements import package_name
from gpu_wizard.download import http
from gpu_wizard.engine.context import Context, is_unsolvable
from gpu_wizard.environments import wheels
from gpu_wizard.environments.fallback import from_any_address
from gpu_wizard.model.lock import Artifact
from gpu_wizard.model.recipe import Listing, Recipe

Solution = list[dict[str, Any]]  # the packages of a pylock.toml

_NO_WHEEL = re.compile(r"Wheels are required for `([\w.-]+)`")  # uv's hint
_NOT_THERE = re.compile(r"(\S+) was not found in the package registry|there is no version of (\S+)")


class WheelSolver:
    """`provided` are packages not to look for."""

    def __init__(
        self, recipe: Recipe, python: Path, context: Context, provided: Iterable[str] = ()
    ) -> None:
        self._recipe, self._context, self._folder = recipe, context, context.home.temp
        self._address: str | None = None  # the index that has answered
        self._from_source: list[str] = []
        self._write("pins.txt", recipe.pins)
        self._write("provided.txt", provided)
        options = [*wheels.target_options(recipe), "--python", str(python), "--system-certs"]
        for page in dict.fromkeys(_page(listing, context) for listing in recipe.wheel_pages):
            options += ["--find-links", page]
        # Relative names, because uv splits some file options at spaces.
        options += ["--constraints", "pins.txt", "--excludes", "provided.txt"]
        self._options = [*options, "--only-binary", ":all:", "--quiet"]

    def resolve(self, prefer: Mapping[str, str]) -> list[Artifact]:
        """The recipe's own packages. `prefer` holds versions to keep where possible."""
        return self.artifacts(from_any_address("pypi", partial(self._at, prefer), self._context))

    def solve(self, more: Sequence[str], prefer: Mapping[str, str]) -> Solution:
        """With more requirements, once `resolve` has found an index."""
        return self._compile([*self._recipe.wheels, *more], prefer)

    def artifacts(self, solution: Solution) -> list[Artifact]:
        from_index = (one for one in solution if "wheels" in one or "sdist" in one)
        return [_artifact(package, self._recipe, self._context) for package in from_index]

    def _at(self, prefer: Mapping[str, str], address: str) -> Solution:
        self._address = address
        while True:
            try:
                return self._compile(self._recipe.wheels, prefer)
            except WizardError as error:
                lacking = set(_NO_WHEEL.findall(error.problem.details)) - set(self._from_source)
                if plain := sorted(filter(self._is_never_compiled, lacking)):
                    self._from_source += plain
                    continue
                page = address and f"{address}/pip/"
                raise _worded(http.diagnosed(error, self._context.network, page), lacking) from None

    def _is_never_compiled(self, name: str) -> bool:
        """If it has compiled wheels for other Pythons, building it would need a compiler."""
        if name == package_name(self._recipe.wheels[0]):
            return False
        with suppress(WizardError):
            for newest in self._compile([name], {}, "--no-deps"):
                return all(file["url"].endswith("-any.whl") for file in newest.get("wheels", ()))
        return True

    def _compile(self, wanted: Iterable[str], prefer: Mapping[str, str], *more: str) -> Solution:
        self._write("wanted.txt", wanted)
        self._write("kept.txt", (f"{name}=={version}" for name, version in prefer.items()))
        files.remove(self._folder / "pylock.toml")
        options = [*self._options, *wheels.index_options(self._address or ""), *more]
        options += [f"--no-binary={name}" for name in self._from_source]
        own = {"UV_HTTP_RETRIES": "1", "UV_CACHE_DIR": str(self._context.home.lists / "uv")}
        variables = wheels.target_variables(self._recipe) | own
        failure = _("The wizard could not find Python packages that work together.")
        # uv keeps the versions that it finds in an output file, which takes a pass of its own.
        passes = ["wanted.txt", *(["kept.txt"] if prefer else []), "pylock.toml"]
        for source, output in pairwise(passes):
            argv = wheels.uv("compile", source, "--output-file", output, *options)
            wheels.run_uv(argv, failure, self._context, **variables)
        lock = tomllib.loads((self._folder / "pylock.toml").read_text("utf-8"))
        return list(lock.get("packages", ()))

    def _write(self, name: str, lines: Iterable[str]) -> None:
        (self._folder / name).write_text("\n".join(lines), "utf-8")


def _worded(error: WizardError, compiled: set[str]) -> WizardError:
    if error.problem.cause not in UNEXPLAINED or not is_unsolvable(error.problem):
        return error
    if absent := _NOT_THERE.search(" ".join(error.problem.details.split())):
        message = _("{package} was not found.").format(package=absent[1] or absent[2])
        remedy = _("Check how its name is spelled, and which versions it has.")
        return WizardError.of(replace(error.problem, message=message, remedy=remedy))
    remedy = _(
        "Check the package names and versions. "
        "If a package needs a different version of the framework, "
        "create a second environment for it."
    )
    if compiled:
        remedy = _(
            "That version of {names} has no ready-to-install package for this Python. "
            "Try another version of the package or of Python."
        ).format(names=", ".join(sorted(compiled)))
    return WizardError.of(replace(error.problem, remedy=remedy))


def _page(listing: Listing, context: Context) -> str:
    """A page that lists the wheels: the project's own or, on some mirrors, one flat list."""

    def find_at(address: str) -> str:
        url = f"{address}/{listing.path}"
        try:
            text = http.get_page(url, context.network)
        except WizardError as error:
            if error.problem.cause != "download-refused":
                raise
            url = f"{address}/{listing.path.partition('/')[0]}/"
            text = http.get_page(url, context.network)
        if ".whl" not in text:
            raise http.failure(url, http.LoginPage(url))
        return url

    return from_any_address(listing.source, find_at, context)


def _artifact(package: dict[str, Any], recipe: Recipe, context: Context) -> Artifact:
    wheel = max(package["wheels"], key=_specificity) if "wheels" in package else package["sdist"]
    variant = package["version"].partition("+")[2]
    source, path = "pypi", "packages/" + urlsplit(wheel["url"]).path.partition("/packages/")[2]
    if variant and recipe.wheel_pages:  # PyPI allows no local versions
        source = recipe.wheel_pages[0].source
        path = f"{variant}/{quote(_file_name(wheel))}"
    return Artifact(
        kind="wheel",
        package=package["name"],
        version=package["version"],
        file_name=_file_name(wheel),
        url=wheel["url"],
        source=source,
        path=path,
        size_bytes=wheel.get("size") or http.size_of(wheel["url"], context.network),
        sha256=wheel.get("hashes", {}).get("sha256"),
    )


def _file_name(wheel: dict[str, Any]) -> str:
    return unquote(urlsplit(wheel["url"]).path).rpartition("/")[2]


def _specificity(wheel: dict[str, Any]) -> tuple[Any, ...]:
    """uv lists every wheel that fits. Prefer compiled code, for the newest system."""
    _name, _version, build, tags = parse_wheel_filename(_file_name(wheel))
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
