"""The figures of a recording's page: where each plot stands."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..drawing.canvas import group_colours, new_figure, panel
from ..drawing.covariate_colours import MOST_LANES
from ..drawing.timeline import BAND_HEIGHT, BOTTOM, draw_bands, draw_series, interval_bands, time_panel
from ..drawing.tissue import draw_graph
from ..result import LoopSummary, Result
from .plot import Plots

# With more laps than this on the page, the order of cells within a lap cannot be seen.
MOST_LAPS_SEEN, CLOSE_UP_LAPS = 60, 10


def loop_map(result: Result, loop: LoopSummary) -> Figure:
    """The cells coloured by phase, beside the cycle on the trajectory and the mean lap."""
    figure, plot = new_figure(5.3), Plots(result)
    plot.tissue(loop=loop, ax=panel(figure, (0.65, 0.5, 5.4, 4.45), title="Where, and in what order"))
    plot.trajectory(loop=loop, ax=panel(figure, (6.8, 3.0, 3.45, 1.95), title="The cycle on the trajectory"))
    figure.axes[-1].remove()  # one wheel serves both
    plot.mean_lap(loop, ax=panel(figure, (6.8, 0.5, 2.4, 1.8), title="Mean activity at each phase"))
    return figure


def diagram_figure(result: Result) -> Figure:
    """The diagram and its barcode. Where no loop has shown the trajectory, it stands beside them."""
    figure, plot = new_figure(3.5), Plots(result)
    shown = any(loop.significant for loop in result.loops)
    plot.diagram(ax=panel(figure, (0.7, 0.5, 2.7, 2.7), title="Persistence diagram"))
    plot.barcode(ax=panel(figure, (3.8, 0.5, 5.8 if shown else 2.5, 2.7), title="Longest bars"))
    if not shown:
        plot.trajectory(ax=panel(figure, (6.8, 0.5, 3.1, 2.7), title="Trajectory"))
    return figure


def cells_figure(result: Result) -> Figure:
    """The cells, and the links of their graph."""
    figure = new_figure(4.3)
    draw_graph(panel(figure, (0.7, 0.5, 8.9, 3.7)), result)
    return figure


def raster_figure(result: Result, loop: LoopSummary | None, frames: tuple[int, int] | None = None) -> Figure:
    """The loop's cells in the order of their phase, or all by similarity. A ring's phase stands above."""
    more = 0 if loop is None else 9 if loop.kind == "ring" else 2
    figure, axes = _beneath_bands(
        result, 2.3, more=more + min(len(result.toolbox.get("covariates", ())), MOST_LANES)
    )
    Plots(result).raster(loop=loop, frames=frames, ax=axes)
    if loop and loop.kind == "ring":
        above = time_panel(figure, result, 1.15, raised=figure.get_figheight() - BOTTOM - 1.27)
        Plots(result).phase(loop, ax=above).set(xlabel="", title="")
    return figure


def close_up(result: Result, loop: LoopSummary) -> Figure | None:
    """A few laps from the middle of the loop's longest run, where the whole raster cannot show one."""
    if loop.period_frames is None or result.summary.n_frames <= MOST_LAPS_SEEN * loop.period_frames:
        return None
    start, stop = max(loop.runs, key=lambda run: run[1] - run[0])
    reach = round(CLOSE_UP_LAPS * loop.period_frames)
    first = max(start, (start + stop - reach) // 2)
    return raster_figure(result, loop, (first, min(first + reach, result.summary.n_frames)))


def states_figure(result: Result, states: Sequence[int]) -> Figure:
    """A band for each of these states, marked while the tissue is in it."""
    visited = result.frames["state"].to_numpy()
    bands = {f"State {state}": group_colours(np.where(visited == state, state, -1)) for state in states[::-1]}
    figure, axes = _beneath_bands(result, 0.02, more=len(bands))
    axes.set_yticks([])
    draw_bands(axes, result, bands | interval_bands(result))
    return figure


def motion_figure(result: Result) -> Figure:
    """The shifts that steadied the movie, beneath the user's intervals."""
    figure, axes = _beneath_bands(result, 1.5, "Shift (px)")
    draw_series(axes, result, {axis: result.shifts[axis].to_numpy() for axis in sorted(result.shifts)})
    draw_bands(axes, result, interval_bands(result))
    return figure


def _beneath_bands(result: Result, height: float, y_label: str = "", more: int = 0) -> tuple[Figure, Axes]:
    """A time panel alone, with room above it for the user's intervals and `more` bands."""
    figure = new_figure(BOTTOM + height + 0.12 + BAND_HEIGHT * (more + len(interval_bands(result))))
    return figure, time_panel(figure, result, height, y_label)
