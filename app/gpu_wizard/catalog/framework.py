"""The interface behind which a framework keeps all that is particular to it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from gpu_wizard.base.requirements import whole_series
from gpu_wizard.model.activation import Activation
from gpu_wizard.model.build import Build
from gpu_wizard.model.choice import Reason
from gpu_wizard.model.recipe import Archives, Listing, Recipe
from gpu_wizard.model.results import Remedy, Symptom
from gpu_wizard.model.spec import Spec

if TYPE_CHECKING:
    from gpu_wizard.catalog.inputs import CheckSubject, PlanInputs, Situation
    from gpu_wizard.catalog.releases import Release
    from gpu_wizard.engine.step import Step
    from gpu_wizard.model.environment import Environment
    from gpu_wizard.model.python import Python

ArchivePart = tuple[str, str, str, Any]  # name, version, path under the source, and its entry


@dataclass(frozen=True)
class Reader:
    """How to learn one of a framework's releases from its wheels."""

    projects: tuple[str, ...]  # on PyPI, whose versions are the framework's
    read: Callable[[Release], Iterable[Build]]  # gives each build for one platform


class Framework(ABC):
    """It needs a name, a title, a summary and a recipe. All else has a default."""

    name: str
    title: str
    summary: str
    aliases: tuple[str, ...] = ()  # in lower case, without spaces or punctuation
    importable = True  # a Python package, so that extras and a Jupyter kernel go with it
    needs_wsl = False  # on Windows, its current releases use the GPU only there
    serves_others = False  # chosen after the other frameworks, and installed before them
    system_wide = False  # it can also be installed for the whole system
    packable = True
    is_also_a_package = False  # beside other frameworks, a list may name it as an ordinary one
    not_in_pack = ""  # a sentence on what still needs the network
    deepest_path = 100  # of a file inside the environment, for Windows' limit
    tools: tuple[str, ...] = ()  # conda packages that come with it, but that a pack may lack
    probe_files: tuple[str, ...] = ()  # resources that its probe reads
    also_proves: tuple[str, ...] = ()  # other frameworks that come with it
    companions: tuple[str, ...] = ()  # optional packages that must match its release
    extras_for = ""  # a project gets a build's extras only if it uses this package
    parts = ""  # a pattern for the other packages that belong to its builds
    loaded_late: tuple[str, ...] = ()  # its modules that can fail although its test passes
    watched: tuple[str, ...] = ()  # dotted names to look for in a project's code
    reader: Reader | None = None  # for `refresh`
    harmful_variables: ClassVar[Mapping[str, str]] = {}  # a pattern for each one's bad values

    def label(self, build: Build | None) -> str:
        return f"{self.title} {build.version}" if build else self.title

    # Choosing

    @abstractmethod
    def recipe(self, build: Build, situation: Situation) -> Recipe:
        """Its own packages. Python, the platform and the build's pins are added to them."""

    def is_complete(self, build: Build) -> bool:
        """Whether a build from a user's file has the optional fields that `recipe` reads."""
        return True

    def companions_at(self, version: str, build: Build) -> tuple[str, ...]:
        """For an earlier patch than the build's. The resolver finds the patch that names it."""
        return tuple(map(whole_series, build.companions))

    def obstacles(self, build: Build, situation: Situation) -> Iterable[str]:
        return ()

    def can_share(self, build: Build, other: Framework, other_build: Build) -> bool:
        """Whether both fit into one environment. Their vendor and their Pythons have a say too."""
        return self.importable or other.importable  # two programs would share one bin/

    def preference(self, build: Build, situation: Situation) -> tuple[int, ...]:
        """Outranks the version. Larger is better."""
        return ()

    def why_this_release(self, build: Build, situation: Situation) -> str | None:
        """Said in place of why no newer one was chosen."""
        return None

    def notes(self, build: Build, situation: Situation) -> Iterable[Reason]:
        return ()

    # Projects

    def extension_words(self, build: Build) -> dict[str, str]:
        """Fill the blanks in the addresses of wheels that were compiled for this build."""
        return {}

    def project_warnings(
        self, build: Build, written_for: str, uses: Collection[str]
    ) -> Iterable[str]:
        """For code that was written for another release. `uses` are those of `watched` in it."""
        return ()

    # Installing

    def archive_parts(
        self, manifest: Any, wanted: Archives, platform: str
    ) -> Iterable[ArchivePart]:
        """Reads the manifest that its recipe's `archives` name."""
        return ()

    def from_conda(self, build: Build) -> tuple[str, ...]:
        """What its conda packages stand in for, as PyPI's requirements."""
        return ()

    def activation(self, environment: Environment, build: Build) -> Activation:
        return Activation()

    def shell_variables(self, environment: Environment, build: Build, spec: Spec) -> Activation:
        """What to set in every terminal, if the user asks for that."""
        return Activation(paths={"PATH": environment.program_folders})

    def sample(self, device: str) -> str:
        """A command to try in a terminal of any system, which shows it at work on that device."""
        return ""

    def steps(self, environment: Environment, inputs: PlanInputs, after: str) -> Iterable[Step]:
        """More to do once the step `after` has configured it. The last makes it ready."""
        return ()

    # The doctor

    def device_in(self, python: Python, best: str) -> str:
        """Where to test it in a student's own Python, given the best that the machine allows."""
        return best

    def checks(self, subject: CheckSubject) -> Iterable[Symptom]:
        return ()

    def remedy(self, cause: str, subject: CheckSubject) -> Remedy | None:
        """For a cause that its failed probe shows. None leaves it to the usual cure."""
        return None

    def pages_for(self, package: str, version: str) -> tuple[Listing, ...]:
        """Where an installed build of one of its packages came from, if not from PyPI."""
        return ()
