"""Builds a wheel from source in an environment's own Python, which runs the package's code.

There is no isolation, since an extension must be compiled against the installed framework. The
build's tools lie in a scratch folder, so that they cannot disturb the project's own versions.
"""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from gpu_wizard.base import WizardError, _
from gpu_wizard.base.text import parse_toml, read_or_empty
from gpu_wizard.engine.context import Context, is_unsolvable
from gpu_wizard.engine.events import Progress
from gpu_wizard.environments import wheels
from gpu_wizard.environments.contents import Contents
from gpu_wizard.environments.fallback import from_any_address
from gpu_wizard.model.environment import Environment
from gpu_wizard.model.project import Part

_USUAL_BACKEND = "setuptools.build_meta:__legacy__"
_FOR_OLD_SCRIPTS = "setuptools<70"  # they count on pkg_resources, and on lax checks
_NINJA_STEP = re.compile(r"\[(\d+)/([1-9]\d*)\]")


@dataclass(frozen=True)
class Building:
    part: Part
    source: Path
    scratch: Path
    environment: Environment
    variables: Mapping[str, str]  # for this computer's cards
    context: Context

    def wheel(self) -> Path:
        import pyproject_hooks

        system = self._settings.get("build-system", {})
        backend = str(system.get("build-backend", _USUAL_BACKEND))
        self._add_tools(self._first_tools(backend))
        editable = self.part.editable
        # "compat" puts the whole folder on the path, as "pip install -e" did for older projects.
        options = {"editable_mode": "compat"} if editable and "setuptools" in backend else None
        try:
            hooks = pyproject_hooks.BuildBackendHookCaller(
                str(self.source),
                backend,
                system.get("backend-path"),
                runner=self._run,
                python_executable=str(self.environment.python),
            )
            if editable:
                self._add_tools(hooks.get_requires_for_build_editable(options))
                return self.scratch / hooks.build_editable(str(self.scratch), options)
            self._add_tools(hooks.get_requires_for_build_wheel())
            return self.scratch / hooks.build_wheel(str(self.scratch))
        except (pyproject_hooks.BackendUnavailable, pyproject_hooks.HookMissing) as error:
            raise WizardError("step-failed", self._failure, details=repr(error)) from None

    @property
    def _failure(self) -> str:
        return _("{name} could not be built.").format(name=self.part.name)

    @property
    def _tools(self) -> Path:
        return self.scratch / "tools"

    @cached_property
    def _settings(self) -> dict[str, Any]:
        with suppress(ValueError):
            return parse_toml(read_or_empty(self.source / "pyproject.toml"))
        return {}

    def _first_tools(self, backend: str) -> list[str]:
        tools = list(self.part.tools)
        if "setuptools" in backend:
            tools += ["wheel", "setuptools" if "project" in self._settings else _FOR_OLD_SCRIPTS]
        if self.part.compiles != "nothing":
            tools.append("ninja")
            if "Cython" in read_or_empty(self.source / "setup.py"):
                tools.append("cython" if "build-system" in self._settings else "cython<3")
        return tools

    def _add_tools(self, lines: Iterable[str]) -> None:
        """What the environment has is used as it is, the framework and NumPy above all."""
        present = {one.name for one in Contents(self.environment.prefix).distributions}
        present -= {"setuptools", "wheel"}
        present |= {"oldest-supported-numpy", self.environment.framework}
        records = self._tools.glob("*.dist-info")
        present |= {canonicalize_name(record.name.partition("-")[0]) for record in records}
        wanted = [one for one in _parsed(lines) if canonicalize_name(one.name) not in present]
        if not wanted:
            return
        try:
            from_any_address("pypi", partial(self._install, list(map(str, wanted))), self.context)
        except WizardError as error:
            if not is_unsolvable(error.problem):
                raise
            # Its own wishes contradict ours, or name versions that this Python cannot have.
            names = [one.name for one in wanted]
            from_any_address("pypi", partial(self._install, names), self.context)

    def _install(self, lines: Iterable[str], address: str) -> None:
        listing = self.scratch / "tools.txt"
        listing.write_text("\n".join(lines), "utf-8")
        places = ("--python", self.environment.python, "--target", self._tools)
        options = ("--only-binary", ":all:", "--system-certs", *wheels.index_options(address))
        argv = wheels.uv("install", *places, "--requirements", listing, *options)
        wheels.run_uv(argv, _("The tools for building it could not be installed."), self.context)

    def _run(
        self,
        cmd: Sequence[str],
        cwd: str | None = None,
        extra_environ: Mapping[str, str] | None = None,
    ) -> None:
        def on_line(line: str) -> None:
            self.context.log(line)
            if found := _NINJA_STEP.match(line):
                self.context.emit(Progress(self.context.step_id, int(found[1]) / int(found[2])))

        variables = {**self._variables(), **(extra_environ or {})}
        self.context.run(
            cmd, self._failure, variables=variables, cwd=self.source, on_stdout=on_line
        )

    def _variables(self) -> dict[str, str]:
        # These settings keep setuptools from leaving its work files in the student's folder.
        settings, work = self.scratch / "setup.cfg", str(self.scratch).replace("%", "%%")
        settings.write_text(
            f"[build]\nbuild_base={work}/build\n[egg_info]\negg_base={work}\n", "utf-8"
        )
        jobs = str(jobs_for(self.part.job_bytes))
        own = {
            "PYTHONPATH": str(self._tools),
            "PATH": os.pathsep.join([str(self._tools / "bin"), os.environ.get("PATH", "")]),
            "PYTHONDONTWRITEBYTECODE": "1",
            "PYTHONUNBUFFERED": "1",
            "DIST_EXTRA_CONFIG": str(settings),
            "MAX_JOBS": jobs,
            "CMAKE_BUILD_PARALLEL_LEVEL": jobs,
            "NVCC_THREADS": "1",
        }
        if self.part.kind == "git":  # fetched without its tags
            own["SETUPTOOLS_SCM_PRETEND_VERSION"] = self.part.version or "0"
        return {
            **self.context.network.variables(),
            **own,
            **self.variables,
            **dict(self.part.variables),
        }


def jobs_for(job_bytes: int) -> int:
    """As many compilers as the free memory holds."""
    import psutil

    return max(1, min(os.cpu_count() or 1, psutil.virtual_memory().available // job_bytes))


def _parsed(lines: Iterable[str]) -> Iterable[Requirement]:
    """A package's text can be no option and no address."""
    for line in lines:
        with suppress(InvalidRequirement):
            if not (requirement := Requirement(line)).url:
                yield requirement
