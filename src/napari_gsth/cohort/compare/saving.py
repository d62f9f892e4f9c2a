"""A comparison's report and tables."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from ...progress import checkpoint
from ..arguments import Paths, full_path
from ..pages import check_folder, render, write_files
from . import figures, wording
from .comparison import Comparison, compare
from .distances import coordinates
from .permutation import mean_band
from .prediction import Prediction
from .scores import plain
from .shapes import BOTTLENECK, WASSERSTEIN

MARKER = ".gsth-comparison"
FILES = (
    *("report.html", "comparison.json", "samples.csv", "tests.csv", "curves.csv"),
    *("wasserstein.csv", "bottleneck.csv"),
)
_SAMPLE_COLUMNS = [
    "recording",
    "interval",
    "group",
    "animal",
    "n_frames",
    "n_cells",
    "added_noise",
    "finding",
]


def compare_into(folder: Path, results: Paths, **options: Any) -> Comparison:
    """Compare and save. A folder whose other files would be overwritten is refused before the work starts."""
    check_folder(folder, MARKER, FILES)
    comparison = compare(results, **options)
    save_comparison(comparison, folder)
    return comparison


def save_comparison(comparison: Comparison, folder: str | Path) -> None:
    """Write a comparison's report and tables, whole or not at all.

    Parameters
    ----------
    comparison
        From `compare`.
    folder
        Where to write. An earlier comparison there is replaced, and no other file.

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> from napari_gsth import analyze, compare, save_comparison, save_result
    >>> rng, names = np.random.default_rng(0), ["control", "drug"]
    >>> for name in names:
    ...     save_result(analyze(rng.normal(size=(60, 8)), {"trajectory": {"method": "pca"}}), name)
    >>> save_comparison(compare(names, pd.DataFrame({"recording": names, "group": names})), "comparison")
    >>> pd.read_csv("comparison/samples.csv")["group"].tolist()
    ['control', 'drug']
    """
    checkpoint("Writing the report")
    names = list(comparison.table["name"])
    distances = [
        pd.DataFrame(comparison.shapes.distances[name], names, names).rename_axis("").reset_index()
        for name in (WASSERSTEIN, BOTTLENECK)
    ]
    contents = (
        _page(comparison),
        _record(comparison),
        _samples(comparison),
        comparison.tests,
        _curves(comparison),
    )
    checkpoint()
    write_files(
        full_path(folder, "the folder"), MARKER, dict(zip(FILES, (*contents, *distances), strict=True))
    )


def _page(comparison: Comparison) -> str:
    numbers = comparison.numbers
    return render(
        "compare.html",
        comparison=comparison,
        differs=wording.differs(comparison),
        methods=wording.methods(comparison),
        alpha=wording.ALPHA,
        plain=plain,
        samples=_samples(comparison).to_dict("records"),
        confusion=_confusion(comparison.classes, comparison.groups),
        graph_confusion=_confusion(comparison.graph_classes, comparison.groups),
        maps={name: figures.distance_figure(comparison, name) for name in comparison.shapes.distances},
        curves=figures.curve_figure(comparison),
        images=figures.image_figure(comparison),
        scores=figures.score_figure(comparison),
        regression=numbers and figures.regression_figure(numbers, str(comparison.predicted_column)),
    )


def _confusion(classes: Prediction | None, groups: list[str]) -> list[list[Any]]:
    if classes is None:
        return []
    counts = pd.crosstab(classes.truth, classes.predicted[classes.truth.index])
    return counts.reindex(index=groups, columns=groups, fill_value=0).reset_index().to_numpy().tolist()


def _predictions(comparison: Comparison) -> tuple[Prediction | None, ...]:
    return comparison.classes, comparison.numbers, comparison.graph_classes


def _record(comparison: Comparison) -> str:
    record: dict[str, Any] = {
        "findings": comparison.findings,
        "groups_differ": wording.differs(comparison) if len(comparison.tests) else None,
        "groups": comparison.groups,
        "cut_to": vars(comparison.size),
        "warnings": comparison.notes,
        "methods": wording.methods(comparison),
    }
    for name, one in zip(
        ("classification", "regression", "graph_classification"), _predictions(comparison), strict=True
    ):
        record[name] = one and {
            key: getattr(one.validation, key) for key in ("score", "interval", "chance", "folds", "chosen")
        }
    return json.dumps(record, indent=1, ensure_ascii=False)


def _samples(comparison: Comparison) -> pd.DataFrame:
    table = comparison.table[_SAMPLE_COLUMNS].copy()
    table[["map_1", "map_2"]] = coordinates(comparison.shapes.distances[WASSERSTEIN])[:, :2]
    names = "predicted_group", "predicted_number", "predicted_group_from_graph"
    for name, one in zip(names, _predictions(comparison), strict=True):
        if one is not None:
            table[name] = one.predicted
    return pd.concat([table, comparison.scores], axis=1)


def _curves(comparison: Comparison) -> pd.DataFrame:
    parts = []
    for name, (grid, curves) in comparison.shapes.curves.items():
        for group, values in zip(comparison.groups, figures.by_group(comparison, curves), strict=True):
            mean, half = mean_band(values)
            bands = {"mean": mean, "low": mean - half, "high": mean + half}
            parts.append(pd.DataFrame({"curve": name, "group": group, "scale": grid} | bands))
    return pd.concat(parts)
