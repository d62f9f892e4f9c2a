from pathlib import Path

import numpy as np
import pandas as pd
import tifffile

from napari_gsth.simulation.gratings import gratings_sample

SAMPLES = Path(__file__).parents[2] / "sample_data"


def test_the_bundled_sample_is_what_the_simulator_makes():
    movie, (trials, running) = gratings_sample()
    saved = tifffile.imread(SAMPLES / "gratings.tif")
    assert np.corrcoef(saved.mean((1, 2)), movie.data.mean((1, 2)))[0, 1] > 0.99
    pd.testing.assert_frame_equal(pd.read_csv(SAMPLES / "gratings_trials.csv"), trials)
    pd.testing.assert_frame_equal(pd.read_csv(SAMPLES / "gratings_running.csv"), running)
