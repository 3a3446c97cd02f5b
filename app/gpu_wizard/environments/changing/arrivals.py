"""The paths that installing a package writes, to tell its debris from somebody's work."""

import json
import re
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from gpu_wizard.environments.changing.carry import site_of
from gpu_wizard.environments.contents import fold
from gpu_wizard.model.cache import Cache
from gpu_wizard.model.environment import Environment
from gpu_wizard.model.lock import Artifact

_UV_ADDS = ("INSTALLER", "REQUESTED", "direct_url.json", "uv_cache.json", "uv_build.json")


def paths_of(artifacts: Iterable[Artifact], environment: Environment) -> set[str]:
    """As `fold` spells them. A package that has left the cache adds none, so its debris is kept."""
    found: set[str] = set()
    for artifact in artifacts:
        with suppress(OSError, ValueError, LookupError, zipfile.BadZipFile):
            if artifact.kind != "archive":
                read = _of_conda if artifact.kind == "conda" else _of_wheel
                found.update(map(fold, read(artifact, environment)))
    return found


def _of_wheel(artifact: Artifact, environment: Environment) -> Iterator[str]:
    site = site_of(environment)
    headers = f"include/python{environment.recipe.python}/{artifact.package}/"
    places = {"scripts": _scripts(environment), "data": "", "headers": headers}
    with zipfile.ZipFile(Cache(environment.home.files).path(artifact)) as wheel:
        for name in wheel.namelist():
            top, _slash, rest = name.partition("/")
            if top.endswith(".data"):
                scheme, _slash, rest = rest.partition("/")
                yield places.get(scheme, site) + rest
            yield site + name
            if top.endswith(".dist-info") and rest == "METADATA":
                yield from (f"{site}{top}/{added}" for added in _UV_ADDS)
            if top.endswith(".dist-info") and rest == "entry_points.txt":
                sections = wheel.read(name).decode().split("[")
                text = "".join(one for one in sections if re.match(r"(console|gui)_scripts", one))
                yield from _programs(re.findall(r"(?m)^\s*([\w.-]+)\s*=", text), environment)


def paths_in_site(file: Path) -> Iterator[str]:
    """What a wheel writes below site-packages, in any Python."""
    with zipfile.ZipFile(file) as wheel:
        for name in wheel.namelist():
            top, _slash, rest = name.partition("/")
            if top.endswith(".dist-info") and rest == "METADATA":
                yield from (f"{top}/{added}" for added in _UV_ADDS)
            if not top.endswith(".data"):
                yield name
            elif rest.startswith(("purelib/", "platlib/")):
                yield rest.partition("/")[2]


def _of_conda(artifact: Artifact, environment: Environment) -> Iterator[str]:
    folder = f"{artifact.package}-{artifact.version}-{artifact.record['build']}"
    info = environment.home.unpacked("conda") / folder / "info"
    # A noarch package names these two folders in a way that suits every Python.
    places = {"site-packages": site_of(environment), "python-scripts": _scripts(environment)}
    for file in json.loads((info / "paths.json").read_bytes())["paths"]:
        top, _slash, rest = file["_path"].partition("/")
        yield places[top] + rest if top in places else file["_path"]
    entry_points = json.loads((info / "link.json").read_bytes())["noarch"]["entry_points"]
    yield from _programs((line.partition("=")[0].strip() for line in entry_points), environment)


def _scripts(environment: Environment) -> str:
    return "Scripts/" if environment.windows else "bin/"


def _programs(names: Iterable[str], environment: Environment) -> Iterator[str]:
    endings = (".exe", "-script.py") if environment.windows else ("",)
    return (_scripts(environment) + name + ending for name in names for ending in endings)
