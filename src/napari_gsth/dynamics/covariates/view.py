"""The covariates of a result, and what is read off them quickly enough to follow the mouse."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ...errors import InputError
from ..grid import Grid
from .alignment import Aligned, align
from .covariate import Frames
from .design import Design, rows_after, time_design, trial_design
from .saved import INDEX, saved_covariates, table_name
from .tuning import curves_of, curves_with_error

MOST_CELLS = 500


class TrialAverages(NamedTuple):
    lags: np.ndarray
    """From the start of a trial: in seconds, or in frames where their rate is not known."""
    durations: np.ndarray
    """Of each condition's typical trial, in the same unit."""
    trials: np.ndarray
    """Trials x lags x columns, NaN where a frame was not analysed."""
    condition: np.ndarray
    """Of each trial, as its place among the covariate's `labels`."""
    mean: np.ndarray
    """Conditions x lags x columns."""
    error: np.ndarray
    """The standard error of that mean, over trials."""


@dataclass(frozen=True, eq=False, repr=False)
class Covariates(Mapping[str, Aligned]):
    """A result's covariates by name, each on the result's frames. Get it as `result.covariates`.

    It needs no file but the result's own. Cells are named by their labels.

    Examples
    --------
    >>> gratings.covariates
    <Covariates: direction_deg (angle), speed (number)>
    """

    tables: Mapping[str, pd.DataFrame]
    frames: Frames
    offset_s: float
    grid: Grid
    labels: np.ndarray
    traces: np.ndarray

    @cached_property
    def _aligned(self) -> dict[str, Aligned]:
        return {one.name: align(one, self.frames, self.offset_s) for one in saved_covariates(self.tables)}

    def __getitem__(self, name: str) -> Aligned:
        return self._aligned[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._aligned)

    def __len__(self) -> int:
        return len(self._aligned)

    def __repr__(self) -> str:
        return f"<Covariates: {', '.join(f'{one.name} ({one.kind})' for one in self.values()) or 'none'}>"

    def named(self, name: str | None) -> Aligned:
        """This covariate, or for None the one to which most cells are tuned."""
        if not self or (name is not None and name not in self):
            raise InputError(
                f"The result has no covariate{'' if name is None else f' named {name!r}'}. "
                f"It has: {', '.join(self) or 'none'}. Give a table of stimuli or behaviour as covariates."
            )
        return self[self.ranked[0] if name is None else name]

    @property
    def ranked(self) -> list[str]:
        """The names, by how many cells are tuned. A mere switch comes after the others that have any."""
        counts = dict(zip(self, self.tables[INDEX]["n_tuned"], strict=True)) if self else {}
        return sorted(self, key=lambda name: (not counts[name], len(self[name].centres) <= 2, -counts[name]))

    def table(self) -> pd.DataFrame:
        """Each covariate's value in each frame.

        Returns
        -------
        pandas.DataFrame
            Frames x covariates: numbers in their own units, categories as words, and NaN where unknown.

        Examples
        --------
        >>> gratings.covariates.table()["direction_deg"].nunique()
        12
        """
        return pd.DataFrame({name: one.logged for name, one in self.items()})

    def tuning(self, name: str | None = None) -> pd.DataFrame:
        """The rows of tuning.csv for one covariate.

        Parameters
        ----------
        name
            The covariate. By default, the one to which most cells are tuned.

        Returns
        -------
        pandas.DataFrame
            A row for each cell, in the order of `result.cells`.

        Examples
        --------
        >>> tuned = gratings.covariates.tuning("speed").query("significant")["label"]
        """
        covariate = self.named(name)
        first = self._place(name) * len(self.labels)
        rows = self.tables["tuning"].iloc[first : first + len(self.labels)].reset_index(drop=True)
        if covariate.kind == "category":
            return rows.assign(preferred=rows["preferred"].map(str))
        return rows.assign(preferred=pd.to_numeric(rows["preferred"]))

    def axis_of(self, name: str | None = None) -> Aligned:
        """The covariate as a map shows it: as an orientation, where cells answer to opposite directions."""
        covariate, turns = self.named(name), self.tables[INDEX]["turns"]
        if not covariate.period or turns.iloc[self._place(name)] != 2:
            return covariate
        half = covariate.period / 2
        edges = np.linspace(0, half, 5)
        return replace(
            covariate,
            name=f"{covariate.name}, as an axis",
            period=half,
            edges=edges,
            centres=edges[1:] - half / 8,
        )

    def tuning_curves(
        self, name: str | None = None, cells: ArrayLike | None = None, *, pooled: bool = False
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Mean dF/F in each condition or bin, with its standard error over trials or blocks of time.

        Parameters
        ----------
        name
            The covariate. By default, the one to which most cells are tuned.
        cells
            A label, or several. By default, all.
        pooled
            Give one curve, that of the cells' mean.

        Returns
        -------
        mean, error : pandas.DataFrame
            Conditions x cells.

        Examples
        --------
        >>> mean, error = gratings.covariates.tuning_curves("direction_deg", [3, 4])
        >>> mean.shape
        (12, 2)
        """
        design = self.design(name)
        labels, traces = self._traces_of(cells, pooled)
        conditions = pd.Index(design.covariate.readable(design.covariate.centres), name=design.covariate.name)
        mean, error = curves_with_error(design, self._on_grid(traces))
        return pd.DataFrame(mean, conditions, labels), pd.DataFrame(error, conditions, labels)

    def trial_averages(self, name: str | None = None, cells: ArrayLike | None = None) -> TrialAverages:
        """The mean dF/F of some cells round the start of each trial, and its mean in each condition.

        Parameters
        ----------
        name
            The covariate. By default, the one to which most cells are tuned.
        cells
            A label, or several. By default, all.

        Returns
        -------
        TrialAverages
            `lags`; `trials` and their `condition`; and each condition's `mean`, `error` and `durations`.

        Examples
        --------
        >>> averages = gratings.covariates.trial_averages("direction_deg", 3)
        >>> averages.mean.shape == (12, len(averages.lags), 1)
        True
        """
        return self.around_trials(name, self._traces_of(cells, pooled=True)[1])

    def around_trials(self, name: str | None, values: np.ndarray) -> TrialAverages:
        """The same for any frames x columns, such as the result's trajectory."""
        covariate = self.named(name)
        if covariate.trials is None or not len(covariate.trials.start):
            raise InputError(f"{covariate.name} varies freely, so it has no trials. See its tuning curves.")
        start, stop, value = covariate.trials
        condition, count = covariate.condition_of(value), len(covariate.centres)
        durations = pd.Series(stop - start).groupby(condition).median().reindex(range(count)).to_numpy()
        duration = int(np.quantile(stop - start, 0.75))
        response = max(duration, 4 * covariate.shortest_response)
        apart = int(np.median(np.diff(start))) if len(start) > 1 else 2 * response
        # What comes before a trial is shown, unless it is the answer to another.
        before = min(response // 3, apart - duration if covariate.by_trial else apart)
        lags = np.arange(-max(before, 0), max(min(apart, 3 * response), duration, 2))
        rows = rows_after(start, lags, self.grid)
        trials = np.where(rows[..., None] >= 0, self._on_grid(values)[rows], np.nan)
        groups = pd.DataFrame(trials.reshape(len(trials), -1)).groupby(condition)
        mean, error = (
            table.reindex(range(count)).to_numpy().reshape(count, *trials.shape[1:])
            for table in (groups.mean(), groups.sem())
        )
        rate = covariate.frame_rate or 1
        return TrialAverages(lags / rate, durations / rate, trials, condition, mean, error)

    def mean_responses(self, name: str | None = None, dimensions: int = 3) -> np.ndarray:
        """Conditions x principal components of the best tuned cells' curves, each at unit variance."""
        design, tuning = self.design(name), self.tuning(name)
        chosen = tuning.nlargest(np.clip(tuning["significant"].sum(), dimensions, MOST_CELLS), "strength")
        _, traces = self._traces_of(chosen["label"], pooled=False)
        curves = curves_of(design, self._on_grid(traces)).astype(float)
        seen = np.isfinite(curves[:, 0])
        scaled = (curves[seen] - curves[seen].mean(0)) / curves[seen].std(0).clip(1e-12)
        left, sizes, _ = np.linalg.svd(scaled, full_matrices=False)
        points = np.full((len(design.covariate.centres), dimensions), np.nan)
        points[seen] = np.pad(left * sizes, ((0, 0), (0, dimensions)))[:, :dimensions]
        return points

    def confusion(self, name: str | None = None) -> pd.DataFrame | None:
        """How often each condition was decoded as each.

        Parameters
        ----------
        name
            The covariate. By default, the one to which most cells are tuned.

        Returns
        -------
        pandas.DataFrame or None
            Counts of trials or frames, actual x decoded. None for a measured value.

        Examples
        --------
        >>> gratings.covariates.confusion("direction_deg").shape
        (12, 12)
        """
        table = self.tables.get(table_name(self._place(name), "confusion"))
        if table is None:
            return None
        labels = table.iloc[:, 0].map(str).rename(None)
        return pd.DataFrame(table.iloc[:, 1:].to_numpy(int), labels, labels)

    def design(self, name: str | None = None) -> Design:
        """What the run compared with this covariate."""
        covariate = self.named(name)
        row = self.tables[INDEX].iloc[self._place(name)]
        if covariate.by_trial and row["window_frames"]:
            return trial_design(covariate, self.grid, int(row["delay_frames"]), int(row["window_frames"]))
        return time_design(covariate, self.grid)

    def _on_grid(self, values: np.ndarray) -> np.ndarray:
        return np.asarray(self.grid.resample(values))

    def _place(self, name: str | None) -> int:
        return list(self).index(self.named(name).name)

    def _traces_of(self, cells: ArrayLike | None, pooled: bool) -> tuple[list[int | str], np.ndarray]:
        wanted = self.labels if cells is None else np.ravel(cells)
        columns = pd.Index(self.labels).get_indexer(wanted)
        if not len(columns) or (columns < 0).any():
            missing = (
                f"no cell with the label {wanted[columns.argmin()]}" if len(columns) else "no such cells"
            )
            raise InputError(f"The result has {missing}. Choose among those in result.cells['label'].")
        traces = self.traces if cells is None else self.traces.take(columns, axis=1)
        return (["mean"], traces.mean(1, keepdims=True)) if pooled else (wanted.tolist(), traces)
