"""Every plane of real Nikon, Zeiss and Leica files, against the whole array that their library returns."""

import czifile
import liffile
import nd2
import numpy as np

from napari_gsth.io.movies import open_movie


def test_nd2(shared_data):
    path = shared_data / "formats/nd2/example-timelapse.nd2"
    assert np.array_equal(open_movie(path).data, nd2.imread(path))


def test_czi(shared_data):
    path = shared_data / "formats/czi/CD_s_1_t_3_c_2_z_5.czi"
    assert np.array_equal(open_movie(path, channel=1).data, czifile.imread(str(path)).squeeze()[:, 1])


def test_lif(shared_data):
    path = shared_data / "formats/lif/PR2729_frameOrderCombinedScanTypes.lif"
    assert np.array_equal(open_movie(path, channel=1, position=2).data, liffile.imread(path)[:, 2, :, 1])
