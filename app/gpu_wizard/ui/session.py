"""What the screens share. It outlives the window, which is rebuilt when the language changes."""

from __future__ import annotations

import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from PySide6.QtCore import QObject, Signal

from gpu_wizard.base import BadInput, Cancelled, i18n
from gpu_wizard.jobs.flags import Flags
from gpu_wizard.model import settings
from gpu_wizard.ui.routes import PageId, Place
from gpu_wizard.ui.worker import Worker

if TYPE_CHECKING:  # the core loads after the first paint
    from gpu_wizard.doctor.session import DoctorSession
    from gpu_wizard.engine.run import Run
    from gpu_wizard.engine.step import Stage
    from gpu_wizard.jobs.job import Job
    from gpu_wizard.jobs.monitoring import History
    from gpu_wizard.jobs.pack import Pack
    from gpu_wizard.jobs.workspace import Workspace
    from gpu_wizard.model.choice import Choice, Selection
    from gpu_wizard.model.environment import Environment
    from gpu_wizard.model.machine import Machine
    from gpu_wizard.model.spec import Spec
    from gpu_wizard.project.course import Course
    from gpu_wizard.project.planning.plan import Options, ProjectPlan
    from gpu_wizard.ui.panels.live import Recording

Then = Callable[[], object]
Result = TypeVar("Result")

SPANS_S = (60, 300, 3600)  # of the monitor's plots
INTERVAL_S = 1.0  # between its readings
PAINT_S = 0.08  # a new screen is painted sooner if its threads hold back this long
BREAK_MS = 10  # between two long tasks of the window's, for input and painting


@dataclass
class ProjectDraft:
    path: Path
    options: Options
    plan: ProjectPlan | None = None


@dataclass(kw_only=True)
class Errand:
    """What the wizard's pages are being used for: a set-up, a change, a check or a pack."""

    first: PageId = PageId.DETECT
    last: PageId = PageId.VERIFY
    origin: Place = Place.ENVIRONMENTS  # where the student goes afterwards
    editing: Environment | None = None
    project: ProjectDraft | None = None
    job: Job | None = None
    run: Run | None = None  # the job's, or one that checks, repairs or packs
    doctor: DoctorSession | None = None
    pack: Pack | None = None  # the one being made
    left_out: list[str] = field(default_factory=list)  # of that pack
    fault: str = ""  # of the environment being edited, if this is its repair
    name: str = ""  # as the student has typed it
    is_paused: bool = False
    starts_jupyter: bool = False
    recording: Recording | None = None  # the sensors' view of the tests
    scratch: ExitStack = field(default_factory=ExitStack)

    def take(self, job: Job) -> None:
        self.job, self.run, self.doctor, self.recording = job, job.run, None, None
        self.is_paused = False

    def end(self) -> None:
        if self.job:
            self.job.changes.abandon()
        self.scratch.close()


class Session(QObject):
    page_wanted = Signal(PageId)
    place_wanted = Signal(Place)
    wizard_wanted = Signal()  # wherever it has got to
    home_changed = Signal()

    def __init__(self, flags: Flags, resume: bool = False) -> None:
        super().__init__()
        self.resumes_at_once = resume
        self._flags, self._has_read_flags = flags, False
        self.machine: Machine | None = None
        self.unfinished: Job | None = None
        self.sources = settings.load().sources
        self._first_course: tuple[Course | None, Pack | None] = None, None
        self._prospects: tuple[object, dict[str, Selection]] = None, {}
        self._last_choice: tuple[object, Choice] | None = None
        self.revision = 0  # goes up whenever the environments may have changed
        self.home_changed.connect(self._revise)
        self.worker = Worker()
        self.reader = Worker()  # reads the environments' states and sizes, and changes nothing
        is_returning = any(flags.home.envs.glob("*/activate.*"))
        has_a_course = flags.profile_file or flags.pack_folder
        starts_set_up = (has_a_course or not is_returning) and not settings.is_missing(flags.home)
        self.errand = Errand() if starts_set_up else None

    @cached_property
    def workspace(self) -> Workspace:
        from gpu_wizard.jobs.workspace import Workspace

        return Workspace.open(self._flags)

    @cached_property
    def spec(self) -> Spec:
        return self.workspace.suggestion()

    @cached_property
    def history(self) -> History:
        from gpu_wizard.jobs.monitoring import History

        return History(*SPANS_S)

    @property
    def job(self) -> Job | None:
        return self.errand.job if self.errand else None

    @property
    def run(self) -> Run | None:
        return self.errand.run if self.errand else None

    def detect(self, then: Then, failed: Then = lambda: None) -> None:
        from gpu_wizard.base import power
        from gpu_wizard.jobs import upkeep

        def look() -> None:
            power.open_once_at_login(None)
            for name in self.workspace.catalog.frameworks:  # so that Choose opens at once
                self.workspace.catalog.builds(name)
            self.machine = self.workspace.machine_with_inventory()
            upkeep.tidy(self.workspace.home, self.workspace.catalog)
            self.unfinished = self.find_unfinished()
            if not self._has_read_flags:  # a mistake in them is shown once, and then passed over
                self._has_read_flags = True
                self._read_flags()
            self.prospects()
            self.choose_exactly(self.spec)

        self.worker.start(lambda *_unused: look(), lambda _result: then(), failed)

    def _read_flags(self) -> None:
        try:
            self.workspace.with_sources(self.sources)
        except BadInput:  # like any damaged file, they count as absent
            self.sources = settings.Sources()
        flags, saved = self._flags, self.sources
        self.workspace = self.workspace.with_network(flags).with_sources(saved)
        opened = self.workspace.with_course(flags.profile_file, flags.pack_folder)
        self._first_course = opened.course, opened.pack
        workspace = opened.with_network(flags).with_sources(saved)
        self.spec, self.workspace = opened.suggestion(), workspace

    def use_course(self, wanted: bool) -> None:
        """The one that the wizard was started with, or none."""
        course, pack = self._first_course if wanted else (None, None)
        self.workspace = replace(self.workspace, course=course, pack=pack)

    def find_unfinished(self) -> Job | None:
        from gpu_wizard.jobs.job import Job

        last = Job.last(self.workspace)
        return last if last and last.is_unfinished else None

    def open(self, path: Path) -> None:
        """A course profile, a pack, or its pack.json. A mistake in it leaves all as it was."""
        if path.is_dir() or path.suffix.lower() == ".json":
            opened = self.workspace.with_course(None, path if path.is_dir() else path.parent)
        else:
            opened = self.workspace.with_course(path, None)
        opened = opened.with_mirrors(*(opened.course.mirrors if opened.course else ()))
        self.spec, self.workspace = opened.spec() or self.spec, opened

    def use_sources(self, **changes: Any) -> None:
        """From now on, and at every start. What came from a flag is not saved with them."""
        sources, workspace = replace(self.sources, **changes), self.workspace
        workspace = workspace.without_sources(self.sources)
        overridden: dict[str, Any] = {name: "" for name in ("region", "proxy") if name in changes}
        workspace = replace(workspace, network=replace(workspace.network, **overridden))
        self.workspace, self.sources = workspace.with_sources(sources), sources
        settings.remember(sources=sources)

    def asking(self, spec: Spec) -> Spec:
        """The spec as it is chosen for: with the setting that limits the sources."""
        return replace(spec, registries_only=spec.registries_only or self.sources.registries_only)

    def choose(self, spec: Spec) -> Choice:
        from gpu_wizard.jobs.remembered import completed

        assert self.machine
        whole, _asked = completed(self.asking(spec), self.workspace, self.machine)
        return self.choose_exactly(whole)

    def choose_exactly(self, spec: Spec) -> Choice:
        """Adds nothing to the spec. Pages ask the same in turn, so the last answer is kept."""
        assert self.machine
        basis, last = (self.workspace, self.machine, spec, i18n.language()), self._last_choice
        if last is None or last[0] != basis:
            last = self._last_choice = basis, self.workspace.choose(self.machine, spec)
        return last[1]

    def prospects(self) -> dict[str, Selection]:
        """What each framework would get on its own. Detection works it out ahead of the pages."""
        from gpu_wizard.model.spec import Request, Spec

        machine, workspace = self.machine, self.workspace
        assert machine
        offered = workspace.catalog, workspace.pack, self.sources.registries_only
        basis = machine, offered, i18n.language()
        if basis != self._prospects[0]:
            specs = {
                name: self.asking(Spec((Request(name),))) for name in workspace.catalog.frameworks
            }
            found = {
                name: workspace.choose(machine, spec).selections[0] for name, spec in specs.items()
            }
            self._prospects = basis, found
        return self._prospects[1]

    def new_job(self, spec: Spec) -> Job:
        from gpu_wizard.jobs.job import Job

        assert self.machine
        if self.job:  # the student has chosen again
            self.job.changes.abandon()
        job = Job.start(self.workspace, self.asking(spec), self.machine)
        job.check_choice()
        job.check_host()
        return job

    def refresh(self) -> None:
        """Plans the same job again, so that its titles and reasons follow the language."""
        self.reader.stop()
        if self.errand and self.errand.project:
            self.errand.project.plan = None
        if self.errand and self.errand.job:
            self.errand.job = self.errand.job.replanned()
            self.errand.run = self.errand.job.run

    def begin(self, errand: Errand, page: PageId | None = None) -> None:
        """Puts the errand so far aside, and opens the wizard for this one."""

        def go() -> None:
            self.errand = errand
            self.page_wanted.emit(errand.first if page is None else page)

        if self.errand and self.errand.run:
            self.in_background(self.errand.end, go)
        else:
            go()

    def leave(self, discard: bool = False, to: Place | None = None) -> None:
        """Ends the errand, and goes back to where it came from."""
        errand = self.errand
        assert errand

        def end() -> None:
            errand.end()
            if discard and errand.job:
                errand.job.discard()

        def go(_result: object = None) -> None:
            self.errand = self.unfinished = None
            self.place_wanted.emit(to or errand.origin)

        self.worker.start(lambda *_unused: end(), go, failed=go)

    def change_home(self, task: Callable[[], Result], then: Callable[[Result], object]) -> None:
        """A run that was left halfway is put aside first, since its plan would no longer hold."""
        ended = self.errand if self.errand and (self.run or self.errand.editing) else None

        def work() -> Result:
            if ended:
                ended.end()
            return task()

        def report(result: Result) -> None:
            self.home_changed.emit()
            then(result)

        if ended:
            self.errand = None
        self.work_out(work, report)

    def execute(self, run: Run, until: Stage, then: Then) -> None:
        def work(emit: Callable[[Any], None], cancel: threading.Event) -> None:
            cancel.wait(PAINT_S)
            with suppress(Cancelled):
                run.execute(emit, cancel, until=until, windowed=True)

        def finish(_result: object) -> None:
            self._revise()
            settings.note_environments(self.workspace.home)
            then()

        self._revise()
        self.worker.start(work, finish)

    def _revise(self) -> None:
        self.revision += 1

    def in_background(self, task: Callable[[], object], then: Then) -> None:
        self.work_out(task, lambda _result: then())

    def work_out(self, task: Callable[[], Result], then: Callable[[Result], object]) -> None:
        self.worker.start(lambda _emit, _cancel: task(), then)

    def close(self) -> None:
        self.reader.stop()
        self.worker.stop()
        if self.errand:
            self.errand.end()
