"""Write the simulated movies in sample_data/."""

from pathlib import Path

from napari_gsth.simulation.gratings import write_gratings
from napari_gsth.simulation.movies import STAGES, simulate_movie
from napari_gsth.simulation.samples import write_movie

FOLDER = Path(__file__).resolve().parents[1] / "sample_data"

if __name__ == "__main__":
    write_gratings(FOLDER)
    for stage in STAGES:
        # Shot noise hardly compresses, so these are smaller than the simulator's defaults.
        write_movie(
            simulate_movie(stage, frames=320, shape=(56, 80), coverage=0.4), stage, FOLDER / f"{stage}.tif"
        )
