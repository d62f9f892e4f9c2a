"""The sample movies as files."""

from pathlib import Path

import tifffile

from ..io.atomic import replacing_file
from .movies import SimulatedMovie, Stage, simulate_movie


def write_sample(stage: Stage, folder: Path) -> Path:
    """Save the sample movie of a stage in this folder."""
    return write_movie(simulate_movie(stage), stage, folder / f"simulated_{stage}.tif")


def write_movie(movie: SimulatedMovie, stage: str, path: Path) -> Path:
    """Save an ImageJ TIFF that states its frame rate and pixel size, and that it is simulated."""
    header = {
        "axes": "TYX",
        "finterval": 1 / movie.frame_rate,
        "unit": "um",
        "Info": f"Simulated by napari-gsth: {stage}",
    }
    with replacing_file(path) as scratch:
        path.parent.mkdir(parents=True, exist_ok=True)
        resolution = (1 / movie.pixel_size_um,) * 2
        tifffile.imwrite(
            scratch, movie.data, imagej=True, compression="zlib", resolution=resolution, metadata=header
        )
    return path
