"""Python wheels, resolved and installed by uv."""

import os
import sys
import tomllib
from collections.abc import Iterable, Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from packaging.utils import parse_wheel_filename

from gpu_wizard.base import WizardError, _, files, numbers
from gpu_wizard.base.process import Variables
from gpu_wizard.download import http
from gpu_wizard.engine.context import Context
from gpu_wizard.environments.fallback import from_any_address
from gpu_wizard.model.cache import Cache
from gpu_wizard.model.lock import Artifact
from gpu_wizard.model.machine import this_system
from gpu_wizard.model.recipe import Listing, Recipe

_MANYLINUX_MINORS = (17, 28, *range(31, 41))  # those that uv's --python-platform names
_TRIPLES = {
    "win-64": "x86_64-pc-windows-msvc",
    "win-arm64": "aarch64-pc-windows-msvc",
    "osx-64": "x86_64-apple-darwin",
    "osx-arm64": "aarch64-apple-darwin",
}


def uv(*arguments: str | Path) -> list[str]:
    if bundle := getattr(sys, "_MEIPASS", None):
        program = str(Path(bundle, "uv.exe" if sys.platform == "win32" else "uv"))
    else:
        from uv import find_uv_bin

        program = find_uv_bin()
    options = ["--no-config", "--no-python-downloads", "--no-progress", "--color", "never"]
    return [program, "pip", *map(str, arguments), *options]


def uv_variables(context: Context) -> Variables:
    """The user's own uv settings must not steer what goes into our environments."""
    theirs: dict[str, str | None] = {name: None for name in os.environ if name.startswith("UV_")}
    return theirs | context.home.variables() | context.network.variables()


def run_uv(argv: list[str], failure: str | None, context: Context, **variables: str) -> None:
    context.run(argv, failure, variables={**uv_variables(context), **variables}, encoding="utf-8")


def uninstall(names: Iterable[str], python: Path, context: Context, may_fail: bool = False) -> None:
    if names := list(names):
        failure = None if may_fail else _("The earlier packages could not be removed.")
        run_uv(uv("uninstall", "--python", python, *names), failure, context)


def index_options(address: str) -> list[str]:
    return ["--default-index", address] if address else []


def resolve(
    recipe: Recipe,
    python: Path,
    context: Context,
    prefer: Mapping[str, str] | None = None,
    provided: Iterable[str] = (),
) -> list[Artifact]:
    """`prefer` holds versions to keep where possible; `provided` are packages not to look for."""
    folder = context.home.temp
    for name, lines in (
        ("wanted.txt", recipe.wheels),
        ("pins.txt", recipe.pins),
        ("provided.txt", provided),
        ("kept.txt", (f"{name}=={version}" for name, version in (prefer or {}).items())),
    ):
        (folder / name).write_text("\n".join(lines), "utf-8")
    options = [*target_options(recipe), "--python", str(python), "--system-certs", "--quiet"]
    for page in dict.fromkeys(_page(listing, context) for listing in recipe.wheel_pages):
        options += ["--find-links", page]
    # Relative names, because uv splits some file options at spaces.
    options += ["--constraints", "pins.txt", "--excludes", "provided.txt", "--only-binary", ":all:"]
    # uv keeps the versions that it finds in an output file, which takes a pass of its own.
    passes = ["wanted.txt", *(["kept.txt"] if prefer else []), "pylock.toml"]

    def compile_at(address: str) -> None:
        files.remove(folder / "pylock.toml")
        own = {"UV_HTTP_RETRIES": "1", "UV_CACHE_DIR": str(context.home.lists / "uv")}
        variables = target_variables(recipe) | own
        for source, output in pairwise(passes):
            argv = uv("compile", source, "--output-file", output, *options, *index_options(address))
            try:
                run_uv(argv, _("No set of Python packages could be found."), context, **variables)
            except WizardError as error:
                page = address and f"{address}/pip/"
                raise http.diagnosed(error, context.network, page) from None

    from_any_address("pypi", compile_at, context)
    lock = tomllib.loads((folder / "pylock.toml").read_text("utf-8"))
    return [_artifact(package, recipe, context) for package in lock.get("packages", ())]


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


def target_variables(recipe: Recipe) -> dict[str, str]:
    return {"MACOSX_DEPLOYMENT_TARGET": recipe.system_version}


def target_options(recipe: Recipe) -> list[str]:
    options = ["--python-version", recipe.python]
    # For this very machine uv reads the exact glibc, which --python-platform cannot always name.
    if recipe.platform.startswith("linux") and _is_this_machine(recipe):
        return options
    return [*options, "--python-platform", _uv_platform(recipe)]


def requirements(artifacts: Iterable[Artifact], cache: Cache) -> str:
    """By name rather than by path, so that `pip freeze` later prints plain versions."""
    return "".join(
        f"--find-links {cache.path(wheel).parent.as_uri()}\n{wheel.package}=={wheel.version}\n"
        for wheel in artifacts
    )


def install_command(python: Path, listing: Path) -> list[str]:
    """The cache has checked the hashes. Given them, uv would unpack each wheel on one core."""
    offline = ("--no-index", "--offline", "--no-deps", "--reinstall")
    return uv("install", "--python", python, "--requirements", listing, *offline)


def _is_this_machine(recipe: Recipe) -> bool:
    here = this_system()
    return (here.platform, here.glibc) == (recipe.platform, recipe.system_version)


def _uv_platform(recipe: Recipe) -> str:
    if recipe.platform in _TRIPLES:
        return _TRIPLES[recipe.platform]
    glibc = numbers(recipe.system_version)[1]
    known = max((named for named in _MANYLINUX_MINORS if named <= glibc), default=17)
    return f"{'x86_64' if recipe.platform == 'linux-64' else 'aarch64'}-manylinux_2_{known}"


def _artifact(package: dict[str, Any], recipe: Recipe, context: Context) -> Artifact:
    wheel = max(package["wheels"], key=_specificity)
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
