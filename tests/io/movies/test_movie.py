import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import dask.array
import numpy as np
import pytest
import tifffile
import zarr
from hypothesis import given
from hypothesis import strategies as st

from napari_gsth.errors import InputError
from napari_gsth.io.movies.movie import movie_from_array, open_movie

FULL = np.arange(5 * 3 * 2 * 4 * 6 * 2).reshape(5, 3, 2, 4, 6, 2)  # T Z C Y X P


def said(movie):
    return " ".join(movie.notes)


def tissue(frames, height, width):
    rng = np.random.default_rng(0)
    return rng.uniform(100, 900, (height, width)) + rng.normal(0, 10, (frames, height, width))


@given(st.permutations("TZCYXP"), st.integers(0, 1), st.integers(0, 1))
def test_any_order_of_axes_gives_the_same_movie(order, channel, position):
    stored = FULL.transpose(["TZCYXP".index(axis) for axis in order])
    movie = movie_from_array(stored, "".join(order), channel, position=position)
    assert np.array_equal(movie.data, FULL[:, :, channel, :, :, position])
    assert f"channel {channel} was used" in said(movie)
    assert "input.position" in said(movie)


@given(st.one_of(st.integers(-5, 4), st.slices(5)), st.one_of(st.integers(-3, 2), st.slices(3)), st.slices(4))
def test_indexing_agrees_with_numpy(time, plane, rows):
    volume = FULL[:, :, 0, :, :, 0]
    assert np.array_equal(movie_from_array(volume, "TZYX").data[time, plane, rows], volume[time, plane, rows])


@pytest.mark.parametrize(
    "key",
    [
        np.s_[...],
        np.s_[..., 1],
        np.s_[[4, 0]],
        np.s_[[1, 2], [0, 2]],
        np.s_[1, ..., 2],
        np.s_[[1, 3], 1:],
        (),
    ],
)
def test_lists_and_ellipses_index_as_in_numpy(key):
    volume = FULL[:, :, 0, :, :, 0]
    assert np.array_equal(movie_from_array(volume, "TZYX").data[key], volume[key])


@pytest.mark.parametrize("wrap", [np.asarray, dask.array.from_array, zarr.array])
def test_one_unnamed_axis_is_time_and_the_log_says_so(wrap):
    frames = tissue(12, 8, 9)
    movie = movie_from_array(wrap(frames))
    assert np.array_equal(movie.data[3:9], frames[3:9])
    assert "taken for time" in said(movie)


def test_several_unnamed_axes_are_asked_about_with_the_shape():
    with pytest.raises(InputError, match=r"\(50, 2, 8, 9\).*--axes"):
        movie_from_array(np.zeros((50, 2, 8, 9)))


@pytest.mark.parametrize("shape", [(300, 32, 32), (40, 30, 50), (20, 64, 128), (33, 32, 40), (64, 96, 64)])
def test_time_last_is_asked_about_and_time_first_is_not(shape):
    frames = tissue(*shape)
    assert movie_from_array(frames).data.shape == shape
    with pytest.raises(InputError, match="--axes YXT"):
        movie_from_array(np.moveaxis(frames, 0, -1))
    assert np.array_equal(movie_from_array(np.moveaxis(frames, 0, -1), "yxt").data, frames)


@pytest.mark.parametrize(
    ("shape", "options", "cause"),
    [
        ((1, 8, 9), {}, "single frame"),
        ((8, 9), {}, "single frame"),
        ((9,), {}, "not a movie"),
        ((0, 8, 9), {}, "no pixel"),
        ((5, 8, 9), {"axes": "ZYX"}, "not a time-lapse"),
        ((5, 8, 9), {"axes": "TZYX"}, r"\(5, 8, 9\)"),
        ((5, 8, 9), {"axes": "TTX"}, "one letter an axis"),
        ((5, 8, 9), {"channel": 1}, "no channel 1"),
        ((5, 8, 9), {"position": -1}, "no position -1"),
        ((5, 8, 9), {"frames": slice(7, 9)}, "frames 0 to 4"),
    ],
)
def test_what_is_no_movie_is_refused_with_its_cause(shape, options, cause):
    with pytest.raises(InputError, match=cause):
        movie_from_array(np.zeros(shape), **options)


def test_napari_shows_a_plane_without_reading_the_whole_movie():
    from napari.components import ViewerModel

    class Counted:
        shape, dtype, read = (400, 5, 600, 600), np.dtype(np.uint16), 0

        def __getitem__(self, key):
            block = np.broadcast_to(np.arange(400, dtype=np.uint16)[:, None, None, None], self.shape)[key]
            self.read += block.size
            return block

    stored, viewer = Counted(), ViewerModel()
    layer = viewer.add_image(movie_from_array(stored, "TZYX").data)
    viewer.dims.set_point(0, 17)
    assert layer.get_value((17, 2, 5, 5)) == 17
    assert stored.read < 20 * 600 * 600


def test_a_range_of_frames_with_a_step_slows_the_frame_rate(tmp_path):
    frames = tissue(20, 8, 9).astype(np.float32)
    tifffile.imwrite(tmp_path / "é 1.5.tif", frames, imagej=True, metadata={"axes": "TYX", "finterval": 0.1})
    movie = open_movie(tmp_path / "é 1.5.tif", frames=slice(4, 15, 2))
    assert np.array_equal(movie.data, frames[4:15:2])
    assert movie.frame_rate == pytest.approx(5)


def test_a_movie_from_a_layer_keeps_the_axes_that_were_settled():
    volume = movie_from_array(FULL, "TZCYXP").data
    assert np.array_equal(movie_from_array(volume).data, FULL[:, :, 0, :, :, 0])


@pytest.mark.parametrize("compression", [None, "zlib"])
def test_threads_read_the_same_frames(tmp_path, compression):
    frames = tissue(60, 8, 9)
    tifffile.imwrite(tmp_path / "a.tif", frames, compression=compression)
    data = open_movie(tmp_path / "a.tif").data
    with ThreadPoolExecutor(4) as pool:
        assert np.array_equal(
            np.concatenate(list(pool.map(lambda a: data[a : a + 3], range(0, 60, 3)))), frames
        )


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("name", ["a.npy", "a.tif"])
def test_memory_does_not_grow_with_the_length_of_the_movie(tmp_path, name):
    create = tifffile.memmap if name == "a.tif" else lambda *a, **k: np.lib.format.open_memmap(*a, "w+", **k)
    create(tmp_path / name, shape=(800, 512, 512), dtype="uint16")  # 420 MB, and sparse on disk
    script = f"""
from napari_gsth import open_movie
data = open_movie({str(tmp_path / name)!r}).data
for start in range(0, len(data), 20):
    data[start : start + 20]
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""
    assert int(subprocess.check_output([sys.executable, "-c", script])) < 150_000


@pytest.mark.parametrize(
    "suffix", ["tif", "h5", "nwb", "npy", "nd2", "czi", "lif", "avi", "mp4", "nii", "nii.gz", "doc"]
)
@pytest.mark.parametrize("content", [b"", b"not a movie" * 50])
def test_a_file_that_is_not_what_its_name_says_is_refused_by_name(tmp_path, suffix, content):
    (tmp_path / f"bad.{suffix}").write_bytes(content)
    with pytest.raises(InputError, match=rf"bad\.{suffix}"):
        open_movie(tmp_path / f"bad.{suffix}")


def test_a_missing_extra_names_its_install_command(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "nd2", None)
    (tmp_path / "a.nd2").write_bytes(b"x")
    with pytest.raises(InputError, match=r"pip install \"napari-gsth\[nd2\]"):
        open_movie(tmp_path / "a.nd2")


def real_movies(shared_data):
    truths = json.loads((shared_data / "formats/expected.json").read_text())
    return [
        (shared_data / "formats" / truth["path"], truth) for truth in truths if truth.get("expect") == "read"
    ]


def test_real_files_read_as_their_makers_readers_do(shared_data):
    for path, truth in real_movies(shared_data):
        movie = open_movie(path)
        first = movie.data[0].reshape(-1, *movie.data.shape[-2:])[0]
        assert (len(movie.data), first.sum(dtype=float)) == (truth["frames"], truth["first_frame_sum"]), path
        assert movie.frame_rate == (truth["frame_rate"] and pytest.approx(truth["frame_rate"], rel=0.02)), (
            path
        )
        assert movie.pixel_size_um == (
            truth["pixel_size_um"] and pytest.approx(truth["pixel_size_um"], rel=0.02)
        ), path


def test_real_files_that_are_cut_short_are_refused(shared_data, tmp_path):
    for path, _ in real_movies(shared_data):
        for share in (0.01, 0.5, 0.9) if path.is_file() else ():
            (tmp_path / path.name).write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
            with pytest.raises(InputError, match="cut short"):
                open_movie(tmp_path / path.name)


@pytest.mark.parametrize("shape", [(60, 24, 24), (9, 64, 64), (100, 32, 256), (40, 16, 300), (900, 64, 6)])
@pytest.mark.parametrize("scene", ["noise", "still", "tissue", "wave"])
@pytest.mark.parametrize("blank", [None, np.nan, 0])
def test_an_ordinary_movie_is_not_taken_for_one_with_time_last(shape, scene, blank):
    noise = np.random.default_rng(0).normal(size=shape)
    time, _, x = np.indices(shape)
    frames = {
        "noise": 100 + noise,
        "still": tissue(1, *shape[1:]).repeat(shape[0], axis=0),
        "tissue": tissue(*shape),
        "wave": tissue(*shape) + 150 * np.sin(time / 3 - x / 5),
    }[scene]
    if blank is not None:
        frames[len(frames) // 2 :: 4] = frames[:, :5] = blank
    assert movie_from_array(frames).data.shape == shape


def test_time_last_is_asked_about_despite_missing_frames():
    frames = tissue(40, 30, 50)
    frames[::4] = np.nan
    with pytest.raises(InputError, match="--axes YXT"):
        movie_from_array(np.moveaxis(frames, 0, -1))
