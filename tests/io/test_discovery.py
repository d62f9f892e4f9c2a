import numpy as np
import pytest
import tifffile
import zarr
from PIL import Image

from napari_gsth.errors import InputError
from napari_gsth.io.discovery import find_recordings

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
