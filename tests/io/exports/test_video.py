import numpy as np
import pytest

from napari_gsth.io.exports.video import write_video
from napari_gsth.progress import Cancelled

av = pytest.importorskip("av")


def test_the_video_has_every_picture_at_its_rate_and_colour(tmp_path):
    pictures = [np.full((32, 48, 3), (20 * number, 200, 40), np.uint8) for number in range(10)]
    write_video(iter(pictures), tmp_path / "a.mp4", 7.5)
    with av.open(tmp_path / "a.mp4") as video:
        assert video.streams.video[0].average_rate == 7.5
        again = [frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)]
    assert np.allclose(again, pictures, atol=6)


def test_a_cancelled_video_leaves_the_earlier_file(tmp_path):
    def pictures():
        yield np.zeros((32, 32, 3), np.uint8)
        raise Cancelled

    (tmp_path / "a.mp4").write_text("earlier")
    with pytest.raises(Cancelled):
        write_video(pictures(), tmp_path / "a.mp4", 10)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]
