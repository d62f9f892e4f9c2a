"""What the plots share: the theme's colours, and saving as SVG or PNG."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyqtgraph as pg
from napari.utils.theme import get_theme
from qtpy.QtCore import QRect, QRectF, Qt
from qtpy.QtGui import QColor, QImage, QPainter
from qtpy.QtSvg import QSvgGenerator
from qtpy.QtWidgets import QWidget

from ...errors import InputError
from ...io.atomic import replacing_file

# A plot of a few hundred pixels on screen then prints at 300 dots an inch across a column.
PNG_MAGNIFICATION = 4


@dataclass(frozen=True)
class Ink:
    paper: str
    text: str
    faint: str = "#808890"
    marker: str = "#ff5a4f"
    accent: str = "#2f9be0"

    @classmethod
    def of_theme(cls, name: str) -> "Ink":
        theme = get_theme(name)
        return cls(theme.background.as_hex(), theme.text.as_hex())


PRINT = Ink("#ffffff", "#000000")


def qcolour(rgba: np.ndarray) -> QColor:
    return QColor.fromRgbF(*map(float, rgba))


class Plot:
    """A widget that follows the theme, and saves itself in black on white."""

    ink = PRINT

    def set_ink(self, ink: Ink) -> None:
        raise NotImplementedError

    def draw(self, painter: QPainter) -> None:
        """Paint the plot at its size on screen, without the marker of the present frame."""
        raise NotImplementedError

    def save(self, path: Path) -> None:
        assert isinstance(self, QWidget)
        ink = self.ink
        self.set_ink(PRINT)
        try:
            with replacing_file(path) as scratch:
                (self._save_svg if path.suffix.lower() == ".svg" else self._save_png)(scratch, self.rect())
        finally:
            self.set_ink(ink)

    def _save_svg(self, path: Path, area: QRect) -> None:
        assert isinstance(self, QWidget)
        svg = QSvgGenerator()
        svg.setFileName(str(path))
        svg.setSize(area.size())
        svg.setViewBox(area)
        svg.setResolution(self.logicalDpiX())
        path.touch()  # Qt would fail without a word where the file cannot be made
        with QPainter(svg) as painter:
            self.draw(painter)

    def _save_png(self, path: Path, area: QRect) -> None:
        image = QImage(area.size() * PNG_MAGNIFICATION, QImage.Format.Format_ARGB32)
        image.setDevicePixelRatio(PNG_MAGNIFICATION)
        image.fill(Qt.GlobalColor.white)
        with QPainter(image) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self.draw(painter)
        if not image.save(str(path)):
            raise InputError(f"A picture cannot be written in {path.parent}. Choose another folder.")


class Graph(pg.GraphicsLayoutWidget, Plot):
    """A pyqtgraph plot. Its `markers` are left out when it is saved."""

    def __init__(self) -> None:
        super().__init__()
        self.ci.setContentsMargins(0, 2, 4, 0)
        self.ci.setSpacing(2)
        self.setMinimumSize(120, 100)
        self.setStyleSheet("QGraphicsView { padding: 0; border: 0; }")
        self.panes: list[pg.PlotItem] = []
        self.markers: list[pg.InfiniteLine] = []

    def add_pane(self, view: pg.ViewBox | None = None, **axes: pg.AxisItem) -> pg.PlotItem:
        pane = self.addPlot(row=len(self.panes), col=0, viewBox=view, axisItems=axes, enableMenu=False)
        pane.hideButtons()
        for side in ("left", "bottom"):
            pane.getAxis(side).enableAutoSIPrefix(False)
            pane.getAxis(side).setStyle(maxTickLevel=1, maxTextLevel=1)
        self.panes.append(pane)
        return pane

    def set_ink(self, ink: Ink) -> None:
        self.ink = ink
        self.setBackground(ink.paper)
        for pane in self.panes:
            for axis in map(pane.getAxis, ("left", "bottom")):
                axis.setPen(ink.faint)
                axis.setTextPen(ink.text)
        for marker in self.markers:
            marker.setPen(ink.marker, width=1)
        self.recolour()

    def recolour(self) -> None:
        """Give the plot's own items the colours of `ink`."""

    def draw(self, painter: QPainter) -> None:
        items = [item for item in self.scene().items() if hasattr(item, "setExportMode")]
        for item in items:
            item.setExportMode(True, {"antialias": True, "painter": painter})
        for marker in self.markers:
            marker.hide()
        self.render(painter, QRectF(self.rect()), self.rect())
        for marker in self.markers:
            marker.show()
        for item in items:
            item.setExportMode(False)


class ClickableView(pg.ViewBox):
    """Reports left clicks in data coordinates."""

    clicked = pg.QtCore.Signal(float, float)

    def __init__(self) -> None:
        super().__init__(enableMenu=False)

    def mouseClickEvent(self, event: Any) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            event.accept()
            point = self.mapSceneToView(event.scenePos())
            self.clicked.emit(point.x(), point.y())


class Dots(pg.ScatterPlotItem):
    """Points that let clicks through to their view."""

    def mouseClickEvent(self, event: Any) -> None:
        event.ignore()
