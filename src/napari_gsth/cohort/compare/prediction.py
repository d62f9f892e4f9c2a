"""How well the diagrams and scores tell the groups apart, and what they say of new recordings."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from .learning import DiagramClassifier, DiagramRegressor, Validation
from .roster import NEW

# One to test, and two so that the search within can hold one out.
FEWEST_ANIMALS = 3
FEWEST_FOR_REGRESSION = 6


@dataclass(frozen=True, eq=False)
class Prediction:
    validation: Validation
    truth: pd.Series
    """Of the samples that were learnt from."""
    predicted: pd.Series
    """Held-out predictions for those, and the final model's for the new ones."""
    candidates: list[str]
    """What the search chose among, or the features of a graph network."""
    left_out: list[str]


def predictions(
    table: pd.DataFrame, diagrams: list[np.ndarray], scores: pd.DataFrame, seed: int
) -> tuple[Prediction | None, Prediction | None]:
    """Of the group, and of the number. None where too few animals have one, or all have the same."""

    def predict(model: DiagramClassifier | DiagramRegressor, truth: pd.Series) -> Prediction:
        known, new = truth.index, table.index.difference(truth.index)
        scored = model.validate([diagrams[n] for n in known], truth, table["pair"][known], scores.loc[known])
        predicted = pd.Series(scored.predictions, known).reindex(table.index)
        if len(new):
            predicted[new] = model.predict([diagrams[n] for n in new], scores.loc[new])
        return Prediction(scored, truth, predicted, model.candidates_.names, model.left_out_)

    grouped, numbered = table[table["group"] != NEW], table[np.isfinite(table["target"])]
    animals = grouped.groupby("group")["pair"].nunique()
    classify = len(animals) > 1 and animals.min() >= FEWEST_ANIMALS
    regress = numbered["pair"].nunique() >= FEWEST_FOR_REGRESSION and numbered["target"].nunique() > 1
    return (
        predict(DiagramClassifier(seed), grouped["group"]) if classify else None,
        predict(DiagramRegressor(seed), numbered["target"]) if regress else None,
    )
