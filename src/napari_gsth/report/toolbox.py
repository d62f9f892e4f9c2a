"""The optional analyses in words and figures, for the report and the window."""

from collections.abc import Callable
from dataclasses import dataclass

from matplotlib.figure import Figure

from ..pipeline.wording import duration
from ..result import Result
from ..settings.toolbox import FrameSettings
from . import group_figures, toolbox_plots
from .shapes import EMBEDDINGS

CLUSTERINGS = {
    "kmeans": "k-means",
    "hierarchical": "Ward's hierarchical clustering",
    "dbscan": "DBSCAN",
    "louvain": "Louvain communities of a nearest-neighbour graph",
}
# Silhouettes of clouds with no groups scatter by less than this round their chance level.
CLEARLY_SEPARATED = 0.1


@dataclass(frozen=True, eq=False)
class Part:
    title: str
    sentence: str
    figure: Figure
    method: str
    """Its share of the methods paragraph."""


def toolbox_figures(result: Result) -> dict[str, Figure]:
    """A figure, under its title, for each optional analysis that the result holds."""
    return {part.title: part.figure for part in toolbox_parts(result)}


def toolbox_parts(result: Result) -> list[Part]:
    return [describe(result) for table, describe in _PARTS.items() if table in result.toolbox]


def _states(result: Result) -> Part:
    settings, scores = result.settings.toolbox.states, result.summary.scores
    dwell = duration(scores["state_dwell_frames"], result.summary.frame_rate)
    return Part(
        "Dwell times and transitions",
        f"{_grouping(result, 'state', 'frames')} A visit lasts {dwell} on average.",
        group_figures.state_dynamics(result),
        f"Frames were grouped into states by {CLUSTERINGS[settings.method]} on the leading principal "
        f"components{_tuned(settings.count)}.",
    )


def _ensembles(result: Result) -> Part:
    settings, nodes = result.settings.toolbox.ensembles, result.summary.nodes
    return Part(
        "Ensembles",
        _grouping(result, "ensemble", nodes),
        group_figures.ensembles(result),
        f"The {nodes} were grouped into ensembles by {CLUSTERINGS[settings.method]} on the leading principal "
        f"components of their z-scored traces{_tuned(settings.count)}.",
    )


def _grouping(result: Result, name: str, members: str) -> str:
    count = result.summary.scores[f"{name}_count"]
    ours, chance = result.toolbox[f"{name}_separation"].iloc[0]
    if count < 2:
        return f"The {members} do not fall into separate {name}s."
    silhouettes = f"(silhouette {ours:.2f}, against {chance:.2f} for a cloud with no groups)"
    if ours < chance + CLEARLY_SEPARATED:
        return (
            f"The {members} were divided into {count:.0f} {name}s, but these are not clearly separate "
            f"{silhouettes}. Read them as slices of a continuum."
        )
    return f"The {members} form {count:.0f} {name}s {silhouettes}."


def _tuned(count: int | None) -> str:
    return f", asking for {count}" if count else ", with their number chosen by the silhouette"


def _voids(result: Result) -> Part:
    settings = result.settings.toolbox.voids
    pieces, loops, voids = (int(result.summary.scores[f"betti_{dimension}"]) for dimension in range(3))
    filtration = "alpha" if settings.filtration == "alpha" else "Rips"
    space = f"the first {settings.dimensions} principal components"
    space = space if settings.space == "scattering" else "the trajectory"
    return Part(
        "Voids and Betti numbers",
        f"In {space}, the {settings.confidence:.0%} confidence band leaves {_counted(pieces, 'piece')}, "
        f"{_counted(loops, 'ring')} and {_counted(voids, 'void')}. This describes the cloud of frames, and "
        "does not test whether a pattern recurs.",
        toolbox_plots.voids(result),
        f"Betti numbers of {space} were counted in the {filtration} "
        f"filtration of landmark frames, above a {settings.confidence:.0%} Hausdorff band from a block "
        "bootstrap.",
    )


def _counted(count: int, thing: str) -> str:
    return f"{count or 'no'} {thing}{'' if count == 1 else 's'}"


def _periodicity(result: Result) -> Part:
    settings, scores = result.settings.toolbox.periodicity, result.summary.scores
    sources = {"cells": "all traces together", "mean": "the mean trace", "movie": "the movie's pixels"}
    source = f"the trace of cell {settings.cell}" if settings.cell else sources[settings.source]
    window = duration(result.toolbox["periodicity_windows"]["window_frames"][0], result.summary.frame_rate)
    return Part(
        "Periodicity",
        f"For {source}, periodicity is {scores['periodicity']:.2f} and quasi-periodicity "
        f"{scores['quasi_periodicity']:.2f}. One clean rhythm scores about 1 and 0, and two that never lock "
        "about 0.6 and 0.4. These scores are no test: slow noise can reach 0.6 and 0.2.",
        toolbox_plots.periodicity(result),
        f"Periodicity and quasi-periodicity of {source} were scored from the Rips persistence (mod 3) of "
        f"centred unit sliding windows of {window} (Tralie and Perea).",
    )


def _cubical(result: Result) -> Part:
    settings = result.settings.toolbox.cubical
    return Part(
        "The shape of each frame",
        f"Total persistence adds up how far all of a frame's {settings.features} spots and rings stand out, "
        "and the largest bar follows the strongest one. Frames of like shape lie close on the trajectory.",
        toolbox_plots.cubical(result),
        f"Cubical persistence of the {'super' if settings.features == 'bright' else 'sub'}level sets was "
        f"computed for {_frames(settings)}.",
    )


def _sweep(result: Result) -> Part:
    settings = result.settings.toolbox.sweep
    return Part(
        "Line sweep",
        "A line across a frame crosses more pieces when more separate spots are bright. A line across a "
        "convex cell crosses one piece, and more where the cell is branched or hollow.",
        toolbox_plots.sweep(result),
        f"Runs of pixels were counted along each row and column, at {settings.thresholds} thresholds, "
        f"for {_frames(settings)}.",
    )


def _frames(settings: FrameSettings) -> str:
    steps = [
        "less the mean image" if settings.image == "change" else "",
        f"smoothed by a Gaussian of sigma {settings.smoothing_px:g} px" if settings.smoothing_px else "",
        "within a mask" if settings.mask else "",
    ]
    return ", ".join(["each frame", *filter(None, steps)])


def _decoding(result: Result) -> Part:
    settings, measured = result.settings.toolbox.decoding, "decoding_r2" in result.summary.scores
    model = "Ridge regression" if measured else "Linear discriminant analysis"
    measure = "R²" if measured else "balanced accuracy"
    unnamed = "the values" if settings.values else "the intervals"
    target = f"“{settings.target}”" if settings.target else unnamed
    features = f"the {settings.features} features"
    if settings.features == "trajectory":
        features = f"the {EMBEDDINGS[result.settings.trajectory.method]} trajectory"
    score, chance, p_value = result.toolbox["decoding_score"].iloc[0]
    verdict = "better" if p_value <= result.settings.loops.alpha else "no better"
    return Part(
        "Decoding",
        f"From {features}, {target} can be predicted {verdict} than by chance: {measure} {score:.2f}, "
        f"against {chance:.2f} (p = {p_value:.2g}).",
        toolbox_plots.decoding(result, measure, score),
        f"{model} predicted {target} from {features}, cross-validated in {settings.blocks} blocks of time; "
        f"chance came from {len(result.toolbox['decoding_chance'])} copies of the target, shifted and "
        "stretched in time.",
    )


_PARTS: dict[str, Callable[[Result], Part]] = {
    "states": _states,
    "ensembles": _ensembles,
    "voids": _voids,
    "periodicity": _periodicity,
    "cubical_features": _cubical,
    "sweep_levels": _sweep,
    "decoding": _decoding,
}
"""Each analysis, under the table that shows it has run."""
