"""ThorImage's experiments and Scanbox's files."""

import numpy as np
import pytest
import tifffile
from scipy.io import savemat

from napari_gsth.errors import InputError
from napari_gsth.io.discovery import find_recordings
from napari_gsth.io.movies.movie import open_movie


def describe(folder, frames, channels=3, fast=0, averaging=0, more=""):
    (folder / "Experiment.xml").write_text(
        f'<ThorImageExperiment><Wavelengths><ChannelEnable Set="{channels}"/></Wavelengths>'
        '<ZStage steps="3" stepSizeUM="-12"/><LSM pixelX="10" pixelY="8" pixelSizeUM="1.5" frameRate="20" '
        f'averageMode="{averaging}" averageNum="5"/>'
        f'<Streaming enable="1" frames="{frames}" zFastEnable="{fast}" flybackFrames="1"/>'
        f"{more}</ThorImageExperiment>"
    )


@pytest.mark.parametrize("entry", ["", "Experiment.xml", "ChanA_001_001_001_002.tif"])
def test_thorimage_tiffs_have_the_rate_of_their_averaged_frames(tmp_path, pixels, entry):
    stored = pixels(6, 2, 8, 10)
    for time, channel in np.ndindex(6, 2):
        tifffile.imwrite(
            tmp_path / f"Chan{'AB'[channel]}_001_001_001_{time + 1:03}.tif", stored[time, channel]
        )
    describe(tmp_path, 6, averaging=1)
    movie = open_movie(tmp_path / entry, channel=1)
    assert np.array_equal(movie.data, stored[:, 1])
    assert (movie.frame_rate, movie.pixel_size_um) == (4, 1.5)


@pytest.mark.parametrize(("channels", "second"), [(2, 1), (4, 2)])
def test_a_thorimage_raw_file_loses_its_flyback_and_the_channels_that_were_off(
    tmp_path, pixels, channels, second
):
    stored = pixels(5, 4, channels, 8, 10)
    stored.tofile(tmp_path / "Image_0001_0001.raw")
    describe(tmp_path, 20, channels=0b101, fast=1, averaging=1)
    for path in (tmp_path, tmp_path / "Image_0001_0001.raw"):
        movie = open_movie(path, channel=1)
        assert np.array_equal(movie.data, stored[:, :3, second])
        assert np.array_equal(movie.data[2, 1], stored[2, 1, second])
        assert (movie.frame_rate, movie.z_step_um) == (5, 12)
    assert find_recordings([tmp_path]) == [tmp_path]


@pytest.mark.parametrize(("switches", "channels", "last"), [(0b101, 4, 2), (0b100, 1, 0)])
def test_a_stopped_thorimage_stream_keeps_its_channels_apart(tmp_path, pixels, switches, channels, last):
    stored = pixels(7, channels, 8, 10)
    stored.tofile(tmp_path / "Image_0001_0001.raw")
    describe(tmp_path, 100, switches, more='<RawData onlyEnabledChannels="0"/>')
    assert np.array_equal(open_movie(tmp_path, channel=switches.bit_count() - 1).data, stored[:, last])


def test_a_thorimage_camera_takes_nothing_from_the_scanner(tmp_path, pixels):
    stored = pixels(6, 12, 20)
    stored.tofile(tmp_path / "Image_0001_0001.raw")
    describe(tmp_path, 6, 1, more='<Modality primaryDetectorType="0"/><Camera width="20" height="12"/>')
    movie = open_movie(tmp_path)
    assert np.array_equal(movie.data, stored)
    assert (movie.frame_rate, movie.pixel_size_um) == (None, None)


@pytest.mark.parametrize(
    ("stated", "planes", "rate"),
    [
        ({"channels": 1, "scanmode": 1, "volscan": 0, "otwave": []}, 1, 1000),
        ({"channels": -1, "chan": {"nchan": 2}, "scanmode": 0, "volscan": 1, "otwave": [0, 9]}, 2, 1000),
    ],
)
def test_scanbox_stores_darkness_with_the_channel_running_fastest(
    tmp_path, pixels, cut, stated, planes, rate
):
    light = pixels(6, planes, 8, 10, 2)
    (2**16 - 1 - light).tofile(tmp_path / "a.sbx")
    with pytest.raises(InputError, match=r"a\.mat beside it"):
        open_movie(tmp_path / "a.sbx")
    calibration = np.array([(2.0,), (0.7,)], [("x", object)])
    info = {
        "sz": [8, 10],
        "resfreq": 8000,
        "config": {"lines": 8, "magnification": 2},
        "calibration": calibration,
    }
    savemat(tmp_path / "a.mat", {"info": info | stated})
    movie = open_movie(tmp_path / "a.sbx", channel=1)
    assert np.array_equal(movie.data, light[..., 1].squeeze())
    assert (movie.frame_rate, movie.pixel_size_um) == (rate, 0.7)
    assert find_recordings([tmp_path]) == [tmp_path / "a.sbx"]
    cut(tmp_path / "a.sbx", 0.9)
    with pytest.raises(InputError, match="only 5 frames"):
        open_movie(tmp_path / "a.sbx")
