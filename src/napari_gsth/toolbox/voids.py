"""The Betti numbers of a recording's frames, as a table and scores."""

import numpy as np
import pandas as pd

from ..settings.toolbox import VoidSettings
from ..topology.betti import betti_numbers
from ..topology.diagrams import lifetimes
from .findings import Findings, Material


def void_findings(material: Material, settings: VoidSettings) -> Findings:
    scattering = settings.space == "scattering"
    points = material.components[:, : settings.dimensions] if scattering else material.trajectory
    unit = points / (np.sqrt(points.var(0).sum()) or 1)  # so that recordings can be compared
    betti = betti_numbers(unit, settings.filtration, confidence=settings.confidence, seed=material.seed)
    table = pd.DataFrame(betti.diagram, columns=["dimension", "birth", "death"]).astype({"dimension": int})
    table["band"] = betti.band[table["dimension"]]
    table["counted"] = table["death"] - table["birth"] > table["band"]
    scores = {f"betti_{dimension}": float(count) for dimension, count in enumerate(betti.numbers)}
    scores["longest_void"] = float(lifetimes(betti.diagram, 2).max(initial=0))
    return Findings(tables={"voids": table}, scores=scores)
