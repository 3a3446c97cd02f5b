"""Finds every file that a script will fetch, with its hash, in the stand-in home."""

from dataclasses import dataclass, replace

from gpu_wizard.base import files
from gpu_wizard.base.errors import WizardError
from gpu_wizard.base.i18n import _
from gpu_wizard.download.transfer import Downloader
from gpu_wizard.engine.context import Context
from gpu_wizard.engine.events import Stage
from gpu_wizard.engine.step import Step
from gpu_wizard.environments import conda, fetch
from gpu_wizard.environments.install import CreateEnvironment
from gpu_wizard.environments.installers import DownloadInstaller, Installer
from gpu_wizard.jobs.job import Job
from gpu_wizard.model.environment import Environment
from gpu_wizard.model.home import Home
from gpu_wizard.model.lock import Artifact
from gpu_wizard.model.recipe import Recipe


def preparation(job: Job) -> list[Step]:
    steps: list[Step] = [x for x in job.run.steps.values() if isinstance(x, fetch.Resolve)]
    creations = [x for x in job.run.steps.values() if isinstance(x, CreateEnvironment)]
    for each in creations:
        name = each.environment.name
        title = _("Find the hashes for {name}").format(name=name)
        steps.append(
            _HashEnvironment(id=f"settle:{name}", title=title, needs=(f"resolve:{name}",), of=each)
        )
    for step in job.run.steps.values():
        if isinstance(step, DownloadInstaller):
            title = _("Find the hashes for {name}").format(name=step.installer.name)
            steps.append(_HashInstaller(id=step.id, title=title, of=step))
    if creations:
        title = _("Find the files for {name}").format(name="micromamba")
        steps.append(_FindMicromamba(id="micromamba", title=title, beside=creations[0].environment))
    return steps


def installer_file(installer: Installer) -> Artifact | None:
    """None if it could not be looked up, and without a hash if it could not be downloaded."""
    return files.load(installer.record, Artifact)


def micromamba(home: Home) -> Artifact:
    artifact = files.load(home.state / "micromamba.json", Artifact)
    assert artifact
    return artifact


@dataclass(frozen=True, kw_only=True)
class _HashEnvironment(Step):
    """Hashes the files whose source gives none, and writes the receipt that the script will."""

    of: CreateEnvironment
    stage = Stage.DOWNLOAD

    def run(self, context: Context) -> None:
        environment, build, lock = self.of.environment, self.of.build, self.of.environment.lock()
        assert lock
        if unhashed := [each for each in lock.artifacts if not each.sha256]:
            downloader = Downloader(context.cache, unhashed, context.network)
            fetch.download(downloader, context)
            hashed = {x.artifact.file_name: x.artifact for x in downloader.transfers}
            artifacts = tuple(hashed.get(each.file_name, each) for each in lock.artifacts)
            files.save(environment.lock_file, replace(lock, artifacts=artifacts))
        environment.note(
            version=build.version,
            device=build.device,
            cuda=build.cuda,
            conda=tuple(sorted(each.package for each in lock.of_kind("conda"))),
            wheels=tuple(each.package for each in lock.of_kind("wheel")),
        )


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
            message = _("The script leaves the step “{title}” to whoever runs it.")
            context.notify(f"{error.problem.message} {message.format(title=self.of.title)}")


@dataclass(frozen=True, kw_only=True)
class _FindMicromamba(Step):
    """It does for a script what rattler does for the wizard."""

    beside: Environment
    stage = Stage.DOWNLOAD

    def run(self, context: Context) -> None:
        like = self.beside.recipe
        recipe = Recipe(
            platform=like.platform,
            system_version=like.system_version,
            python=like.python,
            conda=("micromamba",),
        )
        found = next(x for x in conda.resolve(recipe, context) if x.package == "micromamba")
        if not (found.sha256 and found.file_name.endswith(".tar.bz2")):  # all that tar can open
            message = _("{file} cannot be unpacked safely.").format(file=found.file_name)
            raise WizardError("bad-archive", message)
        files.save(context.home.state / "micromamba.json", found)
