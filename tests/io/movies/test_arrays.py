"""The formats that hold whole arrays: .npy, HDF5, Zarr and NIfTI."""

import h5py
import nibabel
import numpy as np
import pytest
import zarr

from napari_gsth.errors import InputError
from napari_gsth.io.movies.movie import open_movie
from napari_gsth.io.recordings import open_recording


@pytest.mark.parametrize("order", "CF")
def test_npy_in_either_memory_order(tmp_path, pixels, order):
    stored = pixels(8, 10, 30)
    np.save(tmp_path / "a.npy", np.asarray(stored, ">u2", order))
    assert np.array_equal(
        open_movie(tmp_path / "a.npy", "YXT").data[3:20:2], stored.transpose(2, 0, 1)[3:20:2]
    )


def test_npy_cut_short_says_how_many_frames_are_readable(tmp_path, pixels, cut):
    np.save(tmp_path / "a.npy", pixels(10, 40, 40))
    cut(tmp_path / "a.npy", 0.55)
    with pytest.raises(InputError, match="only 5 of its 10 frames"):
        open_movie(tmp_path / "a.npy")


def test_hdf5_gives_its_largest_movie_unless_another_is_named(tmp_path, pixels):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["mean"], file["extra/short"], file["mov"] = pixels(80, 100), pixels(5, 8, 10), pixels(20, 8, 10)
        file["mov"].attrs["fr"] = 15
    movie = open_movie(tmp_path / "a.h5")
    assert np.array_equal(movie.data, pixels(20, 8, 10))
    assert movie.frame_rate == 15
    assert len(open_movie(tmp_path / "a.h5", dataset="/extra/short").data) == 5
    with pytest.raises(InputError, match="mov, extra/short"):
        open_movie(tmp_path / "a.h5", dataset="absent")
    h5py.File(tmp_path / "a.h5", "w").close()  # fails while a reader holds the file open


def test_hdf5_dimension_labels_name_the_axes(tmp_path, pixels):
    stored = pixels(8, 10, 2, 6)
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["data"] = stored
        for axis, label in zip(file["data"].dims, ["y", "x", "channel", "time"], strict=True):
            axis.label = label
    assert np.array_equal(open_movie(tmp_path / "a.h5").data, stored[:, :, 0].transpose(2, 0, 1))


def test_ome_zarr_gives_its_finest_level_with_its_units(tmp_path, pixels):
    stored = pixels(6, 2, 8, 10)
    image = zarr.open_group(tmp_path / "a.zarr", zarr_format=2).create_group("0")
    image.create_array("full", data=stored, chunks=(1, 2, 8, 10))
    units = {"t": "millisecond", "z": "micrometer", "y": "nanometer", "x": "nanometer"}
    level = {"path": "full", "coordinateTransformations": [{"type": "scale", "scale": [50, 4, 650, 650]}]}
    image.attrs["multiscales"] = [
        {"axes": [{"name": a, "unit": u} for a, u in units.items()], "datasets": [level]}
    ]
    movie = open_movie(tmp_path / "a.zarr")
    assert np.array_equal(movie.data, stored)
    assert (movie.frame_rate, movie.pixel_size_um, movie.z_step_um) == pytest.approx((20, 0.65, 4))
    (tmp_path / "a.zarr/0/full/3.0.0.0").unlink()
    assert "16.7% of the chunks" in open_movie(tmp_path / "a.zarr").notes[0]


@pytest.mark.parametrize("name", ["a.nii", "a.nii.gz"])
def test_nifti_runs_x_y_z_time(tmp_path, pixels, cut, name):
    stored = pixels(6, 3, 20, 30)
    image = nibabel.Nifti1Image(stored.T, np.eye(4))
    image.header.set_zooms((0.002, 0.002, 0.005, 500))
    image.header.set_xyzt_units("mm", "msec")
    image.to_filename(tmp_path / name)
    movie = open_movie(tmp_path / name)
    assert np.array_equal(movie.data, stored)
    assert (movie.frame_rate, movie.pixel_size_um, movie.z_step_um) == pytest.approx((2, 2, 5))
    cut(tmp_path / name, 0.9)
    with pytest.raises(InputError, match="cut short"):
        open_movie(tmp_path / name)


def test_ome_zarr_0_6_has_its_axes_in_the_coordinate_system_that_its_level_maps_to(tmp_path, pixels):
    image = zarr.open_group(tmp_path / "a.zarr")
    image.create_array("s0", data=pixels(6, 8, 10))
    axes = [
        {"name": "t", "type": "time", "unit": "second"},
        *({"name": a, "unit": "micrometer"} for a in "yx"),
    ]
    steps = [{"type": "scale", "scale": [0.25, 2, 2]}, {"type": "translation", "translation": [0, 5, 5]}]
    mapping = {
        "type": "sequence",
        "transformations": steps,
        "input": {"path": "s0"},
        "output": {"name": "own"},
    }
    pyramid = {
        "coordinateSystems": [{"name": "atlas", "axes": axes[::-1]}, {"name": "own", "axes": axes}],
        "datasets": [{"path": "s0", "coordinateTransformations": [mapping]}],
        "coordinateTransformations": [{"type": "scale", "scale": [9, 9, 9], "output": {"name": "atlas"}}],
    }
    image.attrs["ome"] = {"version": "0.6", "multiscales": [pyramid]}
    movie = open_recording(tmp_path / "a.zarr")
    assert np.array_equal(movie.data, pixels(6, 8, 10))
    assert (movie.frame_rate, movie.pixel_size_um) == (4, 2)
