import networkx as nx
import numpy as np
import pytest

from napari_gsth.loops.participation import participation

PHASE = np.arange(800) * 2 * np.pi / 40 % (2 * np.pi)


def cells(preferred, gains, noise=0.3):
    signals = np.cos(PHASE[:, None] - preferred) * gains
    return (signals + np.random.default_rng(0).normal(0, noise, signals.shape)).astype(np.float32)


def test_a_cells_phase_and_participation_are_those_of_its_sine():
    found = participation(cells(np.array([1.0, 4.0, 0.0]), [1, 0.3, 0]), PHASE, nx.path_graph(3))
    np.testing.assert_allclose(found.phase[:2], [1, 4], atol=0.1)
    expected = [np.sqrt(gain**2 / 2 / (gain**2 / 2 + 0.09)) for gain in (1, 0.3, 0)]
    assert found.strength == pytest.approx(expected, abs=0.08)
    assert found.member.tolist() == [True, True, False]


def test_arrows_point_from_earlier_cells_to_later_ones():
    flow = participation(cells(-0.5 * np.arange(6), 1), PHASE, nx.path_graph([10, 11, 12, 13, 14, 15])).flow
    assert flow[:, :2].tolist() == [[label + 1, label] for label in range(10, 15)]


def test_cells_that_fire_together_get_hardly_any_arrows():
    assert len(participation(cells(np.zeros(100), 1), PHASE, nx.path_graph(100)).flow) <= 12


def test_few_outsiders_are_counted_among_the_members():
    gains = np.repeat([0.2, 0], 200)
    member = participation(cells(np.zeros(400), gains), PHASE, nx.empty_graph(400)).member
    assert member[:200].all()
    assert member[200:].sum() <= 0.05 * member.sum()
