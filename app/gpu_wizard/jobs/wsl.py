"""WSL: set up Ubuntu inside Windows, and run this same program there with the Linux plan."""

import json
import re
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

import gpu_wizard
from gpu_wizard.base import Problem, WizardError, _, files, i18n, resource
from gpu_wizard.base.actions import Action, Call, Command
from gpu_wizard.base.edits import write_atomically
from gpu_wizard.catalog import PlanInputs
from gpu_wizard.engine.context import Context
from gpu_wizard.engine.step import Stage, Step
from gpu_wizard.environments import wheels
from gpu_wizard.environments.fetch import interpreter_for_uv
from gpu_wizard.jobs import wsl_network, wsl_ubuntu
from gpu_wizard.jobs.wsl_ubuntu import DISTRIBUTION, INSIDE
from gpu_wizard.model.choice import Selection
from gpu_wizard.model.environment import step_id
from gpu_wizard.model.home import SCRIPT_TEMP, Home
from gpu_wizard.model.network import Network
from gpu_wizard.model.results import ProbeResult
from gpu_wizard.model.spec import Request, Spec

PYTHON, PLATFORM = "3.12", "x86_64-manylinux_2_39"  # of that Ubuntu
SCRIPT = SCRIPT_TEMP / "in-wsl.sh"  # an exported script gives Ubuntu a script of its own

_PROFILE, _CATALOG = "spec.toml", "catalog.toml"
_REQUIREMENTS, _PINS = "requirements.txt", "constraints.txt"  # a profile's only way to give pins
_WINDOW_ONLY = re.compile("PySide6|pyqtgraph|.*extra ==", re.IGNORECASE)


def steps(inputs: PlanInputs, after: Sequence[str]) -> Iterator[Step]:
    selections = [chosen for chosen in inputs.choice.selections if chosen.in_wsl]
    if selections:
        yield PrepareCopy(kind="download", id="download:wsl", title=_("Prepare the wizard for WSL"))
        yield from wsl_ubuntu.steps(inputs.home)
    for chosen in selections:
        yield InstallInWsl(
            kind="verify",
            id=step_id("verify", _place(chosen, inputs)),
            title=_("Install and test {name} inside WSL").format(name=chosen.title),
            needs=("download:wsl", "wsl", *after),
            inputs=inputs,
            selection=chosen,
        )


def _place(chosen: Selection, inputs: PlanInputs) -> str:
    is_first = chosen == inputs.choice[chosen.environment]
    return chosen.environment if is_first else f"{chosen.environment}/{chosen.framework}"


def _copy_folder(home: Home) -> Path:
    return home.cache / "wsl"


@dataclass(frozen=True, kw_only=True)
class PrepareCopy(Step):
    """Gathers the program with its Linux libraries, for Ubuntu's own Python to run."""

    stage = Stage.DOWNLOAD

    def run(self, context: Context) -> None:
        folder = _copy_folder(context.home)
        files.remove(folder)
        required = metadata.requires("gpu-wizard") or ()
        needed = [line for line in required if not _WINDOW_ONLY.match(line)]
        argv = wheels.uv(
            *("install", "--python", interpreter_for_uv(context), "--target", folder),
            *("--python-version", PYTHON, "--python-platform", PLATFORM),
            *("--only-binary", ":all:", "--system-certs"),
            *wheels.index_options(context.network.nearest("pypi")),
            *needed,
        )
        wheels.run_uv(argv, _("The Python packages could not be installed."), context)
        package = folder / "gpu_wizard"
        unwanted = shutil.ignore_patterns("__pycache__", "resources")
        shutil.copytree(Path(gpu_wizard.__file__).parent, package, ignore=unwanted)
        shutil.copytree(resource(), package / "resources")

    def script(self, network: Network) -> Iterator[Action]:
        yield Call("say", [_("A separate script will be used inside WSL.")])


@dataclass(frozen=True, kw_only=True)
class InstallInWsl(Step):
    inputs: PlanInputs
    selection: Selection
    stage = Stage.VERIFY  # the run inside ends with its own proof

    @property
    def spec(self) -> Spec:
        """What to ask for inside."""
        chosen, outer = self.selection, self.inputs.spec
        version = self.inputs.build(chosen.environment, chosen.framework).version
        requests = (Request(chosen.framework, version, environment=chosen.environment),)
        return Spec(
            requests, outer.python, jupyter=outer.jupyter, packages=outer.packages, pins=outer.pins
        )

    def commands(self) -> list[list[str]]:
        inside = ["python3", "-m", "gpu_wizard", "install", str(self.spec.requests[0])]
        inside += ["--yes", "--json", "--profile", _PROFILE]
        if self.inputs.catalog.file:
            inside += ["--catalog", _CATALOG]
        folder = str(_copy_folder(self.inputs.home))
        return [[*INSIDE, "--cd", folder, "--exec", *inside, "--lang", i18n.language()]]

    def profile(self) -> str:
        """The rest of the spec, as a course profile. These JSON values are TOML too."""
        spec = self.spec
        values = {"python": spec.python, "packages": spec.packages, "jupyter": spec.jupyter}
        if self.selection.environment != self.selection.framework:
            values["environment"] = self.selection.environment
        if spec.pins:
            values["requirements"] = _REQUIREMENTS
        given = {"frameworks": [str(spec.requests[0])], **values}
        return "".join(f"{key} = {json.dumps(value)}\n" for key, value in given.items() if value)

    def script(self, network: Network) -> Iterator[Action]:
        yield Command([*INSIDE, "--cd", SCRIPT.parent, "--exec", "bash", SCRIPT.name])

    def run(self, context: Context) -> None:
        chosen, catalog, folder = self.selection, self.inputs.catalog, _copy_folder(context.home)
        write_atomically(folder / _PROFILE, self.profile())
        write_atomically(folder / _REQUIREMENTS, f"-c {_PINS}\n")
        write_atomically(folder / _PINS, "\n".join(self.spec.pins))
        if catalog.file:
            shutil.copyfile(catalog.file, folder / _CATALOG)
        argv, variables = self.commands()[0], wsl_network.variables(context)
        result = wsl_ubuntu.run(argv, context, variables=variables, on_stdout=lambda _line: None)
        try:
            answer = json.loads(result.stdout)
        except ValueError:
            answer = {}
        problems = [answer.get("error"), *(step["problem"] for step in answer.get("steps", ()))]
        if problem := next(filter(None, problems), None):
            raise WizardError.of(Problem(**problem))
        if not result.ok:
            message = _("The wizard could not run inside WSL.")
            raise WizardError("wsl-failed", message, details=result.output)
        proven = answer["verification"]["frameworks"][chosen.framework]
        if proven["device"] != chosen.device:
            remedy = _("Run “wsl --update” in Windows, then retry.")
            raise WizardError("wsl-libcuda", _("WSL cannot find the graphics card."), remedy)
        python = answer["environments"][chosen.environment]["python"]
        if python.startswith("/root/"):  # Ubuntu makes its ordinary user when it is first opened
            message = _(
                "In WSL, this was installed for the user “root”. To use it, open Ubuntu with: "
                "{command}"
            )
            context.notify(message.format(command=f"wsl -d {DISTRIBUTION} -u root"))
        found = ProbeResult(
            framework=chosen.framework,
            title=catalog.frameworks[chosen.framework].title,
            device=chosen.device,
            step_id=self.id,
            version=proven["version"],
            where=f"WSL {DISTRIBUTION}: {python}",
        )
        context.report_result(chosen.framework, found)
