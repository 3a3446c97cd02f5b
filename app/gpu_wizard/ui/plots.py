"""Live plots. pyqtgraph is slow to import, so this module loads after the first paint."""

import time
from collections import deque
from collections.abc import Sequence
from functools import cache

import pyqtgraph
from pyqtgraph.util.garbage_collector import GarbageCollector
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QWidget

from gpu_wizard.base import _
from gpu_wizard.ui import theme, widgets

_POINTS = 600
_SHORTEST_SPAN_S = 5.0
_OTHER_COLOURS = ("#3b8eea", "#e08a1e", "#b06ad9", "#d95878", "#1fb0b8", "#9a9a2e", "#8d7bf0")


def series_colour(index: int) -> str:
    return (theme.colours.accent, *_OTHER_COLOURS)[index % (len(_OTHER_COLOURS) + 1)]


@cache
def collect_garbage_between_events() -> object:
    """Inside a call to Qt, the collector can free an object whose lock Qt holds, and hang."""
    return GarbageCollector()


class LivePlot(QWidget):
    """The recent history of one quantity, with a curve for each thing that has it."""

    def __init__(self, title: str, unit: str, height: int, least_top: float = 1) -> None:
        super().__init__()
        self._unit, self._least_top = unit, least_top
        self._started = time.monotonic()
        self.history: list[deque[tuple[float, float]]] = []
        self._curves: list[pyqtgraph.PlotCurveItem] = []
        self.reading = widgets.label("…", "strong")

        # A bare ViewBox and axis: a PlotItem builds menus and forms that we would never show.
        canvas = pyqtgraph.GraphicsLayoutWidget()
        canvas.setBackground(theme.colours.card)
        canvas.setAntialiasing(True)
        canvas.setFixedHeight(height)
        canvas.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        canvas.setAccessibleName(title)
        canvas.ci.setContentsMargins(0, 6, 0, 6)
        self._view = pyqtgraph.ViewBox(enableMenu=False, enableMouse=False)
        colours = theme.colours
        axis = pyqtgraph.AxisItem("left", colours.line, colours.muted, linkView=self._view)
        axis.setStyle(tickLength=0, maxTickLevel=0)
        font = self.font()
        font.setPixelSize(10)
        axis.setTickFont(font)
        axis.setTicks([[]])  # none until there is a reading
        self._axis = axis
        canvas.addItem(axis)
        canvas.addItem(self._view)
        heading = widgets.label(title, "muted")
        self.setLayout(widgets.column(heading, self.reading, canvas, spacing=0))

    def add(self, values: Sequence[float | None]) -> None:
        """None is a reading that its source lacks; nothing is drawn for it."""
        now = time.monotonic() - self._started
        while len(self._curves) < len(values):
            self._add_curve()
        for value, points, curve in zip(values, self.history, self._curves, strict=False):
            if value is not None:
                points.append((now, value))
                curve.setData(*map(list, zip(*points, strict=True)))
        known = [value for value in values if value is not None]
        highest = max((value for points in self.history for _at, value in points), default=0)
        self.reading.setText(self._in_words(known) if known else _("Unavailable"))
        first = min((points[0][0] for points in self.history if points), default=now)
        top = max(self._least_top, float(f"{highest * 1.15:.2g}") if self._unit != "%" else 0)
        self._axis.setTicks([[(value, f"{value:g}") for value in (0, top)]])
        last = max(now, first + _SHORTEST_SPAN_S)
        self._view.setRange(xRange=(first, last), yRange=(0, top), padding=0.03)

    def show_peak(self) -> None:
        if peaks := [max(value for _at, value in points) for points in self.history if points]:
            self.reading.setText(_("Peak {value}").format(value=self._in_words(peaks)))

    def _in_words(self, values: Sequence[float]) -> str:
        digits = 1 if max(values) < 10 and self._unit != "%" else 0
        return " / ".join(f"{value:.{digits}f}" for value in values) + f" {self._unit}"

    def _add_curve(self) -> None:
        colour = QColor(series_colour(len(self._curves)))
        shade = QColor(colour)
        shade.setAlpha(40)
        pen = pyqtgraph.mkPen(colour, width=1.5)
        curve = pyqtgraph.PlotCurveItem(pen=pen, fillLevel=0, brush=shade, antialias=True)
        self._curves.append(curve)
        self.history.append(deque(maxlen=_POINTS))
        self._view.addItem(self._curves[-1])
