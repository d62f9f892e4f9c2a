import numpy as np
import pytest
from scipy.signal import lfilter

from napari_gsth.cohort.compare.noise import Noise, dimmed, noise_to_add, sizes_compare
from napari_gsth.imaging.baseline import running_baseline

FRAMES, GROUPS = np.arange(1000), np.repeat([0, 1], 4)


def filmed(rng, photons, rate=0.05, offset=0, unit="dF/F"):
    """Firing cells of unequal brightness, with shot noise."""
    activity = lfilter([1], [1, -0.82], rng.poisson(rate, (1000, 30)), axis=0)
    counts = rng.poisson(photons * rng.uniform(0.5, 2, 30) * (1 + activity)).astype(np.float32) + offset
    resting = running_baseline(counts)
    return (counts - resting) / {"dF/F": resting, "counts": 1, "z": counts.std(axis=0)}[unit]


def persistence(recordings):
    """The mean correlation of a cell with itself a frame later."""
    return np.mean([np.corrcoef(cell[1:], cell[:-1])[0, 1] for one in recordings for cell in one.T])


def added_to(recordings):
    return noise_to_add([Noise.of(traces, FRAMES) for traces in recordings], GROUPS, GROUPS >= 0)


def test_white_noise_is_measured_beneath_slow_changes():
    traces = np.random.default_rng(0).normal(0, 0.1, (1000, 30)) + np.sin(FRAMES / 20)[:, None]
    assert Noise.of(traces, FRAMES).variance == pytest.approx(0.01, rel=0.03)


@pytest.mark.parametrize("kept_as", [{}, {"unit": "counts"}, {"unit": "z"}, {"offset": 500}])
def test_half_the_light_is_matched_in_any_unit(kept_as):
    rng = np.random.default_rng(0)
    recordings = [filmed(rng, (20, 10)[group], **kept_as) for group in GROUPS]
    added = added_to(recordings)
    assert added[4:].tolist() == [0] * 4
    matched = [dimmed(traces, own, None, rng) for traces, own in zip(recordings, added, strict=True)]
    before, after, wanted = map(persistence, (recordings[:4], matched[:4], matched[4:]))
    assert abs(after - wanted) < 0.2 * abs(before - wanted)


@pytest.mark.parametrize("rate", [0, 0.01])
def test_a_less_active_group_is_not_taken_for_a_dimmer_one(rate):
    rng = np.random.default_rng(0)
    assert not added_to([filmed(rng, 20, (0.05, rate)[group]) for group in GROUPS]).any()


def test_a_silent_dim_group_raises_the_noise_of_the_other_only_to_its_own():
    rng = np.random.default_rng(0)
    added = added_to([filmed(rng, (20, 10)[group], (0.05, 0)[group]) for group in GROUPS])
    assert 0.2 < added[0] < 1


@pytest.mark.parametrize(
    ("second", "fair"),
    [({"photons": 10}, False), ({"rate": 0.01}, True), ({"offset": 20}, False), ({"unit": "z"}, False)],
)
def test_sizes_compare_unless_the_light_an_offset_or_the_unit_scales_them(second, fair):
    rng = np.random.default_rng(0)
    recordings = [filmed(rng, **{"photons": 20} | (second if group else {})) for group in GROUPS]
    noises = [Noise.of(traces, FRAMES) for traces in recordings]
    assert sizes_compare(noises, added_to(recordings), GROUPS, GROUPS >= 0) == fair


def test_traces_without_noise_are_left_as_they_are():
    spikes = np.random.default_rng(0).poisson(0.01, (8, 1000, 5)).astype(np.float32)
    assert not added_to(spikes).any()
