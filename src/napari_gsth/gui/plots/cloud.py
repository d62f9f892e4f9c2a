"""Points in three dimensions that can be turned, clicked and lassoed.

It is painted without OpenGL, so it saves as vectors, and the points are kept as a picture that the
marker moves over.
"""

import numpy as np
import pyqtgraph as pg
from qtpy.QtCore import QPointF, QRectF, QSize, Qt, Signal
from qtpy.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QPixmap, QPolygonF, QWheelEvent
from qtpy.QtWidgets import QWidget

from ..colourings.colours import Colouring, Legend
from ..controls import CLICK_PX
from .legend import WHEEL_SIDE, legend_size, paint_legend, qcolour
from .style import Ink, Plot

REACH_PX = 12
RADIANS_A_PIXEL = 0.012
# Points are drawn from back to front in this many slabs, each in batches of one colour.
DEPTH_SLABS = 6
COLOUR_LEVELS = 24
# Above this many points, small squares draw ten times as fast as round dots, and look the same.
MANY_POINTS = 4000
# An axis whose squared length on screen is below this points at the user, and has no room for a number.
END_ON = 0.15
DIGIT_PX = 10
# Magnifications of the view that just holds all points. Beyond them, the cloud is soon lost from sight.
ZOOM_LIMITS = (0.5, 20.0)


class Cloud(QWidget, Plot):
    picked = Signal(int)
    lassoed = Signal(object)
    """A mask of the points."""

    def __init__(self) -> None:
        super().__init__()
        self.setMinimumSize(140, 100)
        self.points = np.empty((0, 3))
        self.colouring: Colouring | None = None
        self.cycle = np.empty(0, int)
        self.chosen: np.ndarray | None = None
        self.caption = self.axis_name = ""
        self.marked, self.lassoing = 0, False
        self._turn, self._fit, self._zoom = np.eye(3), 1.0, 1.0
        self._picture: QPixmap | None = None
        self._stroke: list[QPointF] = []
        self._drawing = False

    def show_points(self, points: np.ndarray) -> None:
        """NaN rows are not drawn."""
        self.points = points
        self.face(slice(None))

    def face(self, rows: np.ndarray | slice) -> None:
        """Turn so that these points spread over the screen, and fit all points into it."""
        points = self.points[rows]
        points = points[np.isfinite(points).all(axis=1)]
        if len(points) >= 3:
            self._turn = np.linalg.eigh(np.cov(points.T))[1].T[::-1]
            turned = self.points @ self._turn.T
            low, high = np.nanmin(turned, axis=0), np.nanmax(turned, axis=0)
            self.points = self.points - (low + high) / 2 @ self._turn
            self._fit, self._zoom = 2 / (float((high - low)[:2].max()) or 2), 1.0

    def turn(self, rightwards: float, downwards: float) -> None:
        """Move the near side of the cloud by these angles, in radians."""
        from scipy.spatial.transform import Rotation

        self._turn = Rotation.from_rotvec([-downwards, rightwards, 0]).as_matrix() @ self._turn
        self.redraw()

    def redraw(self) -> None:
        self._picture = None
        self.update()

    def mark(self, row: int) -> None:
        self.marked = row
        self.update()

    def set_ink(self, ink: Ink) -> None:
        self.ink = ink
        self.redraw()

    def legends(self) -> list[Legend]:
        return [self.colouring.legend] if self.colouring else []

    def on_screen(self, rows: np.ndarray | slice | int = slice(None)) -> np.ndarray:
        """The x, y and depth of points, in pixels."""
        width = self.width() - 0.75 * WHEEL_SIDE
        reach = 0.46 * min(width, self.height()) * self._fit * self._zoom
        return self.points[rows] @ self._turn.T * reach + (width / 2, self.height() / 2 + 4, 0)

    # Painting

    def paintEvent(self, event: QPaintEvent | None) -> None:
        size = self.size() * self.devicePixelRatioF()
        if self._picture is None or self._picture.size() != size:
            self._picture = QPixmap(size)
            self._picture.setDevicePixelRatio(self.devicePixelRatioF())
            with QPainter(self._picture) as painter:
                self.draw(painter)
                if self.colouring is not None:
                    self._draw_legend(painter, self.colouring.legend)
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._picture)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self.marked < len(self.points) and np.isfinite(place := self.on_screen(self.marked)).all():
                painter.setPen(QPen(QColor(self.ink.text), 1.5))
                painter.setBrush(QColor(self.ink.marker))
                painter.drawEllipse(QPointF(*place[:2]), 5, 5)
            if self._drawing:
                painter.setPen(QPen(QColor(self.ink.accent), 1.5, Qt.PenStyle.DashLine))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawPolygon(QPolygonF(self._stroke))

    def draw(self, painter: QPainter) -> None:
        area, text = QRectF(self.rect()), QColor(self.ink.text)
        painter.fillRect(area, QColor(self.ink.paper))
        painter.setFont(self.font())
        if self.colouring is not None:
            places = self.on_screen()
            self._draw_points(painter, places, self.colouring.rgba)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if len(self.cycle):
                painter.setPen(QPen(text, 1.2))
                painter.drawPolyline(_polygon(places[np.r_[self.cycle, self.cycle[0]]]))
            self._draw_axes(painter)
        painter.setPen(text)
        place = Qt.AlignmentFlag.AlignLeft if self.colouring else Qt.AlignmentFlag.AlignCenter
        painter.drawText(area.adjusted(4, 2, -4, 0), place | Qt.TextFlag.TextWordWrap, self.caption)

    def _draw_points(self, painter: QPainter, places: np.ndarray, rgba: np.ndarray) -> None:
        rows = np.flatnonzero(np.isfinite(places).all(axis=1))
        many = len(rows) > MANY_POINTS
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, not many)
        pen = QPen(QColor(), 2 if many else 3.5)
        pen.setCapStyle(Qt.PenCapStyle.SquareCap if many else Qt.PenCapStyle.RoundCap)
        levels = np.round(rgba[rows] * COLOUR_LEVELS).astype(int)
        if self.chosen is not None:
            levels[~self.chosen[rows], 3] = COLOUR_LEVELS // 6
        slab = np.argsort(np.argsort(places[rows, 2])) * DEPTH_SLABS // max(len(rows), 1)
        batch = np.ravel_multi_index((slab, *levels.T), (DEPTH_SLABS, *[COLOUR_LEVELS + 1] * 4))
        order = np.argsort(batch, kind="stable")
        for part in np.split(order, np.flatnonzero(np.diff(batch[order])) + 1) if len(rows) else ():
            pen.setColor(qcolour(levels[part[0]] / COLOUR_LEVELS))
            painter.setPen(pen)
            painter.drawPoints(_polygon(places[rows[part]]))

    def _draw_axes(self, painter: QPainter) -> None:
        corner = QPointF(self.width() - 36, 40)
        painter.setPen(QColor(self.ink.faint))
        taken: list[complex] = []
        for number, (x, y, _) in enumerate(self._turn.T, 1):
            painter.drawLine(corner, corner + QPointF(x, y) * 14)
            place = complex(x, y) * 20
            if x * x + y * y > END_ON and all(abs(place - other) > DIGIT_PX for other in taken):
                painter.drawText(corner + QPointF(place.real - 3, place.imag + 4), str(number))
                taken.append(place)
        painter.drawText(QRectF(0, 64, self.width() - 8, 16), Qt.AlignmentFlag.AlignRight, self.axis_name)

    def _draw_legend(self, painter: QPainter, legend: Legend) -> None:
        metrics, room = painter.fontMetrics(), QSize(WHEEL_SIDE + 24, self.height() - 100)
        size = legend_size(legend, metrics, room.width(), room.height()).boundedTo(room)
        size.setHeight(min(size.height(), WHEEL_SIDE - 4) if legend.kind == "wheel" else size.height())
        area = QRectF(
            self.width() - size.width() - 4, self.height() - size.height() - 2, size.width(), size.height()
        )
        paint_legend(painter, area, legend, QColor(self.ink.text))
        if legend.kind == "bar":
            painter.setPen(QColor(self.ink.text))
            title = metrics.elidedText(legend.title, Qt.TextElideMode.ElideRight, size.width())
            painter.drawText(area.translated(0, -metrics.height()), Qt.AlignmentFlag.AlignHCenter, title)

    # The mouse

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event is not None and event.button() == Qt.MouseButton.LeftButton:
            self._stroke = [event.position()]
            self._drawing = self.lassoing or bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        if event is None or not self._stroke:
            return
        step = (event.position() - self._stroke[-1]) * RADIANS_A_PIXEL
        self._stroke.append(event.position())
        if self._drawing:
            self.update()
        else:
            self.turn(step.x(), step.y())

    def mouseReleaseEvent(self, event: QMouseEvent | None) -> None:
        stroke = np.array([(point.x(), point.y()) for point in self._stroke])
        drawing, self._drawing, self._stroke = self._drawing, False, []
        self.update()
        if not len(stroke) or not len(self.points):
            return
        places = np.nan_to_num(self.on_screen()[:, :2], nan=-1e6)
        if np.ptp(stroke, axis=0).max() <= CLICK_PX:
            distances = np.linalg.norm(places - stroke[0], axis=1)
            if distances.min() <= REACH_PX:
                self.picked.emit(int(distances.argmin()))
            elif drawing or self.chosen is not None:
                self.lassoed.emit(np.zeros(len(places), bool))
        elif drawing:
            from skimage.measure import points_in_poly

            self.lassoed.emit(points_in_poly(places, stroke))

    def wheelEvent(self, event: QWheelEvent | None) -> None:
        if event is not None:
            self._zoom = float(np.clip(self._zoom * 1.001 ** event.angleDelta().y(), *ZOOM_LIMITS))
            self.redraw()


def _polygon(places: np.ndarray) -> QPolygonF:
    polygon = pg.functions.create_qpolygonf(len(places))
    pg.functions.ndarray_from_qpolygonf(polygon)[:] = places[:, :2]
    return polygon
