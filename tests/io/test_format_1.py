"""format_1/ is a result of a simulated movie, as the first version saved it. Never make it anew."""

from pathlib import Path

import pytest

from napari_gsth import load_result, save_result
from napari_gsth.annotations import Annotations, CellGroup, Interval, LoopNote
from napari_gsth.pipeline import Pipeline

FOLDER = Path(__file__).parent / "format_1"


def test_a_result_of_format_1_opens_whole():
    result = load_result(FOLDER)
    (loop,) = result.loops
    assert (loop.significant, loop.laps, loop.n_cells, loop.lap_frames[0]) == (True, 8.42, 17, (11, 36))
    assert (loop.kind, loop.interval_frames, loop.variance_explained) == ("rhythm", loop.period_frames, None)
    assert result.times[[0, -1]].tolist() == [0, 49.75]
    assert result.cycle(loop)[:3].tolist() == [188, 72, 49]
    assert (result.traces.shape, result.labels.max(), len(result.edges)) == ((200, 17), 18, 41)
    assert result.traces.sum() == pytest.approx(566.132, abs=0.01)
    assert (result.settings.input.frame_rate, result.settings.toolbox.states.enabled) == (4, True)
    assert set(result.toolbox) == {"states", "state_separation", "state_visits", "state_transitions"}
    assert result.annotations == Annotations(
        intervals=[
            Interval(name="before", start=0, stop=80),
            Interval(name="=drug, 5 µM", start=80, stop=200),
        ],
        groups=[CellGroup(name="left", labels=(1, 2, 3))],
        notes=[LoopNote(loop=1, name="wave", note="Simulated.")],
        rejected=(4,),
    )


def test_it_can_be_reported_and_analysed_again(tmp_path):
    result = load_result(FOLDER)
    save_result(result, tmp_path)
    assert result.loops[0].sentence in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert Pipeline.resume(result).result().loops[0].period_seconds == pytest.approx(5.9, abs=0.2)
