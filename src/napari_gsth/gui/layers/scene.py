"""All the layers of a session, redrawn in order."""

from ..workbench import Workbench
from .backdrop import Backdrop
from .cells import CellLayers
from .overlay import Overlay
from .shelf import Shelf


class Scene:
    def __init__(self, bench: Workbench) -> None:
        self.shelf = Shelf(bench.viewer, bench.window)
        self.backdrop = Backdrop(bench, self.shelf)
        self.cells = CellLayers(bench, self.shelf, self.backdrop)
        self.overlay = Overlay(bench, self.shelf, self.backdrop, self.cells)
        bench.changed.connect(self.refresh)
        self.backdrop.moved.connect(self.refresh)

    def refresh(self) -> None:
        self.backdrop.refresh()
        self.cells.refresh()
        self.overlay.refresh()
