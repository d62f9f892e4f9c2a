"""The choice of what to analyse: an Image layer, or a file or folder."""

from pathlib import Path
from typing import Any

from qtpy.QtCore import QTimer
from qtpy.QtWidgets import QSizePolicy, QWidget

from ...io.discovery import SUFFIXES
from .. import dialogs
from ..controls import Choice, menu_button, row
from ..layers.shelf import Shelf
from ..sources import is_movie
from ..workbench import Workbench
from .logs import KINDS, add_logs

_KINDS = f"Movies and traces ({' '.join(f'*{suffix}' for suffix in SUFFIXES)});;All files (*)"


class Recording(QWidget):
    def __init__(self, bench: Workbench, shelf: Shelf) -> None:
        super().__init__()
        self._bench, self._shelf = bench, shelf
        self.choice = Choice(
            "The recording to analyse: any Image layer, or what you opened here.", self._choose
        )
        self.choice.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        ways = {
            "A movie or a table of traces…": lambda: self._open(
                dialogs.open_path(self, "Open a recording", _KINDS)
            ),
            "A folder of frames, Zarr or suite2p…": lambda: self._open(
                dialogs.open_folder(self, "Open a recording")
            ),
            "Stimuli or behaviour of this recording…": lambda: add_logs(
                bench, dialogs.open_path(self, "Stimuli or behaviour", KINDS)
            ),
            "A saved result…": lambda: self._open(dialogs.open_folder(self, "Open a result")),
        }
        self.open_button = menu_button(
            "Open", "Open a file with its frame rate and pixel size, or a result.", ways
        )
        row(self.choice, self.open_button, parent=self)
        events = bench.viewer.layers.events
        events.inserted.connect(self._on_new_layer)
        events.removed.connect(self.refresh)
        events.renamed.connect(self.refresh)
        bench.session.changed.connect(self.refresh)

    def adopt_open_movie(self) -> None:
        """Start with the active movie, or else the topmost."""
        movies, active = self._movies(), self._bench.viewer.layers.selection.active
        if movies:
            self._bench.open_layer(active if active in movies else movies[-1])
        else:
            self._bench.message.say("Drop a movie on this dock, or try File > Open Sample > napari-gsth.")
        self.refresh()

    def take_active_movie(self) -> bool:
        """Turn to the active layer, if it is a movie. False if the user stays with another recording."""
        active = self._bench.viewer.layers.selection.active
        if active not in self._movies():
            return True
        self._turn_to(active)
        return self._is_open(active)

    def refresh(self) -> None:
        source, movies = self._bench.session.source, self._movies()
        layer = source.layer if source else None
        opened = {} if layer in movies else {None: source.name if source else "Open a movie to begin"}
        self.choice.offer(opened | {movie: movie.name for movie in movies})
        self.choice.key = layer

    def _movies(self) -> list[Any]:
        return [
            layer for layer in self._bench.viewer.layers if is_movie(layer) and not self._shelf.holds(layer)
        ]

    def _open(self, path: Path | None) -> None:
        if path is not None:
            self._bench.open(path)

    def _choose(self) -> None:
        self._turn_to(self.choice.key)

    def _is_open(self, layer: Any) -> bool:
        source = self._bench.session.source
        return source is not None and source.layer is layer

    def _turn_to(self, layer: Any) -> None:
        if layer in self._movies() and not self._is_open(layer):
            self._bench.open_layer(layer)

    def _on_new_layer(self, event: Any) -> None:
        """A new movie is taken up, unless that would end work in progress."""
        bench, layer = self._bench, event.value
        self.refresh()
        if layer not in self._movies():
            return
        others = [other for other in bench.viewer.layers if other is not layer]
        if bench.worker.busy or bench.session.unsaved or (bench.session.result is not None and others):
            if not bench.worker.busy:
                bench.message.say(f"To analyse {layer.name}, choose it in the list above.")
            return
        # napari is still announcing this layer, and others must not be added or removed meanwhile.
        QTimer.singleShot(0, lambda: self._turn_to(layer))
