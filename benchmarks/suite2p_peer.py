"""suite2p from file to traces, run by imaging.py in suite2p's own environment.

Settings are its defaults, without the steps that napari-gsth has no counterpart of: non-rigid
registration, registration metrics and deconvolution. Imports are not timed.
"""

import json
import sys
from pathlib import Path

import numpy as np
import suite2p
from measuring import peak_megabytes, timed


def main(movie: Path, folder: Path, frame_rate: float) -> None:
    settings = suite2p.default_settings() | {"torch_device": "cpu", "fs": frame_rate}
    settings["run"] |= {"do_regmetrics": False, "do_deconvolution": False}
    settings["registration"]["nonrigid"] = False
    files = {"data_path": [str(movie.parent)], "file_list": [movie.name], "save_path0": str(folder)}
    seconds, _ = timed(suite2p.run_s2p, suite2p.default_db() | files, settings)
    # Every region counts: its classifier knows real neurons, not simulated ones.
    regions = np.load(folder / "suite2p/plane0/stat.npy", allow_pickle=True)
    measured = {
        "version": settings["version"],
        "seconds": seconds,
        "megabytes": peak_megabytes(),
        "centres": [[float(region["ypix"].mean()), float(region["xpix"].mean())] for region in regions],
    }
    (folder / "measured.json").write_text(json.dumps(measured))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), float(sys.argv[3]))
