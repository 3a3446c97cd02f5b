"""Which Python the terminal and the Jupyter kernels really start."""

import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gpu_wizard.base import BadInput, _, process
from gpu_wizard.base.text import read_user_file
from gpu_wizard.catalog import Catalog
from gpu_wizard.environments import probes
from gpu_wizard.environments.receipt_edits import jupyter_data
from gpu_wizard.model.python import Python
from gpu_wizard.model.results import Confidence, Symptom, Urgency


@dataclass(frozen=True)
class Launcher:
    kernel: str | None  # its name. None for the terminal.
    title: str
    path: str
    python: Python | None  # None if that path does not run

    def starts(self, python: Python) -> bool:
        return bool(self.python and _is_same(self.python.prefix, python.prefix))

    def __str__(self) -> str:
        message = _("The Jupyter kernel “{name}” starts {path}.")
        if self.kernel is None:
            message = _("In a terminal, “{name}” starts {path}.")
        return message.format(name=self.title, path=self.path)


def launchers(python: Python, catalog: Catalog) -> list[Launcher]:
    terminal = [(None, name, path) for name in ("python", "python3") if (path := _on_path(name))]
    found, known = [], {str(python.path): python}
    for kernel, title, path in (*terminal[:1], *_kernels(python)):
        if path not in known:
            with suppress(BadInput):
                known[path] = probes.describe(Path(path), catalog)
        found.append(Launcher(kernel, title, path, known.get(path)))
    if terminal:
        found += _foreign_pip(found[0], python)
    return found


def symptoms(found: list[Launcher], python: Python) -> Iterator[Symptom]:
    """Another Python is only a fault if the student is likely to mistake it for this one."""
    kernels = [one for one in found if one.kernel]
    has_kernel = any(one.starts(python) for one in kernels)
    for one in found:
        if one.kernel is None:
            yield from _of_the_terminal(one, python)
        elif not one.starts(python):
            is_empty = not (one.python and one.python.frameworks)
            words = re.split(r"[\s()]+", f"{one.kernel} {one.title}".lower())
            is_default = one.kernel == "python3" and "ipykernel" in python.versions
            if (is_default or Path(python.prefix).name.lower() in words) and is_empty:
                yield _wrong_interpreter(str(one), "likely", _how_to_add_a_kernel(python))
            elif is_empty and python.frameworks and not has_kernel:
                yield _wrong_interpreter(str(one), "possible", _how_to_add_a_kernel(python))


def _of_the_terminal(terminal: Launcher, python: Python) -> Iterator[Symptom]:
    activated = os.environ.get("VIRTUAL_ENV") or os.environ.get("CONDA_PREFIX")
    if terminal.title == "pip":
        if "pip" in python.versions:  # an environment from uv has none, and is filled by uv
            advice = _("“pip” installs into another Python. Use “python -m pip” instead.")
            yield _wrong_interpreter(str(terminal), "sure", advice)
    elif activated and _is_same(activated, python.prefix) and not terminal.starts(python):
        advice = _(
            "This environment is activated, but another Python comes first on PATH. "
            "Open a new terminal, and activate only this environment."
        )
        yield _wrong_interpreter(str(terminal), "sure", advice)


def _foreign_pip(terminal: Launcher, python: Python) -> Iterator[Launcher]:
    """Where "python" is this environment's, but "pip" is not."""
    pip, prefix = _on_path("pip"), Path(python.prefix)
    is_separate = (prefix / "pyvenv.cfg").exists() or (prefix / "conda-meta").exists()
    if pip and is_separate and terminal.starts(python):
        folders = (prefix, Path(terminal.path).parent)  # the second for pyenv's shims
        if not any(_is_same(above, folder) for above in Path(pip).parents for folder in folders):
            yield Launcher(None, "pip", pip, None)


def _how_to_add_a_kernel(python: Python) -> str:
    return _(
        "Notebooks on that kernel do not use this Python. To add a kernel that does, install "
        "ipykernel here, run “{python} -m ipykernel install --user”, and pick it in the notebook."
    ).format(python=python.path)


def _wrong_interpreter(evidence: str, confidence: Confidence, advice: str) -> Symptom:
    cause, urgency = "wrong-interpreter", Urgency.ASIDE
    return Symptom(cause, evidence, urgency=urgency, confidence=confidence, advice=advice)


def _kernels(python: Python) -> Iterator[tuple[str, str, str]]:
    """In the order of jupyter_core's jupyter_path, for a Jupyter started from this Python."""
    own = Path(python.prefix, "share/jupyter")
    system = ["/usr/local/share/jupyter", "/usr/share/jupyter"] if os.name == "posix" else []
    extra = filter(None, os.environ.get("JUPYTER_PATH", "").split(os.pathsep))
    seen = set[str]()
    for folder in (*map(Path, extra), own, jupyter_data(), *map(Path, system)):
        for file in sorted(folder.glob("kernels/*/kernel.json")):
            name = file.parent.name.lower()
            with suppress(BadInput, ValueError, LookupError, TypeError, RecursionError):
                spec = json.loads(read_user_file(file))
                program = Path(spec["argv"][0])
                if name in seen or not program.name.lower().startswith("python"):
                    continue
                seen.add(name)
                # Jupyter takes a bare "python" to mean its own.
                path = program if program.is_absolute() else python.path
                yield name, str(spec.get("display_name", name)), str(path)


def _on_path(name: str) -> str | None:
    return shutil.which(name, path=process.environment().get("PATH"))


def _is_same(one: str | Path, other: str | Path) -> bool:
    return os.path.normcase(os.path.realpath(one)) == os.path.normcase(os.path.realpath(other))
