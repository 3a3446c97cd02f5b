"""One environment: its true state, the action that this calls for, and a menu of the rest."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication, QLayout, QMenu, QPushButton, QWidget

from gpu_wizard.base import _, units
from gpu_wizard.environments import launching
from gpu_wizard.jobs import overview
from gpu_wizard.jobs.overview import Overview
from gpu_wizard.jobs.states import State
from gpu_wizard.ui import actions, errands, glossary, theme, widgets
from gpu_wizard.ui.screen import Screen

_NAME_WIDTH = 170
_TONES = {"ok": "good", "unchecked": "", "broken": "warning"}


class EnvironmentRow(QWidget):
    def __init__(self, screen: Screen, about: Overview, is_under_way: bool) -> None:
        super().__init__()
        self._is_under_way = is_under_way
        if is_under_way:
            about = replace(
                about, state=State("unchecked"), status=_("In progress"), could_use_gpu=False
            )
        self._screen, self.about, made = screen, about, about.environment
        self._catalog = screen.session.workspace.catalog
        short = self.fontMetrics().elidedText(made.name, Qt.TextElideMode.ElideMiddle, _NAME_WIDTH)
        name = widgets.label(short, "strong", wrap=False)
        name.setToolTip(glossary.tooltip(made.name))
        title = widgets.row(name, widgets.chip(about.status, _TONES[about.state.word]), None)
        self._contents = widgets.label("", "small")
        words = widgets.column(title, self._contents, spacing=2)
        if about.state.reason:
            words.addWidget(widgets.label(about.state.reason, "small"))

        self.terminal = self._button(
            _("Open terminal"), partial(actions.open_terminal, screen, made)
        )
        self.terminal.setEnabled(made.activation_script.exists())
        self.more = self._button(_("More"), self._open_menu)
        self.more.setText("")
        self.more.setIcon(QIcon(theme.icon("more", 18, theme.colours.text)))
        line = widgets.row(widgets.picture(theme.framework_icon(made.framework, 36)), spacing=10)
        line.addLayout(words, 1)
        for button in filter(None, (self._first_action(), self.terminal, self.more)):
            line.addWidget(button)
        lines = widgets.column(line, spacing=6)
        if about.could_use_gpu:
            lines.addWidget(widgets.rule())
            lines.addLayout(self._gpu_offer())
        self.setLayout(widgets.column(widgets.card(lines)))
        self._added_count = self._size_bytes = 0  # both are slow to find, and come later
        self._show_contents()

    def show_added(self, count: int) -> None:
        self._added_count = count
        self._show_contents()

    def show_size(self, size_bytes: int) -> None:
        self._size_bytes = size_bytes
        self._show_contents()

    def _show_contents(self) -> None:
        parts = overview.contents(self.about.environment, self._catalog)
        if self._added_count == 1:
            parts.append(_("1 added package"))
        elif self._added_count:
            parts.append(_("{count} added packages").format(count=self._added_count))
        if self._size_bytes:
            parts.append(units.size(self._size_bytes))
        self._contents.setText(" · ".join(parts))

    def _gpu_offer(self) -> QLayout:
        """On a line of its own, since it says nothing about whether the environment works."""
        screen, made = self._screen, self.about.environment
        hint = widgets.label(_("It runs on the CPU, but it could use your GPU now."), "small")
        use = partial(errands.change, screen.session, made, to_best=True)
        return widgets.row(hint, screen.when_idle(self._button(_("Use the GPU…"), use)))

    def _first_action(self) -> QPushButton | None:
        screen, made, word = self._screen, self.about.environment, self.about.state.word
        if self._is_under_way:
            return self._button(_("Show progress"), screen.session.wizard_wanted.emit)
        if made.has_moved() or self.about.state.needs_doctor:
            text, action = _("Repair"), partial(actions.check, screen, made)
        elif word == "broken" and made.recipe.project:
            text, action = _("Repair"), partial(errands.set_up_again, screen, made)
        elif word == "broken":
            fault = self.about.state.reason
            text, action = _("Repair"), partial(errands.repair, screen, made, fault)
        elif word == "unchecked":
            text, action = _("Check"), partial(actions.check, screen, made)
        elif overview.takes_packages(made, self._catalog):
            text, action = "Jupyter", partial(actions.start_jupyter, screen, made)
        else:
            return None
        return screen.when_idle(self._button(text, action))

    def _button(self, text: str, action: Callable[[], object]) -> QPushButton:
        button = widgets.button(text, action)
        button.setAccessibleName(f"{text}: {self.about.environment.name}")
        return button

    def _open_menu(self) -> None:
        screen, about, made = self._screen, self.about, self.about.environment
        menu, is_idle = QMenu(self), not screen.session.worker.busy
        runs, has_python = made.python.exists(), overview.takes_packages(made, self._catalog)

        def add(text: str, action: Callable[[], object], enabled: bool = True) -> None:
            menu.addAction(text, action).setEnabled(enabled and is_idle)

        add(_("Start Jupyter"), partial(actions.start_jupyter, screen, made), runs and has_python)
        if launching.find_vs_code():
            add(_("Open in VS Code"), partial(actions.open_in_vs_code, screen, made), runs)
        menu.addAction(_("Copy interpreter path"), self._copy_path)
        menu.addSeparator()
        add(_("Add packages…"), partial(actions.add_packages, screen, made), has_python)
        if made.recipe.project:
            add(_("Set up the project again…"), partial(errands.set_up_again, screen, made))
        add(_("Change version…"), partial(errands.change, screen.session, made))
        undo = partial(actions.undo_last_change, screen, made)
        add(_("Undo the last change…"), undo, about.can_undo)
        add(_("Check again"), partial(actions.check, screen, made), runs)
        menu.addSeparator()
        export = partial(actions.export_profile, screen, made)
        add(_("Export for a classmate…"), export, bool(made.members))
        add(_("Remove…"), partial(actions.remove, screen, made))
        menu.aboutToHide.connect(menu.deleteLater)
        corner = self.more.mapToGlobal(self.more.rect().bottomRight())
        menu.popup(corner - QPoint(menu.sizeHint().width(), -2))

    def _copy_path(self) -> None:
        QApplication.clipboard().setText(str(self.about.environment.python))
