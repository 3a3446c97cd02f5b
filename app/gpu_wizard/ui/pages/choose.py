"""Choose: a card for each framework, what the student would get, and its name and size."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QGridLayout, QLineEdit, QWidget

from gpu_wizard.base import WizardError, _, i18n
from gpu_wizard.choose.names import environment_name
from gpu_wizard.jobs import editing, overview, summary
from gpu_wizard.jobs.estimate import estimate
from gpu_wizard.jobs.job import Job
from gpu_wizard.jobs.replacing import Replacement, replacements
from gpu_wizard.model.choice import Choice
from gpu_wizard.model.environment import Environment, find
from gpu_wizard.model.network import CHINA
from gpu_wizard.model.spec import Spec
from gpu_wizard.ui import focus, home_actions, theme, widgets
from gpu_wizard.ui.dialogs.advanced import AdvancedDialog
from gpu_wizard.ui.dialogs.consent import with_consent
from gpu_wizard.ui.dialogs.replace import ReplaceDialog
from gpu_wizard.ui.dialogs.sources import SourcesDialog
from gpu_wizard.ui.panels import sources
from gpu_wizard.ui.panels.advice import Advice
from gpu_wizard.ui.panels.framework_card import FrameworkCard
from gpu_wizard.ui.routes import PageId
from gpu_wizard.ui.screen import Screen
from gpu_wizard.ui.session import Session

_CARDS_PER_ROW = 4


class ChoosePage(Screen):
    choice: Choice | None = None
    _chosen_with: object = None

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        session.home_changed.connect(self._refresh)
        session.worker.busy_changed.connect(self._enable_onward)

    @property
    def _editing(self) -> Environment | None:
        return self._errand.editing

    def initializePage(self) -> None:
        assert self.session.errand
        self._errand = self.session.errand
        self.empty()
        self._say_why_we_are_here()
        self.advice, self._china = Advice(self.session), widgets.column()
        self.advice.wanted.connect(self.set_spec)
        parts = [self._frameworks(), self.advice]
        for part in reversed(parts) if self._editing else parts:
            self.body.addWidget(part)
        self.body.addStretch(1)
        self.footer.addLayout(self._china)
        self.footer.addWidget(self._place_card())
        back = widgets.button(_("Back"), partial(self.session.page_wanted.emit, PageId.DETECT))
        if self._editing:
            back = widgets.button(_("Cancel"), partial(self.session.leave, discard=True))
        self.onward = widgets.button(
            _("Apply") if self._editing else _("Install"), self._go, "primary"
        )
        self.advanced = widgets.button(_("Advanced…"), self._open_advanced, "link")
        self.footer.addLayout(widgets.row(self.advanced, None, self.when_idle(back), self.onward))
        self._refresh()

    def cleanupPage(self) -> None:
        self.choice = None
        self.empty()

    def showEvent(self, event: QShowEvent) -> None:
        if self._chosen_with != (
            self.session.workspace,
            self.session.sources,
        ):  # back from Settings
            self._refresh()

    def set_spec(self, spec: Spec) -> None:
        self.session.spec = spec
        self._refresh()

    def _say_why_we_are_here(self) -> None:
        workspace = self.session.workspace
        if (made := self._editing) and self._errand.fault:
            lead = _(
                "The wizard will install what is shown here. Your packages and files are kept."
            )
            title = _("Repair “{name}”").format(name=made.name)
            self.say(title, summary.paragraph([self._errand.fault, lead]))
        elif made:
            now = " · ".join(overview.contents(made, workspace.catalog))
            lead = _(
                "It has {contents}. Your packages and files are kept, and you can undo a change."
            )
            self.say(_("Change “{name}”").format(name=made.name), lead.format(contents=now))
        elif course := workspace.course:
            lead = _(
                "The course “{name}” chose these. "
                "The wizard picks the builds that suit this computer."
            )
            self.say(_("What do you want to use?"), lead.format(name=course.name))
        else:
            lead = _("Pick one or more frameworks. The wizard finds the versions that fit.")
            self.say(_("What do you want to use?"), lead)

    def _frameworks(self) -> QWidget:
        session, grid = self.session, QGridLayout()
        assert session.machine
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(8)
        wanted = {request.framework for request in session.spec.requests}
        held = {member.framework for member in self._editing.members} if self._editing else ()
        self.cards = {}
        for at, (name, framework) in enumerate(session.workspace.catalog.frameworks.items()):
            card = self.cards[name] = FrameworkCard(framework, session.prospects()[name])
            card.box.setChecked(name in wanted)
            card.box.setEnabled(name not in held)
            card.box.clicked.connect(self._on_ticked)
            grid.addWidget(card, *divmod(at, _CARDS_PER_ROW))
            grid.setColumnStretch(at % _CARDS_PER_ROW, 1)
        return widgets.holder(grid)

    def _place_card(self) -> QWidget:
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
        naming = widgets.row(widgets.label(_("Name"), "muted", False), self.name, self.size_words)
        where = widgets.column(self._folder, self._sources, spacing=0)
        lower = widgets.row(widgets.holder(where), self.when_idle(change), source, spacing=4)
        lower.setStretch(0, 1)
        return widgets.card(widgets.column(naming, self._mistake, lower, spacing=4))

    def _on_ticked(self) -> None:
        spec, home = self.session.spec, self.session.workspace.home
        earlier = {request.framework: request for request in spec.requests}
        ticked = (name for name, card in self.cards.items() if card.box.isChecked())
        requests = tuple(earlier.get(name) or editing.new_request(name, home) for name in ticked)
        spec = replace(spec, requests=requests)
        self.set_spec(spec.named(name) if (name := self._given_name()) else spec)

    def _on_named(self) -> None:
        self._errand.name = self.name.text()
        spec, home = self.session.spec, self.session.workspace.home
        if name := self._given_name():
            spec = spec.named(name)
        elif not self.name.text().strip():
            usual = (editing.new_request(one.framework, home).environment for one in spec.requests)
            requests = (replace(one, environment=next(usual)) for one in spec.requests)
            spec = replace(spec, requests=tuple(requests))
        self.set_spec(spec)

    def _given_name(self) -> str | None:
        """One name puts all the frameworks into one environment."""
        if self._editing:
            return self._editing.name
        try:
            return environment_name(self.name.text())
        except WizardError:
            return None

    def _fault(self) -> str:
        try:
            if self.name.text().strip():
                environment_name(self.name.text())
            self.session.workspace.home.check_usable(self.session.spec.names)
        except WizardError as error:
            return str(error)
        return ""

    def _warnings(self) -> Iterator[str]:
        home, name = self.session.workspace.home, self._given_name()
        if name and not self._editing and (made := find(home, name)) and made.has_been_ready:
            yield _("“{name}” already exists.").format(name=made.name)
            yield _("Choose another name if you want a new environment.")
        yield from home.warnings()

    def _refresh(self) -> None:
        session, workspace = self.session, self.session.workspace
        if not self.body.count() or session.errand is not self._errand:  # it is not in use
            return
        self._chosen_with = workspace, session.sources
        self.choice = choice = session.choose(session.spec)
        with focus.kept(self, self.heading):
            self.advice.show_choice(choice)
            self._offer_china()
        self.name.setPlaceholderText(", ".join(session.spec.names))
        size = estimate(choice, workspace.home, workspace.catalog)
        words = size.in_words(workspace.home, bool(workspace.pack))
        self.size_words.setText(words if any(choice.builds) else "")
        folder = _("Installs into {path}").format(path=workspace.home.root)
        self._folder.setText(widgets.breakable(folder))
        warning = self._fault() or summary.paragraph(self._warnings())
        widgets.restyle(self._mistake, "role", "bad" if self._fault() else "")
        for label, text in ((self._mistake, warning), (self._sources, sources.in_words(session))):
            label.setText(widgets.breakable(text))
            label.setVisible(bool(text))
        self._enable_onward()

    def _enable_onward(self) -> None:
        if self.choice:
            selections = self.choice.selections
            usable = any(one.build for one in selections) and not any(
                one.refused for one in selections
            )
            if self.session.worker.busy and self.onward.hasFocus():
                self.heading.setFocus()
            self.onward.setEnabled(usable and not (self._fault() or self.session.worker.busy))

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

    def _open_advanced(self) -> None:
        dialog = AdvancedDialog(self.session, self)
        dialog.changed.connect(self.set_spec)
        dialog.open()

    def _go(self, agreed: tuple[str, ...] = ()) -> None:
        """`agreed` are the environments that the student has chosen to replace."""
        session, spec = self.session, self.session.spec
        agreed += (self._editing.name,) if self._editing else ()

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
            self._go(agreed)

        names = self.session.spec.names
        typed = next(name for name in names if name.casefold() == change.name.casefold())
        question = ReplaceDialog(change, self)
        question.keep_both.clicked.connect(keep_both)
        question.replace.clicked.connect(lambda: self._go((*agreed, change.name)))
        question.open()

    def _start(self, job: Job) -> None:
        self._errand.take(job)
        self.session.unfinished = None
        self.session.page_wanted.emit(PageId.DOWNLOAD)
