"""What every job starts from: the home, the catalog, the network, and any course or pack."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path

from gpu_wizard.base import files, i18n
from gpu_wizard.catalog import Catalog
from gpu_wizard.choose import choose
from gpu_wizard.frameworks import FRAMEWORKS
from gpu_wizard.hardware.detect import detect
from gpu_wizard.hardware.vendors import VENDORS
from gpu_wizard.jobs.flags import Flags
from gpu_wizard.jobs.pack import Pack
from gpu_wizard.model import learned
from gpu_wizard.model.choice import Choice
from gpu_wizard.model.home import Home
from gpu_wizard.model.machine import Machine, load_machine
from gpu_wizard.model.network import Network
from gpu_wizard.model.settings import Sources
from gpu_wizard.model.spec import Request, Spec
from gpu_wizard.project.course import Course, beside_the_app, load_course


def load_catalog(file: Path | None = None) -> Catalog:
    return Catalog(FRAMEWORKS, VENDORS, file)


@dataclass(frozen=True)
class Workspace:
    """A command adds only the parts that it uses, so a slip in a profile cannot stop `detect`."""

    home: Home
    catalog: Catalog
    given_machine: Machine | None = None
    course: Course | None = None
    pack: Pack | None = None
    network: Network = field(default_factory=Network)

    @classmethod
    def open(cls, flags: Flags) -> "Workspace":
        machine = load_machine(flags.machine_file) if flags.machine_file else None
        home = flags.home
        return cls(home, load_catalog(flags.catalog_file), machine).knowing(learned.load(home))

    def knowing(self, builds: learned.Learned) -> "Workspace":
        return replace(self, catalog=self.catalog.knowing(builds)) if builds else self

    def with_course(self, profile: Path | None, pack: Path | None) -> "Workspace":
        profile = profile or beside_the_app()
        course = load_course(files.expanded(profile), self.catalog) if profile else None
        folder = pack or (course and course.pack)
        if not folder:
            return replace(self, course=course, pack=None)
        folder = folder.parent if folder.name == "pack.json" else folder
        return replace(self, course=course, pack=Pack(folder.absolute(), self.catalog))

    def with_network(self, flags: Flags) -> "Workspace":
        from gpu_wizard.download import user_mirrors

        sources = [*os.environ.get("GPU_WIZARD_SOURCES", "").split(), *flags.sources]
        mirrors = [*flags.mirrors, *os.environ.get("GPU_WIZARD_MIRRORS", "").split()]
        mirrors += [*(self.course.mirrors if self.course else ()), *user_mirrors.configured()]
        network = Network().with_origins(sources).with_proxy(flags.proxy).with_mirrors(mirrors)
        return replace(self, network=network)

    def with_mirrors(self, *words: str) -> "Workspace":
        return replace(self, network=self.network.with_mirrors(words))

    def with_sources(self, sources: Sources) -> "Workspace":
        """A region or a proxy from a flag or a course outranks the saved one."""
        network = self.network.with_mirrors(sources.mirrors)
        if not network.region:
            network = replace(network, region=sources.region)
        if not network.proxy:
            network = network.with_proxy(sources.proxy)
        return replace(self, network=network)

    def without_sources(self, sources: Sources) -> "Workspace":
        gone = Network().with_mirrors(sources.mirrors).mirrors
        mirrors = {
            source: kept
            for source, urls in self.network.mirrors.items()
            if (kept := tuple(url for url in urls if url not in gone.get(source, ())))
        }
        return replace(self, network=replace(self.network, mirrors=mirrors))

    @property
    def china_may_help(self) -> bool:
        in_china = i18n.system_locale().replace("-", "_").startswith(("zh_CN", "zh_Hans"))
        return in_china and not (self.network.region or self.pack)

    @property
    def offered(self) -> Catalog:
        """The builds that can be had: with a pack, only its own."""
        return self.catalog.limited_to(self.pack.builds()) if self.pack else self.catalog

    def choose(self, machine: Machine, spec: Spec) -> Choice:
        choice = choose(machine, spec, self.offered)
        return self.pack.explained(choice) if self.pack else choice

    def unknown(self, spec: Spec) -> list[Request]:
        """Those that name a release which could be looked up. A pack has only its own."""
        return [one for one in spec.requests if not self.pack and self.catalog.lacks(one)]

    def helped_by_wsl(self, machine: Machine, spec: Spec) -> list[str]:
        """The environments that would reach the GPU there."""
        is_moot = spec.wsl or machine.os != "windows"
        there = () if is_moot else self.choose(machine, replace(spec, wsl=True)).selections
        return [chosen.environment for chosen in there if chosen.in_wsl and chosen.uses_gpu]

    def spec(self, asked: Spec | None = None) -> Spec | None:
        """What the user named, completed by the course and the pack; or what those hold."""
        course = self.course.spec if self.course else None
        if asked and course:
            asked = replace(course, requests=asked.requests, python=asked.python or course.python)
            if name := next((request.environment for request in course.requests), None):
                asked = asked.named(name)
        spec = asked or course
        if self.pack:
            return self.pack.spec(spec)
        return spec if spec and spec.requests else None

    def suggestion(self) -> Spec:
        return self.spec() or Spec((Request(self.catalog.usual.name),))

    def machine(self) -> Machine:
        return self.given_machine or detect(self.catalog)

    def machine_with_inventory(self) -> Machine:
        from gpu_wizard.hardware.inventory import with_inventory

        return self.given_machine or with_inventory(self.machine(), self.catalog)
