import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from napari_gsth import find_ensembles
from napari_gsth.dynamics.assemblies.rises import Bins, Rises
from napari_gsth.dynamics.similarity import correlation_by_distance, raster_order, similarity
from napari_gsth.simulation.traces import simulate_traces

METHODS = ["varimax", "kmeans", "hierarchical", "dbscan", "louvain"]


def overlapping():
    """Three groups of 20 among 100 cells. Five cells are in the first two."""
    rng = np.random.default_rng(0)
    members = np.array([np.isin(range(100), range(first, first + 20)) for first in (0, 15, 40)])
    times = rng.permutation(np.arange(20, 1980, 40))[:36].reshape(3, 12)
    firings = rng.poisson(0.005, (2000, 100)).astype(float)
    for cells, rows in zip(members, times, strict=True):
        firings[rows] += rng.poisson(2.5, (12, 100)) * cells
    return lfilter([1], [1, -0.8], firings, axis=0) + rng.normal(0, 0.3, firings.shape), members, times


@pytest.mark.parametrize("method", METHODS)
def test_planted_ensembles_are_found_whatever_the_cells_brightness(method):
    rng = np.random.default_rng(1)
    truth = np.repeat([0, 1, 2], [40, 25, 15])
    traces = (3 * (rng.random((600, 3)) < 0.1))[:, truth] + rng.normal(size=(600, 80))
    ensembles = find_ensembles(traces * rng.uniform(1, 50, 80) + rng.uniform(0, 500, 80), method)
    assert ensembles.labels.tolist() == truth.tolist()


def test_ensembles_share_cells_leave_others_out_and_fire_at_their_times():
    traces, members, times = overlapping()
    found = find_ensembles(traces)
    assert found.count == 3 and (found.labels[~members.any(0)] == -1).all()
    for cells, rows in zip(members, times, strict=True):
        (number,) = np.flatnonzero((cells == found.members.T).all(1))
        assert found.times[number].tolist() == pytest.approx(sorted(rows), abs=3)


@pytest.mark.parametrize("method", METHODS)
def test_cells_that_are_shifted_in_time_have_no_ensemble_whatever_proposes_them(method):
    rng = np.random.default_rng(2)
    shifted = np.column_stack([np.roll(one, rng.integers(2000)) for one in overlapping()[0].T])
    assert (find_ensembles(shifted, method, 3).labels == -1).all()


@pytest.mark.parametrize("kind", ["smooth noise", "random walk", "bleaching"])
def test_a_background_is_no_ensemble(kind):
    assert [find_ensembles(simulate_traces(kind, seed=seed).traces).count for seed in range(3)] == [0, 0, 0]


@pytest.mark.parametrize("shape", [(1, 1), (50, 1), (2, 30), (50, 7)])
def test_too_little_or_flat_activity_has_no_ensemble(shape):
    assert find_ensembles(np.ones(shape)).labels.tolist() == [-1] * shape[1]


def test_the_null_is_the_largest_eigenvalue_of_cells_that_are_rolled_one_by_one():
    traces, rng = overlapping()[0].astype(np.float32), np.random.default_rng(3)
    rises = Rises.of(traces, Bins(traces.shape, [(0, 2000)], 3), None)
    rolled = [[np.roll(line, rng.integers(len(line))) for line in rises[:]] for _ in range(20)]
    exact = [np.linalg.eigvalsh(np.corrcoef(lines))[-1] for lines in rolled]
    assert rises.largest_shifted(0).mean() == pytest.approx(np.mean(exact), rel=0.03)


def test_a_tectum_has_ensembles_and_its_shifted_cells_have_none(shared_data):
    traces, rng = (
        pd.read_csv(shared_data / "traces" / "zebrafish_tectum.csv").to_numpy(),
        np.random.default_rng(0),
    )
    assert find_ensembles(traces).count >= 3
    assert (
        find_ensembles(np.column_stack([np.roll(one, rng.integers(len(one))) for one in traces.T])).count == 0
    )


def test_correlation_against_distance_averages_numpys_over_all_pairs():
    traces, places = overlapping()[0], np.column_stack([np.arange(100.0), np.zeros(100)])
    traces[:, -1] = 1
    curve, mean = correlation_by_distance(similarity(traces, [(0, 2000)], 2), places)
    one, other = np.triu_indices(99, 1)
    pairs = np.corrcoef(traces[:, :-1].T)[one, other]
    assert curve["pairs"].sum() == len(pairs) and mean == pytest.approx(pairs.mean(), abs=1e-5)
    assert curve["correlation"][0] == pytest.approx(pairs[other - one <= 2].mean(), abs=1e-5)


def test_the_raster_puts_the_cells_of_a_group_side_by_side():
    traces, members, _ = overlapping()
    mixed = np.random.default_rng(0).permutation(100)
    order = mixed[raster_order(similarity(traces[:, mixed], [(0, 2000)], 2).points)]
    assert sorted(order) == list(range(100))
    assert np.ptp(np.flatnonzero(members[2][order])) < 24
