"""Whatever is drawn against time: rasters, series, bands of colour and the user's intervals."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba, to_rgba_array
from matplotlib.figure import Figure

from ..result import LoopSummary, Result
from .canvas import (
    FAINT,
    FONT_SIZE,
    GROUP_COLOURS,
    INK,
    MUTED,
    PAGE_WIDTH,
    Box,
    group_colour,
    literal,
    new_figure,
    panel,
)
from .phase import phase_colours, phase_order

LEFT, WIDTH, BOTTOM = 1.35, 7.9, 0.5
"""Inches. All time axes of a page line up."""
BAND_HEIGHT = 0.19
EMPTY = "#f2f4f7"
# About the pixels that a raster takes on the page.
MOST_COLUMNS, MOST_ROWS = 760, 160
MOST_INTERVAL_NAMES = 8
RASTER_RANGE = (-1.0, 3.0)
# With more laps than this on the page, the order of cells within a lap cannot be seen.
MOST_LAPS_SEEN, CLOSE_UP_LAPS = 60, 10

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
    scale, unit = time_scale(result)
    frames = frames or range(result.summary.n_frames)
    axes = panel(figure, (LEFT, BOTTOM + raised, WIDTH, height), "" if raised else f"Time ({unit})", y_label)
    axes.set_xlim(frames.start * scale, frames.stop * scale)
    axes.tick_params(labelbottom=not raised)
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


def group_colours(numbers: np.ndarray) -> np.ndarray:
    """RGBA for each state or ensemble number."""
    palette = to_rgba_array([*GROUP_COLOURS, FAINT])
    return palette[np.where(numbers < 0, -1, numbers % len(GROUP_COLOURS))]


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


def series_figure(result: Result, series: Mapping[str, np.ndarray], y_label: str) -> Figure:
    """Series beneath the user's intervals."""
    bands = interval_bands(result)
    figure = new_figure(BOTTOM + 1.6 + BAND_HEIGHT * len(bands))
    axes = time_panel(figure, result, 1.5, y_label)
    draw_series(axes, result, series)
    draw_bands(axes, bands)
    return figure


def raster_figure(
    result: Result, cells: np.ndarray, order: str, bands: Bands, frames: range | None = None
) -> Figure:
    """A raster alone, beneath these bands and the user's intervals."""
    bands = bands | interval_bands(result)
    figure = new_figure(BOTTOM + 2.45 + BAND_HEIGHT * len(bands))
    draw_raster(figure, result, cells, order, bands, frames)
    return figure


def draw_raster(
    figure: Figure, result: Result, cells: np.ndarray, order: str, bands: Bands, frames: range | None = None
) -> Axes:
    """The activity of these rows of `result.cells`, from top to bottom, along a figure's foot."""
    frames = frames or range(result.summary.n_frames)
    shown = cells[np.linspace(0, len(cells) - 1, min(len(cells), MOST_ROWS)).astype(int)]
    thinned = "" if len(shown) == len(cells) else f"\n({len(shown)} shown, evenly spread)"
    axes = time_panel(figure, result, 2.3, frames=frames)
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
    return axes


def loop_raster(result: Result, loop: LoopSummary, frames: range | None = None) -> Figure:
    """The loop's cells in the order of their phase, beneath its phase and the frames of its cycle."""
    member = result.cells[loop.member_column].to_numpy(bool)
    cells = phase_order(result.cells[loop.phase_column].to_numpy(float), member)[: member.sum() or None]
    colours = phase_colours(result.frames[loop.phase_column].to_numpy(float))
    colours[colours[:, 3] == 0] = to_rgba(EMPTY)
    cycle = np.tile(to_rgba(EMPTY), (len(colours), 1))
    # A tick is as wide as a column of the picture, or it would be averaged away.
    reach = np.arange(-(-len(frames or colours) // MOST_COLUMNS))
    cycle[np.minimum(result.cycle(loop)[:, None] + reach, len(colours) - 1)] = to_rgba(INK)
    return raster_figure(result, cells, "phase", {f"Loop {loop.id}": colours, "Its cycle": cycle}, frames)


def close_up(result: Result, loop: LoopSummary) -> Figure | None:
    """A few laps from the middle of the loop's longest run, where the whole raster cannot show one."""
    if result.summary.n_frames <= MOST_LAPS_SEEN * loop.period_frames:
        return None
    start, stop = max(loop.runs, key=lambda run: run[1] - run[0])
    reach = round(CLOSE_UP_LAPS * loop.period_frames)
    first = max(start, (start + stop - reach) // 2)
    return loop_raster(result, loop, range(first, min(first + reach, result.summary.n_frames)))


def binned(values: np.ndarray) -> np.ndarray:
    """Means over runs of frames, no more than the page has room for."""
    starts = _bin_starts(len(values))
    return np.add.reduceat(values, starts) / np.diff(starts, append=len(values))[:, None].astype(np.float32)


def states_figure(result: Result, states: Sequence[int]) -> Figure:
    """A row for each of these states, marked while the tissue is in it."""
    bands, visited = interval_bands(result), result.frames["state"].to_numpy()
    height = BAND_HEIGHT * max(len(states), 3)
    figure = new_figure(BOTTOM + height + 0.1 + BAND_HEIGHT * len(bands))
    axes = time_panel(figure, result, height, "State")
    picture = np.repeat(group_colours(np.array(states))[:, None], min(len(visited), MOST_COLUMNS), axis=1)
    picture[..., 3] = np.sqrt(binned((visited[:, None] == states).astype(np.float32)).T)  # brief visits show
    axes.imshow(
        picture, aspect="auto", interpolation="none", extent=(*axes.get_xlim(), len(states) - 0.5, -0.5)
    )
    axes.set_yticks(range(len(states)), map(str, states))
    draw_bands(axes, bands)
    return figure


def _bin_starts(length: int) -> np.ndarray:
    return np.linspace(0, length, min(length, MOST_COLUMNS), endpoint=False).astype(int)
