"""Has uv work out which Python packages go together, and which files those are."""

import difflib
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

from packaging.version import Version

from gpu_wizard.base import WizardError, _, files
from gpu_wizard.base.errors import UNEXPLAINED
from gpu_wizard.base.requirements import package_name
from gpu_wizard.catalog import known_packages
from gpu_wizard.download import http
from gpu_wizard.download.listings import File, Listings
from gpu_wizard.download.routes import pypi_path
from gpu_wizard.engine.context import Context, is_unsolvable
from gpu_wizard.environments import package_index, wheels
from gpu_wizard.environments.fallback import from_any_address
from gpu_wizard.environments.listed_wheels import Release, specificity, with_known_hash
from gpu_wizard.environments.wheel_pages import WheelPages
from gpu_wizard.model.lock import Artifact
from gpu_wizard.model.network import without_login
from gpu_wizard.model.recipe import Recipe

Solution = list[dict[str, Any]]  # the packages of a pylock.toml

_NO_WHEEL = re.compile(r"Wheels are required for `([\w.-]+)`")  # uv's hint
_NOT_BUILT = re.compile(r"(?s)Failed to build `([\w.-]+).*build backend returned an error")
_NOT_THERE = re.compile(r"(\S+) was not found in the package registry|there is no version of (\S+)")


class WheelSolver:
    """`provided` are packages not to look for."""

    def __init__(
        self, recipe: Recipe, python: Path, context: Context, provided: Iterable[str] = ()
    ) -> None:
        self._recipe, self._context, self._folder = recipe, context, context.home.temp
        self._address, self._gives_hashes = "", True  # of the index that has answered
        self._pages = WheelPages(recipe, context)
        self._looked_up: dict[Release, dict[str, Any]] = {}
        self._from_source: list[str] = []
        self._write("pins.txt", recipe.pins)
        self._write("provided.txt", (*provided, *recipe.provided))
        options = [*wheels.target_options(recipe), "--python", str(python), "--system-certs"]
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
        return [with_known_hash(self._artifact(one), self._context.cache) for one in from_index]

    def _at(self, prefer: Mapping[str, str], address: str) -> Solution:
        self._address, self._gives_hashes, self._looked_up = address, True, {}
        if address and (names := self._names_on_the_index()):
            self._gives_hashes = package_index.gives_hashes(address, names[0], self._context)
        while True:
            try:
                return self._compile(self._recipe.wheels, prefer)
            except WizardError as error:
                lacking = set(_NO_WHEEL.findall(error.problem.details)) - set(self._from_source)
                if plain := sorted(filter(self._is_never_compiled, lacking)):
                    self._from_source += plain
                    continue
                raise self._pages.lack_in(error) or self._explained(error, lacking) from None

    def _explained(self, error: WizardError, compiled: set[str]) -> WizardError:
        error = self._diagnosed(error)
        if error.problem.cause not in UNEXPLAINED:
            return error
        if mistakes := list(self._mistakes(error)):
            return _misnamed(error, mistakes)
        return _clashing(error, compiled) if is_unsolvable(error.problem) else error

    def _mistakes(self, error: WizardError) -> Iterator[str]:
        """uv stops at the first wrong name, so it is asked again without that one."""
        wanted = list(self._recipe.wheels)
        while mistake := _mistake_in(error, wanted):
            yield mistake
            rest = [line for line in wanted if package_name(line) != _name_in(mistake)]
            if not rest or rest == wanted:
                return
            wanted = rest
            try:
                self._compile(wanted, {})
                return
            except WizardError as next_error:
                error = next_error

    def _names_on_the_index(self) -> list[str]:
        elsewhere = {page.folder_and_package[1] for page in self._recipe.wheel_pages}
        names = (package_name(line) for line in self._recipe.wheels if " @ " not in line)
        return [name for name in names if not (name in elsewhere or self._pages.owner(name))]

    def _diagnosed(self, error: WizardError) -> WizardError:
        address, context = self._address, self._context
        # The addresses that a package's own setup.py prints are none of our sources.
        if error.problem.cause not in UNEXPLAINED or _NOT_BUILT.search(error.problem.details):
            return error
        error = http.diagnosed(
            error, context.network, address and f"{address}/pip/", context.cancel
        )
        absent = _NOT_THERE.search(" ".join(error.problem.details.split()))
        # The origin's word is final, so make sure that it is an index that speaks.
        if absent and absent[1] and context.network.addresses("pypi")[1:]:
            package_index.check_serves_any(address, self._names_on_the_index(), context)
        return error

    def _is_never_compiled(self, name: str) -> bool:
        """If it has compiled wheels for other Pythons, building it would need a compiler."""
        if name == package_name(self._recipe.wheels[0]):
            return False
        with suppress(WizardError):
            for newest in self._compile([name], {}, "--no-deps"):
                urls = (file.get("url", "") for file in newest.get("wheels", ()))
                return all(url.endswith("-any.whl") for url in urls)
        return True

    def _compile(self, wanted: Iterable[str], prefer: Mapping[str, str], *more: str) -> Solution:
        self._write("wanted.txt", wanted)
        while True:
            try:
                solution = self._run_uv(prefer, *more)
            except WizardError as error:
                if not self._pages.learn_from(error):
                    raise
                continue
            listed = (one for one in solution if "wheels" in one or "sdist" in one)
            if not self._pages.learn(map(_release, listed)):
                return solution

    def _run_uv(self, prefer: Mapping[str, str], *more: str) -> Solution:
        self._write("kept.txt", (f"{name}=={version}" for name, version in prefer.items()))
        files.remove(self._folder / "pylock.toml")
        options = [*self._options, *wheels.index_options(self._address), *more]
        options += self._pages.options()
        options += [f"--no-binary={name}" for name in self._from_source]
        own = {"UV_HTTP_RETRIES": "1", "UV_CACHE_DIR": str(self._context.home.lists / "uv")}
        variables = wheels.target_variables(self._recipe) | own
        failure = _("The wizard could not find Python packages that work together.")
        # uv keeps the versions that it finds in an output file, which takes a pass of its own.
        passes = ["wanted.txt", *(["kept.txt"] if prefer else []), "pylock.toml"]
        if not self._gives_hashes:  # for a pylock.toml, uv would download each file to hash it
            passes = ["wanted.txt", "kept.txt"]
        for source, output in pairwise(passes):
            argv = wheels.uv("compile", source, "--output-file", output, *options)
            wheels.run_uv(argv, failure, self._context, **variables)
        text = (self._folder / passes[-1]).read_text("utf-8")
        if self._gives_hashes:
            return list(tomllib.loads(text).get("packages", ()))
        return self._with_files(line for line in text.splitlines() if line[:1].isalnum())

    def _with_files(self, pins: Iterable[str]) -> Solution:
        solution, found = [], self._looked_up
        with closing(Listings(self._context.network, self._context.cancel)) as reader:
            for name, version, is_listed in map(package_index.pinned, pins):
                package: dict[str, Any] = {"name": name, "version": str(version)}
                if is_listed and self._pages.get((name, version)):
                    package["wheels"] = [{}]
                elif is_listed:
                    if (name, version) not in found:
                        found[name, version] = package_index.files_of(
                            name, version, self._address, self._recipe, reader
                        )
                    package |= found[name, version]
                solution.append(package)
        return solution

    def _artifact(self, package: dict[str, Any]) -> Artifact:
        if from_a_page := self._pages.get(_release(package)):
            return from_a_page
        file = package.get("sdist", {})
        if "wheels" in package:  # uv lists every one that fits
            file = max(package["wheels"], key=lambda one: specificity(File.at(one["url"]).filename))
        url = without_login(file["url"])
        return Artifact(
            kind="wheel",
            package=package["name"],
            version=package["version"],
            file_name=File.at(url).filename,
            url=url,
            source="pypi",
            path=pypi_path(url),
            listed_at=self._address,
            size_bytes=file.get("size") or http.size_of(url, self._context.network),
            sha256=file.get("hashes", {}).get("sha256"),
        )

    def _write(self, name: str, lines: Iterable[str]) -> None:
        (self._folder / name).write_text("\n".join(lines), "utf-8")


def _mistake_in(error: WizardError, wanted: Iterable[str]) -> str | None:
    """A name or version that the index lacks, or a module's name in place of its package's."""
    details = error.problem.details
    if is_unsolvable(error.problem) and (absent := _NOT_THERE.search(" ".join(details.split()))):
        return absent[1] or absent[2]
    failed = {*_NO_WHEEL.findall(details), *_NOT_BUILT.findall(details)}
    names = (name for name in map(package_name, wanted) if name in failed)
    return next(filter(known_packages.package_meant, names), None)


def _name_in(mistake: str) -> str:
    """uv writes markers in a way of its own, so this is not always a requirement."""
    return re.split(r"[^\w.-]", mistake)[0]


def _misnamed(error: WizardError, mistakes: Sequence[str]) -> WizardError:
    said, remedy = [], _("Use that name instead.")
    for name in mistakes:
        if meant := known_packages.package_meant(name):
            message = _("“{name}” is the name to import. The package to install is {package}.")
            said.append(message.format(name=name, package=meant))
            continue
        said.append(_("{package} was not found.").format(package=name))
        remedy = _("Check how its name is spelled, and which versions it has.")
        close = difflib.get_close_matches(name, known_packages.well_known(), n=1, cutoff=0.8)
        if close and name == _name_in(name) and name not in known_packages.well_known():
            said.append(_("Did you mean “{name}”?").format(name=close[0]))
    return WizardError.of(replace(error.problem, message=" ".join(said), remedy=remedy))


def _clashing(error: WizardError, compiled: set[str]) -> WizardError:
    remedy = _(
        "Check the package names and versions. "
        "If a package needs a different version of the framework, "
        "create a second environment for it."
    )
    if compiled:
        remedy = _(
            "That version of {names} has no ready-to-install package for this Python. "
            "Try another version of the package or of Python."
        ).format(names=_(", ").join(sorted(compiled)))
    return WizardError.of(replace(error.problem, remedy=remedy))


def _release(package: dict[str, Any]) -> Release:
    return package["name"], Version(package["version"])
