"""Choose, for a project: what its files ask for, and what this computer will get."""

import threading
from dataclasses import replace
from functools import partial

from gpu_wizard.base import Cancelled, Problem, WizardError, _
from gpu_wizard.hardware.windows_parts import needs_long_paths
from gpu_wizard.jobs import projects, summary
from gpu_wizard.model.environment import find
from gpu_wizard.model.spec import Spec
from gpu_wizard.project.planning import wording
from gpu_wizard.project.planning.framework import NO_FRAMEWORK, CannotMove
from gpu_wizard.project.planning.plan import Options, ProjectPlan
from gpu_wizard.ui import errands, widgets
from gpu_wizard.ui.pages.choosing import ChoosingPage
from gpu_wizard.ui.panels.project_plan import ProjectPlanPanel
from gpu_wizard.ui.routes import PageId
from gpu_wizard.ui.session import Errand, ProjectDraft


class ProjectPage(ChoosingPage):
    @property
    def _draft(self) -> ProjectDraft:
        assert self._errand.project
        return self._errand.project

    def initializePage(self) -> None:
        assert self.session.errand
        self._errand = self.session.errand
        if plan := self._draft.plan:
            self._show_plan(plan)
        else:
            self._replan(self._draft.options)

    def set_spec(self, spec: Spec) -> None:
        self.session.spec, self._errand.name = spec, spec.names[0]
        self.name.setText(spec.names[0])
        self._refresh()

    def _replan(self, options: Options) -> None:
        session, draft = self.session, self._draft
        draft.options, draft.plan, self.choice = options, None, None
        lead = _("The wizard is looking up its packages. None of the project’s code is run.")
        self.show_busy(_("Reading “{name}”…").format(name=draft.path.name), lead)
        self.footer.addLayout(widgets.row(None, widgets.button(_("Cancel"), session.worker.cancel)))
        limited = replace(options, registries_only=session.sources.registries_only)

        def work(_emit: object, cancel: threading.Event) -> ProjectPlan | Problem | None:
            assert session.machine
            try:
                return projects.plan(
                    draft.path, limited, session.workspace, session.machine, cancel
                )
            except WizardError as error:
                return error.problem
            except Cancelled:
                return None

        session.worker.start(work, self._show_answer, failed=self._leave)

    def _show_answer(self, answer: ProjectPlan | Problem | None) -> None:
        if answer is None:
            self._leave()
        elif isinstance(answer, Problem):
            self._show_problem(answer)
        else:
            self._draft.plan = answer
            self.session.workspace = self.session.workspace.knowing(answer.learned)
            self._show_plan(answer)
        self.focus_main_button()

    def _show_plan(self, plan: ProjectPlan) -> None:
        session = self.session
        assert session.machine
        self.empty()
        card = summary.main_card(session.machine, session.workspace.catalog)
        self.say(
            wording.headline(plan, summary.short_name(card.name) if card else "GPU"),
            wording.found(plan),
        )
        home, catalog = session.workspace.home, session.workspace.catalog
        needs_rights = needs_long_paths(plan.choice, session.machine, home, catalog)
        panel = ProjectPlanPanel(plan, self._draft.options, catalog, needs_rights)
        panel.wanted.connect(self._replan)
        self.body.addWidget(panel)
        self.body.addStretch(1)
        self._errand.name = self._errand.name or plan.name
        self._add_destination()
        consent = _("Installing runs the code of the packages marked “Runs code”.")
        text = _("Build and install") if plan.to_agree else _("Install")
        self.onward = widgets.button(text, self._install, "primary")
        words = widgets.label(consent if plan.to_agree else "", "muted")
        cancel = self.when_idle(widgets.button(_("Cancel"), self._leave))
        self.footer.addLayout(widgets.row(words, cancel, self.onward))
        self._on_named()

    def _show_problem(self, problem: Problem) -> None:
        self.empty()
        options, usual = self._draft.options, self.session.workspace.catalog.usual
        retries, advice = {}, ""
        if problem.cause == CannotMove.CAUSE_WITH_CPU:
            retries[_("Run it on the CPU")] = replace(options, cpu=True)
        if problem.cause in (CannotMove.CAUSE, CannotMove.CAUSE_WITH_CPU):
            retries[_("Use the newer version anyway")] = replace(options, anyway=True)
            advice = _("With the newer version, you will need to update that code yourself.")
        elif problem.cause == NO_FRAMEWORK:
            text = _("Set it up with {name}").format(name=usual.title)
            retries[text] = replace(options, extras=(usual.name,))
            advice = _("Check that this is the project’s own folder.")
        else:
            retries[_("Try again")] = options
        self.say(_("“{name}” cannot be set up as it is").format(name=self._draft.path.name))
        notice = widgets.notice("warning", problem.message, advice or problem.remedy)
        self.body.addWidget(widgets.card(widgets.column(notice)))
        self.body.addStretch(1)
        buttons = [widgets.button(text, partial(self._replan, retries[text])) for text in retries]
        buttons[0].setProperty("role", "primary")
        other = widgets.button(
            _("Choose another folder…"), partial(errands.pick_project, self), "link"
        )
        links = [other]
        if not advice:  # the cause is not the project's, so it may be the network
            links.append(widgets.button(_("Download sources…"), self._open_sources, "link"))
        cancel = widgets.button(_("Cancel"), self._leave)
        self.footer.addLayout(widgets.row(*links, None, cancel, *reversed(buttons)))

    def _on_named(self) -> None:
        plan, self._errand.name = self._draft.plan, self.name.text()
        assert plan
        self.session.spec = plan.spec.named(self._given_name() or plan.name, instead_of=plan.name)
        self._refresh()

    def _refresh(self) -> None:
        if self._is_in_use and (plan := self._draft.plan):
            self._show_destination(self.session.choose(self.session.spec), plan.download_bytes)

    @property
    def _intended_name(self) -> str | None:
        """Setting a project up again changes its own environment, without asking."""
        made, plan = find(self.session.workspace.home, self.session.spec.names[0]), self._draft.plan
        project = made and made.recipe.project
        if made and project and plan and project.folder == plan.setup.folder:
            return made.name
        return None

    def _leave(self) -> None:
        if self._errand.first == PageId.DETECT:
            self.session.spec = self.session.workspace.suggestion()
            self.session.begin(Errand())
        else:
            self.session.leave(discard=self._errand.job is not None)
