"""Write the simulated movies in sample_data/."""

from pathlib import Path

import tifffile

from napari_gsth.simulation.movies import STAGES, simulate_movie

FOLDER = Path(__file__).resolve().parents[1] / "sample_data"
# Shot noise hardly compresses, so these are smaller than the simulator's defaults.
FRAMES = 320
SHAPE = (56, 80)


def main() -> None:
    for stage in STAGES:
        movie = simulate_movie(stage, frames=FRAMES, shape=SHAPE, coverage=0.4)
        tifffile.imwrite(
            FOLDER / f"{stage}.tif",
            movie.data,
            imagej=True,
            compression="zlib",
            resolution=(1 / movie.pixel_size_um,) * 2,
            metadata={
                "axes": "TYX",
                "finterval": 1 / movie.frame_rate,
                "unit": "um",
                "Info": f"Simulated by napari-gsth: {stage}",
            },
        )


if __name__ == "__main__":
    main()
