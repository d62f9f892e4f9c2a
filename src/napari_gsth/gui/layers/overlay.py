"""The selection drawn on the cells: their colours, the path of a loop's activity, and its average lap."""

from typing import Any

import numpy as np
from napari.layers import Image, Labels, Points, Vectors
from napari.utils import CyclicLabelColormap

from ...imaging.labels import rows_of
from ..colourings import CELL_COLOURS, Colouring, cell_colouring, loop_title
from ..selection import Seen
from ..travel import arrows, average_lap, flow_edges, segments
from ..workbench import Workbench
from .backdrop import Backdrop
from .cells import CellLayers
from .painted import PaintedMovie, column_image, disc_image, disc_width, display_range
from .shelf import ON_TOP, Shelf

# napari's colour maps for labels hold this many colours. More cells are drawn as points.
MAX_LABEL_COLOURS = 2**16 - 1


class Overlay:
    def __init__(self, bench: Workbench, shelf: Shelf, backdrop: Backdrop, cells: CellLayers) -> None:
        self._bench, self._shelf, self._backdrop, self._cells = bench, shelf, backdrop, cells
        self._seen = Seen()
        self._width, self._caption, self._playing = 1.0, "", False
        self.colouring: Colouring | None = None

    def refresh(self) -> None:
        session, selection, geometry = self._bench.session, self._bench.selection, self._backdrop.geometry
        cells = session.outputs.cells
        if self._seen.changed("cells", geometry, cells):
            self._shelf.drop("features", "arrows", "edges", "colours", "lap")
            self._width = disc_width(cells.positions) if cells else 1.0
        if geometry is None or cells is None:
            self.colouring = None
            self._name_layers()
            return
        shown = geometry, cells, session.result, selection.loop
        chosen = selection.colour_by, selection.frames, session.annotations.groups
        if self._seen.changed("colours", *shown, *chosen):
            self.colouring = cell_colouring(session, selection)
            self._show_colours()
            self._show_travel()
        if self._seen.changed("lap", *shown):
            self._shelf.drop("lap")
        if self._seen.changed("features", geometry, cells, session.result):
            self._shelf.show(session.result is None, "graph")
            self._show_features()
        self._name_layers()

    @property
    def title(self) -> str:
        """What the colours show, with any caution."""
        session, selection = self._bench.session, self._bench.selection
        if self.colouring is None:
            return ""
        if selection.colour_by == "phase" and selection.loop is not None:
            return loop_title(session, selection.loop)
        stale = session.is_stale and selection.colour_by != "groups"
        return CELL_COLOURS[selection.colour_by][0] + " (out of date)" * stale

    def _show_colours(self) -> None:
        """Layers are emptied and hidden rather than removed, as napari takes long to make them anew."""
        layer, colouring = self._shelf.get("colours"), self.colouring
        if self._seen.changed("coloured", colouring is not None, self._shelf.get("cells")):
            editing = (cells := self._shelf.get("cells")) is not None and cells.mode != "pan_zoom"
            self._shelf.show(colouring is None or editing, "cells")
        if colouring is None:
            if layer is not None:
                _recolour(layer, np.zeros((1, 4)))
                layer.visible = False
            return
        layer = layer or self._shelf.put("colours", self._colour_layer())
        self._shelf.show(True, "colours")
        _recolour(layer, colouring.rgba)
        self._describe_cells(layer)

    def _colour_layer(self) -> Labels | Points:
        cells, places = self._bench.session.outputs.cells, self._cells.places
        assert cells is not None
        place = self._place(places.shape[1])
        layer: Labels | Points
        if cells.labels is None or len(cells.numbers) >= MAX_LABEL_COLOURS:
            layer = Points(places, size=self._width, border_width=0, **place)
        else:
            ranks = (column_image(cells.labels, cells.numbers) + 1).astype(np.uint16)
            layer = Labels(ranks, opacity=0.85 if cells.kind == "cells" else 0.7, **place)
        layer.editable = False
        return layer

    def _describe_cells(self, layer: Labels | Points) -> None:
        """What napari's status bar says of the cell under the mouse."""
        session, loop = self._bench.session, self._bench.selection.loop
        assert session.outputs.cells is not None
        numbers = session.outputs.cells.numbers
        features = {"cell": numbers} | (
            {"index": np.arange(len(numbers)) + 1} if isinstance(layer, Labels) else {}
        )
        if session.result is not None and loop is not None:
            table = session.result.cells.set_index("label").reindex(numbers)
            features["phase (degrees)"] = np.degrees(table[loop.phase_column].to_numpy(float)).round()
            features["participation"] = table[loop.participation_column].to_numpy(float).round(2)
        layer.features = features

    def _show_travel(self) -> None:
        session, selection = self._bench.session, self._bench.selection
        cells, result, loop = session.outputs.cells, session.result, selection.loop
        if selection.colour_by != "phase" or self.colouring is None or not (cells and result and loop):
            self._empty("edges", "arrows")
            return
        places = self._cells.places
        rows, strength = flow_edges(result, loop, cells.numbers)
        # Regions leave no gaps in which an edge of their own colour could be seen.
        colours = self.colouring.rgba[rows[:, 0]] if cells.kind == "cells" else np.array([1, 1, 1, 0.3])
        self._show_vectors("edges", segments(places, rows), colours, "line", 1 / 20)
        self._show_vectors("arrows", arrows(places, rows, strength), "white", "triangle", 0.32)

    def _show_vectors(self, role: str, vectors: np.ndarray, colours: Any, style: str, width: float) -> None:
        if not len(vectors):
            self._empty(role)
            return
        if (layer := self._shelf.get(role)) is None:
            options = {
                "vector_style": style,
                "edge_width": width * self._width,
                "opacity": 0.9,
                "blending": ON_TOP,
            }
            self._shelf.put(
                role, Vectors(vectors, edge_color=colours, **options, **self._place(vectors.shape[2]))
            )
            return
        self._shelf.show(True, role)
        with layer.events.set_data.blocker():  # so that it is drawn once, when it has its colours too
            layer.data = vectors
        layer.edge_color = colours

    def _empty(self, *roles: str) -> None:
        for layer in filter(None, map(self._shelf.get, roles)):
            layer.data, layer.visible = layer.data[:0], False

    def _name_layers(self) -> None:
        title = self.title
        names = {"colours": title or "Colours", "edges": "Path of activity", "arrows": "Direction of travel"}
        for role, name in names.items():
            layer = self._shelf.get(role)
            if layer is not None and self._seen.changed(f"name of {role}", layer, name):
                layer.name = name
        title += ": the average lap" * (self._playing and bool(title))
        if title != self._caption:
            caption = self._bench.viewer.canvas.overlays.text
            self._caption = caption.text = title
            caption.visible = bool(title)

    def show_average_lap(self) -> range:
        """Add the layer that plays the chosen loop's average lap, and return the frames that it covers."""
        session, loop = self._bench.session, self._bench.selection.loop
        cells, result = session.outputs.cells, session.result
        assert cells is not None
        assert result is not None
        assert loop is not None
        frames, values = average_lap(result, loop)
        if self._shelf.get("lap") is None:
            numbers = result.cells["label"].to_numpy()
            if cells.labels is None:
                discs, origin, step = disc_image(cells.positions)
                columns = np.append(rows_of(numbers, cells.numbers), -1)[discs]
                place = self._place(3, np.array([frames.start, *origin]), np.array([1, step, step]))
            else:
                columns = column_image(cells.labels, numbers)
                place = self._place(columns.ndim + 1, np.eye(columns.ndim + 1)[0] * frames.start)
            look = {
                "colormap": "inferno",
                "contrast_limits": (0, max(display_range(values)[1], 1e-6)),
                "rgb": False,
                "opacity": 0.85,  # the anatomy shows through while the cells rest
            }
            name = f"Average lap of {loop_title(session, loop)}"
            self._shelf.put("lap", Image(PaintedMovie(values, columns), name=name, **look, **place))
        return frames

    def set_playing(self, playing: bool) -> None:
        """The average lap takes the place of the colours while it plays."""
        self._playing = playing
        self._shelf.show(playing, "lap")
        self._shelf.show(not playing and self.colouring is not None, "colours", "edges")
        self._name_layers()

    def _show_features(self) -> None:
        """Where the toolbox's cubical features are born, in each frame."""
        result, geometry = self._bench.session.result, self._backdrop.geometry
        self._shelf.drop("features")
        table = None if result is None else result.toolbox.get("cubical_features")
        if table is None or geometry is None or table.empty:
            return
        points = table[["frame", *[f"birth_{axis}" for axis in "zyx"[1 - geometry.ndim :]]]].to_numpy(float)
        colours = np.array([[1, 0.85, 0.2, 1], [0.3, 0.9, 1, 1], [1, 0.4, 0.8, 1]])[
            table["dimension"].to_numpy(int)
        ]
        style = {
            "size": self._width / 2,
            "symbol": "diamond",
            "face_color": colours,
            "border_width": 0,
            "blending": ON_TOP,
        }
        features = table[["dimension", "birth", "death"]]
        self._shelf.put(
            "features",
            Points(points, name="Cubical features", features=features, **style, **self._place(geometry.ndim)),
        )

    def _place(self, ndim: int, origin: Any = 0, step: Any = 1) -> dict[str, Any]:
        assert self._backdrop.geometry is not None
        return self._backdrop.geometry.place(ndim, origin, step)


def _recolour(layer: Labels | Points, rgba: np.ndarray) -> None:
    if isinstance(layer, Labels):
        layer.colormap = CyclicLabelColormap(colors=np.vstack([np.zeros(4), rgba]))
    else:
        layer.face_color = rgba
