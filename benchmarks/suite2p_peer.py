"""suite2p from file to traces, run by imaging.py in suite2p's own environment.

Settings are its defaults. Imports are not timed.
"""

import sys
from pathlib import Path

import numpy as np
import suite2p
from measuring import peak_megabytes, timed


def main(movie: Path, folder: Path, frame_rate: float) -> None:
    settings = suite2p.default_settings() | {"torch_device": "cpu", "fs": frame_rate}
    files = {"data_path": [str(movie.parent)], "file_list": [movie.name], "save_path0": str(folder)}
    seconds, _ = timed(suite2p.run_s2p, suite2p.default_db() | files, settings)
    # Every region counts: its classifier knows real neurons, not simulated ones.
    plane = folder / "suite2p/plane0"
    regions = np.load(plane / "stat.npy", allow_pickle=True)
    np.savez(
        folder / "measured.npz",
        version=settings["version"],
        seconds=seconds,
        megabytes=peak_megabytes(),
        centres=[[region["ypix"].mean(), region["xpix"].mean()] for region in regions],
        traces=(np.load(plane / "F.npy") - 0.7 * np.load(plane / "Fneu.npy")).T,
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), float(sys.argv[3]))
