"""Running again into a result that the user has worked on."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
import tifffile

from napari_gsth import InputError, Settings, analyze, load_result
from napari_gsth.annotations import DETACHED, Annotations, CellGroup, Interval, LoopNote
from napari_gsth.cohort.batch.jobs import Job
from napari_gsth.io.results.folder import write_result
from napari_gsth.simulation.movies import simulate_movie

QUICK = Settings().updated({"trajectory": {"method": "pca"}, "loops": {"surrogates": 99}})
WORK = Annotations(
    intervals=[Interval(name="drug", start=20, stop=50)],
    groups=[CellGroup(name="pair", labels=(1, 3))],
    rejected=(4,),
)


@pytest.fixture(autouse=True)
def no_report(monkeypatch):
    monkeypatch.setattr("napari_gsth.report.page.render_report", lambda result: "")


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    movie = tmp_path_factory.mktemp("movie") / "movie.tif"
    tifffile.imwrite(movie, simulate_movie("spikes", frames=60, shape=(64, 72)).data)
    return analyze(movie, QUICK, annotations=WORK)


@pytest.fixture
def edited(found, tmp_path):
    """A saved result in which cell 2 was erased."""
    labels = np.where(found.labels == 2, 0, found.labels)
    result = analyze(found.summary.source, QUICK, labels=labels, annotations=WORK)
    write_result(result, tmp_path / "result", "")
    return result


@pytest.mark.parametrize("damaged", [None, "frames.csv", "settings.toml", "summary.json"])
def test_edited_outlines_and_annotations_outlive_reruns_and_damage(analyze_into, edited, tmp_path, damaged):
    if damaged:
        (tmp_path / "result" / damaged).write_text("[")
    for seed in (1, 2):
        analyze_into(tmp_path / "result", edited.summary.source, QUICK.updated({"seed": seed}))
    again = load_result(tmp_path / "result")
    np.testing.assert_array_equal(again.labels, edited.labels)
    assert again.annotations == WORK
    assert not {2, 4} & set(again.cells["label"])


def test_a_batch_keeps_edited_outlines_and_then_finds_the_result_up_to_date(edited, tmp_path):
    job = Job(tmp_path.joinpath(edited.summary.source), tmp_path / "result", QUICK.updated({"seed": 1}))
    assert job.saved() is None
    assert job.run() == job.saved()
    np.testing.assert_array_equal(load_result(job.folder).labels, edited.labels)


def test_a_run_that_would_lose_or_misplace_the_work_is_refused(analyze_into, found, edited, tmp_path):
    other = shutil.copy(edited.summary.source, tmp_path)
    with pytest.raises(InputError, match="another recording"):
        analyze_into(tmp_path / "result", other, QUICK)
    write_result(found, tmp_path / "grouped", "")
    for folder in ("result", "grouped"):
        with pytest.raises(InputError, match="would discard them"):
            analyze_into(
                tmp_path / folder, found.summary.source, QUICK.updated({"cells": {"method": "regions"}})
            )
    np.testing.assert_array_equal(load_result(tmp_path / "result").labels, edited.labels)


def test_cells_that_nobody_worked_on_are_found_anew(analyze_into, found, tmp_path):
    write_result(replace(found, annotations=Annotations()), tmp_path, "")
    regions = QUICK.updated({"cells": {"method": "regions"}})
    assert analyze_into(tmp_path, found.summary.source, regions).summary.nodes == "regions"


def test_a_later_start_keeps_the_intervals_moments_and_the_cells_numbers(analyze_into, found, tmp_path):
    write_result(found, tmp_path, "")
    again = analyze_into(tmp_path, found.summary.source, QUICK.updated({"input": {"start_frame": 15}}))
    assert again.annotations.intervals == (Interval(name="drug", start=5, stop=35),)
    np.testing.assert_array_equal(again.labels, found.labels)


def test_a_note_never_passes_to_another_loop_of_its_number(analyze_into, tmp_path):
    def rhythm(period):
        phase = 2 * np.pi * (np.arange(400)[:, None] / period - np.arange(20) / 25)
        np.save(tmp_path / "traces.npy", np.cos(phase) + np.random.default_rng(0).normal(0, 0.2, phase.shape))
        return tmp_path / "traces.npy"

    notes = Annotations(notes=[LoopNote(loop=1, name="slow")])
    write_result(analyze(rhythm(40), QUICK, annotations=notes), tmp_path / "result", "")
    again = analyze_into(tmp_path / "result", rhythm(17), QUICK)
    assert again.loops[0].significant
    assert again.annotations.notes == (LoopNote(loop=DETACHED, name="slow"),)


def test_damaged_annotations_are_not_overwritten(analyze_into, edited, tmp_path):
    (tmp_path / "result" / "annotations.json").write_text('{"rejected": [4')
    with pytest.raises(InputError, match=r"annotations\.json.*delete it"):
        analyze_into(tmp_path / "result", edited.summary.source, QUICK)
    assert (tmp_path / "result" / "annotations.json").read_text() == '{"rejected": [4'
