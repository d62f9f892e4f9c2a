"""`analyze` takes its arguments as a notebook has them."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from napari_gsth import InputError, Settings, analyze
from napari_gsth.pipeline import Pipeline

QUICK = {"trajectory": {"method": "pca"}, "loops.surrogates": 79}


def calcium(frames, cells):
    rng = np.random.default_rng(0)
    spikes = rng.poisson(0.05, (frames, cells))
    return (
        rng.uniform(50, 500, cells)
        + lfilter([1], [1, -0.85], spikes, axis=0)
        + rng.normal(0, 0.2, spikes.shape)
    )


def test_a_data_frame_keeps_its_names_and_a_table_of_intervals_is_read(tmp_path):
    (tmp_path / "drug.csv").write_text("name,start_s,stop_s\ndrug,1,3\n")
    table = pd.DataFrame(calcium(36, 3), columns=["AVA", "<b>", "RIM"])
    places = pd.DataFrame({"area": 9, "Y": [5, 6, 9], "X": [1, 4, 3]})
    result = analyze(table, QUICK, positions=places, frame_rate=10, annotations=tmp_path / "drug.csv")
    assert result.cells[["name", "x", "y"]].to_numpy().tolist() == [
        ["AVA", 1, 5],
        ["<b>", 4, 6],
        ["RIM", 3, 9],
    ]
    assert [(one.start, one.stop) for one in result.annotations.intervals] == [(10, 30)]
    assert result.settings.trajectory.method == "pca"
    assert result.summary.finding in repr(result) and len(repr(result)) < 600
    assert "3 cells, 36 frames" in result._repr_html_()


@pytest.mark.parametrize(
    "arguments",
    [
        {"settings": 3},
        {"settings": {"graph": {"method": "by eye"}}},
        {"annotations": [1, 2]},
        {"annotations": "missing.csv"},
        {"positions": [["a", "b"]]},
        {"frame_rate": "fast"},
        {"source": None},
        {"source": [[1, 2], [3]]},
        {"source": np.zeros(50)},
    ],
)
def test_a_bad_argument_is_an_input_error(arguments):
    with pytest.raises(InputError):
        analyze(**{"source": calcium(20, 3)} | arguments)


def test_settings_show_what_was_changed_and_refuse_what_is_wrong():
    assert repr(Settings(loops={"alpha": 0.01})) == "Settings(loops={'alpha': 0.01})"
    assert "loops.alpha = 0.01" in Settings(loops={"alpha": 0.01})._repr_html_()
    with pytest.raises(InputError, match="no such setting"):
        Settings(loop={})


@pytest.mark.parametrize("shape", [(200, 300), (3000, 40)])
def test_cells_by_frames_is_refused_and_frames_by_cells_is_not(shape):
    traces = calcium(*shape)
    assert Pipeline(traces).run("input").traces.shape == shape
    assert Pipeline(traces.T, Settings(input={"axes": "NT"})).run("input").traces.shape == shape
    with pytest.raises(InputError, match="Transpose"):
        analyze(traces.T)
