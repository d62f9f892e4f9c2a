"""Loads the libraries of a run while the user is still choosing a movie."""

from concurrent.futures import Future
from importlib import import_module

from qtpy.QtCore import QObject, QTimer

from . import garbage
from .layers.shelf import Shelf
from .workbench import Workbench

LOOK_EVERY_MS = 200


class WarmUp(QObject):
    """The first run is then quicker, and the garbage collector can skip them. It gives way to real work."""

    def __init__(self, bench: Workbench, shelf: Shelf) -> None:
        super().__init__(bench)
        self._bench, self._shelf = bench, shelf
        self._loading: Future[object] | None = None
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._look)
        self._timer.start(LOOK_EVERY_MS)
        bench.closing.connect(self._timer.stop)

    @property
    def busy(self) -> bool:
        return self._timer.isActive()

    def _look(self) -> None:
        bench = self._bench
        if bench.worker.busy or any(map(self._shelf.holds, bench.viewer.layers)):
            self._timer.stop()
        elif self._loading is None:
            self._loading = bench.worker.prepare(_load)
        elif self._loading.done():
            self._timer.stop()
            garbage.freeze(bench.viewer)


def _load() -> None:
    from numba.core.registry import cpu_target

    cpu_target.target_context.refresh()  # as numba does before its first kernel
    import_module("phate")
