"""The two models of cells' shapes, with and without their topological term, on data they were not trained on.

python benchmarks/learning_cells.py shapes
python benchmarks/learning_cells.py cells STACK.tif ROIS.zip
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
from imaging import f1
from measuring import print_table
from scipy import ndimage

SEEDS = range(3)


def cells_in_3d(rng: np.random.Generator, count: int, side: int = 16) -> tuple[np.ndarray, ...]:
    """Noisy projections, masks and shapes of tilted discs that are domed, dimpled or pierced."""
    places, shapes = np.indices((side,) * 3) - (side - 1) / 2, []
    for _ in range(count):
        axis = np.r_[1, rng.normal(0, 0.15, 2)]
        height = np.tensordot(axis / np.linalg.norm(axis), places, 1)
        radius = np.sqrt(np.square(places).sum(axis=0) - height**2) / rng.uniform(0.32 * side, 0.45 * side)
        dimple = rng.uniform(0, 1.6) * np.exp(-((radius / 0.4) ** 2))
        shapes.append(np.abs(height) < rng.uniform(2.5, 4) * (np.sqrt((1 - radius**2).clip(0)) - dimple))
    thickness = np.sum(shapes, axis=1)
    # As a segmenter would draw it, the mask has no hole.
    masks = np.array([ndimage.binary_fill_holes(each > 0) for each in thickness])
    return rng.normal(thickness, 1), masks, np.array(shapes)


def spread(values: list[float]) -> str:
    return f"{np.mean(values):.3f} ± {np.std(values):.3f}"


def shapes_table() -> None:
    from skimage.measure import euler_number

    from napari_gsth.learn import ShapeReconstructor

    scores: dict[str, list[list[float]]] = {"With the term": [], "Without": []}
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        taught, (*pictures, shapes) = cells_in_3d(rng, 200), cells_in_3d(rng, 100)
        for name, options in zip(scores, ({}, {"topology": 0}), strict=True):
            found = ShapeReconstructor(seed, **options).fit(*taught).predict(*pictures)
            overlap = (found & shapes).sum(axis=(1, 2, 3)) / (found | shapes).sum(axis=(1, 2, 3))
            same = [euler_number(a) == euler_number(b) for a, b in zip(found, shapes, strict=True)]
            scores[name].append([overlap.mean(), np.mean(same)])
    measures = "Intersection over union", "Share with the right Euler number"
    rows = [
        [what, *(spread([run[at] for run in runs]) for runs in scores.values())]
        for at, what in enumerate(measures)
    ]
    print_table(["Shapes of new cells", *scores], rows)


def cells_table(stack: Path, rois: Path) -> None:
    import tifffile

    from napari_gsth import learn_cells, segment_cells
    from napari_gsth.imaging.labels import centroids
    from napari_gsth.io.cells.labels import read_labels

    movie, rows = tifffile.imread(stack), []
    labels = read_labels(rois, movie.shape[1:])[0]
    upper = np.indices(labels.shape)[0] < len(labels) // 2
    for name, area in (
        ("Upper half, scored on the lower", upper),
        ("Lower half, scored on the upper", ~upper),
    ):

        def score(model: Path | None, area: np.ndarray = area) -> float:
            both = centroids(segment_cells(movie, model=model))[1], centroids(labels)[1]
            return f1(*(centres[~area[*centres.T.astype(int)]] for centres in both), 5)

        row, seconds = [name, f"{score(None):.3f}"], []
        for options in ({}, {"topology": 0}):
            scores = []
            for seed in SEEDS:
                with tempfile.TemporaryDirectory() as folder:
                    start = time.process_time()
                    learn_cells(
                        movie, labels, model := Path(folder) / "model.npz", area=area, seed=seed, **options
                    )
                    seconds.append(time.process_time() - start)
                    scores.append(score(model))
            row.append(spread(scores))
        rows.append([*row, f"{np.median(seconds[: len(SEEDS)]):.0f}"])
    print_table(["F1, taught on the", "Built in", "With the term", "Without", "CPU seconds"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("table", choices=["shapes", "cells"])
    parser.add_argument("files", type=Path, nargs="*")
    args = parser.parse_args()
    {"shapes": shapes_table, "cells": cells_table}[args.table](*args.files)
