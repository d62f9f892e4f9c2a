"""Traces and positions that are given in Python are read as they would be from a file."""

import numpy as np
import pandas as pd
import pytest

from napari_gsth import Settings
from napari_gsth.errors import InputError
from napari_gsth.pipeline.sources import Request, open_source, stamp

TRACES = np.random.default_rng(0).normal(size=(30, 4)).astype(np.float32)
NAMED = pd.DataFrame(TRACES, columns=["a", "b", "c", "d"])
X, Y = np.array([[1.0, 5, 9, 2], [3, 3, 8, 7]])


def opened(source, positions=None, file=None, **settings):
    settings = Settings(input={"positions": file, **settings})
    return open_source(Request(source, settings, positions=positions))


@pytest.mark.parametrize("axes", ["NT", "nt", "CT"])
@pytest.mark.parametrize("kind", [np.array, pd.DataFrame])
def test_stated_axes_turn_an_array_or_a_dataframe(kind, axes):
    assert np.array_equal(opened(kind(TRACES.T), axes=axes).traces, TRACES)


def test_axes_that_fit_no_table_are_refused():
    with pytest.raises(InputError, match="must be TN"):
        opened(TRACES, axes="YX")


@pytest.mark.parametrize(
    "columns",
    [
        {"label": [1, 2, 3, 4], "x_um": X, "y_um": Y},
        {"centroid-0": Y, "centroid-1": X},
        {"name": list("dcba"), "x": X[::-1], "y": Y[::-1]},
        {"across": X, "down": Y},
    ],
)
def test_a_dataframe_of_positions_goes_by_its_names(columns):
    assert np.array_equal(opened(NAMED, pd.DataFrame(columns)).positions, np.column_stack([Y, X]))


def test_positions_are_stamped_by_their_names_and_values():
    named = pd.DataFrame({"name": list("abcd"), "x": X, "y": Y})
    assert stamp(named) == stamp(named.copy()) != stamp(named.set_axis(["name", "y", "x"], axis=1))


@pytest.mark.parametrize("source", [TRACES, NAMED])
def test_a_file_of_positions_serves_traces_in_memory(tmp_path, source):
    pd.DataFrame({"x": X, "y": Y}).to_csv(tmp_path / "places.csv", index=False)
    assert np.array_equal(opened(source, file=tmp_path / "places.csv").positions, np.column_stack([Y, X]))
