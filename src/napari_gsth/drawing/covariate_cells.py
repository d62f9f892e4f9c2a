"""Cells against a covariate: their tuning curves, their trials, and their preferred values on the tissue."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from ..dynamics.covariates.alignment import Aligned
from ..result import Result
from .canvas import FAINT, FONT_SIZE, INK, MUTED, group_colour, literal
from .covariate_colours import covariate_colours, draw_covariate_key, mark_conditions, mark_labels, shortened
from .keys import beside, draw_colour_bar
from .tissue import draw_tissue

MOST_CURVES = 6
MOST_ROWS = 300
# Inches that one condition's average takes at least.
TILE = 0.48


def best_cell(result: Result, name: str | None = None) -> int:
    """The label of the cell that is most strongly tuned."""
    tuning = result.covariates.tuning(name)
    return int(tuning["label"].iloc[tuning["strength"].argmax()])


def draw_tuning(axes: Axes, result: Result, name: str | None, cells: ArrayLike) -> None:
    """The curves of the cells with these labels, with their standard errors; of many cells, their mean's."""
    covariate, count = result.covariates.named(name), np.size(cells)
    means, errors = result.covariates.tuning_curves(name, cells, pooled=count > MOST_CURVES)
    places, is_words = covariate.centres, covariate.kind == "category"
    for number, (label, mean, error) in enumerate(
        zip(means, means.T.to_numpy(), errors.T.to_numpy(), strict=True)
    ):
        colour = group_colour(number)
        if covariate.edges is None:
            dodged = places + 0.1 * (number - (means.shape[1] - 1) / 2) if is_words else places
            axes.errorbar(
                dodged, mean, error, fmt="o" if is_words else "o-", ms=3, lw=1, color=colour, label=str(label)
            )
        else:
            axes.plot(places, mean, color=colour, linewidth=1.2, label=str(label))
            axes.fill_between(places, mean - error, mean + error, color=colour, alpha=0.25, linewidth=0)
    axes.set(xlabel=literal(covariate.title, 40), ylabel="ΔF/F (mean ± SEM)")
    if is_words:
        axes.set_xlim(-0.5, len(places) - 0.5)
    mark_conditions(axes.xaxis, covariate, places)
    if means.shape[1] > 1:
        axes.legend(frameon=False, fontsize=FONT_SIZE - 1, handlelength=1)


def draw_tuned_cells(axes: Axes, result: Result, name: str | None) -> None:
    """The curve of each tuned cell from its least to its most, in the order of their preferred values."""
    covariate, tuning = result.covariates.named(name), result.covariates.tuning(name)
    tuning = tuning.assign(preferred=preferred_values(result, covariate.name))
    tuned = tuning[tuning["significant"]].sort_values("preferred", kind="stable")["label"].to_numpy()
    axes.set(xlabel=literal(covariate.title, 40), ylabel=f"Tuned {result.summary.nodes}")
    if not len(tuned):
        axes.text(
            0.5, 0.5, "None is tuned", ha="center", size=FONT_SIZE, color=MUTED, transform=axes.transAxes
        )
        axes.set(xticks=[], yticks=[])
        return
    shown = tuned[np.linspace(0, len(tuned) - 1, min(len(tuned), MOST_ROWS)).astype(int)]
    curves = result.covariates.tuning_curves(name, shown)[0]
    scaled = (curves - curves.min()) / (curves.max() - curves.min())
    left, right = (-0.5, len(curves) - 0.5) if covariate.edges is None else covariate.edges[[0, -1]]
    extent = (left, right, len(tuned) + 0.5, 0.5)
    image = axes.imshow(scaled.T, "gray_r", aspect="auto", interpolation="none", extent=extent)
    draw_colour_bar(beside(axes), image, "Share of the cell's range").set_ticks([0, 1])
    axes.yaxis.set_major_locator(MaxNLocator(4, integer=True, min_n_ticks=1))
    mark_conditions(
        axes.xaxis, covariate, np.arange(len(curves)) if covariate.edges is None else covariate.centres
    )


def preference_colours(result: Result, name: str | None) -> np.ndarray:
    """RGBA for each cell's preferred value: faded where its tuning is weak, and grey where it has none."""
    covariate, tuning = result.covariates.named(name), result.covariates.tuning(name)
    strength = tuning["strength"].where(tuning["significant"])
    preferred = np.where(strength.notna(), preferred_values(result, covariate.name), np.nan)
    axis = result.covariates.axis_of(name)
    colours = covariate_colours(axis, axis.within(preferred))
    colours[:, 3] = (0.4 + 0.6 * strength / max(strength.quantile(0.75), 1e-9)).clip(upper=1).fillna(0.15)
    return colours


def draw_preferences(axes: Axes, result: Result, name: str | None) -> None:
    """Those colours on the tissue, with their key."""
    shown = result.covariates.axis_of(name)
    draw_covariate_key(axes, shown, f"Preferred {shown.title}")
    draw_tissue(axes, result, preference_colours(result, name))


def draw_trial_averages(axes: Axes, result: Result, name: str | None, cells: ArrayLike | None) -> None:
    """A small plot for each condition: the mean over trials, its standard error, and the trial in grey."""
    covariate, averages = result.covariates.named(name), result.covariates.trial_averages(name, cells)
    shown = np.unique(averages.condition[averages.condition >= 0])
    mean, error, lags = averages.mean[shown, :, 0], np.nan_to_num(averages.error[shown, :, 0]), averages.lags
    width, height = np.array(axes.bbox.size) / axes.figure.dpi
    rows = int(np.ceil(len(shown) / max(width // TILE, np.sqrt(len(shown) * width / height), 1)))
    columns = -(-len(shown) // rows)
    low, high = np.nanmin(mean - error, initial=0), np.nanmax(mean + error, initial=0)
    label_share = min(0.17 * rows / height, 0.5)
    across, down = 1.15 * np.ptp(lags), (high - low or 1) / (0.97 - label_share)
    colours = covariate_colours(covariate, covariate.centres[shown]) * (0.85, 0.85, 0.85, 1)
    labels = shortened(covariate.labels, max(int(width / columns / 0.06), 4))
    for place, condition in enumerate(shown):
        x, y = place % columns * across, -(place // columns) * down
        axes.fill_between(
            (x, x + min(averages.durations[condition], lags[-1])),
            y + low,
            y + high,
            color=FAINT,
            alpha=0.35,
            linewidth=0,
        )
        band = y + mean[place] - error[place], y + mean[place] + error[place]
        axes.fill_between(x + lags, *band, color=colours[place], alpha=0.3, linewidth=0)
        axes.plot(x + lags, y + mean[place], color=colours[place], linewidth=1)
        text = labels[condition]
        axes.text(x + lags.mean(), y + high, text, ha="center", va="bottom", size=FONT_SIZE - 2, color=INK)
    bottom = low - (rows - 1) * down
    axes.set(
        xlim=(lags[0] - 0.1 * np.ptp(lags), lags[0] + columns * across),
        ylim=(bottom - 0.02 * down, low + 0.98 * down),
    )
    ticks = MaxNLocator(2, steps=[1, 2, 5, 10]).tick_values(0, high)
    ticks = ticks[(ticks >= low) & (ticks <= high)]
    axes.set_yticks(ticks + bottom - low, [f"{tick:g}" for tick in ticks])
    end = min(np.nanmedian(averages.durations), 2 * lags[-1] - lags[-2])
    axes.set_xticks((0, end), ("0", f"{end:.2g}"))
    axes.spines["left"].set_bounds(bottom, bottom + high - low)
    axes.spines["bottom"].set_bounds(lags[0], lags[-1])
    axes.spines[["top", "right"]].set_visible(False)
    axes.set(xlabel=f"{_lag_label(covariate)}, by {literal(covariate.name)}", ylabel="ΔF/F (mean ± SEM)")


def draw_trials(axes: Axes, result: Result, name: str | None, cells: ArrayLike | None) -> None:
    """Every trial as a row, gathered by condition."""
    covariate, averages = result.covariates.named(name), result.covariates.trial_averages(name, cells)
    order, lags = np.argsort(averages.condition, kind="stable"), averages.lags
    order = order[averages.condition[order] >= 0]
    extent = (lags[0], 2 * lags[-1] - lags[-2], len(order), 0)
    image = axes.imshow(
        averages.trials[order, :, 0], "gray_r", aspect="auto", interpolation="none", extent=extent
    )
    draw_colour_bar(beside(axes), image, "ΔF/F")
    for lag in (0, min(np.nanmedian(averages.durations), extent[1])):
        axes.axvline(lag, color=group_colour(0), linewidth=0.6)
    shown, first, counts = np.unique(averages.condition[order], return_index=True, return_counts=True)
    mark_labels(axes.yaxis, tuple(covariate.labels[one] for one in shown), first + counts / 2, upright=False)
    axes.set(xlabel=_lag_label(covariate), ylabel=f"Trials, by {literal(covariate.name)}")


def _lag_label(covariate: Aligned) -> str:
    return f"Time in the trial ({'s' if covariate.frame_rate else 'frames'})"


def preferred_values(result: Result, name: str) -> np.ndarray:
    """What each cell prefers, as a number. A category has its place among the others."""
    covariate, preferred = result.covariates[name], result.covariates.tuning(name)["preferred"]
    if covariate.kind == "category":
        preferred = preferred.map(dict(zip(covariate.labels, covariate.centres, strict=True)))
    return preferred.to_numpy(float)
