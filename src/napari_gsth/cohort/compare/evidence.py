"""The numbers of a comparison, from which its words and figures are made."""

from dataclasses import dataclass

import pandas as pd

from .matching import Size
from .prediction import Prediction
from .shapes import Shapes


@dataclass(frozen=True, eq=False)
class Evidence:
    table: pd.DataFrame
    """One row a sample, with its name, folder, interval, group, animal, pair, size and finding."""
    scores: pd.DataFrame
    groups: list[str]
    shapes: Shapes
    tests: pd.DataFrame
    classes: Prediction | None
    numbers: Prediction | None
    graph_classes: Prediction | None
    """The groups as a graph network tells them, if that was asked for."""
    predicted_column: str | None
    size: Size
    """What the samples were cut to, if they were."""
    notes: list[str]
    example: str
    """The methods of the first recording."""
