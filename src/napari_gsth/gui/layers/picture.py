"""The tissue as the canvas shows it, saved with its title, a scale bar and the key to its colours."""

from pathlib import Path

import numpy as np
from qtpy.QtCore import QPointF, QRectF
from qtpy.QtGui import QImage, QPainter

from ..plots.legend import paint_scale_bar
from ..plots.saving import save_view
from ..workbench import Workbench
from .scene import Scene

# The canvas is drawn anew with this many pixels along its longer side.
SIDE_PX = 2000
TITLE_PX = 22


def save_tissue(bench: Workbench, scene: Scene, path: Path) -> None:
    """The picture is pixels, as the movie is. Its words, bar and key are text and lines."""
    scene.finish()
    viewer, geometry, title = bench.viewer, scene.backdrop.geometry, scene.overlay.caption
    pixels, magnification = _canvas(bench)
    height, width = pixels.shape[:2]
    image = QImage(data := pixels.tobytes(), width, height, len(data) // height, QImage.Format.Format_RGB888)
    area = QRectF(0, TITLE_PX if title else 0, width / magnification, height / magnification)

    def draw(painter: QPainter) -> None:
        painter.drawText(QPointF(2, TITLE_PX - 6), title)
        painter.drawImage(area, image)
        if geometry is not None and (pixel := bench.session.outputs.pixel_width):
            on_screen = geometry.pixel_width(viewer.dims) * viewer.scene.camera.zoom
            paint_scale_bar(painter, area, pixel[0] / on_screen, pixel[1])

    size = QRectF(0, 0, area.right(), area.bottom()).toRect().size()
    save_view(path, size, draw, scene.overlay.legends() or scene.backdrop.legends())


def _canvas(bench: Workbench) -> tuple[np.ndarray, float]:
    """The canvas without its empty margins or napari's own words; and its pixels to one of the screen."""
    viewer, overlays = bench.viewer, bench.viewer.canvas.overlays
    shown = [overlay for overlay in (overlays.text, overlays.scale_bar) if overlay.visible]
    scale = max(SIDE_PX // max(viewer.canvas.size), 1)
    for overlay in shown:
        overlay.visible = False
    try:
        pixels = viewer.screenshot(scale=scale, flash=False)[..., :3]
    finally:
        for overlay in shown:
            overlay.visible = True
    magnification = pixels.shape[1] / viewer.canvas.size[1]
    corners = viewer.layers.extent.world[:, list(viewer.dims.displayed)]
    if viewer.dims.ndisplay == 2 and np.isfinite(corners).all():
        camera = viewer.scene.camera
        half = np.array(viewer.layers.extent.step)[list(viewer.dims.displayed)] / 2
        signs = np.where(np.isin(list(map(str, camera.orientation2d)), ("down", "right")), 1, -1)
        offsets = (
            (corners + np.outer((-1, 1), half) - camera.center[-2:]) * signs * camera.zoom * magnification
        )
        first, last = np.sort(offsets + np.array(pixels.shape[:2]) / 2, axis=0).round().astype(int).clip(0)
        if (inside := pixels[first[0] : last[0], first[1] : last[1]]).size:
            pixels = inside
    return pixels, magnification
