"""How a result differs from what was planted."""

import numpy as np

from ..loops.laps import winding
from ..result import LoopSummary, Result
from .traces import PlantedLoop

LAPS_WITHIN = 0.2
PHASES_AGREE = 0.85
MEMBERS_AGREE = 0.9
FRAMES_AGREE = 0.7


def faults(result: Result, planted: tuple[PlantedLoop, ...]) -> list[str]:
    """The names of what is wrong; none if the result is right in every detail."""
    found = [loop for loop in result.loops if loop.significant]
    if len(found) != len(planted):
        return ["missed" if len(found) < len(planted) else "false loop"]
    return [fault for truth in planted for fault in _faults(result, _nearest(result, found, truth), truth)]


def _nearest(result: Result, found: list[LoopSummary], truth: PlantedLoop) -> LoopSummary:
    def in_step(loop: LoopSummary) -> float:
        return float(abs(np.nansum(np.exp(1j * (result.frames[loop.phase_column].to_numpy() - truth.phase)))))

    return max(found, key=in_step)


def _faults(result: Result, loop: LoopSummary, truth: PlantedLoop) -> list[str]:
    phase, cycle = result.frames[loop.phase_column].to_numpy(), result.cycle(loop)
    running = np.isfinite(phase)
    late = (result.cells[loop.phase_column].to_numpy() - truth.cell_phase)[truth.members]
    pauses = not np.gradient(truth.phase).all()
    holds = {
        "laps": abs(loop.laps / truth.laps - 1) <= LAPS_WITHIN,
        "cycle": winding(truth.phase[cycle]) == winding(phase[cycle]) == 1,
        "cell phases": abs(np.exp(1j * late).mean()) >= PHASES_AGREE,
        "members": (result.cells[loop.member_column] == truth.members).mean() >= MEMBERS_AGREE,
        "frames": pauses or (running & truth.running).sum() >= FRAMES_AGREE * (running | truth.running).sum(),
    }
    return [fault for fault, right in holds.items() if not right]
