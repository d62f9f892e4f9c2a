"""The stage that hands a movie's pixels to the test for artefacts."""

from typing import TYPE_CHECKING

import numpy as np

from ..io.movies.movie import Movie
from ..loops.artefacts.in_traces import dominant_multiple, follows_motion, judged_cells
from ..loops.loop import Loop
from ..loops.participation import Participation
from ..result import Artefact
from .analysis import ArtefactTest, Features, Network
from .extraction import Cells, Traces
from .sources import Recording, Request

if TYPE_CHECKING:
    from ..imaging.motion import Motion


def artefact_test(
    request: Request,
    recording: Recording,
    measured: "Motion | None",
    corrected: "Motion | None",
    cells: Cells,
    traces: Traces,
    network: Network,
    features: Features,
) -> ArtefactTest:
    """A table has no pixels, so none of its loops can be shown to be an artefact."""

    def in_movie(loop: Loop, part: Participation) -> Artefact | None:
        if not isinstance(recording, Movie):
            return None
        from ..loops.artefacts.in_pixels import cause_in_pixels
        from ..loops.artefacts.swing import Footage

        assert measured and corrected and cells.labels is not None and cells.mean_image is not None
        judged = judged_cells(part.strength, part.member)
        running = np.isfinite(loop.phase) & ~traces.bad_frames[features.frames]
        frames, phase = features.frames[running], loop.phase[running]
        if follows_motion(phase, features.signals[:, judged][running], measured.shifts[frames]):
            return "motion"
        footage = Footage.of(
            recording.data, corrected, cells.labels, cells.mean_image, cells.kind == "regions"
        )
        labels = cells.numbers[network.columns][judged]
        assert traces.raw is not None
        multiple = dominant_multiple(
            phase, traces.raw[np.ix_(frames, np.searchsorted(cells.numbers, labels))]
        )
        return cause_in_pixels(footage, frames, phase, labels, traces.fluorescence.std(axis=0), multiple)

    return in_movie
