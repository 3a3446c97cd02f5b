"""The preferences that live outside the home: its place, the language, and the window's sources."""

import os
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from gpu_wizard.base import LANGUAGES, WizardError, files, system_language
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
    home_has_environments: bool = False  # when it was last seen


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
    if home == default_home():
        remember(home=None, home_has_environments=False)
    else:
        remember(home=str(home.root), home_has_environments=_has_environments(home))


def forget_home(home: Home) -> bool:
    """False if the settings do not lead to it."""
    if not _is_remembered(home):
        return False
    remember(home=None, home_has_environments=False)
    return True


def note_environments(home: Home) -> None:
    """Only this tells an unplugged disk from a folder that was never used, or was emptied."""
    if _is_remembered(home) and home.is_ours:
        has_any = _has_environments(home)
        if has_any != load().home_has_environments:
            with suppress(OSError):  # a full disk is no reason to fail the work in hand
                remember(home_has_environments=has_any)


def is_missing(home: Home) -> bool:
    """An unplugged disk may leave an empty folder behind, so it is not enough that it exists."""
    return _is_remembered(home) and load().home_has_environments and not home.is_ours


def _has_environments(home: Home) -> bool:
    from gpu_wizard.model.environment import environments  # not before the window's first paint

    return bool(environments(home))


def _is_remembered(home: Home) -> bool:
    try:
        return load().home == str(home.root)
    except WizardError:  # a newer release's settings, which --home does without
        return False


def home() -> Home:
    chosen = os.environ.get("GPU_WIZARD_HOME") or load().home
    return Home.at(chosen) if chosen else default_home()


def language() -> str:
    chosen = load().language
    return chosen if chosen in LANGUAGES else system_language()
