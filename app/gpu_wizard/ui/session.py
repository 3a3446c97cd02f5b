"""What the pages share. It outlives the window, which is rebuilt when the language changes."""

from __future__ import annotations

import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gpu_wizard.base import Cancelled
from gpu_wizard.jobs.flags import Flags
from gpu_wizard.ui.worker import Worker

if TYPE_CHECKING:  # the core loads after the first paint
    from gpu_wizard.doctor.session import DoctorSession
    from gpu_wizard.engine.run import Run
    from gpu_wizard.engine.step import Stage
    from gpu_wizard.jobs.job import Job
    from gpu_wizard.jobs.workspace import Workspace
    from gpu_wizard.model.machine import Machine
    from gpu_wizard.model.spec import Spec

Then = Callable[[], object]


class Session:
    def __init__(self, flags: Flags, resume: bool = False) -> None:
        self.resumes_at_once = resume
        self._flags, self._is_read = flags, False
        self.machine: Machine | None = None
        self.unfinished: Job | None = None
        self.job: Job | None = None
        self.run: Run | None = None  # the job's, or one that only verifies
        self.doctor: DoctorSession | None = None  # set while an existing Python is being looked at
        self.worker, self.watcher = Worker(), Worker()  # the second reads the sensors
        self._scratch = ExitStack()

    @cached_property
    def workspace(self) -> Workspace:
        from gpu_wizard.jobs.workspace import Workspace

        return Workspace.open(self._flags)

    @cached_property
    def spec(self) -> Spec:
        return self.workspace.suggestion()

    def detect(self, then: Then) -> None:
        from gpu_wizard.base import power
        from gpu_wizard.jobs import upkeep
        from gpu_wizard.jobs.job import Job

        def look() -> None:
            power.open_once_at_login(None)
            for name in self.workspace.catalog.frameworks:  # so that Choose opens at once
                self.workspace.catalog.builds(name)
            self.machine = self.workspace.machine_with_inventory()
            if not self._is_read:  # a slip in these is shown once, and the wizard goes on without
                self._is_read, flags = True, self._flags
                self.workspace = self.workspace.with_network(flags)
                opened = self.workspace.with_course(flags.profile_file, flags.pack_folder)
                self.spec, self.workspace = opened.suggestion(), opened.with_network(flags)
            upkeep.tidy(self.workspace.home, self.workspace.catalog)
            last = Job.last(self.workspace)
            self.unfinished = last if last and last.is_unfinished else None

        self.machine = self.unfinished = None
        self.in_background(look, then)

    def open(self, path: Path) -> None:
        """A course profile, or a pack's pack.json. A mistake in it leaves all as it was."""
        if path.suffix.lower() == ".json":
            opened = self.workspace.with_course(None, path.parent)
        else:
            opened = self.workspace.with_course(path, None)
        opened = opened.with_mirrors(*(opened.course.mirrors if opened.course else ()))
        self.spec, self.workspace = opened.spec() or self.spec, opened

    def begin(self) -> None:
        from gpu_wizard.jobs.job import Job

        assert self.machine
        job = Job.start(self.workspace, self.spec, self.machine)
        job.check_choice()
        job.check_host()
        self._adopt(job)

    def resume(self) -> None:
        assert self.unfinished
        self.spec = self.unfinished.journal.spec
        self.unfinished.run.reopen_failures()
        self._adopt(self.unfinished)

    def refresh(self) -> None:
        """Plans the same job again, so that its titles and reasons follow the language."""
        if self.job:
            self._adopt(self.job.replanned())

    def check(self, python: Path, then: Then) -> None:
        """Prepares a run that verifies any Python, and installs nothing."""
        from gpu_wizard.doctor.session import DoctorSession
        from gpu_wizard.environments import probes
        from gpu_wizard.jobs.verifying import verification

        def prepare() -> None:
            assert self.machine
            catalog = self.workspace.catalog
            doctor = DoctorSession(self.workspace, self.machine, probes.describe(python, catalog))
            targets = doctor.targets()
            self._scratch.close()
            self.job, self.doctor = None, doctor
            self.run = self._scratch.enter_context(verification(targets, self.machine, catalog))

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
        if self.job:
            self.job.changes.abandon()
        self._scratch.close()

    def _adopt(self, job: Job) -> None:
        self.job, self.run, self.doctor = job, job.run, None
