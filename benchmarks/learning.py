"""Differentiable diagrams beside torch-topological, and each model with and without its topological term.

python benchmarks/learning.py speed     # needs torch-topological
python benchmarks/learning.py models [--seeds 5]
"""

import argparse
import time
from collections.abc import Callable

import gudhi
import networkx as nx
import numpy as np
import torch
from measuring import print_table
from scipy.spatial.distance import pdist, squareform
from sklearn.decomposition import PCA
from sklearn.manifold import trustworthiness

from napari_gsth import learn
from napari_gsth.dynamics.graph import delaunay_pairs


def seconds_and_loss(diagrams: Callable, values: np.ndarray) -> tuple[float, float]:
    """The best of several forward and backward passes of the squared lengths of all bars."""
    times, began = [], time.process_time()
    while len(times) < 2 or (len(times) < 20 and time.process_time() < began + 2):
        tensor, start = torch.tensor(values, requires_grad=True), time.process_time()
        loss = sum(bars.diff().square().sum() for bars in diagrams(tensor))
        loss.backward()
        times.append(time.process_time() - start)
    return min(times), loss.item()


def speed() -> None:
    from torch_topological.nn import CubicalComplex, VietorisRipsComplex

    # Its version 0.1.9 hands gudhi a tensor, which gudhi 3.13 refuses.
    of_arrays = gudhi.CubicalComplex
    gudhi.CubicalComplex = lambda dimensions, top_dimensional_cells: of_arrays(
        dimensions=list(dimensions), top_dimensional_cells=top_dimensional_cells.detach().numpy()
    )

    def their_rips(points: torch.Tensor) -> list[torch.Tensor]:
        return [part.diagram for part in VietorisRipsComplex(dim=1)(points)]

    def their_cubes(image: torch.Tensor) -> list[torch.Tensor]:
        pieces, *others = (part.diagram for part in CubicalComplex(dim=image.ndim)(image))
        return [pieces[pieces[:, 0] > image.min()], *others]  # without the piece that never dies

    rng, rows = np.random.default_rng(0), []
    cases = [
        (f"Rips, {n:,} points in a square", (n, 2), learn.rips_diagrams, their_rips) for n in (100, 500, 2000)
    ]
    cases.append(("Rips, 500 points in a 10-D cube", (500, 10), learn.rips_diagrams, their_rips))
    for shape in ((64, 64), (32, 32, 32)):
        cases.append(
            (f"Cubical, {' x '.join(map(str, shape))} noise", shape, learn.cubical_diagrams, their_cubes)
        )
    for name, shape, *ways in cases:
        values = rng.random(shape)
        (ours, loss), (theirs, their_loss) = (seconds_and_loss(way, values) for way in ways)
        same = "yes" if np.isclose(loss, their_loss, rtol=1e-4) else "no"
        rows.append((name, f"{1000 * ours:.1f}", f"{1000 * theirs:.1f}", f"{theirs / ours:.1f}x", same))
    print_table(("Forward and backward", "Ours, ms", "torch-topological, ms", "Ratio", "Same loss"), rows)


def nested_spheres(rng: np.random.Generator) -> np.ndarray:
    """After Moor and colleagues: ten small spheres in 101 dimensions, inside a large one."""
    surface = rng.normal(size=(6000, 101))
    surface /= np.linalg.norm(surface, axis=1, keepdims=True)
    inner = rng.random(6000) < 0.5
    return np.where(
        inner[:, None], 5 * surface + rng.normal(size=(10, 101))[rng.integers(10, size=6000)], 25 * surface
    )


def noisy_compass(rng: np.random.Generator) -> np.ndarray:
    """Spike counts of 60 cells that are tuned to an angle."""
    offsets = rng.uniform(0, 2 * np.pi, (6000, 1)) - rng.uniform(0, 2 * np.pi, 60)
    return rng.poisson(5 * np.exp(3 * (np.cos(offsets) - 1))).astype(float)


def density_divergence(points: np.ndarray, code: np.ndarray) -> float:
    """The Kullback-Leibler divergence of Gaussian density estimates, at a tenth of the largest square."""
    densities = [np.exp(-10 * squareform(d / d.max()) ** 2).sum(1) for d in (pdist(points), pdist(code))]
    first, second = (density / density.sum() for density in densities)
    return float(first @ np.log(first / second))


def rings_of_nodes(rng: np.random.Generator, several: bool) -> nx.Graph:
    sizes = rng.integers(3, 12, rng.integers(2, 6))
    return nx.disjoint_union_all(map(nx.cycle_graph, sizes if several else [sizes.sum()]))


def tissue(rng: np.random.Generator, value: Callable[[np.ndarray], np.ndarray]) -> nx.Graph:
    places = rng.random((100, 2))
    graph = nx.empty_graph(100)
    graph.add_edges_from(delaunay_pairs(places))
    nx.set_node_attributes(graph, dict(enumerate(value(places) + rng.normal(0, 0.2, 100))), "features")
    return graph


def patches(rng: np.random.Generator, two: bool) -> nx.Graph:
    """Thirty active cells, in one patch or in two."""
    centres = np.array([[0.25, 0.25], [0.75, 0.75]])[: 1 + two] + rng.normal(0, 0.05, (1 + two, 2))
    return tissue(
        rng, lambda xy: np.linalg.norm(xy[:, None] - centres, axis=2).min(1).argsort().argsort() < 30
    )


def brighter(rng: np.random.Generator, more: bool) -> nx.Graph:
    return tissue(rng, lambda xy: np.full(len(xy), 0.04 * more))


def spread(values: list[float]) -> str:
    return f"{np.mean(values):.3f} ± {np.std(values):.3f}"


def models(seeds: int) -> None:
    rows = []
    for name, make in (("Nested spheres", nested_spheres), ("Compass", noisy_compass)):
        scores = []
        for seed in range(100, 100 + seeds):
            known, new = np.split(make(np.random.default_rng(seed)), [5000])
            maps = [*(learn.TopologicalAutoencoder(2, seed, topology=weight) for weight in (1, 0)), PCA(2)]
            codes = [one.fit(known).transform(new) for one in maps]
            scores.append(
                [[measure(new, code) for code in codes] for measure in (density_divergence, trustworthiness)]
            )
        for measure, values in zip(
            ("density divergence", "trustworthiness"), np.transpose(scores, (1, 2, 0)), strict=True
        ):
            rows.append((f"{name}: {measure}", *map(spread, values)))
    print_table(("Autoencoder, on new points", "With the term", "Without", "PCA"), rows)
    rows, labels = [], np.arange(160) % 2
    tasks = {
        "One ring of nodes, or several": rings_of_nodes,
        "One patch of active cells, or two": patches,
        "All cells a little brighter": brighter,
    }
    for name, make in tasks.items():
        accuracies = []
        for seed in range(100, 100 + seeds):
            rng = np.random.default_rng(seed)
            graphs = [make(rng, bool(label)) for label in labels]
            fitted = (
                learn.GraphClassifier(seed, topology=on).fit(graphs[:60], labels[:60]) for on in (True, False)
            )
            accuracies.append([model.score(graphs[60:], labels[60:]) for model in fitted])
        rows.append((name, *map(spread, np.transpose(accuracies))))
    print_table(("Graph classifier: accuracy on new graphs", "With the layer", "Without"), rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("which", choices=("speed", "models"))
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()
    torch.set_num_threads(1)
    speed() if options.which == "speed" else models(options.seeds)
