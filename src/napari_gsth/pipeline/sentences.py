"""The plain sentences that the window, the terminal and the report all show."""

from collections.abc import Iterable
from dataclasses import dataclass

from ..loops.loop import LoopSearch
from ..loops.rings.search import ONE_WAY
from ..result import LoopSummary
from ..toolbox.findings import Statement
from ..wording import duration, p_text

# A loop that runs for less than this share of the recording has its frames stated.
THROUGHOUT = 0.8

ARTEFACTS = {
    "motion": "the movie's motion",
    "brightness": "the brightness of the whole field",
    "warping": "a warping or blurring of the picture",
    "focus": "a focus that moves through the tissue",
    "stripes": "stripes or stray light across the picture",
    "planes": "pictures that take turns, as the planes of a volume do",
}


@dataclass(frozen=True)
class Wording:
    """What the sentences of one recording have in common."""

    n_cells: int
    nodes: str
    n_analysed: int
    frame_rate: float | None
    least_p_value: float

    def statements(
        self, loops: list[LoopSummary], search: LoopSearch, others: Iterable[Statement]
    ) -> list[Statement]:
        """The answer as a whole. What accounts for most of the activity stands first."""
        explained = sum((one.variance_explained or 0) * one.n_cells for one in loops if one.significant)
        statements = [*others, Statement(self._of_loops(loops, search), explained / self.n_cells)]
        return sorted(statements, key=lambda one: -one.strength)

    def _of_loops(self, loops: list[LoopSummary], search: LoopSearch) -> str:
        if search.periods is None:
            return "Loops were not tested. Noise also makes long bars, so none of these shows a pattern."
        rings = sum(loop.significant and loop.kind == "ring" for loop in loops)
        patterns = sum(loop.significant for loop in loops) - rings
        counts = (
            (patterns, "recurring pattern", "recurring patterns"),
            (rings, "ring of states", "rings of states"),
        )
        if found := [
            f"one {one}" if count == 1 else f"{count} {many}" for count, one, many in counts if count
        ]:
            were = "was" if patterns + rings == 1 else "were"
            return " ".join([f"{' and '.join(found).capitalize()} {were} found.", *_tori(loops)])
        if any(loop.artefact for loop in loops):
            return "No recurring pattern was found, apart from a likely artefact."
        shortest, longest = search.periods
        if longest < shortest:
            return "The recording is too short to tell whether a pattern recurs."
        return (
            f"No recurring pattern was found, with a lap of up to {duration(longest, self.frame_rate)}. "
            "For a slower one, the recording is too short to tell."
        )

    def filter_notes(self, search: LoopSearch) -> list[str]:
        if search.filter_frames is None:
            return []
        return [
            f"Little in the traces is slower than {duration(search.filter_frames, self.frame_rate)}, "
            "as after a high-pass filter. Filtered noise rings like a rhythm, so a loop needed more "
            "evidence than usual."
        ]

    def sentence(self, loop: LoopSummary) -> str:
        laps = _times(round(loop.laps))
        if loop.p_value is None:
            return f"Loop {loop.id} is an untested bar, which the trajectory goes round {laps}."
        p_value = f"({p_text(loop.p_value, self.least_p_value)})"
        period = duration(loop.period_frames or 0, self.frame_rate)
        if loop.artefact:
            pace = f", every {period}" if loop.period_frames else ""
            return (
                f"{loop.title} is a likely artefact: it follows {ARTEFACTS[loop.artefact]}{pace} {p_value}."
            )
        if not loop.significant:
            return f"{loop.title}, the best candidate, is no more than noise would give {p_value}."
        if loop.covariate:
            how = f"{loop.title}: the mean responses to {loop.covariate} lie round a ring,"
        elif loop.kind == "ring":
            way = "mostly one way" if loop.ring and loop.ring.forward_share > ONE_WAY else "both ways"
            how = f"{loop.title}: the activity moves {way} round a ring of states,"
        elif loop.kind == "rhythm":
            how = f"{loop.title} repeats every {period}, {laps},"
        else:
            apart = (
                f" about {duration(loop.interval_frames, self.frame_rate)} apart"
                if loop.interval_frames
                else ""
            )
            how = f"{loop.title} recurs at irregular times{apart}, {laps}, taking about {period},"
        share = loop.variance_explained
        subject = "which" if loop.covariate else "and"
        explains = "" if share is None else f", {subject} explains {_percent(share)} of their variance"
        count = len(loop.centres)
        turns = f" It turns round {'one centre' if count == 1 else f'{count} centres'}." if count else ""
        return (
            f"{how} in {loop.n_cells} of {self.n_cells} {self.nodes}{self._when(loop)}{explains} {p_value}."
            f"{turns}"
        )

    def _when(self, loop: LoopSummary) -> str:
        running = sum(stop - start for start, stop in loop.runs) / self.n_analysed
        if running >= THROUGHOUT or loop.kind != "rhythm":
            return ""
        if len(loop.runs) > 2:
            return f", during {running:.0%} of the frames"
        return ", during frames " + " and ".join(f"{start} to {stop - 1}" for start, stop in loop.runs)


def _tori(loops: list[LoopSummary]) -> list[str]:
    real = {loop.id for loop in loops if loop.significant}
    return [
        f"Rings {loop.id} and {torus.other_loop} vary independently in the same cells, and form a torus: "
        f"they enclose a void, whose H2 bar runs from {torus.birth:.2f} to {torus.death:.2f}."
        for loop in loops
        if loop.ring
        and (torus := loop.ring.torus)
        and loop.id < torus.other_loop
        and {loop.id, torus.other_loop} <= real
    ]


def _times(count: int) -> str:
    return "once" if count == 1 else f"{count} times"


def _percent(share: float) -> str:
    return "under 1%" if share < 0.01 else f"{share:.0%}"
