"""Keeps Python's garbage collector from going through the libraries again and again.

No thread runs during a full collection, which takes half a second once napari, numba and scipy are
loaded. napari asks for one whenever a layer is removed.
"""

import gc
from typing import Any
from weakref import WeakSet

from napari import Viewer
from napari.layers import Layer

_frozen_layers: WeakSet[Layer] = WeakSet()


def freeze(viewer: Viewer) -> None:
    """Leave all that exists now out of later collections.

    A frozen layer would never give its memory back, so the removal of one thaws everything.
    """
    gc.collect()
    gc.freeze()
    _frozen_layers.update(viewer.layers)
    viewer.layers.events.removing.connect(_thaw_for_layer)


def thaw() -> None:
    _frozen_layers.clear()
    gc.unfreeze()


def _thaw_for_layer(event: Any) -> None:
    if event.source[event.index] in _frozen_layers:
        thaw()
