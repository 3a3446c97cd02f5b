"""Which tests need Linux, and why. Windows and macOS skip these, and run all the others."""

_LIBRARIES = "the stand-in driver is a Linux library, built by gcc"
_INSTALLS = "installs for Linux; tests/windows and tests/packaged install elsewhere"
_SHELL = "its stand-in programs are shell scripts"
_SYSTEM = "rehearses a Linux system, with its tools and paths"
_TERMINAL = "reads a Linux pseudo-terminal"

# Any test that uses one of these fixtures.
FIXTURES = {
    "_driver_libraries": _LIBRARIES,
    "_stocked_home": _INSTALLS,
    "namespaces": "needs Linux's user namespaces",
}

# Under tests/: a folder, a file, which is then not even imported, or one test of a file.
TESTS = {
    "installing": _INSTALLS,
    "cli/test_terminal.py": _TERMINAL,
    "hardware/test_drivers.py": _SYSTEM,
    "hardware/test_legacy.py": _SYSTEM,
    "hardware/test_monitor.py": _LIBRARIES,
    "jobs/test_wsl.py": _SHELL,
}


def why_linux(place, fixtures=()):
    """`place` is a file under tests/, or FILE::TEST."""
    path = place.partition("::")[0]
    named = (TESTS.get(name) for name in (place, path, path.partition("/")[0]))
    return next(filter(None, (*named, *map(FIXTURES.get, fixtures))), None)
