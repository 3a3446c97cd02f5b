"""Colours and icons, light and dark."""

from dataclasses import dataclass
from functools import cache
from string import Template

from PySide6.QtCore import QRectF, Qt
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
    warning_tint: str
    bad: str
    bad_tint: str
    plots: list[str]  # one for each of the monitor's quantities
    rail: str = "#12352a"
    rail_current: str = "#24604a"
    rail_muted: str = "#b4d1c4"
    rail_done: str = "#55cf91"
    rail_failed: str = "#f0b34f"


_SCHEMES = bundled_toml("colours.toml")
LIGHT, DARK = Colours(**_SCHEMES["light"]), Colours(**_SCHEMES["dark"])

_SMALLEST_POINTS = 10

colours = LIGHT


def apply(application: QApplication, dark: bool | None = None) -> None:
    """Follows the system unless told otherwise. A window that is open must be built anew."""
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
    if application.style().name() != "fusion":
        application.setStyle("Fusion")
    application.setPalette(palette)


def style_sheet() -> str:
    """For each new window. Qt can crash when it swaps the application's under open plots."""
    _comment, _newline, rules = resource("style.qss").read_text(encoding="utf-8").partition("\n")
    pictures = {"tick": "ticked-dark" if colours is DARK else "ticked-light", "arrow": "arrow"}
    paths = {key: resource("icons", f"{name}.svg").as_posix() for key, name in pictures.items()}
    return Template(rules).substitute(vars(colours) | paths)


def icon(name: str, size: int = 20, colour: str = "") -> QPixmap:
    usual = {
        "done": colours.accent,
        "running": colours.accent,
        "warning": colours.warning,
        "shield": colours.warning,
        "failed": colours.bad,
    }
    return _render(name, colour or usual.get(name, colours.muted), size)


def framework_icon(name: str, size: int) -> QPixmap:
    is_drawn = resource("icons", "frameworks", f"{name}.svg").is_file()
    return icon(f"frameworks/{name if is_drawn else 'other'}", size)


@cache
def disc(size: int, colour: str, ink: str, glyph: str = "", number: int = 0) -> QPixmap:
    """An icon on a filled circle, or a number in an empty one."""
    pixmap, whole = _blank(size), QRectF(0, 0, size, size)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QColor(colour))
        if glyph:
            painter.setBrush(QColor(colour))
        painter.drawEllipse(whole.adjusted(1, 1, -1, -1))
        if glyph:
            inner = round(size * 0.7)
            painter.drawPixmap((size - inner) // 2, (size - inner) // 2, icon(glyph, inner, ink))
        else:
            font = painter.font()
            font.setPixelSize(size // 2 + 1)
            painter.setFont(font)
            painter.setPen(QColor(ink))
            painter.drawText(whole, Qt.AlignmentFlag.AlignCenter, str(number))
    return pixmap


@cache
def _render(name: str, colour: str, size: int) -> QPixmap:
    svg = resource("icons", f"{name}.svg").read_bytes().replace(b"currentColor", colour.encode())
    pixmap = _blank(size)
    with QPainter(pixmap) as painter:
        QSvgRenderer(svg).render(painter, QRectF(0, 0, size, size))
    return pixmap


def _blank(size: int) -> QPixmap:
    ratio = 3  # sharp on every screen
    pixmap = QPixmap(size * ratio, size * ratio)
    pixmap.fill(Qt.GlobalColor.transparent)
    pixmap.setDevicePixelRatio(ratio)
    return pixmap
