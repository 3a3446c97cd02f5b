"""Python wheels, and how uv is started."""

import hashlib
import os
import re
import sys
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from urllib.parse import unquote, urlsplit

from gpu_wizard.base import WizardError, _, numbers, process
from gpu_wizard.base.edits import write_atomically
from gpu_wizard.base.process import Variables
from gpu_wizard.engine import limits
from gpu_wizard.engine.context import Context
from gpu_wizard.model.cache import Cache
from gpu_wizard.model.lock import Artifact
from gpu_wizard.model.machine import this_system
from gpu_wizard.model.network import Network
from gpu_wizard.model.recipe import Recipe

OFFLINE = ("--no-index", "--offline", "--no-deps", "--reinstall")  # just these files, afresh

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
    own, within = dict(uv_variables(context)) | variables, None
    if "--offline" not in argv and "uninstall" not in argv:
        own |= _logins(context.network)
        within = limits.WHEEL_LISTS if "compile" in argv else limits.SMALL_INSTALL
    context.run(argv, failure, variables=own, encoding="utf-8", within=within)


def uninstall(names: Iterable[str], python: Path, context: Context) -> None:
    if names := list(names):
        failure = _("The old packages could not be removed.")
        run_uv(uv("uninstall", "--python", python, *names), failure, context)


def default_index() -> str:
    """PyPI's address, as uv has it."""
    said = process.run(uv("compile", "--help"), timeout_s=30, encoding="utf-8").output
    if found := re.search(r"--default-index.*?<(https://[^\s>]+/simple)>", said, re.DOTALL):
        return found[1]
    raise WizardError("step-failed", _("The wizard could not find PyPI’s address."), details=said)


def index_options(address: str) -> list[str]:
    return ["--default-index", f"{_index_name(address)}={address}"] if address else []


def _index_name(address: str) -> str:
    return "I" + hashlib.sha256(address.encode()).hexdigest()[:8].upper()


def _logins(network: Network) -> dict[str, str]:
    """uv takes a named index's password from variables, which no list of processes shows."""
    variables = {}
    for address in filter(None, network.addresses("pypi")):
        if (login := urlsplit(network.with_password(address))).username is not None:
            prefix = f"UV_INDEX_{_index_name(address)}"
            variables[f"{prefix}_USERNAME"] = unquote(login.username)
            variables[f"{prefix}_PASSWORD"] = unquote(login.password or "")
    return variables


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


def install(
    artifacts: Collection[Artifact],
    python: Path,
    listing: Path,
    build_variables: Mapping[str, str],
    context: Context,
    *options: str,
) -> None:
    """The wheels go first, because those that come as source are built with their setuptools."""
    argv = [*install_command(python, listing), *options]
    failure = _("The Python packages could not be installed.")
    if built := [file for file in artifacts if not file.is_source]:
        write_atomically(listing, requirements(built, context.cache))
        run_uv(argv, failure, context)
    if sources := [file for file in artifacts if file.is_source]:
        write_atomically(listing, requirements(sources, context.cache))
        run_uv([*argv, "--no-build-isolation"], failure, context, **build_variables)


def install_command(python: Path, listing: Path) -> list[str]:
    """The cache has checked the hashes. Given them, uv would unpack each wheel on one core."""
    return uv("install", "--python", python, "--requirements", listing, *OFFLINE)


def _is_this_machine(recipe: Recipe) -> bool:
    here = this_system()
    return (here.platform, here.glibc) == (recipe.platform, recipe.system_version)


def _uv_platform(recipe: Recipe) -> str:
    if recipe.platform in _TRIPLES:
        return _TRIPLES[recipe.platform]
    glibc = numbers(recipe.system_version)[1]
    known = max((named for named in _MANYLINUX_MINORS if named <= glibc), default=17)
    return f"{'x86_64' if recipe.platform == 'linux-64' else 'aarch64'}-manylinux_2_{known}"
