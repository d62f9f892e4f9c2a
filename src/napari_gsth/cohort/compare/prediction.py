"""How well the diagrams and scores tell the groups apart, and what they say of new recordings."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from .learning import DiagramClassifier, DiagramRegressor, Validation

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
    left_out: list[str]


def predict_groups(
    table: pd.DataFrame, diagrams: list[np.ndarray], scores: pd.DataFrame, seed: int
) -> Prediction | None:
    """None where some group has too few animals."""
    known = table[table["group"] != ""]
    animals = known.groupby("group")["pair"].nunique()
    if len(animals) < 2 or animals.min() < FEWEST_ANIMALS:
        return None
    return _predict(DiagramClassifier(seed), known["group"], table, diagrams, scores)


def predict_number(
    table: pd.DataFrame, diagrams: list[np.ndarray], scores: pd.DataFrame, seed: int
) -> Prediction | None:
    """None where too few animals have the number, or all have the same."""
    known = table[np.isfinite(table["target"])]
    if known["pair"].nunique() < FEWEST_FOR_REGRESSION or known["target"].nunique() < 2:
        return None
    return _predict(DiagramRegressor(seed), known["target"], table, diagrams, scores)


def _predict(
    model: DiagramClassifier | DiagramRegressor,
    truth: pd.Series,
    table: pd.DataFrame,
    diagrams: list[np.ndarray],
    scores: pd.DataFrame,
) -> Prediction:
    known, new = truth.index, table.index.difference(truth.index)
    validation = model.validate(
        [diagrams[row] for row in known], truth, table["pair"][known], scores.loc[known]
    )
    predicted = pd.Series(validation.predictions, known).reindex(table.index)
    if len(new):
        predicted[new] = model.predict([diagrams[row] for row in new], scores.loc[new])
    return Prediction(validation, truth, predicted, model.candidates_.names, model.left_out_)
