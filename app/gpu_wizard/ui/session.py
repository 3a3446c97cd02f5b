"""What the pages share. It outlives the window, which is rebuilt when the language changes."""

from __future__ import annotations

import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gpu_wizard.base.errors import Cancelled, WizardError
from gpu_wizard.jobs.workspace import Options
from gpu_wizard.ui.worker import Worker

if TYPE_CHECKING:  # the core loads after the first paint
    from gpu_wizard.choose import Wish
    from gpu_wizard.doctor.session import Visit
    from gpu_wizard.engine.events import Stage
    from gpu_wizard.engine.run import Run
    from gpu_wizard.jobs.job import Job
    from gpu_wizard.model.machine import Machine

Then = Callable[[], object]


class Session:
    def __init__(self, options: Options, resume: bool = False) -> None:
        self.options, self.resumes_at_once = options, resume
        self.machine: Machine | None = None
        self.unfinished: Job | None = None
        self.job: Job | None = None
        self.run: Run | None = None  # the job's, or one that only verifies
        self.visit: Visit | None = None  # set while an existing Python is being looked at
        self.worker, self.watcher = Worker(), Worker()  # the second reads the sensors
        self._scratch = ExitStack()

    @cached_property
    def wish(self) -> Wish:
        from gpu_wizard.choose import Wish

        return self.options.wish() or Wish.parse(["torch"])

    def detect(self, then: Then) -> None:
        from gpu_wizard.base import power
        from gpu_wizard.frameworks import FRAMEWORKS

        def look() -> None:
            options = self.options
            power.open_once_at_login(None)
            for name in FRAMEWORKS:  # read here, so that the Choose page opens at once
                options.catalog.builds(name)
            self.machine = options.machine_with_inventory()
            try:
                self.wish = self.wish  # reads the profile or pack, if there is one
            except WizardError:
                options.course = options.pack = None  # shown once; the wizard goes on without
                raise
            last = options.last_job()
            self.unfinished = last if last and last.is_unfinished else None

        self.machine = self.unfinished = None
        self.in_background(look, then)

    def open(self, path: Path) -> None:
        """A course profile, or a pack's pack.json. A mistake in it leaves all as it was."""
        is_pack = path.suffix.lower() == ".json"
        options = replace(
            self.options,
            profile_file=None if is_pack else path,
            pack_folder=path.parent if is_pack else None,
        )
        options.home, options.given_machine = self.options.home, self.options.given_machine
        options.network = self.options.network.with_mirrors(
            options.course.mirrors if options.course else ()
        )
        self.wish, self.options = options.wish() or self.wish, options

    def change_sources(self) -> None:
        """Lets the run that is under way use the network settings as they are now."""
        if self.run:
            self.run.network = self.options.network
        if self.job:
            self.job.journal = replace(self.job.journal, network=self.options.network)

    def begin(self) -> None:
        assert self.machine
        job = self.options.job(self.wish, self.machine)
        job.check_choice()
        job.check_host()
        self._adopt(job)

    def resume(self) -> None:
        assert self.unfinished
        self.wish = self.unfinished.journal.wish
        self.unfinished.run.reopen_failures()
        self._adopt(self.unfinished)

    def refresh(self) -> None:
        """Plans the same job again, so that its titles and reasons follow the language."""
        if self.job:
            self._adopt(self.job.replanned())

    def check(self, python: Path, then: Then) -> None:
        """Prepares a run that verifies any Python, and installs nothing."""
        from gpu_wizard.doctor.python import Python
        from gpu_wizard.doctor.session import Visit
        from gpu_wizard.jobs import job

        def prepare() -> None:
            assert self.machine
            visit = Visit(self.options, self.machine, Python.at(python))
            targets = visit.targets()
            self._scratch.close()
            self.job, self.visit = None, visit
            self.run = self._scratch.enter_context(job.verification(targets, self.machine))

        self.in_background(prepare, then)

    def execute(self, until: Stage, then: Then) -> None:
        def work(emit: Callable[[Any], None], cancel: threading.Event) -> None:
            assert self.run
            with suppress(Cancelled):
                self.run.execute(emit, cancel, until=until, windowed=True)

        self.worker.start(work, lambda _result: then())

    def in_background(self, task: Callable[[], object], then: Then) -> None:
        self.worker.start(lambda _emit, _cancel: task(), lambda _result: then())

    def close(self) -> None:
        self.watcher.stop()
        self.worker.stop()
        self._scratch.close()

    def _adopt(self, job: Job) -> None:
        self.job, self.run, self.visit = job, job.run, None
