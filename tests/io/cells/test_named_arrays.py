"""Traces beside their footprints in MATLAB, HDF5 and Zarr files, and in Minian's stores."""

import h5py
import numpy as np
import pytest
import zarr
from scipy.io import savemat
from scipy.signal import lfilter
from scipy.sparse import csc_array

from napari_gsth.errors import InputError
from napari_gsth.io.cells.labels import read_labels
from napari_gsth.io.discovery import find_recordings
from napari_gsth.io.movies.movie import open_movie
from napari_gsth.io.recordings import open_recording

CELLS = np.zeros((12, 20), int)
CELLS[1:4, 2:5], CELLS[6:9, 8:11], CELLS[8:11, 15:18] = 1, 2, 3
FOOTPRINTS = np.stack([(n == CELLS) * 1.0 for n in (1, 2, 3)])
NOISE = np.random.default_rng(0).normal(0, 0.02, FOOTPRINTS.shape)
TRACES = lfilter([1], [1, -0.8], np.random.default_rng(0).normal(size=(60, 3)), axis=0).astype(np.float32)


def write_hdf5(path, arrays):
    with h5py.File(path, "w") as file:
        file.update(arrays)


def write_zarr(path, arrays):
    group = zarr.open_group(path)
    for name, array in arrays.items():
        group.create_array(name, data=np.asarray(array))


def write_matlab_73(path, arrays):
    """MATLAB stores its axes in reverse."""
    with h5py.File(path, "w", userblock_size=512) as file:
        file.create_group("out").attrs["MATLAB_class"] = np.bytes_("struct")
        for name, array in arrays.items():
            file[f"out/{name}"] = np.atleast_2d(array).T.astype(float)
            file[f"out/{name}"].attrs["MATLAB_class"] = np.bytes_("double")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


WRITERS = {"a.h5": write_hdf5, "a.zarr": write_zarr, "a.mat": savemat, "b.mat": write_matlab_73}


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize(
    "arrays",
    [
        {"C": TRACES.T, "S": TRACES.T * 0, "f": TRACES.T[:2], "A": FOOTPRINTS, "Cn": CELLS},
        {"FiltTraces": TRACES / 2, "RawTraces": TRACES, "SFPs": FOOTPRINTS.transpose(1, 2, 0)},
        {"F0": TRACES * 0, "data": TRACES, "weights": FOOTPRINTS + NOISE, "summary": CELLS},
    ],
    ids=["CNMF", "Miniscope", "unknown names"],
)
def test_traces_are_read_and_their_footprints_are_the_cells(tmp_path, name, arrays):
    WRITERS[name](tmp_path / name, arrays | {"fs": 7.5})
    table = open_recording(tmp_path / name)
    assert np.array_equal(table.traces, TRACES)
    assert np.array_equal(table.labels, CELLS)
    assert table.frame_rate == 7.5
    assert np.array_equal(read_labels(tmp_path / name, CELLS.shape)[0], CELLS)


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("stored", [TRACES, TRACES.T])
def test_a_lone_matrix_is_traces_whose_time_is_the_smooth_axis(tmp_path, name, stored):
    WRITERS[name](tmp_path / name, {"data": stored})
    assert np.array_equal(open_recording(tmp_path / name).traces, TRACES)


def test_times_positions_and_verdicts_are_found_by_their_names(tmp_path):
    places, times = np.array([[3, 2], [9, 7], [16, 9]]), 500.0 * np.r_[:30, 70:100]
    write_hdf5(
        tmp_path / "a.h5", {"dff": TRACES.T, "time_ms": times, "centroids": places, "iscell": [1, 0, 1]}
    )
    table = open_recording(tmp_path / "a.h5")
    assert np.array_equal(table.traces, TRACES[:, [0, 2]])
    assert np.array_equal(table.times, times / 1000)
    assert table.positions.tolist() == [[2, 3], [9, 16]]


def test_cnmfs_sparse_footprints_are_columns_of_pixels(tmp_path):
    footprints = csc_array(np.column_stack([one.ravel("F") for one in FOOTPRINTS]))
    savemat(
        tmp_path / "a.mat", {"neuron": {"A": footprints, "C_raw": TRACES.T, "options": {"d1": 12, "d2": 20}}}
    )
    table = open_recording(tmp_path / "a.mat")
    assert np.array_equal(table.traces, TRACES)
    assert np.array_equal(table.labels, CELLS)


@pytest.mark.parametrize("name", WRITERS)
def test_footprints_alone_are_no_movie(tmp_path, name):
    WRITERS[name](tmp_path / name, {"footprints": FOOTPRINTS.repeat(4, axis=0)})
    with pytest.raises(InputError, match="Footprints are no movie"):
        open_recording(tmp_path / name)
    with pytest.raises(InputError, match=r"no (movie|image)"):
        open_movie(tmp_path / name)


@pytest.mark.parametrize("name", ["a.h5", "a.zarr"])
def test_a_movie_beside_its_traces_is_the_recording_unless_they_are_named(tmp_path, pixels, name):
    WRITERS[name](tmp_path / name, {"mov": pixels(60, 12, 20), "traces": TRACES, "masks": FOOTPRINTS})
    assert np.array_equal(open_recording(tmp_path / name).data, pixels(60, 12, 20))
    assert np.array_equal(open_recording(tmp_path / name, dataset="traces").traces, TRACES)


@pytest.mark.parametrize("entry", ["", "A.zarr", "C.zarr"])
def test_minians_stores_are_one_recording_matched_by_unit(tmp_path, entry):
    folder = tmp_path / "minian"
    stores = {
        "A": (FOOTPRINTS[::-1], {"unit_id": [9, 5, 2], "height": range(12), "width": range(20)}),
        "C": (TRACES.T, {"unit_id": [2, 5, 9], "frame": range(0, 120, 2)}),
    }
    for name, (values, axes) in stores.items():
        write_zarr(folder / f"{name}.zarr", axes | {"unit_labels": [2, -1, 9]})
        zarr.open_group(folder / f"{name}.zarr").create_array(name, data=values, dimension_names=list(axes))
    (tmp_path / "timeStamps.csv").write_text("".join(f"{n},{50 * n},0\n" for n in range(120)))
    table = open_recording(folder / entry)
    assert np.array_equal(table.traces, TRACES[:, [0, 2]])
    assert (table.positions.tolist(), table.frame_rate) == ([[2, 3], [9, 16]], 10)
    assert find_recordings(folder.iterdir()) == [folder]


def test_a_dataset_for_each_frame_is_not_taken_for_traces(tmp_path, pixels):
    write_hdf5(tmp_path / "a.h5", {f"frame{n}": frame for n, frame in enumerate(pixels(20, 12, 12))})
    with pytest.raises(InputError, match="20 numbered arrays"):
        open_recording(tmp_path / "a.h5")


def test_another_signals_rate_is_not_the_frame_rate(tmp_path):
    write_hdf5(tmp_path / "a.h5", {"imaging/dff": TRACES, "wheel/speed": np.ones(999), "wheel/fs": 1000})
    assert open_recording(tmp_path / "a.h5").frame_rate is None
