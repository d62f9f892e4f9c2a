"""What a second process runs during the first analysis after installing, to fill numba's cache for it.

The analysis compiles the delay embedding meanwhile. These kernels are the ones that it needs next, in order.
"""

import numpy as np
from scipy import sparse

from ..loops.statistics import travel, typical_lap
from ..topology.rips.cycles import find_loops
from .events import find_events
from .transients import find_transients

CELLS, FRAMES = 40, 200


def rehearse() -> None:
    """Take a circle and some waves through the kernels, in arrays of the types that an analysis has."""
    times = np.arange(FRAMES)
    points = np.column_stack([np.cos(times), np.sin(times)])
    find_loops(points).phase(0)
    loops, active = find_loops(points, max_points=FRAMES // 2), times >= 0
    typical_lap(travel(loops.phase(0), active), active, times)
    loops[0]

    cells, stretches = np.arange(CELLS), [(0, FRAMES)]
    waves = np.exp(-((times[:, None] - cells) % 50) / 3) + np.random.default_rng(0).normal(
        0, 0.02, (FRAMES, CELLS)
    )
    chain = sparse.csr_array((np.abs(cells[:, None] - cells) == 1).astype(float))
    find_events(find_transients(waves, stretches), stretches, chain, np.column_stack([cells, cells % 2]))


if __name__ == "__main__":
    rehearse()
