"""All the layers of a session, redrawn in order."""

from collections.abc import Iterator
from time import monotonic

from qtpy.QtCore import QObject, QTimer

from ..workbench import Workbench
from .backdrop import Backdrop
from .cells import CellLayers
from .overlay import Overlay
from .picking import Picking
from .shelf import Shelf

# napari takes some tenths of a second to add or remove a layer, and a result has up to a dozen.
# After this long at them, the window has its turn.
TURN_SECONDS = 0.03
# Long enough for the window to take clicks and to repaint.
PAUSE_MS = 10


class Scene(QObject):
    """Each part's `redraw` does what is outstanding and yields between layers. It may be left at a yield."""

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.shelf = Shelf(bench.viewer, bench.window)
        self.backdrop = Backdrop(bench, self.shelf)
        self.cells = CellLayers(bench, self.shelf, self.backdrop)
        self.overlay = Overlay(bench, self.shelf, self.backdrop, self.cells)
        self._picking = Picking(bench, self.shelf, self.finish)
        self._pause = QTimer(self)
        self._pause.setSingleShot(True)
        self._pause.timeout.connect(self._take_turn)
        self._deadline = 0.0
        bench.changed.connect(self._begin_turn)
        bench.closing.connect(self._pause.stop)
        self.backdrop.moved.connect(self._take_turn)

    @property
    def drawing(self) -> bool:
        """Whether the layers are still behind the session."""
        return self._pause.isActive()

    def go_on(self) -> None:
        """Draw for what is left of this turn, and leave the rest to later ones."""
        if self.drawing:
            return
        if monotonic() < self._deadline:
            self._draw()
        else:
            self._pause.start(PAUSE_MS)

    def _draw(self) -> None:
        """At least one step, so that the drawing ends however slow the machine is."""
        for _ in self._redraw():
            if monotonic() >= self._deadline:
                self._pause.start(PAUSE_MS)
                return

    def _begin_turn(self) -> None:
        self.overlay.choose_colours()
        self._deadline = monotonic() + TURN_SECONDS

    def _take_turn(self) -> None:
        self._begin_turn()
        self._draw()

    def finish(self) -> None:
        """Draw the rest at once, for an action that needs the layers."""
        self._pause.stop()
        for _ in self._redraw():
            pass

    def _redraw(self) -> Iterator[None]:
        for part in (self.backdrop, self.cells, self.overlay):
            yield from part.redraw()
