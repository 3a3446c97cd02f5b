"""The Win32 calls behind elevation: UAC and Authenticode."""

import sys

assert sys.platform == "win32"

import ctypes
import uuid
from ctypes import byref, c_void_p, sizeof
from ctypes.wintypes import DWORD, HANDLE, LPCWSTR
from pathlib import Path

ERROR_CANCELLED = 1223

_VERIFY_V2 = uuid.UUID("00aac56b-cd44-11d0-8cc2-00c04fc295ee").bytes_le
_WTD_UI_NONE, _WTD_REVOKE_WHOLECHAIN, _WTD_CHOICE_FILE = 2, 1, 1
_WTD_STATEACTION_VERIFY, _WTD_STATEACTION_CLOSE = 1, 2
_REVOCATION_UNREACHABLE = (0x80092013, 0x800B010E)
_CERT_NAME_ATTR_TYPE, _ORGANISATION = 3, b"2.5.4.10"
_SEE_MASK_NOCLOSEPROCESS_NOASYNC = 0x40 | 0x100


class _File(ctypes.Structure):  # WINTRUST_FILE_INFO
    _fields_ = (("size", DWORD), ("path", LPCWSTR), ("handle", HANDLE), ("subject", c_void_p))


class _Trust(ctypes.Structure):  # WINTRUST_DATA
    _fields_ = (
        *(("size", DWORD), ("policy", c_void_p), ("sip", c_void_p), ("ui", DWORD)),
        *(("revocation", DWORD), ("choice", DWORD), ("file", ctypes.POINTER(_File))),
        *(("action", DWORD), ("state", HANDLE), ("url", LPCWSTR), ("flags", DWORD)),
        ("context", DWORD),
    )


class _Certificate(ctypes.Structure):  # the start of CRYPT_PROVIDER_CERT
    _fields_ = (("size", DWORD), ("context", c_void_p))


class _Execute(ctypes.Structure):  # SHELLEXECUTEINFOW
    _fields_ = (
        *(("size", DWORD), ("mask", DWORD), ("window", HANDLE), ("verb", LPCWSTR)),
        *(("file", LPCWSTR), ("parameters", LPCWSTR), ("directory", LPCWSTR)),
        *(("show", ctypes.c_int), ("instance", HANDLE)),
        *(("items", c_void_p), ("kind", LPCWSTR), ("key", HANDLE), ("hot_key", DWORD)),
        *(("icon", HANDLE), ("process", HANDLE)),
    )


def run_as_administrator(program: str, parameters: str, window: int | None = None) -> int:
    """Shows UAC's prompt, and waits for the program. Returns 0, or the error that kept it back."""
    ctypes.windll.ole32.CoInitializeEx(None, 2)
    info = _Execute(
        sizeof(_Execute), _SEE_MASK_NOCLOSEPROCESS_NOASYNC, window, "runas", program, parameters
    )
    if not ctypes.WinDLL("shell32", use_last_error=True).ShellExecuteExW(byref(info)):
        return ctypes.get_last_error()
    ctypes.windll.kernel32.WaitForSingleObject(HANDLE(info.process), DWORD(-1))
    ctypes.windll.kernel32.CloseHandle(HANDLE(info.process))
    return 0


def signer(path: Path) -> str:
    """The organisation behind a valid signature, or Windows' reason why there is none."""
    status, name = _verify(path, _WTD_REVOKE_WHOLECHAIN)
    if status in _REVOCATION_UNREACHABLE:  # offline; the chain and the hash are still checked
        status, name = _verify(path, 0)
    return f"no valid signature ({status:#x})" if status else name


def _verify(path: Path, revocation: int) -> tuple[int, str]:
    wintrust, file = ctypes.WinDLL("wintrust"), _File(sizeof(_File), str(path))
    trust = _Trust(
        size=sizeof(_Trust),
        ui=_WTD_UI_NONE,
        revocation=revocation,
        choice=_WTD_CHOICE_FILE,
        file=ctypes.pointer(file),
        action=_WTD_STATEACTION_VERIFY,
    )
    status = wintrust.WinVerifyTrust(HANDLE(-1), _VERIFY_V2, byref(trust)) % 2**32
    name = ctypes.create_unicode_buffer(256)
    if not status:
        wintrust.WTHelperProvDataFromStateData.restype = c_void_p
        wintrust.WTHelperGetProvSignerFromChain.restype = c_void_p
        wintrust.WTHelperGetProvCertFromChain.restype = ctypes.POINTER(_Certificate)
        data = c_void_p(wintrust.WTHelperProvDataFromStateData(HANDLE(trust.state)))
        first = c_void_p(wintrust.WTHelperGetProvSignerFromChain(data, 0, False, 0))
        leaf = c_void_p(wintrust.WTHelperGetProvCertFromChain(first, 0).contents.context)
        ctypes.windll.crypt32.CertGetNameStringW(
            leaf, _CERT_NAME_ATTR_TYPE, 0, _ORGANISATION, name, len(name)
        )
    trust.action = _WTD_STATEACTION_CLOSE
    wintrust.WinVerifyTrust(HANDLE(-1), _VERIFY_V2, byref(trust))
    return status, name.value
