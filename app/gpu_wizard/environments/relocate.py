"""Rewrites the old path in an environment that has been moved or copied. It needs no cache."""

import json
import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from gpu_wizard.base import WizardError, _, files, process
from gpu_wizard.base.edits import write_atomically
from gpu_wizard.environments import settings_edits
from gpu_wizard.environments.contents import Contents, names_its_place
from gpu_wizard.model.environment import Environment

# A plain first line, or the lines by which conda, pip and uv start Python through sh.
_SHEBANG = re.compile(rb"\A#!(/bin/sh\n'{3}exec' [^\n]*(\n' '{3})?|[^\n]*)\n")
_LONGEST_SHEBANG = 127  # older kernels cut it there
# A Windows program holds its Python's path where only its maker can find it.
_MAKE_PROGRAMS = """
import os, sys
from importlib import metadata
from pip._vendor.distlib.scripts import ScriptMaker
maker = ScriptMaker(None, os.path.join(sys.prefix, "Scripts"))
maker.clobber, maker.variants = True, {""}
for package in metadata.distributions():
    if (package.read_text("INSTALLER") or "").strip() in ("pip", "uv"):
        for point in package.entry_points:
            if point.group in ("console_scripts", "gui_scripts"):
                maker.make(point.name + " = " + point.value, {"gui": point.group[0] == "g"})
"""


class Move:
    """Replaces a path in each way that it gets spelled. Doing so twice changes nothing more."""

    def __init__(self, old: str, new: str) -> None:
        pairs = list(zip(_spellings(old), _spellings(new), strict=True))
        # Where two spellings of the old one are alike, the plainest is meant.
        self._new = dict(reversed([*pairs, *((text, text) for _old, text in pairs)]))
        longest_first = sorted(self._new, key=len, reverse=True)
        self._pattern = re.compile(rb"(%b)(?![\w.+-])" % b"|".join(map(re.escape, longest_first)))
        self._plain = os.fsencode(old), os.fsencode(new)

    def in_text(self, text: bytes) -> bytes:
        return self._pattern.sub(lambda found: self._new[found[0]], text)

    def in_json(self, text: bytes) -> bytes:
        old, new = (json.dumps(os.fsdecode(path))[1:-1] for path in self._plain)
        return Move(old, new).in_text(text)

    def in_binary(self, data: bytes) -> bytes:
        """conda has padded each string with zeros, up to the length of its placeholder."""

        def replaced(string: re.Match[bytes]) -> bytes:
            text = self.in_text(string[0].rstrip(b"\0"))
            return text.ljust(len(string[0]), b"\0") if len(text) < len(string[0]) else string[0]

        either = b"|".join(map(re.escape, self._plain))
        return re.sub(rb"(%b)[^\0]*\0+" % either, replaced, data)


def relocate(environment: Environment) -> None:
    """The caller notes the new place last, so that an interrupted repair goes on."""
    move = Move(environment.place(), str(environment.prefix))
    contents = Contents(environment.prefix)
    for path, may_be_binary in dict(_with_paths(contents)).items():
        file = Path(contents.at(path))
        if file.is_symlink() or not file.is_file():
            continue
        is_binary = b"\0" in (old := file.read_bytes())
        if is_binary and (environment.windows or not may_be_binary):  # conda has left it alone
            continue
        new = move.in_binary(old) if is_binary else _started_rightly(move.in_text(old), environment)
        if new != old:
            if path.startswith(("bin/", "Scripts/")):
                files.rewrite(file, new)
            else:  # a module needs a new date, or its bytecode would go on naming the old place
                write_atomically(file, new)
            if is_binary and sys.platform == "darwin":  # as conda does, or Apple silicon kills it
                process.run(["/usr/bin/codesign", "--sign", "-", "--force", file])
    if environment.windows:
        made = process.run([environment.python, "-I", "-c", _MAKE_PROGRAMS])
        if not made.ok:
            message = _("The programs in {path} could not be repaired.")
            raise WizardError(
                "step-failed", message.format(path=environment.prefix), "", made.output
            )


def _with_paths(contents: Contents) -> Iterator[tuple[str, bool]]:
    """The files that may hold it, and whether each has room for another path if it is binary."""
    patterns = ["bin/*", "Scripts/*", "*.sh", "*.ps1", "*.bat", "pip.*", "etc/conda/*/*"]
    patterns += [f"{settings_edits.WRITTEN}/*"]
    patterns += [f"{site}/{name}" for site in contents.sites for name in ("*.pth", "__editable__*")]
    for pattern in patterns:
        for file in contents.root.glob(pattern):
            with suppress(OSError):
                if file.stat().st_size < 2**20:
                    yield file.relative_to(contents.root).as_posix(), False
    for package, record in contents.conda_records.items():
        for file in record.get("paths_data", {}).get("paths", ()):
            if file.get("_path") in contents.files_of(package) and names_its_place(file):
                yield file["_path"], True


def _started_rightly(text: bytes, environment: Environment) -> bytes:
    """The new path may have spaces or quotes, which a plain first line cannot hold."""
    head = _SHEBANG.match(text)
    program = head and re.search(rb"/bin/(python[\d.]*)", head[0])
    folder = os.fsencode(environment.prefix / "bin")
    if not (head and program) or not any(one in head[0] for one in _spellings(os.fsdecode(folder))):
        return text
    python = folder + b"/" + program[1]
    rest = head[0][program.end() :].lstrip(b"'\"")
    options = rest.partition(b' "$0"')[0].rstrip()  # such as " -u"
    if b" " in python or len(python + options) + 2 > _LONGEST_SHEBANG:
        return (
            b"#!/bin/sh\n'''exec' \"%b\"%b \"$0\" \"$@\" #'''\n" % (python, options)
            + text[head.end() :]
        )
    return b"#!%b%b\n" % (python, options) + text[head.end() :]


def _spellings(path: str) -> list[bytes]:
    """Plain, as an address, within a shell's quotes, as escape_prefix writes it, and in JSON."""
    address = Path(path).as_uri() if Path(path).is_absolute() else path
    escaped = (path.replace("'", "'\"'\"'"), path.replace("'", "\\'"), path.replace(" ", "\\ "))
    return list(map(os.fsencode, (path, address, *escaped, json.dumps(path)[1:-1])))
