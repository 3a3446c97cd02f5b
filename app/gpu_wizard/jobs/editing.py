"""The specs for what a student does next: another environment, more packages, or a repair."""

import re
import unicodedata
from itertools import count

from gpu_wizard.base import BadInput, _
from gpu_wizard.base.requirements import package_name
from gpu_wizard.catalog import Catalog, known_packages
from gpu_wizard.jobs.workspace import Workspace
from gpu_wizard.model.environment import Environment, find
from gpu_wizard.model.home import Home
from gpu_wizard.model.machine import Machine
from gpu_wizard.model.spec import Request, Spec
from gpu_wizard.project.requirements import extras_among, requirement, with_extras

_INSTALL = re.compile(
    r"(?:[!%$>] ?|sudo |py(?:thon)?3? -m |uv )*\b(?:pip3?|conda|mamba) install\b", re.IGNORECASE
)
# The wizard has sources of its own, and always takes the newest version that fits.
_OPTION = re.compile(
    r"(?<!\S)(?:(?:-[ic]|--index-url|--extra-index-url|--trusted-host)[ =]\S+"
    r"|-[Uqy]+|--(?:upgrade|quiet|user|no-cache-dir))(?!\S)"
)
_NO_PACKAGES = {"and", "install", "sudo"}  # strangers may own these names on PyPI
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
    text = re.sub(r"(?m)(^|\s)#.*", " ", unicodedata.normalize("NFKC", typed).replace("、", ","))
    text = _OPTION.sub(" ", _INSTALL.sub(" ", " ".join(text.split())))
    if not (text := " ".join(re.sub("[\"']", "", text).split()).strip(" ,")):
        raise BadInput(_("Type the name of at least one package."))
    words = _BETWEEN_PACKAGES.split(text)
    for word in text.split():
        if word.startswith("-") or word.lower() in _NO_PACKAGES:
            message = _("The wizard did not understand “{word}”.").format(word=word)
            raise BadInput(message, _("Type only the packages’ names, with spaces between them."))
    for line in map(requirement, words):
        if not extras_among([line], catalog):
            message = _(
                "“{name}” is part of a framework, so the wizard chooses its version for you."
            )
            remedy = _("Use “Change version…” to pick another version, or to add a framework.")
            raise BadInput(message.format(name=line.name), remedy)
        if meant := known_packages.package_meant(package_name(line.name)):
            message = _("“{name}” is the name to import. The package to install is {package}.")
            raise BadInput(message.format(name=line.name, package=meant))
    return with_extras(spec, words, catalog)
