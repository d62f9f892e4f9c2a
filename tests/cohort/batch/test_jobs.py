import os
from dataclasses import replace

import pytest

from napari_gsth import InputError, load_result, save_result
from napari_gsth.annotations import Annotations
from napari_gsth.cohort.batch import plan_batch
from napari_gsth.pipeline import Pipeline


def names(plan):
    return [job.folder.name for job in plan.jobs]


def test_a_result_is_out_of_date_after_a_change_of_input_settings_or_intervals(
    tmp_path, write_recording, quick
):
    source = write_recording(tmp_path / "a.csv")
    (job,) = plan_batch([source], tmp_path / "out", quick).jobs
    assert job.saved() is None
    assert job.run() == job.saved()
    assert replace(job, settings=quick.updated({"seed": 1})).saved() is None
    (tmp_path / "drug.csv").write_text("name,start_frame,stop_frame\ndrug,0,50\n")
    assert replace(job, intervals=tmp_path / "drug.csv").saved() is None

    edited = replace(Pipeline.resume(load_result(job.folder)), annotations=Annotations(rejected=(1,)))
    save_result(replace(edited, positions=load_result(job.folder).positions[:, ::-1]).result(), job.folder)
    assert job.saved().n_cells == 19, "corrections made in the viewer are kept"

    cells = (job.folder / "cells.csv").read_bytes()
    (job.folder / "cells.csv").write_bytes(cells[:-9])
    assert job.saved() is None
    (job.folder / "cells.csv").write_bytes(cells)
    os.utime(source, (1, 1))
    assert job.saved() is None


def test_namesakes_never_share_or_swap_folders(tmp_path, write_recording, quick):
    out, first = tmp_path / "out", write_recording(tmp_path / "day 2" / "é.v1.csv")
    plan_batch([first], out, quick).jobs[0].run()
    other = write_recording(tmp_path / "day 1" / "é.v1.csv", seed=1)
    assert names(plan_batch([other, first], out)) == ["day 1_é.v1", "é.v1"]
    assert names(plan_batch([other], out)) == ["day 1_é.v1"]
    assert names(plan_batch([other, first], tmp_path / "new")) == ["day 1_é.v1", "day 2_é.v1"]
    summary = (out / "é.v1" / "summary.json").read_bytes()
    (out / "é.v1" / "summary.json").write_bytes(summary.replace(b"n_cells", b"damaged"))
    assert names(plan_batch([first], out)) == ["é.v1"]
    (out / "é.v1" / "summary.json").write_bytes(summary)
    (tmp_path / "day 2").rename(tmp_path / "moved")
    assert names(plan_batch([tmp_path / "moved"], out)) == ["é.v1"]


def test_a_folder_of_the_users_is_left_alone(tmp_path, write_recording):
    source = write_recording(tmp_path / "data" / "a.csv")
    (tmp_path / "a").mkdir()
    (tmp_path / "a" / "thesis.txt").touch()
    assert names(plan_batch([source], tmp_path)) == ["data_a"]


@pytest.mark.parametrize(
    "text",
    [
        "recording,group,frame rate,graph.method\na.csv,x,7.5,nearest\nb,y,,\n",
        "\ufeffMy experiment\n\nGroup;File name;Frame rate (Hz);graph.method\n"
        "x;DATA\\A.csv;7,5;nearest\ny;b.csv;;\n",
        "group,which,fps,graph.method\ny,data/b,NA,NA\n\nx, ./data/a.csv ,7.5,nearest\n",
    ],
)
def test_a_sheet_gives_each_recording_its_values(tmp_path, write_recording, quick, text):
    for name in "ab":
        write_recording(tmp_path / "data" / f"{name}.csv")
    (tmp_path / "sheet.csv").write_text(text, encoding="utf-8")
    common = quick.updated({"input": {"frame_rate": 2}})
    plan = plan_batch([tmp_path], tmp_path / "out", common, sheet=tmp_path / "sheet.csv")
    assert plan.notes == []
    assert [job.settings.input.frame_rate for job in plan.jobs] == [7.5, 2]
    assert [job.settings.graph.method for job in plan.jobs] == ["nearest", "delaunay"]


def test_a_point_marks_thousands_in_a_sheet_with_decimal_commas(tmp_path, write_recording):
    sources = [write_recording(tmp_path / f"{name}.csv") for name in "ab"]
    (tmp_path / "sheet.csv").write_text("recording;group;frame rate\na;x;7,5\nb;y;1.000\n")
    plan = plan_batch(sources, tmp_path / "out", sheet=tmp_path / "sheet.csv")
    assert [job.settings.input.frame_rate for job in plan.jobs] == [7.5, 1000]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("recording,group\na.csv,x\n", "fits 2 recordings"),
        ("recording,group\n1/a,x\n1/a.csv,y\n", "several rows"),
        ("recording,group\nz,x\n", "names none"),
        ("recording,frame rate\n1/a,fast\n", "frame_rate"),
        ("recording,graph.colour\n1/a,red\n", "no such setting"),
    ],
)
def test_a_doubtful_sheet_is_refused(tmp_path, write_recording, text, cause):
    sources = [write_recording(tmp_path / day / "a.csv") for day in "12"]
    (tmp_path / "sheet.csv").write_text(text)
    with pytest.raises(InputError, match=cause) as refusal:
        plan_batch(sources, tmp_path / "out", sheet=tmp_path / "sheet.csv")
    assert "sheet.csv" in str(refusal.value)


def test_a_sheet_gives_covariates_whose_change_makes_a_result_out_of_date(tmp_path, write_recording, quick):
    write_recording(tmp_path / "a.csv")
    for name in ("speed", "pupil, left"):
        (tmp_path / f"{name}.csv").write_text("\n".join([name[:5], *(str(n % 7 / 2) for n in range(160))]))
    (tmp_path / "sheet.csv").write_text('recording,covariates\na,"speed.csv; pupil, left.csv"\n')
    (job,) = plan_batch(tmp_path, tmp_path / "out", quick, sheet=tmp_path / "sheet.csv").jobs
    assert job.settings.covariates.files == (tmp_path / "speed.csv", tmp_path / "pupil, left.csv")
    assert job.run() == job.saved()
    assert "share_tuned_to_pupil" in job.saved().scores
    os.utime(tmp_path / "speed.csv", (1, 1))
    assert job.saved() is None
