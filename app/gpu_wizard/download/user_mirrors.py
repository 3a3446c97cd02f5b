"""The mirrors that the user has already set for pip, uv and conda."""

import configparser
import os
import tomllib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from gpu_wizard.base.text import read_user_file
from gpu_wizard.model.network import is_address


def configured() -> Iterator[str]:
    """As SOURCE=URL words."""
    user = Path.home()
    config = Path(os.getenv("APPDATA") or os.getenv("XDG_CONFIG_HOME") or user / ".config")
    pip_files = (
        *(config / "pip/pip.conf", config / "pip/pip.ini", user / ".pip/pip.conf"),
        *(user / "pip/pip.ini", user / "Library/Application Support/pip/pip.conf"),
        Path(os.environ.get("PIP_CONFIG_FILE") or "/etc/pip.conf"),
    )
    conda_files = (user / ".condarc", user / ".conda/.condarc", user / ".mambarc")
    variables = ("UV_DEFAULT_INDEX", "UV_INDEX_URL", "PIP_INDEX_URL")
    indexes = [os.environ.get(name, "") for name in variables]
    indexes += _read([config / "uv/uv.toml"], _from_uv) + _read(pip_files, _from_pip)
    for source, urls in (("pypi", indexes), ("conda-forge", _read(conda_files, _from_conda))):
        yield from (f"{source}={url}" for url in urls if is_address(url))


def _read(paths: Iterable[Path], parse: Callable[[str], Iterable[object]]) -> list[str]:
    found: list[object] = []
    for path in paths:
        with suppress(Exception):  # a slip in another tool's settings is not ours to stop for
            found += parse(read_user_file(path))
    return [url for url in found if isinstance(url, str)]


def _from_pip(text: str) -> Iterator[object]:
    settings = configparser.RawConfigParser(strict=False, inline_comment_prefixes=("#", ";"))
    settings.read_string(text)
    for section in settings.values():
        yield section.get("index-url") or section.get("index_url")


def _from_uv(text: str) -> Iterator[object]:
    settings = tomllib.loads(text)
    for table in (settings, settings.get("pip", {})):
        yield table.get("index-url")
        yield from (index.get("url") for index in table.get("index", ()))


def _from_conda(text: str) -> Iterator[object]:
    import yaml

    settings = yaml.safe_load(text)
    custom = settings.get("custom_channels") or {}
    for base in filter(None, (custom.get("conda-forge"), settings.get("channel_alias"))):
        yield f"{base.rstrip('/')}/conda-forge"
    channels = [*(settings.get("channels") or ()), *(settings.get("default_channels") or ())]
    yield from (url for url in channels if url.rstrip("/").endswith("/conda-forge"))
