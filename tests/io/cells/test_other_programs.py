"""Cells and traces that suite2p, CaImAn and NWB writers saved."""

import os
from datetime import UTC, datetime
from pathlib import Path

import h5py
import numpy as np
import pynwb
import pytest
from pynwb import ophys
from scipy.sparse import csc_array

from napari_gsth.errors import InputError
from napari_gsth.io.cells.labels import read_labels
from napari_gsth.io.movies.movie import open_movie
from napari_gsth.io.recordings import open_recording

CELLS = np.zeros((12, 20), int)
CELLS[1:4, 2:5], CELLS[6:9, 8:11], CELLS[8:11, 15:18] = 1, 2, 3
TRACES = np.random.default_rng(0).normal(size=(30, 3)).astype(np.float32)
WITHOUT_SECOND = np.array([0, 1, 0, 2])[CELLS]


def write_suite2p(folder, frames=30, **settings):
    folder.mkdir(parents=True)
    rois = [
        dict(zip(("ypix", "xpix"), np.nonzero(n == CELLS), strict=True), npix=np.int64(9)) for n in (1, 2, 3)
    ]
    np.save(folder / "stat.npy", rois)
    np.save(
        folder / "ops.npy",
        {"Ly": 12, "Lx": np.int32(20), "fs": 7.5, "meanImg": CELLS.T.copy().T * 1.0, **settings},
    )
    np.save(folder / "iscell.npy", [[1, 0.9], [0, 0.1], [1, 0.8]])
    np.save(folder / "F.npy", TRACES[:frames].T)
    np.save(folder / "Fneu.npy", TRACES[:frames].T / 2)


def assert_first_and_third_cell(table):
    assert np.array_equal(table.traces, TRACES[:, [0, 2]])
    assert np.array_equal(table.positions, [[2, 3], [9, 16]])
    assert table.frame_rate == pytest.approx(7.5)


@pytest.mark.parametrize("entry", ["", "suite2p", "suite2p/plane0", "suite2p/plane0/F.npy"])
def test_suite2p_gives_the_accepted_cells(tmp_path, entry):
    write_suite2p(tmp_path / "suite2p/plane0", date=datetime.now(UTC), path=Path("data"))
    table = open_recording(tmp_path / entry)
    assert_first_and_third_cell(table)
    assert np.array_equal(table.neuropil, table.traces / 2)
    assert np.array_equal(table.mean_image, CELLS)
    assert table.names == ("roi0", "roi2")
    assert np.array_equal(read_labels(tmp_path / entry, CELLS.shape)[0], WITHOUT_SECOND)


def test_suite2p_planes_make_a_volume(tmp_path):
    write_suite2p(tmp_path / "plane0")
    write_suite2p(tmp_path / "plane1", frames=29)
    table = open_recording(tmp_path)
    assert table.traces.shape == (29, 4)
    assert np.array_equal(table.positions[:, 0], [0, 0, 1, 1])
    assert np.array_equal(table.labels[1], np.where(WITHOUT_SECOND, WITHOUT_SECOND + 2, 0))


def test_no_code_in_a_pickle_runs(tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    write_suite2p(tmp_path / "plane0", extra=MakesFolder())
    assert_first_and_third_cell(open_recording(tmp_path))
    assert not (tmp_path / "ran").exists()


def test_suite2p_files_that_do_not_belong_together_are_refused(tmp_path, cut):
    write_suite2p(tmp_path / "plane0")
    with pytest.raises(InputError, match=r"\(12, 20\).*\(20, 12\)"):
        read_labels(tmp_path, (20, 12))
    np.save(tmp_path / "plane0/iscell.npy", np.ones((5, 2)))
    with pytest.raises(InputError, match=r"iscell\.npy has 5 ROIs"):
        open_recording(tmp_path)
    cut(tmp_path / "plane0/stat.npy", 0.7)
    with pytest.raises(InputError, match=r"stat\.npy cannot be read"):
        open_recording(tmp_path)


def test_caiman_footprints_are_in_fortran_order_and_traces_keep_their_residuals(tmp_path):
    footprints = csc_array(np.column_stack([(n == CELLS).ravel("F") + 0.01 for n in (1, 2, 3)]))
    with h5py.File(tmp_path / "a.hdf5", "w") as file:
        for part in ("data", "indices", "indptr", "shape"):
            file[f"estimates/A/{part}"] = getattr(footprints, part)
        file["estimates/C"], file["estimates/YrA"] = TRACES.T / 2, TRACES.T / 2
        file["estimates/dims"], file["dims"] = "NoneType", CELLS.shape
        file["estimates/idx_components"], file["params/data/fr"] = [0, 2], 7.5
    assert_first_and_third_cell(open_recording(tmp_path / "a.hdf5"))
    assert np.array_equal(read_labels(tmp_path / "a.hdf5", CELLS.shape)[0], WITHOUT_SECOND)


def write_nwb(path, frames, mask, timing):
    file = pynwb.NWBFile("a recording", "id", datetime.now(UTC))
    plane = file.create_imaging_plane(
        name="plane",
        optical_channel=ophys.OpticalChannel(name="green", description="green", emission_lambda=510.0),
        device=file.create_device(name="microscope"),
        description="plane",
        excitation_lambda=920.0,
        indicator="GCaMP",
        location="cortex",
        grid_spacing=[2e-6, 2e-6],
    )
    stored = frames.transpose(0, 2, 1)
    file.add_acquisition(
        ophys.TwoPhotonSeries(name="movie", data=stored, imaging_plane=plane, unit="a.u.", **timing)
    )
    module = file.create_processing_module("ophys", "cells")
    cells = module.add(ophys.ImageSegmentation()).create_plane_segmentation(
        name="cells", description="cells", imaging_plane=plane
    )
    for number in (1, 2, 3):
        image = (number == CELLS).T * 1.0
        cells.add_roi(
            **{mask: image if mask == "image_mask" else [(x, y, 1.0) for x, y in np.argwhere(image)]}
        )
    cells.add_column("iscell", "accepted", [[1, 0.9], [0, 0.1], [1, 0.8]])
    traces = module.add(ophys.Fluorescence())
    for name, data in (("Neuropil", TRACES / 2), ("RoiResponseSeries", TRACES)):
        rois = cells.create_roi_table_region(description="all", region=[0, 1, 2])
        traces.create_roi_response_series(name=name, data=data, rois=rois, unit="a.u.", **timing)
    with pynwb.NWBHDF5IO(path, "w") as writer:
        writer.write(file)


@pytest.mark.parametrize(
    ("mask", "timing"), [("image_mask", {"rate": 7.5}), ("pixel_mask", {"timestamps": np.arange(30) / 7.5})]
)
def test_nwb_movie_masks_and_traces_agree(tmp_path, pixels, mask, timing):
    frames = pixels(30, *CELLS.shape)
    write_nwb(tmp_path / "a.nwb", frames, mask, timing)
    for movie in (open_movie(tmp_path / "a.nwb"), open_recording(tmp_path / "a.nwb", dataset="movie")):
        assert np.array_equal(movie.data, frames)
        assert (movie.frame_rate, movie.pixel_size_um) == pytest.approx((7.5, 2))
    table = open_recording(tmp_path / "a.nwb")
    assert_first_and_third_cell(table)
    assert np.array_equal(table.neuropil, table.traces / 2)
    assert np.array_equal(read_labels(tmp_path / "a.nwb", CELLS.shape)[0], WITHOUT_SECOND)


def test_real_suite2p_results_agree_with_numpy(shared_data):
    folder = shared_data / "formats/suite2p/plane0"
    accepted = np.load(folder / "iscell.npy")[:, 0] > 0
    table = open_recording(folder)
    assert np.array_equal(table.traces, np.load(folder / "F.npy")[accepted].T)
    assert (table.labels.shape, table.labels.max()) == ((176, 156), 21)
