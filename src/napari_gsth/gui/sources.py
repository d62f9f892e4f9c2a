"""What is analysed: a file, an Image layer, or the traces of a saved result."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from napari.layers import Image, Layer

from ..errors import InputError
from ..io.movies.catalogue import open_stack
from ..io.movies.movie import Movie
from ..io.movies.stack import Stack, axis_letters
from ..io.movies.unchanged import holds_pixels_of
from ..io.refusals import reading
from ..io.results.folder import load_result
from ..pipeline import Pipeline
from ..pipeline.sources import n_frames
from ..result import Result


@dataclass(frozen=True, eq=False)
class Source:
    data: Any
    """Whatever a `Pipeline` takes."""
    name: str
    path: Path | None = None
    """The file that a saved result points back to."""
    layer: Image | None = None
    stated: dict[str, Any] = field(default_factory=dict)
    """Input settings that the layer or its file state. The user's own go before them."""
    note: str = ""
    covariates: tuple[Any, ...] = ()
    """Tables that came with a layer, or the covariates that a result keeps."""


def is_movie(layer: Layer) -> bool:
    return isinstance(layer, Image) and layer.ndim >= 3


def layer_pixels(layer: Layer) -> Any:
    """A layer's array at full resolution, still lazy if it was."""
    return layer.data[0] if layer.multiscale else layer.data


def file_source(path: Path) -> Source:
    path = path.absolute()
    return Source(path, path.name, path)


def layer_source(layer: Image) -> Source:
    """The layer's pixels, with the axes and calibration that it states, or else that its file does.

    Where they are still a file's, the file is analysed: napari's reader drops its planes and timestamps.
    """
    pixels = layer_pixels(layer)
    stack = _stack_behind(layer)
    stated: dict[str, Any] = {}
    if layer.source.path is not None and holds_pixels_of(file := Path(layer.source.path), pixels):
        own = _stated_by(layer, None) | ({"axes": None} if stack is None else {})
        return Source(file, layer.name, file, layer, {name: value for name, value in own.items() if value})
    if stack is not None:
        stated = {name: getattr(stack, name) for name in ("frame_rate", "pixel_size_um", "z_step_um")}
        axes = "".join(axis for axis, size in zip(stack.axes, stack.array.shape, strict=True) if size > 1)
        stated["axes"] = None if "Q" in axes else axes
    stated |= _stated_by(layer, stated.get("axes"))
    path = None if stack is None else Path(str(layer.source.path))
    known = {name: value for name, value in stated.items() if value is not None}
    return Source(
        pixels, layer.name, path, layer, known, covariates=tuple(layer.metadata.get("covariates", ()))
    )


def reopen(folder: Path) -> tuple[Result, Source, Pipeline]:
    """A saved result with its recording opened, or with its traces standing in where that cannot be."""
    result = load_result(folder)
    summary = result.summary
    path = None if summary.source is None else Path(summary.source)
    pipeline, note = Pipeline.resume(result), ""
    if pipeline.path is None or not _still_fits(pipeline, result):
        pipeline = Pipeline.from_traces(result)
        pipeline.run("input")
        stand_in = "the saved traces stand" if result.mean_image is None else "the mean image stands"
        note = f"{path or 'The recording'} is gone or has changed, so {stand_in} in for it."
    source = Source(pipeline.source, summary.name, path, note=note, covariates=pipeline.covariates)
    return result, source, pipeline


def _still_fits(pipeline: Pipeline, result: Result) -> bool:
    try:
        recording = pipeline.run("input")
    except InputError:
        return False
    if isinstance(recording, Movie) and recording.data.shape[1:] != getattr(result.labels, "shape", None):
        return False
    return n_frames(recording) == result.summary.n_frames


def _stack_behind(layer: Image) -> Stack | None:
    """The file that another reader made this layer from, if it still has the layer's shape."""
    if layer.source.path is None:
        return None
    path = Path(layer.source.path)
    try:
        with reading(path):
            stack = open_stack(path)
    except InputError:
        return None
    sizes = [[size for size in array.shape if size > 1] for array in (stack.array, layer_pixels(layer))]
    return stack if sizes[0] == sizes[1] else None


def _stated_by(layer: Image, file_axes: str | None) -> dict[str, Any]:
    """The axes that the layer's labels and units name, and the calibration in its scale."""
    times = [unit.is_compatible_with("s") for unit in layer.units]
    letters = [
        "T" if time else named for time, named in zip(times, axis_letters(layer.axis_labels), strict=True)
    ]
    if not {"Y", "X"} & set(letters) and letters[-2:] == ["Q", "Q"]:
        letters[-2:] = "YX"
    lengths = {}
    for axis, (unit, step) in enumerate(zip(layer.units, layer.scale, strict=True)):
        if unit.is_compatible_with("um"):
            letters[axis] = "Z" if letters[axis] == "Q" else letters[axis]
            lengths[letters[axis]] = float((abs(step) * unit).to("um").magnitude)
    if layer.rgb and file_axes is None and letters.count("Q") == 1 and "T" not in letters:
        letters[letters.index("Q")] = "T"
    stated: dict[str, Any] = {}
    if "Q" not in letters:
        stated["axes"] = "".join(letters) + ("S" if layer.rgb else "")
    if any(times):
        axis = times.index(True)
        stated["frame_rate"] = 1 / float((abs(layer.scale[axis]) * layer.units[axis]).to("s").magnitude)
    sizes = {"pixel_size_um": lengths.get("X"), "z_step_um": lengths.get("Z")}
    return stated | {name: size for name, size in sizes.items() if size}
