"""Pictures as an H.264 video, which slides and browsers play."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

import numpy as np

from ...errors import import_extra
from ..atomic import replacing_file

# x264's constant rate factor. At 18 the loss cannot be seen.
QUALITY = "18"


def write_video(pictures: Iterable[np.ndarray], path: str | Path, frames_a_second: float) -> None:
    """Write uint8 pictures of height x width x RGB, one at a time. Both sides must be even."""
    av = import_extra("av", "video", "Writing a video")
    with replacing_file(Path(path)) as scratch, av.open(str(scratch), "w", format="mp4") as container:
        rate = Fraction(frames_a_second).limit_denominator(100)
        stream = container.add_stream("libx264", rate, {"crf": QUALITY, "preset": "veryfast"})
        codec = stream.codec_context
        codec.pix_fmt = "yuv420p"
        for number, picture in enumerate(pictures):
            if number == 0:
                codec.height, codec.width = picture.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
        container.mux(stream.encode())
