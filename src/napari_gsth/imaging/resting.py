"""The resting level under traces, as knots x cells. Each knot stands for the mean of a few frames.

Bleaching and drift are slow, and a step in gain treats all cells alike. The level follows those. It does not
follow a transient, an abrupt dip, or an abrupt rise in which cells differ, however long that lasts.
"""

import numpy as np
from scipy import ndimage

# A change is abrupt if it is this share of the change over three times as long. In a drift it is a third.
ABRUPT = 0.75
# In typical steps from one knot to the next: how far a dip falls within two knots, and a long rise climbs
# within a quarter of the window. A random walk seldom does either.
DIP_STEPS, RISE_STEPS = 4, 8
# Fluorescence must also rise by this share, which is more than it drifts in that time.
LEAST_RISE = 0.2
# A change of gain and offset foretells each cell's rise to within this share. Cells' responses differ more.
GAIN_ERROR = 0.12
# A step of the whole field is sought where this share of the levels change abruptly, by a typical step.
STEPPING_SHARE = 0.25
# Transients beside a step blur it, so it is taken over this many knots.
STEP_KNOTS = 4
# So many cells show it.
STEP_CELLS = 500


def opening(means: np.ndarray, reach: int) -> np.ndarray:
    """What is left when every rise of up to 2 `reach` knots is cut off: a morphological opening."""
    resting = ndimage.grey_opening(means, (2 * reach + 1, 1), mode="nearest")
    if len(means) > 3 * reach:
        _follow_to_edge(resting, means, reach)
        _follow_to_edge(resting[::-1], means[::-1], reach)
    return resting


def _follow_to_edge(resting: np.ndarray, means: np.ndarray, reach: int) -> None:
    """An opening cuts off the bright start of a bleaching trace like an event: carry its slope on instead."""
    near, far = resting[reach] - resting[2 * reach], resting[2 * reach] - resting[3 * reach]
    # Bleaching goes on through both stretches, and a step does not.
    slope = np.minimum((near + far) / 2, 3 * np.minimum(near, far)) / reach
    line = resting[reach] + slope * np.arange(reach, 0, -1, dtype=np.float32)[:, None]
    ceiling = np.minimum.accumulate(means[:reach])
    resting[:reach] = np.maximum(resting[:reach], np.minimum(line, ceiling))


def typical_steps(means: np.ndarray) -> np.ndarray:
    """The median size of each cell's step from one knot to the next."""
    return np.sort(np.abs(np.diff(means, axis=0, append=means[-1:])).T)[:, len(means) // 2]


def _abrupt_changes(resting: np.ndarray, lag: int) -> np.ndarray:
    """From each knot to the one `lag` later; zero where that is a part of a slower change."""
    padded, count = np.pad(resting, [(lag, 2 * lag), (0, 0)], "edge"), len(resting)
    change, wider = padded[2 * lag : 2 * lag + count] - resting, padded[3 * lag :] - padded[:count]
    return change * (change * change > ABRUPT * change * wider)


def bridge_dips(resting: np.ndarray, steps: np.ndarray, reach: int) -> None:
    """Replace the dips that begin abruptly, and end within 2 `reach` knots, by a morphological closing."""
    falls = -_abrupt_changes(resting, 2)
    cells = np.flatnonzero(falls.max(axis=0) > DIP_STEPS * steps)
    falls, dipping, knots = falls[:, cells], resting[:, cells], np.arange(len(resting))[:, None]
    closed = ndimage.grey_closing(dipping, (2 * reach + 1, 1), mode="nearest")
    # A fall is dated by the knot before it, which may be two knots ahead of the dip.
    last_fall = np.maximum.accumulate((falls > DIP_STEPS * steps[cells]) * knots)
    last_level = np.maximum.accumulate((closed == dipping) * (knots - 2))
    resting[:, cells] += (last_fall > last_level) * np.minimum(closed - dipping, falls.max(axis=0))


def long_rises(resting: np.ndarray, steps: np.ndarray, reach: int, is_fluorescence: bool) -> np.ndarray:
    """A mask of the knots from a cell's abrupt rise until it is back down, or until the end."""
    lag, raised = max(reach // 2, 1), np.zeros(resting.shape, bool)
    changes = _abrupt_changes(resting, lag)
    least = np.maximum(RISE_STEPS * steps, is_fluorescence * LEAST_RISE * resting)
    if not (changes > least).any():
        return raised
    falls = changes < -least / 2
    # For each cell that is raised: the level at which it is back down, and the knot at which it is at rest.
    down, until = np.full(len(steps), np.inf), np.zeros(len(steps), int)
    # The way back from an earlier fall is no rise.
    fallen = np.zeros(len(steps), np.float32)
    for knot in range(lag, len(resting)):
        until[resting[knot] > down] = knot + lag
        raised[knot] = knot < until
        down[~raised[knot]] = np.inf
        np.maximum(fallen, -changes[knot], out=fallen, where=falls[knot] & ~raised[knot])
        rise = (changes[knot] > least[knot] + fallen) & ~raised[knot]
        fall = falls[knot : knot + lag].any(axis=0) & ~raised[knot]
        later = resting[min(knot + 2 * lag, len(resting) - 1)]
        # A shift of the focus dims about as many cells as it brightens.
        if rise.sum() > 2 * fall.sum() and not _is_gain(resting[knot], later, rise):
            down[rise], until[rise] = (resting[knot] + changes[knot] / 2)[rise], knot + lag + 1
    return raised


def _is_gain(before: np.ndarray, after: np.ndarray, rise: np.ndarray) -> bool:
    """Whether one gain and one offset, fitted to all cells, account for those that `rise`."""
    known = np.column_stack([before - before.mean(), np.ones(len(before))])
    change = after - before
    rest = change - known @ np.linalg.lstsq(known, change)[0]
    return bool(np.median(np.abs(rest[rise])) <= GAIN_ERROR * np.median(change[rise]))


def sharpen_steps(resting: np.ndarray, steps: np.ndarray, traces: np.ndarray, places: np.ndarray) -> None:
    """Where many levels change, and mostly within one frame, make the frames' `places` jump there too.

    A straight line from knot to knot would leave every such cell a false transient.
    """
    some = slice(None, None, 1 + len(steps) // STEP_CELLS)
    resting, steps, traces = resting[:, some], steps[some], traces[:, some]
    changes = _abrupt_changes(resting, STEP_KNOTS)[:-STEP_KNOTS] / np.where(steps > 0, steps, np.inf)
    many = np.sum(np.abs(changes) > 1, axis=1) > STEPPING_SHARE * len(steps)
    sizes = np.abs(changes).sum(axis=1)
    for knot in np.flatnonzero(many & (sizes == ndimage.maximum_filter1d(sizes, 2 * STEP_KNOTS - 1))):
        frames = np.flatnonzero((knot < places) & (places < knot + STEP_KNOTS))
        jumps = np.diff(traces[frames] @ changes[knot], prepend=np.inf)
        if 2 * jumps.max(initial=0) > (resting[knot + STEP_KNOTS] - resting[knot]) @ changes[knot]:
            places[frames] = knot + STEP_KNOTS * (np.arange(len(frames)) >= jumps.argmax())
