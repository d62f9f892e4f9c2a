"""Do the groups differ? The window and the command both run this."""

from collections.abc import Sequence
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

from ...errors import InputError
from ...io.refusals import some
from ...io.results.folder import load_result, load_summary
from ...progress import track
from ...report.methods import methods_paragraph
from ...settings import Settings
from ..arguments import Paths, full_path
from ..batch.jobs import finding_of, is_stale
from ..pages import render
from ..sheet import Sheet
from . import wording
from .evidence import Evidence
from .matching import Matching, Size
from .permutation import Change, permutation_tests
from .prediction import FEWEST_ANIMALS, predictions
from .roster import NEW, find_results, read_roster
from .samples import Sample, read_samples, setting_differences
from .scores import plain, score_table
from .shapes import describe


class Comparison(Evidence):
    """What `compare` found. The manual's page on comparing groups describes the columns of its tables.

    Attributes
    ----------
    groups
        Their names, in the sheet's order.
    table, scores
        One row for each recording or interval: what it is, and its single numbers.
    tests
        One row for each measure and pair of groups, as in tests.csv.
    notes
        What to know before relying on the findings.

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> from napari_gsth import analyze, compare, save_result
    >>> rng, names = np.random.default_rng(0), ["control", "drug"]
    >>> for name in names:
    ...     save_result(analyze(rng.normal(size=(60, 8)), {"trajectory": {"method": "pca"}}), name)
    >>> comparison = compare(names, pd.DataFrame({"recording": names, "group": names}))
    >>> comparison.scores["significant_loops"].tolist()
    [0.0, 0.0]
    """

    @property
    def findings(self) -> list[str]:
        """The answer, then a sentence for each test and prediction."""
        return wording.findings(self)

    def __repr__(self) -> str:
        return f"<Comparison of {len(self.table)} samples in {some(self.groups)}. {self.findings[0]}>"

    def _repr_html_(self) -> str:
        clearest = self.tests.sort_values(["p_adjusted", "p_value"]).head().to_dict("records")
        return render("summary.html", comparison=self, clearest=clearest, plain=plain)


def compare(
    results: Paths,
    sheet: str | Path | pd.DataFrame | None = None,
    *,
    by: str | None = None,
    intervals: str | Sequence[str] = (),
    annotations: str | Path | None = None,
    predict: str | None = None,
    graphs: bool = False,
    whole: bool = False,
    mixed_settings: bool = False,
    seed: int = 0,
) -> Comparison:
    """Compare result folders, or the results in batch folders. `save_comparison` writes what it returns.

    Parameters
    ----------
    results
        The folder of a batch or of a result, or several.
    sheet
        A table, or its path, with the columns recording, group and animal. A recording whose group is empty
        has it predicted.
    by
        The sheet's column that holds the groups, if it is not "group".
    intervals
        Names of intervals to compare: a list, or text with commas.
    annotations
        The path of a table of intervals, to use in place of each result's own.
    predict
        A column of numbers in the sheet, to be predicted by regression.
    graphs
        Also tell the groups apart with a graph neural network on the cells. It needs the extra `learn`.
    whole
        Compare the results as they are, even where the groups differ in size, frame rate or noise.
    mixed_settings
        Compare results that were made with different settings or are out of date, and say so in the report.
    seed
        For the relabellings, the folds, the cells that are drawn and the noise that is added.

    Returns
    -------
    Comparison
        Its `findings` are the answer in words, `tests` has a row for each measure, and `notes` says what to
        know before relying on them.

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> from napari_gsth import analyze, compare, save_result
    >>> rng, names = np.random.default_rng(0), ["fish1", "fish2", "fish3", "fish4"]
    >>> for name in names:
    ...     save_result(analyze(rng.normal(size=(60, 8)), {"trajectory": {"method": "pca"}}), name)
    >>> sheet = pd.DataFrame({"recording": names, "group": ["control", "control", "drug", "drug"]})
    >>> compare(names, sheet).findings[0]
    'There are too few animals to tell: no p-value could be below 0.33.'
    """
    seed = Settings().updated({"seed": seed}).seed
    if graphs:
        from .graphs import predict_from_graphs  # without PyTorch, this refuses ahead of the work
    names = intervals.split(",") if isinstance(intervals, str) else intervals
    intervals = list(dict.fromkeys(str(name).strip() for name in names if str(name).strip()))
    marks = full_path(annotations, "the annotations") if annotations else None
    folders = find_results(results)
    roster, notes = read_roster(folders, None if sheet is None else Sheet(sheet), by, predict, not intervals)
    notes = _check_current(list(roster["folder"]), mixed_settings) + notes
    samples = [
        sample
        for folder in track(list(roster["folder"]), "Reading the results")
        for sample in read_samples(folder, intervals, marks)
    ]
    if len(samples) < 2:
        raise InputError(
            f"Only {samples[0].origin.folder} is there to compare. Add results, or two intervals."
        )
    table = _table(roster, samples)
    differences = setting_differences(samples) or _difference_in_nodes(table, samples)
    notes += _check_settings(differences, mixed_settings)
    notes += _count_copies_once(table, samples) + _note_of_rates(table)
    samples, size, table["added_noise"], sizes_compare = _made_alike(samples, table, whole, seed, notes)
    if not sizes_compare and any("transient_size" in sample.summary.scores for sample in samples):
        notes.append("The size of transients is left out, since here it depends on the light or the camera.")
    scores = score_table(samples, sizes_compare)
    diagrams = [sample.diagram for sample in samples]
    shapes = describe(diagrams)
    measures = shapes.measures() | {name: scores[[name]].to_numpy(float) for name in scores}
    classes, numbers = predictions(table, diagrams, scores, seed)
    graph_classes = None
    if graphs and classes:
        graph_classes = predict_from_graphs(table, samples, classes.truth, sizes_compare, seed)
    elif graphs:
        notes.append(f"The graph network was not trained: it needs two groups of {FEWEST_ANIMALS} animals.")
    example = methods_paragraph(load_result(samples[0].origin.folder))
    if (size or intervals) and samples[0].origin.settings.trajectory.method == "autoencoder":
        example += " For the comparison, the frames were embedded by PHATE in place of the autoencoder."
    return Comparison(
        table=table,
        scores=scores,
        groups=[group for group in dict.fromkeys(table["group"]) if group != NEW],
        shapes=shapes,
        tests=permutation_tests(table, measures, *_contrasts(table), seed, _changes(table)),
        classes=classes,
        numbers=numbers,
        graph_classes=graph_classes,
        predicted_column=predict,
        size=size,
        notes=notes,
        example=example,
    )


def _table(roster: pd.DataFrame, samples: list[Sample]) -> pd.DataFrame:
    table = roster.set_index("folder").loc[[sample.origin.folder for sample in samples]].reset_index()
    table = table.assign(
        interval=[sample.interval for sample in samples],
        condition=table["group"],
        n_frames=[len(sample.frames) for sample in samples],
        n_cells=[sample.summary.n_cells for sample in samples],
        frame_rate=np.array([sample.summary.frame_rate for sample in samples], float),
        finding=[finding_of(sample.summary) for sample in samples],
        name=table["recording"],
    )
    if samples[0].interval:
        several = table["condition"].nunique() > 1
        groups = table["condition"] + ": " + table["interval"] if several else table["interval"]
        table["group"] = groups.where(table["condition"] != NEW, NEW)
        table["name"] += ": " + table["interval"]
    return table


def _made_alike(
    samples: list[Sample], table: pd.DataFrame, whole: bool, seed: int, notes: list[str]
) -> tuple[list[Sample], Size, np.ndarray, bool]:
    """The samples, what they were cut to, the noise that each was given, and whether signals' sizes compare.

    What was done, or should have been, is added to `notes`.
    """
    matching = Matching(samples, table, seed)
    size, true_zeros = matching.size, all(sample.origin.has_true_zero for sample in samples)
    if whole:
        if size:
            notes.append(
                f"The groups differ in {size.what}, and were kept whole. That alone may separate them."
            )
        return samples, Size(), np.zeros(len(samples)), true_zeros
    if size:
        notes.append(f"The groups differ in {size.what}, so all were analysed again after {size.changes}.")
        samples = matching.matched()
    return samples, size, matching.added_noise, true_zeros and matching.sizes_compare


def _testable(table: pd.DataFrame) -> pd.DataFrame:
    """A row for each group that has several animals. One animal is no sample of anything."""
    known = table[table["group"] != NEW]
    return known[known.groupby("group")["animal"].transform("nunique") > 1].drop_duplicates("group")


def _contrasts(table: pd.DataFrame) -> tuple[list[tuple[str, str]], list[str]]:
    """The pairs of groups to test, and the groups to test together."""
    cells = _testable(table)
    pairs = [
        (first.group, second.group)
        for first, second in combinations(cells.itertuples(), 2)
        if first.condition == second.condition or first.interval == second.interval
    ]
    one_factor = min(cells["condition"].nunique(), cells["interval"].nunique()) == 1
    return pairs, list(cells["group"]) if one_factor and len(cells) > 2 else []


def _changes(table: pd.DataFrame) -> list[Change]:
    """Whether two conditions change alike between two intervals.

    A change that is significant in one condition and not in the other does not show that they differ.
    """
    cells = _testable(table)
    group = cells.set_index(["condition", "interval"])["group"]
    return [
        Change(
            f"{second} vs {first} in the change from {early} to {late}",
            (group[first, early], group[second, early]),
            (group[first, late], group[second, late]),
        )
        for first, second in combinations(cells["condition"].unique(), 2)
        for early, late in combinations(cells["interval"].unique(), 2)
    ]


def _check_settings(differences: list[str], allowed: bool) -> list[str]:
    if not differences:
        return []
    listed = some(differences, 4)
    if not allowed:
        raise InputError(
            f"The results were made with different settings: {listed}. Analyse them alike with gsth batch, "
            "or allow mixed settings (--mixed-settings)."
        )
    return [f"The results were made with different settings, which alone may separate them: {listed}."]


def _check_current(folders: list[Path], allowed: bool) -> list[str]:
    stale = [one.name for one in track(folders, "Checking the results") if is_stale(one, load_summary(one))]
    if not stale:
        return []
    fault = (
        f"Some results are out of date ({some(stale)}): their recordings, or files read with them, have "
        "changed since."
    )
    if not allowed:
        raise InputError(
            f"{fault} Analyse them again, as gsth batch does. If the files were only copied or saved anew, "
            "allow mixed settings (--mixed-settings)."
        )
    return [fault]


def _count_copies_once(table: pd.DataFrame, samples: list[Sample]) -> list[str]:
    """Give all results of one recording to one animal, since a copy is no further evidence."""
    origins = [sample.origin for sample in samples]
    keys = [f"{one.summary.source or one.folder} {one.summary.fingerprint}" for one in origins]
    first = table.groupby(np.array(keys))[["animal", "pair"]].transform("first")
    copies = table["recording"][table["animal"] != first["animal"]].unique()
    table[["animal", "pair"]] = first
    if not len(copies):
        return []
    return [f"Some results repeat another's recording ({some(copies)}), and count as that one's animal."]


def _note_of_rates(table: pd.DataFrame) -> list[str]:
    unknown = table["frame_rate"].isna()
    if unknown.all() or not unknown.any():
        return []
    return [
        f"Some frame rates are unknown ({some(table['recording'][unknown].unique())}), so those could not be "
        "matched to the others. Give every recording its own."
    ]


def _difference_in_nodes(table: pd.DataFrame, samples: list[Sample]) -> list[str]:
    """A field whose cells cannot be told apart is divided into regions, and a dim group's often is."""
    shares = pd.Series([one.summary.nodes == "regions" for one in samples]).groupby(table["group"]).mean()
    shares = shares.drop(NEW, errors="ignore")
    if shares.max() - shares.min() < 0.5:
        return []
    return [f"cells.method came to regions in {shares.idxmax()} but to cells in {shares.idxmin()}"]
