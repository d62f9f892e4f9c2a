"""Plain facts: each cell's rate and size of transients, the share of active cells, and their correlation."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy.special import ndtr, pdtrc

from .. import drawing
from ..dynamics.similarity import are_correlated, correlation_by_distance, raster_order, similarity
from ..progress import one_blas_thread
from ..result import Result
from ..settings.events import TransientSettings
from ..wording import duration
from .findings import Findings, Material, Part, Statement

# Transients of this height are counted. Noise reaches it once in 300,000 frames.
COUNTED = 4.5
# A cell is active if noise would give it as many transients less often than this.
ALPHA = 0.05
# In fewer frames, finding nothing says nothing.
FEWEST_FRAMES = 50


def run(material: Material, settings: TransientSettings) -> Findings:
    found, cells = material.transients, len(material.graph)
    kept = found.height >= COUNTED
    cell, size = found.cell[kept], found.size[kept]
    counts = np.bincount(cell, minlength=cells)
    active = (counts > 0) & (pdtrc((counts - 1).clip(0), len(material.frames) * ndtr(-COUNTED)) < ALPHA)
    sizes = pd.Series(size).groupby(cell).median().reindex(range(cells)).to_numpy(float)
    table = pd.DataFrame({**onset_columns(material, kept), "size": _four_digits(size)}, copy=False)
    with one_blas_thread():
        alike = similarity(material.delta_f, material.stretches, found.scale)
        order = {} if material.scores_only else {"similarity": np.argsort(raster_order(alike.points))}
    curve, mean = correlation_by_distance(alike, material.isotropic_positions)
    if material.pixel_size_um:
        curve.insert(1, "distance_um", curve["distance"] * material.pixel_size_um)
    scores = {
        "share_of_active_cells": active.mean(),
        **rates("transients", counts.mean(), material),
        "transient_size": pd.Series(sizes[active]).median(),
        "mean_correlation": mean,
        "correlation_of_nearest_cells": curve["correlation"].iloc[0] if len(curve) else np.nan,
    }
    test = pd.DataFrame([{"scale_frames": found.scale, "shared_light": found.lit}])
    return Findings(
        cell_columns={
            "active": active,
            "transients": counts,
            **rates("transients", counts, material),
            "transient_size": sizes,
            **order,
        },
        tables={"transients": table, "transient_test": test, "correlation_by_distance": curve},
        scores={name: float(score) for name, score in scores.items() if np.isfinite(score)},
        statements=_when_nothing_is_shared(material, bool(active.any())),
    )


def describe(result: Result) -> Part:
    cells, summary, (test,) = result.cells, result.summary, result.toolbox["transient_test"].itertuples()
    active, nodes = cells[cells["active"]], summary.nodes
    words = f"{len(active)} of {len(cells)} {nodes} have transients that stand out from their noise"
    if len(active):
        rate = (
            f"{two_digits(active['transients_per_min'].median())} a minute"
            if summary.frame_rate
            else f"{two_digits(active['transients_per_frame'].median() * 1000)} in 1,000 frames"
        )
        words += f": typically {rate}, of size {two_digits(active['transient_size'].median())}"
    words += "."
    if "mean_correlation" in summary.scores:
        near = summary.scores.get("correlation_of_nearest_cells")
        words += f" Their traces correlate at {summary.scores['mean_correlation']:z.2f} on average"
        words += "." if near is None else f", and those of the nearest pairs at {near:z.2f}."
    light = ", after subtracting the signal that all shared in fixed proportion" if test.shared_light else ""
    return Part(
        "Transients and correlation",
        words,
        drawing.transients_figure if len(active) else None,
        f"Transients were peaks of each trace's Haar wavelet transform at a scale of "
        f"{duration(test.scale_frames, summary.frame_rate)}{light}, and were counted above {COUNTED} "
        "standard deviations of the noise. Correlations are Pearson's, of ΔF/F.",
    )


def onset_columns(material: Material, which: np.ndarray) -> dict[str, np.ndarray]:
    """The cell and time of these transients. There may be millions, so the numbers are kept short."""
    cell, row = material.transients.cell[which], material.transients.row[which]
    columns = {"label": material.graph.labels[cell], "onset_frame": material.frames.astype(np.int32)[row]}
    return columns if (times := material.times) is None else columns | {"onset_s": times.round(6)[row]}


def rates(name: str, count: float | np.ndarray, material: Material) -> dict[str, np.ndarray]:
    """A count over the time that was analysed, in minutes where the frame rate is known."""
    per_frame = np.divide(count, len(material.frames))
    if material.frame_rate:
        return {f"{name}_per_min": per_frame * material.frame_rate * 60}
    return {f"{name}_per_frame": per_frame}


def counted(count: int, one: str, many: str) -> str:
    return f"one {one}" if count == 1 else f"{count:,} {many}"


def _four_digits(sizes: np.ndarray) -> np.ndarray:
    """That is more than their noise leaves, and is quick to save."""
    unit = 10 ** (3 - np.floor(np.log10(np.maximum(abs(sizes), 1e-15))))
    return np.rint(sizes * unit) / unit


def two_digits(value: float) -> str:
    return f"{float(f'{value:.2g}'):,g}"


def _when_nothing_is_shared(material: Material, any_active: bool) -> tuple[Statement, ...]:
    """The kind of activity, where events and ensembles were sought, and nothing passed any test."""
    scores, nodes = material.earlier.scores, material.nodes
    if (
        scores.get("event_count", 1)
        or scores.get("ensemble_count", 1)
        or any(one.significant for one in material.loops)
    ):
        return ()
    if len(material.frames) < FEWEST_FRAMES or len(material.graph) < 3:
        return ()
    if material.transients.lit:
        words = (
            f"All {nodes} brighten and dim together, in fixed proportion, which may be synchrony or "
            "shared light. Beyond that, no more of them fire together than chance gives."
        )
    elif material.earlier.tables["event_test"]["faint_clusters"].any():
        words = (
            f"{nodes.capitalize()} fire on their own: what they share cannot be told from a background, "
            "such as neuropil."
        )
    elif not any_active:
        words = f"None of the {nodes} has a transient that stands out from its noise."
    elif are_correlated(material.signals):
        words = (
            f"The {nodes} share slow changes of activity, as they may with running, arousal or neuropil. "
            "Beyond those, no more of them fire together than chance gives."
        )
    else:
        words = f"{nodes.capitalize()} fire on their own: no more of them fire together than chance gives."
    return (Statement(words, 1e-3),)
