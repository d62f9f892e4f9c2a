"""A matplotlib figure in the window. It is drawn on another thread, since that can take seconds."""

import logging
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

from qtpy.QtCore import Qt, QTimer
from qtpy.QtGui import QImage, QPixmap, QResizeEvent, QShowEvent
from qtpy.QtWidgets import QLabel, QScrollArea

from ...errors import InputError
from ...io.atomic import replacing_file
from ..controls import delayed
from ..seen import Seen

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Maker = Callable[[float, float], "Figure"]
"""Is given the room on screen, in inches. A figure of another size is scaled to that width."""

SCREEN_DPI, PRINT_DPI = 88, 300
REDRAW_AFTER_MS, LOOK_EVERY_MS = 150, 30


class Sketch(QScrollArea):
    """Only what is on screen is drawn. A subclass says what, in `refresh`."""

    _thread = ThreadPoolExecutor(1)

    def __init__(self) -> None:
        super().__init__()
        self.seen = Seen()
        self._make: Maker | None = None
        self._job: Future[QImage] | None = None
        self.picture = QLabel()
        self.picture.setTextFormat(Qt.TextFormat.PlainText)
        self.picture.setWordWrap(True)
        self.picture.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setWidget(self.picture)
        self.setFrameShape(QScrollArea.Shape.NoFrame)
        self.setStyleSheet("QScrollArea { padding: 0; }")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._refresh_soon, self._look = delayed(self, REDRAW_AFTER_MS, self.refresh), QTimer(self)
        self._look.timeout.connect(self._take_picture)

    @property
    def drawing(self) -> bool:
        return self._job is not None

    def refresh(self) -> None:
        raise NotImplementedError

    def showEvent(self, event: QShowEvent | None) -> None:
        self.refresh()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        self._refresh_soon()

    def show_figure(self, make: Maker | None, *inputs: object) -> None:
        """It is drawn anew only where the `inputs` or the room have changed."""
        self._make = make
        if not self.isVisible() or not self.seen.changed("figure", make is None, self._room, *inputs):
            return
        if self._job is not None:
            self._job.cancel()
        self._job = (
            None if make is None else self._thread.submit(_drawn, make, self._room, self.devicePixelRatioF())
        )
        if self.picture.pixmap().isNull() or make is None:
            self._say("Drawing…" if make else "There is nothing to draw yet.")
        self._look.start(LOOK_EVERY_MS)

    def writer(self) -> Callable[[Path], None]:
        """A function that saves the figure as it is now, on any thread."""
        make, room = self._make, self._room
        if make is None:
            raise InputError("There is no figure to save. Press Run all first.")

        def write(path: Path) -> None:
            with replacing_file(path) as scratch:
                make(*room).savefig(scratch, dpi=PRINT_DPI)

        return write

    @property
    def _room(self) -> tuple[float, float]:
        size = self.maximumViewportSize()
        return size.width() / SCREEN_DPI, size.height() / SCREEN_DPI

    def _take_picture(self) -> None:
        if self._job is not None and not self._job.done():
            return
        job, self._job = self._job, None
        self._look.stop()
        if job is None:
            return
        if (fault := job.exception()) is None:
            self.picture.setPixmap(QPixmap.fromImage(job.result()))
            self.picture.resize(job.result().deviceIndependentSize().toSize())
        elif isinstance(fault, InputError):
            self._say(str(fault))
        else:
            logging.getLogger(__name__).error("A figure failed", exc_info=fault)
            self._say(f"The figure failed with {fault!r}. The details are in Help > Show logs.")

    def _say(self, text: str) -> None:
        self.picture.setText(text)
        self.picture.resize(self.maximumViewportSize())


def _drawn(make: Maker, room: tuple[float, float], ratio: float) -> QImage:
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    figure = make(*room)
    figure.set_dpi(SCREEN_DPI * ratio * room[0] / figure.get_figwidth())
    pixels, (width, height) = FigureCanvasAgg(figure).print_to_buffer()
    image = QImage(pixels, width, height, QImage.Format.Format_RGBA8888).copy()
    image.setDevicePixelRatio(ratio)
    return image
