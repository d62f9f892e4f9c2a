"""The cells' responses to the covariates, and the ring that their means may form."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..dynamics.normalisation import normalise
from ..loops.loop import Loop, LoopSearch
from ..loops.phase_locking import in_step_either_way
from ..loops.rings.ring import NO_LAPS, with_loops

if TYPE_CHECKING:
    from ..dynamics.covariates.responses import Responses
    from .analysis import Features, Network
    from .covariates import Logs
    from .extraction import Traces
    from .sources import Request

RING_SHARE = 0.1
"""Of the chance of any false loop, this much is spent on rings of mean responses."""
# Higher ones cannot count: a phase that takes eight values is its own eighth harmonic at any moment.
HIGHEST_HARMONIC = 2


def gather_responses(
    request: Request, logs: Logs | None, traces: Traces, network: Network, features: Features
) -> Responses | None:
    if logs is None:
        return None
    from ..dynamics.covariates.responses import responses_to

    signals, grid = features.signals, features.grid
    if features.normalisation == "across cells":  # which would lend each cell the tuning of the others
        signals = normalise(grid.resample(traces.analysed, network.columns), grid.places)[0]
    return responses_to(
        logs.covariates, logs.aligned, grid, signals, request.settings.covariates.delay_s, logs.notes
    )


def with_response_rings(request: Request, search: LoopSearch, responses: Responses | None) -> LoopSearch:
    """The loops, and after them each ring of mean responses that is not one of them already."""
    settings, alpha = request.settings, request.settings.loops.alpha
    if responses is None or not (settings.loops.test and settings.toolbox.covariates.enabled):
        return search
    from ..dynamics.covariates.ring import may_form_ring, response_ring

    designs = [design for design in responses.designs if may_form_ring(design)]
    for design in designs:
        level = alpha * RING_SHARE / len(designs)
        if (ring := response_ring(design, responses.signals, level, settings.seed)) is None:
            continue
        p_value = min(max(ring.p_order * len(designs) / RING_SHARE, ring.p_hole), 1)
        bar, name = ring.bars[0], design.covariate.name
        loop = Loop(
            bar.birth, bar.death, ring.cycle, ring.phase, NO_LAPS, 1, p_value, kind="ring", covariate=name
        )
        known = [one for one in search.loops if one.passes(alpha)]
        is_known = any(in_step_either_way(loop.phase, one.phase, HIGHEST_HARMONIC) for one in known)
        if loop.passes(alpha) and not is_known:
            search = with_loops(search, [*known, loop], ring.bars)
    return search
