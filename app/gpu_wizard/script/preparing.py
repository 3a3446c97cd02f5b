"""Finds every file that a script will fetch, with its hash, in the stand-in home."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from gpu_wizard.base import WizardError, _, files
from gpu_wizard.engine.context import Context
from gpu_wizard.engine.step import Stage, Step
from gpu_wizard.environments import conda, downloading, fetch
from gpu_wizard.environments.install import CreateEnvironment
from gpu_wizard.environments.installers import DownloadInstaller
from gpu_wizard.model.environment import step_id
from gpu_wizard.model.home import Home
from gpu_wizard.model.lock import Artifact
from gpu_wizard.model.recipe import Recipe


def steps(planned: Iterable[Step]) -> list[Step]:
    found: list[Step] = []
    hashing, like = _("Find the checksums for {name}"), None
    for step in planned:
        if isinstance(step, fetch.Resolve):
            found.append(step)
        elif isinstance(step, DownloadInstaller):
            title = hashing.format(name=step.installer.name)
            found.append(_HashInstaller(kind="hash", id=step.id, title=title, of=step))
        elif isinstance(step, CreateEnvironment):
            name, like = step.environment.name, step.environment.recipe
            title, needs = hashing.format(name=name), (step_id("resolve", name),)
            found.append(_HashEnvironment(id=f"hash:{name}", title=title, needs=needs, of=step))
    if like:
        title = _("Find the files for {name}").format(name="micromamba")
        found.append(_FindMicromamba(kind="micromamba", title=title, like=like))
    return found


def micromamba(home: Home) -> Artifact:
    artifact = files.load(home.state / "micromamba.json", Artifact)
    assert artifact
    return artifact


@dataclass(frozen=True, kw_only=True)
class _HashEnvironment(Step):
    """Hashes the files whose source gives none, and writes the receipt that the script will."""

    kind: str = "hash"
    of: CreateEnvironment
    stage = Stage.DOWNLOAD

    def run(self, context: Context) -> None:
        environment, lock = self.of.environment, self.of.environment.required_lock()
        if unhashed := [file for file in lock.artifacts if not file.sha256]:
            fetched = downloading.fetch(unhashed, context.cache, context)
            hashed = {file.file_name: file for file in fetched}
            artifacts = tuple(hashed.get(file.file_name, file) for file in lock.artifacts)
            files.save(environment.lock_file, replace(lock, artifacts=artifacts))
        files.save(environment.receipt_file, self.of.receipt())


@dataclass(frozen=True, kw_only=True)
class _HashInstaller(Step):
    """A vendor that cannot be reached from here may well be from where the script runs."""

    of: DownloadInstaller
    stage = Stage.DOWNLOAD

    def run(self, context: Context) -> None:
        try:
            artifact = self.of.locate(context)
            files.save(self.of.installer.record, artifact)
            if not artifact.sha256:
                replace(self.of, locate=lambda _context: artifact).run(context)
        except WizardError as error:
            message = _("Whoever runs the script will need to do the step “{title}” by hand.")
            context.notify(f"{error.problem.message} {message.format(title=self.of.title)}")


@dataclass(frozen=True, kw_only=True)
class _FindMicromamba(Step):
    """It does for a script what rattler does for the wizard."""

    like: Recipe
    stage = Stage.DOWNLOAD

    def run(self, context: Context) -> None:
        packages = conda.resolve(replace(self.like, conda=("micromamba",)), context)
        found = next(file for file in packages if file.package == "micromamba")
        if not (found.sha256 and found.file_name.endswith(".tar.bz2")):  # all that tar can open
            message = _("{file} cannot be unpacked safely.").format(file=found.file_name)
            raise WizardError("bad-archive", message)
        files.save(context.home.state / "micromamba.json", found)
