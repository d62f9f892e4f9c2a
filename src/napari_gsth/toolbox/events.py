"""Events: waves, patches and bursts, as tables, scores and one sentence on the kind of activity."""

from __future__ import annotations

import numpy as np
import pandas as pd

from .. import drawing
from ..annotations import Interval
from ..dynamics.events import Event, find_events
from ..dynamics.transients import CLEAR, columns_of, evenly
from ..errors import InputError
from ..progress import one_blas_thread
from ..result import Result
from ..settings.events import EventSettings
from ..wording import duration
from .findings import Findings, Material, Part, Statement
from .transients import counted, onset_columns, rates, two_digits

PLURALS = {"wave": "waves", "patch": "patches", "burst": "bursts"}
LISTED = 10
# Rayleigh's statistic for p = 0.01, at either of two harmonics.
RAYLEIGH = 5.3


def run(material: Material, settings: EventSettings) -> Findings:
    with one_blas_thread():
        transients, places = material.transients, material.isotropic_positions
        events, window, faint = find_events(
            transients,
            material.stretches,
            material.graph.adjacency.sign(),
            places,
            window=settings.window_frames,
            rate=settings.false_discovery_rate,
            seed=material.seed,
        )
    table, members = _event_table(events, material), _member_table(events, material)
    inside = np.zeros(len(transients.cell), bool)
    for event in events:
        inside[event.transients] = True
    clear = transients.height >= CLEAR
    test = {
        "scale_frames": transients.scale,
        "window_frames": window,
        "faint_clusters": faint,
        "share_of_transients": inside[clear].sum() / max(clear.sum(), 1),
    }
    cells = len(material.graph)
    joined = np.bincount(transients.cell[inside], minlength=cells)
    scores = {
        "event_count": len(events),
        "wave_count": (table["kind"] == "wave").sum(),
        **rates("events", len(events), material),
        "event_size_cells": table["n_cells"].median(),
        "share_of_cells_in_events": np.mean(joined > 0),
        "share_of_transients_in_events": test["share_of_transients"],
        **{f"wave_{name}": table[name].median() for name in table if name.startswith("speed_")},
        "wave_speed_px_per_frame": table["speed"].median(),
    }
    turns = any(one.centres for one in material.loops)
    # A loop says more than its laps do, unless they travel in a way that it does not tell.
    are_laps = _are_laps(events, material)
    is_news = events and not turns and (not are_laps or scores["wave_count"] > len(events) / 2)
    strength = 1e-3 if are_laps else _variance_share(material, inside)
    words = sentence(table, cells, material.nodes, test["share_of_transients"], turns)
    return Findings(
        cell_columns={"events": joined},
        tables={"events": table, "event_cells": members, "event_test": pd.DataFrame([test])},
        scores={name: float(score) for name, score in scores.items() if np.isfinite(score)},
        statements=(Statement(words, strength),) if is_news else (),
    )


def describe(result: Result) -> Part:
    table, (test,) = result.toolbox["events"], result.toolbox["event_test"].itertuples()
    nodes, rate = result.summary.nodes, result.summary.frame_rate
    turns = any(one.centres for one in result.loops)
    words = sentence(table, result.summary.n_cells, nodes, test.share_of_transients, turns)
    return Part(
        "Events",
        words + (f" The table lists the {LISTED} largest." if len(table) > LISTED else ""),
        drawing.events_figure if len(table) else None,
        f"Onsets of transients were linked where neighbouring {nodes} (for bursts, any {nodes}) fired within "
        f"{duration(test.window_frames, rate)}. Clusters of onsets were tested by their mass against "
        f"{nodes} shifted in time, at a false discovery rate of "
        f"{result.settings.toolbox.events.false_discovery_rate:g}. Origins, speeds and directions come from "
        "a robust fit of a plane or circular front to each event's onsets.",
        table=worded(table.nlargest(LISTED, "n_cells").sort_index(), result) if len(table) else None,
    )


def event_intervals(
    result: Result, name: str | None = None, *, kind: str | None = None
) -> tuple[Interval, ...]:
    """Make a result's events into intervals, to annotate or select their frames.

    Parameters
    ----------
    result
        From `analyze` or `load_result`.
    name
        What to call the intervals. By default each is named by its kind.
    kind : {"wave", "patch", "burst"}, optional
        Take only the events of this kind.

    Returns
    -------
    tuple of Interval
        One for each event, from its first onset to its last. Empty where there are no events.

    Examples
    --------
    >>> waves = gsth.event_intervals(result, kind="wave")
    >>> gsth.Annotations(intervals=waves).interval_names
    ['wave']
    """
    if not isinstance(result, Result):
        raise InputError(f"Give a result of analyze or load_result, not {type(result).__name__}.")
    if kind not in (None, *PLURALS):
        raise InputError(f"There is no kind of event {kind!r}. Give wave, patch or burst.")
    if not isinstance(name, str | None):
        raise InputError(f"The intervals' name must be text, not {name!r}.")
    return tuple(
        Interval(name=name or event.kind, start=event.start_frame, stop=event.stop_frame, derived=True)
        for event in result.toolbox.get("events", pd.DataFrame()).itertuples()
        if kind in (None, event.kind)
    )


def sentence(events: pd.DataFrame, cells: int, nodes: str, share_of_transients: float, turns: bool) -> str:
    """The kind of activity, led by the kind that holds most cells. `turns` says that a loop has a centre."""
    if events.empty:
        return "No wave, patch or burst of firing stands out from chance."
    travels = events["kind"] == "wave"
    waves, still = events[travels], events[~travels]
    if waves["n_cells"].sum() <= still["n_cells"].sum():
        typical = "typically " if len(events) > 1 else ""
        size = f"{typical}{events['n_cells'].median():.0f} of the {cells} at once"
        text = f"{nodes} fired together in {_counts(events)}, {size}"
    else:
        text = (
            f"a turning wave was followed in {len(waves)} parts" if turns else _of_waves(waves, cells, nodes)
        )
        text += f", beside {counted(len(still), 'other event', 'other events')}" if len(still) else ""
    if share_of_transients < 0.5:
        text += f"; {min(1 - share_of_transients, 0.99):.0%} of the transients are part of no event"
    return f"{text[0].upper()}{text[1:]}."


def _counts(events: pd.DataFrame) -> str:
    """A kind is named if most events are of it. The line between patch and burst is not sharp."""
    kinds = events["kind"].value_counts()
    kind, count = kinds.index[0], kinds.iloc[0]
    if count < 0.75 * len(events):
        waves = kinds.get("wave", 0)
        return f"{len(events):,} events" + (f" ({waves:,} travelled)" if waves >= len(events) / 4 else "")
    others = f" and {counted(len(events) - count, 'other event', 'other events')}" if len(kinds) > 1 else ""
    return counted(count, kind, PLURALS[kind]) + others


def _of_waves(waves: pd.DataFrame, cells: int, nodes: str) -> str:
    headings, size = waves["direction"].dropna().to_numpy(float), waves["n_cells"].median()
    directed = len(headings) > len(waves) / 2
    reach = "the tissue" if size >= 0.6 * cells else f"about {size:.0f} of the {cells} {nodes}"
    course = (
        _course(headings) if directed else f", {'each ' if len(waves) > 1 else ''}outwards from its origin"
    )
    if not directed and len(headings) > len(waves) / 10:
        course = ", most of them outwards from their origin"
    return (
        f"{counted(len(waves), 'wave', 'waves')} {'crossed' if directed else 'spread through'} {reach} "
        f"at about {_speed(waves)}{course}"
    )


def _course(directions: np.ndarray) -> str:
    if len(directions) < 2:
        return ""
    turns = np.exp(1j * directions)
    along = np.cos(directions - np.angle(turns.sum()))
    if (along > np.cos(np.pi / 6)).all():
        return ", all in one direction"
    if np.mean(along > np.cos(np.pi / 6)) > 0.75:
        return ", most in one direction"
    if len(turns) > 4 and abs(np.mean(turns**2)) > 0.8:
        return ", both ways along one axis"
    gaps = np.diff(np.sort(directions), append=directions.min() + 2 * np.pi)
    return ", each in another direction" if gaps.min() > np.pi / 12 else ", in different directions"


def _speed(events: pd.DataFrame) -> str:
    """The median speed, in the best unit that is known."""
    units = {"speed_um_per_s": "µm/s", "speed_px_per_s": "pixels/s", "speed_um_per_frame": "µm a frame"}
    column, unit = next((entry for entry in units.items() if entry[0] in events), ("speed", "pixels a frame"))
    return f"{two_digits(events[column].median())} {unit}"


def _event_table(events: list[Event], material: Material) -> pd.DataFrame:
    table = pd.DataFrame({"event": np.arange(len(events)) + 1})
    table["start_frame"] = material.frames[[event.rows[0] for event in events]]
    table["stop_frame"] = material.frames[[event.rows[-1] for event in events]] + 1
    table["n_cells"] = np.array([len(event.cells) for event in events], int)
    axes = "zyx"[-len(material.spacing) :]
    unknown = np.full(len(axes), np.nan)
    origins, headings = (
        np.reshape(
            [unknown if (one := getattr(event, name)) is None else one for event in events], (-1, len(axes))
        )
        for name in ("origin", "heading")
    )
    in_pixels = dict(zip(axes, (origins * material.spacing[-1] / material.spacing).T, strict=True))
    table["origin_x"], table["origin_y"] = in_pixels["x"], in_pixels["y"]
    table["speed"] = np.array([event.speed for event in events], float)
    table["direction"] = np.arctan2(headings[:, -2], headings[:, -1])
    table["kind"] = np.array([event.kind for event in events], object)
    if "z" in axes:
        table["origin_z"], table["elevation"] = in_pixels["z"], np.arcsin(headings[:, 0].clip(-1, 1))
    rate, pixel = material.frame_rate, material.pixel_size_um
    if material.clock:
        spans = [material.clock.span(*frames) for frames in table[["start_frame", "stop_frame"]].to_numpy()]
        table[["start_s", "stop_s"]] = np.reshape(spans, (-1, 2))
    if pixel:
        for axis, origin in zip(axes[::-1], origins.T[::-1], strict=True):
            table[f"origin_{axis}_um"] = origin * pixel
    if pixel or rate:
        unit = f"{'um' if pixel else 'px'}_per_{'s' if rate else 'frame'}"
        table[f"speed_{unit}"] = table["speed"] * (pixel or 1) * (rate or 1)
    return table


def _member_table(events: list[Event], material: Material) -> pd.DataFrame:
    which = np.concatenate([np.empty(0, np.int32), *(event.transients for event in events)])
    numbers = np.arange(1, len(events) + 1, dtype=np.int32).repeat([len(event.cells) for event in events])
    return pd.DataFrame({"event": numbers, **onset_columns(material, which)}, copy=False)


def _variance_share(material: Material, inside: np.ndarray) -> float:
    """The share of the cells' variance that events account for.

    A cell's signal is what carries over from frame to frame. Events have of it their share of the
    transients' energy.
    """
    transients, cells = material.transients, evenly(len(material.graph), 200)
    energy = np.square(transients.height)
    own, total = (
        np.bincount(transients.cell, part, len(material.graph))[cells] for part in (energy * inside, energy)
    )
    some = columns_of(material.signals, cells)
    signal = np.einsum("ij,ij->j", some[1:], some[:-1]) / np.einsum("ij,ij->j", some, some).clip(1e-12)
    return max(float(np.mean(signal * own / total.clip(1e-12))), 1e-3)


def _are_laps(events: list[Event], material: Material) -> bool:
    """Whether the events come at one or two phases of a significant loop, which then says more."""
    rows = [event.middle for event in events]
    for one in material.loops:
        sums = np.nansum(np.exp(1j * np.outer([1, 2], one.loop.phase[rows])), axis=1)
        if one.significant and abs(sums).max() ** 2 > max(RAYLEIGH * len(rows), len(rows) ** 2 / 9):
            return True
    return False


def worded(events: pd.DataFrame, result: Result) -> pd.DataFrame:
    """These rows of the table of events, for the reader. Columns with nothing to say are left out."""
    rate = result.summary.frame_rate
    rows = [
        {
            "Event": event.event,
            "Kind": event.kind,
            "Start": f"{event.start_s:.1f} s" if rate else f"frame {event.start_frame}",
            "Onsets span": duration(event.stop_frame - event.start_frame, rate),
            result.summary.nodes.capitalize(): event.n_cells,
            "Speed": _speed(events.loc[[event.Index]]) if event.kind == "wave" else "",
            "Direction": "" if pd.isna(event.direction) else f"{round(np.degrees(event.direction)) % 360}°",
        }
        for event in events.itertuples()
    ]
    table = pd.DataFrame(rows, events.index)
    return table.loc[:, (table != "").any()]
