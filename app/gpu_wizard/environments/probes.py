"""Asks a student's Python about itself, with the probe that also proves its frameworks."""

from pathlib import Path

import msgspec

from gpu_wizard.base import BadInput, _, child, files, process, resource
from gpu_wizard.catalog import Catalog
from gpu_wizard.model.python import Python


def command(python: Path, *arguments: str) -> list[str]:
    return [str(python), str(resource("probes", "probe.py")), *arguments]


def describe(path: Path, catalog: Catalog) -> Python:
    """Refuses a path that is no working Python."""
    answer: child.Message = {}
    names = (name for name, framework in catalog.frameworks.items() if framework.importable)
    argv = command(path, "--describe", *names)
    result = process.run(argv, timeout_s=60, on_stdout=child.replies_to(answer.update))
    if not answer:
        message = _("{python} could not be run as Python 3.").format(python=path)
        raise BadInput(message, result.output.rpartition("\n")[2])
    return msgspec.convert(answer | {"path": path}, Python, dec_hook=lambda _kind, value: value)


def interpreter(path: Path) -> Path:
    """Takes an environment's folder as well as its interpreter. A venv's link stays a link."""
    path = files.expanded(path).absolute()
    inside = (path / name for name in ("bin/python", "python.exe", "Scripts/python.exe"))
    return next(filter(Path.exists, inside), path)
