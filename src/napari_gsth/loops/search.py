"""The search for loops: test the best embedding, take its loop out of the components, and search again."""

import numpy as np

from ..lazy_table import Table
from ..progress import one_blas_thread
from ..topology.rips.cycles import Loops, find_loops
from .best_embedding import Trial, best_loop, strongest_of
from .delay_embedding import LAGS, Embedding, embeddings, running_totals
from .evidence import evidence_in
from .high_pass import UNFILTERED, estimate_high_pass
from .laps import Stretches
from .longest_bar import LANDMARKS
from .loop import Loop, LoopSearch, numbered_diagram
from .tuning import HIGHEST_HARMONIC, mean_lap

SHORTEST_PERIOD = 4
LAPS_NEEDED = 5
"""About the fewest laps with which a clear pattern passes the test."""
FEWEST_FRAMES = 40


def search_loops(
    components: np.ndarray,
    signals: Table,
    stretches: Stretches,
    *,
    alpha: float = 0.05,
    window_frames: int | None = None,
    surrogates: int = 199,
    max_loops: int = 4,
    seed: int = 0,
    verdict_only: bool = False,
) -> LoopSearch:
    """The significant loops of frames x components, strongest first; with none, the best candidate.

    `signals` are the cells' traces, which tell a second rhythm from a part of the first.
    The k-th loop's p-value is multiplied by 2^k. As 1/2 + 1/4 + ... < 1, the chance of any false loop
    stays under `alpha` however many are sought. With `verdict_only`, surrogates are drawn only until it is
    clear whether a loop passes, and its p-value tells no more than that.
    """
    frames, longest = len(components), max(stop - start for start, stop in stretches)
    searched = embeddings(frames, longest, window_frames) if frames >= FEWEST_FRAMES else []
    rest = components - components.mean(0, dtype=float)
    loops: list[Loop] = []
    diagrams: list[Loops] = []
    with one_blas_thread():
        high_pass = estimate_high_pass(signals, components, stretches) if searched else UNFILTERED
        for place in range(1, max_loops + 1):
            trial = Trial(
                _draws(place, surrogates, alpha), alpha, 2**place, (seed, place), high_pass, verdict_only
            )
            found = best_loop(rest, signals, stretches, searched, loops, trial)
            if found is None:
                break
            loop, bars = found
            if loops and not loop.passes(alpha):
                break
            loops.append(loop)
            diagrams.append(bars)
            if not loop.passes(alpha):
                break
            rest = _without(rest, loop)
    window = loops[0].window_frames if loops and loops[0].passes(alpha) else window_frames or LAGS
    diagram = numbered_diagram(diagrams[0] if diagrams else _plain_bars(rest, stretches), loops)
    widest = max((embedding.window_frames for embedding in searched), default=0)
    slowest = min(frames / LAPS_NEEDED, longest, 2 * widest)
    return LoopSearch(loops, diagram, window, (SHORTEST_PERIOD, slowest), high_pass.edge_frames)


def least_p_value(surrogates: int, alpha: float) -> float:
    """The smallest that `search_loops` can give."""
    return 2 / (_draws(1, surrogates, alpha) + 1)


def _draws(place: int, surrogates: int, alpha: float) -> int:
    """Twice as many for each further loop, and enough for a p-value of half the level."""
    return max((surrogates + 1) * 2 ** (place - 1), int(np.ceil(2 ** (place + 1) / alpha))) - 1


def _plain_bars(components: np.ndarray, stretches: Stretches) -> Loops:
    """Where nothing circles, the diagram is that of the shortest window."""
    totals = running_totals(strongest_of(components))
    _, windows, _ = evidence_in(totals, stretches, [Embedding(LAGS, predictive=False)])
    return find_loops(windows.points[windows.sizes > 0], max_points=LANDMARKS)


def _without(components: np.ndarray, loop: Loop) -> np.ndarray:
    """The principal components of what a loop's mean lap leaves."""
    running = np.isfinite(loop.phase)
    lap = mean_lap(components, np.nan_to_num(loop.phase), running, HIGHEST_HARMONIC)
    rest = components - lap * running[:, None]
    left, sizes, _ = np.linalg.svd(rest - rest.mean(0), full_matrices=False)
    return left * sizes
