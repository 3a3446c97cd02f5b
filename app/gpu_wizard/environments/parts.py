"""The step that installs one of a project's parts: it fetches it, builds it, and puts it in."""

import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlsplit

from packaging.utils import canonicalize_name

from gpu_wizard.base import WizardError, _, files
from gpu_wizard.download.routes import pypi_path
from gpu_wizard.download.transfer import Downloader
from gpu_wizard.engine.context import Context
from gpu_wizard.engine.events import Progress
from gpu_wizard.engine.step import Step
from gpu_wizard.environments import part_records, private_files, source_trees, wheels
from gpu_wizard.environments.building import Building
from gpu_wizard.environments.contents import Contents
from gpu_wizard.model.environment import Environment
from gpu_wizard.model.lock import Artifact
from gpu_wizard.model.project import Built, Part

_CLONE_TIMEOUT_S = 3600


@dataclass(frozen=True, kw_only=True)
class InstallPart(Step):
    kind: str = "build"
    environment: Environment
    part: Part
    variables: Mapping[str, str] = field(default_factory=dict, hash=False)

    @property
    def _cards(self) -> str:
        return part_records.digest(*sorted(self.variables.items()))[:8]

    def is_done(self) -> bool:
        built = part_records.held(self.part, self.environment)
        return bool(built and built.cards == self._cards and part_records.is_as_built(built))

    def run(self, context: Context) -> None:
        part, environment, earlier = self.part, self.environment, self._compiled()
        fingerprint = part_records.fingerprint(part, environment)
        wheel = self._file(context) if part.kind == "wheel" else self._built(fingerprint, context)
        package = canonicalize_name(wheel.name.partition("-")[0])
        # Noted first, so that it is never taken for one of the student's own.
        part_records.note(part, Built(package, ""), environment)
        argv = wheels.uv("install", "--python", environment.python, wheel.as_uri(), *wheels.OFFLINE)
        wheels.run_uv(argv, _("{name} could not be installed.").format(name=package), context)
        contents = Contents(environment.prefix)
        new = (one for one in contents.wheels if one.name == package)
        private_files.separate(contents, new, context.cancel)
        compiled = dict(self._compiled().items() - earlier.items())
        part_records.note(part, Built(package, fingerprint, self._cards, compiled), environment)

    def _compiled(self) -> dict[str, int]:
        """An editable build leaves its compiled modules in the project's folder."""
        if not self.part.editable or self.part.compiles == "nothing":
            return {}
        return part_records.times_of(source_trees.compiled_in(Path(self.part.where)))

    def _built(self, fingerprint: str, context: Context) -> Path:
        """It is kept in the cache, since a change that is taken back must not cost an hour."""
        kept = context.home.files / f"built-{fingerprint[:16]}{self._cards}"
        is_reusable = not (self.part.editable or context.forced)  # that compiles into the folder
        if is_reusable and (wheel := next(kept.glob("*.whl"), None)):
            return wheel
        scratch = context.home.temp / "build"
        files.remove(scratch)
        scratch.mkdir(parents=True)
        try:
            tree = self._source(scratch / "source", context)
            source = source_trees.within(tree, self.part.subdirectory)
            building = Building(
                self.part, source, scratch, self.environment, self.variables, context
            )
            wheel = building.wheel()
            files.remove(kept)
            files.link_or_copy(wheel, kept / wheel.name)
            return kept / wheel.name
        finally:
            files.remove(scratch)

    def _source(self, folder: Path, context: Context) -> Path:
        part = self.part
        if part.kind == "archive":
            return source_trees.unpack(self._file(context), folder)
        if part.script:  # build tools know only setup.py
            shutil.copytree(self._existing(), folder, symlinks=True)
            files.remove(folder / "setup.py")
            shutil.copy(folder / part.script, folder / "setup.py")
            return folder
        if part.kind == "folder":
            return self._existing()
        context.log(f"{part.where} {part.digest}")
        source_trees.clone(
            part.where,
            part.digest,
            folder,
            context.network,
            context.cancel,
            submodules=True,
            timeout_s=_CLONE_TIMEOUT_S,
        )
        return folder

    def _existing(self) -> Path:
        if not (path := Path(self.part.where)).exists():
            message = _("{path} is no longer there.").format(path=path)
            raise WizardError(
                "project-moved", message, _("Set the project up again from its new place.")
            )
        return path

    def _file(self, context: Context) -> Path:
        part, address = self.part, urlsplit(self.part.where)
        if address.scheme not in ("http", "https"):
            return self._existing()
        name = re.sub(
            r"[^\w.+!-]|^\W", "_", unquote(address.path).rpartition("/")[2], flags=re.ASCII
        )
        on_pypi = part.origin == "pypi"
        artifact = Artifact(
            kind="wheel",
            package="part",
            version="0",
            file_name=name or "source",
            url=part.where,
            source="pypi" if on_pypi else "",
            path=pypi_path(part.where) if on_pypi else "",
            size_bytes=part.size_bytes,
            sha256=part.digest or None,
        )
        downloader = Downloader(context.cache, [artifact], context.network)
        transfer, before = downloader.transfers[0], context.tally.downloaded_bytes

        def on_progress() -> None:
            context.tally.downloaded_bytes = before + transfer.fetched_bytes
            if (size := transfer.artifact.size_bytes) and part.kind == "wheel":
                context.emit(Progress(self.id, transfer.held_bytes / size))

        downloader.run(context.cancel, on_progress)
        return context.cache.path(downloader.artifacts[0])
