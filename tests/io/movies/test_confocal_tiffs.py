"""Zeiss LSM, MetaMorph STK and Olympus FluoView files, built from their layouts."""

import sys

import numpy as np
import pytest
import tifffile

from napari_gsth.errors import InputError
from napari_gsth.io.movies.movie import open_movie


@pytest.mark.parametrize("packed", [False, True])
def test_lsm_keeps_its_channels_and_planes_apart_and_its_thumbnails_out(tmp_path, pixels, writers, packed):
    stored = pixels(5, 3, 2, 8, 10)
    writers.lsm(tmp_path / "a.lsm", stored, packed=packed)
    assert np.array_equal(tifffile.imread(tmp_path / "a.lsm"), stored)
    movie = open_movie(tmp_path / "a.lsm", channel=1)
    assert np.array_equal(movie.data, stored[:, :, 1])
    assert (movie.frame_rate, movie.pixel_size_um, movie.z_step_um) == pytest.approx((4, 0.5, 3))


@pytest.mark.skipif(sys.platform != "linux", reason="needs a sparse file")
def test_lsm_frames_beyond_4_gb_are_not_read_from_the_start_of_the_file(tmp_path, pixels, writers):
    stored = pixels(6, 1, 1, 8, 10)
    writers.lsm(tmp_path / "a.lsm", stored, spacing=2**30 + 2**20)
    assert np.array_equal(open_movie(tmp_path / "a.lsm").data, stored[:, 0, 0])


def test_stk_gives_its_planes_at_the_rate_of_their_timestamps(tmp_path, pixels, writers):
    frames = pixels(7, 8, 10)
    writers.stk(tmp_path / "a.stk", frames)
    movie = open_movie(tmp_path / "a.stk")
    assert np.array_equal(movie.data, frames)
    assert (movie.frame_rate, movie.pixel_size_um) == pytest.approx((4, 0.5))


def test_an_stk_whose_planes_lie_apart_in_depth_is_no_time_lapse(tmp_path, pixels, writers):
    writers.stk(tmp_path / "a.stk", pixels(7, 8, 10), z_distance=2)
    with pytest.raises(InputError, match="Z stack of 7"):
        open_movie(tmp_path / "a.stk")


def test_pages_with_metamorphs_tag_are_all_frames(tmp_path, pixels):
    frames = pixels(7, 8, 10)
    with tifffile.TiffWriter(tmp_path / "a.tif") as tiff:
        for frame in frames:
            tiff.write(frame, metadata=None, extratags=[(33628, "I", 2, (0, 0), False)])
    assert np.array_equal(open_movie(tmp_path / "a.tif").data, frames)


def test_fluoview_stores_each_channels_frames_together(tmp_path, pixels, writers):
    stored = pixels(2, 6, 8, 10)
    writers.fluoview(tmp_path / "a.tif", stored)
    movie = open_movie(tmp_path / "a.tif", channel=1)
    assert np.array_equal(movie.data, stored[1])
    assert (movie.frame_rate, movie.pixel_size_um) == pytest.approx((4, 0.5))
