"""The Betti numbers of a recording's frames, as a table and scores."""

from __future__ import annotations

import numpy as np
import pandas as pd

from .. import drawing
from ..dynamics.states import leading_components
from ..loops.rings.ring import Ring
from ..result import Result
from ..settings.toolbox import VoidSettings
from ..topology.betti import betti_numbers
from ..topology.diagrams import lifetimes
from .findings import Findings, Material, Part


def run(material: Material, settings: VoidSettings) -> Findings:
    points = _states(material, settings.dimensions) if settings.space == "scattering" else material.trajectory
    unit = points / (np.sqrt(points.var(0).sum()) or 1)  # so that recordings can be compared
    betti = betti_numbers(unit, settings.filtration, confidence=settings.confidence, seed=material.seed)
    table = pd.DataFrame(betti.diagram, columns=["dimension", "birth", "death"]).astype({"dimension": int})
    table["band"] = betti.band[table["dimension"]]
    table["counted"] = table["death"] - table["birth"] > table["band"]
    scores = {f"betti_{dimension}": float(count) for dimension, count in enumerate(betti.numbers)}
    scores["longest_void"] = float(lifetimes(betti.diagram, 2).max(initial=0))
    return Findings(tables={"voids": table}, scores=scores)


def _states(material: Material, dimensions: int) -> np.ndarray:
    """The cloud in which the first ring's bar lies, or without a ring the frames as they are."""
    for mapped in material.loops:
        if mapped.significant and isinstance(mapped.loop, Ring):
            cloud = mapped.loop.cloud
            return leading_components(cloud.points, max(dimensions, 2 * cloud.angles))
    return material.components[:, :dimensions]


def describe(result: Result) -> Part:
    settings = result.settings.toolbox.voids
    pieces, loops, voids = (int(result.summary.scores[f"betti_{dimension}"]) for dimension in range(3))
    filtration = "alpha" if settings.filtration == "alpha" else "Rips"
    space = f"the first {settings.dimensions} principal components"
    if rings := [loop for loop in result.loops if loop.significant and loop.ring]:
        space = f"the denoised frames on ring {rings[0].id}"
    space = space if settings.space == "scattering" else "the trajectory"
    return Part(
        "Voids and Betti numbers",
        f"In {space}, the {settings.confidence:.0%} confidence band leaves {_counted(pieces, 'piece')}, "
        f"{_counted(loops, 'ring')} and {_counted(voids, 'void')}. This describes the cloud of frames, and "
        "does not test whether a pattern recurs.",
        _figure,
        f"Betti numbers of {space} were counted in the {filtration} "
        f"filtration of landmark frames, above a {settings.confidence:.0%} Hausdorff band from a block "
        "bootstrap.",
    )


def _counted(count: int, thing: str) -> str:
    return f"{count or 'no'} {thing}{'' if count == 1 else 's'}"


def _figure(result: Result) -> drawing.Figure:
    """The diagram with its band, and how many bars are alive at each scale."""
    table, figure = result.toolbox["voids"], drawing.new_figure(3.7)
    diagram = drawing.panel(figure, (0.9, 0.5, 3.4, 2.9), title="Bars above the grey band are counted")
    drawing.draw_diagram(diagram, table[["dimension", "birth", "death"]].to_numpy(float))
    curves = drawing.panel(
        figure, (5.5, 0.5, 4.1, 2.9), "Scale (arbitrary units)", "Bars alive", "Betti curves"
    )
    scales = np.linspace(0, diagram.get_ylim()[1], 300)
    diagram.fill_between(
        scales, scales, scales + table["band"].min(), color=drawing.FAINT, alpha=0.35, linewidth=0
    )
    diagram.plot(
        (0, 0),
        (0, table["band"].max()),
        color=drawing.FAINT,
        alpha=0.35,
        linewidth=9,
        solid_capstyle="butt",
        zorder=0,
    )
    for dimension, bars in table.groupby("dimension"):
        colour = drawing.DIMENSION_COLOURS[int(dimension)]
        births, deaths = (np.searchsorted(np.sort(bars[end]), scales, "right") for end in ("birth", "death"))
        curves.step(scales, births - deaths, color=colour, linewidth=1.2, where="post")
    curves.set_yscale("symlog", linthresh=2)
    curves.set_yticks([0, 1, 2, 10, 100], ["0", "1", "2", "10", "100"])
    return figure
