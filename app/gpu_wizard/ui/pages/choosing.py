"""What both forms of Choose share: the name, the folder, the sources, and starting the install."""

from collections.abc import Iterator
from functools import partial

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLineEdit, QPushButton

from gpu_wizard.base import WizardError, _, i18n
from gpu_wizard.choose.names import environment_name
from gpu_wizard.jobs import summary
from gpu_wizard.jobs.estimate import estimate
from gpu_wizard.jobs.job import Job
from gpu_wizard.jobs.replacing import Replacement, replacements
from gpu_wizard.model.choice import Choice
from gpu_wizard.model.environment import Environment, find
from gpu_wizard.model.network import CHINA
from gpu_wizard.model.spec import Spec
from gpu_wizard.ui import focus, home_actions, theme, widgets
from gpu_wizard.ui.dialogs.consent import with_consent
from gpu_wizard.ui.dialogs.replace import ReplaceDialog
from gpu_wizard.ui.dialogs.sources import SourcesDialog
from gpu_wizard.ui.drops import DropScreen
from gpu_wizard.ui.panels import sources
from gpu_wizard.ui.routes import PageId
from gpu_wizard.ui.session import Errand, Session


class ChoosingPage(DropScreen):
    choice: Choice | None = None
    onward: QPushButton
    _errand: Errand
    _chosen_with: object = None

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        session.home_changed.connect(self._refresh)
        session.worker.busy_changed.connect(self._enable_onward)

    @property
    def _editing(self) -> Environment | None:
        return self._errand.editing

    @property
    def _intended_name(self) -> str | None:
        """An existing environment that the student has set out to change."""
        return self._editing.name if self._editing else None

    @property
    def _is_in_use(self) -> bool:
        return bool(self.body.count()) and self.session.errand is self._errand

    def set_spec(self, spec: Spec) -> None:
        raise NotImplementedError

    def _on_named(self) -> None:
        raise NotImplementedError

    def _refresh(self) -> None:
        """Chooses again, if the page is in use."""
        raise NotImplementedError

    def cleanupPage(self) -> None:
        self.choice = None
        self.empty()

    def showEvent(self, event: QShowEvent) -> None:
        """Settings may have changed the folder or the sources meanwhile."""
        if self._chosen_with != (self.session.workspace, self.session.sources):
            self._refresh()

    def _add_destination(self) -> None:
        self._china = widgets.column()
        self.footer.addLayout(self._china)
        self.name = QLineEdit(self._errand.name)
        self.name.setFixedWidth(170)
        self.name.setAccessibleName(_("Name of the environment"))
        self.name.setEnabled(not self._editing)
        self.name.textEdited.connect(self._on_named)
        self.size_words, self._mistake = widgets.label("", "muted"), widgets.label("", "bad")
        self._folder, self._sources = widgets.label("", "small"), widgets.label("", "small")
        change = widgets.button(
            _("Change folder…"), partial(home_actions.pick_folder, self), "link"
        )
        source = widgets.button(_("Download sources…"), self._open_sources, "link")
        naming = widgets.row(
            widgets.label(_("Name"), "muted", wrap=False), self.name, self.size_words
        )
        where = widgets.column(self._folder, self._sources, spacing=0)
        lower = widgets.row(widgets.holder(where), self.when_idle(change), source, spacing=4)
        lower.setStretch(0, 1)
        self.footer.addWidget(widgets.card(widgets.column(naming, self._mistake, lower, spacing=4)))

    def _show_destination(self, choice: Choice, more_bytes: int = 0) -> None:
        session, workspace = self.session, self.session.workspace
        self.choice, self._chosen_with = choice, (workspace, session.sources)
        with focus.kept(self, self.heading):
            self._offer_china()
        self.name.setPlaceholderText(", ".join(session.spec.names))
        size = estimate(choice, workspace.home, workspace.catalog, more_bytes)
        words = size.in_words(workspace.home, bool(workspace.pack))
        self.size_words.setText(words if any(choice.builds) else "")
        folder = _("Installs into {path}").format(path=workspace.home.root)
        self._folder.setText(widgets.breakable(folder))
        mistake = self._destination_mistake()
        widgets.restyle(self._mistake, "role", "bad" if mistake else "")
        widgets.show_text(self._mistake, mistake or summary.paragraph(self._warnings()))
        widgets.show_text(self._sources, sources.in_words(session))
        self._enable_onward()

    def _given_name(self) -> str | None:
        """One name puts all the frameworks into one environment."""
        if self._editing:
            return self._editing.name
        try:
            return environment_name(self.name.text())
        except WizardError:
            return None

    def _destination_mistake(self) -> str:
        try:
            if self.name.text().strip():
                environment_name(self.name.text())
            self.session.workspace.home.check_usable(self.session.spec.names)
        except WizardError as error:
            return str(error)
        return ""

    def _warnings(self) -> Iterator[str]:
        home, name = self.session.workspace.home, self._given_name()
        if name and not self._intended_name and (made := find(home, name)) and made.has_been_ready:
            yield _("“{name}” already exists.").format(name=made.name)
            yield _("Choose another name if you want a new environment.")
        yield from home.warnings()

    def _enable_onward(self) -> None:
        if not self.choice:
            return
        selections, is_busy = self.choice.selections, self.session.worker.busy
        has_build = any(one.build for one in selections)
        is_refused = any(one.refused for one in selections)
        if is_busy and self.onward.hasFocus():
            self.heading.setFocus()
        self.onward.setEnabled(
            has_build and not (is_refused or is_busy or self._destination_mistake())
        )

    def _offer_china(self) -> None:
        widgets.clear(self._china)
        workspace, is_chinese = self.session.workspace, i18n.language() == "zh_CN"
        is_direct = not (workspace.network.region or workspace.pack)
        if workspace.china_may_help or (is_chinese and is_direct):
            use = widgets.button(_("Use mirrors in mainland China"), self._use_china)
            advice = _("In mainland China, mirrors are many times faster.")
            self._china.addLayout(
                widgets.row(widgets.picture(theme.icon("note")), widgets.label(advice), use)
            )

    def _use_china(self) -> None:
        self.session.use_sources(region=CHINA)
        self._refresh()

    def _open_sources(self) -> None:
        dialog = SourcesDialog(self.session, self)
        dialog.accepted.connect(self._refresh)
        dialog.open()

    def _install(self, agreed: tuple[str, ...] = ()) -> None:
        """`agreed` are the environments that the student has chosen to replace."""
        session, spec = self.session, self.session.spec
        if intended := self._intended_name:
            agreed = (*agreed, intended)

        def prepare() -> tuple[Job, list[Replacement]]:
            job = session.new_job(spec)
            return job, [change for change in replacements(job) if change.name not in agreed]

        def ask(prepared: tuple[Job, list[Replacement]]) -> None:
            job, changes = prepared
            if changes:
                self._ask_about(changes[0], agreed)
            else:
                with_consent(job.run, self, partial(self._start, job))

        session.work_out(prepare, ask)

    def _ask_about(self, change: Replacement, agreed: tuple[str, ...]) -> None:
        def keep_both() -> None:
            self._errand.name = ""
            self.name.clear()
            self.set_spec(self.session.spec.named(change.spare_name, instead_of=typed))
            self._install(agreed)

        names = self.session.spec.names
        typed = next(name for name in names if name.casefold() == change.name.casefold())
        question = ReplaceDialog(change, self)
        question.keep_both.clicked.connect(keep_both)
        question.replace.clicked.connect(lambda: self._install((*agreed, change.name)))
        question.open()

    def _start(self, job: Job) -> None:
        self._errand.take(job)
        self.session.unfinished = None
        self.session.page_wanted.emit(PageId.DOWNLOAD)
