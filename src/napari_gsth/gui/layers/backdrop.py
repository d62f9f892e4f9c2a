"""The movie under the cells, its place in the world, and the link between its slider and the selection."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from napari.layers import Image
from qtpy.QtCore import QObject, Signal

from ...io.movies.movie import Movie
from ..colourings.colours import Legend, number_text
from ..seen import Seen
from ..sources import is_movie, layer_pixels
from ..workbench import Workbench
from .geometry import Geometry
from .painted import PaintedMovie, disc_image, display_range
from .shelf import ROLES, Shelf

_PLACE_EVENTS = ("scale", "translate", "units", "rotate", "affine")
_LOOK = ("contrast_limits", "gamma", "colormap")


class Backdrop(QObject):
    moved = Signal()
    """The movie's layer was given another scale or place."""

    def __init__(self, bench: Workbench, shelf: Shelf) -> None:
        super().__init__(bench)
        self._bench, self._shelf, self._seen = bench, shelf, Seen()
        self.geometry: Geometry | None = None
        self.anchor: Image | None = None
        """The layer that shows the recording, and that the others follow."""
        bench.viewer.dims.events.point.connect(self._follow_slider)
        bench.selection.frame_changed.connect(self._move_slider)

    def redraw(self) -> Iterator[None]:
        session = self._bench.session
        outputs = session.outputs
        stand_in = (None, None) if session.has_movie else (outputs.cells, outputs.traces)
        replaced = self._seen.changed("old movie", outputs.recording, *stand_in) and self._shelf.get("movie")
        if self._seen.changed("source", session.opened) or replaced:
            self._shelf.retire_all()
            self._anchor_on(None)
        yield from self._shelf.remove_retired()
        if outputs.recording is None:
            return
        lost = self._seen.changed("result", session.result) and self.anchor not in self._bench.viewer.layers
        if self._seen.changed("movie", outputs.recording, *stand_in) or lost:
            self._show_recording()
            yield
        if self._seen.changed("scale bar", self.geometry, outputs.pixel_width is None):
            bar = self._bench.viewer.canvas.overlays.scale_bar
            bar.visible, bar.position = outputs.pixel_width is not None, "bottom_left"
            bar.box = False  # it would hide the cells in that corner
            yield
        if self._seen.changed("steady", self.geometry, outputs.motion):
            self._show_steady()
            yield
        if self._seen.changed("mean", self.geometry, outputs.cells and outputs.cells.mean_image):
            self._show_mean()
            yield

    def legends(self) -> list[Legend]:
        """The key to the discs of a table, whose brightness stands for a number."""
        if (layer := self.anchor) is None or not (layer.visible and isinstance(layer.data, PaintedMovie)):
            return []
        colours = layer.colormap.map(np.linspace(0, 1, 256) ** layer.gamma)
        return [Legend("bar", "dF/F", colours, tuple(map(number_text, layer.contrast_limits)))]

    def box_in_view(self) -> tuple[int, int, int, int]:
        """The top, left, bottom and right of what the canvas shows of the movie, in its pixels."""
        assert self.anchor is not None
        viewer, camera = self._bench.viewer, self._bench.viewer.scene.camera
        half = np.array(viewer.canvas.size) / (2 * camera.zoom)
        corners = [(*viewer.dims.point[:-2], *(camera.center[-2:] + side * half)) for side in (-1, 1)]
        pixels = np.sort([self.anchor.world_to_data(corner)[-2:] for corner in corners], axis=0)
        inside = np.ceil(pixels).clip(0, self.anchor.data.shape[-2:])
        top, left, bottom, right = inside.astype(int).ravel().tolist()
        return top, left, bottom, right

    def _show_recording(self) -> None:
        session = self._bench.session
        recording, source = session.outputs.recording, session.source
        assert recording is not None
        assert source is not None
        if not isinstance(recording, Movie):
            self._show_stand_in()
            return
        geometry, layer = Geometry.of_recording(recording, recording.data.ndim), source.layer
        if layer is not None:
            # A file may have axes of length 1 that its layer lacks, or planes where its layer is flat.
            sizes, roles = recording.data.array.shape, recording.data.roles
            if len(roles) != layer_pixels(layer).ndim:
                roles = tuple(role for role, size in zip(roles, sizes, strict=True) if size > 1)
            axes = [roles.index(axis) for axis in "TZYX" if axis in roles]
            plain = recording.data.shape == tuple(layer_pixels(layer).shape) and axes == sorted(axes)
            if plain and layer in self._bench.viewer.layers:
                if layer is not self.anchor:
                    self._uncover(layer)
                self._anchor_on(layer)
                return
            if len(roles) == layer_pixels(layer).ndim:
                geometry = Geometry.of_layer(layer, axes, recording.data.frames[0])
            layer.visible = False
        name = source.name if layer is None else f"{source.name} (as analysed)"
        frames = len(recording.data)
        limits = display_range(np.array([recording.data[frame] for frame in (0, frames // 2, frames - 1)]))
        self._add_movie(recording.data, name, limits, geometry.place(geometry.ndim))

    def _uncover(self, layer: Image) -> None:
        """Cells must not seem to lie on another movie. Channels that add to this one may stay."""
        layers = self._bench.viewer.layers
        layer.visible = True
        for other in list(layers)[layers.index(layer) + 1 :]:
            if is_movie(other) and other.blending != "additive":
                other.visible = False

    def _show_stand_in(self) -> None:
        """Without a movie: the mean image in every frame, or else each cell's trace in a disc."""
        session = self._bench.session
        outputs, name = session.outputs, session.source.name if session.source else ""
        cells, recording = outputs.cells, outputs.recording
        assert recording is not None
        if cells is None:
            return
        geometry = Geometry.of_recording(recording, 3 if cells.labels is None else cells.labels.ndim + 1)
        place = geometry.place(geometry.ndim)
        if cells.labels is not None:
            image = np.zeros(cells.labels.shape, np.uint8) if cells.mean_image is None else cells.mean_image
            still = np.broadcast_to(image, (outputs.n_frames, *image.shape))
            self._add_movie(still, f"{name} (mean image)", display_range(image), place)
        elif outputs.traces is not None:
            discs, origin, step = disc_image(cells.positions)
            place = geometry.place(3, np.array([0, *origin]), np.array([1, step, step]))
            limits = 0, max(display_range(outputs.traces)[1], 1e-6)
            self._add_movie(PaintedMovie(outputs.traces, discs), f"{name} (dF/F)", limits, place, geometry)

    def _add_movie(
        self,
        data: Any,
        name: str,
        limits: tuple[float, float],
        place: dict[str, Any],
        geometry: Geometry | None = None,
    ) -> None:
        frame, self.geometry = self._bench.selection.frame, None
        self._shelf.drop(*reversed(ROLES))  # they may be in other units, which napari warns of
        layer = self._shelf.put("movie", Image(data, name=name, contrast_limits=limits, rgb=False, **place))
        self._anchor_on(layer, geometry)
        self._bench.selection.go_to(frame)
        self._move_slider(self._bench.selection.frame)
        self._bench.viewer.reset_view()

    def _anchor_on(self, layer: Image | None, geometry: Geometry | None = None) -> None:
        if layer is self.anchor and self.geometry is not None:
            return
        followers = dict.fromkeys(_PLACE_EVENTS, self._follow_anchor)
        followers |= dict.fromkeys(_LOOK, self._follow_look)
        for name, follow in followers.items():
            if self.anchor is not None:
                getattr(self.anchor.events, name).disconnect(follow)
            if layer is not None and geometry is None:
                getattr(layer.events, name).connect(follow)
        self.anchor = layer
        self.geometry = geometry or (None if layer is None else _geometry_of(layer))
        self._follow_slider()

    def _follow_anchor(self, event: Any) -> None:
        assert self.anchor is not None
        self.geometry = _geometry_of(self.anchor)
        self.moved.emit()

    def _show_steady(self) -> None:
        movie, geometry = self._bench.session.outputs.steady_movie, self.geometry
        self._shelf.drop("steady")
        if geometry and movie is not None:
            look = {name: getattr(self.anchor, name) for name in _LOOK}
            place = geometry.place(geometry.ndim)
            self._shelf.put("steady", Image(movie, name="Steady movie", rgb=False, **look, **place))

    def _follow_look(self, event: Any) -> None:
        """The steady movie covers the recording's layer, whose controls would seem to do nothing."""
        if (steady := self._shelf.get("steady")) is not None:
            setattr(steady, event.type, getattr(self.anchor, event.type))

    def _show_mean(self) -> None:
        session = self._bench.session
        image = session.outputs.cells.mean_image if session.outputs.cells else None
        if not self.geometry or image is None or not session.has_movie:
            self._shelf.drop("mean")
        else:
            options = {"contrast_limits": display_range(image), **self.geometry.place(image.ndim)}
            self._shelf.put("mean", Image(image, name="Mean image", rgb=False, visible=False, **options))

    def _follow_slider(self) -> None:
        dims = self._bench.viewer.dims
        if self.geometry is not None and len(dims.point) >= self.geometry.ndim:
            self._bench.selection.go_to(self.geometry.frame_at(dims))

    def _move_slider(self, frame: int) -> None:
        dims, geometry = self._bench.viewer.dims, self.geometry
        if geometry is None or dims.ndim < geometry.ndim:
            return
        # Another layer may be longer than the movie; its slider must not be pulled back.
        if np.clip(round(geometry.frame_at(dims)), 0, self._bench.session.outputs.n_frames - 1) != frame:
            geometry.show_frame(dims, frame)


def _geometry_of(layer: Image) -> Geometry:
    return Geometry.of_layer(layer, list(range(layer.ndim)), 0)
