"""The foot of the Verify page: something to try, and the ways to start working."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QPushButton, QWidget

from gpu_wizard.base import _
from gpu_wizard.environments import launching
from gpu_wizard.jobs.overview import takes_packages
from gpu_wizard.model.environment import Environment
from gpu_wizard.ui import actions, controls, widgets
from gpu_wizard.ui.screen import Screen

Action = Callable[[Screen, Environment], None]


class NextSteps(QWidget):
    """Its `buttons` go into the page's last row."""

    def __init__(self, screen: Screen) -> None:
        super().__init__()
        self._screen, self._ready = screen, list[Environment]()
        self.picker = QComboBox()
        self.picker.setAccessibleName(_("Environment"))
        self.picker.activated.connect(self._show_picked)
        self.sample = widgets.label()
        self.sample.setFont(controls.fixed_font())
        self.sample.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        copy = widgets.copy_button(_("Copy"), self.sample.text, "link")
        hint = widgets.label(_("Try it"), "muted", wrap=False)
        hint.setToolTip(_("Press “Open terminal”, paste this line, and press Enter."))
        line = widgets.row(hint, self.picker, self.sample, copy)
        self.setLayout(widgets.column(widgets.card(line)))
        line.setContentsMargins(16, 7, 10, 7)

        self.vs_code = self._button(_("Open in VS Code"), actions.open_in_vs_code)
        self.jupyter = screen.when_idle(self._button(_("Start Jupyter"), actions.start_jupyter))
        self.terminal = self._button(_("Open terminal"), actions.open_terminal, "primary")
        self.buttons = (self.vs_code, self.jupyter, self.terminal)

    def offer(self, ready: Sequence[Environment]) -> None:
        if list(ready) != self._ready:
            self._ready = list(ready)
            self.picker.clear()
            self.picker.addItems([made.name for made in ready])
        self.picker.setVisible(len(ready) > 1)
        for part in (self, *self.buttons):
            part.setVisible(bool(ready))
        if ready:
            self._show_picked()

    def _show_picked(self) -> None:
        made = self._ready[self.picker.currentIndex()]
        catalog = self._screen.session.workspace.catalog
        first, has_python = made.members[0], takes_packages(made, catalog)
        self.sample.setText(catalog.frameworks[first.framework].sample(first.build.device))
        self.setVisible(bool(self.sample.text()))
        self.jupyter.setVisible(has_python)
        self.vs_code.setVisible(has_python and launching.find_vs_code() is not None)

    def _button(self, text: str, action: Action, role: str = "") -> QPushButton:
        def act() -> None:
            action(self._screen, self._ready[self.picker.currentIndex()])

        return widgets.button(text, act, role)
