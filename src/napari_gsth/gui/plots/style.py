"""What the plots share: the theme's colours, and a way to be saved."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pyqtgraph as pg
from napari.utils.theme import get_theme
from qtpy.QtCore import QRectF, Qt
from qtpy.QtGui import QPainter, QPen
from qtpy.QtWidgets import QWidget

from ..colourings.colours import Legend
from .saving import MAGNIFICATION, save_view


@dataclass(frozen=True)
class Ink:
    paper: str
    text: str
    faint: str = "#808890"
    marker: str = "#ff5a4f"
    accent: str = "#2f9be0"
    line_px: int = 1
    """pyqtgraph's lines keep their width in pixels, however much the picture is enlarged."""
    printed: bool = False

    def pen(self, colour: Any) -> QPen:
        return pg.mkPen(colour, width=self.line_px)

    @classmethod
    def of_theme(cls, name: str) -> "Ink":
        theme = get_theme(name)
        return cls(theme.background.as_hex(), theme.text.as_hex())


PRINT = Ink("#ffffff", "#000000", printed=True)


class Plot:
    """A widget that follows the theme, and saves itself in black on white."""

    ink = PRINT

    def set_ink(self, ink: Ink) -> None:
        raise NotImplementedError

    def draw(self, painter: QPainter) -> None:
        """Paint the plot at its size on screen, without the marker of the present frame."""
        raise NotImplementedError

    def legends(self) -> list[Legend]:
        """The keys to its colours."""
        return []

    def save(self, path: Path) -> None:
        assert isinstance(self, QWidget)
        ink = self.ink
        self.set_ink(replace(PRINT, line_px=MAGNIFICATION if path.suffix.lower() == ".png" else 1))
        try:
            save_view(path, self.size(), self.draw, self.legends())
        finally:
            self.set_ink(ink)


class Axis(pg.AxisItem):
    def paint(self, painter: QPainter, *arguments: Any) -> None:
        # In an SVG, Qt would leave it inside the clip of whatever was drawn before.
        painter.setClipRect(self.boundingRect().adjusted(-2, -2, 2, 2), Qt.ClipOperation.IntersectClip)
        super().paint(painter, *arguments)


class Graph(pg.GraphicsLayoutWidget, Plot):
    """A pyqtgraph plot. Its `markers`, and what is `on_screen_only`, are left out when it is saved."""

    def __init__(self) -> None:
        super().__init__()
        self.ci.setContentsMargins(0, 2, 4, 0)
        self.ci.setSpacing(2)
        self.setMinimumSize(120, 100)
        self.setStyleSheet("QGraphicsView { padding: 0; border: 0; }")
        self.panes: list[pg.PlotItem] = []
        self.markers: list[pg.InfiniteLine] = []
        self.on_screen_only: list[pg.GraphicsObject] = []

    def keyPressEvent(self, event: Any) -> None:
        """Keys are the viewer's. A pane that was clicked would otherwise keep them."""
        event.ignore()

    def add_pane(self, view: pg.ViewBox, bottom: type[Axis] = Axis) -> pg.PlotItem:
        axes = {"left": Axis("left"), "bottom": bottom("bottom")}
        pane = self.addPlot(row=len(self.panes), col=0, viewBox=view, axisItems=axes, enableMenu=False)
        pane.hideButtons()
        for axis in axes.values():
            axis.enableAutoSIPrefix(False)
            axis.setStyle(maxTickLevel=1, maxTextLevel=1)
        self.panes.append(pane)
        return pane

    def set_ink(self, ink: Ink) -> None:
        self.ink = ink
        self.setBackground(ink.paper)
        for pane in self.panes:
            for axis in map(pane.getAxis, ("left", "bottom")):
                axis.setPen(ink.pen(ink.faint))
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
        for marker in self.markers + self.on_screen_only:
            marker.hide()
        self.render(painter, QRectF(self.rect()), self.rect())
        for marker in self.markers + self.on_screen_only:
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
