"""Nikon, Zeiss and Leica files: planted frames, and real ones against what their library returns."""

import czifile
import liffile
import nd2
import numpy as np
import pytest

from napari_gsth.io.movies.movie import open_movie


def test_nd2(shared_data):
    path = shared_data / "formats/nd2/example-timelapse.nd2"
    assert np.array_equal(open_movie(path).data, nd2.imread(path))


def test_czi(shared_data):
    path = shared_data / "formats/czi/CD_s_1_t_3_c_2_z_5.czi"
    assert np.array_equal(open_movie(path, channel=1).data, czifile.imread(str(path)).squeeze()[:, 1])


def test_lif(shared_data):
    path = shared_data / "formats/lif/PR2729_frameOrderCombinedScanTypes.lif"
    assert np.array_equal(open_movie(path, channel=1, position=2).data, liffile.imread(path)[:, 2, :, 1])


@pytest.mark.parametrize(("kind", "options"), [("lif", {}), ("czi", {"times": [3, 0, 4, 1, 2]})])
def test_planted_frames_come_in_order_of_time_with_their_calibration(
    tmp_path, pixels, writers, kind, options
):
    frames = pixels(5, 8, 10)
    getattr(writers, kind)(tmp_path / f"a.{kind}", frames, **options)
    movie = open_movie(tmp_path / f"a.{kind}")
    assert np.array_equal(movie.data, frames)
    assert (movie.frame_rate, movie.pixel_size_um) == pytest.approx((4, 0.5))
