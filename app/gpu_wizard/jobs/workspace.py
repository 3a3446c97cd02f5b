"""What a front was started with. Each part is read when first used, so the window paints early."""

from __future__ import annotations

import os
import sys
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from gpu_wizard.base import i18n
from gpu_wizard.model import settings
from gpu_wizard.model.home import Home

if TYPE_CHECKING:
    from gpu_wizard.catalog.catalog import Catalog
    from gpu_wizard.choose import Choice, Wish
    from gpu_wizard.jobs.course import Course
    from gpu_wizard.jobs.job import Job
    from gpu_wizard.model.machine import Machine
    from gpu_wizard.model.network import Network
    from gpu_wizard.model.pack import Pack


@dataclass(kw_only=True)
class Options:
    home_folder: str | None = None
    catalog_file: Path | None = None
    machine_file: Path | None = None
    profile_file: Path | None = None
    pack_folder: Path | None = None
    mirrors: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()
    proxy: str = ""

    @cached_property
    def home(self) -> Home:
        return Home.at(self.home_folder) if self.home_folder else settings.home()

    @cached_property
    def catalog(self) -> Catalog:
        from gpu_wizard.catalog.catalog import Catalog

        return Catalog(self.catalog_file)

    @cached_property
    def given_machine(self) -> Machine | None:
        from gpu_wizard.model.machine import load_machine

        return load_machine(self.machine_file) if self.machine_file else None

    @cached_property
    def course(self) -> Course | None:
        if not (self.profile_file or getattr(sys, "frozen", False)):
            return None
        from gpu_wizard.jobs.course import beside_the_app, load_course

        path = self.profile_file or beside_the_app()
        return load_course(path.expanduser()) if path else None

    @cached_property
    def pack(self) -> Pack | None:
        folder = self.pack_folder or (self.course and self.course.pack)
        if not folder:
            return None
        from gpu_wizard.model.pack import Pack

        return Pack((folder.parent if folder.name == "pack.json" else folder).absolute())

    @cached_property
    def network(self) -> Network:
        from gpu_wizard.download import user_mirrors
        from gpu_wizard.model.network import Network

        listed = {
            name: os.environ.get(f"GPU_WIZARD_{name}", "").split()
            for name in ("SOURCES", "MIRRORS")
        }
        mirrors = [*self.mirrors, *listed["MIRRORS"], *(self.course.mirrors if self.course else ())]
        network = Network().with_origins([*listed["SOURCES"], *self.sources]).with_proxy(self.proxy)
        return network.with_mirrors([*mirrors, *user_mirrors.configured()])

    @property
    def china_may_help(self) -> bool:
        return (
            i18n.system_locale().replace("-", "_").startswith(("zh_CN", "zh_Hans"))
            and not self.network.region
        )

    def choose(self, machine: Machine, wish: Wish) -> Choice:
        from gpu_wizard.choose import choose

        choice = choose(machine, wish, self.offered)
        return self.pack.explained(choice) if self.pack else choice

    @property
    def offered(self) -> Catalog:
        """The builds that can be had: with a pack, only its own."""
        return self.catalog.limited_to(self.pack.builds()) if self.pack else self.catalog

    def wish(self, asked: Wish | None = None) -> Wish | None:
        """What the user named, completed by the course and the pack; or what those hold."""
        course = self.course.wish if self.course else None
        if asked and course:
            asked = replace(course, requests=asked.requests, python=asked.python or course.python)
        wish = asked or course
        if self.pack:
            return self.pack.wish(wish)
        return wish if wish and wish.requests else None

    def machine(self) -> Machine:
        from gpu_wizard.hardware.detect import detect

        return self.given_machine or detect(self.catalog)

    def machine_with_inventory(self) -> Machine:
        from gpu_wizard.hardware.inventory import with_inventory

        return self.given_machine or with_inventory(self.machine())

    def job(self, wish: Wish, machine: Machine) -> Job:
        from gpu_wizard.jobs.job import Job, Journal

        journal = Journal(
            wish=wish,
            machine=machine,
            detected=self.given_machine is None,
            catalog=str(self.catalog_file.absolute()) if self.catalog_file else None,
            pack=str(self.pack.folder) if self.pack else None,
            network=self.network,
        )
        return Job.start(self.home, journal)

    def last_job(self) -> Job | None:
        from gpu_wizard.jobs.job import Job

        return Job.last(self.home, self.given_machine)
