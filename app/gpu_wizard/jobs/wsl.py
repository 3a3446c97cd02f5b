"""WSL: set up Ubuntu inside Windows, and run this same program there with the Linux plan."""

import json
import re
import shutil
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

import gpu_wizard
from gpu_wizard.base import files, i18n, process
from gpu_wizard.base.bundled import resource
from gpu_wizard.base.errors import Problem, WizardError
from gpu_wizard.base.i18n import _
from gpu_wizard.engine.context import Context
from gpu_wizard.engine.elevation import declined
from gpu_wizard.engine.events import Stage
from gpu_wizard.engine.step import Step
from gpu_wizard.environments import wheels
from gpu_wizard.environments.fetch import interpreter_for_uv
from gpu_wizard.hardware.nvidia.driver_steps import restart_needed
from gpu_wizard.model.home import Home
from gpu_wizard.model.network import Network
from gpu_wizard.model.results import ProbeResult

DISTRIBUTION, PYTHON, PLATFORM = "Ubuntu-24.04", "3.12", "x86_64-manylinux_2_39"

_PLAIN_OUTPUT = {"WSL_UTF8": "1"}
_PROFILE = "wish.toml"
_STORE_LAUNCHER = "ubuntu2404"
_WINDOW_ONLY = re.compile("PySide6|pyqtgraph|.*extra ==", re.IGNORECASE)


def _copy_folder(home: Home) -> Path:
    return home.cache / "wsl"


@dataclass(frozen=True, kw_only=True)
class PrepareCopy(Step):
    """Gathers the program with its Linux libraries, for Ubuntu's own Python to run."""

    stage = Stage.DOWNLOAD

    def run(self, context: Context) -> None:
        folder = _copy_folder(context.home)
        files.remove(folder)
        needed = [
            each for each in metadata.requires("gpu-wizard") or () if not _WINDOW_ONLY.match(each)
        ]
        argv = wheels.uv(
            *("install", "--python", interpreter_for_uv(context), "--target", folder),
            *("--python-version", PYTHON, "--python-platform", PLATFORM),
            *("--only-binary", ":all:", "--system-certs"),
            *wheels.index_options(context.network.nearest("pypi")),
            *needed,
        )
        context.run(
            argv,
            _("The Python packages could not be installed."),
            variables=wheels.uv_variables(context),
        )
        package = folder / "gpu_wizard"
        unwanted = shutil.ignore_patterns("__pycache__", "resources")
        shutil.copytree(Path(gpu_wizard.__file__).parent, package, ignore=unwanted)
        shutil.copytree(resource(), package / "resources")


@dataclass(frozen=True, kw_only=True)
class SetUpWsl(Step):
    admin = True  # wsl.exe raises the prompt itself

    def commands(self) -> list[list[str]]:
        return [["wsl", "--install", "--distribution", DISTRIBUTION, "--no-launch"]]

    def run(self, context: Context) -> None:
        if _start(context).ok:
            return
        installed = context.run(self.commands()[0], None, variables=_PLAIN_OUTPUT)
        if installed.ok and shutil.which(_STORE_LAUNCHER):
            # An older WSL installs Ubuntu as a Store app, and leaves it to register itself.
            context.run([_STORE_LAUNCHER, "install", "--root"], None, variables=_PLAIN_OUTPUT)
        started = _start(context)
        if started.ok:
            return
        # Windows translates its sentences, but not the names of its errors.
        said = f"{installed.output}\n{started.output}"
        if re.search("ERROR_CANCELLED|0x800704c7", said):
            raise declined(said)
        if installed.ok:  # it says that a restart is due, skips the distribution, and exits with 0
            raise restart_needed(context, _("Windows has to start again to switch WSL on."))
        no_virtualisation = re.search("0x80370102|HCS_E_HYPERV_NOT_INSTALLED", said)
        remedy = _(
            "Switch on virtualisation in the computer’s firmware settings (BIOS), then retry."
        )
        raise WizardError(
            "wsl-failed", _("WSL could not be set up."), remedy if no_virtualisation else "", said
        )


@dataclass(frozen=True, kw_only=True)
class InstallInWsl(Step):
    home: Home
    network: Network
    request: str
    framework: str
    python: str | None = None
    packages: tuple[str, ...] = ()
    jupyter: bool = False
    stage = Stage.VERIFY  # the run inside ends with its own proof

    def commands(self) -> list[list[str]]:
        inside = ["python3", "-m", "gpu_wizard", "install", self.request, "--yes", "--json"]
        inside += ["--profile", _PROFILE]
        entering = ["wsl", "--distribution", DISTRIBUTION, "--cd", str(_copy_folder(self.home))]
        return [[*entering, "--exec", *inside, *self.network.flags(), "--lang", i18n.language()]]

    def profile(self) -> str:
        """The rest of the wish, as a course profile. These JSON values are TOML too."""
        wishes = {"python": self.python, "packages": self.packages, "jupyter": self.jupyter}
        given = {"frameworks": [self.request]} | {key: x for key, x in wishes.items() if x}
        return "".join(f"{key} = {json.dumps(value)}\n" for key, value in given.items())

    def run(self, context: Context) -> None:
        files.write_atomically(_copy_folder(self.home) / _PROFILE, self.profile())
        result = context.run(
            self.commands()[0], None, variables=_PLAIN_OUTPUT, on_stdout=lambda _line: None
        )
        try:
            answer = json.loads(result.stdout)
        except ValueError:
            answer = {}
        problems = [answer.get("error"), *(step["problem"] for step in answer.get("steps", ()))]
        if problem := next(filter(None, problems), None):
            raise WizardError.of(Problem(**problem))
        if not result.ok:
            raise WizardError(
                "wsl-failed", _("The wizard did not run inside WSL."), details=result.output
            )
        proven = answer["verification"]["frameworks"][self.framework]
        if proven["device"] != "cuda":
            raise WizardError(
                "wsl-libcuda",
                _("WSL does not see the card."),
                _("Run “wsl --update” in Windows, then retry."),
            )
        python = answer["environments"][self.framework]["python"]
        if python.startswith("/root/"):  # Ubuntu makes its ordinary user when it is first opened
            message = _("Inside WSL, it belongs to the user root. Open Ubuntu with: {command}")
            context.notify(message.format(command=f"wsl -d {DISTRIBUTION} -u root"))
        found = ProbeResult(
            device="cuda", version=proven["version"], where=f"WSL {DISTRIBUTION}: {python}"
        )
        context.report(frameworks={**context.tally.verification.frameworks, self.framework: found})


def _start(context: Context) -> process.Result:
    argv = ["wsl", "--distribution", DISTRIBUTION, "--exec", "python3", "--version"]
    return context.run(argv, None, variables=_PLAIN_OUTPUT, timeout_s=300)
