import numpy as np
import pytest

from napari_gsth.imaging.lighting import lighting_notes
from napari_gsth.simulation.traces import simulate_traces

FRAMES = np.arange(800)[:, None]


def fluorescence(kind):
    return (500 + 100 * simulate_traces(kind, cells=60).traces).astype(np.float32)


@pytest.mark.parametrize("kind", ["camera noise", "bursts", "synchronous", "wave"])
def test_activity_draws_no_note(kind):
    assert lighting_notes(fluorescence(kind)) == []


def test_a_step_in_gain_and_bleaching_are_each_stated_at_their_size():
    light = 500 + np.random.default_rng(0).normal(size=(800, 30))
    step, fade = lighting_notes(light * 0.5 ** (FRAMES / 800) * np.where(FRAMES < 500, 1, 1.3))
    assert "+30% at frame 500" in step
    assert "fades by 50%" in fade or "fades by 49%" in fade


def test_a_fall_in_gain_under_activity_is_no_bleaching():
    (note,) = lighting_notes(fluorescence("patches") * np.where(FRAMES < 200, 1, 0.7))
    assert "at frame 200" in note


@pytest.mark.parametrize("frames", [1, 8, 50])
def test_short_flat_or_signed_traces_draw_no_note(frames):
    assert lighting_notes(np.ones((frames, 3))) == lighting_notes(np.sin(FRAMES[:frames])) == []
    assert lighting_notes(100 + np.sin(FRAMES[:frames])) == []
