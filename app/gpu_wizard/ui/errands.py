"""The ways into the wizard's pages. Each prepares in the worker, and then opens the right page."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog

from gpu_wizard.base import WizardError, _
from gpu_wizard.doctor.session import DoctorSession
from gpu_wizard.engine.run import Run
from gpu_wizard.environments import probes
from gpu_wizard.environments.parts import InstallPart
from gpu_wizard.jobs import editing, projects, summary, upkeep
from gpu_wizard.jobs.job import Job
from gpu_wizard.jobs.pack import Pack
from gpu_wizard.jobs.packing import packing
from gpu_wizard.jobs.replacing import replacements
from gpu_wizard.jobs.second_choice import SecondChoice
from gpu_wizard.model.environment import Environment
from gpu_wizard.model.home import Home
from gpu_wizard.model.machine import Machine
from gpu_wizard.model.spec import Spec
from gpu_wizard.project.planning.plan import Options
from gpu_wizard.ui.dialogs.consent import with_consent
from gpu_wizard.ui.dialogs.messages import confirm, showing_problems
from gpu_wizard.ui.routes import PageId, Place
from gpu_wizard.ui.screen import Screen
from gpu_wizard.ui.session import Errand, ProjectDraft, Session


def set_up(session: Session, frameworks: Sequence[str] = ()) -> None:
    """A new environment, on the computer as it is now."""

    def begin() -> None:
        session.use_course(not frameworks)
        workspace = session.workspace
        names = frameworks or [workspace.catalog.usual.name]
        requests = (editing.new_request(name, workspace.home) for name in names)
        session.spec = workspace.spec() or Spec(tuple(requests))
        session.begin(Errand(), PageId.CHOOSE)

    session.detect(begin)


def pick_course(screen: Screen) -> None:
    title, kinds = _("Open a course or pack…"), "*.toml *.toml.txt pack.json"
    if path := QFileDialog.getOpenFileName(screen, title, "", kinds)[0]:
        open_course(screen, Path(path))


def open_course(screen: Screen, path: Path) -> None:
    with showing_problems(screen):
        screen.session.open(path)
        screen.session.begin(Errand(), PageId.CHOOSE)


def pick_project(screen: Screen) -> None:
    title = _("Choose the project’s folder")
    if folder := QFileDialog.getExistingDirectory(screen, title, str(Path.home())):
        open_project(screen.session, Path(folder))


def open_project(session: Session, path: Path, options: Options | None = None) -> None:
    came_from_detect = session.errand and session.errand.first == PageId.DETECT
    first = PageId.DETECT if came_from_detect else PageId.CHOOSE
    session.use_course(False)
    draft = ProjectDraft(path, options or Options())
    session.begin(Errand(first=first, project=draft), PageId.CHOOSE)


def set_up_again(screen: Screen, made: Environment) -> None:
    """From the project's files as they are now."""
    assert made.asked and made.asked.project
    path, options = Path(made.asked.project.path), projects.options_of(made.asked)
    if not path.exists():
        title = _("Where is “{name}” now?").format(name=path.name)
        if not (folder := QFileDialog.getExistingDirectory(screen, title, str(Path.home()))):
            return
        path = Path(folder)
    open_project(screen.session, path, options)


def skip_part(session: Session, step: InstallPart) -> None:
    """The rest is planned again, since the project's proof would otherwise wait for it."""
    errand, project = session.errand, step.environment.recipe.project
    assert errand and errand.job and project
    spec = replace(errand.job.journal.spec, project=project.without(step.part.name))

    def begin(job: Job) -> None:
        if draft := errand.project:
            draft.options = replace(draft.options, skip=(*draft.options.skip, step.part.name))
            draft.plan = None
        errand.take(job)
        session.page_wanted.emit(PageId.DOWNLOAD)

    session.work_out(partial(session.new_job, spec), begin)


def take_second_choice(screen: Screen, offer: SecondChoice) -> None:
    session, errand = screen.session, screen.session.errand
    assert errand
    asked = offer.spec.asked_of(offer.request.name)
    if project := asked.project:
        options = errand.project.options if errand.project else projects.options_of(asked)
        open_project(session, Path(project.path), replace(options, cpu=True))
        return

    def begin(job: Job) -> None:
        session.spec = offer.spec
        errand.take(job)
        session.page_wanted.emit(PageId.DOWNLOAD)

    def ask(job: Job) -> None:
        with_consent(job.run, screen, partial(begin, job))

    session.work_out(partial(session.new_job, offer.spec), ask)


def resume(screen: Screen) -> None:
    session, errand, job = screen.session, Errand(), screen.session.unfinished
    assert job
    session.resumes_at_once = False

    def begin() -> None:
        # What Settings shows is what counts. Only a replaced origin belongs to the run.
        origins = job.run.network.origins | session.workspace.network.origins
        network = replace(session.workspace.network, origins=origins)
        session.workspace = replace(session.workspace, network=network)
        session.spec = job.journal.spec
        if project := session.spec.project:  # for going back
            options = projects.options_of(session.spec.asked_of(session.spec.names[0]))
            errand.project = ProjectDraft(Path(project.path), options)
        errand.take(job)
        session.begin(errand, PageId.DOWNLOAD)

    job.run.reopen_failures()
    with_consent(job.run, screen, begin)


def change(session: Session, made: Environment, to_best: bool = False, fault: str = "") -> None:
    """Opens Choose on what it holds; or, with `to_best`, on what suits the computer today."""

    def begin() -> None:
        assert session.machine
        session.use_course(False)
        workspace = session.workspace
        known = upkeep.with_members(made, workspace.catalog)
        session.spec = editing.as_it_is(known, workspace, session.machine)
        if to_best:
            session.spec = editing.of(known, workspace.catalog)
        session.begin(Errand(first=PageId.CHOOSE, editing=known, fault=fault))

    session.detect(begin)


def repair(screen: Screen, made: Environment, fault: str) -> None:
    """Puts back what it had. Choose opens only if that would no longer work here."""
    session = screen.session
    assert session.machine
    session.use_course(False)
    spec = editing.as_it_is(made, session.workspace, session.machine)

    def prepare() -> Job | None:
        try:
            job = session.new_job(spec)
        except WizardError:  # Choose shows why, and what would work
            return None
        is_same = made.members and made.has_been_ready and not any(replacements(job))
        return job if is_same and not job.run.admin_commands() else None

    def begin(job: Job) -> None:
        errand = Errand(first=PageId.DOWNLOAD, editing=made, fault=fault)
        session.spec = spec
        errand.take(job)
        session.begin(errand)

    def ask(job: Job | None) -> None:
        if job is None:
            change(session, made, fault=fault)
            return
        text = _(
            "The wizard will put back any files that are missing or damaged, and then test the "
            "environment again. Your own packages and files are kept."
        )
        title = _("Repair “{name}”").format(name=made.name)
        text = summary.paragraph([fault, text])
        confirm(screen, title, text, _("Repair"), partial(begin, job))

    session.work_out(prepare, ask)


def add_packages(session: Session, made: Environment, spec: Spec, jupyter: bool = False) -> None:
    """Starts at once, unless more than those packages would change."""
    errand = Errand(first=PageId.CHOOSE, editing=made, starts_jupyter=jupyter)
    session.use_course(False)

    def prepare() -> Job | None:
        try:
            job = session.new_job(spec)
        except WizardError:  # Choose shows why, and what would work
            return None
        only_adds = all(one.only_adds for one in replacements(job))
        return job if only_adds and not job.run.admin_commands() else None

    def begin(job: Job | None) -> None:
        session.spec = spec
        if job:
            errand.first = PageId.DOWNLOAD
            errand.take(job)
        session.begin(errand)

    session.work_out(prepare, begin)


def check(session: Session, python: Path | None, origin: Place) -> None:
    """Verifies any Python, or only the card, and installs nothing."""
    errand = Errand(first=PageId.VERIFY, origin=origin)

    def prepare() -> None:
        workspace, catalog = session.workspace, session.workspace.catalog
        upkeep.tidy(workspace.home, catalog)
        machine = workspace.machine()
        described = probes.describe(python, catalog) if python else None
        errand.doctor = DoctorSession(workspace, machine, described)
        errand.run = errand.scratch.enter_context(errand.doctor.tests())

    session.in_background(prepare, partial(session.begin, errand))


def make_pack(session: Session, folder: Path, spec: Spec, machines: list[Machine]) -> None:
    errand = Errand(first=PageId.DOWNLOAD, last=PageId.DOWNLOAD, origin=Place.SETTINGS)

    def prepare() -> None:
        pack = Pack(folder, session.workspace.catalog)
        if not pack.manifest.exists() and any(folder.iterdir()):  # a whole USB stick, perhaps
            pack = replace(pack, folder=folder / "gpu-wizard-pack")
        steps, errand.left_out = packing(pack, session.asking(spec), machines)
        home = errand.scratch.enter_context(Home.scratch())
        errand.pack, errand.run = pack, Run(steps, home, session.workspace.network)

    session.in_background(prepare, partial(session.begin, errand))
