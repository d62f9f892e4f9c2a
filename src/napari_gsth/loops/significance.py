"""The Monte Carlo test: is the best view of the data better than the best view of a surrogate?

Data and surrogates take one path, from the components through every view to the evidence. Each is then
judged by its best view, which corrects for the search (Westfall and Young, 1993).
"""

from collections.abc import Sequence

import numpy as np

from ..progress import checkpoint, parallel_map
from .delay_embedding import View, Windows, look, running_totals
from .laps import Stretches
from .longest_bar import Ring, find_ring
from .statistics import LEAST_SPREAD, weigh
from .surrogates import Surrogates

BATCH = 20

# Drawing stops once this many surrogates have beaten the data, or twice as many as a significant
# result allows, whichever is more (Besag and Clifford, 1991).
BEATEN = 10


def sight(totals: np.ndarray, stretches: Stretches, view: View) -> tuple[Windows, Ring | None]:
    checkpoint()
    windows = look(totals, stretches, view)
    return windows, find_ring(windows)


def judge(
    evidence: np.ndarray,
    surrogates: Surrogates,
    stretches: Stretches,
    views: Sequence[View],
    *,
    draws: int,
    level: float,
    seed: Sequence[int],
) -> tuple[np.ndarray, np.ndarray]:
    """The data's evidence (views x kinds) as scores, and each view's corrected p-value."""

    def weigh_surrogate(number: int) -> list[np.ndarray]:
        totals = running_totals(surrogates.draw(np.random.default_rng([*seed, number])))
        return [weigh(*sight(totals, stretches, view)) for view in views]

    pool = [list(evidence)]
    for drawn, weighed in enumerate(parallel_map(weigh_surrogate, range(draws), "Testing against noise"), 1):
        pool.append(weighed)
        if drawn % BATCH == 0 or drawn == draws:
            scores = _scores(np.array(pool))
            rivals = surrogates.shortfall * scores[1:].max(axis=(1, 2))
            beaten = (rivals >= scores[0].max(axis=1)[:, None]).sum(axis=1)
            if beaten.min() >= max(BEATEN, 2 * level * (draws + 1)):
                break
    return scores[0], (beaten + 1) / len(pool)


def _scores(pool: np.ndarray) -> np.ndarray:
    """Recordings x views x kinds of evidence, in spreads above the mean of the other recordings.

    Leaving each recording out of its own standard treats the data exactly like a surrogate.
    """
    others = len(pool) - 1
    mean = (pool.sum(0) - pool) / others
    variance = ((pool**2).sum(0) - pool**2) / others - mean**2
    return (pool - mean) / np.sqrt(variance + LEAST_SPREAD**2)
