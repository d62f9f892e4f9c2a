"""The overlay as the pictures of a video. They are painted off the window's thread, whatever its size."""

from collections.abc import Callable, Iterator

import numpy as np
import pyqtgraph as pg
from pyqtgraph.graphicsItems.ScatterPlotItem import Symbols
from qtpy.QtCore import QPointF, QRectF, Qt
from qtpy.QtGui import QColor, QFont, QImage, QPainter, QTransform

from ..errors import InputError
from ..imaging.labels import rows_of
from ..io.movies.movie import Movie
from ..progress import track
from .colourings.colours import Signs, Strokes
from .colourings.covariates import value_text
from .layers.painted import column_image, disc_image, display_range
from .layers.scene import Scene
from .plots.legend import paint_legend, paint_scale_bar, qcolour
from .travel import LAP_SECONDS, average_lap
from .workbench import Workbench

SIDE_PX = 720
MARGIN_PX = 176
FRAMES_A_SECOND = 20.0
# The average lap goes round this many times.
LAPS = 3
# A resting cell shows this share of its colour, and an active one all of it.
RESTING = 0.25
MOST_LINES = 5


class Film:
    """A snapshot of what the window shows. Volumes are seen from above."""

    def __init__(self, bench: Workbench, scene: Scene, span: str) -> None:
        scene.finish()
        self._result, self._outputs = bench.session.current_result(), bench.session.outputs
        self._colouring, self._title = scene.overlay.colouring, scene.overlay.title
        self._covariates, self._cell_width = bench.session.covariates, scene.cells.width
        self._loop = bench.selection.loop if bench.selection.colour_by == "phase" else None
        self._lap = bench.selection.loop if span == "lap" else None
        self._chosen = bench.selection.frames if span == "chosen" else None
        self.frames_a_second = FRAMES_A_SECOND
        self._movie = (scene.shelf.get("steady") or scene.backdrop.anchor) if span != "lap" else None
        self._limits = None if self._movie is None else tuple(self._movie.contrast_limits)
        if self._colouring is None:
            raise InputError("The cells have no colours to film. Choose some under Findings > Colour by.")
        if self._lap is not None:
            self.frames_a_second = max((self._lap.period_frames or 0) / LAP_SECONDS, 1)
            self._title += ": the average lap"

    def pictures(self) -> Iterator[np.ndarray]:
        """Height x width x RGB."""
        result, cells = self._result, self._outputs.cells
        assert cells is not None
        assert self._colouring is not None
        frames, activity = self._activity()
        rows, origin, step = self._cell_image()
        columns = rows_of(result.cells["label"].to_numpy(), cells.numbers)
        low, high = (
            np.append(extreme, 0)[columns] for extreme in (activity.min(axis=0), activity.max(axis=0))
        )
        rgba = np.vstack([self._colouring.rgba, np.zeros(4)]).astype(np.float32)
        backdrop, colours = self._backdrop(rows.shape), 255 * rgba[rows, :3]
        fixed = self._fixed_parts(rows.shape, origin, step)
        for frame, index in track(frames, "Drawing the video"):
            level = (np.append(activity[index], 0)[columns] - low) / np.maximum(high - low, 1e-9)
            opacity = (rgba[:, 3] * np.append(RESTING + (1 - RESTING) * level, 0)).astype(np.float32)[rows]
            picture = colours * opacity[..., None]
            picture += (255 * backdrop(frame) * (1 - opacity))[..., None]
            yield self._framed(picture.astype(np.uint8), fixed, frame)

    def _activity(self) -> tuple[list[tuple[int, int]], np.ndarray]:
        """Each picture's frame and its row of the cells' activity."""
        if self._lap is not None:
            frames, values = average_lap(self._result, self._lap)
            return [(frame, row) for row, frame in enumerate(frames)] * LAPS, values
        shown = range(len(self._result.traces)) if self._chosen is None else np.flatnonzero(self._chosen)
        return [(int(frame), int(frame)) for frame in shown], self._result.traces

    def _cell_image(self) -> tuple[np.ndarray, np.ndarray, float]:
        cells = self._outputs.cells
        assert cells is not None
        if cells.labels is None:
            return disc_image(cells.positions)
        return _from_above(column_image(cells.labels, cells.numbers)), np.zeros(2), 1.0

    def _backdrop(self, shape: tuple[int, ...]) -> Callable[[int], np.ndarray]:
        """A function from a frame to its grey picture, from 0 to 1."""
        recording, steady, mean = self._outputs.recording, self._outputs.steady_movie, self._result.mean_image
        if isinstance(recording, Movie) and self._limits is not None:
            movie, limits = recording.data if steady is None else steady, self._limits
            return lambda frame: _grey(movie[frame], limits)
        still = np.zeros(shape) if mean is None else 0.6 * _grey(mean, display_range(mean))
        return lambda frame: still

    def _fixed_parts(self, shape: tuple[int, ...], origin: np.ndarray, step: float) -> QImage:
        """The arrows, signs, scale bar and words, on a clear sheet of the video's size."""
        assert self._colouring is not None
        zoom = SIDE_PX / max(shape)
        height, width = (2 * round(side * zoom / 2) for side in shape)
        sheet = QImage(
            width + MARGIN_PX, max(height, 5 * MARGIN_PX // 2), QImage.Format.Format_ARGB32_Premultiplied
        )
        sheet.fill(Qt.GlobalColor.transparent)
        with QPainter(sheet) as painter:
            painter.save()
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.scale(zoom / step, zoom / step)
            painter.translate(*(step / 2 - origin)[::-1])
            for role, strokes in self._colouring.strokes.items():
                if role != "edges":
                    _draw_strokes(painter, strokes, barb=0 if role == "cycle" else 8 * step / zoom)
            if self._colouring.signs is not None:
                _draw_signs(painter, self._colouring.signs, self._cell_width)
            painter.restore()
            margin = _write_in_margin(painter, sheet)
            if pixel := self._outputs.pixel_width:
                paint_scale_bar(painter, QRectF(0, 0, width, height), pixel[0] * step / zoom, pixel[1])
            painter.drawText(margin, Qt.TextFlag.TextWordWrap, self._title)
            below_legend = margin.adjusted(0, 216, 0, 0)
            painter.drawText(below_legend, Qt.TextFlag.TextWordWrap, self._colouring.legend.title)
        return sheet

    def _framed(self, picture: np.ndarray, fixed: QImage, frame: int) -> np.ndarray:
        """The picture enlarged, under the fixed parts, with the legend and the time."""
        assert self._colouring is not None
        rows, columns = picture.shape[:2]
        zoom, times = SIDE_PX / max(rows, columns), self._result.times
        canvas = QImage(fixed.size(), QImage.Format.Format_RGBX8888)
        canvas.fill(Qt.GlobalColor.black)
        phase = self._result.frames[self._loop.phase_column][frame] if self._loop else np.nan
        with QPainter(canvas) as painter:
            pixels = picture.tobytes()  # Qt does not copy them
            source = QImage(pixels, columns, rows, 3 * columns, QImage.Format.Format_RGB888)
            painter.drawImage(QRectF(0, 0, columns * zoom, rows * zoom), source)
            painter.drawImage(0, 0, fixed)
            margin = _write_in_margin(painter, canvas)
            area = QRectF(margin.left(), 76, margin.width(), 126)
            paint_legend(painter, area, self._colouring.legend, QColor("white"), phase)
            if self._lap is None:
                time = f"Frame {frame}" if times is None else f"{times[frame]:.1f} s"
                lines = [*self._happenings(frame), time]
                painter.drawText(
                    margin, Qt.AlignmentFlag.AlignBottom | Qt.TextFlag.TextWordWrap, "\n".join(lines)
                )
        return pg.functions.ndarray_from_qimage(canvas)[..., :3].copy()

    def _happenings(self, frame: int) -> list[str]:
        """The names of the intervals that hold this frame, and the covariates' values in it."""
        intervals = self._result.annotations.intervals
        names = dict.fromkeys(one.name for one in intervals if one.start <= frame < one.stop)
        values = {name: value_text(one, frame) for name, one in self._covariates.items()}
        return [
            *names,
            *(f"{name}: {value}" for name, value in values.items() if value and value not in names),
        ][:MOST_LINES]


def _write_in_margin(painter: QPainter, image: QImage) -> QRectF:
    """Set the painter up for text, and return the room for it."""
    font = QFont()
    font.setPixelSize(14)
    painter.setFont(font)
    painter.setPen(QColor("white"))
    return QRectF(image.width() - MARGIN_PX + 10, 8, MARGIN_PX - 20, image.height() - 16)


def _from_above(image: np.ndarray) -> np.ndarray:
    return image.max(axis=0) if image.ndim == 3 else image


def _grey(image: np.ndarray, limits: tuple[float, ...]) -> np.ndarray:
    flat = _from_above(np.nan_to_num(np.asarray(image, np.float32)))
    return ((flat - limits[0]) / (limits[1] - limits[0])).clip(0, 1)


def _draw_strokes(painter: QPainter, strokes: Strokes, barb: float) -> None:
    colours = np.broadcast_to(strokes.colours, (len(strokes.vectors), 4))
    for (start, step), colour in zip((strokes.vectors[..., -2:] @ (1j, 1)).tolist(), colours, strict=True):
        painter.setPen(pg.mkPen(qcolour(colour), width=1.5))
        tip = start + step
        back = -step / max(abs(step), 1e-9) * min(barb, abs(step) / 2)
        for end in (start, tip + back * np.exp(0.45j), tip + back * np.exp(-0.45j)):
            painter.drawLine(QPointF(tip.real, tip.imag), QPointF(end.real, end.imag))


def _draw_signs(painter: QPainter, signs: Signs, cell_width: float) -> None:
    shapes = {
        "disc": "o",
        "square": "s",
        "diamond": "d",
        "triangle_up": "t1",
        "triangle_down": "t",
        "star": "star",
    }
    painter.setPen(pg.mkPen("black"))
    for (y, x), colour, symbol, size in zip(
        signs.places, signs.colours, signs.symbols, signs.sizes * cell_width, strict=True
    ):
        painter.setBrush(qcolour(colour))
        painter.drawPath(QTransform(size, 0, 0, size, x, y).map(Symbols[shapes[symbol]]))
