"""Opens a result that a batch or a comparison lists."""

from pathlib import Path

from napari import Viewer
from qtpy.QtWidgets import QDockWidget, QMainWindow, QWidget

from .launch import analysis_dock


def open_beside(widget: QWidget, viewer: Viewer, folder: Path) -> None:
    """Show a result in the Analysis dock, as a tab beside the widget's. Stacked, neither would have room."""
    analysis = analysis_dock(viewer)
    window, own, other = widget.window(), widget.parentWidget(), analysis.parentWidget()
    if isinstance(window, QMainWindow) and isinstance(own, QDockWidget) and isinstance(other, QDockWidget):
        window.tabifyDockWidget(own, other)
        other.raise_()
    analysis.open(folder)
