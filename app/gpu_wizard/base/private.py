"""Folders that the computer's other users cannot read."""

import sys
from pathlib import Path

if sys.platform == "win32":
    import ctypes
    from ctypes import byref, c_void_p, wintypes

    _CURRENT_PROCESS_TOKEN, _TOKEN_USER = wintypes.HANDLE(-4), 1
    _advapi32 = ctypes.WinDLL("advapi32", use_last_error=True)
    _kernel32 = ctypes.WinDLL("kernel32", use_last_error=True)

    class _Attributes(ctypes.Structure):  # SECURITY_ATTRIBUTES
        _fields_ = (("size", wintypes.DWORD), ("descriptor", c_void_p), ("inherit", wintypes.BOOL))

    def access_list() -> str:
        """Full access for the system, the administrators and this user, and for nobody else."""
        token_user, size, sid = (c_void_p * 32)(), wintypes.DWORD(), wintypes.LPWSTR()
        room = ctypes.sizeof(token_user)
        _check(
            _advapi32.GetTokenInformation(
                _CURRENT_PROCESS_TOKEN, _TOKEN_USER, token_user, room, byref(size)
            )
        )
        _check(_advapi32.ConvertSidToStringSidW(c_void_p(token_user[0]), byref(sid)))
        entries = "".join(f"(A;OICI;FA;;;{who})" for who in ("SY", "BA", sid.value))
        _kernel32.LocalFree(sid)
        return f"D:P{entries}"

    def _make(folder: Path) -> None:
        # Python's mode 0o700 admits only the owner. After "Run as administrator" that is the
        # administrators' group, and the student is locked out (python/cpython#118515).
        descriptor = c_void_p()
        convert = _advapi32.ConvertStringSecurityDescriptorToSecurityDescriptorW
        _check(convert(access_list(), 1, byref(descriptor), None))
        try:
            attributes = _Attributes(ctypes.sizeof(_Attributes), descriptor, False)
            _check(_kernel32.CreateDirectoryW(str(folder), byref(attributes)))
        finally:
            _kernel32.LocalFree(descriptor)

    def _check(succeeded: int) -> None:
        if not succeeded:
            raise ctypes.WinError(ctypes.get_last_error())

else:

    def _make(folder: Path) -> None:
        folder.mkdir(0o700)


def make_folder(folder: Path) -> None:
    """One that exists stays as it is."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    try:
        _make(folder)
    except OSError:
        if not folder.is_dir():
            raise
