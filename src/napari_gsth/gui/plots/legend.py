"""Keys to colours (a wheel, a bar or swatches) and the scale bar, for the window, pictures and videos."""

import math

import numpy as np
from qtpy.QtCore import QPointF, QRectF, QSize, Qt
from qtpy.QtGui import QColor, QFontMetrics, QPainter, QPaintEvent, QPen
from qtpy.QtWidgets import QWidget

from ...drawing.tissue import scale_bar_length
from ..colourings.colours import Legend

WHEEL_SIDE = 76
_SEGMENTS = 64
_LONGEST_LABEL_PX = 130
_CENTRED = Qt.AlignmentFlag.AlignCenter


def qcolour(rgba: np.ndarray) -> QColor:
    return QColor.fromRgbF(*map(float, rgba))


def legend_size(legend: Legend, metrics: QFontMetrics, width: int, height: int) -> QSize:
    """The room that shows all of it. Swatches that would be higher than `height` take more `width`."""
    line = metrics.height()
    if legend.kind == "wheel":
        beside = max(map(metrics.horizontalAdvance, legend.labels[1::2])) + 4
        return QSize(WHEEL_SIDE + 12 - 2 * line + 2 * beside, WHEEL_SIDE + 12)
    if legend.kind == "bar":
        return QSize(WHEEL_SIDE + 24, line + 10)
    pitch, count = _swatch_width(legend, metrics), len(legend.labels)
    rows = max(min(math.ceil(count / max(width // pitch, 1)), height // line), 1)
    return QSize(math.ceil(count / rows) * pitch, rows * line)


def paint_scale_bar(painter: QPainter, area: QRectF, length_of_pixel: float, unit: str) -> None:
    """A white bar of a round length, in the lower left corner of a picture of tissue."""
    length = scale_bar_length(area.width() * length_of_pixel)
    text, metrics = f"{length:g} {unit}", painter.fontMetrics()
    bar = QRectF(area.left() + 10, area.bottom() - 11, length / length_of_pixel, 3)
    words = QRectF(0, 0, metrics.horizontalAdvance(text) + 4, metrics.height())
    words.moveBottomLeft(bar.topLeft())
    painter.fillRect((bar | words).adjusted(-4, -1, 4, 4), QColor(0, 0, 0, 150))
    painter.fillRect(bar, Qt.GlobalColor.white)
    painter.setPen(Qt.GlobalColor.white)
    painter.drawText(words, Qt.AlignmentFlag.AlignLeft, text)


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
    centre, radius = area.center(), area.height() / 2 - line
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
    for quarter, label in enumerate(legend.labels):
        box = QRectF(0, 0, painter.fontMetrics().horizontalAdvance(label) + 4, line)
        box.moveCenter(at(quarter * math.pi / 2, radius + (box.width() if quarter % 2 else line) / 2))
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


def _swatch_width(legend: Legend, metrics: QFontMetrics) -> int:
    longest = max(map(metrics.horizontalAdvance, legend.labels), default=0)
    return metrics.height() + min(longest, _LONGEST_LABEL_PX) + 6


def _paint_swatches(painter: QPainter, area: QRectF, legend: Legend, text: QColor) -> None:
    """In columns. The last place says how many found no room."""
    metrics, count = painter.fontMetrics(), len(legend.labels)
    line, pitch = metrics.height(), min(_swatch_width(legend, metrics), int(area.width()))
    rows = max(int(area.height() // line), 1)
    room = rows * int(area.width() // pitch)
    shown = count if count <= room else room - 1
    painter.setPen(text)
    for index in range(min(count, room)):
        box = QRectF(area.left() + index // rows * pitch, area.top() + index % rows * line, pitch, line)
        label = f"+{count - shown}"
        if index < shown:
            painter.fillRect(
                QRectF(box.left(), box.top() + 3, line - 6, line - 6), qcolour(legend.colours[index])
            )
            label = metrics.elidedText(legend.labels[index], Qt.TextElideMode.ElideRight, pitch - line)
            box.adjust(line - 2, 0, 0, 0)
        painter.drawText(box, Qt.AlignmentFlag.AlignLeft, label)


class LegendView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.text_colour = QColor("black")
        self.legend: Legend | None = None
        self.phase = math.nan

    def show_legend(self, legend: Legend | None, width: int, height: int) -> None:
        """In at most this room."""
        self.legend = legend
        self.setVisible(legend is not None)
        if legend is not None:
            self.setFixedSize(
                legend_size(legend, self.fontMetrics(), width, height).boundedTo(QSize(width, height))
            )
        self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        if self.legend is not None:
            with QPainter(self) as painter:
                paint_legend(painter, QRectF(self.rect()), self.legend, self.text_colour, self.phase)
