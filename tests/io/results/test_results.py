import errno
import json
import os
import shutil
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest

from napari_gsth import InputError, Settings, analyze, load_result, save_result
from napari_gsth.annotations import Annotations, CellGroup, Interval, LoopNote
from napari_gsth.io.results.folder import TABLES, write_result
from napari_gsth.simulation.samples import write_sample

QUICK = Settings().updated({"trajectory": {"method": "pca"}, "loops": {"surrogates": 99}})
NOTES = Annotations(
    intervals=[Interval(name="=SUM(1)", start=3, stop=90), Interval(name="007", start=5, stop=6)],
    groups=[CellGroup(name="<script>", labels=(1, 2))],
    notes=[LoopNote(loop=1, name="vague à l'âme", note="two\nlines")],
)


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    return analyze(write_sample("waves", tmp_path_factory.mktemp("movie")), QUICK, annotations=NOTES)


@pytest.fixture(scope="module")
def new():
    return analyze(np.random.default_rng(0).normal(size=(60, 4)), QUICK)


def test_a_result_reads_back_whole(old, tmp_path):
    named = replace(
        old, cells=old.cells.assign(name=["=1+1", "NA", "007", *map(str, old.cells["label"][3:])])
    )
    save_result(named, tmp_path / "résultat 1.5")
    loaded = load_result(tmp_path / "résultat 1.5")
    assert (loaded.summary, loaded.settings, loaded.annotations) == (old.summary, old.settings, NOTES)
    for table in TABLES:
        pd.testing.assert_frame_equal(getattr(loaded, table), getattr(named, table), check_dtype=False)
    for array in ("traces", "labels", "mean_image"):
        np.testing.assert_array_equal(getattr(loaded, array), getattr(old, array))
    assert ",=" not in (tmp_path / "résultat 1.5" / "cells.csv").read_text()


def test_a_new_result_replaces_the_old_one_and_nothing_of_the_users(old, new, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    write_result(old, tmp_path, "")
    write_result(new, tmp_path, "")
    assert load_result(tmp_path).summary == new.summary
    assert (tmp_path / "notes.txt").read_text() == "mine"
    assert not (tmp_path / "labels.tif").exists()


@pytest.mark.parametrize("name", ["cells.csv", "labels.tif", "summary.json", "annotations.csv"])
def test_a_file_of_the_users_with_one_of_our_names_is_not_overwritten(old, tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match=f"already holds {name}"):
        write_result(old, tmp_path, "")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [(name, "mine")]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_kill_at_any_step_of_saving_leaves_the_old_result_or_the_new(old, new, tmp_path):
    write_result(old, tmp_path / "old", "")
    seen = set()
    for fatal in count():
        folder = shutil.copytree(tmp_path / "old", tmp_path / str(fatal))
        if not (child := os.fork()):
            steps = count()

            def dying(function, steps=steps, fatal=fatal):
                return lambda *args, **options: (
                    os._exit(9) if next(steps) == fatal else function(*args, **options)
                )

            try:
                for name in ("fsync", "rename", "replace", "unlink", "rmdir"):
                    setattr(os, name, dying(getattr(os, name)))
                write_result(new, folder, "")
            finally:
                os._exit(0)
        killed = os.waitpid(child, 0)[1]
        loaded = load_result(folder)
        expected = old if loaded.summary == old.summary else new
        assert (loaded.summary, loaded.annotations) == (expected.summary, expected.annotations)
        np.testing.assert_array_equal(loaded.traces, expected.traces)
        seen.add((bool(killed), expected is new))
        if not killed:
            break
    assert seen == {(True, False), (True, True), (False, True)}


@pytest.mark.parametrize("existing", [True, False])
def test_a_full_disk_loses_nothing_and_leaves_nothing_half_written(old, new, tmp_path, monkeypatch, existing):
    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    if existing:
        write_result(old, tmp_path / "out", "")
    before = {file: file.is_file() and file.read_bytes() for file in tmp_path.rglob("*")}
    monkeypatch.setattr(np, "save", full)
    with pytest.raises(InputError, match="No space left"):
        write_result(new, tmp_path / "out", "")
    assert {file: file.is_file() and file.read_bytes() for file in tmp_path.rglob("*")} == before


@pytest.mark.parametrize("name", ["frames.csv", "labels.tif"])
def test_a_file_held_open_is_named_and_the_old_result_stays_whole(old, new, tmp_path, monkeypatch, name):
    def as_on_windows(function):
        def refuse_held(*paths, **options):
            if not held.closed and tmp_path / name in map(Path, paths):
                raise PermissionError(errno.EACCES, "The file is being used by another process")
            return function(*paths, **options)

        return refuse_held

    write_result(old, tmp_path, "")
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    with (tmp_path / name).open("rb") as held:
        for function in ("rename", "replace", "unlink") if os.name != "nt" else ():
            monkeypatch.setattr(os, function, as_on_windows(getattr(os, function)))
        with pytest.raises(InputError, match=f"{name} cannot be written"):
            write_result(new, tmp_path, "")
        assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before
    write_result(new, tmp_path, "")
    assert load_result(tmp_path).summary == new.summary


def test_a_finished_run_and_a_loaded_result_hold_no_file_open(analyze_into, tmp_path):
    ran = analyze_into(tmp_path / "result", write_sample("spikes", tmp_path), QUICK)
    loaded = load_result(tmp_path / "result")
    assert [file.path for file in psutil.Process().open_files() if tmp_path in Path(file.path).parents] == []
    assert loaded.summary == ran.summary


@pytest.mark.parametrize("damage", ["missing", "empty", "cut short", "garbage"])
@pytest.mark.parametrize(
    "name",
    ["summary.json", "traces.npy", "labels.tif", "annotations.json", *(f"{name}.csv" for name in TABLES)],
)
def test_a_damaged_file_is_refused_by_name(old, tmp_path, name, damage):
    write_result(old, tmp_path, "")
    file = tmp_path / name
    whole = file.read_bytes()
    file.unlink()
    if damage != "missing":
        file.write_bytes(
            {"empty": b"", "cut short": whole[: len(whole) // 2].rstrip(), "garbage": whole[::-1]}[damage]
        )
    with pytest.raises(InputError, match=name):
        load_result(tmp_path)


def test_a_newer_format_asks_for_an_update(new, tmp_path):
    write_result(new, tmp_path, "")
    (tmp_path / "summary.json").write_text(json.dumps({"format_version": 999}))
    with pytest.raises(InputError, match="Update napari-gsth"):
        load_result(tmp_path)


def test_a_result_that_moved_with_its_movie_finds_it(analyze_into, tmp_path):
    analyze_into(tmp_path / "here/result", write_sample("spikes", tmp_path / "here"), QUICK)
    (tmp_path / "here").rename(tmp_path / "there")
    assert load_result(tmp_path / "there/result").summary.source == str(
        tmp_path / "there/simulated_spikes.tif"
    )


def test_running_again_keeps_annotations_and_the_loops_note(analyze_into, old, tmp_path):
    write_result(old, tmp_path, "")
    analyze_into(tmp_path, Path(old.summary.source), QUICK.updated({"seed": 5}))
    assert load_result(tmp_path).annotations == NOTES
