import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest

from napari_gsth.errors import InputError
from napari_gsth.io.recordings import open_recording, traces_in_memory

TRACES = np.random.default_rng(0).normal(100, 10, (40, 5)).round(3).astype(np.float32)
NAMES = tuple(f"cell{number}" for number in range(1, 6))
TABLE = pd.DataFrame(TRACES, columns=NAMES)
PLACES = pd.DataFrame({"x": [10.5, 3, 7, 1, 9], "y": [2.5, 8, 4, 6, 0]})
YX = PLACES[["y", "x"]].to_numpy()


@pytest.fixture
def opened(tmp_path):
    def save_and_open(table, places=None, *, index=False, header=True, **options):
        table.to_csv(tmp_path / "a.csv", index=index, header=header)
        if places is not None:
            places.to_csv(tmp_path / "a.positions.csv", index=False)
        return open_recording(tmp_path / "a.csv", **options)

    return save_and_open


def with_first(name, values):
    return pd.concat([pd.Series(values, name=name), TABLE], axis=1)


def test_positions_beside_the_table_are_used_in_array_order(opened):
    table = opened(TABLE, PLACES.assign(z=[1, 2, 3, 4, 5]))
    assert np.array_equal(table.traces, TRACES)
    assert np.array_equal(table.positions, np.column_stack([[1, 2, 3, 4, 5], YX]))
    assert (table.names, table.frame_rate) == (NAMES, None)
    assert "a.positions.csv" in table.notes[0]


@pytest.mark.parametrize(
    ("name", "values", "rate"),
    [
        ("Time (s)", np.arange(40) / 8, 8),
        ("time_ms", np.arange(40) * 50, 20),
        ("Time [min]", np.arange(40) / 2, 1 / 30),
        ("t_s", (np.arange(40) / 30).round(2), 30),
        ("Time", np.arange(40) / 8, None),
        ("Frame", np.arange(40) + 1, None),
        (" ", np.arange(40) + 1, None),
        ("Sekunden", np.arange(40) / 8, None),
        ("when", pd.date_range("2024-01-05", periods=40, freq="s"), 1),
    ],
)
def test_a_time_or_index_column_is_no_cell(opened, name, values, rate):
    table = opened(with_first(name, values))
    assert np.array_equal(table.traces, TRACES)
    assert table.frame_rate == (rate and pytest.approx(rate, rel=0.01))


@pytest.mark.parametrize("index", [False, True])
@pytest.mark.parametrize("header", [False, True])
def test_the_numbers_that_pandas_adds_are_neither_cells_nor_frames(opened, index, header):
    assert np.array_equal(opened(pd.DataFrame(TRACES), index=index, header=header).traces, TRACES)


def test_cells_named_by_number_keep_their_names(opened):
    assert opened(pd.DataFrame(TRACES, columns=[3, 7, 12, 40, 41])).names == ("3", "7", "12", "40", "41")


def test_a_cell_named_t_is_no_clock(opened):
    assert np.array_equal(opened(TABLE.set_axis(list("RSTUV"), axis=1)).traces, TRACES)


def test_a_first_cell_of_whole_numbers_is_still_a_cell(opened):
    counts = np.random.default_rng(0).integers(0, 60000, (40, 5))
    assert np.array_equal(opened(pd.DataFrame(counts, columns=["cell", *NAMES[1:]])).traces, counts)


def test_multi_measure_gives_the_means_and_the_centres(opened):
    columns = {" ": np.arange(40) + 1, "Label": "20240105_movie.tif"}
    for roi in range(5):
        measures = {"Area": 50, "Mean": TRACES[:, roi], "Min": 0, "X": PLACES.x[roi], "Y": PLACES.y[roi]}
        columns |= {f"{measure}{roi + 1}": values for measure, values in measures.items()}
    table = opened(pd.DataFrame(columns))
    assert np.array_equal(table.traces, TRACES)
    assert np.array_equal(table.positions, YX)


def test_inscopix_status_is_honoured(tmp_path):
    header = " , C0, C1, C2, C3, C4\nTime(s)/Cell Status, accepted, rejected, accepted, undecided, accepted\n"
    (tmp_path / "a.csv").write_text(
        header + with_first("t", np.arange(40) / 20).to_csv(index=False, header=False)
    )
    table = open_recording(tmp_path / "a.csv")
    assert np.array_equal(table.traces, TRACES[:, [0, 2, 3, 4]])
    assert table.frame_rate == pytest.approx(20)


def test_cells_in_rows_are_settled_by_names_positions_or_axes_and_else_refused(opened):
    with pytest.raises(InputError, match=r"5 rows and 40 columns.*--axes NT"):
        opened(TABLE.T, header=False)
    assert np.array_equal(opened(TABLE.T, header=False, axes="NT").traces, TRACES)
    assert opened(TABLE.T, index=True).names == NAMES
    timed = TABLE.set_index(np.arange(40) / 8).T
    assert np.array_equal(opened(timed.rename_axis("cell"), index=True).traces, TRACES)
    assert np.array_equal(opened(TABLE.T, PLACES, header=False).traces, TRACES)


def test_positions_overrule_a_header_that_only_looks_like_names(opened):
    assert np.array_equal(opened(TABLE.T.add_prefix("f"), PLACES).traces, TRACES)


def test_a_square_table_without_names_is_refused(opened):
    with pytest.raises(InputError, match="--axes"):
        opened(TABLE[:5], PLACES, header=False)


@pytest.mark.parametrize(
    "places",
    [
        PLACES[["y", "x"]].rename(columns=str.upper),
        PLACES.set_axis(["Centroid X", "centroid_y"], axis=1).assign(area=30),
        PLACES[["y", "x"]].set_axis(["centroid-0", "centroid-1"], axis=1),
        PLACES.set_axis(["col", "row"], axis=1),
        PLACES.assign(name=NAMES)[::-1],
    ],
)
def test_positions_are_found_by_the_names_of_their_columns_and_cells(opened, places):
    assert np.array_equal(opened(TABLE, places).positions, YX)


def test_positions_in_micrometres_keep_their_unit(opened):
    assert opened(TABLE, PLACES.set_axis(["x (µm)", "y (µm)"], axis=1)).pixel_size_um == 1


def test_empty_cells_stay_missing_and_keep_their_cell(opened):
    holed = TABLE.assign(cell3=np.nan)
    holed.loc[[0, 7], ["cell1", "cell5"]] = np.nan
    assert np.array_equal(opened(holed).traces, holed, equal_nan=True)


@pytest.mark.parametrize(
    ("table", "places", "cause"),
    [
        (TABLE, PLACES[:4], "5 cells.*4 positions"),
        (TABLE, PLACES.set_axis(["left", "up"], axis=1), "x and y"),
        (TABLE, PLACES.replace(7, np.nan), "no value in column 'x', row 3"),
        (TABLE, PLACES.assign(name=["cell2", "cell1", "cell3", "cell4", "other"]), "cell5"),
        (TABLE.astype(object).replace(TRACES[9, 1], "12..5"), None, "'12..5' in column 'cell2', row 10"),
        (with_first("time", np.arange(40) // 5), None, "one column a cell"),
        (TABLE[:0], None, "no traces"),
    ],
)
def test_a_wrong_table_is_refused_with_its_cause(opened, table, places, cause):
    with pytest.raises(InputError, match=cause):
        opened(table, places)


def test_a_range_of_frames_cuts_a_table_too(opened):
    table = opened(with_first("time_s", np.arange(40) / 8), frames=slice(10, 30, 2))
    assert np.array_equal(table.traces, TRACES[10:30:2])
    assert table.frame_rate == 4


@pytest.mark.parametrize("stored", [TRACES, TRACES.T, TRACES.T.copy().astype(float)])
def test_an_array_is_turned_to_fit_its_positions(tmp_path, stored):
    np.save(tmp_path / "a.npy", stored)
    PLACES.to_csv(tmp_path / "where.csv", index=False, header=False)
    table = open_recording(tmp_path / "a.npy", positions=tmp_path / "where.csv")
    assert np.array_equal(table.traces, TRACES)
    assert np.array_equal(table.positions, YX)


def test_a_large_array_is_in_memory_once(tmp_path):
    size = np.lib.format.open_memmap(tmp_path / "a.npy", "w+", np.float32, (1000, 25_000)).nbytes
    tracemalloc.start()
    open_recording(tmp_path / "a.npy", axes="TN")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 1.3 * size


def test_a_table_loads_no_movie_library(tmp_path):
    TABLE.to_csv(tmp_path / "a.csv", index=False)
    script = f"""
import sys
from napari_gsth.io.recordings import open_recording
open_recording({str(tmp_path / "a.csv")!r})
print(*sys.modules)
"""
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"tifffile", "h5py", "zarr", "dask", "skimage", "scipy", "openpyxl", "PIL"} & set(loaded)


def test_positions_are_matched_by_name_whatever_its_case(tmp_path):
    (tmp_path / "a.csv").write_text("Cell A,Cell B\n" + "1,2\n4,3\n" * 5)
    (tmp_path / "a.positions.csv").write_text("name,x,y\ncell_b,5,6\ncell_a,1,2\n")
    assert open_recording(tmp_path / "a.csv").positions.tolist() == [[2, 1], [6, 5]]


@pytest.mark.parametrize("rows", [40, 6000])
@pytest.mark.parametrize("name", ["cell2", "soma"])
@pytest.mark.parametrize("spelling", ["({})", "{}-", "{}%", "[{}]", "{} mV", "1.234.567", "#VALUE!"])
def test_a_cell_whose_numbers_are_oddly_written_is_refused_by_name_and_never_dropped(
    opened, spelling, name, rows
):
    table = TABLE.sample(rows, replace=True, random_state=0).rename(columns={"cell2": name})
    table[name] = table[name].map(spelling.format)
    with pytest.raises(InputError, match=f"in column '{name}', row 1 "):
        opened(table)


@pytest.mark.parametrize(
    ("table", "header", "cause"),
    [
        (TABLE.assign(cell2="saturated"), True, "'saturated' in column 'cell2'"),
        (TABLE.assign(soma=["lost"] * 30 + [1.5] * 10), True, "'lost' in column 'soma'"),
        (TABLE.astype(object).mask(TABLE.index.to_series() == 0, "(0.5)", axis=0), True, "row 1 "),
        (TABLE.astype(object).replace(TRACES[0, 0], "about 100"), False, "'about 100' in column 1, row 1 "),
        (TABLE.assign(Mean1=TABLE.mean(axis=1)), True, "other columns that may be cells: 'cell1'"),
        (TABLE.set_axis(["Area", "Mean", "StdDev", "Max", "IntDen"], axis=1), True, "One row per slice"),
    ],
)
def test_no_cell_and_no_frame_is_passed_over_as_text_or_as_a_measurement(opened, table, header, cause):
    with pytest.raises(InputError, match=cause):
        opened(table, header=header)


@pytest.mark.parametrize("rows", [40, 6000])
def test_dates_remarks_and_the_average_are_no_cells(opened, rows):
    cells = TABLE.sample(rows, replace=True, random_state=0, ignore_index=True)
    dates = pd.date_range("2024-01-05", periods=rows, freq="s")
    table = cells.assign(AVG=cells.mean(axis=1), taken=dates, day_of="5 Jan 2024", Comment="10 µM", who="AB")
    assert np.array_equal(opened(table.assign(notes=np.nan)).traces, cells)


def test_the_worms_neuron_avg_and_a_cell_that_rises_evenly_are_cells(opened):
    worm = TABLE.set_axis(["AVAL", "AVAR", "AVG", "RIML", "RIMR"], axis=1)
    assert opened(worm).names == tuple(worm.columns)
    assert opened(TABLE.assign(cell1=np.arange(40.0))).names == NAMES


def test_multi_measure_without_means_gives_its_integrated_densities(opened):
    columns = {
        f"{name}{n + 1}": one for n in range(5) for name, one in (("Area", 50), ("IntDen", TRACES[:, n]))
    }
    assert np.array_equal(opened(pd.DataFrame(columns)).traces, TRACES)


def test_positions_in_a_table_with_one_row_a_cell_are_no_frames(opened):
    table = opened(pd.concat([PLACES.set_axis(NAMES), TABLE.T], axis=1).rename_axis("cell"), index=True)
    assert np.array_equal(table.traces, TRACES)
    assert np.array_equal(table.positions, YX)


def test_positions_that_number_their_cells_are_matched_by_number(opened):
    assert np.array_equal(opened(TABLE, PLACES.assign(label=range(1, 6))[::-1]).positions, YX)


def test_a_workbook_gives_the_traces_and_rate_of_the_clean_table(tmp_path):
    with_first("Time (s)", np.arange(40) / 8).to_excel(tmp_path / "é 1.5.xlsx", index=False, startrow=2)
    table = open_recording(tmp_path / "é 1.5.xlsx")
    assert np.array_equal(table.traces, TRACES)
    assert table.frame_rate == 8


def test_a_dataframe_is_read_as_its_file_would_be():
    timed = with_first("Time (s)", np.arange(40) / 8)
    for frame in (timed, timed.set_index("Time (s)")):
        table = traces_in_memory(frame, frames=slice(4, None))
        assert np.array_equal(table.traces, TRACES[4:])
        assert (table.names, table.frame_rate) == (NAMES, 8)
    assert traces_in_memory(pd.DataFrame(TRACES)).names == ("1", "2", "3", "4", "5")
