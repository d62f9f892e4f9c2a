"""What the light did to all cells at once, which the user should know: fading, and steps in gain."""

import numpy as np
from scipy.ndimage import minimum_filter1d

from .baseline import MAX_DELTA_F, MIN_WINDOW_FRAMES, Baseline, running_baseline

# So many cells show what all have in common.
MOST_CELLS = 500
# Smaller changes of the resting level are not worth a note.
MIN_FADE = 0.2
MIN_STEP = 0.1
# A step is complete within this many frames. Unlike a burst, it then holds for this share of the recording.
STEP_FRAMES = 2
HOLD_SHARE = 0.1


def lighting_notes(traces: np.ndarray) -> list[str]:
    """Notes on bleaching and on a step in gain, from gap-free frames x cells."""
    traces = np.ascontiguousarray(traces[:, :: 1 + traces.shape[1] // MOST_CELLS])
    if len(traces) < MIN_WINDOW_FRAMES or Baseline.fit(traces).floors is None:
        return []
    # In a few photons, a frame may be black.
    level = np.median(traces, axis=0)
    light = np.log(np.maximum(traces, level / MAX_DELTA_F)[:, level > 0])
    frame, step = _largest_step(light)
    notes = []
    if abs(step) > np.log1p(MIN_STEP):
        notes.append(f"The brightness of all cells steps by {np.expm1(step):+.0%} at frame {frame}.")
        light[frame:] -= step
    resting = running_baseline(light)
    if (fade := -np.expm1(np.median(resting[-1] - resting[0]))) > MIN_FADE:
        notes.append(f"The resting brightness fades by {fade:.0%} over the recording, as with bleaching.")
    return notes


def _largest_step(light: np.ndarray) -> tuple[int, float]:
    """The frame at which the typical cell's log brightness jumps and stays, and by how much."""
    hold = int(HOLD_SHARE * len(light))
    level = np.median(light - light.mean(axis=0), axis=1)
    lowest_ahead = minimum_filter1d(level, hold, origin=-(hold // 2))
    starts = np.arange(hold, len(light) - hold - STEP_FRAMES)
    lasting = lowest_ahead[starts + STEP_FRAMES] - lowest_ahead[starts - hold + 1]
    jumps = np.median(light[starts + STEP_FRAMES] - light[starts], axis=1)
    best = np.argmax(np.minimum(np.abs(jumps), np.abs(lasting)) * (jumps * lasting > 0))
    if jumps[best] * np.sign(lasting[best]) <= 0 or abs(lasting[best]) < abs(jumps[best]) / 2:
        return 0, 0.0
    start = starts[best]
    steepest = np.abs(np.diff(level[start : start + STEP_FRAMES + 1])).argmax()
    return int(start + 1 + steepest), float(jumps[best])
