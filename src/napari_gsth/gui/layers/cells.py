"""The cells as a layer that napari's own tools can edit, with their graph and marks."""

from collections.abc import Iterator
from colorsys import hsv_to_rgb
from typing import Any

import numpy as np
from napari.layers import Labels, Points, Vectors
from napari.utils import CyclicLabelColormap
from qtpy.QtCore import QObject

from ...imaging.labels import rows_of
from ..controls import delayed
from ..seen import Seen
from ..spacing import disc_width
from ..travel import segments
from ..workbench import Workbench
from .backdrop import Backdrop
from .shelf import ON_TOP, Shelf, fixed, set_points, set_vectors

# napari sends no event for an undone stroke, only a redraw. The pixels are compared once redraws pause.
SETTLE_MS = 150
# Labels below this fit 16 bits, which napari draws without compiling, with room to paint more.
_SMALL_LABEL = 50_000
_GRAPH_COLOUR = "#56b4e9"
_OUTLINE_HUES = 34
# Steps of this share of the colour circle keep cells with close numbers far apart in hue.
_GOLDEN_SECTION = 0.618


class CellLayers(QObject):
    def __init__(self, bench: Workbench, shelf: Shelf, backdrop: Backdrop) -> None:
        super().__init__(bench)
        self._bench, self._shelf, self._backdrop, self._seen = bench, shelf, backdrop, Seen()
        self._layer: Labels | None = None
        self._known = np.empty(0)
        """The pixels as the session last had them."""
        self.width = 1.0
        """About how wide a cell is, which sets the size of what is drawn on the cells."""
        self._soon = delayed(self, SETTLE_MS, self._hand_over_edits)
        bench.about_to_read.connect(self._hand_over_edits)

    def redraw(self) -> Iterator[None]:
        session, geometry = self._bench.session, self._backdrop.geometry
        cells = session.outputs.cells
        if geometry is None or cells is None:
            self._shelf.drop("marks", "graph", "cells")
            self._layer, self._seen = None, Seen()
            return
        if self._seen.changed("geometry", geometry):
            self._shelf.drop("marks", "graph", "cells")
            yield
        if self._seen.changed("cells", geometry, cells):
            self.width = disc_width(cells.positions)
            self.show_cells()
            yield
        if self._seen.changed("graph", geometry, session.outputs.graph):
            self._show_graph()
            yield
        if self._seen.changed(
            "marks", geometry, cells, session.annotations.rejected, self._bench.selection.cell
        ):
            self._show_marks()
            yield

    def show_cells(self) -> Any:
        """The Cells layer, made again if it was deleted. One that is up to date keeps its undo history."""
        session, geometry = self._bench.session, self._backdrop.geometry
        cells = session.outputs.cells
        assert cells is not None
        assert geometry is not None
        name, place = cells.kind.capitalize(), geometry.place(session.outputs.places.shape[1])
        if (labels := session.labels) is None:
            style = {"size": self.width, "face_color": "transparent", "border_color": "grey"}
            features = {"cell": cells.numbers} | ({"name": cells.names} if cells.names else {})
            points = Points(session.outputs.places, name=name, features=features, **style, **place)
            return self._shelf.put("cells", fixed(points))
        if self._shelf.get("cells") is not None and np.array_equal(labels, self._known):
            return self._layer
        pixels = labels.astype(np.uint16 if labels.max() < _SMALL_LABEL else np.int32)
        # Regions tile the tissue, so their outlines would hide it.
        outlined = cells.kind == "cells"
        layer = Labels(
            pixels, name=name, colormap=_bright_colours(), opacity=0.9 if outlined else 0.3, **place
        )
        layer.contour, layer.editable = int(outlined), session.has_movie
        # One click of the brush paints a cell of the usual size.
        layer.brush_size = max(round((np.count_nonzero(pixels) / len(cells.numbers)) ** (1 / pixels.ndim)), 1)
        for event in (layer.events.paint, layer.events.set_data):
            event.connect(self._soon)
        self._layer, self._known = layer, labels
        return self._shelf.put("cells", layer)

    def _hand_over_edits(self) -> None:
        if self._layer is not None and self._bench.session.has_movie:
            pixels = np.asarray(self._layer.data)
            if not np.array_equal(pixels, self._known):
                self._known = pixels.copy()
                self._bench.session.edit_labels(self._known)

    def _show_graph(self) -> None:
        outputs, geometry = self._bench.session.outputs, self._backdrop.geometry
        if outputs.graph is None or outputs.cells is None or geometry is None:
            self._shelf.drop("graph")
            return
        rows = rows_of(outputs.cells.numbers, outputs.graph)
        lines = segments(outputs.places, rows[(rows >= 0).all(axis=1)])
        if (layer := self._shelf.get("graph")) is None:
            look = {"name": "Cell graph", "vector_style": "line", "visible": False}
            layer = self._shelf.put("graph", Vectors(lines[:0], **look, **geometry.place(lines.shape[2])))
        set_vectors(layer, lines, _GRAPH_COLOUR, self.width / 16)
        self._shelf.show(self._bench.session.result is None, "graph")

    def _show_marks(self) -> None:
        """A cross on each rejected cell, and a ring round the one that was clicked."""
        cells, geometry = self._bench.session.outputs.cells, self._backdrop.geometry
        assert cells is not None
        assert geometry is not None
        rejected = np.flatnonzero(np.isin(cells.numbers, self._bench.session.annotations.rejected))
        picked = np.flatnonzero(cells.numbers == self._bench.selection.cell)
        places = self._bench.session.outputs.places[np.r_[rejected, picked]]
        self._shelf.show(len(places) > 0, "marks")
        if not len(places):
            return
        if (layer := self._shelf.get("marks")) is None:
            look = {"name": "Picked and rejected", "blending": ON_TOP, "border_width": 0.08}
            layer = self._shelf.put("marks", fixed(Points(places, **look, **geometry.place(places.shape[1]))))
        counts = [len(rejected), len(picked)]
        symbols, sizes = np.repeat(["x", "disc"], counts).tolist(), np.repeat([0.8, 1.7], counts) * self.width
        faces = np.repeat([[1, 0.2, 0.2, 1], [0, 0, 0, 0]], counts, axis=0)
        borders = np.repeat([[0, 0, 0, 1.0], [1, 1, 1, 1]], counts, axis=0)
        set_points(layer, places, symbols, sizes, faces, borders)


def _bright_colours() -> CyclicLabelColormap:
    """Many of napari's own are too dark to be seen as thin outlines on a movie."""
    hues = np.arange(_OUTLINE_HUES) * _GOLDEN_SECTION % 1
    return CyclicLabelColormap(colors=[(0, 0, 0, 0), *((*hsv_to_rgb(hue, 0.65, 1), 1) for hue in hues)])
