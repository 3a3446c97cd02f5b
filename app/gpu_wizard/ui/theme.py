"""Colours and icons, light and dark."""

from dataclasses import dataclass
from functools import cache
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication

from gpu_wizard.base import bundled_toml, resource


@dataclass(frozen=True, kw_only=True)
class Colours:
    window: str
    card: str
    line: str
    text: str
    muted: str
    faint: str
    accent: str
    on_accent: str
    tint: str
    warning: str
    bad: str
    rail: str = "#12352a"
    rail_current: str = "#24604a"
    rail_muted: str = "#b4d1c4"


_SCHEMES = bundled_toml("colours.toml")
LIGHT, DARK = Colours(**_SCHEMES["light"]), Colours(**_SCHEMES["dark"])

_SMALLEST_POINTS = 9.5

colours = LIGHT


def apply(application: QApplication, dark: bool | None = None) -> None:
    """Follows the system unless told otherwise. Widgets that exist keep their old icons."""
    global colours
    if dark is None:
        dark = application.styleHints().colorScheme() == Qt.ColorScheme.Dark
    colours = DARK if dark else LIGHT
    palette = QPalette(QColor(colours.card), QColor(colours.window))
    role = QPalette.ColorRole
    for roles, colour in (
        ((role.WindowText, role.Text, role.ButtonText, role.ToolTipText), colours.text),
        ((role.Base, role.ToolTipBase), colours.card),
        ((role.AlternateBase,), colours.window),
        ((role.Highlight, role.Accent), colours.accent),
        ((role.HighlightedText,), colours.on_accent),
        ((role.PlaceholderText,), colours.faint),
    ):
        for part in roles:
            palette.setColor(part, QColor(colour))
    for part in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, part, QColor(colours.faint))
    font = application.font()
    font.setPointSizeF(max(font.pointSizeF(), _SMALLEST_POINTS))
    application.setFont(font)
    application.setStyle("Fusion")
    application.setPalette(palette)
    style = Template(resource("style.qss").read_text(encoding="utf-8").partition("\n")[2])
    application.setStyleSheet(style.substitute(vars(colours)))


def icon(name: str, size: int = 20) -> QPixmap:
    tints = {"done": colours.accent, "running": colours.accent, "failed": colours.bad}
    warnings = dict.fromkeys(("warning", "shield"), colours.warning)
    return _render(name, (tints | warnings).get(name, colours.muted), size)


@cache
def _render(name: str, colour: str, size: int) -> QPixmap:
    ratio = 3  # sharp on every screen
    svg = resource("icons", f"{name}.svg").read_bytes().replace(b"currentColor", colour.encode())
    pixmap = QPixmap(size * ratio, size * ratio)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        QSvgRenderer(svg).render(painter)
    pixmap.setDevicePixelRatio(ratio)
    return pixmap
