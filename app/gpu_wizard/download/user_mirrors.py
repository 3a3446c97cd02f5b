"""The mirrors that the user has already set for pip, uv and conda."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from gpu_wizard.base.text import read_or_empty
from gpu_wizard.model.network import is_address

_URL = r"""["']?(https?://[^\s"']+)"""


def configured() -> Iterator[str]:
    """As SOURCE=URL words. A slip in another tool's settings is not ours to stop for."""
    for source, urls in (("pypi", _indexes()), ("conda-forge", _channels())):
        yield from (f"{source}={url}" for url in urls if is_address(url))


def _indexes() -> Iterator[str]:
    user = Path.home()
    config = Path(
        os.environ.get("APPDATA") or os.environ.get("XDG_CONFIG_HOME") or user / ".config"
    )
    for name in ("UV_DEFAULT_INDEX", "UV_INDEX_URL", "PIP_INDEX_URL"):
        yield os.environ.get(name, "")
    for path in (
        *(config / name for name in ("uv/uv.toml", "pip/pip.conf", "pip/pip.ini")),
        *(
            user / name
            for name in (".pip/pip.conf", "pip/pip.ini", "Library/Application Support/pip/pip.conf")
        ),
        Path(os.environ.get("PIP_CONFIG_FILE") or "/etc/pip.conf"),
    ):
        yield from _urls_after(r"(?:index[-_])?url\s*[=:]", read_or_empty(path))


def _channels() -> Iterator[str]:
    for name in (".condarc", ".conda/.condarc", ".mambarc"):
        text = re.sub(r"#.*", "", read_or_empty(Path.home() / name))
        for base in _urls_after(r"(?:conda-forge|channel_alias)\s*:", text):
            yield f"{base.rstrip('/')}/conda-forge"
        yield from (x for x in _urls_after("-", text) if x.rstrip("/").endswith("/conda-forge"))


def _urls_after(start: str, text: str) -> list[str]:
    return re.findall(rf"^[ \t]*{start}\s*{_URL}", text, re.MULTILINE)
