"""The figures of `Result.plot` that show stimuli and behaviour."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from ..drawing import covariate_cells as cells_of
from ..drawing import covariate_population as population
from ..drawing.canvas import given_or_new, literal
from ..drawing.covariate_colours import draw_lanes
from ..errors import InputError
from ..result import LoopSummary, Result


class CovariatePlots(ABC):
    _result: Result

    def covariates(self, names: str | list[str] | None = None, *, ax: Axes | None = None) -> Axes:
        """Draw a lane for each covariate against time: conditions as colours, measurements as lines.

        Parameters
        ----------
        names
            The covariates to show. By default, all.
        ax
            The axes to draw on.

        Returns
        -------
        matplotlib.axes.Axes

        Examples
        --------
        >>> axes = gratings.plot.covariates()
        """
        covariates = self._result.covariates
        # With no covariate at all, `named(None)` says so.
        wanted: Sequence[str | None] = (
            [names] if isinstance(names, str) else names or list(covariates) or [None]
        )
        shown = [covariates.named(name).name for name in wanted]
        axes = given_or_new(ax, (9, 0.8 + 0.45 * len(shown)))
        draw_lanes(axes, self._result, shown)
        return axes

    def tuning(
        self, covariate: str | None = None, cells: ArrayLike | None = None, *, ax: Axes | None = None
    ) -> Axes:
        """Draw tuning curves: of some cells with their standard errors, or of all tuned cells as a picture.

        Parameters
        ----------
        covariate
            Its name. By default, the one to which most cells are tuned.
        cells
            A label, or several; more than six are averaged. By default, each tuned cell is a row of the
            picture, from its least to its most, in the order of the preferred values.
        ax
            The axes to draw on.

        Returns
        -------
        matplotlib.axes.Axes

        Examples
        --------
        >>> axes = gratings.plot.tuning("direction_deg", cells=[3, 4])
        >>> axes = gratings.plot.tuning()
        """
        name, axes = self._start(covariate, ax, (4.6, 3.4))
        if cells is None:
            cells_of.draw_tuned_cells(axes, self._result, name)
        else:
            cells_of.draw_tuning(axes, self._result, name, cells)
        return axes

    def trial_averages(
        self, covariate: str | None = None, cells: ArrayLike | None = None, *, ax: Axes | None = None
    ) -> Axes:
        """Draw each condition's mean over trials, with its standard error. The trial itself is shaded.

        Parameters
        ----------
        covariate
            Its name. By default, the one to which most cells are tuned.
        cells
            A label, or several, such as an ensemble's, whose mean is shown. By default, all cells.
        ax
            The axes to draw on.

        Returns
        -------
        matplotlib.axes.Axes

        Examples
        --------
        >>> axes = gratings.plot.trial_averages("direction_deg", cells=3)
        >>> axes = gratings.plot.trial_averages(cells=gratings.cells.query("x < 100")["label"])
        """
        count = len(self._result.covariates.named(covariate).centres)
        name, axes = self._start(covariate, ax, (9, min(1.6 + 0.9 * (count // 14), 9)))
        cells_of.draw_trial_averages(axes, self._result, name, cells)
        return axes

    def trials(
        self, covariate: str | None = None, cells: ArrayLike | None = None, *, ax: Axes | None = None
    ) -> Axes:
        """Draw every trial as a row of a picture, gathered by condition.

        Parameters
        ----------
        covariate
            Its name. By default, the one to which most cells are tuned.
        cells
            A label, or several whose mean is shown. By default, all cells.
        ax
            The axes to draw on.

        Returns
        -------
        matplotlib.axes.Axes

        Examples
        --------
        >>> axes = gratings.plot.trials("direction_deg", cells=3)
        """
        name, axes = self._start(covariate, ax, (4.6, 4.4))
        cells_of.draw_trials(axes, self._result, name, cells)
        return axes

    def preferences(self, covariate: str | None = None, *, ax: Axes | None = None) -> Axes:
        """Draw each tuned cell where it lies, in the colour of its preferred value: the orientation map.

        Parameters
        ----------
        covariate
            Its name. By default, the one to which most cells are tuned.
        ax
            The axes to draw on.

        Returns
        -------
        matplotlib.axes.Axes

        Examples
        --------
        >>> axes = gratings.plot.preferences("direction_deg")
        """
        name, axes = self._start(covariate, ax, (5.6, 4.4))
        cells_of.draw_preferences(axes, self._result, name)
        return axes

    def mean_responses(self, covariate: str | None = None, *, ax: Axes | None = None) -> Axes:
        """Draw the population's mean response to each condition, in two principal components.

        A line joins conditions in their own order, so it closes for any angle. Only a significant ring among
        `result.loops` says that it goes round a hole.

        Parameters
        ----------
        covariate
            Its name. By default, the one to which most cells are tuned.
        ax
            The axes to draw on.

        Returns
        -------
        matplotlib.axes.Axes

        Examples
        --------
        >>> axes = gratings.plot.mean_responses("direction_deg")
        """
        name, axes = self._start(covariate, ax, (4.6, 4.2))
        population.draw_mean_responses(axes, self._result, name)
        return axes

    def condition_paths(self, covariate: str | None = None, *, ax: Axes | None = None) -> Axes:
        """Draw each condition's mean path through the trajectory, with a dot where its trials end.

        A covariate without trials colours the trajectory's frames instead.

        Parameters
        ----------
        covariate
            Its name. By default, the one to which most cells are tuned.
        ax
            The axes to draw on.

        Returns
        -------
        matplotlib.axes.Axes

        Examples
        --------
        >>> axes = gratings.plot.condition_paths("direction_deg")
        """
        name, axes = self._start(covariate, ax, (5.2, 4.2))
        population.draw_condition_paths(axes, self._result, name)
        return axes

    def relation(
        self, covariate: str | None = None, loop: LoopSummary | int | None = None, *, ax: Axes | None = None
    ) -> Axes:
        """Draw a loop's phase against a covariate.

        Parameters
        ----------
        covariate
            Its name. By default, the one to which most cells are tuned.
        loop
            A loop or its id. By default, the first significant one.
        ax
            The axes to draw on.

        Returns
        -------
        matplotlib.axes.Axes

        Examples
        --------
        >>> axes = gratings.plot.relation("direction_deg", gratings.loops[-1])
        """
        shown = self._some_loop(loop)
        name, axes = self._start(covariate, ax, (4.4, 4))
        population.draw_relation(axes, self._result, name, shown)
        return axes

    def confusion(self, covariate: str | None = None, *, ax: Axes | None = None) -> Axes:
        """Draw how often each condition was decoded as each other, by a model that had not seen it.

        Parameters
        ----------
        covariate
            Its name. By default, the one to which most cells are tuned.
        ax
            The axes to draw on.

        Returns
        -------
        matplotlib.axes.Axes

        Examples
        --------
        >>> axes = gratings.plot.confusion("direction_deg")
        """
        name = self._result.covariates.named(covariate).name
        if (counts := self._result.covariates.confusion(name)) is None:
            raise InputError(f"{name} has no conditions that were decoded. Choose a covariate that has.")
        axes = given_or_new(ax, (5, 4.2))
        if not axes.get_title():
            axes.set_title(literal(name, 40))
        population.draw_confusion(axes, counts)
        return axes

    def _start(self, covariate: str | None, ax: Axes | None, inches: tuple[float, float]) -> tuple[str, Axes]:
        return self._result.covariates.named(covariate).name, given_or_new(ax, inches)

    @abstractmethod
    def _some_loop(self, loop: LoopSummary | int | None) -> LoopSummary: ...
