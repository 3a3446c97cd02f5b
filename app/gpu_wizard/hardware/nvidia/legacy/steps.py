"""The old recipes' own steps, other than building TensorFlow."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from gpu_wizard.base import _
from gpu_wizard.base.actions import Action, Check, Command, Exists, Word
from gpu_wizard.engine.step import SimpleStep
from gpu_wizard.environments.stamps import Stamp
from gpu_wizard.model.environment import Environment
from gpu_wizard.model.network import Network


@dataclass(frozen=True, kw_only=True)
class InstallWheelFile(SimpleStep):
    """With the environment's own pip, which understands Python 3.6."""

    kind: str = "install"
    environment: Environment
    package: str
    wheel: Callable[[], Word]
    fetch_dependencies: bool = False
    companions: tuple[str, ...] = ()

    def done_when(self) -> Sequence[Check]:
        is_there = Exists(self.environment.site_packages / self.package)
        return Stamp(self.environment, self.package).check(), is_there

    def actions_on(self, network: Network) -> Iterator[Action]:
        index, options = network.nearest("pypi"), ["--no-index", "--no-deps"]
        variables, downloads = {}, self.fetch_dependencies or bool(self.companions)
        if downloads:
            options = ["--prefer-binary"]
        if downloads and index:  # not as an argument, which other users can see
            variables["PIP_INDEX_URL"] = network.with_password(index)
        pip: list[Word] = [self.environment.python, "-m", "pip", "install", *options]
        failure = _("The Python packages could not be installed.")
        argv = [*pip, self.wheel(), *self.companions]
        yield Command(argv, failure, variables=variables, downloads=downloads)
        yield Stamp(self.environment, self.package).edit()


class LinkLibraries(SimpleStep):
    """Puts links into the package, where macOS finds CUDA's libraries without activation."""

    def is_done(self) -> None:
        """Telling would mean reading every binary, which is all of the work."""
