"""The specs for what a student does next: another environment, more packages, or a repair."""

import re
import unicodedata
from itertools import count

from gpu_wizard.base import BadInput, _
from gpu_wizard.catalog import Catalog
from gpu_wizard.jobs.workspace import Workspace
from gpu_wizard.model.environment import Environment, find
from gpu_wizard.model.home import Home
from gpu_wizard.model.machine import Machine
from gpu_wizard.model.spec import Request, Spec
from gpu_wizard.project.requirements import with_extras

_PIP_INSTALL = re.compile(r"^\W*((python3? -m |uv )?pip3?|conda) install( -U| --upgrade)? ", re.I)
# A space or a comma, unless a version or an extra goes on after it, as in "a >= 1, < 2".
_BETWEEN_PACKAGES = re.compile(r"(?<![<>=~,\s])[\s,]+(?=\w)(?![^\[]*\])")


def new_request(framework: str, home: Home) -> Request:
    """Under a name that no working environment has."""
    names = (framework if number == 1 else f"{framework}-{number}" for number in count(1))
    name = next(name for name in names if not ((made := find(home, name)) and made.has_been_ready))
    return Request(framework, environment=None if name == framework else name)


def of(made: Environment, catalog: Catalog) -> Spec:
    """Its frameworks, in whichever versions it remembers being asked for."""
    names = [member.framework for member in made.members] or [made.framework]
    known = [name for name in names if name in catalog.frameworks] or [catalog.usual.name]
    return Spec(tuple(map(Request, known))).named(made.name)


def as_it_is(made: Environment, workspace: Workspace, machine: Machine) -> Spec:
    """With its present versions, unless those no longer run where they did."""
    spec = of(made, workspace.catalog)
    for member in made.members:
        request = Request(member.framework, member.build.version, environment=made.name)
        chosen = workspace.choose(machine, Spec((request,))).selections[0]
        if chosen.device == member.build.device:
            spec = spec.asking(request)
    return spec


def with_packages(spec: Spec, typed: str, catalog: Catalog) -> Spec:
    """Takes a list, or a whole "pip install" line from a course's notes."""
    text = " ".join(unicodedata.normalize("NFKC", typed).replace("、", ",").split())
    text = re.sub("[\"']", "", _PIP_INSTALL.sub("", text)).strip(" ,")
    if not text:
        raise BadInput(_("Type the name of at least one package."))
    return with_extras(spec, _BETWEEN_PACKAGES.split(text), catalog)
