"""The preferences that live outside the home: its place, the language, and the window's sources."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from gpu_wizard.base import LANGUAGES, files, system_language
from gpu_wizard.model.home import Home, default_home


@dataclass(frozen=True)
class Sources:
    region: str = ""
    mirrors: tuple[str, ...] = ()  # as they were typed
    proxy: str = ""
    registries_only: bool = False


@dataclass(frozen=True)
class Settings:
    home: str | None = None
    language: str | None = None
    sources: Sources = field(default_factory=Sources)


def _path() -> Path:
    import platformdirs

    return platformdirs.user_config_path("gpu-wizard", appauthor=False) / "settings.json"


def load() -> Settings:
    return files.load(_path(), Settings) or Settings()


def remember(**changes: Any) -> None:
    settings = replace(load(), **changes)
    if settings == Settings():
        files.remove(_path())
        files.remove_if_empty(_path().parent)
    else:
        _path().parent.mkdir(parents=True, exist_ok=True)
        _path().parent.chmod(0o700)  # a proxy's address may hold a password
        files.save(_path(), settings)


def remember_home(home: Home) -> None:
    """So that the next start finds an unfinished run there."""
    remember(home=None if home == default_home() else str(home.root))


def home() -> Home:
    chosen = os.environ.get("GPU_WIZARD_HOME") or load().home
    return Home.at(chosen) if chosen else default_home()


def language() -> str:
    chosen = load().language
    return chosen if chosen in LANGUAGES else system_language()
