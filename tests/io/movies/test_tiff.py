import numpy as np
import pytest
import tifffile

from napari_gsth.errors import InputError
from napari_gsth.io.discovery import find_recordings
from napari_gsth.io.movies.movie import open_movie
from napari_gsth.io.recording_files import files_of

LAYOUTS = {
    "plain": {"metadata": None},
    "shaped": {},
    "big-endian BigTIFF": {"bigtiff": True, "byteorder": ">"},
    "compressed": {"compression": "lzw", "predictor": True, "metadata": None},
    "tiled": {"tile": (16, 16), "compression": "zlib"},
    "ImageJ without axes": {"imagej": True},
    "ImageJ slices": {"imagej": True, "metadata": {"axes": "ZYX"}},
    "ImageJ with one directory": {"imagej": True, "truncate": True, "metadata": {"axes": "TYX"}},
    "OME": {"ome": True, "metadata": {"axes": "TYX"}},
}


def write_pages(path, pages, **options):
    """Each page with its directory beside it, as acquisition programs write them."""
    with tifffile.TiffWriter(path) as tiff:
        for page in pages:
            tiff.write(page, metadata=None, **options)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_every_frame_once(tmp_path, pixels, layout):
    frames = pixels(10, 24, 40)
    tifffile.imwrite(tmp_path / "a.tif", frames, **LAYOUTS[layout])
    movie = open_movie(tmp_path / "a.tif")
    assert np.array_equal(movie.data, frames)
    assert (movie.data.dtype, movie.frame_rate, movie.pixel_size_um) == (np.uint16, None, None)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_file_cut_anywhere_is_refused_or_still_whole(tmp_path, pixels, layout):
    frames = pixels(10, 24, 40)
    tifffile.imwrite(tmp_path / "a.tif", frames, **LAYOUTS[layout])
    stored = (tmp_path / "a.tif").read_bytes()
    for length in range(5, len(stored), 397):
        (tmp_path / "b.tif").write_bytes(stored[:length])
        try:
            assert np.array_equal(open_movie(tmp_path / "b.tif").data, frames)
        except InputError as error:
            assert "cut short" in str(error)


@pytest.mark.parametrize("layout", [*LAYOUTS, "pages"])
def test_a_file_cut_short_says_how_many_frames_are_readable(tmp_path, pixels, cut, layout, caplog):
    if layout == "pages":
        write_pages(tmp_path / "a.tif", pixels(10, 128, 128))
    else:
        tifffile.imwrite(tmp_path / "a.tif", pixels(10, 128, 128), **LAYOUTS[layout])
    cut(tmp_path / "a.tif", 0.65)
    with pytest.raises(InputError, match=r"a\.tif is cut short: only 6 "):
        open_movie(tmp_path / "a.tif")
    assert not caplog.records


@pytest.mark.parametrize("counts", ["images=3500\nslices=3500", "images=4\nframes=4", "images=1"])
def test_pages_count_where_the_header_disagrees(tmp_path, pixels, counts):
    frames = pixels(9, 8, 10)
    write_pages(tmp_path / "a.tif", frames, description=f"ImageJ=1.53\n{counts}\n")
    assert np.array_equal(open_movie(tmp_path / "a.tif").data, frames)


@pytest.mark.parametrize("stated", [1, 4, 30])
def test_pages_count_where_an_ome_header_disagrees(tmp_path, pixels, stated):
    frames = pixels(9, 8, 10)
    header = tifffile.OmeXml()
    header.addimage("uint16", (stated, 8, 10), (stated, 1, 1, 8, 10, 1), axes="TYX")
    write_pages(tmp_path / "a.ome.tif", frames, description=header.tostring())
    assert np.array_equal(open_movie(tmp_path / "a.ome.tif").data, frames)


def test_pages_stored_in_different_ways_are_all_frames_and_a_thumbnail_is_none(tmp_path, pixels):
    frames = pixels(4, 8, 10)
    with tifffile.TiffWriter(tmp_path / "a.tif") as tiff:
        for rows, frame in enumerate(frames, 1):
            tiff.write(frame, metadata=None, rowsperstrip=rows, compression="zlib")
        tiff.write(pixels(4, 5), metadata=None)
    assert np.array_equal(open_movie(tmp_path / "a.tif").data, frames)


def test_a_chain_of_pages_that_runs_in_a_circle_is_refused(tmp_path, pixels):
    write_pages(tmp_path / "a.tif", pixels(120, 8, 10))
    with tifffile.TiffFile(tmp_path / "a.tif", mode="r+") as tiff:
        earlier, last_link = tiff.pages[5].offset, tiff.pages.next_page_offset
        tiff.filehandle.seek(last_link)
        tiff.filehandle.write(earlier.to_bytes(4, "little"))
    with pytest.raises(InputError, match="only 120 frames"):
        open_movie(tmp_path / "a.tif")


def test_a_file_appended_to_in_pieces_is_one_movie(tmp_path, pixels):
    frames = pixels(15, 8, 10)
    for piece in np.split(frames, 3):
        tifffile.imwrite(tmp_path / "a.tif", piece, append=True)
    assert np.array_equal(open_movie(tmp_path / "a.tif").data, frames)


def test_an_imagej_hyperstack_keeps_its_channels_apart_and_its_calibration(tmp_path, pixels):
    stored = pixels(6, 3, 2, 8, 10)
    header = {"axes": "TZCYX", "finterval": 250, "tunit": "ms", "unit": "nm", "spacing": 3000, "fps": 60}
    tifffile.imwrite(tmp_path / "a.tif", stored, imagej=True, resolution=(1 / 500, 1 / 500), metadata=header)
    movie = open_movie(tmp_path / "a.tif", channel=1)
    assert np.array_equal(movie.data, stored[:, :, 1])
    assert (movie.frame_rate, movie.pixel_size_um, movie.z_step_um) == pytest.approx((4, 0.5, 3))


@pytest.mark.parametrize("ome", [True, False])
def test_a_stated_z_stack_is_refused_unless_the_user_names_time(tmp_path, pixels, ome):
    tifffile.imwrite(tmp_path / "a.tif", pixels(9, 8, 10), ome=ome, metadata={"axes": "ZYX"})
    with pytest.raises(InputError, match="not a time-lapse"):
        open_movie(tmp_path / "a.tif")
    assert len(open_movie(tmp_path / "a.tif", "TYX").data) == 9


def test_timestamps_overrule_an_interval_that_was_not_kept(tmp_path, pixels):
    header = {"axes": "TYX", "TimeIncrement": 0.001, "Plane": {"DeltaT": [0.0, 0.2, 0.4, 0.6, 0.8]}}
    tifffile.imwrite(tmp_path / "a.ome.tif", pixels(5, 8, 10), metadata=header)
    assert open_movie(tmp_path / "a.ome.tif").frame_rate == pytest.approx(5)


def test_ome_images_of_one_shape_are_positions(tmp_path, pixels):
    stored = pixels(3, 5, 8, 10)
    with tifffile.TiffWriter(tmp_path / "a.ome.tif") as tiff:
        tiff.write(pixels(20, 20), metadata={"axes": "YX", "Name": "overview"})
        for place, frames in enumerate(stored):
            tiff.write(frames, metadata={"axes": "TYX", "Name": f"well {place}"})
    assert np.array_equal(open_movie(tmp_path / "a.ome.tif", position=2).data, stored[2])
    assert np.array_equal(open_movie(tmp_path / "a.ome.tif", dataset="well 1").data, stored[1])


def write_ome_parts(folder, frames, count):
    each = len(frames) // count
    parts = "".join(
        f'<TiffData FirstT="{n * each}" IFD="0" PlaneCount="{each}">'
        f'<UUID FileName="p{n}.ome.tif">urn:uuid:{n}</UUID></TiffData>'
        for n in range(count)
    )
    for n, part in enumerate(np.split(frames, count)):
        xml = (
            f'<?xml version="1.0"?><OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06" '
            f'UUID="urn:uuid:{n}">'
            f'<Image ID="Image:0"><Pixels DimensionOrder="XYZCT" Type="uint16" '
            f'SizeX="10" SizeY="8" SizeZ="1" SizeC="1" '
            f'SizeT="{len(frames)}"><Channel SamplesPerPixel="1"/>{parts}</Pixels></Image></OME>'
        )
        tifffile.imwrite(folder / f"p{n}.ome.tif", part, description=xml, metadata=None)


def test_a_multi_file_ome_gives_every_frame_once_from_any_file(tmp_path, pixels):
    frames = pixels(15, 8, 10)
    write_ome_parts(tmp_path, frames, 3)
    for path in (tmp_path, tmp_path / "p0.ome.tif", tmp_path / "p2.ome.tif"):
        assert np.array_equal(open_movie(path).data, frames)
    assert find_recordings([tmp_path]) == [tmp_path / "p0.ome.tif"]
    assert files_of(tmp_path / "p2.ome.tif") == sorted(tmp_path.iterdir())


def test_a_missing_ome_file_is_named_rather_than_read_as_black(tmp_path, pixels):
    write_ome_parts(tmp_path, pixels(15, 8, 10), 3)
    (tmp_path / "p1.ome.tif").unlink()
    with pytest.raises(InputError, match=r"missing: p1\.ome\.tif"):
        open_movie(tmp_path / "p0.ome.tif")


@pytest.mark.parametrize("colour", [(1, 1, 1), (0, 1, 0)])
def test_one_colour_saved_as_rgb_is_that_colour(tmp_path, pixels, colour):
    frames = pixels(6, 8, 10).astype(np.uint8)
    tifffile.imwrite(tmp_path / "a.tif", frames[..., None] * np.array(colour, np.uint8), photometric="rgb")
    assert np.array_equal(open_movie(tmp_path / "a.tif").data, frames)


def write_scanimage(path, pages, first_scan=1, stamps=None, **settings):
    """`pages` is scans x channels x rows x columns."""
    settings = {"hChannels.channelSave": "[1;2]", "hRoiManager.scanFrameRate": 30, **settings}
    software = "".join(f"SI.{name} = {value}\n" for name, value in settings.items())
    with tifffile.TiffWriter(path) as tiff:
        for scan, channels in enumerate(pages):
            description = f"frameNumbers = {first_scan + scan}\nframeNumberAcquisition = {first_scan + scan}"
            if stamps is not None:
                description += f"\nframeTimestamps_sec = {stamps[scan]:.6f}"
            for page in channels:
                tiff.write(page, metadata=None, software=software, description=description)


VOLUMES = {
    "hStackManager.enable": "true",
    "hStackManager.stackMode": "'fast'",
    "hStackManager.actualNumSlices": 3,
    "hStackManager.framesPerSlice": 1,
    "hStackManager.numFramesPerVolumeWithFlyback": 4,
    "hStackManager.actualStackZStepSize": -20,
}


def test_scanimage_planes_stay_in_step_in_a_later_file_and_after_an_unfinished_volume(tmp_path, pixels):
    stored = pixels(8, 4, 2, 8, 10)
    scans = stored.reshape(32, 2, 8, 10)
    write_scanimage(tmp_path / "a_00001_00002.tif", scans[6:18], 7, **VOLUMES)
    assert np.array_equal(open_movie(tmp_path / "a_00001_00002.tif").data, stored[2:4, :3, 0])
    write_scanimage(tmp_path / "a_00002_00001.tif", scans[20:], 1, **VOLUMES)
    assert np.array_equal(open_movie(tmp_path).data, stored[[2, 3, 5, 6, 7], :3, 0])


def test_scanimage_volumes_lose_their_flyback_frames_across_files(tmp_path, pixels):
    stored = pixels(5, 4, 2, 8, 10).view(np.int16)  # three planes and a flyback frame
    for number, part in enumerate(np.split(stored.reshape(20, 2, 8, 10), [7])):
        write_scanimage(tmp_path / f"a_00001_{number + 1:05}.tif", part, 1 + 7 * number, **VOLUMES)
    movie = open_movie(tmp_path, channel=1)
    assert np.array_equal(movie.data, stored[:, :3, 1])
    assert (movie.frame_rate, movie.z_step_um) == (7.5, 20)
    assert find_recordings([tmp_path]) == [tmp_path]
    parts = sorted(tmp_path.iterdir())
    assert np.array_equal(open_movie(parts[1]).data, stored[:, :3, 0])
    assert (files_of(parts[0]), find_recordings(parts)) == (parts, parts[:1])


def test_scanimage_acquisitions_that_are_numbered_like_parts_stay_apart(tmp_path, pixels):
    for number in (1, 2):
        write_scanimage(tmp_path / f"mouse_12345_{number:05}.tif", pixels(4, 2, 8, 10))
    assert len(open_movie(tmp_path / "mouse_12345_00001.tif").data) == 4


@pytest.mark.parametrize("scans", [np.r_[:12], np.r_[:6, 300:306]])
def test_scanimage_with_arbitrary_depths_has_its_planes_and_their_times(tmp_path, pixels, scans):
    stored = pixels(4, 3, 2, 8, 10)
    settings = {"hFastZ.enable": "true", "hFastZ.useArbitraryZs": "true", "hStackManager.zs": "[0 40 80]"}
    settings |= {
        "hStackManager.numSlices": 1,
        "hStackManager.slicesPerAcq": 3,
        "hStackManager.stackZStepSize": 1,
    }
    write_scanimage(tmp_path / "a.tif", stored.reshape(12, 2, 8, 10), stamps=5 + scans / 30, **settings)
    movie = open_movie(tmp_path / "a.tif")
    assert np.array_equal(movie.data, stored[:, :, 0])
    assert (movie.frame_rate, movie.z_step_um, movie.times) == (10, 40, pytest.approx(5 + scans[::3] / 30))


def test_scanimage_ignores_a_stack_that_is_switched_off_and_counts_averaging(tmp_path, pixels):
    stored = pixels(7, 2, 8, 10)
    settings = {
        "hStackManager.enable": "false",
        "hStackManager.numSlices": 5,
        "hStackManager.framesPerSlice": "Inf",
    }
    write_scanimage(tmp_path / "a.tif", stored, **settings, **{"hScan2D.logAverageFactor": 3})
    movie = open_movie(tmp_path / "a.tif")
    assert np.array_equal(movie.data, stored[:, 0])
    assert movie.frame_rate == 10


def test_scanimage_states_the_dark_level_that_it_did_not_subtract(tmp_path, pixels):
    stated = {"Save": "[2;3]", "Offset": "[11 -340 52 7]", "SubtractOffset": "[false false true false]"}
    settings = {f"hChannels.channel{name}": value for name, value in stated.items()}
    write_scanimage(tmp_path / "a.tif", pixels(4, 2, 8, 10), **settings)
    assert [open_movie(tmp_path / "a.tif", channel=n).camera_offset for n in (0, 1)] == [-340, None]


@pytest.mark.parametrize(("name", "offset"), [("Orca-CONVERSION FACTOR OFFSET", 100), ("Prime-Offset", None)])
def test_micro_manager_states_the_offset_of_a_hamamatsu_camera(tmp_path, pixels, name, offset):
    for number, frame in enumerate(pixels(3, 8, 10)):
        tag = (51123, "s", 0, f'{{"{name}": "100.0000"}}', True)
        tifffile.imwrite(tmp_path / f"frame{number}.tif", frame, extratags=[tag])
    assert open_movie(tmp_path).camera_offset == offset


def test_a_scanimage_z_stack_is_refused(tmp_path, pixels):
    write_scanimage(tmp_path / "a.tif", pixels(7, 2, 8, 10), **{"hStackManager.numSlices": 7})
    with pytest.raises(InputError, match="Z stack of 7"):
        open_movie(tmp_path / "a.tif")
