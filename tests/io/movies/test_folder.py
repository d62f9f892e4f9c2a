import numpy as np
import pytest
import tifffile
from PIL import Image

from napari_gsth.errors import InputError
from napari_gsth.io.movies.movie import open_movie


def write(folder, name, stored):
    """One file for each index of the leading axes that the name has fields for."""
    for index in np.ndindex(stored.shape[: name.count("{")]):
        path = folder / name.format(*index)
        Image.fromarray(stored[index]).save(path) if path.suffix == ".png" else tifffile.imwrite(
            path, stored[index]
        )


@pytest.mark.parametrize(
    "name", ["frame{}.tif", "2024-01-05 cell2_{:03}.TIF", "{}.png", "slice{}.tif", "a_t{}_z1.tif"]
)
def test_frames_come_in_natural_order_and_strays_are_ignored(tmp_path, pixels, name):
    frames = pixels(12, 8, 10)
    write(tmp_path, name, frames)
    tifffile.imwrite(tmp_path / "AVG_1.tif", pixels(5, 5))
    for stray in ("notes.txt", "._frame1.tif", "Thumbs.db"):
        (tmp_path / stray).write_text("stray")
    assert np.array_equal(open_movie(tmp_path).data, frames)


@pytest.mark.parametrize(
    "stamps", [["9.9", "10.25", "10.5", "11"], ["12_59_58", "12_59_59", "13_00_00", "13_00_01"]]
)
def test_timestamps_sort_as_times(tmp_path, pixels, stamps):
    frames = pixels(4, 8, 10)
    for stamp, frame in zip(stamps, frames, strict=True):
        tifffile.imwrite(tmp_path / f"{stamp}.tif", frame)
    assert np.array_equal(open_movie(tmp_path).data, frames)


def test_a_gap_is_named(tmp_path, pixels):
    write(tmp_path, "f{}.tif", pixels(12, 8, 10))
    for number in (3, 7, 8):
        (tmp_path / f"f{number}.tif").unlink()
    movie = open_movie(tmp_path)
    assert len(movie.data) == 9
    assert "no file is numbered 3, 7 to 8" in " ".join(movie.notes)


@pytest.mark.parametrize(
    "name", ["Pos{1}_Ch{2}_{0}_z{3}.tif", "img_channel{2:03}_position{1:03}_time{0:09}_z{3:03}.tif"]
)
def test_channels_positions_and_planes_in_names_are_kept_apart(tmp_path, pixels, name):
    stored = pixels(3, 2, 2, 2, 8, 10)
    write(tmp_path, name, stored)
    movie = open_movie(tmp_path, channel=1, position=1)
    assert np.array_equal(movie.data, stored[:, 1, 1])
    assert "--channel" in " ".join(movie.notes)


def test_series_with_other_words_are_picked_by_name(tmp_path, pixels):
    stored = pixels(2, 5, 8, 10)
    write(tmp_path, "GFP_{}.tif", stored[0])
    write(tmp_path, "RFP_{}.tif", stored[1])
    assert "RFP_#.tif" in open_movie(tmp_path).notes[0]
    assert np.array_equal(open_movie(tmp_path, dataset="RFP_#.tif").data, stored[1])


def test_two_unnamed_counters_are_asked_about(tmp_path, pixels):
    stored = pixels(4, 3, 8, 10)
    write(tmp_path, "img_{}_{}.tif", stored)
    with pytest.raises(InputError, match=r"\(4, 3, 8, 10\).*--axes"):
        open_movie(tmp_path)
    assert np.array_equal(open_movie(tmp_path, "TZYX").data, stored)
    assert np.array_equal(open_movie(tmp_path, "TYX").data, stored.reshape(12, 8, 10))


def test_parts_of_a_movie_are_joined(tmp_path, pixels):
    frames = pixels(11, 8, 10)
    for number, part in enumerate([frames[:5], frames[5:10], frames[10]]):
        tifffile.imwrite(tmp_path / f"file{number}.tif", part)
    data = open_movie(tmp_path).data
    assert np.array_equal(data, frames)
    assert np.array_equal(data[3::2], frames[3::2])


def test_many_equal_stacks_are_not_silently_joined_into_a_false_rhythm(tmp_path, pixels):
    volumes = pixels(9, 5, 8, 10)
    write(tmp_path, "stack{}.tif", volumes)
    with pytest.raises(InputError, match="--axes TZYX"):
        open_movie(tmp_path)
    assert np.array_equal(open_movie(tmp_path, "TZYX").data, volumes)
    assert np.array_equal(open_movie(tmp_path, "TYX").data, volumes.reshape(45, 8, 10))


def test_a_frame_that_is_cut_short_or_of_another_size_is_named(tmp_path, pixels, cut):
    write(tmp_path, "f{}.tif", pixels(6, 40, 40))
    cut(tmp_path / "f3.tif", 0.5)
    with pytest.raises(InputError, match=r"f3\.tif is cut short"):
        open_movie(tmp_path)
    tifffile.imwrite(tmp_path / "f3.tif", pixels(50, 40))
    with pytest.raises(InputError, match=r"f3\.tif.*\(50, 40\).*\(40, 40\)"):
        open_movie(tmp_path)


def write_bruker(folder, stored, kind, step):
    """`stored` is cycles x frames x channels, and a frame takes `step` seconds."""
    xml = (
        '<PVScan><PVStateShard><PVStateValue key="micronsPerPixel"><IndexedValue index="XAxis" value="0.8"/>'
    )
    xml += "</PVStateValue></PVStateShard>"
    for cycle, frames in enumerate(stored):
        xml += f'<Sequence type="{kind}" cycle="{cycle + 1}">'
        for index, channels in enumerate(frames):
            xml += f'<Frame absoluteTime="{(cycle * len(frames) + index) * step}">'
            for channel, image in enumerate(channels, 1):
                name = f"T-001_Cycle{cycle + 1:05}_Ch{channel}_{index + 1:06}.ome.tif"
                tifffile.imwrite(folder / name, image, ome=False)
                xml += f'<File channel="{channel}" filename="{name}"/>'
            xml += "</Frame>"
        xml += "</Sequence>"
    (folder / "T-001.xml").write_text(xml + "</PVScan>")


def test_a_bruker_t_series_opens_from_its_folder_or_any_of_its_files(tmp_path, pixels):
    stored = pixels(1, 6, 2, 8, 10)
    write_bruker(tmp_path, stored, "TSeries Timed Element", 0.25)
    for path in (tmp_path, tmp_path / "T-001_Cycle00001_Ch1_000003.ome.tif"):
        movie = open_movie(path, channel=1)
        assert np.array_equal(movie.data, stored[0, :, 1])
        assert (movie.frame_rate, movie.pixel_size_um) == (4, 0.8)
        assert movie.times == pytest.approx(np.arange(6) / 4)


def test_bruker_volumes_keep_only_whole_time_points(tmp_path, pixels):
    stored = pixels(4, 2, 1, 8, 10)
    write_bruker(tmp_path, stored, "TSeries ZSeries Element", 0.25)
    (tmp_path / "T-001_Cycle00004_Ch1_000002.ome.tif").unlink()
    movie = open_movie(tmp_path)
    assert np.array_equal(movie.data, stored[:3, :, 0])
    assert movie.frame_rate == 2
    assert "3 of the 4 frames" in " ".join(movie.notes)


@pytest.mark.parametrize(("name", "axes"), [("img_{0}_{1}.tif", "TZYX"), ("img_{1}_{0}.tif", "ZTYX")])
def test_planes_are_not_taken_for_frames_when_the_last_volume_is_unfinished(tmp_path, pixels, name, axes):
    stored = pixels(5, 3, 8, 10)
    write(tmp_path, name, stored)
    (tmp_path / name.format(4, 2)).unlink()
    with pytest.raises(InputError, match="--axes"):
        open_movie(tmp_path)
    assert np.array_equal(open_movie(tmp_path, axes).data, stored[:4])


def test_three_unnamed_counters_are_asked_about(tmp_path, pixels):
    stored = pixels(4, 3, 2, 8, 10)
    write(tmp_path, "img_{}_{}_{}.tif", stored)
    with pytest.raises(InputError, match=r"\(4, 3, 2, 8, 10\).*--axes"):
        open_movie(tmp_path)
    assert np.array_equal(open_movie(tmp_path, "TZCYX", 1).data, stored[:, :, 1])


def test_parts_that_are_counted_after_a_point_keep_their_order(tmp_path, pixels):
    parts = pixels(12, 2, 8, 10)
    for number, part in enumerate(parts, 1):
        tifffile.imwrite(tmp_path / f"fish3.{number}.tif", part, metadata={"axes": "TYX"})
    assert np.array_equal(open_movie(tmp_path).data, parts.reshape(24, 8, 10))


def test_a_channel_that_was_imaged_less_often_costs_the_other_no_frames(tmp_path, pixels):
    stored = pixels(1, 9, 2, 8, 10)
    write_bruker(tmp_path, stored, "TSeries Timed Element", 0.25)
    for number in (2, 3, 5, 6, 8, 9):
        (tmp_path / f"T-001_Cycle00001_Ch2_{number:06}.ome.tif").unlink()
    often, seldom = open_movie(tmp_path), open_movie(tmp_path, channel=1)
    assert np.array_equal(often.data, stored[0, :, 0])
    assert np.array_equal(seldom.data, stored[0, ::3, 1])
    assert (often.frame_rate, seldom.frame_rate) == pytest.approx((4, 4 / 3))
