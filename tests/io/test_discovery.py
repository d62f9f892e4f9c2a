import numpy as np
import pandas as pd
import pytest
import tifffile
import zarr
from PIL import Image
from scipy.io import savemat

from napari_gsth.errors import InputError
from napari_gsth.io.discovery import find_recordings, survey
from napari_gsth.io.recording_files import files_of
from napari_gsth.io.recordings import open_recording

MOVIE = np.zeros((6, 8, 10), np.uint8)
TRACES = "a,b,c\n1,2,3\n4,5,6\n7,8,9\n"


def test_a_study_folder_gives_its_recordings_and_nothing_else(tmp_path):
    for folder in ("day 1/frames", "day 1/suite2p/plane0", "results"):
        (tmp_path / folder).mkdir(parents=True)
    for name in ("fish2.tif", "fish10.tif", "fish2.labels.tif", "results/movie.tif"):
        tifffile.imwrite(tmp_path / name, MOVIE)
    for name in ("mean.tif", "day 1/frames/1.tif", "day 1/frames/2.tif", "plot1.png", "plot2.png"):
        Image.fromarray(MOVIE[0]).save(tmp_path / name)
    texts = {
        "islet.csv": TRACES,
        "islet.positions.csv": "1,2\n3,4\n",
        "islet.types.csv": "type\n1\n2\n2\n",
        "centres.csv": "X;Y\n1;2\n3;4\n",
        "animals.csv": "recording,genotype\nfish2,wt\nfish10,ko\n",
        "notes.txt": "Fish 2 moved.\n",
        "._fish2.tif": "resource fork",
        "results/summary.json": "{}",
        "day 1/suite2p/plane0/stat.npy": "",
        "damaged.tif": "not a TIFF",
        "damaged.csv": "",
    }
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    zarr.save_array(tmp_path / "day 1/a.zarr", MOVIE)
    found = [
        path.relative_to(tmp_path).as_posix() for path in find_recordings([tmp_path, tmp_path / "islet.csv"])
    ]
    days = ["day 1/a.zarr", "day 1/frames", "day 1/suite2p"]
    assert found == ["damaged.csv", "damaged.tif", *days, "fish2.tif", "fish10.tif", "islet.csv"]


def test_a_wildcard_that_catches_positions_and_groups_gives_only_the_traces(tmp_path):
    for name, text in {
        "a.csv": TRACES,
        "a.positions.csv": "x,y\n1,2\n",
        "g.csv": "recording,group\na,wt\n",
    }.items():
        (tmp_path / name).write_text(text)
    assert find_recordings(tmp_path.glob("*.csv")) == [tmp_path / "a.csv"]


def test_a_path_that_does_not_exist_is_refused(tmp_path):
    with pytest.raises(InputError, match="absent does not exist"):
        find_recordings([tmp_path / "absent"])


def test_every_table_of_traces_is_taken_and_the_others_are_left_out_with_a_reason(tmp_path):
    cells = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 4))).add_prefix("cell")
    tables = {
        "a_row_a_cell": pd.concat([pd.DataFrame({"x": range(4), "y": 1}, cells.columns), cells.T], axis=1),
        "grouped": cells.assign(Group="control", Animal="m1"),
        "gut_seg": cells,
        "centres": pd.DataFrame({"x": [1, 2, 5], "y": [3, 4, 1], "area": 30}),
        "sheet": pd.DataFrame({"recording": ["a", "b", "c"], "age": [5, 6, 7], "weight": [2.5, 3, 1]}),
    }
    for name, table in tables.items():
        table.to_csv(tmp_path / f"{name}.csv", index=False)
    tifffile.imwrite(tmp_path / "mean.tif", MOVIE[0])
    savemat(tmp_path / "settings.mat", {"gain": 3})
    found = survey([tmp_path])
    assert [path.stem for path in found.recordings] == ["a_row_a_cell", "grouped", "gut_seg"]
    assert all(open_recording(path).traces.shape == (30, 4) for path in found.recordings)
    assert {path.stem: reason for path, reason in found.left_out.items()} == {
        "centres": "a table of positions",
        "mean": "a single image",
        "settings": "a file with no movie and no traces",
        "sheet": "a sheet of recordings",
    }


def test_the_files_of_a_folder_are_not_sought_in_depth(tmp_path):
    (tmp_path / "deep").mkdir()
    for name in ("1.tif", "timeStamps.csv", "letter.doc", "deep/2.tif"):
        (tmp_path / name).touch()
    assert files_of(tmp_path) == [tmp_path / "1.tif", tmp_path / "timeStamps.csv"]
