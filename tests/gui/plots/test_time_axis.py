import numpy as np

from napari_gsth.clock import Clock


def test_ticks_stand_on_the_frames_of_their_seconds_and_skip_a_pause(_display, qapp):
    from napari_gsth.gui.plots.time_axis import ClockAxis

    axis = ClockAxis("bottom")
    axis.clock = Clock(60 + np.arange(400) / 10 + 35 * (np.arange(400) >= 150), 10)
    spacing, frames = axis.tickValues(0, 399, 600)[0]
    seconds = np.array(axis.tickStrings(frames, 1, spacing), float)
    assert np.allclose(axis.clock.times[np.array(frames, int)], seconds)
    assert seconds.min() < 75 and seconds.max() >= 110 and not ((seconds >= 75) & (seconds < 110)).any()
