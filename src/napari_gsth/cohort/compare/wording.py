"""A comparison in plain words, and as a paper's methods would put it."""

from importlib.metadata import version

import pandas as pd

from ...io.refusals import some
from .design import PERMUTATIONS
from .evidence import Evidence
from .learning import Validation
from .matching import SURROGATES
from .permutation import ALL_GROUPS
from .prediction import FEWEST_ANIMALS, FEWEST_FOR_REGRESSION
from .scores import plain

ALPHA = 0.05
# Where no test can be made, so many samples have their own findings stated instead.
MOST_LISTED = 6


def differs(comparison: Evidence) -> bool:
    return bool((comparison.tests["p_adjusted"] <= ALPHA).any())


def findings(comparison: Evidence) -> list[str]:
    """The answer, then a sentence for each test and prediction."""
    tests, table = comparison.tests, comparison.table
    few = table if tests.empty and len(table) <= MOST_LISTED else table[:0]
    return [
        _headline(comparison),
        *(f"{name}: {finding}" for name, finding in zip(few["name"], few["finding"], strict=True)),
        *(_contrast(str(name), rows) for name, rows in tests.groupby("comparison", sort=False)),
        *_predictions(comparison),
    ]


def _headline(comparison: Evidence) -> str:
    if differs(comparison):
        return "The groups differ."
    if comparison.tests.empty:
        return (
            "No test was made: it takes two groups of at least two animals each, and a measure that varies."
        )
    if (least := comparison.tests["p_least"].min()) > ALPHA:
        return f"There are too few animals to tell: no p-value could be below {least:.2g}."
    return "No difference between the groups was found. That is no proof that they are alike."


def _contrast(name: str, rows: pd.DataFrame) -> str:
    rows = rows.sort_values(["p_adjusted", "r_squared"], ascending=[True, False])
    best, count = rows.iloc[0], int((rows["p_adjusted"] <= ALPHA).sum())
    subject = "All groups" if name == ALL_GROUPS else name
    figures = (
        f"{plain(best['measure'])} (R² = {best['r_squared']:.2f}, adjusted p = {best['p_adjusted']:.2g})"
    )
    if count:
        return f"{subject}: {count} of {len(rows)} measures differ, most clearly {figures}."
    if rows["p_least"].min() > ALPHA:
        return f"{subject}: too few animals to tell. The largest difference is in {figures}."
    return f"{subject}: none of {len(rows)} measures differs. The closest is {figures}."


def _predictions(comparison: Evidence) -> list[str]:
    table, sentences = comparison.table, []
    if classes := comparison.classes:
        sentences.append(_accuracy(classes.validation, "The group of a held-out animal's recording is told"))
        if graphs := comparison.graph_classes:
            sentences.append(_accuracy(graphs.validation, "A graph network on the cells tells it"))
        if len(new := table.index.difference(classes.truth.index)):
            guesses = (f"{table['name'][row]} is {classes.predicted[row]}" for row in new)
            sentences.append(f"Predicted, since the sheet gives them no group: {some(guesses)}.")
    elif len(new := table["name"][~table["group"].isin(comparison.groups)]):
        sentences.append(f"To predict {some(new)}, every group needs {FEWEST_ANIMALS} animals.")
    column = comparison.predicted_column
    if numbers := comparison.numbers:
        error = (numbers.predicted - numbers.truth).abs().mean()
        sentences.append(
            f"In held-out animals, {column} is predicted with R² = {numbers.validation.score:.2f} "
            f"(chance is 0) and a mean error of {error:.3g}."
        )
        if len(new := table.index.difference(numbers.truth.index)):
            guesses = (f"{table['name'][row]} has {numbers.predicted[row]:.3g}" for row in new)
            sentences.append(f"Predicted, since the sheet gives them no {column}: {some(guesses)}.")
    elif column:
        sentences.append(f"To predict {column}, {FEWEST_FOR_REGRESSION} animals must have it, not all alike.")
    return sentences


def _accuracy(validation: Validation, subject: str) -> str:
    assert validation.interval is not None
    low, high = validation.interval
    luck = ", so this may be luck" if low <= validation.chance < validation.score else ""
    return (
        f"{subject} with a balanced accuracy of "
        f"{validation.score:.0%} (95% interval {low:.0%} to {high:.0%}). "
        f"Chance is {validation.chance:.0%}{luck}."
    )


def methods(comparison: Evidence) -> str:
    """What was done to these recordings, and nothing that was not."""
    table = comparison.table
    animals = table.groupby("group")["animal"].nunique()
    sizes = ", ".join(f"{animals[group]} in {group}" for group in comparison.groups)
    # A sheet without animals says nothing of them, and neither may the methods.
    unit = "recording" if table["animal"].isin(table["recording"]).all() else "animal"
    sentences = [
        f"Recordings ({table['recording'].nunique()}) were analysed by geometric scattering trajectory "
        f"homology and compared with napari-gsth {version('napari-gsth')} ({unit}s: {sizes})."
    ]
    if table["interval"].any():
        sentences.append("Each interval was analysed on its own, from the traces of its recording.")
    if size := comparison.size:
        sentences.append(
            f"To equalise {size.what}, each was analysed again with a new baseline, after {size.changes}. "
            f"Loops were then tested against up to {SURROGATES} surrogates, until the verdict was clear."
        )
    sentences.append(
        "Each trajectory was scaled to unit size and summarised by the Vietoris-Rips persistence diagram "
        "(H0 and H1) of a fixed number of landmarks. Diagrams were compared by 2-Wasserstein and bottleneck "
        "distances, as Betti curves and, for H1, as first landscapes, smooth persistence curves and "
        f"persistence images. The scores were: {', '.join(map(plain, comparison.scores))}."
    )
    return " ".join(
        [*sentences, *_test_methods(comparison.tests, unit), *_learning_methods(comparison, unit)]
    )


def _test_methods(tests: pd.DataFrame, unit: str) -> list[str]:
    if tests.empty:
        return []
    within = (
        f", within each {unit} or matched pair that was in several groups" if tests["paired"].any() else ""
    )
    pairs = len(set(tests["comparison"]) - {ALL_GROUPS})
    across = f", and across {pairs} comparisons by Bonferroni's" if pairs > 1 else ""
    return [
        "The animal was the unit, and its recordings in a group were averaged."
        if unit == "animal"
        else "Each recording was treated as independent.",
        "With distances taken as principal coordinates, groups were tested on Brown and Forsythe's "
        "statistic for unequal variances by permuting their labels"
        f"{within}, in every possible way or {PERMUTATIONS:,} times where there were more.",
        f"P-values were adjusted across {tests['measure'].nunique()} measures by Westfall and Young's "
        f"step-down method{across}, and called significant at p ≤ {ALPHA}.",
        "For unpaired groups of unequal size, a p-value was at least that of the statistic's F approximation "
        "(Welch's test, for two groups), at conservative degrees of freedom and with Holm's adjustment.",
    ]


def _learning_methods(comparison: Evidence, unit: str) -> list[str]:
    targets = {"group": comparison.classes, comparison.predicted_column: comparison.numbers}
    sentences = [
        f"The {target} was predicted by support vector machines or nearest neighbours (gudhi and "
        f"scikit-learn), with a search over {', '.join(one.candidates)}, the recordings' scores, and a blend "
        f"of the kernels. The search was scored by nested {one.validation.folds}-fold cross-validation "
        f"that kept each {unit} whole and weighted all {unit}s alike."
        for target, one in targets.items()
        if one is not None
    ]
    if graphs := comparison.graph_classes:
        sentences.append(
            "The group was also predicted by a topological graph neural network (Horn and colleagues 2022) "
            f"on the cell graph, from each cell's degree, {', '.join(map(plain, graphs.candidates))}. It was "
            f"scored by {graphs.validation.folds}-fold cross-validation that kept each {unit} whole."
        )
    return sentences
