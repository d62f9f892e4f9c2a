"""The sample movies as files."""

from pathlib import Path

import tifffile

from ..io.atomic import replacing_file
from .movies import Stage, simulate_movie


def write_sample(stage: Stage, folder: Path) -> Path:
    """Save a simulated movie as an ImageJ TIFF that states its frame rate and pixel size."""
    movie, path = simulate_movie(stage), folder / f"simulated_{stage}.tif"
    with replacing_file(path) as scratch:
        folder.mkdir(parents=True, exist_ok=True)
        tifffile.imwrite(
            scratch,
            movie.data,
            imagej=True,
            compression="zlib",
            resolution=(1 / movie.pixel_size_um,) * 2,
            metadata={"axes": "TYX", "finterval": 1 / movie.frame_rate, "unit": "um"},
        )
    return path
