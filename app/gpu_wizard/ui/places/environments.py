"""Environments: where a returning student lands."""

import threading
import time
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame

from gpu_wizard.base import _, units
from gpu_wizard.environments import storage
from gpu_wizard.jobs.job import Job
from gpu_wizard.jobs.overview import Overview, added_packages, missing_home, overviews
from gpu_wizard.model import settings
from gpu_wizard.model.environment import Environment
from gpu_wizard.model.machine import Machine
from gpu_wizard.ui import errands, focus, home_actions, widgets
from gpu_wizard.ui.drops import DropScreen
from gpu_wizard.ui.panels.environment_row import EnvironmentRow
from gpu_wizard.ui.panels.gpu_strip import GpuStrip
from gpu_wizard.ui.panels.unfinished import unfinished_card
from gpu_wizard.ui.session import PAINT_S, Session

_FRESH_S = 10


class EnvironmentsPlace(DropScreen):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.rows: dict[str, EnvironmentRow] = {}
        self._shown: object = None
        self._revision: int | None = None
        self._read_at, self._is_stale = 0.0, False
        self.say(_("Environments"))
        new = widgets.button(_("New environment"), partial(errands.set_up, session), "primary")
        self.corner.addWidget(self.when_idle(new))
        self.strip, self._list = GpuStrip(session), widgets.column(spacing=12)
        self.body.addWidget(self.strip)
        self.body.addLayout(self._list)
        zone = self._drop_zone()
        self.body.addWidget(zone, 1)
        self.body.addStretch(0)

        self.usage = widgets.label("", "small")
        free = widgets.button(_("Free up space…"), partial(home_actions.free_space, self), "link")
        move = partial(home_actions.pick_folder, self)
        links = (free, widgets.button(_("Move to another folder…"), move, "link"))
        self.footer.addLayout(widgets.row(self.usage, *map(self.when_idle, links)))
        self._needs_home = (new, zone, self.usage, *links)
        session.home_changed.connect(self.initializePage)
        session.worker.busy_changed.connect(self._on_work_done, Qt.ConnectionType.QueuedConnection)
        session.reader.busy_changed.connect(self._catch_up, Qt.ConnectionType.QueuedConnection)

    @property
    def is_fresh(self) -> bool:
        return not (self._is_stale or self.session.reader.busy)

    def initializePage(self) -> None:
        self._is_stale = True
        if self._revision != self.session.revision:
            self._revision = self.session.revision
            self._withdraw_rows()
        self._catch_up()

    def showEvent(self, event: QShowEvent) -> None:
        self.strip.refresh()
        self.initializePage()

    def changeEvent(self, event: QEvent) -> None:
        """The student may be back from a terminal, having changed something there."""
        is_back = event.type() == QEvent.Type.ActivationChange and self.isActiveWindow()
        if is_back and time.monotonic() - self._read_at > _FRESH_S:
            self.initializePage()

    def _drop_zone(self) -> QFrame:
        title = widgets.label(
            _("Drop a project folder, a course file or an offline pack here"), "strong"
        )
        about = widgets.label(_("The wizard sets it up for this computer."), "muted")
        for label in (title, about):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        browse = widgets.button(
            _("Open a course or pack…"), partial(errands.pick_course, self), "link"
        )
        project = widgets.button(_("Open a project…"), partial(errands.pick_project, self), "link")
        button = widgets.row(None, self.when_idle(project), self.when_idle(browse), None)
        zone = widgets.card(widgets.column(None, title, about, button, None, spacing=2))
        zone.setProperty("role", "drop")
        return zone

    def _withdraw_rows(self) -> None:
        """Reading takes seconds, in which the old rows would offer what is no longer true."""
        self.rows, self._shown = {}, None
        self.usage.clear()
        with focus.kept(self, self.heading):
            widgets.clear(self._list)
        self._list.addWidget(widgets.label(_("Checking your environments…"), "muted"))

    def _on_work_done(self) -> None:
        if self.session.job and not self.session.worker.busy:  # it ran on behind this page
            self.initializePage()

    def _catch_up(self) -> None:
        session = self.session
        if not self._is_stale or session.reader.busy or not self.isVisible():
            return
        self._is_stale, self._read_at, workspace = False, time.monotonic(), session.workspace

        def look(*_unused: object) -> tuple[Machine, list[Overview], Job | None]:
            machine = workspace.machine()
            found = overviews(workspace.home, machine, workspace.catalog)
            return machine, found, None if session.run else session.find_unfinished()

        session.reader.start(look, self._show)

    def _show(self, answer: tuple[Machine, list[Overview], Job | None]) -> None:
        session, (machine, found, unfinished) = self.session, answer
        if self._is_stale:  # it was read too early, and is about to be read again
            return
        assert session.machine
        session.machine = replace(
            machine, software=session.machine.software, disks=session.machine.disks
        )
        self.strip.refresh()
        session.unfinished = None if session.run else unfinished
        under_way = set[str]()
        if session.job and session.job.run.in_state("pending", "running"):
            under_way.update(session.job.environments)
        settings.note_environments(session.workspace.home)
        missing = missing_home(session.workspace.home)
        shown = (found, under_way, missing, session.unfinished and session.unfinished.choice)
        if shown != self._shown:
            self._shown = shown
            with focus.kept(self, self.heading):
                self._build_rows(found, under_way, missing)
        self._count_added([one.environment for one in found])

    def _build_rows(self, found: list[Overview], under_way: set[str], missing: str) -> None:
        widgets.clear(self._list)
        # A new environment would land on the wrong disk, and be hidden once the right one is back.
        self.setAcceptDrops(not missing)
        for part in self._needs_home:
            part.setVisible(not missing)
        self.body.setStretch(self.body.count() - 1, 1 if missing else 0)  # in the drop zone's place
        if self.session.unfinished:
            self._list.addWidget(unfinished_card(self))
        self.rows = {}
        for about in found:
            name = about.environment.name
            self.rows[name] = EnvironmentRow(self, about, name in under_way)
            self._list.addWidget(self.rows[name])
        if missing:
            self._list.addWidget(self._missing_card(missing))
        elif not found:
            empty = _("You have no environments yet. Press “New environment” to make one.")
            self._list.addWidget(widgets.card(widgets.column(widgets.label(empty))))

    def _missing_card(self, missing: str) -> QFrame:
        advice = _(
            "If that folder is on another disk, connect the disk and check again. If you have "
            "moved or deleted it, choose its new place, or a folder for new environments."
        )
        look = partial(self.session.detect, self.initializePage)
        again = widgets.button(_("Check again"), look, "primary")
        other = widgets.button(_("Use another folder…"), partial(home_actions.pick_folder, self))
        buttons = widgets.row(None, self.when_idle(other), self.when_idle(again))
        return widgets.card(widgets.column(widgets.notice("warning", missing, advice), buttons))

    def _count_added(self, environments: list[Environment]) -> None:
        """The rows do not wait for this, nor for the sizes: both read far more than the states."""

        def count(_emit: object, cancel: threading.Event) -> dict[str, int]:
            cancel.wait(PAINT_S)
            return {
                made.name: len(added_packages(made)) for made in environments if not cancel.is_set()
            }

        self.session.reader.start(count, self._show_added)

    def _show_added(self, counts: dict[str, int]) -> None:
        if self._is_stale:
            return
        for name, count in counts.items():
            self.rows[name].show_added(count)
        home = self.session.workspace.home
        self.session.reader.start(lambda *_unused: storage.measure(home), self._show_sizes)

    def _show_sizes(self, found: storage.Storage) -> None:
        if self._is_stale:
            return
        for made, size in found.environments.items():
            if row := self.rows.get(made.name):
                row.show_size(size)
        used, spare = units.size(found.total_bytes), units.size(found.cache_bytes)
        text = _("{used} used · {spare} can be freed")
        if found.cache_bytes < home_actions.WORTH_FREEING_BYTES:
            text = _("{used} used") if found.environments else ""
        self.usage.setText(text.format(used=used, spare=spare))
