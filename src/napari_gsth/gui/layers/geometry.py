"""Where a recording's frames and pixels lie in napari's world."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from napari.components import Dims
from napari.layers import Image

from ...pipeline.sources import Recording, spacing


@dataclass(frozen=True, eq=False)
class Geometry:
    """Each field has an entry, or a row and a column, for each of the axes T[Z]YX."""

    scale: np.ndarray
    translate: np.ndarray
    units: tuple[Any, ...]
    axis_labels: tuple[str, ...]
    rotate: np.ndarray
    affine: np.ndarray

    @classmethod
    def of_recording(cls, recording: Recording, ndim: int) -> "Geometry":
        rate, length = recording.frame_rate, "um" if recording.pixel_size_um else "pixel"
        return cls(
            np.array([1 / (rate or 1), *spacing(recording, ndim - 1)]),
            np.zeros(ndim),
            ("s" if rate else "pixel", *[length] * (ndim - 1)),
            ("time", *"zyx"[1 - ndim :]),
            np.eye(ndim),
            np.eye(ndim + 1),
        )

    @classmethod
    def of_layer(cls, layer: Image, axes: list[int], first_frame: int) -> "Geometry":
        """The place of the layer's `axes`, which are its T[Z]YX."""
        scale, translate = np.array(layer.scale)[axes], np.array(layer.translate)[axes]
        translate[0] += first_frame * scale[0]
        return cls(
            scale,
            translate,
            tuple(layer.units[axis] for axis in axes),
            tuple(layer.axis_labels[axis] for axis in axes),
            np.array(layer.rotate)[np.ix_(axes, axes)],
            np.array(layer.affine.affine_matrix)[np.ix_([*axes, -1], [*axes, -1])],
        )

    @property
    def ndim(self) -> int:
        return len(self.scale)

    def place(self, ndim: int, origin: Any = 0, step: Any = 1) -> dict[str, Any]:
        """A layer's options for the last `ndim` axes, where its index i stands for origin + i * step."""
        first = self.ndim - ndim
        rotate = self.rotate[first:, first:]
        return {
            "scale": self.scale[first:] * step,
            "translate": self.translate[first:] + rotate @ (self.scale[first:] * origin),
            "units": self.units[first:],
            "axis_labels": self.axis_labels[first:],
            "rotate": rotate,
            "affine": self.affine[first:, first:],
        }

    def frame_at(self, dims: Dims) -> float:
        """The frame under the slider. Its step is not the frame where another layer has a finer scale."""
        start, step = self._clock(dims)
        return (dims.point[-self.ndim] - start) / step

    def show_frame(self, dims: Dims, frame: int) -> None:
        start, step = self._clock(dims)
        dims.set_point(dims.ndim - self.ndim, start + frame * step)

    def _clock(self, dims: Dims) -> tuple[float, float]:
        """The time of frame 0 and the time between frames, in the viewer's unit."""
        factor, stretch, shift = self._to_shown_unit(dims, -self.ndim), self.affine[0, 0], self.affine[0, -1]
        return factor * (stretch * self.translate[0] + shift), factor * stretch * self.scale[0]

    def pixel_width(self, dims: Dims) -> float:
        """Along x, in the viewer's unit."""
        return float(
            self._to_shown_unit(dims, -1) * abs(self.scale[-1]) * np.linalg.norm(self.affine[:-1, -2])
        )

    def _to_shown_unit(self, dims: Dims, axis: int) -> float:
        if dims.units is None or not dims.units[axis].is_compatible_with(self.units[axis]):
            return 1.0
        return float(1 / (1 * dims.units[axis]).to(self.units[axis]).magnitude)
