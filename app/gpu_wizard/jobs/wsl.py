"""WSL: set up Ubuntu inside Windows, and run this same program there with the Linux plan."""

import json
import re
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

import gpu_wizard
from gpu_wizard.base import Problem, WizardError, _, files, i18n, process, resource
from gpu_wizard.base.actions import Action, Call, Command, Prints, Unless
from gpu_wizard.base.edits import write_atomically
from gpu_wizard.catalog import PlanInputs
from gpu_wizard.engine.context import Context
from gpu_wizard.engine.elevation import declined
from gpu_wizard.engine.privileged import restart_needed
from gpu_wizard.engine.step import Stage, Step, require
from gpu_wizard.environments import wheels
from gpu_wizard.environments.fetch import interpreter_for_uv
from gpu_wizard.model.choice import Selection
from gpu_wizard.model.environment import step_id
from gpu_wizard.model.home import SCRIPT_TEMP, Home
from gpu_wizard.model.network import Network
from gpu_wizard.model.results import ProbeResult
from gpu_wizard.model.spec import Request, Spec

DISTRIBUTION, PYTHON, PLATFORM = "Ubuntu-24.04", "3.12", "x86_64-manylinux_2_39"
SCRIPT = SCRIPT_TEMP / "in-wsl.sh"  # an exported script gives Ubuntu a script of its own

_WSL = ("wsl", "--distribution", DISTRIBUTION)
_START = (*_WSL, "--exec", "python3", "--version")
_PROFILE, _CATALOG = "spec.toml", "catalog.toml"
_STORE_LAUNCHER = "ubuntu2404"
_WINDOW_ONLY = re.compile("PySide6|pyqtgraph|.*extra ==", re.IGNORECASE)


def steps(inputs: PlanInputs, after: Sequence[str]) -> Iterator[Step]:
    selections = [chosen for chosen in inputs.choice.selections if chosen.in_wsl]
    if selections:
        yield PrepareCopy(kind="download", id="download:wsl", title=_("Prepare the wizard for WSL"))
        yield SetUpWsl(kind="wsl", title=_("Set up WSL with Ubuntu"))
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
class SetUpWsl(Step):
    admin = True  # wsl.exe raises the prompt itself

    def commands(self) -> list[list[str]]:
        return [["wsl", "--install", "--distribution", DISTRIBUTION, "--no-launch"]]

    def run(self, context: Context) -> None:
        if _run(_START, context, timeout_s=300).ok:
            return
        installed = _run(self.commands()[0], context)
        if installed.ok and shutil.which(_STORE_LAUNCHER):
            # An older WSL installs Ubuntu as a Store app, and leaves it to register itself.
            _run([_STORE_LAUNCHER, "install", "--root"], context)
        started = _run(_START, context, timeout_s=300)
        if started.ok:
            return
        # Windows translates its sentences, but not the names of its errors.
        said = f"{installed.output}\n{started.output}".replace("\0", "")  # an old WSL writes UTF-16
        if re.search("ERROR_CANCELLED|0x800704c7", said):
            raise declined(said)
        if installed.ok:  # it says that a restart is due, skips the distribution, and exits with 0
            raise restart_needed(context, _("Windows needs to restart to turn on WSL."))
        no_virtualisation = re.search("0x80370102|HCS_E_HYPERV_NOT_INSTALLED", said)
        remedy = _("Turn on virtualisation in the computer’s firmware settings (BIOS), then retry.")
        message = _("WSL could not be set up.")
        raise WizardError("wsl-failed", message, remedy if no_virtualisation else "", said)

    def script(self, network: Network) -> Iterator[Action]:
        ready = [Prints("Python", _START)]
        restart = require(ready, _("Restart Windows if it asks you to, then open Ubuntu once."))
        yield Unless(ready, [Command(self.commands()[0]), restart])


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
        return Spec(requests, outer.python, jupyter=outer.jupyter, packages=outer.packages)

    def commands(self) -> list[list[str]]:
        inside = ["python3", "-m", "gpu_wizard", "install", str(self.spec.requests[0])]
        inside += ["--yes", "--json", "--profile", _PROFILE, *self.inputs.network.flags()]
        if self.inputs.catalog.file:
            inside += ["--catalog", _CATALOG]
        folder = str(_copy_folder(self.inputs.home))
        return [[*_WSL, "--cd", folder, "--exec", *inside, "--lang", i18n.language()]]

    def profile(self) -> str:
        """The rest of the spec, as a course profile. These JSON values are TOML too."""
        spec = self.spec
        values = {"python": spec.python, "packages": spec.packages, "jupyter": spec.jupyter}
        if self.selection.environment != self.selection.framework:
            values["environment"] = self.selection.environment
        given = {"frameworks": [str(spec.requests[0])], **values}
        return "".join(f"{key} = {json.dumps(value)}\n" for key, value in given.items() if value)

    def script(self, network: Network) -> Iterator[Action]:
        yield Command([*_WSL, "--cd", SCRIPT.parent, "--exec", "bash", SCRIPT.name])

    def run(self, context: Context) -> None:
        chosen, catalog, folder = self.selection, self.inputs.catalog, _copy_folder(context.home)
        write_atomically(folder / _PROFILE, self.profile())
        if catalog.file:
            shutil.copyfile(catalog.file, folder / _CATALOG)
        result = _run(self.commands()[0], context, on_stdout=lambda _line: None)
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


def _run(argv: process.Argv, context: Context, **options: Any) -> process.Result:
    return context.run(argv, None, variables={"WSL_UTF8": "1"}, encoding="utf-8", **options)
