"""Looking on PyPI for releases that the wizard does not know."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

from gpu_wizard.base import Cancelled, _
from gpu_wizard.ui import widgets
from gpu_wizard.ui.dialogs.dialog import Dialog
from gpu_wizard.ui.dialogs.messages import show_message
from gpu_wizard.ui.screen import Screen

if TYPE_CHECKING:  # it loads in the worker
    from gpu_wizard.jobs.refresh import Report, Tell

_WIDTH = 540


def check(screen: Screen) -> None:
    """For every framework. The home keeps what is found."""
    workspace = screen.session.workspace

    def work(tell: Tell, cancel: threading.Event) -> Report:
        from gpu_wizard.jobs import refresh

        return refresh.refresh(workspace, tell=tell, cancel=cancel)

    def show(report: Report) -> None:
        show_message(screen, report.headline, report.caveat, report.lines())

    _run(screen, _("Looking for newer versions…"), work, show)


def look_up_named(screen: Screen, then: Callable[[], object]) -> None:
    """Those that the course, or the student, has named. With none, it does nothing."""
    session, workspace = screen.session, screen.session.workspace
    if session.worker.busy or not (unknown := workspace.unknown(session.spec)):
        return
    from gpu_wizard.jobs import refresh

    def work(tell: Tell, cancel: threading.Event) -> Report:
        return refresh.look_up(unknown, workspace, tell, cancel)

    def show(report: Report) -> None:
        then()
        if session.workspace.unknown(session.spec):
            title = _("The wizard found no such version that it can use")
            show_message(screen, title, lines=report.lines())

    _run(screen, refresh.looking_up(unknown), work, show)


def _run(
    screen: Screen,
    title: str,
    work: Callable[[Tell, threading.Event], Report],
    then: Callable[[Report], object],
) -> None:
    session = screen.session

    def task(tell: Tell, cancel: threading.Event) -> Report | None:
        try:
            return work(tell, cancel)
        except Cancelled:
            return None

    def finish(report: Report | None) -> None:
        if report:
            session.workspace = session.workspace.knowing(report.learned)
            then(report)

    session.worker.start(task, finish)
    _LookUpDialog(screen, title).open()


class _LookUpDialog(Dialog):
    """It stays until the worker has stopped, so that nothing else is started meanwhile."""

    def __init__(self, screen: Screen, title: str) -> None:
        super().__init__("GPU Wizard", screen)
        self._worker = screen.session.worker
        self._now = widgets.label(_("This does not install anything."), "muted")
        progress = widgets.busy_bar(title)
        cancel = widgets.row(None, widgets.button(_("Cancel"), self.reject))
        self.fill(widgets.label(title, "large"), progress, self._now, cancel, width=_WIDTH)
        self._worker.emitted.connect(self._now.setText)
        self._worker.busy_changed.connect(self._end)

    def reject(self) -> None:
        self._worker.cancel()

    def _end(self) -> None:
        self._worker.emitted.disconnect(self._now.setText)
        self._worker.busy_changed.disconnect(self._end)
        self.accept()
