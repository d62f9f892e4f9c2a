"""Keeps a note with its loop when a rerun numbers the loops anew."""

from ..annotations import DETACHED, Annotations
from ..loops.phase_locking import phase_locking_value
from ..result import LoopSummary, Result

# Two runs of one rhythm keep step to within a few degrees (0.95 and more). Different rhythms, and
# harmonics, slip through whole turns, which brings this near 0.
IN_STEP = 0.8
# Over less than this many laps, any two phases that rise at a like pace seem to keep step.
SHARED_LAPS = 2


def same_loops(old: Result, new: Result) -> dict[int, int]:
    """For each old loop that was found again, and only once, its new id."""
    found = {
        before.id: [after.id for after in new.loops if _keep_step(old, before, new, after)]
        for before in old.loops
    }
    claimed = [after for matches in found.values() for after in matches]
    return {
        before: matches[0]
        for before, matches in found.items()
        if len(matches) == 1 and claimed.count(matches[0]) == 1
    }


def with_notes_carried(annotations: Annotations, ids: dict[int, int]) -> Annotations:
    """Notes moved to their loops' new ids. The others are kept, detached."""
    notes = tuple(
        note.model_copy(update={"loop": ids.get(note.loop, DETACHED)}) for note in annotations.notes
    )
    return annotations.model_copy(update={"notes": notes})


def _keep_step(old: Result, before: LoopSummary, new: Result, after: LoopSummary) -> bool:
    if len(old.frames) != len(new.frames):
        return False
    slip = (old.frames[before.phase_column] - new.frames[after.phase_column]).dropna().to_numpy(float)
    return len(slip) > SHARED_LAPS * (before.period_frames or 0) and phase_locking_value(slip) >= IN_STEP
