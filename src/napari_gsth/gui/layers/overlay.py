"""The selection drawn on the cells: their colours, the lines and signs on them, and a loop's average lap."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from napari.layers import Image, Labels, Points, Vectors
from napari.utils import CyclicLabelColormap

from ...imaging.labels import rows_of
from ...pipeline.extraction import Cells
from ..colourings.cells import ways_to_colour
from ..colourings.colours import WHITE, Colouring, Legend, Signs, scaled
from ..seen import Seen
from ..travel import average_lap
from ..workbench import Workbench
from .backdrop import Backdrop
from .cells import CellLayers
from .painted import PaintedMovie, column_image, disc_image, display_range
from .shelf import ON_TOP, Shelf, fixed, set_points, set_vectors

# napari's colour maps for labels hold this many colours. More cells are drawn as points.
MAX_LABEL_COLOURS = 2**16 - 1
# The name and the style of each layer of a colouring's strokes.
STROKES = {
    "edges": ("Path of activity", "line"),
    "arrows": ("Direction of travel", "triangle"),
    "cycle": ("Cycle round the centre", "line"),
    "headings": ("Direction of events", "arrow"),
}
_LAP_COLOURS = "inferno"
_FEATURES = Legend(
    "swatches",
    "Cubical features",
    np.array([[1, 0.85, 0.2, 1], [0.3, 0.9, 1, 1], [1, 0.4, 0.8, 1]]),
    ("H0", "H1", "H2"),
)


class Overlay:
    def __init__(self, bench: Workbench, shelf: Shelf, backdrop: Backdrop, cells: CellLayers) -> None:
        self._bench, self._shelf, self._backdrop, self._cells = bench, shelf, backdrop, cells
        self._seen = Seen()
        self._written = ""
        self.colouring: Colouring | None = None
        self.title = ""
        """What the colours show, with any caution."""
        bench.player.changed.connect(self._follow_player)
        bench.selection.frame_changed.connect(self._follow_frame)

    def choose_colours(self) -> None:
        """Set `colouring` and `title`, which the legend needs before the layers are drawn."""
        session, selection = self._bench.session, self._bench.selection
        if self._seen.changed("recording", session.opened):
            self._write_caption("")
        way = ways_to_colour(session, selection).get(selection.colour_by)
        shown = session.outputs.cells, session.result, session.annotations.groups
        if self._seen.changed("colouring", *shown, selection.loop, selection.colour_by, selection.frames):
            self.colouring = way.colouring() if way else None
        self.title = way.title if way else ""
        if way and session.outputs.cells and not session.outputs.cells.placed:
            self.title += ", on a grid: the cells have no positions"

    @property
    def caption(self) -> str:
        playing = self.title and self._bench.player.playing == "lap"
        return f"{self.title}: the average lap" if playing else self.title

    @property
    def in_view(self) -> Colouring | None:
        """The cells' colouring, or the colours of the average lap while that plays."""
        if self._bench.player.playing != "lap" or (lap := self._shelf.get("lap")) is None:
            return self.colouring
        return scaled("Mean rise (dF/F)", np.array(lap.contrast_limits, float), _LAP_COLOURS)

    def legends(self) -> list[Legend]:
        """The keys to what the layers show now."""
        shown = {
            role for role in ("colours", "lap", "features") if (one := self._shelf.get(role)) and one.visible
        }
        legends = [colouring.legend] if (colouring := self.in_view) and shown - {"features"} else []
        return [*legends, _FEATURES] if "features" in shown else legends

    def redraw(self) -> Iterator[None]:
        session, loop, geometry = self._bench.session, self._bench.selection.loop, self._backdrop.geometry
        cells, result = session.outputs.cells, session.result
        if self._seen.changed("place", geometry, cells is None):
            self._shelf.drop("features", "signs", *STROKES, "colours", "lap")
            yield
        if geometry is None or cells is None:
            self._name_layers()
            return
        if self._seen.changed("cells", geometry, cells) and (layer := self._shelf.get("colours")):
            self._renew(layer)
            yield
        strokes = {role: partial(self._show_strokes, role) for role in STROKES}
        for role, show in ({"colours": self._show_colours} | strokes | {"signs": self._show_signs}).items():
            if self._seen.changed(role, geometry, cells, result, self.colouring):
                show()
                yield
        if self._seen.changed("lap", geometry, cells, result, loop):
            self._shelf.drop("lap")
        if self._seen.changed("features", geometry, cells, result):
            self._shelf.show(result is None, "graph")
            self._show_features()
        self._name_layers()

    def _show_colours(self) -> None:
        """Layers are emptied and hidden rather than removed, as napari takes long to make them anew."""
        layer, colouring = self._shelf.get("colours"), self.colouring
        if self._seen.changed("coloured", colouring is not None, self._shelf.get("cells")):
            editing = (cells := self._shelf.get("cells")) is not None and cells.mode != "pan_zoom"
            self._shelf.show(colouring is None or editing, "cells")
        if layer is None and colouring is not None:
            layer = self._shelf.put("colours", self._colour_layer())
        if layer is not None:
            _recolour(layer, np.zeros((1, 4)) if colouring is None else colouring.rgba)
            self._shelf.show(colouring is not None, "colours")
            self._describe_cells(layer)
        self._name_layers()  # any caution appears with the colours

    def _colour_layer(self) -> Labels | Points:
        cells, places = self._bench.session.outputs.cells, self._bench.session.outputs.places
        assert cells is not None
        options = {"name": "Colours", **self._place(places.shape[1])}
        if (ranks := _ranks(cells)) is None:
            return fixed(Points(places, size=self._cells.width, border_width=0, **options))
        return fixed(Labels(ranks, opacity=0.85 if cells.kind == "cells" else 0.7, **options))

    def _renew(self, layer: Labels | Points) -> None:
        """Give the layer of colours the present cells."""
        cells = self._bench.session.outputs.cells
        assert cells is not None
        if isinstance(layer, Labels) and (ranks := _ranks(cells)) is not None:
            layer.visible = False  # its colours are still those of the old cells
            layer.data, layer.editable = ranks, False
        else:
            self._shelf.drop("colours")

    def _describe_cells(self, layer: Labels | Points) -> None:
        """What napari's status bar says of the cell under the mouse."""
        session, loop = self._bench.session, self._bench.selection.loop
        assert session.outputs.cells is not None
        numbers = session.outputs.cells.numbers
        features = {"cell": numbers}
        if isinstance(layer, Labels):
            features["index"] = np.arange(len(numbers)) + 1
        if session.result is not None and loop is not None:
            table = session.result.cells.set_index("label").reindex(numbers)
            features["phase (degrees)"] = np.degrees(table[loop.phase_column].to_numpy(float)).round()
            features["participation"] = table[loop.participation_column].to_numpy(float).round(2)
        layer.features = features

    def _show_strokes(self, role: str) -> None:
        layer, strokes = self._shelf.get(role), self.colouring and self.colouring.strokes.get(role)
        if strokes and len(strokes.vectors):
            if layer is None:
                name, style = STROKES[role]
                look = {"name": name, "vector_style": style, "opacity": 0.9, "blending": ON_TOP}
                place = self._place(strokes.vectors.shape[2])
                layer = self._shelf.put(role, Vectors(strokes.vectors[:0], visible=False, **look, **place))
            set_vectors(layer, strokes.vectors, strokes.colours, strokes.width * self._cells.width)
        elif layer is not None and len(layer.data):
            set_vectors(layer, layer.data[:0], WHITE, layer.edge_width)
        self._shelf.show(True, role)

    def _show_signs(self) -> None:
        none = Signs(np.empty((0, 2)), WHITE, [], np.empty(0))
        signs, layer = (self.colouring and self.colouring.signs) or none, self._shelf.get("signs")
        if layer is None and len(signs.places):
            look = {"name": "Signs on the cells", "blending": ON_TOP, "border_width": 0.06}
            layer = self._shelf.put("signs", fixed(Points(signs.places, **look, **self._place(2))))
        if layer is not None:
            set_points(
                layer, signs.places, signs.symbols, signs.sizes * self._cells.width, signs.colours, "black"
            )
            self._shelf.show(len(signs.places) > 0, "signs")

    def _name_layers(self) -> None:
        title, layer = self.title, self._shelf.get("colours")
        if layer is not None and self._seen.changed("name", layer, title):
            layer.name = title or "Colours"
        self._write_caption(self.caption)

    def _write_caption(self, text: str) -> None:
        """Write in the corner of the canvas."""
        if text != self._written:
            caption = self._bench.viewer.canvas.overlays.text
            self._written = caption.text = text
            # At the right, napari would cut off a text that has grown.
            caption.visible, caption.position = bool(text), "top_left"
            caption.box = False  # it would hide the cells in that corner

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
                "colormap": _LAP_COLOURS,
                "contrast_limits": (0, max(display_range(values)[1], 1e-6)),
                "rgb": False,
                "opacity": 0.85,  # the anatomy shows through while the cells rest
            }
            name = f"Average lap of {session.loop_title(loop)}"
            self._shelf.put("lap", Image(PaintedMovie(values, columns), name=name, **look, **place))
        return frames

    def _follow_player(self) -> None:
        """The average lap takes the place of the colours while it plays."""
        lap = self._bench.player.playing == "lap"
        self._shelf.show(lap, "lap")
        self._shelf.show(not lap and self.colouring is not None, "colours", "edges")
        self._name_layers()
        self._follow_frame()

    def _follow_frame(self) -> None:
        """While an event plays, each cell takes its colour at its onset."""
        colouring, layer = self.colouring, self._shelf.get("colours")
        if colouring is not None and colouring.onsets is not None and layer is not None:
            bench = self._bench
            frame = bench.selection.frame if bench.player.playing else bench.session.outputs.n_frames
            if self._seen.changed("reached", colouring, int((colouring.onsets <= frame).sum())):
                _recolour(layer, colouring.at(frame))

    def _show_features(self) -> None:
        """Where the toolbox's cubical features are born, in each frame."""
        result, geometry = self._bench.session.result, self._backdrop.geometry
        self._shelf.drop("features")
        table = None if result is None else result.toolbox.get("cubical_features")
        if table is None or geometry is None or table.empty:
            return
        points = table[["frame", *[f"birth_{axis}" for axis in "zyx"[1 - geometry.ndim :]]]].to_numpy(float)
        colours = _FEATURES.colours[table["dimension"].to_numpy(int)]
        style = {
            "size": self._cells.width / 2,
            "symbol": "diamond",
            "face_color": colours,
            "border_width": 0,
            "blending": ON_TOP,
        }
        features = table[["dimension", "birth", "death"]]
        self._shelf.put(
            "features",
            Points(points, name=_FEATURES.title, features=features, **style, **self._place(geometry.ndim)),
        )

    def _place(self, ndim: int, origin: Any = 0, step: Any = 1) -> dict[str, Any]:
        assert self._backdrop.geometry is not None
        return self._backdrop.geometry.place(ndim, origin, step)


def _ranks(cells: Cells) -> np.ndarray | None:
    """The cells numbered 1, 2, 3..., where a Labels layer can colour them."""
    if cells.labels is None or len(cells.numbers) >= MAX_LABEL_COLOURS:
        return None
    return (column_image(cells.labels, cells.numbers) + 1).astype(np.uint16)


def _recolour(layer: Labels | Points, rgba: np.ndarray) -> None:
    if isinstance(layer, Labels):
        layer.colormap = CyclicLabelColormap(colors=np.vstack([np.zeros(4), rgba]))
    else:
        layer.face_color = rgba
