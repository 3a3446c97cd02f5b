"""The Windows registry. Keys start with HKLM or HKCU."""

import sys
from contextlib import suppress

if sys.platform == "win32":
    import winreg

    _HIVES = {"HKLM": winreg.HKEY_LOCAL_MACHINE, "HKCU": winreg.HKEY_CURRENT_USER}


def read(key: str, name: str) -> str | None:
    """Unexpanded, so that a %VARIABLE% in the value stays as it is."""
    if sys.platform == "win32":
        hive, _slash, path = key.partition("\\")
        with suppress(OSError), winreg.OpenKey(_HIVES[hive], path) as opened:
            return str(winreg.QueryValueEx(opened, name)[0])
    return None


def subkeys(key: str) -> list[str]:
    """Each with its whole path."""
    if sys.platform == "win32":
        hive, _slash, path = key.partition("\\")
        with suppress(OSError), winreg.OpenKey(_HIVES[hive], path) as opened:
            count = winreg.QueryInfoKey(opened)[0]
            return [f"{key}\\{winreg.EnumKey(opened, index)}" for index in range(count)]
    return []


def write(key: str, name: str, value: str | int | None) -> None:
    """None deletes the value."""
    if sys.platform == "win32":
        hive, _slash, path = key.partition("\\")
        with winreg.CreateKey(_HIVES[hive], path) as opened:
            if value is None:
                with suppress(FileNotFoundError):
                    winreg.DeleteValue(opened, name)
            elif isinstance(value, int):
                winreg.SetValueEx(opened, name, 0, winreg.REG_DWORD, value)
            else:
                kind = winreg.REG_EXPAND_SZ if "%" in value or name == "Path" else winreg.REG_SZ
                winreg.SetValueEx(opened, name, 0, kind, value)


def announce_variables() -> None:
    """Tells Explorer to read the user's variables again, for the terminals that it starts next."""
    if sys.platform == "win32":
        import ctypes

        everyone, setting_changed, unless_hung = 0xFFFF, 0x001A, 2
        send = ctypes.windll.user32.SendMessageTimeoutW
        send(everyone, setting_changed, 0, "Environment", unless_hung, 2000, None)


def program_files() -> str:
    """From a key that the user cannot change, and not from a variable."""
    key = r"HKLM\SOFTWARE\Microsoft\Windows\CurrentVersion"
    return read(key, "ProgramFilesDir") or "C:/Program Files"


def system_root() -> str:
    """Windows' own folder, likewise."""
    return read(r"HKLM\SOFTWARE\Microsoft\Windows NT\CurrentVersion", "SystemRoot") or r"C:\Windows"
