import numpy as np
import pytest

from napari_gsth.dynamics.covariates.ring import may_form_ring, response_ring
from napari_gsth.simulation.gratings import simulate_gratings


def passing(design, signals):
    ring = response_ring(design, signals, 0.005)
    return ring if ring and ring.p_order <= 0.005 and ring.p_hole <= 0.05 else None


@pytest.mark.parametrize("words", [False, True])
@pytest.mark.parametrize(("tuning", "turns"), [("orientation", 2), ("direction", 1)])
def test_gratings_in_random_order_make_a_ring(designed, tuning, turns, words):
    sample = simulate_gratings(tuning, directions=16)
    angles = designed(sample.traces, sample.trials)[0].values
    named = sample.trials.assign(direction_deg=sample.trials["direction_deg"].map("g{}".format))
    ring = passing(*designed(sample.traces, named if words else sample.trials))
    locking = [
        abs(np.nanmean(np.exp(1j * (ring.phase - way * turns * np.radians(angles))))) for way in (1, -1)
    ]
    assert max(locking) > 0.9
    assert np.unwrap(ring.phase[[*ring.cycle, ring.cycle[0]]])[-1] - ring.phase[
        ring.cycle[0]
    ] == pytest.approx(2 * np.pi)
    assert ring.bars[0].death > 1.3 * ring.bars[0].birth


@pytest.mark.parametrize("tuning", ["unrelated", "groups", "mixed", "line", "arc", "none"])
def test_responses_that_differ_are_no_ring(designed, tuning):
    for seed in range(4):
        sample = simulate_gratings(tuning, seed=seed, directions=8 + 4 * seed, drift=seed / 3)
        assert not passing(*designed(sample.traces, sample.trials))


@pytest.mark.parametrize("order", ["fixed", "blocks"])
def test_the_order_of_showing_is_not_taken_for_a_ring(designed, order):
    sample = simulate_gratings(order=order)
    assert not passing(*designed(sample.traces, sample.trials))


def test_a_plain_number_is_a_line(designed):
    sample = simulate_gratings()
    contrast = sample.trials.pop("direction_deg") / 4
    assert not may_form_ring(designed(sample.traces, sample.trials.assign(contrast=contrast))[0])
