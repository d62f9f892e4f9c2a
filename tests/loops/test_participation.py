from itertools import pairwise

import networkx as nx
import numpy as np
import pytest
from scipy.stats import binom

from napari_gsth.cell_graph import CellGraph
from napari_gsth.dynamics.graph import delaunay_pairs
from napari_gsth.loops.participation import participation

PHASE = np.arange(800) * 2 * np.pi / 40 % (2 * np.pi)


def chain(labels):
    return CellGraph.of(labels, list(pairwise(labels)))


def cells(preferred, gains, noise=0.3, seed=0):
    signals = np.cos(PHASE[:, None] - preferred) * gains
    return (signals + np.random.default_rng(seed).normal(0, noise, signals.shape)).astype(np.float32)


def test_a_cells_phase_and_participation_are_those_of_its_sine():
    found = participation(cells(np.array([1.0, 4.0, 0.0]), [1, 0.3, 0]), PHASE, chain(range(3)))
    np.testing.assert_allclose(found.phase[:2], [1, 4], atol=0.1)
    expected = [np.sqrt(gain**2 / 2 / (gain**2 / 2 + 0.09)) for gain in (1, 0.3, 0)]
    assert found.strength == pytest.approx(expected, abs=0.08)
    assert found.member.tolist() == [True, True, False]


def test_arrows_point_from_earlier_cells_to_later_ones():
    flow = participation(cells(-0.5 * np.arange(6), 1), PHASE, chain([10, 11, 12, 13, 14, 15])).flow
    assert flow[:, :2].tolist() == [[label + 1, label] for label in range(10, 15)]


def test_cells_that_fire_together_seldom_get_any_arrow():
    graph = CellGraph.of(
        range(100), list(nx.convert_node_labels_to_integers(nx.grid_2d_graph(10, 10)).edges())
    )
    flows = [participation(cells(np.zeros(100), 1, seed=seed), PHASE, graph).flow for seed in range(200)]
    assert sum(len(flow) > 0 for flow in flows) <= binom.ppf(0.99, 200, 0.05)


def test_few_arrows_are_false_where_a_wave_crosses_half_the_tissue():
    flow = participation(cells(0.15 * np.arange(400).clip(0, 200), 1), PHASE, chain(range(400))).flow
    true = (flow[:, 1] == flow[:, 0] + 1) & (flow[:, 1] <= 200)
    assert true.sum() >= 190
    assert (~true).mean() <= 0.05


def test_the_variance_explained_is_that_of_the_members_sines():
    found = participation(
        cells(np.arange(40.0), np.repeat([1, 0], 20), noise=0.5), PHASE, CellGraph.of(range(40))
    )
    assert found.variance_explained == pytest.approx(0.5 / (0.5 + 0.5**2), abs=0.03)


def test_few_outsiders_are_counted_among_the_members():
    gains = np.repeat([0.2, 0], 200)
    member = participation(cells(np.zeros(400), gains), PHASE, CellGraph.of(range(400))).member
    assert member[:200].all()
    assert member[200:].sum() <= 0.05 * member.sum()


@pytest.mark.parametrize(("radians_across", "least_arrows"), [(0, 0), (2, 80)])
def test_arrows_follow_a_wave_and_not_the_lags_of_slow_indicators(radians_across, least_arrows):
    rng = np.random.default_rng(0)
    places = rng.random((100, 2))
    signals = cells(radians_across * places[:, 0] + rng.uniform(0, 0.5, 100), 1)
    flow = participation(signals, PHASE, CellGraph.of(range(100), delaunay_pairs(places))).flow
    steps = radians_across * np.diff(places[flow[:, :2].astype(int), 0])
    assert len(flow) >= least_arrows
    assert (steps <= 0).sum() <= 0.05 * len(flow)
