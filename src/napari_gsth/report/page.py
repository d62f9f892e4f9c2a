"""The report of one recording."""

from typing import Any

import numpy as np
import pandas as pd

from ..annotations import runs
from ..drawing.canvas import embedded
from ..progress import checkpoint
from ..result import LoopSummary, Result
from ..settings import AUTOMATIC
from ..toolbox import Part, analyses_in, noting_failure
from ..wording import duration
from . import figures
from .methods import methods_paragraph
from .rendering import page_environment

MOST_STATES = 12
MOST_LISTED = 4
# A cell whose mean differs by less, in standard deviations, hardly sets a state apart.
LEAST_CONTRAST = 0.3


def render_report(result: Result) -> str:
    """One self-contained page. Only significant loops are drawn on the cells."""
    summary, warnings = result.summary, list(result.summary.warnings)
    real = [loop for loop in result.loops if loop.significant]
    real.sort(key=lambda loop: -(loop.variance_explained or 0) * loop.n_cells)
    patterns = [_pattern(result, loop) for loop in real]
    toolbox = _toolbox(result, warnings)
    template = page_environment().get_template("recording.html")
    return template.render(
        summary=summary,
        warnings=warnings,
        overview=_overview(result),
        notes=result.annotations.notes,
        patterns=patterns,
        projected="All planes are projected into one." if "z" in result.cells else "",
        cells=figures.cells_figure(result),
        links=f"{len(result.edges):,} links",
        activity=None if patterns else figures.raster_figure(result, None),
        diagram=figures.diagram_figure(result),
        bars=[
            (loop.title, loop.verdict, f"{loop.birth:.3g}", f"{loop.death:.3g}", loop.window_frames)
            for loop in result.loops
        ],
        states=_states(result),
        steadied=result.is_steadied,
        motion=figures.motion_figure(result) if result.shifts.any(axis=None) else None,
        toolbox=toolbox,
        methods=" ".join([methods_paragraph(result), *(part.method for _, part, _ in toolbox)]),
        scores=[(name.replace("_", " "), f"{value:.3g}") for name, value in summary.scores.items()],
        settings=[(name, _shown(value)) for name, value in result.settings.flat().items()],
    )


def _toolbox(result: Result, warnings: list[str]) -> list[tuple[str, Part, str | None]]:
    """Each analysis' name, words and picture. One that cannot be shown adds to the warnings."""
    shown = []
    for name, describe in analyses_in(result).items():
        checkpoint()
        with noting_failure(f"The section on toolbox.{name}", warnings):
            part = describe(result)
            shown.append((name, part, embedded(part.figure(result)) if part.figure else None))
    return shown


def _overview(result: Result) -> list[str]:
    summary, rate = result.summary, result.summary.frame_rate
    timing = f"{duration(summary.n_frames, rate)} at {rate:.4g} Hz" if rate else "no frame rate given"
    nodes = summary.nodes.removesuffix("s") if summary.n_cells == 1 else summary.nodes
    return [f"{summary.n_cells:,} {nodes}", f"{summary.n_frames:,} frames", timing]


def _pattern(result: Result, loop: LoopSummary) -> dict[str, Any]:
    checkpoint()
    summary, facts = result.summary, []
    if loop.period_frames is not None:
        facts.append(("One lap", _length(loop.period_frames, summary.frame_rate)))
        if loop.kind == "sequence" and loop.interval_frames:
            facts.append(("From one start to the next", _length(loop.interval_frames, summary.frame_rate)))
        regularity = f"regularity {loop.regularity:.2f} (1 is clockwork, 0 is random)"
        facts.append(("Laps", f"{loop.laps:.1f}, of which {len(loop.lap_frames)} whole, with {regularity}"))
    facts.append((f"{summary.nodes.capitalize()} taking part", f"{loop.n_cells:,} of {summary.n_cells:,}"))
    if loop.variance_explained is not None:
        facts.append(("Their variance explained by the phase", f"{loop.variance_explained:.0%}"))
    facts.append(("Runs during frames", _spans(loop.runs)))
    shares = result.interval_shares()[loop.id]
    facts += [
        (
            f"During “{name}”",
            "not analysed" if np.isnan(share) else f"runs in {share:.0%} of the analysed frames",
        )
        for name, share in shares.items()
    ]
    return {
        "loop": loop,
        "facts": facts,
        "map": figures.loop_map(result, loop),
        "raster": figures.raster_figure(result, loop),
        "close_up": figures.close_up(result, loop),
    }


def _length(frames: float, rate: float | None) -> str:
    return f"{duration(frames, rate)} ({duration(frames, None)})" if rate else duration(frames, None)


def _spans(spans: list[tuple[int, int]]) -> str:
    """The longest stretches, in the order of time."""
    longest = sorted(sorted(spans, key=lambda span: span[0] - span[1])[:MOST_LISTED])
    more = f" and {len(spans) - MOST_LISTED:,} more stretches" if len(spans) > MOST_LISTED else ""
    return ", ".join(f"{start} to {stop - 1}" for start, stop in longest) + more


def _states(result: Result) -> dict[str, Any]:
    visited = result.frames["state"].to_numpy()
    counts = pd.Series(visited[visited >= 0]).value_counts()
    if result.settings.toolbox.states.enabled:
        sentence = f"Clustering put the frames into {len(counts)} states."
    else:
        sentence = f"The trajectory falls into {len(counts)} separate pieces (H0), taken here as states."
    if len(counts) < 2:
        return {"sentence": "The frames do not fall into separate states.", "figure": None}
    states = sorted(counts.index[:MOST_STATES])
    rows = [
        (
            state,
            f"{counts[state] / result.analysed.sum():.0%}",
            _spans(runs(visited == state)),
            *(_set_apart(result, state, sign) for sign in (1, -1)),
        )
        for state in states
    ]
    sentence += f" The commonest {MOST_STATES} are shown." if len(counts) > MOST_STATES else ""
    sentence += " States describe the recording; they are not tested."
    return {"sentence": sentence, "figure": figures.states_figure(result, states), "rows": rows}


def _set_apart(result: Result, state: int, sign: int) -> str:
    """The cells whose activity in this state is furthest above (1) or below (-1) that in other frames."""
    contrast = sign * result.cells.get(f"state{state}_contrast", pd.Series(dtype=float))
    names = result.cells.get("name", result.cells["label"])
    apart = contrast[contrast >= LEAST_CONTRAST]
    listed = [f"{names[row]} ({sign * value:+.1f})" for row, value in apart.nlargest(MOST_LISTED).items()]
    more = f" and {len(apart) - MOST_LISTED:,} more" if len(apart) > MOST_LISTED else ""
    return ", ".join(listed) + more or "none"


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(value) or "all"
    return AUTOMATIC if value is None else str(value)
