"""Translation, shared by the window and the terminal. The catalogs are gettext .po files."""

import os
import sys

from gpu_wizard.base.bundled import resource

LANGUAGES = {"en": "English", "zh_CN": "简体中文"}

_language = "en"
_translations: dict[str, str] = {}


def _(message: str) -> str:
    return _translations.get(message, message)


def N_(message: str) -> str:
    """Marks a constant for translation; pass it to `_` where it is shown."""
    return message


def language() -> str:
    return _language


def set_language(code: str) -> None:
    global _language, _translations
    _language, _translations = code, {}
    if code != "en":
        import polib

        catalog = polib.pofile(str(resource("translations", f"{code}.po")), encoding="utf-8")
        _translations = {entry.msgid: entry.msgstr for entry in catalog.translated_entries()}


def system_language() -> str:
    return "zh_CN" if system_locale().lower().startswith("zh") else "en"


def system_locale() -> str:
    for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"):
        if os.environ.get(name):
            return os.environ[name]
    if sys.platform == "win32":
        import ctypes
        import locale

        return locale.windows_locale.get(ctypes.windll.kernel32.GetUserDefaultUILanguage(), "")
    if sys.platform == "darwin":  # Finder sets no variables
        import plistlib
        from pathlib import Path

        try:
            path = Path.home() / "Library/Preferences/.GlobalPreferences.plist"
            return str(plistlib.loads(path.read_bytes())["AppleLanguages"][0])
        except (OSError, ValueError, LookupError):
            pass
    return ""
