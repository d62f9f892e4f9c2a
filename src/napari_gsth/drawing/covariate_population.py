"""The population against a covariate: its mean responses, its paths, its loops, and its decoding."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ..result import LoopSummary, Result
from .canvas import FAINT, FONT_SIZE, INK, group_colour, literal
from .covariate_colours import covariate_colours, draw_covariate_key, mark_conditions, mark_labels, shortened
from .keys import beside, draw_colour_bar
from .shapes import MOST_DOTS, draw_trajectory, widest_plane

MOST_LABELS = 16


def draw_mean_responses(axes: Axes, result: Result, name: str | None) -> None:
    """Each condition's mean response in two principal components. A line joins those that have an order."""
    covariate, axis = result.covariates.named(name), result.covariates.axis_of(name)
    points = result.covariates.mean_responses(name)
    values = axis.within(covariate.centres)
    order = np.argsort(values, kind="stable")
    order = order[np.isfinite(points[order, 0])]
    plane = widest_plane(points[order]) if covariate.period else (0, 1)
    x, y = points[:, plane].T
    if covariate.kind != "category":
        path = pd.DataFrame(points[order][:, plane]).groupby(values[order].round(6)).mean().to_numpy()
        axes.plot(*(np.vstack([path, path[:1]]) if covariate.period else path).T, color=FAINT, linewidth=1)
    axes.scatter(x, y, 30, covariate_colours(axis, values), linewidths=0, zorder=2)
    if covariate.edges is None and len(order) <= MOST_LABELS:
        labels = np.array(shortened(covariate.labels))
        for _, places in pd.Series(order).groupby(values[order].round(6)):
            spot = max(x[places] + 1j * y[places], key=abs)
            outwards = 7 * np.exp(1j * np.angle(spot))
            offset, side = (outwards.real, 1.4 * outwards.imag), int(np.clip(outwards.real / 3, -1, 1))
            where: dict[str, Any] = {
                "ha": ("center", "left", "right")[side],
                "va": "center",
                "size": FONT_SIZE - 2,
            }
            text = "\n".join(labels[places]) if side else ", ".join(labels[places])
            axes.annotate(
                text, (spot.real, spot.imag), offset, textcoords="offset points", color=INK, **where
            )
    else:
        draw_covariate_key(axes, axis)
    axes.set(xlabel=f"Component {plane[0] + 1}", ylabel=f"Component {plane[1] + 1}", xticks=[], yticks=[])
    reach = 1.35 * np.nanmax(np.hypot(x, y), initial=0) or 1
    axes.set(xlim=(-reach, reach), ylim=(-reach, reach), aspect="equal")


def draw_condition_paths(axes: Axes, result: Result, name: str | None) -> None:
    """Each condition's mean path through the trajectory; with no trials, the frames in its colours."""
    covariate = result.covariates.named(name)
    draw_covariate_key(axes, covariate)
    if covariate.trials is None or not covariate.by_trial:
        draw_trajectory(axes, result, covariate_colours(covariate, covariate.values))
        return
    averages = result.covariates.around_trials(name, result.trajectory)
    paths = averages.mean[:, averages.lags >= 0]
    spread = np.nan_to_num(pd.DataFrame(paths.reshape(len(paths), -1)).var()).reshape(-1, 3).sum(0)
    first, second = np.sort(np.argsort(-spread)[:2]).tolist()
    draw_trajectory(axes, result, np.tile((0.85, 0.86, 0.89, 0.5), (len(result.frames), 1)), (first, second))
    end = np.count_nonzero((averages.lags >= 0) & (averages.lags < np.nanmedian(averages.durations))) - 1
    for path, colour in zip(paths, covariate_colours(covariate, covariate.centres), strict=True):
        x, y = path[:, [first, second]].T
        axes.plot(x[end:], y[end:], color=colour, linewidth=0.5, alpha=0.6)
        axes.plot(
            x[: end + 1], y[: end + 1], "o-", color=colour, linewidth=1.4, markersize=4, markevery=[end]
        )


def draw_relation(axes: Axes, result: Result, name: str | None, loop: LoopSummary) -> None:
    """A loop's phase against the covariate: a dot a frame, or for a ring of responses a dot a trial."""
    covariate = result.covariates.named(name)
    values, phase = result.covariates.design(name).values, result.frames[loop.phase_column].to_numpy(float)
    pairs = (
        pd.DataFrame({"value": values, "phase": phase[result.covariates.grid.frames]})
        .dropna()
        .drop_duplicates()
    )
    x, y = pairs.sample(min(len(pairs), MOST_DOTS), random_state=0).to_numpy().T
    if covariate.edges is None and len(covariate.centres) > 1:
        x = x + np.diff(covariate.centres).min() * np.random.default_rng(0).uniform(-0.25, 0.25, len(x))
    size = np.clip(3000 / max(len(x), 1), 1.5, 12)
    axes.scatter(x, y / (2 * np.pi), size, group_colour(0), alpha=0.6, linewidths=0, rasterized=True)
    axes.set(
        xlabel=literal(covariate.title, 40), ylabel=f"Phase of {loop.title.lower()} (turns)", ylim=(0, 1)
    )
    mark_conditions(axes.xaxis, covariate, covariate.centres)


def draw_confusion(axes: Axes, counts: pd.DataFrame) -> None:
    """The share of each actual label (rows) that was decoded as each (columns)."""
    shares = 100 * counts.to_numpy(float) / counts.to_numpy().sum(1, keepdims=True)
    image = axes.imshow(shares, "Blues", vmin=0, vmax=100, aspect="auto", interpolation="none")
    draw_colour_bar(beside(axes), image, "Share of the actual (%)")
    labels = tuple(map(str, counts.index))
    upright = pd.to_numeric(pd.Series(labels), errors="coerce").isna().any()
    for axis in (axes.xaxis, axes.yaxis):
        mark_labels(axis, labels, np.arange(len(labels)), upright)
    axes.set(xlabel="Decoded", ylabel="Actual")
