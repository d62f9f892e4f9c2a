"""The counts of the sign test, against paths whose passes are known."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from napari_gsth.loops.rings.passes import GAP_WIDTH, SPOKE_WIDTH, SPOKES, Passes, count_passes
from napari_gsth.loops.rings.path import Path


def passes_of(places, *, faint=(), fades=False, stretch=0):
    """`places` are in steps between spokes."""
    angles = (np.array(places, float) * 2 * np.pi / SPOKES % (2 * np.pi))[:, None]
    dim = np.isin(np.arange(len(angles)), faint)
    path = Path(np.empty(0), np.empty(0), angles, angles, ~dim, dim, dim, fades)
    return count_passes(path, stretch + np.zeros(len(angles), int))[0]


def test_three_turns_and_two_back_pass_every_spoke_five_times():
    top = 3 * SPOKES + SPOKE_WIDTH
    passes = passes_of([*range(top), *range(top, SPOKES - 1, -1)])
    assert (passes.typical, passes.fewest, passes.across) == (5, 5, 0)
    assert passes.forward == pytest.approx(0.6, abs=0.02)


def test_an_arc_leaves_a_spoke_that_is_never_passed():
    passes = passes_of([*range(40), *range(40, 0, -1)] * 30)
    assert (passes.fewest, passes.across, passes.p_value) == (0, 0, 1)


def test_trembling_within_a_spoke_is_no_pass():
    assert passes_of([0, SPOKE_WIDTH - 1] * 500).typical == 0


def test_a_jump_counts_unless_silence_or_a_pause_hides_it():
    places = [0, 1, 12, 24, 25]
    assert passes_of(places, faint=[2]).across == 1
    assert passes_of(places, faint=[2], fades=True).across == 0
    assert passes_of(places, faint=[2], stretch=np.array([0, 0, 1, 1, 1])).across == 0


def walked(places, width):
    """Each spoke's passes, counted one step at a time."""
    counts, last_edge = np.zeros(SPOKES, int), {}
    for before, after in zip([None, *places], places, strict=False):
        if before is None or abs(after - before) > 10:
            last_edge, before = {}, after
        for place in np.linspace(before, after, abs(after - before) + 1).round().astype(int):
            edge = last_edge.get(place % width, place)
            counts[min(edge, place) % SPOKES] += edge != place
            last_edge[place % width] = place
    return counts


@given(st.integers(1, 1000), st.integers(1, 14), st.integers(0, 999))
def test_the_counts_are_those_of_a_walk_taken_step_by_step(length, longest, seed):
    steps = np.random.default_rng(seed).integers(-longest, longest + 1, length)
    places = seed + np.cumsum([0, *steps])
    passes = passes_of(places)
    assert passes.typical == int(walked(places, SPOKE_WIDTH).mean())
    assert passes.fewest == walked(places, GAP_WIDTH).min()
    assert passes.across == (np.abs(steps) > 10).sum()


@given(st.integers(1, 60), st.integers(0, 60), st.integers(0, 60))
def test_the_p_value_is_the_larger_of_two_binomial_tails(fewest, more, across):
    tails = [
        binomtest(wins, wins + across, chance, alternative="greater").pvalue
        for wins, chance in ((fewest + more, 1 / 2), (fewest, 1 / 6))
    ]
    assert Passes(fewest + more, fewest, across, 0.5, 1).p_value == pytest.approx(max(tails))
