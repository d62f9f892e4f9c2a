"""The choice of the cells' colours, with their key."""

import math

from qtpy.QtGui import QColor
from qtpy.QtWidgets import QLabel, QSizePolicy, QWidget

from ...colourings.cells import ways_to_colour
from ...controls import Choice, Message, column, row
from ...layers.scene import Scene
from ...plots.legend import LegendView
from ...plots.style import Ink
from ...workbench import Workbench

# The room of the key. Forty short names fit into it.
WIDTH_PX, HEIGHT_PX = 300, 170


class ColourKey(QWidget):
    def __init__(self, bench: Workbench, scene: Scene) -> None:
        super().__init__()
        self._bench, self._scene = bench, scene
        self.colour_by = Choice(
            "What the colours of the cells show.", lambda: bench.selection.colour_cells(self.colour_by.key)
        )
        self.colour_by.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.legend, self.swatches, self.words = LegendView(), LegendView(), Message()
        column(
            row(QLabel("Colour by"), self.colour_by), self.swatches, row(self.legend, self.words), parent=self
        )
        self.hide()
        bench.changed.connect(self.refresh)
        bench.player.changed.connect(self.refresh)
        bench.selection.frame_changed.connect(self._turn_hand)

    def set_ink(self, ink: Ink) -> None:
        for view in (self.legend, self.swatches):
            view.text_colour = QColor(ink.text)
            view.update()

    def refresh(self) -> None:
        selection, colouring = self._bench.selection, self._scene.overlay.in_view
        ways = ways_to_colour(self._bench.session, selection)
        self.colour_by.offer({"": "Nothing"} | {key: way.name for key, way in ways.items()})
        self.colour_by.key = selection.colour_by
        self.setVisible(bool(ways))
        legend = colouring.legend if colouring else None
        # The button that stops the average lap must stay under the mouse.
        self.setMinimumHeight(self.height() if self._bench.player.playing == "lap" else 0)
        listed = legend is not None and legend.kind == "swatches"
        self.swatches.show_legend(legend if listed else None, WIDTH_PX, HEIGHT_PX)
        self.legend.show_legend(None if listed else legend, WIDTH_PX, HEIGHT_PX)
        title = "" if legend is None or listed else f"{legend.title}. "
        self.words.say((title + colouring.hint).strip() if colouring else "")
        self._turn_hand(selection.frame)

    def _turn_hand(self, frame: int) -> None:
        result, selection = self._bench.session.result, self._bench.selection
        self.legend.phase = math.nan
        if result and selection.loop and selection.colour_by == "phase":
            self.legend.phase = result.frames[selection.loop.phase_column].get(frame, math.nan)
        self.legend.update()
