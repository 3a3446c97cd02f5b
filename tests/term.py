"""A student's term with the stand-in index: the real command line, and real pip beside it."""

import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import msgspec

from gpu_wizard.model.machine import this_system
from tests.conftest import run_command

WINDOWS = sys.platform == "win32"
_DESCRIBE = """
import importlib.metadata as m, json, platform, taichi
found = {d.name.lower(): d.version for d in m.distributions()}
assert found["taichi"] == ".".join(map(str, taichi.__version__))
assert len(found) == len(list(m.distributions())), "a package is there twice"
print(json.dumps(found | {"python": platform.python_version().rpartition(".")[0]}))
"""


class Term:
    def __init__(self, home, index, folder):
        self.home, self.index, self.machine = home, index, Path(folder, "term-machine.json")
        self.machine.write_bytes(msgspec.json.encode(replace(this_system(), gpus=())))

    def options(self):
        source = f"pypi={self.index.url}/simple"
        return ["--home", self.home.root, "--machine", self.machine, "--source", source]

    def run(self, *arguments, **options):
        return run_command(*self.options(), *arguments, **options)

    def must(self, *arguments, **options):
        answer = self.run(*arguments, "--json", **options)
        assert answer.status == 0, answer.err
        return answer.json

    def install(self, *arguments, **options):
        return self.must("install", *arguments, "--yes", **options)

    def prefix(self, name="taichi"):
        return self.home.envs / name

    def python(self, name="taichi"):
        return self.prefix(name) / ("python.exe" if WINDOWS else "bin/python")

    def site(self, name="taichi"):
        return Path(self.code("import sysconfig; print(sysconfig.get_path('purelib'))", name))

    def code(self, code, name="taichi"):
        return output_of(self.python(name), "-c", code)

    def pip(self, *arguments, name="taichi"):
        variables = {"PIP_INDEX_URL": f"{self.index.url}/simple", "PIP_NO_CACHE_DIR": "1"}
        return output_of(self.python(name), "-m", "pip", *arguments, **variables)

    def versions(self, name="taichi"):
        """As that Python sees them, once it has imported Taichi."""
        return json.loads(self.code(_DESCRIBE, name))

    def listed(self, name="taichi", *arguments):
        return self.must("list", *arguments)["environments"][name]

    def backups(self):
        found = (path for path in self.home.backups.rglob("*") if path.is_file())
        return {path.name: path.read_text() for path in found}


def output_of(*argv, **variables):
    variables = os.environ | {"PYTHONUTF8": "1"} | variables
    done = subprocess.run(argv, capture_output=True, encoding="utf-8", env=variables, input="")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


def append(path, line):
    """In place, as ">>" does."""
    with path.open("a") as file:
        file.write(f"{line}\n")


def activated(term, command, name="taichi"):
    return output_of("bash", "-uc", f'. "$1"; {command}', "_", term.prefix(name) / "activate.sh")


def micromamba(term):
    """Fetched as a script would fetch it."""
    script = term.must("script", "taichi")["script"]
    line = next(line for line in script.splitlines() if line.startswith("fetch micromamba"))
    folder = term.home.root.parent
    output_of(
        "sh", "-c", 'curl -fsSL "$1" | tar -xjC "$2" bin/micromamba', "_", line.split()[4], folder
    )
    return folder / "bin/micromamba"
