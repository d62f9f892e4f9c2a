import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from napari_gsth import analyze, lazy_table
from napari_gsth.lazy_table import LazyTable, part_of
from napari_gsth.simulation.traces import simulate_traces


@given(st.integers(0, 10**6))
def test_a_lazy_table_is_read_and_multiplied_as_its_array_is(seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(9, 200)).astype(np.float32)
    table = LazyTable(values.shape, lambda rows, columns: part_of(values, rows, columns))
    rows, columns = rng.random(9) < 0.5, rng.integers(0, 200, 7)
    left, right = rng.normal(size=(2, 9)), rng.normal(size=(200, 3))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lazy_table, "BLOCK_VALUES", 1)
        assert np.array_equal(np.asarray(table), values)
        assert np.array_equal(table[rows, columns], values[rows][:, columns])
        assert left @ table == pytest.approx(left @ values)
        assert table @ right == pytest.approx(values @ right)


@pytest.mark.parametrize("settings", [{}, {"scattering": {"normalisation": "compressed"}}])
def test_a_recording_too_large_to_hold_gives_the_same_result_and_spares_the_callers_array(
    settings, tmp_path, monkeypatch
):
    made = simulate_traces("wave", seed=1, frames=400, cells=80, period_frames=30)
    traces = (made.traces + 50).astype(np.float32)
    np.save(tmp_path / "traces.npy", traces)
    settings = settings | {"input": {"axes": "TN"}, "trajectory": {"method": "pca"}}
    expected = analyze(traces, settings, positions=made.positions)
    monkeypatch.setattr(lazy_table, "MOST_HELD_VALUES", 0)
    for source in (traces, tmp_path / "traces.npy"):
        found = analyze(source, settings, positions=made.positions)
        assert found.summary.finding == expected.summary.finding
        assert (found.summary.warnings, found.toolbox.keys()) == (
            expected.summary.warnings,
            expected.toolbox.keys(),
        )
        assert np.array_equal(found.traces, expected.traces)
        pd.testing.assert_frame_equal(found.cells[expected.cells.columns], expected.cells, atol=1e-3)
    assert np.array_equal(traces, np.load(tmp_path / "traces.npy"))
