import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from napari_gsth import cubical_series, find_ensembles, open_movie, periodicity


def test_ensembles_of_an_islet_are_its_authors_two_cell_types(shared_data):
    traces = pd.read_csv(shared_data / "traces" / "islet_fast.csv").to_numpy()
    types = pd.read_csv(shared_data / "traces" / "islet_fast.types.csv")["type"]
    assert adjusted_rand_score(types, find_ensembles(traces).labels) > 0.9


def test_the_shapes_of_a_zebrafish_brain_follow_its_twelve_cycles(shared_data):
    movie = open_movie(shared_data / "movies" / "zebrafish_brain_thunder.tif").data
    flat = np.asarray(movie).max(1)
    total = cubical_series(flat).frame_columns["cubical_total"]
    assert abs(np.fft.rfft(total - total.mean())).argmax() == 12
    periodic, quasi_periodic = periodicity(flat)
    assert periodic > 0.5 > 0.15 > quasi_periodic
