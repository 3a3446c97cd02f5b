"""The parts of packaging, and of the workflow, that can be checked on any system."""

import struct
import subprocess
import sys
import zipfile

import pytest

from installers import build, run
from installers.windows import wrap
from tests import systems
from tests.common import CHECKOUT

CERTIFICATES_SIZE_AT = 0x40 + 24 + 112 + 36  # in the file that `program` writes
SIGNER = f"""
import sys
with open(sys.argv[-1], "r+b") as file:
    file.seek({CERTIFICATES_SIZE_AT})
    file.write(b"ours")
"""


def program(path, signature=bytes(4)):
    """The start of a 64-bit PE file."""
    headers = bytes(0x3C) + struct.pack("<I", 0x40) + b"PE".ljust(24, b"\0") + b"\x0b\x02"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(headers.ljust(CERTIFICATES_SIZE_AT, b"\0") + signature)


@pytest.fixture
def packed(tmp_path, monkeypatch):
    """Returns each file's signature, and whether makensis was told to sign the uninstaller."""
    folder, started = tmp_path / "the app", []
    program(folder / "a.exe")
    program(folder / "inside/b.pyd")
    program(folder / "inside/c.dll", b"them")
    program(tmp_path / "freeze/build/icon.ico")

    def makensis(argv, check):
        started.extend(argv)
        program(tmp_path / "app-windows-setup.exe")

    def pack():
        installer, portable = wrap.packages(folder, tmp_path / "app", tmp_path / "stage")
        with zipfile.ZipFile(portable) as archive:
            found = [archive.read(name)[-4:] for name in archive.namelist() if name[-1] != "/"]
        return [installer.read_bytes()[-4:], *found], "!uninstfinalize" in " ".join(started)

    monkeypatch.setattr(subprocess, "run", makensis)
    monkeypatch.delenv(wrap.SIGN, raising=False)
    return pack


def test_windows_packages_are_signed_only_with_a_command(packed, tmp_path, monkeypatch):
    assert packed() == ([bytes(4)] * 3 + [b"them"], False)
    (tmp_path / "signer.py").write_text(SIGNER)
    monkeypatch.setenv(wrap.SIGN, f'"{sys.executable}" "{tmp_path / "signer.py"}" --key secret')
    assert packed() == ([b"ours"] * 3 + [b"them"], True)


def test_a_command_that_signs_nothing_stops_the_build_and_stays_secret(packed, monkeypatch):
    monkeypatch.setenv(wrap.SIGN, f'"{sys.executable}" -c pass hunter2')
    with pytest.raises(SystemExit, match="did not sign") as raised:
        packed()
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    ("system", "machine", "target"),
    [
        ("darwin", "arm64", "aarch64-apple-darwin"),
        ("darwin", "x86_64", "x86_64-apple-darwin"),
        ("linux", "x86_64", "x86_64-manylinux_2_28"),
        ("win32", "AMD64", None),
    ],
)
def test_wheels_are_picked_for_the_oldest_system_and_not_the_builder(system, machine, target):
    assert build.wheel_platform(system, machine, "2.28") == target


def test_every_test_that_is_said_to_need_linux_exists():
    folder = CHECKOUT / "tests"
    sources = "".join(path.read_text("utf-8") for path in folder.rglob("*.py"))
    assert [name for name in systems.FILES if not (folder / name).exists()] == []
    assert [x for x in (*systems.TESTS, *systems.FIXTURES) if sources.count(f"def {x}(") != 1] == []


@pytest.mark.slow
def test_each_suite_is_part_of_the_next(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTEST_ADDOPTS", raising=False)  # those are for the outer run
    (tmp_path / "pytest.ini").write_text("[pytest]\nmarkers =\n  slow\n  long\n")
    (tmp_path / "test_kinds.py").write_text(
        "import pytest\n"
        "def test_plain(): pass\n"
        "@pytest.mark.slow\ndef test_slow(): pass\n"
        "@pytest.mark.long\ndef test_long(): pass\n"
    )

    def chosen(*flags):
        command = [sys.executable, "-m", "pytest", "--collect-only", "-q", *run.SUITES[flags]]
        lines = subprocess.check_output(command, cwd=tmp_path, text=True).splitlines()
        return [line.partition("::test_")[2] for line in lines if "::" in line]

    assert chosen("--quick") == ["plain"]
    assert chosen() == ["plain", "slow"]
    assert chosen("--all") == ["plain", "slow", "long"]
