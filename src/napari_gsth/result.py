"""What a run found. It mirrors the result folder, so a fresh result and a reopened one are alike."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict

from .annotations import Annotations, Interval
from .clock import Clock
from .dynamics.grid import Grid
from .settings import Settings
from .wording import duration, html_list

if TYPE_CHECKING:
    from .dynamics.covariates.view import Covariates
    from .imaging.motion import Motion
    from .report.plot import Plots

FORMAT_VERSION = 2
TRAJECTORY_COLUMNS = ["trajectory_1", "trajectory_2", "trajectory_3"]


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True)


Nodes = Literal["cells", "regions"]
Artefact = Literal["motion", "brightness", "warping", "focus", "stripes", "planes"]


class Centre(_Record):
    """A point in the tissue, in pixels, round which a loop's phase turns `winding` times."""

    x: float
    y: float
    winding: int


class Torus(_Record):
    """Two rings that vary independently in the same cells, and the H2 bar of the void that they enclose."""

    other_loop: int
    birth: float
    death: float


class RingEvidence(_Record):
    """What the test of a ring counted."""

    passes_round: int
    """How often the activity passes a typical place on the ring, either way."""
    fewest_passes: int
    """The same at the least travelled place."""
    passes_across: int
    """How often it cuts across the ring."""
    forward_share: float
    """The share of its quarter turns that go the commoner way, in which the phase grows."""
    torus: Torus | None = None


class LoopSummary(_Record):
    id: int
    kind: Literal["rhythm", "sequence", "ring"]
    """A rhythm keeps time. A sequence runs one way, at irregular times. A ring has no one direction."""
    birth: float
    death: float
    p_value: float | None
    """None where loops are not tested."""
    least_p_value: float = 0.0
    """The least that its test can give. A p-value at or under it is written as a bound."""
    significant: bool
    """The loop passed the test, and is no artefact."""
    artefact: Artefact | None
    laps: float
    period_frames: float | None
    """The length of one pass, in typical frames. A ring has none, nor any interval or regularity."""
    period_seconds: float | None
    interval_frames: float | None
    """From the start of one pass to the start of the next."""
    interval_seconds: float | None
    variance_explained: float | None
    """The share of its cells' variance that its phase explains, on frames that were not fitted."""
    centres: list[Centre] = []
    ring: RingEvidence | None = None
    """For a ring that the activity was seen to travel."""
    regularity: float | None
    """1 where laps follow one another like clockwork, 0 where they come at random."""
    rhythmic: bool
    """Whether it is a rhythm. The pauses between the laps of a sequence are off the loop."""
    window_frames: int
    n_cells: int
    """How many cells take part."""
    runs: list[tuple[int, int]]
    """The (start, stop) frames of each stretch during which the loop runs."""
    lap_frames: list[tuple[int, int]]
    """The (start, stop) frames of each whole lap."""
    covariate: str | None = None
    """For a ring that lies in the mean responses to a covariate's conditions, its name."""
    sentence: str

    def __repr__(self) -> str:
        return f"LoopSummary({self.sentence!r})"

    @property
    def title(self) -> str:
        return f"{'Ring' if self.kind == 'ring' else 'Loop'} {self.id}"

    @property
    def verdict(self) -> str:
        if self.significant:
            return "significant"
        if self.artefact:
            return "likely artefact"
        return "untested" if self.p_value is None else "not significant"

    @property
    def phase_column(self) -> str:
        return f"loop{self.id}_phase"

    @property
    def influence_column(self) -> str:
        return f"loop{self.id}_influence"

    @property
    def participation_column(self) -> str:
        return f"loop{self.id}_participation"

    @property
    def member_column(self) -> str:
        return f"loop{self.id}_member"

    def pace(self, frame_rate: float | None) -> str:
        """The period as a table shows it."""
        return "no period" if self.period_frames is None else duration(self.period_frames, frame_rate)

    def lap_intervals(self, name: str) -> tuple[Interval, ...]:
        return tuple(
            Interval(name=name, start=start, stop=stop, derived=True) for start, stop in self.lap_frames
        )


class Summary(_Record):
    format_version: int = FORMAT_VERSION
    name: str
    source: str | None
    """The recording's path, or None for an array."""
    fingerprint: str
    """Changes when the input, the settings, the cells given or the selection do."""
    inputs: str | None = None
    """Changes when a file does that the run read. None where it read no recording."""
    n_frames: int
    n_cells: int
    nodes: Nodes
    own_outlines: bool = False
    """The outlines were edited or handed over, so the settings alone would not give them again."""
    frame_rate: float | None
    pixel_size_um: float | None
    z_step_um: float | None
    finding: str
    """The answer in plain words, ahead of each loop's own sentence."""
    statements: list[tuple[str, str]] = []
    """Its parts, the strongest first, each after its topic: "loops", or the name of a toolbox analysis."""
    loops: list[LoopSummary]
    scores: dict[str, float]
    """Single numbers that describe the recording, which groups can be compared by."""
    chosen: dict[str, str | int | float]
    """What the automatic settings came to."""
    warnings: list[str]
    versions: dict[str, str]

    @property
    def heading(self) -> str:
        return f"{self.name}: {self.n_cells} {self.nodes}, {self.n_frames} frames"

    @property
    def sentences(self) -> list[str]:
        """The finding, then each loop, then the notes on the input."""
        notes = (f"Note: {warning}" for warning in self.warnings)
        return [self.finding, *(loop.sentence for loop in self.loops), *notes]

    def __repr__(self) -> str:
        return f"Summary({self.heading!r}, finding={self.finding!r})"


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """What `analyze` found: the tables of a result folder, whose columns the manual describes.

    Examples
    --------
    >>> import numpy as np, napari_gsth as gsth
    >>> result = gsth.analyze(np.random.default_rng(0).normal(size=(30, 5)))
    >>> result.traces.shape, len(result.cells)
    ((30, 5), 5)
    """

    summary: Summary
    settings: Settings
    cells: pd.DataFrame
    frames: pd.DataFrame
    cycles: pd.DataFrame
    diagram: pd.DataFrame
    """The space in which loops were sought. Its column `loop` is a bar's loop id, or 0."""
    trajectory_diagram: pd.DataFrame
    """The trajectory at unit size, for comparing recordings. Its loops are not tested.

    Its column `state` is the state whose frames an H0 bar stands for, or -1.
    """
    edges: pd.DataFrame
    flow: pd.DataFrame
    """`loop, source, target, strength`: the directed edges that each loop's activity passes along."""
    traces: np.ndarray
    """dF/F, frames x cells, in the order of `cells`."""
    labels: np.ndarray | None = None
    mean_image: np.ndarray | None = None
    annotations: Annotations = field(default_factory=Annotations)
    toolbox: dict[str, pd.DataFrame] = field(default_factory=dict)
    trajectory_map: dict[str, np.ndarray] | None = None
    """The autoencoder's map from the cells to the trajectory, where that was the method."""
    raw: np.ndarray | None = None
    """From a movie, frames x cells: the mean of each cell's pixels, as the camera counted it."""
    neuropil: np.ndarray | None = None
    """The same for the pixels around each cell."""
    spikes: np.ndarray | None = None
    """Inferred from dF/F, where `traces.signal` asks for them."""
    warps: np.ndarray | None = None
    """The bending that was corrected, as in `Motion`."""

    def __repr__(self) -> str:
        return "\n  ".join([f"Result of {self.summary.heading}", *self.summary.sentences])

    def _repr_html_(self) -> str:
        return html_list(self.summary.heading, self.summary.sentences)

    @property
    def plot(self) -> "Plots":
        """Ready figures on matplotlib axes, such as `result.plot.tissue()`."""
        from .report.plot import Plots

        return Plots(self)

    @property
    def loops(self) -> list[LoopSummary]:
        return self.summary.loops

    @property
    def clock(self) -> Clock | None:
        """The recording's own time, where its frame rate is known."""
        times = self.frames["time_s"].to_numpy(float) if "time_s" in self.frames else None
        return Clock.of(times, self.summary.frame_rate, len(self.frames), self.settings.input.start_frame)

    @property
    def times(self) -> np.ndarray | None:
        """When each frame begins, in seconds on the recording's own clock."""
        return None if (clock := self.clock) is None else clock.times

    @property
    def ticks(self) -> np.ndarray | None:
        """Each frame's place in typical intervals, where the recording shows gaps but has no frame rate."""
        return self.frames["tick"].to_numpy(float) if "tick" in self.frames else None

    @property
    def grid(self) -> Grid:
        """The evenly spaced rows, and the stretches between pauses, on which it was analysed."""
        return Grid.of(np.flatnonzero(self.analysed), self.clock or Clock.in_frames(self.ticks))

    @cached_property
    def covariates(self) -> "Covariates":
        """The stimuli and behaviour by name, on this result's frames. They follow `covariates.offset_s`."""
        from .dynamics.covariates.view import Covariates, Frames

        frames = Frames(self.clock, self.settings.input.start_frame + self.frames["frame"].to_numpy())
        labels, offset_s = self.cells["label"].to_numpy(), self.settings.covariates.offset_s
        return Covariates(self.toolbox, frames, offset_s, self.grid, labels, self.traces)

    @property
    def positions(self) -> np.ndarray:
        """Each cell's centre in pixels, in the image's axis order: (z,) y, x."""
        return self.cells[[axis for axis in "zyx" if axis in self.cells]].to_numpy(float)

    @property
    def trajectory(self) -> np.ndarray:
        """Frames x 3, NaN for frames that were not analysed."""
        return self.frames[TRAJECTORY_COLUMNS].to_numpy(float)

    @property
    def analysed(self) -> np.ndarray:
        """A mask of the frames that were analysed."""
        return self.frames[TRAJECTORY_COLUMNS[0]].notna().to_numpy()

    @property
    def shifts(self) -> pd.DataFrame:
        """The motion that was corrected, in the columns (z,) y, x. Empty where there was no movie."""
        shifts = self.frames.filter([f"shift_{axis}" for axis in "zyx"])
        return shifts.rename(columns=lambda name: name.removeprefix("shift_"))

    @property
    def motion(self) -> "Motion | None":
        """All that was corrected, as `steady` takes it. None where there was no movie."""
        if self.shifts.empty:
            return None
        from .imaging.motion import Motion

        shifts, bad = self.shifts.to_numpy(np.float32), self.frames["bad"].to_numpy(bool)
        offset = float(self.summary.chosen.get("scan_offset_px", 0))
        return Motion(shifts, bad, self.has_landmarks, self.warps, offset)

    @property
    def has_landmarks(self) -> bool:
        """False for a movie whose motion could not be measured."""
        return self.summary.chosen.get("motion") != "unmeasured"

    @property
    def is_steadied(self) -> bool:
        """Whether there was a movie, and its motion was measured and corrected."""
        return self.settings.motion.correct and not self.shifts.empty and self.has_landmarks

    def cycle(self, loop: LoopSummary) -> np.ndarray:
        """The frames of the loop's representative cycle, in order round its closed path."""
        return self.cycles.loc[self.cycles["loop"] == loop.id, "frame"].to_numpy(int)

    def average_lap(self, loop: LoopSummary, steps: int = 24) -> np.ndarray:
        """Each cell's mean dF/F at even steps of the loop's phase, from 0 to a full turn: steps x cells."""
        phase = self.frames[loop.phase_column].to_numpy(float)
        closeness = np.cos(phase - np.linspace(0, 2 * np.pi, steps, endpoint=False)[:, None]) - 1
        weights = np.nan_to_num(np.exp(closeness * (steps / np.pi) ** 2)).astype(np.float32)
        return weights @ self.traces / np.maximum(weights.sum(1, keepdims=True), np.finfo(np.float32).tiny)

    def interval_shares(self) -> pd.DataFrame:
        """For each name of an interval (rows) and loop id (columns), the share of frames on that loop.

        Only frames that were analysed count. The share is NaN where there are none.
        """
        names, analysed = self.annotations.interval_names, self.analysed
        running = self.frames[[loop.phase_column for loop in self.loops]].notna()
        shares = [
            running[analysed & self.annotations.frames_of([name], len(running))].mean() for name in names
        ]
        return pd.DataFrame(
            np.reshape(shares, (len(names), len(self.loops))), names, [loop.id for loop in self.loops]
        )
