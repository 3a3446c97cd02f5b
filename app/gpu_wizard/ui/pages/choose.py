"""Choose: a card for each framework, what the student would get, and its name and size."""

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QGridLayout, QWidget

from gpu_wizard.base import _
from gpu_wizard.jobs import editing, overview, summary
from gpu_wizard.model.spec import Spec
from gpu_wizard.ui import focus, releases, widgets
from gpu_wizard.ui.dialogs.advanced import AdvancedDialog
from gpu_wizard.ui.pages.choosing import ChoosingPage
from gpu_wizard.ui.panels.advice import Advice
from gpu_wizard.ui.panels.framework_card import FrameworkCard
from gpu_wizard.ui.routes import PageId

_CARDS_PER_ROW = 4


class ChoosePage(ChoosingPage):
    def initializePage(self) -> None:
        assert self.session.errand
        self._errand = self.session.errand
        self.empty()
        self._show_heading()
        self.advice = Advice(self.session)
        self.advice.wanted.connect(self.set_spec)
        self.advice.look_up_wanted.connect(self._look_up)
        parts = [self._frameworks(), self.advice]
        for part in reversed(parts) if self._editing else parts:
            self.body.addWidget(part)
        self.body.addStretch(1)
        self._add_destination()
        if self._editing:
            back = widgets.button(_("Cancel"), partial(self.session.leave, discard=True))
            self.onward = widgets.button(_("Apply"), self._install, "primary")
        else:
            back = widgets.button(_("Back"), partial(self.session.page_wanted.emit, PageId.DETECT))
            self.onward = widgets.button(_("Install"), self._install, "primary")
        self.advanced = widgets.button(_("Advanced…"), self._open_advanced, "link")
        self.footer.addLayout(widgets.row(self.advanced, None, self.when_idle(back), self.onward))
        self._refresh()
        self._look_up()

    def set_spec(self, spec: Spec) -> None:
        self.session.spec = spec
        self._refresh()

    def _look_up(self) -> None:
        releases.look_up_named(self, self._refresh)

    def _show_heading(self) -> None:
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
            requests = (
                replace(one, environment=editing.new_request(one.framework, home).environment)
                for one in spec.requests
            )
            spec = replace(spec, requests=tuple(requests))
        self.set_spec(spec)

    def _refresh(self) -> None:
        if self._is_in_use:
            choice = self.session.choose(self.session.spec)
            with focus.kept(self, self.heading):
                self.advice.show_choice(choice)
            self._show_destination(choice)

    def _open_advanced(self) -> None:
        dialog = AdvancedDialog(self.session, self)
        dialog.changed.connect(self.set_spec)
        dialog.open()
