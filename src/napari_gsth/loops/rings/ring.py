"""A ring as a loop, and its place among the loops of a search."""

from dataclasses import dataclass, replace

import numpy as np

from ...topology.rips.cycles import Loops
from ..delay_embedding import LAGS
from ..laps import Laps
from ..loop import Loop, LoopSearch, numbered_diagram
from .cloud import Cloud
from .passes import Passes

NO_LAPS = Laps(0.0, np.nan, 0.0, [])


@dataclass(frozen=True, eq=False, kw_only=True)
class Ring(Loop):
    """Its phase grows the way that the activity turns more often, and is NaN while the cells are silent."""

    travel: Passes
    cloud: Cloud
    """The two rings of a pair share theirs."""
    void: tuple[float, float] | None
    """The birth and death of the H2 bar, if the pair is a torus."""


def with_loops(search: LoopSearch, loops: list[Loop], bars: Loops) -> LoopSearch:
    """The search with these loops in place of its own. `bars` are shown unless its first loop stays."""
    if not search.loops or search.loops[0] is not loops[0]:
        window = LAGS if loops[0].kind == "ring" else loops[0].window_frames
        return replace(search, loops=loops, diagram=numbered_diagram(bars, loops), window_frames=window)
    unnumbered = search.diagram[search.diagram[:, 3] == 0]
    numbered = [(1, loop.birth, loop.death, number) for number, loop in enumerate(loops, 1)]
    rows = np.vstack([unnumbered, numbered])
    return replace(search, loops=loops, diagram=rows[np.lexsort((rows[:, 1] - rows[:, 2], rows[:, 0]))])
