"""Events on the tissue and in time, the centres of loops, and the plain facts of transients."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

from ..errors import InputError
from ..result import LoopSummary, Result
from .canvas import FAINT, FONT_SIZE, GROUP_COLOURS, MUTED, group_colour, new_figure, panel
from .keys import colour_by
from .timeline import BAND_HEIGHT, EMPTY, MOST_COLUMNS, Bands, draw_strip, interval_bands, time_of, upper_row
from .tissue import BACKGROUND, draw_tissue

KIND_COLOURS = {"wave": "#e69f00", "patch": "#56b4e9", "burst": "#cc79a7"}
# With the twelve colours, these tell 60 ensembles apart.
MARKERS = "osD^v"
MOST_ARROWS = 200
# More marks than this are saved as pixels.
MOST_MARKS = 500


def events_figure(result: Result) -> Figure:
    """Where events start, the largest by its onsets, and a lane of each kind."""
    bands = event_bands(result) | interval_bands(result)
    foot = 0.1 + BAND_HEIGHT * len(bands)
    if result.toolbox["events"]["origin_x"].isna().all():
        figure = new_figure(foot + 0.6)
    else:
        figure, boxes = upper_row(foot - 0.1, 2)
        draw_origins(panel(figure, boxes[0], title="Where events start"), result)
        draw_event(panel(figure, boxes[1]), result)
    draw_strip(figure, result, bands)
    return figure


def event_bands(result: Result) -> Bands:
    """A band for each kind of event that there is."""
    return {
        kind.capitalize(): _band(result, events["start_frame"], events["stop_frame"], KIND_COLOURS[kind])
        for kind, events in _events(result).groupby("kind")
    }


def event_onsets(result: Result, event: int) -> pd.DataFrame:
    """The row of `event_cells` for each of the result's cells. NaN for those that take no part."""
    members = result.toolbox["event_cells"]
    members = members[members["event"] == event]
    return members.set_index("label").reindex(result.cells["label"])


def onset_delays(onsets: pd.DataFrame) -> tuple[str, pd.Series]:
    """A title with the unit, and how long after the first cell each one joins."""
    unit, times = ("s", onsets["onset_s"]) if "onset_s" in onsets else ("frames", onsets["onset_frame"])
    return f"Onset ({unit})", (times - times.min()).astype(float)


def draw_event(axes: Axes, result: Result, event: int | None = None) -> None:
    """One event, by default the largest: its cells coloured by onset, its origin and its direction."""
    events = _events(result).set_index("event")
    if events.empty or not (event is None or (isinstance(event, int | np.integer) and event in events.index)):
        known = "It has none." if events.empty else f"They are numbered from 1 to {len(events)}."
        raise InputError(f"The result has no event {event or 1!r}. {known}")
    number = events["n_cells"].idxmax() if event is None else event
    title, delays = onset_delays(event_onsets(result, number))
    colours = colour_by(axes, delays, title, "plasma")
    colours[delays.isna()] = to_rgba(FAINT, 0.15)
    draw_tissue(axes, result, colours)
    _draw_starts(axes, result, events.loc[[number]], "white", 0.3, marker="*", markersize=14)
    if not axes.get_title():
        axes.set_title(f"Event {number}: a {events['kind'][number]}", size=FONT_SIZE + 1, y=1.0)


def draw_origins(axes: Axes, result: Result) -> None:
    """Each wave's origin and direction, and the middle of each patch and burst."""
    draw_tissue(axes, result, np.tile(to_rgba(FAINT, 0.15), (len(result.cells), 1)))
    placed = _events(result).dropna(subset="origin_x")
    for kind, events in placed.groupby("kind"):
        _draw_starts(axes, result, events, KIND_COLOURS[kind], 0.15, marker="o", markersize=6, label=kind)
    if len(placed):
        axes.legend(
            loc="upper left", bbox_to_anchor=(1, 1), fontsize=FONT_SIZE - 1, frameon=False, handletextpad=0
        )


def draw_centres(axes: Axes, result: Result, loop: LoopSummary) -> None:
    """Each centre of the loop, with the cycle of the cell graph round it, on a picture of the tissue."""
    pixel, places = result.summary.pixel_size_um or 1, result.cells.set_index("label")[["x", "y"]]
    for number, centre in enumerate(loop.centres, 1):
        labels = (
            result.toolbox["centre_cycles"].groupby(["loop", "centre"]).get_group((loop.id, number))["label"]
        )
        x, y = places.loc[[*labels, labels.iloc[0]]].to_numpy().T * pixel
        for colour, width in ((BACKGROUND, 4), ("white", 2)):
            axes.plot(x, y, color=colour, linewidth=width, zorder=3)
        axes.plot(
            centre.x * pixel, centre.y * pixel, "*w", markersize=12, markeredgecolor=BACKGROUND, zorder=3
        )


def ensemble_marker(number: int) -> str:
    """With `group_colour`, a mark that no other ensemble has."""
    return MARKERS[number // len(GROUP_COLOURS) % len(MARKERS)]


def ensemble_bands(result: Result) -> Bands:
    """A band for each ensemble, marked when it fires."""
    times = result.toolbox.get("ensemble_times", pd.DataFrame(columns=["ensemble", "frame"]))
    return {
        f"Ensemble {number}": _band(result, rows["frame"], rows["frame"] + 1, group_colour(number))
        for number, rows in times.groupby("ensemble")
    }


def ensemble_members(result: Result) -> pd.DataFrame:
    """The `label`, `ensemble` and `weight` of each membership, the strongest first."""
    if "ensemble_cells" in result.toolbox:
        return result.toolbox["ensemble_cells"].sort_values("weight", ascending=False)
    # In a result of format 1, a cell has at most one ensemble, and no weight.
    members = result.cells.reindex(columns=["label", "ensemble"]).query("ensemble >= 0")
    return members.astype(int).assign(weight=1.0)


def draw_ensembles(axes: Axes, result: Result) -> None:
    """Each ensemble's cells in its colour and mark. A cell that is in several has one mark within another."""
    draw_tissue(axes, result, np.tile(to_rgba(FAINT, 0.15), (len(result.cells), 1)))
    cells, members = result.cells.set_index("label"), ensemble_members(result)
    depth = members.groupby("label").cumcount().to_numpy()
    area = np.clip(9000 / len(cells), 4, 70) / (1 + 2 * depth**2)
    for layer in range(depth.max(initial=-1) + 1):
        for number, rows in members[depth == layer].groupby("ensemble"):
            x, y = cells.loc[rows["label"], ["x", "y"]].to_numpy().T * (result.summary.pixel_size_um or 1)
            look: dict[str, Any] = {
                "color": group_colour(number),
                "mew": 0,
                "rasterized": len(x) > MOST_MARKS,
            }
            size, label = np.sqrt(area[depth == layer][0]), None if layer else str(number)
            axes.plot(x, y, ensemble_marker(number), markersize=size, label=label, **look)
    if len(members):
        key = {"fontsize": FONT_SIZE - 1, "frameon": False, "handletextpad": 0, "columnspacing": 0.5}
        axes.legend(
            loc="upper left",
            bbox_to_anchor=(1, 1),
            ncols=members["ensemble"].max() // len(GROUP_COLOURS) + 1,
            **key,
        )


def transients_figure(result: Result) -> Figure:
    """Each cell's rate and size of transients, and correlation against distance."""
    figure, placed = new_figure(2.9), len(result.toolbox["correlation_by_distance"]) > 1
    draw_transients(panel(figure, (0.8, 0.5, 3.8, 2.1), title="Transients"), result)
    if placed:
        draw_correlation(panel(figure, (5.7, 0.5, 3.8, 2.1), title="Correlation: mean and SD"), result)
    return figure


def draw_transients(axes: Axes, result: Result) -> None:
    """A dot for each cell that has transients: their rate and median size."""
    _require(result, "transients")
    cells, per_minute = result.cells, "transients_per_min" in result.cells
    rate = cells["transients_per_min"] if per_minute else 1000 * cells["transients_per_frame"]
    look: dict[str, Any] = {"ms": 4, "mew": 0, "alpha": 0.6, "rasterized": len(cells) > MOST_MARKS}
    axes.plot(rate, cells["transient_size"], "o", color=GROUP_COLOURS[0], **look)
    axes.set(xlabel=f"Transients {'a minute' if per_minute else 'in 1,000 frames'}", ylabel="Size (ΔF/F)")
    axes.set(xlim=(0, None), ylim=(0, None))


def draw_correlation(axes: Axes, result: Result) -> None:
    """The mean and standard deviation of the correlation of pairs of cells, against their distance."""
    curve = _require(result, "correlation_by_distance").astype(float)
    if curve.empty:
        raise InputError("No two cells with positions vary, so there is no correlation against distance.")
    distance, unit = (curve["distance_um"], "µm") if "distance_um" in curve else (curve["distance"], "px")
    mean, spread = curve["correlation"], curve["spread"]
    axes.axhline(0, color=MUTED, linewidth=0.6)
    axes.fill_between(distance, mean - spread, mean + spread, color=GROUP_COLOURS[0], alpha=0.15, linewidth=0)
    axes.plot(distance, mean, "o-", color=GROUP_COLOURS[0], markersize=3)
    axes.set(xlabel=f"Distance ({unit})", ylabel="Pearson's r", xlim=(0, None))


def _require(result: Result, table: str) -> pd.DataFrame:
    if table not in result.toolbox:
        raise InputError("The result has no transients. Run it again with toolbox.transients enabled.")
    return result.toolbox[table]


def _events(result: Result) -> pd.DataFrame:
    return result.toolbox.get("events", pd.DataFrame(columns=["event", "kind", "origin_x"]))


def _band(result: Result, starts: pd.Series, stops: pd.Series, colour: str) -> np.ndarray:
    """A mark is at least two columns of the picture wide, or it would be averaged away."""
    frames = len(time_of(result))
    stops = np.maximum(stops, starts + 2 * frames // MOST_COLUMNS).clip(upper=frames)
    marked = np.cumsum(np.bincount(starts, minlength=frames + 1) - np.bincount(stops, minlength=frames + 1))
    return np.array([to_rgba(EMPTY), to_rgba(colour)])[(marked[:-1] > 0).astype(int)]


def _draw_starts(
    axes: Axes, result: Result, events: pd.DataFrame, colour: str, length: float, **look: Any
) -> None:
    """Marks at the origins, and arrows whose `length` is a share of the picture."""
    pixel, limits = result.summary.pixel_size_um or 1, {"xlim": axes.get_xlim(), "ylim": axes.get_ylim()}
    x, y, direction = events[["origin_x", "origin_y", "direction"]].to_numpy(float).T
    axes.plot(x * pixel, y * pixel, color=colour, linestyle="", markeredgecolor=BACKGROUND, zorder=3, **look)
    shown = np.flatnonzero(np.isfinite(direction))[:MOST_ARROWS]
    steps = np.exp(1j * direction[shown]) * length * np.ptp(list(limits.values()), axis=1).max()
    if len(shown):
        arrows = x[shown] * pixel, y[shown] * pixel, steps.real, steps.imag
        style: dict[str, Any] = {
            "angles": "xy",
            "scale_units": "xy",
            "scale": 1,
            "units": "inches",
            "width": 0.025,
        }
        axes.quiver(*arrows, color=colour, edgecolor=BACKGROUND, linewidth=0.5, **style)
    axes.set(**limits)
