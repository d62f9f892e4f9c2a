"""Chance for two slow signals: copies of a covariate that keep its slowness and lose its timing."""

import numpy as np

# A plain shift of a regular stimulus is as predictable as the stimulus, so copies also run
# faster or slower, by a factor whose logarithm is at most this.
STRETCH = 0.3

# Whole copies of a regular stimulus differ in little but their pace, so they are few, and noise would often
# beat them all. Pieces give many. Each is at least this many times as long as the covariate's memory.
MEMORIES, MOST_PIECES = 6, 12

# A function with less than this share of the functions' mean variance to itself adds nothing.
RIDGE = 1e-6


def memory_of(basis: np.ndarray, weights: np.ndarray) -> int:
    """The lag, in rows, at which the autocorrelation of rows x functions first falls to zero."""
    power = np.abs(np.fft.rfft(basis - basis.mean(0), axis=0)) ** 2 @ weights
    return max(int(np.argmax(np.fft.irfft(power, len(basis)) <= 0)), 1)


def shifted_and_stretched(rows: int, memory: int, seed: int, draw: int) -> np.ndarray:
    """The rows of one copy. Each piece starts anywhere, has a pace of its own, and wraps round at the end."""
    pieces = int(np.clip(rows // (MEMORIES * memory), 1, MOST_PIECES))
    rng = np.random.default_rng([seed, draw])
    speeds = np.exp(rng.uniform(-STRETCH, STRETCH, pieces))
    steps = np.arange(rows)
    piece = (steps + rng.integers(rows)) % rows * pieces // rows
    return (rng.uniform(0, rows, pieces)[piece] + speeds[piece] * steps).astype(int) % rows


def explained(bases: np.ndarray, responses: np.ndarray) -> np.ndarray:
    """The variance of each response that each function explains beyond the functions before it.

    `bases` is (copies x) rows x functions, `responses` rows x columns; the answer has no axis of rows.
    """
    return variance_along(orthonormal(bases).astype(responses.dtype), responses)


def orthonormal(bases: np.ndarray) -> np.ndarray:
    """(Copies x) functions x rows: each without its mean and the functions before it, at length 1."""
    rows, functions = bases.shape[-2:]
    centred = np.swapaxes(bases, -1, -2) - (np.ones(rows) @ bases / rows)[..., None]
    gram = centred @ np.swapaxes(centred, -1, -2)
    ridge = RIDGE * np.trace(gram, axis1=-1, axis2=-2)[..., None, None] / functions + 1e-12
    return np.linalg.inv(np.linalg.cholesky(gram + ridge * np.eye(functions))) @ centred


def variance_along(functions: np.ndarray, responses: np.ndarray) -> np.ndarray:
    """`explained`, for functions that `orthonormal` gave."""
    projected = functions.reshape(-1, len(responses)) @ responses
    return np.square(projected, out=projected).reshape(*functions.shape[:-1], -1) / len(responses)


def beyond_chance(share: np.ndarray, chance: np.ndarray) -> np.ndarray:
    """A correlation from 0 to 1, from a share of variance and the share that a fit takes by chance."""
    return np.sqrt(np.clip((share - chance) / np.maximum(1 - chance, 1e-6), 0, 1))
