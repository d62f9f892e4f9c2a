"""The plain sentences that the window, the terminal and the report all show."""

from ..loops.loop import LoopSearch
from ..result import LoopSummary
from ..wording import duration

# A loop that runs for less than this share of the recording has its frames stated.
THROUGHOUT = 0.8

ARTEFACTS = {
    "motion": "the movie's motion",
    "brightness": "the brightness of the whole field",
    "warping": "a warping or blurring of the picture",
    "stripes": "stripes or stray light across the picture",
    "planes": "pictures that take turns, as the planes of a volume do",
}


def finding(loops: list[LoopSummary], search: LoopSearch, frame_rate: float | None) -> str:
    """The answer as a whole."""
    if search.periods is None:
        return "Loops were not tested. Noise also makes long bars, so none of these is evidence of a pattern."
    if count := sum(loop.significant for loop in loops):
        return "One recurring pattern was found." if count == 1 else f"{count} recurring patterns were found."
    if any(loop.artefact for loop in loops):
        return "No recurring pattern was found, apart from a likely artefact."
    shortest, longest = search.periods
    if longest < shortest:
        return "The recording is too short to tell whether a pattern recurs."
    return (
        f"No recurring pattern was found, with a lap of up to {duration(longest, frame_rate)}. "
        "For a slower one, the recording is too short to tell."
    )


def filter_notes(search: LoopSearch, frame_rate: float | None) -> list[str]:
    if search.filter_frames is None:
        return []
    return [
        f"Little in the traces is slower than {duration(search.filter_frames, frame_rate)}, as after a "
        "high-pass filter. Filtered noise rings like a rhythm, so a loop needed more evidence than usual."
    ]


def mirror_note(loop: LoopSummary) -> str:
    return (
        f"In loop {loop.id}, cells dim just as their neighbours brighten. Cells that fire in turn do that, "
        "but so does a focus that moves with breathing or the pulse. See whether vessels change with it."
    )


def sentence(loop: LoopSummary, population: str, frames: int, frame_rate: float | None) -> str:
    """One loop, where `population` reads like "139 cells"."""
    period, laps = duration(loop.period_frames, frame_rate), round(loop.laps)
    if loop.p_value is None:
        return f"Loop {loop.id} is an untested bar, which the trajectory goes round {_times(laps)}."
    p_value = f"(p = {loop.p_value:.2g})"
    if loop.artefact:
        return (
            f"Loop {loop.id} is a likely artefact: it follows {ARTEFACTS[loop.artefact]}, "
            f"every {period} {p_value}."
        )
    if not loop.significant:
        return f"Loop {loop.id}, the best candidate, is no more than noise would give {p_value}."
    if loop.rhythmic:
        how = f"repeats every {period}, {_times(laps)},"
    else:
        how = f"recurs at irregular times, {_times(laps)}, taking about {period},"
    return f"Loop {loop.id} {how} in {loop.n_cells} of {population}{_when(loop, frames)} {p_value}."


def _times(count: int) -> str:
    return "once" if count == 1 else f"{count} times"


def _when(loop: LoopSummary, frames: int) -> str:
    running = sum(stop - start for start, stop in loop.runs)
    if running >= THROUGHOUT * frames or not loop.rhythmic:
        return ""
    if len(loop.runs) > 2:
        return f", during {running / frames:.0%} of the frames"
    return ", during frames " + " and ".join(f"{start} to {stop - 1}" for start, stop in loop.runs)
