import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist

from napari_gsth import InputError, scatter
from napari_gsth.dynamics import features
from napari_gsth.dynamics.features import frame_components
from napari_gsth.dynamics.scattering import Wavelets

seeds = st.integers(0, 1000)


def random_graph(seed, cells=25):
    rng = np.random.default_rng(seed)
    graph = nx.connected_watts_strogatz_graph(cells, 4, 0.3, seed=seed)
    nx.set_edge_attributes(graph, {edge: rng.uniform(0.2, 2) for edge in graph.edges}, "weight")
    return graph, rng.normal(size=(70, cells))


def dense_scattering(graph, signals):
    adjacency = nx.to_numpy_array(graph)
    walk = (np.eye(len(graph)) + adjacency @ np.diag(1 / adjacency.sum(0))) / 2

    def power(steps):
        return np.linalg.matrix_power(walk, steps)

    wavelet = {j: power(2 ** (j - 1)) - power(2**j) for j in range(1, 6)}
    layers = [signals.T] + [abs(wavelet[j] @ signals.T) for j in wavelet]
    layers += [abs(wavelet[k] @ layers[j]) for j in wavelet for k in wavelet if j < k]
    return np.array([power(16) @ layer for layer in layers]).T


@given(seeds)
def test_sparse_scattering_is_the_dense_equations(seed):
    graph, signals = random_graph(seed)
    np.testing.assert_allclose(scatter(graph, signals), dense_scattering(graph, signals), atol=1e-5)


@given(seeds)
def test_relabelling_cells_permutes_the_result(seed):
    graph, signals = random_graph(seed)
    order = np.random.default_rng(seed).permutation(len(graph))
    shuffled = nx.Graph()
    shuffled.add_nodes_from(order.tolist())
    shuffled.add_edges_from(graph.edges(data=True))
    np.testing.assert_allclose(
        scatter(shuffled, signals[:, order]), scatter(graph, signals)[:, order], atol=1e-5
    )


@given(seeds)
def test_the_walk_conserves_each_frames_total(seed):
    graph, signals = random_graph(seed)
    np.testing.assert_allclose(scatter(graph, signals)[..., 0].sum(1), signals.sum(1), atol=1e-4)


def test_a_cell_without_neighbours_keeps_its_signal_and_has_no_detail():
    graph = nx.Graph([(1, 2)])
    graph.add_node(9)
    np.testing.assert_allclose(scatter(graph, [[1.0, 2.0, 5.0]])[0, 2], [5] + [0] * 15, atol=1e-6)


@pytest.mark.parametrize("signals", [np.zeros((5, 4)), np.zeros(3), np.full((2, 3), np.nan)])
def test_signals_that_do_not_fit_are_refused(signals):
    with pytest.raises(InputError):
        scatter(nx.path_graph(3), signals)


def test_published_components_keep_the_distances_between_frames():
    graph, signals = random_graph(0)
    components = frame_components(nx.adjacency_matrix(graph), signals.astype(np.float32), "published", seed=0)
    np.testing.assert_allclose(
        pdist(components), pdist(dense_scattering(graph, signals).reshape(70, -1)), 1e-3
    )


def test_signed_features_keep_neighbours_that_fire_in_turn():
    turn = np.sin(np.arange(200) / 3)
    noise = np.random.default_rng(0).normal(0, 0.5, (200, 60))
    signals = (np.outer(turn, (-1) ** np.arange(60)) + noise).astype(np.float32)

    def kept(kind):
        return abs(
            np.corrcoef(
                frame_components(nx.adjacency_matrix(nx.cycle_graph(60)), signals, kind, seed=0)[:, 0], turn
            )[0, 1]
        )

    assert kept("signed") > 0.95
    assert kept("published") < 0.3


def test_features_too_many_to_hold_are_sketched_with_the_same_leading_component(monkeypatch):
    rng = np.random.default_rng(0)
    graph = nx.grid_2d_graph(30, 30)
    signals = (
        np.outer(np.sin(np.arange(100) / 3), rng.normal(size=900)) + rng.normal(size=(100, 900))
    ).astype("f")
    whole = frame_components(nx.adjacency_matrix(graph), signals, "signed", seed=0)[:, 0]
    monkeypatch.setattr(features, "MAX_VALUES", 1)
    monkeypatch.setattr(features, "NARROWEST_SKETCH", 256)
    assert (
        0.99
        < abs(
            np.corrcoef(whole, frame_components(nx.adjacency_matrix(graph), signals, "signed", seed=0)[:, 0])[
                0, 1
            ]
        )
        < 0.99999
    )


def test_the_low_pass_as_one_matrix_is_the_stepwise_one(monkeypatch):
    graph = nx.grid_2d_graph(20, 20)
    signals = np.random.default_rng(0).normal(size=(15, 400)).astype(np.float32) + np.arange(15)[:, None] % 3
    at_once = frame_components(nx.adjacency_matrix(graph), signals, "signed", seed=0)
    monkeypatch.setattr(features, "MOST_ENTRIES", 0)
    np.testing.assert_allclose(
        pdist(frame_components(nx.adjacency_matrix(graph), signals, "signed", seed=0)), pdist(at_once), 0.01
    )


@given(seeds)
def test_the_signs_of_the_components_do_not_depend_on_how_they_were_reached(seed):
    graph, signals = random_graph(seed)
    one, other = (
        frame_components(nx.adjacency_matrix(graph), signals, "traces", seed=start) for start in (0, 1)
    )
    assert one[:, :3] == pytest.approx(other[:, :3], abs=0.01)


@pytest.mark.parametrize("form", [nx.to_numpy_array, nx.to_scipy_sparse_array, nx.to_pandas_adjacency])
def test_an_adjacency_matrix_stands_for_its_graph(form):
    graph = nx.karate_club_graph()
    signals = np.random.default_rng(0).normal(size=(5, len(graph)))
    np.testing.assert_array_equal(scatter(form(graph), signals), scatter(graph, signals))


@pytest.mark.parametrize(
    ("graph", "cause"),
    [
        (np.ones((2, 3)), "cells x cells"),
        (-np.eye(2), "negative"),
        ("ab", "numbers"),
        (nx.Graph(), "0 cells"),
    ],
)
def test_what_is_no_graph_of_the_cells_is_refused(graph, cause):
    with pytest.raises(InputError, match=cause):
        scatter(graph, np.ones((4, 2)))


def test_the_short_polynomials_are_close_to_the_wavelets():
    """On a cycle, a cosine is an eigenvector of the walk."""
    angles = 2 * np.pi * np.arange(64) / 126
    cosines = np.cos(angles[:, None] * np.arange(126)).astype(np.float32)
    wavelets = Wavelets(nx.adjacency_matrix(nx.cycle_graph(126)), features.DEGREE)
    gains = np.array([layer[0].copy() for _, layer in wavelets.layers(cosines)])[1:6]
    exact = -np.diff(((1 + np.cos(angles)) / 2) ** (2 ** np.arange(6))[:, None], axis=0)
    assert gains[:3] == pytest.approx(exact[:3], abs=1e-6)
    assert gains[3:] == pytest.approx(exact[3:], abs=0.021 * exact[3:].max(1).min())
