"""The rail at the window's side: the places, the steps of a set-up, settings and language."""

from functools import partial

from PySide6.QtCore import QSize, Signal
from PySide6.QtGui import QIcon, QPixmap
from PySide6.QtWidgets import QFrame, QPushButton

from gpu_wizard.base import _, i18n
from gpu_wizard.ui import theme, widgets
from gpu_wizard.ui.routes import PageId, Place

_ICON = 20


class Rail(QFrame):
    place_clicked = Signal(Place)
    step_clicked = Signal()
    language_chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("rail")
        titles = (_("Environments"), _("GPU monitor"), _("Troubleshoot"), _("Settings"))
        self.places = {}
        for place, title in zip(Place, titles, strict=True):
            self.places[place] = widgets.button(title, partial(self.place_clicked.emit, place))
            _set_icon(self.places[place], _muted(place.name.lower()))
        names = (_("Detect"), _("Choose"), _("Download"), _("Install"), _("Verify"))
        self.steps = [widgets.button(name, self.step_clicked.emit) for name in names]
        other = next(code for code in i18n.LANGUAGES if code != i18n.language())
        self.switch = widgets.button(
            i18n.LANGUAGES[other], lambda: self.language_chosen.emit(other)
        )
        _set_icon(self.switch, _muted("language"))

        logo, brand = widgets.icon("gpu-wizard", 26), widgets.label("GPU Wizard", wrap=False)
        logo.setObjectName("logo")
        brand.setObjectName("brand")
        brand.setToolTip("")  # or the glossary would explain its "GPU"
        top = widgets.row(logo, brand, None, spacing=8)
        top.setContentsMargins(7, 0, 0, 14)
        self._caption = widgets.label(_("SET UP"), wrap=False)
        self._caption.setContentsMargins(0, 16, 0, 4)
        *above, settings = self.places.values()
        parts = (top, *above, self._caption, *self.steps, None, settings, self.switch)
        layout = widgets.column(*parts, spacing=2)
        layout.setContentsMargins(12, 18, 12, 14)
        self.setLayout(layout)
        self.setFixedWidth(196)

    def show_position(
        self, place: Place | None, route: range, reached: int, failed: set[int]
    ) -> None:
        """With no place, the window shows the step that has been reached."""
        colours = theme.colours
        for one, button in self.places.items():
            widgets.restyle(button, "current", one is place)
        self._caption.setVisible(bool(route))
        for page, step in zip(PageId, self.steps, strict=True):
            if page >= reached:
                mark = theme.disc(_ICON, colours.rail_muted, "white", number=page - route.start + 1)
            elif page in failed:
                mark = theme.disc(_ICON, colours.rail_failed, colours.rail, "alert")
            else:
                mark = theme.disc(_ICON, colours.rail_done, colours.rail, "tick")
            _set_icon(step, mark)
            step.setVisible(page in route)
            step.setEnabled(page == reached)
            widgets.restyle(step, "current", page == reached and place is None)


def _muted(icon: str) -> QPixmap:
    return theme.icon(icon, _ICON, theme.colours.rail_muted)


def _set_icon(button: QPushButton, picture: QPixmap) -> None:
    if button.property("picture") == picture.cacheKey():
        return  # a new icon would have the rail laid out and painted again
    button.setProperty("picture", picture.cacheKey())
    icon = QIcon(picture)
    icon.addPixmap(picture, QIcon.Mode.Disabled)
    button.setIcon(icon)
    button.setIconSize(QSize(_ICON, _ICON))
    button.setText(f" {button.accessibleName()}")
    button.setFixedWidth(172)
