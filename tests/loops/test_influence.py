import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from napari_gsth.loops.influence import influence, persistence_gradient
from napari_gsth.loops.laps import TURN, count_laps
from napari_gsth.loops.loop import Loop
from napari_gsth.loops.search import search_loops

PHASE = np.arange(600) * TURN / 31 % TURN


def loop(window_frames):
    return Loop(0, 1, np.arange(31), PHASE, count_laps(PHASE, [(0, 600)]), window_frames, 0.01)


@settings(max_examples=8, deadline=None)
@given(seed=st.integers(0, 99), laps_in_window=st.sampled_from([0, 0.4, 1]))
def test_the_gradient_is_the_finite_difference_of_the_persistence(seed, laps_in_window):
    mean_laps = np.random.default_rng(seed).normal(size=(8, 6)) * np.repeat([3, 1, 0.3, 0.1], 2)[:, None]
    gradient = persistence_gradient(mean_laps, laps_in_window)
    weighted = persistence_gradient(mean_laps * [1 + 1e-6, 1, 1, 1, 1, 1], laps_in_window)
    assert (weighted.sum() - gradient.sum()) / 1e-6 == pytest.approx(gradient[0], abs=1e-3)


def test_the_few_cells_that_fire_out_of_step_hold_a_flat_loop_open():
    signals = np.cos(PHASE[:, None] - np.repeat([0, TURN / 4], [30, 3]))
    shares = influence(signals, loop(window_frames=1))
    assert shares.sum() == pytest.approx(1)
    assert shares[30:].sum() > 0.8


def test_cells_that_span_no_loop_have_no_influence():
    assert not influence(np.zeros((600, 5)), loop(window_frames=31)).any()


def test_without_its_most_influential_cells_the_reported_bar_is_shorter():
    rng = np.random.default_rng(0)
    waves = np.cos(PHASE[:, None] - rng.uniform(0, TURN, 60)) * (np.arange(60) % 4 == 0)
    signals = waves + rng.normal(0, 1, waves.shape)
    signals /= signals.std(0)

    def found(cells):
        left, sizes, _ = np.linalg.svd(signals[:, cells], full_matrices=False)
        options = {"window_frames": 23, "surrogates": 79, "max_loops": 1}
        return search_loops((left * sizes)[:, :20], signals[:, cells], [(0, 600)], **options).loops[0]

    ranked = np.argsort(-influence(signals, found(np.arange(60))))
    shortened, *others = (found(order[12:]) for order in (ranked, *(rng.permutation(60) for _ in range(5))))
    assert shortened.death - shortened.birth < min(one.death - one.birth for one in others)
