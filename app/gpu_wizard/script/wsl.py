"""WSL in a script: Ubuntu gets a bash script of its own, where the wizard would send itself."""

from dataclasses import replace

from gpu_wizard.base.i18n import _
from gpu_wizard.choose import Wish
from gpu_wizard.jobs.job import Job, Journal
from gpu_wizard.jobs.wsl import DISTRIBUTION, InstallInWsl, PrepareCopy, SetUpWsl
from gpu_wizard.model.home import Home
from gpu_wizard.script.phrases import Renderers, require
from gpu_wizard.script.places import WORK
from gpu_wizard.script.shells import Call, Lines, Unless

SCRIPT = WORK / "in-wsl.sh"

_WSL = ("wsl", "--distribution", DISTRIBUTION)


def job_inside(step: InstallInWsl, job: Job) -> Job:
    """Planned for the driver that Windows will have by then."""
    driver, outer = job.choice.driver, job.journal
    ubuntu = replace(outer.machine.inside_wsl(), long_paths=None, vc_runtime=None)
    if driver.action != "keep":
        ubuntu = replace(ubuntu, driver=f"{driver.target}.999", driver_fault=None)
    wish = Wish.parse([step.request], step.python)
    wish = replace(wish, packages=step.packages, jupyter=step.jupyter)
    journal = Journal(wish=wish, machine=ubuntu, catalog=outer.catalog, network=outer.network)
    return Job(Home.at(f"{job.home.root} of {step.framework} in WSL"), journal)


def _prepare(_step: PrepareCopy, _job: Job) -> Lines:
    yield Call("say", _("WSL gets a script of its own instead."))


def _set_up(step: SetUpWsl, _job: Job) -> Lines:
    ready = Call("prints", "Python", *_WSL, "--exec", "python3", "--version")
    restart = require(ready, _("Restart Windows if it asks you to, and open Ubuntu once."))
    yield Unless([ready], *(Call("run", *argv) for argv in step.commands()), restart)


def _install(_step: InstallInWsl, _job: Job) -> Lines:
    yield Call("run", *_WSL, "--cd", SCRIPT.parent, "--exec", "bash", SCRIPT.name)


RENDERERS: Renderers = {PrepareCopy: _prepare, SetUpWsl: _set_up, InstallInWsl: _install}
