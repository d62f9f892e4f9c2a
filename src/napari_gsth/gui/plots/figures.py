"""The figures of the optional analyses."""

from io import BytesIO
from pathlib import Path
from typing import Any

from qtpy.QtCore import Qt
from qtpy.QtGui import QPixmap, QResizeEvent, QShowEvent
from qtpy.QtWidgets import QLabel, QScrollArea

from ...errors import InputError
from ...io.atomic import replacing_file
from ..controls import Choice, delayed
from ..selection import Seen
from ..workbench import Workbench

PNG_DPI = 300
REDRAW_AFTER_MS = 150


class Figures(QScrollArea):
    """The report's figures, scaled to the dock's width. They are made when first looked at."""

    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._bench, self._seen = bench, Seen()
        self.figures: dict[str, Any] = {}
        self.picture = QLabel()
        self.setWidget(self.picture)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.controls = Choice("The figure to show.", self.refresh)
        self.controls.setMinimumContentsLength(30)
        self._refresh_soon = delayed(self, REDRAW_AFTER_MS, self.refresh)
        bench.changed.connect(self.refresh)

    def showEvent(self, event: QShowEvent | None) -> None:
        self.refresh()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        self._refresh_soon()

    def refresh(self) -> None:
        session = self._bench.session
        if not self.isVisible() or session.result is None:
            return
        from ...toolbox import toolbox_figures

        if self._seen.changed("figures", session.result):
            self.figures = toolbox_figures(session.result)
        self.controls.offer({title: title + " (out of date)" * session.is_stale for title in self.figures})
        figure, width = self.figures.get(self.controls.key), self.maximumViewportSize().width()
        if self._seen.changed("picture", figure, width):
            self.picture.setPixmap(QPixmap() if figure is None else self._drawn(figure, width))
            self.picture.adjustSize()

    def save(self, path: Path) -> None:
        if not self.figures:
            raise InputError("The toolbox made no figure. Its tables are in the result folder.")
        with replacing_file(path) as scratch:
            self.figures[self.controls.key].savefig(scratch, dpi=PNG_DPI)

    def _drawn(self, figure: Any, width: int) -> QPixmap:
        png, picture = BytesIO(), QPixmap()
        figure.savefig(png, format="png", dpi=width * self.devicePixelRatioF() / figure.get_figwidth())
        picture.loadFromData(png.getvalue())
        picture.setDevicePixelRatio(self.devicePixelRatioF())
        return picture
