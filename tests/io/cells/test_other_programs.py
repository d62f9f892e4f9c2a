"""Cells and traces that suite2p, CaImAn and NWB writers saved."""

import os
import shutil
from datetime import UTC, datetime
from pathlib import Path

import h5py
import numpy as np
import pynwb
import pytest
from pynwb import ophys
from scipy.io import savemat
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


def write_combined(folder, verdicts, merge=()):
    """Two planes of 30 and 29 frames, and the view in which suite2p tiles them side by side."""
    write_suite2p(folder / "plane0")
    write_suite2p(folder / "plane1", frames=29)
    write_suite2p(folder / "combined", Lx=40, meanImg=None)
    np.save(folder / "plane1/F.npy", TRACES[:29].T + 5)
    own = np.load(folder / "plane0/stat.npy", allow_pickle=True)
    rois = [roi | {"xpix": roi["xpix"] + 20 * plane, "iplane": plane} for plane in (0, 1) for roi in own]
    traces = np.vstack([TRACES.T, np.pad(TRACES[:29].T + 5, ((0, 0), (0, 1)))])
    if merge:
        pixels = {key: np.concatenate([rois[n][key] for n in merge]) for key in ("ypix", "xpix")}
        rois.append(pixels | {"iplane": 1, "imerge": np.array(merge)})
        traces = np.vstack([traces, traces[merge].mean(axis=0)])
    beliefs = [0.9, 0.1, 0.8, 0.9, 0.1, 0.8, 0.9][: len(rois)]
    arrays = {"stat": rois, "F": traces, "Fneu": traces, "iscell": np.column_stack([verdicts, beliefs])}
    for name, array in arrays.items():
        np.save(folder / f"combined/{name}.npy", array)
    return arrays


@pytest.mark.parametrize("entry", ["", "combined", "combined alone", "Fall.mat"])
def test_suite2p_curation_and_merges_in_the_combined_view_count(tmp_path, entry):
    arrays = write_combined(tmp_path, [0, 1, 0, 1, 1, 1, 1], merge=[4, 5])
    if entry == "Fall.mat":
        savemat(tmp_path / "a.mat", arrays | {"stat": np.array(arrays["stat"]), "ops": {"Ly": 12, "Lx": 40}})
    for plane in tmp_path.glob("plane*") if entry == "combined alone" else ():
        shutil.rmtree(plane)
    table = open_recording(tmp_path / {"Fall.mat": "a.mat", "combined alone": "combined"}.get(entry, entry))
    assert np.array_equal(table.traces, arrays["F"][[1, 3, 6], :29].T)
    assert table.positions.tolist() == [[0, 7, 9], [1, 2, 3], [1, 8, 12.5]]


@pytest.mark.parametrize("is_dated", [True, False])
def test_suite2p_curation_in_a_plane_counts_where_it_is_the_newer(tmp_path, is_dated):
    write_combined(tmp_path, [0, 1, 0, 1, 0, 1] if is_dated else [1, 0, 1, 1, 0, 1])
    np.save(verdicts := tmp_path / "plane0/iscell.npy", [[0, 0.9], [0, 0.1], [1, 0.8]])
    os.utime(verdicts, (verdicts.stat().st_mtime + 3600 * is_dated,) * 2)
    assert open_recording(tmp_path).names == ("plane0 roi2", "plane1 roi0", "plane1 roi2")


def test_suite2p_strips_lie_side_by_side_at_each_depth(tmp_path):
    for number in range(4):
        write_suite2p(tmp_path / f"plane{number}", dy=0, dx=np.int64(25 * (number % 2)))
    table = open_recording(tmp_path)
    assert table.positions[::2].tolist() == [[0, 2, 3], [0, 2, 28], [1, 2, 3], [1, 2, 28]]
    assert np.array_equal(table.mean_image[1, :, 25:], CELLS)


def test_a_roi_that_others_cover_keeps_its_trace_and_the_log_says_so(tmp_path):
    write_suite2p(tmp_path / "plane0")
    np.save(tmp_path / "plane0/stat.npy", np.load(tmp_path / "plane0/stat.npy", allow_pickle=True)[[0, 1, 0]])
    table = open_recording(tmp_path)
    assert table.traces.shape == (30, 2)
    assert "keep their traces" in table.notes[-1]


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
    with h5py.File(tmp_path / "a.hdf5", "r+") as file:
        file["estimates/accepted_list"], file["estimates/rejected_list"] = [1], [0]
    assert np.array_equal(open_recording(tmp_path / "a.hdf5").traces, TRACES[:, 1:])
    with h5py.File(tmp_path / "a.hdf5", "r+") as file:  # as select_components leaves it
        del file["estimates/idx_components"]
        file["estimates/idx_components"] = "NoneType"
    assert np.array_equal(open_recording(tmp_path / "a.hdf5").traces, TRACES)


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


def write_series(path, series, description="cells", **columns):
    """The least of NWB's layout. `series` maps each name to its rows of the table and its data."""
    with h5py.File(path, "w") as file:
        table = file.create_group("ophys/cells")
        table.attrs.update(neurodata_type="PlaneSegmentation", description=description)
        table.update(columns | {"imaging_plane/grid_spacing": [2e-6] * 3})
        for name, (rows, data) in series.items():
            group = file.create_group(f"ophys/{name}")
            group.update({"data": data, "rois": rows, "starting_time": 60.0})
            group.attrs["neurodata_type"], group["rois"].attrs["table"] = "RoiResponseSeries", table.ref
            group["starting_time"].attrs["rate"] = 7.5


def test_nwb_values_are_converted_and_a_baseline_is_never_the_traces(tmp_path):
    stored = np.arange(90, dtype=np.uint16).reshape(30, 3)
    series = {"Fluorescence/F0": ([0, 1, 2], stored * 0), "DfOverF/dF_F0": ([0, 1, 2], stored)}
    write_series(tmp_path / "a.nwb", series, id=[0, 1, 2])
    with h5py.File(tmp_path / "a.nwb", "r+") as file:
        file["ophys/DfOverF/dF_F0/data"].attrs.update(conversion=0.5, offset=-10)
    table = open_recording(tmp_path / "a.nwb")
    assert np.array_equal(table.traces, stored / 2 - 10)
    assert (table.times, table.pixel_size_um) == (pytest.approx(60 + np.arange(30) / 7.5), pytest.approx(2))


def test_suite2ps_nwb_export_gives_all_its_planes_with_no_padding_and_no_pixel_size(tmp_path):
    padded = np.pad(TRACES[:29, 1:], ((0, 1), (0, 0)))
    planes = {"plane0": ([0], TRACES[:, :1]), "plane1": ([1, 2], padded)}
    kinds = {
        "Deconvolved": 0,
        "Fluorescence": 1,
        "Fluorescence_chan2": 3,
        "Neuropil": 0.5,
        "Neuropil_chan2": 4,
    }
    series = {
        f"{kind}/{name}": (rows, data * gain)
        for kind, gain in kinds.items()
        for name, (rows, data) in planes.items()
    }
    masks = np.array([(2, 3, 0, 1), (7, 9, 1, 1), (9, 16, 1, 1)], [(field, "u4") for field in "xyzw"])
    write_series(
        tmp_path / "a.nwb",
        series,
        "suite2p output",
        id=[0, 1, 2],
        voxel_mask=masks,
        voxel_mask_index=[1, 2, 3],
    )
    table = open_recording(tmp_path / "a.nwb")
    assert np.array_equal(table.traces, TRACES[:29])
    assert np.array_equal(table.neuropil, TRACES[:29] / 2)
    assert (table.positions.tolist(), table.pixel_size_um) == ([[0, 2, 3], [1, 7, 9], [1, 9, 16]], None)
    assert "x before y" not in " ".join(table.notes)
    assert np.array_equal(
        open_recording(tmp_path / "a.nwb", dataset="Fluorescence_chan2").traces, TRACES[:29] * 3
    )


@pytest.mark.parametrize(
    "verdicts",
    [
        {"keep": [1, 0, 1], "accepted": [0, 0, 0], "rejected": [0, 0, 0]},
        {"keep": [1, 1, 0], "accepted": [0, 0, 1], "rejected": [0, 1, 0]},
    ],
)
def test_caimans_nwb_export_has_its_verdicts_residuals_and_folded_masks(tmp_path, verdicts):
    masks = [(n == CELLS).ravel("F").reshape(CELLS.shape) * 1.0 for n in (1, 2, 3)]
    series = {"Fluorescence/RoiResponseSeries": ([0, 1, 2], TRACES / 2)}
    write_series(tmp_path / "a.nwb", series, "CNMF_ROIs", id=[0, 1, 2], image_mask=masks, **verdicts)
    with h5py.File(tmp_path / "a.nwb", "r+") as file:
        file["ophys/residuals/data"] = TRACES / 2
    assert_first_and_third_cell(open_recording(tmp_path / "a.nwb"))


def test_real_suite2p_results_agree_with_numpy(shared_data):
    folder = shared_data / "formats/suite2p/plane0"
    accepted = np.load(folder / "iscell.npy")[:, 0] > 0
    table = open_recording(folder)
    assert np.array_equal(table.traces, np.load(folder / "F.npy")[accepted].T)
    assert (table.labels.shape, table.labels.max()) == ((176, 156), 21)
