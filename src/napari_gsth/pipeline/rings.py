"""What the summary says of rings."""

from ..loops.loop import Loop
from ..loops.rings.ring import Ring
from ..result import LoopSummary, RingEvidence, Torus


def ring_evidence(loop: Loop, loops: list[Loop]) -> RingEvidence | None:
    """`loops` are all of the search, among which a torus has its other ring."""
    if not isinstance(loop, Ring):
        return None
    torus = None
    for number, other in enumerate(loops, 1):
        if loop.void and isinstance(other, Ring) and other is not loop and other.cloud is loop.cloud:
            torus = Torus(other_loop=number, birth=loop.void[0], death=loop.void[1])
    return RingEvidence(
        passes_round=loop.travel.typical,
        fewest_passes=loop.travel.fewest,
        passes_across=loop.travel.across,
        forward_share=round(loop.travel.one_way, 3),
        torus=torus,
    )


def ring_scores(loops: list[LoopSummary], n_cells: int) -> dict[str, float]:
    """For Compare. The first ring describes a recording; with none, only the count is defined."""
    rings = [(loop, loop.ring) for loop in loops if loop.significant and loop.ring]
    scores: dict[str, float] = {"rings": len(rings)}
    for loop, counted in rings[:1]:
        scores["share_of_cells_on_the_ring"] = loop.n_cells / n_cells
        scores["share_of_passes_across_the_ring"] = counted.passes_across / (
            counted.passes_across + counted.passes_round
        )
    return scores
