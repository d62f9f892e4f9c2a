"""The report's figure of the covariates."""

from collections.abc import Callable
from functools import partial
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..dynamics.covariates.saved import INDEX
from ..result import Result
from .canvas import FONT_SIZE, INK, PAGE_WIDTH, literal, new_figure, panel
from .covariate_cells import best_cell, draw_preferences, draw_trial_averages, draw_tuned_cells, draw_tuning
from .covariate_colours import MOST_LANES, draw_lanes
from .covariate_population import draw_condition_paths, draw_confusion, draw_mean_responses, draw_relation
from .timeline import BOTTOM, time_panel

MOST_DETAILED = 3
LANE, PANEL, ABOVE, HEADING = 0.4, 1.95, 0.3, 0.3
"""Inches."""

Panel = tuple[str, Callable[[Axes], None]]


def covariate_sheet(result: Result) -> Figure:
    """Rows of panels for the covariates to which most cells are tuned, above a lane for each."""
    index = result.toolbox[INDEX].assign(covariate=list(result.covariates))
    ranked = index.sort_values("n_tuned", ascending=False, kind="stable")
    lanes = index["covariate"][index.index.isin(ranked.index[:MOST_LANES])].tolist()
    followed = result.toolbox["relations"].query("significant")["covariate"].map(str)
    detailed = ranked["covariate"][(ranked["n_tuned"] > 0) | ranked["covariate"].isin(followed)][
        :MOST_DETAILED
    ]
    rows = [(name, place, row) for name in detailed for place, row in enumerate(_rows(result, name))]
    # Upright words need room beneath their axis.
    beneath = {name: 1.05 if result.covariates[name].kind == "category" else 0.6 for name in detailed}
    heights = [HEADING * (place == 0) + ABOVE + PANEL + beneath[name] for name, place, _ in rows]
    top = BOTTOM + LANE * len(lanes) + 0.1 + sum(heights)
    figure = new_figure(top)
    for (name, place, row), height in zip(rows, heights, strict=True):
        if place == 0:
            where = {"transform": figure.dpi_scale_trans, "va": "top", "weight": "bold"}
            figure.text(0.1, top - 0.05, literal(name, 80), where, size=FONT_SIZE + 2, color=INK)
        top -= height
        pitch, left = (PAGE_WIDTH - 0.1) / len(row), 0.3 + beneath[name] * 0.75
        for column, (title, draw) in enumerate(row):
            draw(
                panel(
                    figure,
                    (left + column * pitch, top + beneath[name], pitch - left - 0.1, PANEL),
                    title=title,
                )
            )
    draw_lanes(time_panel(figure, result, LANE * len(lanes)), result, lanes)
    return figure


def _rows(result: Result, name: str) -> list[list[Panel]]:
    covariate, cell, noun = result.covariates[name], best_cell(result, name), result.summary.nodes[:-1]
    shown: dict[str, Any] = {"result": result, "name": name}
    panels: list[Panel] = [
        ("Tuning curves", partial(draw_tuned_cells, **shown)),
        (f"The best tuned: {noun} {cell}", partial(draw_tuning, cells=cell, **shown)),
        ("Preferences", partial(draw_preferences, **shown)),
        ("Mean paths" if covariate.by_trial else "The trajectory", partial(draw_condition_paths, **shown)),
    ]
    if len(covariate.centres) > 2:
        panels.append(("Mean responses", partial(draw_mean_responses, **shown)))
    relations = result.toolbox["relations"]
    followers = relations[relations["significant"].astype(bool) & (relations["covariate"].map(str) == name)]
    if len(followers):
        loop = result.loops[int(followers["loop"].iloc[followers["strength"].argmax()]) - 1]
        panels.append((f"{loop.title} follows it", partial(draw_relation, loop=loop, **shown)))
    if (confusion := result.covariates.confusion(name)) is not None:
        panels.append(("Decoding", partial(draw_confusion, counts=confusion)))
    if covariate.by_trial or covariate.kind == "category":
        panels.append((f"Trial averages of {noun} {cell}", partial(draw_trial_averages, cells=cell, **shown)))
    if len(panels) == 4:
        return [panels[:2], panels[2:]]
    rows = [panels[start : start + 3] for start in range(0, len(panels), 3)]
    # Many conditions need the whole width.
    return (
        [*rows[:-1], rows[-1][:-1], rows[-1][-1:]]
        if covariate.by_trial and len(rows[-1]) > 1 and len(covariate.centres) > 16
        else rows
    )
