"""The report's figure of the covariates."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..result import Result
from .canvas import FONT_SIZE, INK, PAGE_WIDTH, literal, new_figure, panel
from .covariate_cells import (
    best_cell,
    draw_preferences,
    draw_trial_averages,
    draw_trials,
    draw_tuned_cells,
    draw_tuning,
)
from .covariate_colours import LETTER, MOST_LANES, draw_lanes, shortened
from .covariate_population import draw_condition_paths, draw_confusion, draw_mean_responses, draw_relation
from .timeline import BOTTOM, time_panel

MOST_DETAILED = 3
# The averages of more conditions than this take the page's width.
NARROW = 4
LANE, PANEL, ABOVE, HEADING = 0.4, 1.95, 0.3, 0.3
"""Inches."""

Panel = tuple[str, Callable[[Axes], None]]


def covariate_sheet(result: Result) -> Figure:
    """Rows of panels for the covariates to which most cells are tuned, above a lane for each."""
    ranked, relations = result.covariates.ranked, result.toolbox["relations"]
    lanes = [name for name in result.covariates if name in ranked[:MOST_LANES]]
    followed = set(relations["covariate"][relations["significant"].astype(bool)].map(str))
    detailed = [
        name for name in ranked if name in followed or result.covariates.tuning(name)["significant"].any()
    ]
    del detailed[MOST_DETAILED:]
    rows = [(name, place, row) for name in detailed for place, row in enumerate(_rows(result, name))]
    # Upright words need room beneath their axis.
    beneath = {
        name: 0.42 + LETTER * max(3, *map(len, shortened(result.covariates[name].labels)))
        if result.covariates[name].kind == "category"
        else 0.6
        for name in detailed
    }
    heights = [(0 if place else HEADING) + ABOVE + PANEL + beneath[name] for name, place, _ in rows]
    top = BOTTOM + LANE * len(lanes) + 0.1 + sum(heights)
    figure = new_figure(top)
    for (name, place, row), height in zip(rows, heights, strict=True):
        if place == 0:
            where = {"transform": figure.dpi_scale_trans, "va": "top", "weight": "bold"}
            figure.text(0.1, top - 0.05, literal(name, 80), where, size=FONT_SIZE + 2, color=INK)
        top -= height
        pitch, left = (PAGE_WIDTH - 0.1) / len(row), 0.3 + beneath[name] * 0.75
        for column, (title, draw) in enumerate(row):
            box = (left + column * pitch, top + beneath[name], pitch - left - 0.1, PANEL)
            draw(panel(figure, box, title=title))
    draw_lanes(time_panel(figure, result, LANE * len(lanes)), result, lanes)
    return figure


def _rows(result: Result, name: str) -> list[list[Panel]]:
    covariate, cell, noun = result.covariates[name], best_cell(result, name), result.summary.nodes[:-1]
    shown: dict[str, Any] = {"result": result, "name": name}
    panels: list[Panel] = [
        (f"The best tuned: {noun} {cell}", partial(draw_tuning, cells=cell, **shown)),
        ("Preferences", partial(draw_preferences, **shown)),
        ("Mean paths" if covariate.by_trial else "The trajectory", partial(draw_condition_paths, **shown)),
    ]
    if len(covariate.centres) > 2:
        panels.insert(0, ("Tuning curves", partial(draw_tuned_cells, **shown)))
    if len(covariate.centres) > 2 and (covariate.edges is None or covariate.period):
        panels.append(("Mean responses", partial(draw_mean_responses, **shown)))
    relations = result.toolbox["relations"]
    followers = relations[relations["significant"].astype(bool) & (relations["covariate"].map(str) == name)]
    if len(followers):
        loop = result.loops[int(followers["loop"].iloc[followers["strength"].argmax()]) - 1]
        panels.append((f"{loop.title} follows it", partial(draw_relation, loop=loop, **shown)))
    if (confusion := result.covariates.confusion(name)) is not None:
        panels.append(("Decoding", partial(draw_confusion, counts=confusion)))
    last: list[list[Panel]] = []
    if covariate.by_trial or covariate.kind == "category" or len(covariate.centres) == 2:
        averages: Panel = (
            f"Trial averages of {noun} {cell}",
            partial(draw_trial_averages, cells=cell, **shown),
        )
        if len(covariate.centres) > NARROW:
            panels.append((f"Trials of {noun} {cell}", partial(draw_trials, cells=cell, **shown)))
            last.append([averages])
        else:
            panels.append(averages)
    cuts = np.linspace(0, len(panels), -(-len(panels) // 3) + 1).round().astype(int)
    return [panels[start:stop] for start, stop in pairwise(cuts)] + last
