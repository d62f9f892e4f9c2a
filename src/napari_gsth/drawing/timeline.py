"""Whatever is drawn against time: rasters, series, bands of colour and the user's intervals."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba, to_rgba_array
from matplotlib.figure import Figure

from ..result import LoopSummary, Result
from .canvas import FONT_SIZE, INK, PAGE_WIDTH, Box, group_colour, literal, new_figure, panel
from .keys import draw_colour_bar
from .phase import phase_colours

LEFT, WIDTH, BOTTOM = 1.35, 7.85, 0.5
"""Inches. All time axes of a page line up."""
BAND_HEIGHT = 0.19
EMPTY = "#f2f4f7"
# About the pixels that a raster takes on the page.
MOST_COLUMNS, MOST_ROWS = 760, 160
MOST_INTERVAL_NAMES = 8
RASTER_RANGE = (-1.0, 3.0)
# A longer wait for the next frame is drawn as a pause, in a tint that no activity has.
PAUSE_FRAMES, PAUSE_COLOUR = 4.5, "#dcebfa"

Bands = dict[str, np.ndarray]
"""An RGBA colour for every frame of the recording, under the band's name."""


def time_scale(result: Result) -> tuple[float, str]:
    """The length of a frame, and the unit that it is given in."""
    if (clock := result.clock) is None:
        return 1.0, "frames"
    rate, seconds = clock.frame_rate, np.ptp(clock.times)
    length, unit = (3600, "h") if seconds > 6 * 3600 else (60, "min") if seconds > 1800 else (1, "s")
    return 1 / (rate * length), unit


def time_label(result: Result) -> str:
    return f"Time ({time_scale(result)[1]})"


def time_of(result: Result) -> np.ndarray:
    """Where each frame begins on a time axis: on the recording's own clock, where it has one."""
    if (clock := result.clock) is None:
        return np.arange(result.summary.n_frames, dtype=float)
    return clock.times * (clock.frame_rate * time_scale(result)[0])


def span_time(axes: Axes, result: Result, frames: range | None = None) -> None:
    """Make the x axis that of time, over these frames or all."""
    times = time_of(result)[frames or slice(None)]
    axes.set(xlabel=time_label(result), xlim=(times[0], times[-1] + time_scale(result)[0]))


def time_panel(figure: Figure, result: Result, height: float, y_label: str = "", raised: float = 0) -> Axes:
    """Axes that span the recording: along a figure's foot, or `raised` above another."""
    axes = panel(figure, (LEFT, BOTTOM + raised, WIDTH, height), y_label=y_label)
    span_time(axes, result)
    if raised:
        axes.set_xlabel("")
        axes.tick_params(labelbottom=False)
    return axes


def upper_row(foot: float, count: int) -> tuple[Figure, list[Box]]:
    """A figure with `foot` inches for time panels, and the places of `count` panels above them."""
    pitch, bottom = (PAGE_WIDTH - 0.1) / count, BOTTOM + foot + 0.65
    height = min(pitch - 0.5, 2.8)
    return new_figure(bottom + height + 0.3), [
        (0.7 + pitch * n, bottom, pitch - 0.75, height) for n in range(count)
    ]


def interval_bands(result: Result) -> Bands:
    """A band for each name of an interval."""
    notes = result.annotations
    names = notes.interval_names[:MOST_INTERVAL_NAMES]
    colours = to_rgba_array([EMPTY, "#475467"])
    # The space keeps an interval apart from a band of the same name.
    return {f" {name}": colours[notes.frames_of([name], len(result.frames)).astype(int)] for name in names}


def loop_bands(result: Result, loop: LoopSummary, frames: range) -> Bands:
    """The loop's phase while it runs, and ticks at the frames of its cycle, for an axis over `frames`."""
    colours = phase_colours(result.frames[loop.phase_column].to_numpy(float))
    colours[colours[:, 3] == 0] = to_rgba(EMPTY)
    cycle = np.tile(to_rgba(EMPTY), (len(colours), 1))
    # A tick is as wide as a column of the picture, or it would be averaged away.
    reach = np.arange(-(-len(frames) // MOST_COLUMNS))
    cycle[np.minimum(result.cycle(loop)[:, None] + reach, len(colours) - 1)] = to_rgba(INK)
    return {
        loop.title if loop.significant else f"{loop.id}: {loop.verdict}": colours,
        "Its cycle": cycle,
    }


def draw_bands(axes: Axes, result: Result, bands: Bands, frames: range | None = None) -> None:
    """Named bands of colour, stacked on top of a time panel."""
    step = BAND_HEIGHT * axes.figure.dpi / axes.bbox.height
    limits = axes.get_xlim(), axes.get_ylim()
    for row, (name, colours) in enumerate(bands.items()):
        shown = (np.nan_to_num(in_time(result, colours, frames))[None] * 255).astype(np.uint8)
        low = 1 + step * (row + 0.2)
        place = {"extent": (0, 1, low, low + 0.8 * step), "transform": axes.transAxes, "clip_on": False}
        axes.imshow(shown, aspect="auto", interpolation="none", **place)  # type: ignore[arg-type]
        where = {"ha": "right", "va": "center", "transform": axes.transAxes}
        axes.text(-0.008, low + 0.4 * step, literal(name, 18), where, size=FONT_SIZE - 1, color=INK)
    axes.set(xlim=limits[0], ylim=limits[1])


def draw_strip(figure: Figure, result: Result, bands: Bands) -> None:
    """Bands alone, along a figure's foot."""
    axes = time_panel(figure, result, 0.02)
    axes.set_yticks([])
    draw_bands(axes, result, bands)


def draw_series(axes: Axes, result: Result, series: Mapping[str, np.ndarray]) -> None:
    """Named values of every frame. A long series is drawn as its range, so that no spike is lost."""
    for number, (name, values) in enumerate(series.items()):
        times, starts, paused = _columns(time_of(result), time_scale(result)[0], 2 * MOST_COLUMNS)
        ranges = np.column_stack([extreme.reduceat(values, starts) for extreme in (np.fmin, np.fmax)])
        ranges = np.where(paused[:, None], np.nan, ranges).ravel()
        axes.plot(times.repeat(2), ranges, color=group_colour(number), linewidth=0.8, label=literal(name))
    if len(series) > 1:
        axes.legend(loc="upper right", ncols=len(series), fontsize=FONT_SIZE - 1, edgecolor="none")


def draw_phase(axes: Axes, result: Result, loop: LoopSummary) -> None:
    """A dot for each frame on the loop. The phase grows downwards, as it does among the rows of a raster."""
    phase = result.frames[loop.phase_column].to_numpy(float) % (2 * np.pi)
    shown = np.random.default_rng(0).permutation(len(phase))[: 10 * MOST_COLUMNS]
    times, colours = time_of(result)[shown], phase_colours(phase[shown])
    axes.scatter(times, phase[shown] / (2 * np.pi), 5, colours, linewidths=0, rasterized=True)
    span_time(axes, result)
    axes.set(ylabel="Phase (turns)", ylim=(1, 0), yticks=[0, 0.5, 1])


def draw_raster(
    axes: Axes, result: Result, cells: np.ndarray, order: str, bands: Bands, frames: range | None = None
) -> None:
    """The activity of these rows of `result.cells`, from top to bottom, beneath these bands."""
    shown = spread_rows(cells)
    thinned = "" if len(shown) == len(cells) else f"\n({len(shown)} shown, evenly spread)"
    span_time(axes, result, frames)
    axes.set_ylabel(f"{result.summary.nodes.capitalize()}, by {literal(order)}{thinned}")
    axes.locator_params("y", integer=True, min_n_ticks=1)
    activity = in_time(result, np.nan_to_num(result.traces.take(shown, axis=1)), frames)
    activity = (activity - np.nanmean(activity, 0)) / np.nanstd(activity, 0).clip(1e-12)
    extent = (*axes.get_xlim(), len(cells) + 0.5, 0.5)
    image = axes.imshow(activity.T, "gray_r", aspect="auto", interpolation="none", extent=extent)
    image.set(clim=RASTER_RANGE, cmap=image.cmap.with_extremes(bad=PAUSE_COLOUR))
    draw_colour_bar(axes.inset_axes((1.02, 0.1, 0.012, 0.8)), image, "ΔF/F (SD)").set_ticks(range(-1, 4))
    draw_bands(axes, result, bands, frames)


def spread_rows(cells: np.ndarray) -> np.ndarray:
    """As many of these cells as a picture has rows, evenly spread."""
    return cells[np.linspace(0, len(cells) - 1, min(len(cells), MOST_ROWS)).astype(int)]


def in_time(result: Result, values: np.ndarray, frames: range | None = None) -> np.ndarray:
    """A row of values for each frame, as means over even steps of time, for a picture. NaN in pauses."""
    rows = slice(frames.start, frames.stop) if frames else slice(None)
    _, starts, paused = _columns(time_of(result)[rows], time_scale(result)[0], MOST_COLUMNS)
    counts = np.diff(starts, append=len(values[rows])).clip(1)
    return np.add.reduceat(values[rows], starts, dtype=float) / np.where(paused, np.nan, counts)[:, None]


def _columns(times: np.ndarray, step: float, most: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Even steps of time: when each begins, its first frame, and whether it lies in a pause."""
    edges = np.linspace(times[0], times[-1] + step, min(round((times[-1] - times[0]) / step) + 1, most) + 1)
    starts = np.searchsorted(times, edges[:-1] - step / 2).clip(max=len(times) - 1)
    resumed = np.diff(times, prepend=times[0])[starts] > PAUSE_FRAMES * step
    return edges[:-1], starts, resumed & (times[starts] >= edges[1:] - step / 2)
