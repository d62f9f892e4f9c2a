"""The colour wheel of phase, a bar, or swatches, for the dock, the trajectory and the video."""

import math

from qtpy.QtCore import QPointF, QRectF, Qt
from qtpy.QtGui import QColor, QPainter, QPaintEvent, QPen
from qtpy.QtWidgets import QWidget

from ..colourings import Legend
from .style import Ink, qcolour

WHEEL_SIDE = 76
_SEGMENTS = 64
_CENTRED = Qt.AlignmentFlag.AlignCenter


def paint_legend(
    painter: QPainter, area: QRectF, legend: Legend, text: QColor, phase: float = math.nan
) -> None:
    """Draw the legend without its title. A wheel's hand points at `phase`."""
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, legend.kind == "wheel")
    if legend.kind == "wheel":
        _paint_wheel(painter, area, legend, text, phase)
    elif legend.kind == "bar":
        _paint_bar(painter, area, legend, text)
    else:
        _paint_swatches(painter, area, legend, text)
    painter.restore()


def _paint_wheel(painter: QPainter, area: QRectF, legend: Legend, text: QColor, phase: float) -> None:
    """A lap runs clockwise from the top, like a clock."""
    line = painter.fontMetrics().height()
    centre, radius = area.center(), min(area.width(), area.height()) / 2 - line
    thickness = 0.45 * radius
    ring = QRectF(0, 0, 2 * radius - thickness, 2 * radius - thickness)
    ring.moveCenter(centre)
    sixteenths = 360 * 16 // _SEGMENTS
    for segment in range(_SEGMENTS):
        colour = qcolour(legend.colours[segment * len(legend.colours) // _SEGMENTS])
        painter.setPen(QPen(colour, thickness, Qt.PenStyle.SolidLine, Qt.PenCapStyle.FlatCap))
        painter.drawArc(
            ring, 90 * 16 - segment * sixteenths, -2 * sixteenths if segment < _SEGMENTS - 1 else -sixteenths
        )

    def at(angle: float, reach: float) -> QPointF:
        return centre + QPointF(math.sin(angle), -math.cos(angle)) * reach

    painter.setPen(QPen(text, 2, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap))
    for quarter, label in enumerate(("0", "¼", "½", "¾")):
        box = QRectF(0, 0, 2 * line, line)
        box.moveCenter(at(quarter * math.pi / 2, radius + line / 2))
        painter.drawText(box, _CENTRED, label)
    if math.isfinite(phase):
        painter.drawLine(centre, at(phase, radius))


def _paint_bar(painter: QPainter, area: QRectF, legend: Legend, text: QColor) -> None:
    line, width = painter.fontMetrics().height(), area.width() / _SEGMENTS
    top = area.center().y() - (line + 8) / 2
    for segment in range(_SEGMENTS):
        colour = qcolour(legend.colours[segment * len(legend.colours) // _SEGMENTS])
        painter.fillRect(QRectF(area.left() + segment * width, top, width + 0.5, 8), colour)
    painter.setPen(text)
    below = QRectF(area.left(), top + 8, area.width(), line)
    painter.drawText(below, Qt.AlignmentFlag.AlignLeft, legend.labels[0])
    painter.drawText(below, Qt.AlignmentFlag.AlignRight, legend.labels[1])


def _paint_swatches(painter: QPainter, area: QRectF, legend: Legend, text: QColor) -> None:
    metrics = painter.fontMetrics()
    line, room = metrics.height(), max(int(area.height() // metrics.height()), 2)
    shown = len(legend.labels) if len(legend.labels) <= room else room - 1
    painter.setPen(text)
    for index in range(min(len(legend.labels), room)):
        top = area.top() + index * line
        label = legend.labels[index] if index < shown else f"{len(legend.labels) - shown} more"
        if index < shown:
            painter.fillRect(QRectF(area.left(), top + 3, line - 6, line - 6), qcolour(legend.colours[index]))
        label = metrics.elidedText(label, Qt.TextElideMode.ElideRight, int(area.width()) - line)
        painter.drawText(
            QRectF(area.left() + line, top, area.width(), line), Qt.AlignmentFlag.AlignLeft, label
        )


class LegendView(QWidget):
    def __init__(self, ink: Ink) -> None:
        super().__init__()
        self.setFixedSize(WHEEL_SIDE + 24, WHEEL_SIDE + 12)
        self.ink = ink
        self.legend: Legend | None = None
        self.phase = math.nan

    def paintEvent(self, event: QPaintEvent | None) -> None:
        if self.legend is not None:
            with QPainter(self) as painter:
                paint_legend(painter, QRectF(self.rect()), self.legend, QColor(self.ink.text), self.phase)
