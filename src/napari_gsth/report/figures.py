"""The figures of a recording's page."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

from ..drawing.canvas import ACCENT, FAINT, INK, MUTED, group_colours, new_figure, panel
from ..drawing.phase import phase_colours, phase_order
from ..drawing.shapes import (
    draw_barcode,
    draw_diagram,
    draw_trajectory,
    draw_wheel,
    time_colours,
    widest_plane,
)
from ..drawing.timeline import (
    BAND_HEIGHT,
    BOTTOM,
    EMPTY,
    MOST_COLUMNS,
    Bands,
    binned,
    draw_bands,
    draw_raster,
    draw_series,
    interval_bands,
    time_panel,
)
from ..drawing.tissue import draw_flow, draw_links, draw_tissue
from ..result import LoopSummary, Result

# With more laps than this on the page, the order of cells within a lap cannot be seen.
MOST_LAPS_SEEN, CLOSE_UP_LAPS = 60, 10


def loop_map(result: Result, loop: LoopSummary) -> Figure:
    """The cells coloured by phase, beside the cycle on the trajectory."""
    figure = new_figure(4.5)
    axes = panel(figure, (0.65, 0.5, 4.3, 3.7), title="Where, and in what order")
    strength = result.cells[loop.participation_column].to_numpy(float)
    opacity = strength / max(np.nanpercentile(strength, 90), np.nanmax(strength) / 2, 1e-9)
    draw_tissue(axes, result, phase_colours(result.cells[loop.phase_column].to_numpy(float), opacity))
    draw_flow(axes, result, result.flow[result.flow["loop"] == loop.id])
    draw_wheel(figure, 5.2, 3.35, 0.7)
    colours = phase_colours(result.frames[loop.phase_column].to_numpy(float))
    colours[colours[:, 3] == 0] = to_rgba(FAINT)
    cycle = result.trajectory[result.cycle(loop)]
    plane = widest_plane(cycle)
    axes = panel(figure, (6.75, 0.5, 3.15, 3.7), title="The cycle on the trajectory")
    draw_trajectory(axes, result, colours, plane)
    axes.plot(*np.vstack([cycle, cycle[:1]])[:, plane].T, "o-", color=INK, linewidth=1.3, markersize=2.5)
    return figure


def diagram_figure(result: Result) -> Figure:
    """The diagram and its barcode. Where no loop has shown the trajectory, it stands beside them."""
    figure, rows = new_figure(3.5), result.diagram[["dimension", "birth", "death"]].to_numpy(float)
    shown = any(loop.significant for loop in result.loops)
    diagram = panel(figure, (0.7, 0.5, 2.7, 2.7), title="Persistence diagram")
    draw_diagram(diagram, rows)
    barcode = panel(
        figure, (3.9, 0.5, 5.7 if shown else 2.7, 2.7), "Scale (arbitrary units)", title="Longest bars"
    )
    draw_barcode(barcode, rows, result.diagram["loop"].to_numpy(int), result.loops)
    for loop in result.loops:
        style = {"color": ACCENT} if loop.significant else {"color": MUTED, "fillstyle": "none"}
        diagram.plot(loop.birth, loop.death, "o", markersize=8, **style)  # type: ignore[arg-type]
    if not shown:
        axes = panel(figure, (7.2, 0.5, 2.7, 2.7), title="Trajectory, from dark to light in time")
        draw_trajectory(axes, result, time_colours(len(result.frames)))
    return figure


def cells_figure(result: Result) -> Figure:
    """The cells, and the links of their graph."""
    figure = new_figure(4.3)
    axes = panel(figure, (0.7, 0.5, 8.9, 3.7))
    draw_tissue(axes, result, np.tile(to_rgba("#56b4e9", 0.6), (len(result.cells), 1)))
    draw_links(axes, result)
    return figure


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
    draw_raster(time_panel(figure, result, 2.3), result, cells, order, bands, frames)
    return figure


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
