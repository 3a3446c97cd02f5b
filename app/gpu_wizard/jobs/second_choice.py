"""What to offer when an unproven build, or one learned from PyPI, has failed."""

from dataclasses import dataclass, replace

from gpu_wizard.base import _
from gpu_wizard.catalog.vendor import Grade
from gpu_wizard.choose import choose
from gpu_wizard.engine.step import Step
from gpu_wizard.jobs.job import Job
from gpu_wizard.model.build import CPU
from gpu_wizard.model.choice import Selection
from gpu_wizard.model.spec import Request, Spec

_UNCERTAIN_GRADES = (Grade.PORTABLE, Grade.UNPROVEN)


@dataclass(frozen=True)
class SecondChoice:
    label: str  # for a button
    request: Request
    spec: Spec  # the whole job again, with that request

    @property
    def is_for_project(self) -> bool:
        """A project's packages are planned for one build, so it has to be planned again."""
        return self.spec.asked_of(self.request.name).project is not None

    @property
    def command(self) -> str:
        return f"gpu-wizard install {self.request} --name {self.request.name}"


def after(failed: Step, job: Job) -> SecondChoice | None:
    """A step of no environment, such as a driver's, may hold up any of them."""
    place = failed.environment.name if failed.environment else None
    concerned = (chosen for chosen in job.choice.selections if place in (None, chosen.environment))
    return next(filter(None, (_instead_of(chosen, job) for chosen in concerned)), None)


def _instead_of(chosen: Selection, job: Job) -> SecondChoice | None:
    catalog, spec, build = job.catalog, job.journal.spec, chosen.build
    place = chosen.environment, chosen.framework
    asked = next(request for request in spec.requests if (request.name, request.framework) == place)
    if build and build.learned:
        listed = catalog.limited_to({name: catalog.listed(name) for name in catalog.frameworks})
        unpinned = Spec((Request(chosen.framework),), gpu=spec.gpu)
        known = choose(job.journal.machine, unpinned, listed).selections[0]
        if not known.build:
            return None
        request = replace(asked, version=known.build.version, variant=None)
        label = _("Use {version}").format(version=known.title)
    elif build and catalog.vendor(build.device).grade(build, asked) in _UNCERTAIN_GRADES:
        request, label = replace(asked, variant=CPU), _("Use the CPU version instead")
    else:
        return None
    anew = replace(spec.asking(request), existing={})
    return SecondChoice(label, request, anew)
