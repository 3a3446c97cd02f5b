"""What the student would get: each framework with its reasons folded, and the driver."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from gpu_wizard.base import _
from gpu_wizard.catalog import PlanInputs
from gpu_wizard.choose.search import lacking
from gpu_wizard.hardware.windows_parts import needs_long_paths
from gpu_wizard.jobs import summary
from gpu_wizard.jobs.plan import plan
from gpu_wizard.model.choice import Choice, Selection, sentences
from gpu_wizard.model.spec import Request, Spec
from gpu_wizard.ui import theme, widgets
from gpu_wizard.ui.dialogs.consent import note_buttons
from gpu_wizard.ui.dialogs.packages import PackagesDialog
from gpu_wizard.ui.panels.version_box import VersionBox
from gpu_wizard.ui.session import Session

_TILE = 36


class Advice(QWidget):
    wanted = Signal(Spec)
    look_up_wanted = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._unfolded = session, set[str]()
        self.versions: dict[str, VersionBox] = {}
        self._rows = widgets.column()
        self.setLayout(widgets.column(widgets.card(self._rows)))

    def show_choice(self, choice: Choice) -> None:
        widgets.clear(self._rows)
        rows, spec = list(map(self._selection_row, choice.selections)), self._session.spec
        if spec.packages:
            extras = _("Extra packages: {names}").format(names=_(", ").join(spec.packages))
            edit = widgets.button(_("Edit…"), self._edit_packages, "link")
            rows.append(widgets.holder(widgets.row(widgets.label(extras, "muted"), edit)))
        nothing = widgets.notice("note", _("Choose at least one framework."))
        driver = self._driver_row(choice) if choice.selections else nothing
        rows.insert(len(rows) if choice.driver.action == "keep" else 0, driver)
        self._rows.addLayout(widgets.ruled(rows))

    def _edit_packages(self) -> None:
        spec, catalog = self._session.spec, self._session.workspace.catalog
        dialog = PackagesDialog(_("Packages"), _("Use these packages"), spec, catalog, self)
        dialog.asked.connect(self.wanted)
        dialog.open()

    def _selection_row(self, chosen: Selection) -> QWidget:
        catalog = self._session.workspace.catalog
        title = widgets.row(widgets.label(chosen.title, "large", wrap=False), _chip(chosen), None)
        words = widgets.column(title, spacing=0)
        if chosen.build and chosen.recipe:
            parts = [summary.device_title(chosen.build, catalog), f"Python {chosen.recipe.python}"]
            if chosen.in_wsl:
                parts.append("WSL")
            if missing := lacking(catalog.frameworks[chosen.framework], chosen.build):
                parts.append(_("without {packages}").format(packages=_(", ").join(missing)))
            words.addWidget(widgets.label(" · ".join(parts), "muted"))
        top = widgets.row(
            widgets.picture(theme.framework_icon(chosen.framework, _TILE)), spacing=12
        )
        top.addLayout(words, 1)

        # Bad news is never folded away.
        offers = self._offers(chosen)
        urgent = (
            sentences(chosen.reasons, "cause", "advice") if offers or not chosen.uses_gpu else []
        )
        urgent += sentences(chosen.reasons, "warning", "guess")
        folded = [text for text in sentences(chosen.reasons) if text not in urgent]
        below = widgets.column(spacing=6)
        below.setContentsMargins(_TILE + 12, 0, 0, 0)
        if urgent:
            below.addWidget(widgets.label(summary.paragraph(urgent)))
        reasons = widgets.label(summary.paragraph(folded), "muted")
        below.addWidget(reasons)
        if offers:
            below.addLayout(widgets.row(*offers, None))
        top.addWidget(self._why(chosen.framework, chosen.title, reasons))
        top.addWidget(self._version_box(chosen))
        return widgets.holder(widgets.column(top, below, spacing=4))

    def _why(self, key: str, title: str, reasons: QWidget) -> QWidget:
        def toggle() -> None:
            self._unfolded ^= {key}
            reasons.setVisible(key in self._unfolded)

        if key not in self._unfolded:
            reasons.hide()
        why = widgets.button(_("Why?"), toggle, "link")
        why.setAccessibleName(f"{why.text()} {title}")
        return why

    def _version_box(self, chosen: Selection) -> VersionBox:
        catalog, name = self._session.workspace.offered, chosen.framework
        releases = [*dict.fromkeys(build.version for build in catalog.builds(name))]
        asked = next((one for one in self._session.spec.requests if one.framework == name), None)
        request = asked or Request(name, environment=chosen.environment)

        def asking(spec: Spec, version: str | None) -> Spec:
            return spec.asking(replace(request, version=version, variant=None))

        title = catalog.frameworks[name].title
        box = self.versions[name] = VersionBox(
            self._session, title, releases, request.version, asking
        )
        box.setEnabled(asked is not None)
        box.picked.connect(self.wanted)
        return box

    def _offers(self, chosen: Selection) -> list[QWidget]:
        session, offers = self._session, list[QWidget]()
        assert session.machine
        if nearest := chosen.nearest:
            text = _("Use {version}").format(version=nearest.version)
            offers.append(widgets.button(text, partial(self._use, nearest), "primary"))
        if any(
            one.framework == chosen.framework for one in session.workspace.unknown(session.spec)
        ):
            offers.append(widgets.button(_("Look it up on PyPI"), self.look_up_wanted.emit))
        if chosen.environment in session.workspace.helped_by_wsl(session.machine, session.spec):
            offers.append(self._offer(_("Use WSL"), replace(session.spec, wsl=True)))
        return offers

    def _use(self, request: Request) -> None:
        session = self._session
        spec = session.spec.asking(request)
        if session.choose(spec)[request.name].refused:  # so it is the Python that stands in the way
            spec = replace(spec, python=None, upgrade=True)
        self.wanted.emit(spec)

    def _offer(self, text: str, spec: Spec, role: str = "") -> QWidget:
        return widgets.button(text, lambda: self.wanted.emit(spec), role)

    def _driver_row(self, choice: Choice) -> QWidget:
        spec, driver = self._session.spec, choice.driver
        reasons = summary.paragraph(sentences(driver.reasons))
        if driver.action != "keep":
            title = _("Needs an administrator’s password and a restart")
            keeping = replace(spec, update_driver=False)
            is_optional = spec.update_driver and self._session.choose(keeping).driver.offer
            back = [self._offer(_("Keep my driver"), keeping, "link")] if is_optional else []
            return widgets.notice("shield", title, reasons, *back)
        if driver.needs_admin or spec.system_cuda or any(one.in_wsl for one in choice.selections):
            return widgets.notice("shield", _("Needs an administrator’s password"), reasons)
        machine, workspace = self._session.machine, self._session.workspace
        if machine and needs_long_paths(choice, machine, workspace.home, workspace.catalog):
            why = _("Windows has to allow long paths first. A shorter folder would avoid that.")
            return widgets.notice("shield", _("Needs an administrator’s password"), why)
        if driver.wanted:
            title = _("The wizard cannot change this driver")
            return widgets.notice("warning", title, reasons, *self._note_buttons(choice))
        chips = [_("No administrator needed"), _("No restart")]
        line = widgets.row(*(widgets.chip(text, "good") for text in chips), None, spacing=8)
        if driver.offer:
            updating = replace(spec, update_driver=True)
            line.addWidget(self._offer(_("Update the driver"), updating, "link"))
        elif not sentences(driver.reasons, "note"):
            return widgets.holder(line)
        return widgets.holder(widgets.column(line, widgets.label(reasons, "small"), spacing=4))

    def _note_buttons(self, choice: Choice) -> list[QWidget]:
        session, workspace = self._session, self._session.workspace
        assert session.machine
        catalog, home, network = workspace.catalog, workspace.home, workspace.network
        inputs = PlanInputs(session.machine, catalog, choice, session.spec, home, network)
        return note_buttons(plan(inputs))


def _chip(chosen: Selection) -> QWidget:
    if not (chosen.build and chosen.recipe):
        return widgets.chip(_("Not available"), "bad")
    if chosen.warnings:
        return widgets.chip(_("Known to fail") if chosen.flaw else _("Untested"), "warning")
    if chosen.is_guess:
        return widgets.chip(_("Best guess"), "warning")
    return widgets.chip("GPU", "good") if chosen.uses_gpu else widgets.chip(_("CPU only"))
