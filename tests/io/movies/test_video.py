import av
import numpy as np
import pytest

from napari_gsth.errors import InputError
from napari_gsth.io.discovery import find_recordings
from napari_gsth.io.movies.movie import open_movie

CODECS = [
    ("a.avi", "ffv1", "gray", {}),
    ("a.avi", "mjpeg", "yuvj420p", {}),
    ("a.avi", "mpeg4", "yuv420p", {"bf": "2", "g": "9"}),
    ("a.avi", "libx264", "yuv420p", {"bf": "2", "g": "9"}),
    ("a.mp4", "libx264", "yuv420p", {"bf": "3", "g": "9"}),
    ("a.mkv", "libx264", "yuv420p", {"bf": "3", "g": "9"}),
    ("a.mkv", "ffv1", "gray", {}),
]
DRIFTING = np.stack(
    [np.roll(np.add.outer(np.arange(48), 3 * np.arange(64)), n, 1) for n in range(40)]
).astype(np.uint8)


def write(path, frames, codec, stored_as, options=None):
    with av.open(str(path), "w") as video:
        stream = video.add_stream(codec, rate=20, options=options)
        encoder = stream.codec_context
        encoder.height, encoder.width = frames.shape[1:3]
        encoder.pix_fmt = stored_as
        for frame in frames:
            video.mux(
                stream.encode(av.VideoFrame.from_ndarray(frame, "gray" if frame.ndim == 2 else "rgb24"))
            )
        video.mux(stream.encode())


@pytest.mark.parametrize(("name", "codec", "stored_as", "options"), CODECS)
def test_seeking_gives_the_frames_that_playing_does(tmp_path, name, codec, stored_as, options):
    write(tmp_path / name, DRIFTING, codec, stored_as, options)
    with av.open(str(tmp_path / name)) as video:
        played = np.array([frame.to_ndarray(format="gray") for frame in video.decode()])
    movie = open_movie(tmp_path / name)
    assert movie.frame_rate == 20
    assert np.array_equal(list(movie.data), played)
    assert np.array_equal(movie.data[5:], played[5:])
    assert np.array_equal(movie.data[::13], played[::13])


@pytest.mark.parametrize(("name", "codec", "stored_as", "options"), CODECS)
def test_a_video_cut_short_is_refused(tmp_path, cut, name, codec, stored_as, options):
    write(tmp_path / name, DRIFTING, codec, stored_as, options)
    cut(tmp_path / name, 0.8)
    with pytest.raises(InputError, match="cut short"):
        open_movie(tmp_path / name)


def test_grey_saved_as_rgb_keeps_its_values(tmp_path):
    write(tmp_path / "a.avi", DRIFTING[..., None].repeat(3, -1), "png", "rgb24")
    assert np.array_equal(open_movie(tmp_path / "a.avi").data, DRIFTING)


def test_a_miniscope_folder_is_one_movie_at_the_rate_of_its_timestamps(tmp_path):
    for number, part in enumerate(np.array_split(DRIFTING, 11)):
        write(tmp_path / f"{number}.avi", part, "ffv1", "gray")
    stamps = "".join(f"{n},{round(n * 1000 / 30)},0\n" for n in range(40))
    (tmp_path / "timeStamps.csv").write_text(f"Frame Number,Time Stamp (ms),Buffer Index\n{stamps}")
    movie = open_movie(tmp_path)
    assert np.array_equal(movie.data, DRIFTING)
    assert movie.frame_rate == pytest.approx(30, rel=1e-3)
    assert find_recordings([tmp_path]) == [tmp_path]


@pytest.mark.parametrize("name", ["a.mkv", "a.avi"])
def test_frames_keep_their_times_where_the_camera_dropped_some(tmp_path, name):
    filmed = np.r_[:10, 13:40]
    with av.open(str(tmp_path / name), "w") as video:
        stream = video.add_stream("ffv1", rate=20, height=48, width=64, pix_fmt="gray")
        for time in filmed:
            frame = av.VideoFrame.from_ndarray(DRIFTING[time], "gray")
            frame.pts = time
            video.mux(stream.encode(frame))
    movie = open_movie(tmp_path / name)
    assert (movie.frame_rate, movie.times) == (20, pytest.approx(filmed / 20))


def test_a_miniscope_v3_folder_has_its_own_cameras_times_and_not_the_behaviour_cameras(tmp_path):
    for number, part in enumerate(np.split(DRIFTING, 2), 1):
        write(tmp_path / f"msCam{number}.avi", part, "ffv1", "gray")
    for number in (1, 2, 3):
        write(tmp_path / f"behavCam{number}.avi", DRIFTING[:20, :32], "ffv1", "gray")
    stamps = np.r_[:25, 28:43] * 100
    rows = [f"0\t{n}\t{n * 33}\t1" for n in range(60)] + [
        f"1\t{n}\t{t or 10**8}\t1" for n, t in enumerate(stamps)
    ]
    (tmp_path / "timestamp.dat").write_text("\n".join(["camNum\tframeNum\tsysClock\tbuffer", *rows]))
    movie = open_movie(tmp_path)
    assert np.array_equal(movie.data, DRIFTING)
    assert (movie.frame_rate, movie.times) == (10, pytest.approx(stamps / 1000))
    assert open_movie(tmp_path / "msCam2.avi").frame_rate == 10
    assert find_recordings([tmp_path]) == [tmp_path]


def test_a_miniscope_v4_session_is_its_miniscopes_movie(tmp_path):
    (tmp_path / "metaData.json").write_text("{}")
    (tmp_path / "notes.csv").write_text("Time Stamp (ms),Note\n")
    for name, kind, frames in (("A camera", "WebCam", DRIFTING[:9]), ("Left", "Miniscope_V4_BNO", DRIFTING)):
        (tmp_path / name).mkdir()
        (tmp_path / name / "metaData.json").write_text(f'{{"deviceType": "{kind}", "frameRate": "15FPS"}}')
        write(tmp_path / name / "0.avi", frames, "ffv1", "gray")
    movie = open_movie(tmp_path)
    assert (len(movie.data), movie.frame_rate) == (40, 15)
    assert find_recordings([tmp_path]) == [tmp_path]
    assert find_recordings(tmp_path.glob("*/")) == [tmp_path / "Left"]
