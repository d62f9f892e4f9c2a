"""The layers that the plugin adds. They are known by role, so the user may rename or delete any of them."""

from typing import Any

from napari import Viewer
from napari.layers import Layer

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
    "features",
    "marks",
    "lasso",
)


class Shelf:
    def __init__(self, viewer: Viewer) -> None:
        self.viewer = viewer
        self._layers: dict[str, Layer] = {}

    def get(self, role: str) -> Any:
        """The layer in this role, unless it was deleted."""
        layer = self._layers.get(role)
        return layer if layer is not None and layer in self.viewer.layers else None

    def holds(self, layer: Layer) -> bool:
        return any(layer is own for own in self._layers.values())

    def put(self, role: str, layer: Layer) -> Any:
        """Add the layer in place of the role's last one. The user's active layer and tool stay active."""
        layers = self.viewer.layers
        active = layers.selection.active
        self.drop(role)
        self._layers[role] = layer
        above = [layers.index(own) for name in ROLES[ROLES.index(role) + 1 :] if (own := self.get(name))]
        layers.insert(min(above, default=len(layers)), layer)
        if active is not None and active in layers:
            layers.selection.active = active
        return layer

    def drop(self, *roles: str) -> None:
        for role in roles:
            layer = self.get(role)
            self._layers.pop(role, None)
            if layer is not None:
                self.viewer.layers.remove(layer)

    def show(self, visible: bool, *roles: str) -> None:
        for layer in filter(None, map(self.get, roles)):
            if layer.visible != visible:
                layer.visible = visible
