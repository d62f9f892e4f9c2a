"""A click on the movie picks the cell under it."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from napari.layers import Points

from ..controls import CLICK_PX
from ..workbench import Workbench
from .shelf import Shelf


class Picking:
    def __init__(self, bench: Workbench, shelf: Shelf, finish_drawing: Callable[[], None]) -> None:
        self._bench, self._shelf, self._finish_drawing = bench, shelf, finish_drawing
        bench.viewer.mouse_drag_callbacks.append(self._on_press)

    def _on_press(self, viewer: Any, event: Any) -> Iterator[None]:
        start = np.array(event.pos)
        active = viewer.layers.selection.active
        if event.button != 1 or (active is not None and not (active.mode == "pan_zoom" and active.mouse_pan)):
            return
        yield
        while event.type == "mouse_move":
            yield
        if np.abs(event.pos - start).max() <= CLICK_PX and self._bench.session.outputs.cells is not None:
            self._finish_drawing()
            self._bench.selection.choose_cell(self._cell_under(event))

    def _cell_under(self, event: Any) -> int | None:
        cells = self._bench.session.outputs.cells
        assert cells is not None
        for role in ("cells", "colours"):
            if (layer := self._shelf.get(role)) is not None and layer.visible:
                where = {"view_direction": event.view_direction, "dims_displayed": event.dims_displayed}
                value = layer.get_value(event.position, world=True, **where)
                if isinstance(layer, Points):
                    return None if value is None else int(cells.numbers[value])
                if not value:
                    return None
                return int(value if role == "cells" else cells.numbers[value - 1])
        return None
