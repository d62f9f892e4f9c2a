import os
import shutil

import pandas as pd
import pytest

from napari_gsth import InputError, plan_batch, run_batch


@pytest.fixture(scope="module")
def finished(tmp_path_factory, write_recording, quick):
    folder = tmp_path_factory.mktemp("finished")
    for seed, name in enumerate("ab"):
        write_recording(folder / "data" / f"{name}.csv", seed)
    plan = plan_batch(folder / "data", folder / "out", quick)
    for job in plan.jobs:
        job.run()
    run_batch(plan)
    return folder


@pytest.fixture
def out(finished, tmp_path):
    return shutil.copytree(finished / "out", tmp_path / "out")


@pytest.fixture
def rerun(finished, out, quick):
    def run(names="ab", **options):
        run_batch(plan_batch([finished / "data" / f"{name}.csv" for name in names], out, quick, **options))
        return pd.read_csv(out / "recordings.csv", dtype=str, keep_default_na=False).set_index("recording")

    return run


@pytest.mark.parametrize("saved_as", [{}, {"sep": ";", "decimal": ",", "encoding": "utf-8-sig"}])
def test_a_rerun_keeps_typed_columns_and_the_recordings_that_it_does_not_name(out, rerun, saved_as):
    table = pd.read_csv(out / "recordings.csv").assign(genotype=["wt; é", "007"], finding="wrong")
    table.to_csv(out / "recordings.csv", index=False, **saved_as)
    pd.read_csv(out / "loops.csv").assign(remark="seen").to_csv(out / "loops.csv", index=False, **saved_as)
    rerun("a")
    table = rerun("a")
    assert table["genotype"].tolist() == ["wt; é", "007"]
    assert table["status"].tolist() == ["up to date", "done earlier"]
    assert "wrong" not in table["finding"].tolist()
    loops = pd.read_csv(out / "loops.csv", dtype=str)
    assert loops[["remark", "genotype"]].to_numpy().tolist() == [["seen", "wt; é"], ["seen", "007"]]
    assert 'href="./b/report.html"' in (out / "index.html").read_text(encoding="utf-8")


def test_the_newer_of_a_typed_value_and_the_sheets_stands(out, rerun):
    sheet = pd.DataFrame({"recording": ["a", "b"], "group": ["x", "y"]})
    rerun(sheet=sheet).assign(group=["typed", "y"]).to_csv(out / "recordings.csv")
    assert rerun(sheet=sheet.assign(group=["x", "z"]))["group"].tolist() == ["typed", "z"]
    assert rerun()["group"].tolist() == ["typed", "z"]


def test_what_was_typed_outlives_a_deleted_result(out, rerun):
    rerun().assign(age=[3, 4]).to_csv(out / "recordings.csv")
    shutil.rmtree(out / "b")
    assert rerun("a").loc["b", ["age", "status", "n_cells"]].tolist() == ["4", "no result", ""]


def test_a_table_that_cannot_be_kept_is_not_overwritten(out, rerun):
    (out / "recordings.csv").write_text("fish,age\na,3\n")
    with pytest.raises(InputError, match="lost its column 'recording'"):
        rerun()
    assert (out / "recordings.csv").read_text() == "fish,age\na,3\n"


def test_a_recording_that_changed_is_marked_although_it_was_not_named(finished, rerun):
    source = finished / "data" / "b.csv"
    state = source.stat()
    os.utime(source, (1, 1))
    try:
        assert rerun("a")["status"]["b"] == "out of date"
    finally:
        os.utime(source, ns=(state.st_atime_ns, state.st_mtime_ns))


def test_a_result_that_a_kill_left_hidden_is_not_adopted(finished, out, quick):
    (out / "a").rename(out / ".gsth-partial-a~c7751491")
    (job,) = plan_batch(finished / "data" / "a.csv", out, quick).jobs
    assert job.folder == out / "a"
    job.run()
    assert not list(out.glob(".gsth-partial*"))


def test_what_is_left_out_is_listed_with_its_reason(finished, out, quick, tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "fish.csv").write_text("x,y\n1,2\n3,4\n")
    plan = plan_batch([finished / "data", tmp_path / "notes"], out, quick)
    run_batch(plan)
    reason = plan.left_out[tmp_path / "notes" / "fish.csv"]
    assert f"fish.csv ({reason})" in plan.notes[0]
    assert "fish.csv" in (out / "index.html").read_text(encoding="utf-8")
