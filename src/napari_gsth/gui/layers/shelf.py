"""The layers that the plugin adds. They are known by role, so the user may rename or delete any of them."""

import gc
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from napari import Viewer
from napari.layers import Layer, Points, Vectors
from qtpy.QtWidgets import QOpenGLWidget, QWidget

# From the bottom of the layer list to its top.
ROLES = (
    "movie",
    "steady",
    "mean",
    "lap",
    "cells",
    "colours",
    "graph",
    "edges",
    "arrows",
    "cycle",
    "headings",
    "signs",
    "features",
    "marks",
    "lasso",
)
ON_TOP = "translucent_no_depth"
"""The blending of marks that the cells of a volume would otherwise hide."""
# More lines than this are a haze that takes seconds to draw, so their layer waits for a click on its eye.
MOST_VECTORS = 50_000
# napari collects garbage once for layers that go together, but the window waits for all of them.
REMOVED_TOGETHER = 2


class Shelf:
    def __init__(self, viewer: Viewer, window: QWidget) -> None:
        self.viewer = viewer
        self._layers: dict[str, Layer] = {}
        self._retired: list[Layer] = []
        self._swept = True
        self._window = window
        viewer.layers.events.removing.connect(self._take_canvas_context)

    def _take_canvas_context(self) -> None:
        """napari frees a layer's buffers in whatever OpenGL context is current. In Qt's own, it crashes."""
        if canvas := self._window.findChild(QOpenGLWidget):
            canvas.makeCurrent()

    def get(self, role: str) -> Any:
        """The layer in this role, unless it was deleted."""
        layer = self._layers.get(role)
        return layer if layer is not None and layer in self.viewer.layers else None

    def holds(self, layer: Layer) -> bool:
        return layer in (*self._layers.values(), *self._retired)

    def put(self, role: str, layer: Layer) -> Any:
        """Add the layer in place of the role's last one. The user's active layer and tool stay active."""
        layers = self.viewer.layers
        active = layers.selection.active
        self.drop(role)
        self._layers[role] = layer
        above = [layers.index(own) for name in ROLES[ROLES.index(role) + 1 :] if (own := self.get(name))]
        place = min(above, default=len(layers))
        if active in layers:
            # napari makes the new layer the active one, and would swap the controls there and back.
            with layers.selection.events.blocker_all():
                layers.insert(place, layer)
                layers.selection.active = active
        else:
            layers.insert(place, layer)
        return layer

    def drop(self, *roles: str) -> None:
        self._remove([self._layers.pop(role) for role in roles if role in self._layers])

    def retire_all(self) -> None:
        """Take every layer's role from it. `remove_retired` then removes them, from the top down."""
        self._swept = False
        self._retired += [self._layers.pop(role) for role in reversed(ROLES) if role in self._layers]

    def remove_retired(self) -> Iterator[None]:
        if self._retired and not self._swept:
            # In a turn of its own, as the garbage of a whole sitting would be added to the first removal.
            self._swept = True
            gc.collect()
            yield
        while self._retired:
            self._remove(self._retired[:REMOVED_TOGETHER])
            del self._retired[:REMOVED_TOGETHER]
            yield

    def _remove(self, layers: list[Layer]) -> None:
        if layers := [layer for layer in layers if layer in self.viewer.layers]:
            with self.viewer.layers.batched_update():
                for layer in layers:
                    self.viewer.layers.remove(layer)

    def show(self, visible: bool, *roles: str) -> None:
        for layer in filter(None, map(self.get, roles)):
            wanted = visible and (not isinstance(layer, Vectors) or 0 < len(layer.data) <= MOST_VECTORS)
            if layer.visible != wanted:
                layer.visible = wanted


def fixed(layer: Layer) -> Layer:
    """The layer, which napari's tools then cannot change."""
    layer.editable = False
    return layer


def set_points(
    layer: Points, places: np.ndarray, symbols: Sequence[str], sizes: np.ndarray, faces: Any, borders: Any
) -> None:
    with layer.events.set_data.blocker():
        layer.data = places
        if len(places):
            layer.symbol, layer.size, layer.face_color, layer.border_color = symbols, sizes, faces, borders
        layer.selected_data = set()
    layer.refresh(thumbnail=False, extent=False)


def set_vectors(layer: Vectors, vectors: np.ndarray, colours: Any, width: float) -> None:
    """Much quicker than a new layer.

    It is drawn once, at the end. Between the steps, napari would look up the old vectors' colours.
    """
    with layer.events.set_data.blocker(), layer.events.edge_color.blocker():
        layer.data = vectors
        if layer.edge_width != width:
            layer.edge_width = width
        if len(vectors):
            layer.edge_color = colours
    layer.refresh(thumbnail=False, extent=False)  # new data has renewed both
