"""Builds a wheel from source in an environment's own Python, which runs the package's code.

There is no isolation, since an extension must be compiled against the installed framework. The
build's tools lie in a scratch folder, so that they cannot disturb the project's own versions.
"""

import os
import re
import shutil
import warnings
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name

from gpu_wizard.base import WizardError, _, resource
from gpu_wizard.base.requirements import valid
from gpu_wizard.base.text import parse_toml, read_or_empty
from gpu_wizard.engine.context import Context, is_unsolvable
from gpu_wizard.engine.events import Progress
from gpu_wizard.environments import part_records, wheels
from gpu_wizard.environments.changing import needs
from gpu_wizard.environments.contents import Contents
from gpu_wizard.environments.fallback import from_any_address
from gpu_wizard.model.environment import Environment
from gpu_wizard.model.project import Part

_USUAL_BACKEND = "setuptools.build_meta:__legacy__"
_FOR_OLD_SCRIPTS = "setuptools<70"  # they count on pkg_resources, and on lax checks
# The last with pkg_resources. It prefers an installed "packaging" to its own, however old.
_FOR_NEWER_SCRIPTS = ("setuptools<81", "packaging>=24.2; python_version >= '3.8'")
_VERSION_VARIABLES = ("SETUPTOOLS_SCM_PRETEND_VERSION", "PBR_VERSION", "PDM_BUILD_SCM_VERSION")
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
        from pyproject_hooks import BackendUnavailable, HookMissing

        # They are for the package's authors, and would land in our own terminal.
        warnings.simplefilter("ignore", pyproject_hooks.BuildBackendWarning)
        system = self._settings.get("build-system", {})
        backend = str(system.get("build-backend", _USUAL_BACKEND))
        self._add_tools(self._first_tools(backend))
        if not self.environment.windows:
            self._tools.mkdir(exist_ok=True)
            shutil.copy(resource("probes", "escape_flags.py"), self._tools / "sitecustomize.py")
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
        except (BackendUnavailable, HookMissing, ValueError) as error:  # or a backend-path outside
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

    @cached_property
    def _present(self) -> dict[str, str]:
        versions = needs.versions_in(Contents(self.environment.prefix))
        return {name: versions[name] for name in versions.keys() - {"setuptools", "wheel"}}

    @cached_property
    def _never_tools(self) -> set[str]:
        """The build must see the very ones that its result will run with."""
        shared = {"numpy", *part_records.packages(self.environment)}
        return {self.environment.framework, *shared.intersection(self._present)}

    def _first_tools(self, backend: str) -> list[str]:
        tools = list(self.part.tools)
        if "setuptools" in backend:
            tools += _FOR_NEWER_SCRIPTS if "project" in self._settings else [_FOR_OLD_SCRIPTS]
            tools.append("wheel")
        if self.part.compiles != "nothing":
            tools.append("ninja")
            if "Cython" in read_or_empty(self.source / "setup.py"):
                tools.append("cython")
                if "build-system" not in self._settings and "cython" not in self._present:
                    tools.append("cython<3; python_version < '3.13'")
        return tools

    def _add_tools(self, lines: Iterable[str]) -> None:
        """What the environment has is used as it is, if it will do."""
        settled = {*self._never_tools, "oldest-supported-numpy"}
        records = self._tools.glob("*.dist-info")
        settled |= {canonicalize_name(record.name.partition("-")[0]) for record in records}
        by_name = (one for one in valid(lines) if not one.url)  # a package may name any address
        unmet = (one for one in by_name if not needs.is_met(one, self._present))
        wanted = [one for one in unmet if one.name not in settled]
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
        listing, excluded = self.scratch / "tools.txt", self.scratch / "excluded.txt"
        listing.write_text("\n".join(lines), "utf-8")
        excluded.write_text("\n".join(self._never_tools), "utf-8")
        places = ("--python", self.environment.python, "--target", self._tools)
        options = ("--only-binary", ":all:", "--system-certs", *wheels.index_options(address))
        lists = ("--requirements", listing, "--excludes", excluded.as_uri())  # it splits at spaces
        argv = wheels.uv("install", *places, *lists, *options)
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
        if not self._knows_its_version():
            own |= dict.fromkeys(_VERSION_VARIABLES, self.part.version or "0.0.0")
        return {
            **self.context.network.variables(),
            **own,
            **self.variables,
            **dict(self.part.variables),
        }

    def _knows_its_version(self) -> bool:
        """Many ask git for it. We fetch no tags, and a downloaded ZIP has no history at all."""
        has_history = any((one / ".git").exists() for one in (self.source, *self.source.parents))
        can_ask = self.part.kind == "folder" and has_history and shutil.which("git")
        return bool(can_ask) or (self.source / "PKG-INFO").exists()


def jobs_for(job_bytes: int) -> int:
    """As many compilers as the free memory holds."""
    import psutil

    return max(1, min(os.cpu_count() or 1, psutil.virtual_memory().available // job_bytes))
