"""The Monte Carlo test: is the best embedding of the data better than the best embedding of a surrogate?

Data and surrogates take one path, from the components through every embedding to the evidence. Each is then
judged by its best embedding, which corrects for the search (Westfall and Young, 1993).
"""

from collections.abc import Sequence

import numpy as np

from ..progress import parallel_map
from .delay_embedding import Embedding, running_totals
from .evidence import evidence_in
from .laps import Stretches
from .statistics import LEAST_SPREAD
from .surrogates import Surrogates

BATCH = 20

# Drawing stops once this many surrogates have beaten the data, or twice as many as a significant
# result allows, whichever is more (Besag and Clifford, 1991).
BEATEN = 10

# Where only the verdict is wanted, drawing may stop after these few: if most beat the data, or if the data
# score so many times the best of them. One surrogate in 1,000 does that to eight others.
FEWEST_DRAWS, DECISIVE = 8, 3.0


def max_t_test(
    evidence: np.ndarray,
    surrogates: Surrogates,
    stretches: Stretches,
    embeddings: Sequence[Embedding],
    *,
    draws: int,
    level: float,
    seed: Sequence[int],
    verdict_only: bool = False,
) -> tuple[np.ndarray, np.ndarray]:
    """The data's evidence (embeddings x kinds) as scores, and each embedding's corrected p-value."""

    def of_surrogate(number: int) -> np.ndarray:
        totals = running_totals(surrogates.draw(np.random.default_rng([*seed, number])))
        return evidence_in(totals, stretches, embeddings)[0]

    pool = [evidence]
    next_look = FEWEST_DRAWS if verdict_only else BATCH
    for drawn, statistics in enumerate(parallel_map(of_surrogate, range(draws), "Testing against noise"), 1):
        pool.append(statistics)
        if drawn in (next_look, draws):
            next_look += max(BATCH, drawn // 10)  # each look reads all the draws so far
            scores = _studentized(np.array(pool))
            rivals = surrogates.shortfall * scores[1:].max(axis=(1, 2))
            beaten = (rivals >= scores[0].max(axis=1)[:, None]).sum(axis=1)
            if beaten.min() >= max(BEATEN, 2 * level * (draws + 1)):
                break
            if verdict_only and beaten.min() > drawn / 2:
                break
            if verdict_only and (decisive := scores[0].max(axis=1) > DECISIVE * abs(rivals.max())).any():
                return scores[0], np.where(decisive, 1 / (draws + 1), (beaten + 1) / len(pool))
    return scores[0], (beaten + 1) / len(pool)


def _studentized(pool: np.ndarray) -> np.ndarray:
    """Recordings x embeddings x kinds of evidence, in spreads above the mean of the other recordings.

    Leaving each recording out of its own standard treats the data exactly like a surrogate.
    """
    others = len(pool) - 1
    mean = (pool.sum(0) - pool) / others
    variance = ((pool**2).sum(0) - pool**2) / others - mean**2
    return (pool - mean) / np.sqrt(variance + LEAST_SPREAD**2)
