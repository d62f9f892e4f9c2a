import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from napari_gsth.dynamics.normalisation import normalise

FRAMES = np.arange(300)


def noise(seed=0):
    return np.random.default_rng(seed).normal(size=(300, 12)).astype(np.float32)


@given(st.integers(0, 100), st.floats(0.5, 1000), st.floats(-100, 1000))
def test_the_unit_and_offset_of_traces_do_not_matter(seed, gain, offset):
    np.testing.assert_allclose(
        normalise(noise(seed) * gain + offset, FRAMES)[0], normalise(noise(seed), FRAMES)[0], atol=1e-3
    )


def test_flat_and_steadily_fading_cells_become_zero():
    traces = noise()
    traces[:, 0], traces[:, 1] = 812.3, np.linspace(900, 500, 300)
    assert not normalise(traces, FRAMES)[0][:, :2].any()


def test_rare_large_transients_are_compressed_and_noise_is_not():
    assert normalise(noise(), FRAMES)[1] == "z-score"
    assert normalise(noise() + 30 * (noise(1) > 2.2), FRAMES)[1] == "compressed"


def test_the_published_signal_is_its_equation():
    traces = noise() + 20
    relative = (traces - traces.min(0)) / traces.min(0)
    expected = (relative - relative.mean(1, keepdims=True)) / relative.std(1, keepdims=True)
    np.testing.assert_allclose(normalise(traces, FRAMES, "across cells")[0], expected, atol=1e-4)


def test_the_published_signal_never_divides_by_a_minimum_near_zero():
    signals, _, notes = normalise(noise() - noise().min(0), FRAMES, "across cells")
    assert np.isfinite(signals).all()
    assert "not divided" in notes[0]
