"""Windows, read through SetupAPI, which lists a card even when it has no driver."""

import sys

assert sys.platform == "win32"

import ctypes
from collections.abc import Iterator
from ctypes import wintypes
from dataclasses import replace
from functools import partial

from gpu_wizard.base import registry
from gpu_wizard.elevated.windows import FILE_SYSTEM_KEY
from gpu_wizard.hardware import pnp
from gpu_wizard.model.machine import Machine, this_system

_DIGCF_PRESENT, _DIGCF_ALLCLASSES = 0x2, 0x4
_SPDRP_DEVICEDESC, _SPDRP_HARDWAREID, _SPDRP_COMPATIBLEIDS, _SPDRP_DRIVER = 0, 1, 2, 9
_SPDRP_CONFIGFLAGS, _CONFIGFLAG_DISABLED = 10, 1
_ERROR_NO_MORE_ITEMS = 259
_TOKEN_ELEVATION_TYPE, _TOKEN_ELEVATION_LIMITED = 18, 3
_CURRENT_PROCESS_TOKEN = wintypes.HANDLE(-4)
_FIRST_BUILD_OF_11 = 22000
_NO_BATTERY = 128
_CODE_POLICY = r"HKLM\SYSTEM\CurrentControlSet\Control\CI\Policy"  # 2 is only evaluating
_SYSTEM_VARIABLES = r"HKLM\SYSTEM\CurrentControlSet\Control\Session Manager\Environment"
_VC_RUNTIME = r"HKLM\SOFTWARE\Wow6432Node\Microsoft\VisualStudio\14.0\VC\Runtimes\x64"

_setupapi = ctypes.WinDLL("setupapi", use_last_error=True)
_setupapi.SetupDiGetClassDevsW.restype = wintypes.HANDLE


class _DeviceInfo(ctypes.Structure):
    _fields_ = (
        ("size", wintypes.DWORD),
        ("class_guid", ctypes.c_byte * 16),
        ("instance", wintypes.DWORD),
        ("reserved", ctypes.c_void_p),
    )


def describe() -> Machine:
    version = sys.getwindowsversion()
    try:
        gpus = tuple(filter(None, map(pnp.as_gpu, pci_devices())))
    except OSError:
        gpus = None
    return replace(
        this_system(),
        os_version="11" if version.build >= _FIRST_BUILD_OF_11 else str(version.major),
        os_build=str(version.build),
        arch="arm64" if _is_arm() else this_system().arch,
        admin=_can_elevate(),
        gpus=gpus,
        laptop=_has_battery(),
        vc_runtime=registry.read(_VC_RUNTIME, "Installed") == "1",
        long_paths=registry.read(FILE_SYSTEM_KEY, "LongPathsEnabled") == "1",
        smart_app_control=registry.read(_CODE_POLICY, "VerifiedAndReputablePolicyState") == "1",
    )


def known_pci_devices() -> list[pnp.Device]:
    """Those that are present, then those that Windows has seen before."""
    present = list(pci_devices())
    gone = (device for device in pci_devices(_DIGCF_ALLCLASSES) if device not in present)
    return [*present, *(replace(device, is_present=False) for device in gone)]


def pci_devices(which: int = _DIGCF_PRESENT | _DIGCF_ALLCLASSES) -> Iterator[pnp.Device]:
    found = _setupapi.SetupDiGetClassDevsW(None, "PCI", None, which)
    listing = wintypes.HANDLE(found)
    if listing.value == wintypes.HANDLE(-1).value:
        raise ctypes.WinError(ctypes.get_last_error())
    try:
        info, index = _DeviceInfo(size=ctypes.sizeof(_DeviceInfo)), 0
        while _setupapi.SetupDiEnumDeviceInfo(listing, index, ctypes.byref(info)):
            read = partial(_text, listing, info)
            key = rf"HKLM\SYSTEM\CurrentControlSet\Control\Class\{read(_SPDRP_DRIVER)}"
            ids = f"{read(_SPDRP_HARDWAREID)} {read(_SPDRP_COMPATIBLEIDS)}"
            version = registry.read(key, "DriverVersion") or ""
            is_disabled = _property(listing, info, _SPDRP_CONFIGFLAGS)[0] & _CONFIGFLAG_DISABLED
            yield pnp.Device(read(_SPDRP_DEVICEDESC), ids, version, is_disabled=bool(is_disabled))
            index += 1
        if ctypes.get_last_error() != _ERROR_NO_MORE_ITEMS:
            raise ctypes.WinError(ctypes.get_last_error())
    finally:
        _setupapi.SetupDiDestroyDeviceInfoList(listing)


def _property(listing: wintypes.HANDLE, info: _DeviceInfo, which: int) -> bytes:
    buffer = ctypes.create_string_buffer(8192)
    _setupapi.SetupDiGetDeviceRegistryPropertyW(
        listing, ctypes.byref(info), which, None, buffer, len(buffer), None
    )
    return buffer.raw


def _text(listing: wintypes.HANDLE, info: _DeviceInfo, which: int) -> str:
    return _property(listing, info, which).decode("utf-16-le", "replace").replace("\0", " ").strip()


def _is_arm() -> bool:
    """An emulated program is told that the processor is Intel's, but the registry is not."""
    return registry.read(_SYSTEM_VARIABLES, "PROCESSOR_ARCHITECTURE") == "ARM64"


def _has_battery() -> bool:
    status = ctypes.create_string_buffer(12)  # SYSTEM_POWER_STATUS; its second byte has the flags
    ctypes.windll.kernel32.GetSystemPowerStatus(status)
    return not status.raw[1] & _NO_BATTERY


def _can_elevate() -> bool:
    """Under UAC an administrator runs with a limited token, which a standard user never has."""
    kind, size = wintypes.DWORD(), wintypes.DWORD()
    answered = ctypes.windll.advapi32.GetTokenInformation(
        _CURRENT_PROCESS_TOKEN, _TOKEN_ELEVATION_TYPE, ctypes.byref(kind), 4, ctypes.byref(size)
    )
    limited = kind.value == _TOKEN_ELEVATION_LIMITED
    return bool(not answered or limited or ctypes.windll.shell32.IsUserAnAdmin())
