"""The figures of `Result.plot`. The report draws its own with the same methods."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes

from .. import drawing
from ..errors import InputError
from ..result import LoopSummary, Result
from .covariate_plots import CovariatePlots

LoopChoice = LoopSummary | int | None


class Plots(CovariatePlots):
    """Ready figures of a result, as `result.plot.tissue()` and so on.

    Each draws on the matplotlib axes `ax`, or on a new pyplot figure, and returns the axes. Where no loop
    is named, the first significant one is shown; a loop that did not pass is drawn only when asked for,
    and its title says so.

    Parameters
    ----------
    result
        From `analyze` or `load_result`.

    Examples
    --------
    >>> import matplotlib.pyplot as plt
    >>> figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
    >>> result.plot.tissue(ax=left) is left
    True
    >>> result.plot.trajectory(ax=right).figure.savefig("loop.pdf")
    """

    def __init__(self, result: Result) -> None:
        self._result = result

    def __repr__(self) -> str:
        return "Call one of: " + ", ".join(f"plot.{name}()" for name in dir(Plots) if name[0] != "_")

    def tissue(
        self, color: Any = None, *, loop: LoopChoice = None, cmap: str | None = None, ax: Axes | None = None
    ) -> Axes:
        """Draw the cells where they lie, over the mean image. A volume is projected along z.

        Parameters
        ----------
        color
            A column of `result.cells`, or a value for each cell. By default, colour is the cell's phase on
            the loop, faded where it takes little part, and arrows show which way the activity passes.
            A star marks each centre round which it turns, inside its cycle of the cell graph.
            With no loop, the cells are drawn with the links of their graph.
        loop
            A loop or its id. With `color`, only its arrows are added.
        cmap
            The name of a matplotlib colour map, for numbers in `color`.
        ax
            The axes to draw on.

        Returns
        -------
        matplotlib.axes.Axes

        Examples
        --------
        >>> axes = result.plot.tissue()
        >>> axes = result.plot.tissue("loop1_participation", cmap="magma")
        >>> axes = result.plot.tissue(result.traces.max(axis=0))
        """
        result, shown = self._result, self._loop(loop, default=color is None)
        values = _values(result.cells, color, "cell", cmap)
        axes = _axes(ax, (5.6, 4.4), shown)
        if values is not None:
            drawing.draw_tissue(axes, result, drawing.colour_by(axes, values, str(values.name), cmap))
        elif shown:
            strength = result.cells[shown.participation_column].to_numpy(float)
            opacity = strength / max(np.nanpercentile(strength, 90), np.nanmax(strength) / 2, 1e-9)
            phase = result.cells[shown.phase_column].to_numpy(float)
            drawing.draw_wheel(axes)
            drawing.draw_tissue(axes, result, drawing.phase_colours(phase, opacity))
        else:
            drawing.draw_graph(axes, result)
        if shown:
            drawing.draw_flow(axes, result, result.flow[result.flow["loop"] == shown.id])
            drawing.draw_centres(axes, result, shown)
        return axes

    def raster(
        self,
        sort_by: Any = None,
        *,
        loop: LoopChoice = None,
        frames: tuple[int, int] | None = None,
        ax: Axes | None = None,
    ) -> Axes:
        """Draw the activity of the cells against time, beneath the annotated intervals.

        Parameters
        ----------
        sort_by
            A column of `result.cells`, or a value for each cell; the lowest is at the top. By default, the
            loop's cells are shown in the order of their phase, or with no loop, all with alike traces
            side by side.
        loop
            A loop or its id. Its phase and the frames of its cycle are shown as bands.
        frames
            The first frame to show, and the one after the last.
        ax
            The axes to draw on.

        Returns
        -------
        matplotlib.axes.Axes

        Examples
        --------
        >>> axes = result.plot.raster()
        >>> axes = result.plot.raster("x", frames=(0, 100))
        """
        result, shown = self._result, self._loop(loop, default=sort_by is None)
        usual = "similarity" if "similarity" in result.cells else "label"
        values = _values(result.cells, usual if sort_by is None else sort_by, "cell")
        span, bands = _span(frames, len(result.frames)), drawing.interval_bands(result)
        if "covariates" in result.toolbox:
            bands |= drawing.covariate_bands(result)
        cells, order = values.sort_values(kind="stable").index.to_numpy(), str(values.name)
        if shown:
            bands = drawing.loop_bands(result, shown, span) | bands
            if sort_by is None:
                cells, order = self._members(shown), "phase"
        axes = _axes(ax, (9, 3.4))
        drawing.draw_raster(axes, result, cells, order, bands, span)
        return axes

    def trajectory(
        self,
        color: Any = None,
        *,
        loop: LoopChoice = None,
        components: tuple[int, int] | None = None,
        cmap: str | None = None,
        ax: Axes | None = None,
    ) -> Axes:
        """Draw each frame as a dot on the trajectory, with the loop's representative cycle as a line.

        Parameters
        ----------
        color
            A column of `result.frames`, a covariate, a value for each frame, or "time". By default, colour is
            the loop's phase, grey off the loop; with no loop, it is time.
        loop
            A loop or its id. With `color`, only its cycle is added.
        components
            Two of the trajectory's coordinates 1, 2 and 3. By default those in which the cycle is widest.
        cmap
            The name of a matplotlib colour map, for numbers in `color`.
        ax
            The axes to draw on.

        Returns
        -------
        matplotlib.axes.Axes

        Examples
        --------
        >>> axes = result.plot.trajectory()
        >>> axes = result.plot.trajectory("time", components=(1, 3))
        >>> axes = result.plot.trajectory(result.traces[:, 0])
        """
        result, shown = self._result, self._loop(loop, default=color is None)
        color = color if color is not None else shown.phase_column if shown else "time"
        if isinstance(color, str) and color in result.covariates and cmap is None:
            axes, covariate = _axes(ax, (5.2, 4.2), shown), result.covariates[color]
            drawing.draw_covariate_key(axes, covariate)
            colours = drawing.covariate_colours(covariate, covariate.values)
            drawing.draw_trajectory(axes, result, colours, _plane(components or (1, 2)))
            return axes
        values = _values(result.frames.assign(time=drawing.time_of(result)), color, "frame", cmap)
        name = drawing.time_label(result) if values.name == "time" else str(values.name)
        cycle = result.trajectory[result.cycle(shown) if shown else []]
        plane = drawing.widest_plane(cycle) if components is None else _plane(components)
        axes = _axes(ax, (5.2, 4.2), shown)
        drawing.draw_trajectory(axes, result, drawing.colour_by(axes, values, name, cmap), plane)
        axes.plot(*np.vstack([cycle, cycle[:1]])[:, plane].T, "o-", color=drawing.INK, lw=1.3, markersize=2.5)
        return axes

    def diagram(self, *, ax: Axes | None = None) -> Axes:
        """Draw the persistence diagram of the space in which loops were sought.

        Significant loops are large filled dots, and other candidates are open ones.

        Parameters
        ----------
        ax
            The axes to draw on.

        Returns
        -------
        matplotlib.axes.Axes

        Examples
        --------
        >>> axes = result.plot.diagram()
        """
        axes = _axes(ax, (4, 4))
        drawing.draw_diagram(axes, self._result.diagram[["dimension", "birth", "death"]].to_numpy(float))
        for loop in self._result.loops:
            colour, fill = (drawing.ACCENT, "full") if loop.significant else (drawing.MUTED, "none")
            axes.plot(loop.birth, loop.death, "o", markersize=8, color=colour, fillstyle=fill)
        return axes

    def barcode(self, *, ax: Axes | None = None) -> Axes:
        """Draw the diagram's longest bars, loops (H1) above pieces (H0), with each loop's verdict.

        Parameters
        ----------
        ax
            The axes to draw on.

        Returns
        -------
        matplotlib.axes.Axes

        Examples
        --------
        >>> axes = result.plot.barcode()
        """
        axes = _axes(ax, (6, 3.4))
        drawing.draw_barcode(axes, self._result)
        return axes

    def mean_lap(self, loop: LoopChoice = None, *, ax: Axes | None = None) -> Axes:
        """Draw the mean activity of the loop's cells at each phase, in the order in which they peak.

        It is `result.average_lap(loop)`, less each cell's mean and in its standard deviations. The phase was
        found from these same cells, so a diagonal stripe is no evidence that the loop is real.

        Parameters
        ----------
        loop
            A loop or its id.
        ax
            The axes to draw on.

        Returns
        -------
        matplotlib.axes.Axes

        Examples
        --------
        >>> axes = result.plot.mean_lap()
        """
        result, shown = self._result, self._some_loop(loop)
        axes, cells = _axes(ax, (5.2, 4.2), shown), self._members(shown)
        traces = np.nan_to_num(result.traces.take(drawing.spread_rows(cells), axis=1))
        scored = (traces - traces.mean(0)) / traces.std(0).clip(1e-12)
        lap = replace(result, traces=scored).average_lap(shown)
        # The lap begins a little before the first cell peaks, so that a wave is one unbroken stripe.
        first = (
            int(np.nan_to_num(result.cells[shown.phase_column].iloc[cells[0]]) / (2 * np.pi) * len(lap)) - 2
        )
        extent = ((first - 0.5) / len(lap), (first - 0.5) / len(lap) + 1, len(cells) + 0.5, 0.5)
        image = axes.imshow(np.roll(lap, -first, axis=0).T, "gray_r", aspect="auto", extent=extent)
        axes.xaxis.set_major_formatter(lambda turns, _: f"{turns % 1:.2g}")
        axes.set(xlabel="Phase (turns)", ylabel=f"{result.summary.nodes.capitalize()}, by phase")
        drawing.draw_colour_bar(axes.inset_axes((1.03, 0.1, 0.03, 0.8)), image, "Mean ΔF/F (SD)")
        return axes

    def phase(self, loop: LoopChoice = None, *, ax: Axes | None = None) -> Axes:
        """Draw the loop's phase against time: a sawtooth for a rhythm, and a wandering path for a ring.

        Parameters
        ----------
        loop
            A loop or its id.
        ax
            The axes to draw on.

        Returns
        -------
        matplotlib.axes.Axes

        Examples
        --------
        >>> axes = result.plot.phase()
        """
        shown = self._some_loop(loop)
        axes = _axes(ax, (9, 2.4), shown)
        drawing.draw_phase(axes, self._result, shown)
        return axes

    def _some_loop(self, loop: LoopChoice) -> LoopSummary:
        if shown := self._loop(loop, default=True):
            return shown
        raise InputError(f"No loop is significant. To see another, name it; the ids are: {self._ids}.")

    def event(self, event: int | None = None, *, ax: Axes | None = None) -> Axes:
        """Draw an event: its cells coloured by onset, a star at its origin, and its direction.

        Parameters
        ----------
        event
            Its number in the table of events. By default, the one with most cells.
        ax
            The axes to draw on.

        Returns
        -------
        matplotlib.axes.Axes

        Examples
        --------
        >>> axes = result.plot.event()
        """
        axes = _axes(ax, (5.6, 4.4))
        drawing.draw_event(axes, self._result, event)
        return axes

    def origins(self, *, ax: Axes | None = None) -> Axes:
        """Draw where the events start, with an arrow for each wave that has one direction.

        Parameters
        ----------
        ax
            The axes to draw on.

        Returns
        -------
        matplotlib.axes.Axes

        Examples
        --------
        >>> axes = result.plot.origins()
        """
        axes = _axes(ax, (5.6, 4.4))
        drawing.draw_origins(axes, self._result)
        return axes

    def ensembles(self, *, ax: Axes | None = None) -> Axes:
        """Draw each ensemble's cells in a colour and mark of its own.

        Parameters
        ----------
        ax
            The axes to draw on.

        Returns
        -------
        matplotlib.axes.Axes

        Examples
        --------
        >>> axes = result.plot.ensembles()
        """
        axes = _axes(ax, (5.6, 4.4))
        drawing.draw_ensembles(axes, self._result)
        return axes

    def transients(self, *, ax: Axes | None = None) -> Axes:
        """Draw each cell's rate of transients against their median size.

        Parameters
        ----------
        ax
            The axes to draw on.

        Returns
        -------
        matplotlib.axes.Axes

        Examples
        --------
        >>> axes = result.plot.transients()
        """
        axes = _axes(ax, (4.6, 3.4))
        drawing.draw_transients(axes, self._result)
        return axes

    def correlation(self, *, ax: Axes | None = None) -> Axes:
        """Draw the mean and standard deviation of the cells' correlation against their distance.

        Parameters
        ----------
        ax
            The axes to draw on.

        Returns
        -------
        matplotlib.axes.Axes

        Examples
        --------
        >>> axes = result.plot.correlation()
        """
        axes = _axes(ax, (4.6, 3.4))
        drawing.draw_correlation(axes, self._result)
        return axes

    def _loop(self, loop: LoopChoice, default: bool) -> LoopSummary | None:
        loops = self._result.loops
        if loop is None:
            return next((one for one in loops if one.significant and default), None)
        for one in loops:
            if not isinstance(loop, np.ndarray) and loop in (one, one.id):
                return one
        raise InputError(f"The result has no loop {getattr(loop, 'id', loop)!r}. Its ids are: {self._ids}.")

    @property
    def _ids(self) -> str:
        return ", ".join(str(loop.id) for loop in self._result.loops) or "none"

    def _members(self, loop: LoopSummary) -> np.ndarray:
        """The rows of the loop's cells in the order of their phase; of all cells, where none takes part."""
        phase, member = (self._result.cells[name] for name in (loop.phase_column, loop.member_column))
        order = drawing.phase_order(phase.to_numpy(float), member.to_numpy(bool))[: member.sum() or None]
        # A ring has no first cell, so its rows run from phase 0, as the plot of its phase does.
        return order[np.argsort(phase.to_numpy()[order] % (2 * np.pi))] if loop.kind == "ring" else order


def _axes(ax: Axes | None, inches: tuple[float, float], loop: LoopSummary | None = None) -> Axes:
    """The given axes or those of a new pyplot figure. Without a title of their own, they take the loop's."""
    ax = drawing.given_or_new(ax, inches)
    if loop and not ax.get_title():
        ax.set_title(f"{loop.title}: {loop.verdict}")
    return ax


def _values(table: pd.DataFrame, given: Any, row: str, cmap: str | None = None) -> Any:
    """A column of the table, or the caller's own values, as a named series. None stays None."""
    if cmap is not None and not (isinstance(cmap, str) and cmap in colormaps):
        raise InputError(f'cmap must be the name of a matplotlib colour map, such as "magma", not {cmap!r}.')
    if given is None:
        return None
    if isinstance(given, str) and given in table:
        return table[given].reset_index(drop=True)
    if np.shape(given) != (len(table),):
        what = f"'{given}'" if isinstance(given, str) else f"values of shape {np.shape(given)}"
        raise InputError(
            f"Cannot use {what}. Give a value for each {row} ({len(table):,}), "
            f"or one of the columns {', '.join(table.columns)}."
        )
    return pd.Series(np.asarray(given), name=getattr(given, "name", None) or "value")


def _span(frames: Any, count: int) -> range:
    pair = np.asarray((0, count) if frames is None else frames)
    if pair.shape != (2,) or pair.dtype.kind not in "iu" or not 0 <= pair[0] < pair[1] <= count:
        raise InputError(f"frames must be a start and a later stop from 0 to {count}, not {frames!r}.")
    return range(*pair)


def _plane(components: Any) -> tuple[int, int]:
    if np.shape(components) != (2,) or len({*components} & {1, 2, 3}) != 2:
        raise InputError(f"components must be two of 1, 2 and 3, such as (1, 3), not {components!r}.")
    return int(components[0]) - 1, int(components[1]) - 1
