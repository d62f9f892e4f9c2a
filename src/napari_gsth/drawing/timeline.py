"""Whatever is drawn against time: rasters, series, bands of colour and the user's intervals."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure

from ..result import Result
from .canvas import (
    FONT_SIZE,
    INK,
    MUTED,
    PAGE_WIDTH,
    Box,
    group_colour,
    literal,
    new_figure,
    panel,
)

LEFT, WIDTH, BOTTOM = 1.35, 7.9, 0.5
"""Inches. All time axes of a page line up."""
BAND_HEIGHT = 0.19
EMPTY = "#f2f4f7"
# About the pixels that a raster takes on the page.
MOST_COLUMNS, MOST_ROWS = 760, 160
MOST_INTERVAL_NAMES = 8
RASTER_RANGE = (-1.0, 3.0)

Bands = dict[str, np.ndarray]
"""An RGBA colour for every frame of the recording, under the band's name."""


def time_scale(result: Result) -> tuple[float, str]:
    """The length of a frame, and the unit that it is given in."""
    rate = result.summary.frame_rate
    if rate is None:
        return 1.0, "frames"
    seconds = result.summary.n_frames / rate
    length, unit = (3600, "h") if seconds > 6 * 3600 else (60, "min") if seconds > 1800 else (1, "s")
    return 1 / (rate * length), unit


def time_panel(
    figure: Figure,
    result: Result,
    height: float,
    y_label: str = "",
    frames: range | None = None,
    raised: float = 0,
) -> Axes:
    """Axes that span `frames`, or the whole recording: along a figure's foot, or `raised` above another."""
    axes = panel(figure, (LEFT, BOTTOM + raised, WIDTH, height), y_label=y_label)
    span_time(axes, result, frames)
    if raised:
        axes.set_xlabel("")
        axes.tick_params(labelbottom=False)
    return axes


def span_time(axes: Axes, result: Result, frames: range | None = None) -> None:
    """Make the x axis that of time, over these frames or all."""
    scale, unit = time_scale(result)
    frames = frames or range(result.summary.n_frames)
    axes.set(xlabel=f"Time ({unit})", xlim=(frames.start * scale, frames.stop * scale))


def upper_row(foot: float, count: int) -> tuple[Figure, list[Box]]:
    """A figure with `foot` inches for time panels, and the places of `count` panels above them."""
    pitch, bottom = (PAGE_WIDTH - 0.1) / count, BOTTOM + foot + 0.65
    height = min(pitch - 0.5, 2.8)
    return new_figure(bottom + height + 0.3), [
        (0.7 + pitch * n, bottom, pitch - 0.75, height) for n in range(count)
    ]


def above_series(result: Result, columns: dict[str, str]) -> tuple[Figure, list[Box]]:
    """A figure with these columns of the frames stacked along its foot, and room for two panels above."""
    bands, height = interval_bands(result), 1.3
    figure, boxes = upper_row(height * len(columns) + BAND_HEIGHT * len(bands), 2)
    for row, (column, label) in enumerate(columns.items()):
        axes = time_panel(figure, result, height - 0.12, label, raised=row * height)
        draw_series(axes, result, {column: result.frames[column].to_numpy(float)})
    draw_bands(axes, bands)
    return figure, boxes


def interval_bands(result: Result) -> Bands:
    """A band for each name of an interval."""
    notes = result.annotations
    names = notes.interval_names[:MOST_INTERVAL_NAMES]
    colours = to_rgba_array([EMPTY, "#475467"])
    # The space keeps an interval apart from a band of the same name.
    return {f" {name}": colours[notes.frames_of([name], len(result.frames)).astype(int)] for name in names}


def draw_bands(axes: Axes, bands: Bands, frames: range | None = None) -> None:
    """Named bands of colour, stacked on top of a time panel."""
    step = BAND_HEIGHT * axes.figure.dpi / axes.bbox.height
    limits = axes.get_xlim(), axes.get_ylim()
    for row, (name, colours) in enumerate(bands.items()):
        shown = binned(colours if frames is None else colours[frames.start : frames.stop])
        low = 1 + step * (row + 0.2)
        axes.imshow(
            (shown[None] * 255).astype(np.uint8),
            extent=(0, 1, low, low + 0.8 * step),
            transform=axes.transAxes,
            aspect="auto",
            interpolation="none",
            clip_on=False,
        )
        where = {"ha": "right", "va": "center", "transform": axes.transAxes}
        axes.text(-0.008, low + 0.4 * step, literal(name, 18), where, size=FONT_SIZE - 1, color=INK)
    axes.set(xlim=limits[0], ylim=limits[1])


def draw_series(axes: Axes, result: Result, series: Mapping[str, np.ndarray]) -> None:
    """Named values of every frame. A long series is drawn as its range, so that no spike is lost."""
    for number, (name, values) in enumerate(series.items()):
        frames = np.arange(len(values))
        if len(values) > 2 * MOST_COLUMNS:
            starts = _bin_starts(len(values))
            ranges = [extreme.reduceat(values, starts) for extreme in (np.fmin, np.fmax)]
            frames, values = starts.repeat(2), np.column_stack(ranges).ravel()
        times = frames * time_scale(result)[0]
        axes.plot(times, values, color=group_colour(number), linewidth=0.8, label=literal(name))
    if len(series) > 1:
        axes.legend(loc="upper right", ncols=len(series), fontsize=FONT_SIZE - 1, edgecolor="none")


def draw_raster(
    axes: Axes, result: Result, cells: np.ndarray, order: str, bands: Bands, frames: range | None = None
) -> None:
    """The activity of these rows of `result.cells`, from top to bottom, beneath these bands."""
    frames = frames or range(result.summary.n_frames)
    shown = cells[np.linspace(0, len(cells) - 1, min(len(cells), MOST_ROWS)).astype(int)]
    thinned = "" if len(shown) == len(cells) else f"\n({len(shown)} shown, evenly spread)"
    span_time(axes, result, frames)
    axes.set_ylabel(f"{result.summary.nodes.capitalize()}, by {order}{thinned}")
    axes.yaxis.get_major_locator().set_params(integer=True, min_n_ticks=1)  # type: ignore[call-arg]
    activity = binned(np.nan_to_num(result.traces[frames.start : frames.stop].take(shown, axis=1))).T
    activity = (activity - activity.mean(1, keepdims=True)) / activity.std(1, keepdims=True).clip(1e-12)
    extent = (*axes.get_xlim(), len(cells) + 0.5, 0.5)
    low, high = RASTER_RANGE
    axes.imshow(activity, "gray_r", aspect="auto", interpolation="none", vmin=low, vmax=high, extent=extent)
    key = f"ΔF/F, z-scored\nwhite {low:g} SD, black {high:g} SD"
    axes.text(1.02, 0.5, key, transform=axes.transAxes, rotation=90, va="center", size=8, color=MUTED)
    draw_bands(axes, bands, frames)


def binned(values: np.ndarray) -> np.ndarray:
    """Means over runs of frames, no more than the page has room for."""
    starts = _bin_starts(len(values))
    return np.add.reduceat(values, starts) / np.diff(starts, append=len(values))[:, None].astype(np.float32)


def _bin_starts(length: int) -> np.ndarray:
    return np.linspace(0, length, min(length, MOST_COLUMNS), endpoint=False).astype(int)
