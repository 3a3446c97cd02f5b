"""Live plots. pyqtgraph is slow to import, so this module loads after the first paint."""

import gc
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import count, groupby
from typing import Any

import pyqtgraph
from pyqtgraph.util.garbage_collector import GarbageCollector
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainterPath
from PySide6.QtWidgets import QGraphicsPathItem, QGraphicsRectItem, QSizePolicy, QWidget

from gpu_wizard.base import _, units
from gpu_wizard.jobs.monitoring import QUANTITIES, Quantity, Trace
from gpu_wizard.model.readings import Reading
from gpu_wizard.ui import theme, widgets

Ticks = Sequence[tuple[float, str]]

_TICK_STEPS_S = (5, 10, 15, 30, 60, 120, 300, 900)
_MOST_TICKS = 6


@dataclass
class Mark:
    """A stretch of time with a name."""

    title: str
    start: float
    end: float | None = None  # None while it lasts


@cache
def collect_garbage_between_events() -> object:
    """Inside a call to Qt, the collector can free an object whose lock Qt holds, and hang."""
    gc.freeze()  # the modules stay for good, and each look through them would stall the window
    return GarbageCollector()


def round_up(value: float) -> float:
    """To 1, 2 or 5 times a power of ten, for a scale that has no natural end."""
    steps = (digit * 10.0**power for power in count() for digit in (1, 2, 5))
    return next(step for step in steps if step >= value)


def ticks_between(start_s: float, end_s: float) -> Ticks:
    """For seconds since something began."""
    step = next((one for one in _TICK_STEPS_S if (end_s - start_s) / one <= _MOST_TICKS), 3600)
    times = range(math.ceil(start_s / step) * step, int(end_s) + 1, step)
    seconds = _("{seconds} s")
    return [(at, seconds.format(seconds=at) if end_s < 100 else units.clock(at)) for at in times]


def ticks_until_now(span_s: int, ends_only: bool = False) -> Ticks:
    step = span_s if ends_only else next(one for one in _TICK_STEPS_S if span_s / one <= 5)
    unit_s, form = (1, _("{seconds} s")) if span_s <= 60 else (60, _("{minutes} min"))
    amounts = ((at, at // unit_s) for at in range(step, span_s + 1, step))
    earlier = [(-at, "\u2212" + form.format(seconds=n, minutes=n)) for at, n in amounts]
    return [*earlier, (0, _("now"))]


def _corners(points: list[tuple[float, float]]) -> list[tuple[float, float]]:
    """Without those in the middle of a level stretch, which is most of a card's day."""
    triples = zip(points, points[1:], points[2:], strict=False)
    inner = (point for before, point, after in triples if not before[1] == point[1] == after[1])
    return [points[0], *inner, points[-1]]


class _Axis(pyqtgraph.AxisItem):  # type: ignore[misc]
    def boundingRect(self) -> QRectF:
        """pyqtgraph leaves out a label that reaches past the axis, as those at its ends do."""
        whole: QRectF = super().boundingRect()
        return whole.adjusted(-30, -10, 30, 10)


class LivePlot(QWidget):
    """One quantity over time. It grows with the window."""

    def __init__(self, name: str, least_height: int, has_time_axis: bool = True) -> None:
        super().__init__()
        colours = theme.colours
        # A bare ViewBox and axes: a PlotItem builds menus and forms that we would never show.
        canvas = pyqtgraph.GraphicsLayoutWidget()
        canvas.setBackground(colours.card)
        canvas.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        canvas.setAccessibleName(name)
        canvas.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        canvas.setMinimumHeight(least_height)
        canvas.ci.setContentsMargins(0, 8, 16, 0 if has_time_axis else 8)
        canvas.ci.setSpacing(0)
        self._font = self.font()
        self._font.setPixelSize(11)
        self.view = pyqtgraph.ViewBox(enableMenu=False, enableMouse=False)
        self.view.disableAutoRange()
        self._scale, self._time = self._axis("left"), self._axis("bottom")
        self._scale.setGrid(255)
        self._scale.setZValue(-1000)
        self._time.setHeight(20)
        canvas.addItem(self._scale, 0, 0)
        canvas.addItem(self.view, 0, 1)
        if has_time_axis:
            canvas.addItem(self._time, 1, 1)
        # Qt's own items paint without calling Python, in half the time of a PlotCurveItem.
        self.curve, self._area = QGraphicsPathItem(), QGraphicsPathItem()
        self._area.setPen(Qt.PenStyle.NoPen)
        canvas.setAntialiasing(True)
        dashes = pyqtgraph.mkPen(colours.warning, style=Qt.PenStyle.DashLine)
        self._limit = pyqtgraph.InfiniteLine(angle=0, pen=dashes)
        self._limit.hide()
        for item in (self._area, self.curve, self._limit):
            self.view.addItem(item, ignoreBounds=True)
        self._marks: list[tuple[QGraphicsRectItem, Any]] = []
        self._last_set: dict[str, object] = {}
        self.set_colour(colours.plots[0])
        self.setLayout(widgets.column(canvas))

    def set_time(self, start_s: float, end_s: float, ticks: Ticks) -> None:
        if self._is_new("time", (start_s, end_s)):
            self.view.setXRange(start_s, end_s, padding=0)
        if self._is_new("ticks", ticks):
            self._time.setTicks([ticks])

    def set_scale(self, top: float, ticks: Ticks) -> None:
        if self._is_new("scale", ticks):
            self.view.setYRange(0, top * 1.02, padding=0)  # a line at the very top stays whole
            self._scale.setTicks([ticks])
            widths = (QFontMetrics(self._font).horizontalAdvance(text) for _at, text in ticks)
            self._scale.setWidth(max(widths, default=0) + 10)

    def set_colour(self, name: str) -> None:
        if self._is_new("colour", name):
            shade = QColor(name)
            shade.setAlpha(36)
            self.curve.setPen(pyqtgraph.mkPen(name, width=1.6 * self.devicePixelRatioF()))
            self._area.setBrush(shade)

    def draw(self, trace: Trace, zero: float) -> None:
        """`zero` is the moment that stands at 0 on the time axis."""
        line, area = QPainterPath(), QPainterPath()
        points = zip(trace.times, trace.values, strict=True)
        for is_gap, run in groupby(points, lambda point: math.isnan(point[1])):
            if not is_gap:
                corners = [QPointF(at - zero, value) for at, value in _corners(list(run))]
                line.addPolygon(corners)
                area.addPolygon([QPointF(corners[0].x(), 0), *corners, QPointF(corners[-1].x(), 0)])
        self.curve.setPath(line)
        self._area.setPath(area)

    def draw_quantity(
        self, quantity: Quantity, reading: Reading, trace: Trace, zero: float, halves: bool = False
    ) -> None:
        top, limit = quantity.top(reading, trace), quantity.limit(reading)
        levels = (top / 2, top) if halves else (top,)
        self.set_scale(top, [(0, "0"), *((level, quantity.amount(level)) for level in levels)])
        self.set_colour(theme.colours.plots[QUANTITIES.index(quantity)])
        if limit and limit >= top:  # the end of the scale shows it already
            limit = None
        if self._is_new("limit", limit):
            self._limit.setVisible(bool(limit))
            self._limit.setValue(limit or 0)
        self.draw(trace, zero)

    def show_marks(self, marks: Sequence[Mark], zero: float, now: float) -> None:
        """A name that would run into its neighbour's goes on a line above."""
        (left, right), (_bottom, top) = self.view.viewRange()
        seconds_per_pixel, step_per_pixel = self.view.viewPixelSize()
        line_ends: dict[int, float] = {}
        while len(self._marks) < len(marks):
            self._marks.append(self._new_mark())
        for mark, (band, label) in zip(marks, self._marks, strict=False):
            start, end = mark.start - zero, (mark.end or now) - zero
            band.setRect(start, 0, max(0, end - start - 2 * seconds_per_pixel), top)
            label.setVisible(end > left)
            if label.toPlainText() != mark.title:
                label.setText(mark.title)
            width = label.boundingRect().width() * seconds_per_pixel
            at = max(left, min((start + end - width) / 2, right - width))
            line = next((n for n, taken in line_ends.items() if taken <= at), len(line_ends))
            line_ends[line] = at + width
            label.setPos(at, (3 + 19 * line) * step_per_pixel)

    def _new_mark(self) -> tuple[QGraphicsRectItem, Any]:
        shade, paper = QColor(theme.colours.text), QColor(theme.colours.card)
        shade.setAlpha(16)
        paper.setAlpha(215)
        band = QGraphicsRectItem()
        band.setPen(Qt.PenStyle.NoPen)
        band.setBrush(shade)
        label = pyqtgraph.TextItem(color=theme.colours.text, anchor=(0, 1), fill=paper)
        label.setFont(self._font)
        label.textItem.document().setDocumentMargin(2)
        label.setZValue(10)
        self.view.addItem(band, ignoreBounds=True)
        self.view.addItem(label, ignoreBounds=True)
        return band, label

    def _axis(self, side: str) -> Any:
        colours = theme.colours
        axis = _Axis(side, pyqtgraph.mkPen(None), colours.muted, colours.line, self.view)
        axis.setStyle(tickLength=0, tickAlpha=255, hideOverlappingLabels=False, tickTextOffset=5)
        axis.setTickFont(self._font)
        axis.setTicks([[]])  # none until there is a reading
        return axis

    def _is_new(self, name: str, value: object) -> bool:
        """Setting an axis again, even to the same, has it laid out and painted anew."""
        before, self._last_set[name] = self._last_set.get(name), value
        return before != value
