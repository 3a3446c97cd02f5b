"""Python wheels, and how uv is started."""

import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path

from gpu_wizard.base import WizardError, _, numbers, process
from gpu_wizard.base.process import Variables
from gpu_wizard.engine.context import Context
from gpu_wizard.model.cache import Cache
from gpu_wizard.model.lock import Artifact
from gpu_wizard.model.machine import this_system
from gpu_wizard.model.recipe import Recipe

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
    return ["--default-index", address] if address else []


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
