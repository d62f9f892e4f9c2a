"""Tables as ZEN, NIS-Elements, MetaFluor, LAS X and ImageJ write them."""

import numpy as np
import pandas as pd
import pytest

from napari_gsth.errors import InputError
from napari_gsth.io.recordings import open_recording

_rng = np.random.default_rng(0)
TRACES, OTHER = _rng.normal(100, 10, (2, 40, 3)).round(3).astype(np.float32)
TIME = np.arange(40) / 2
CELLS = pd.DataFrame(TRACES, columns=["cell1", "cell2", "cell3"])


@pytest.fixture
def opened(tmp_path):
    def save_and_open(table, name="a.csv", encoding="utf-8", **options):
        text = table if isinstance(table, str) else table.to_csv(index=False)
        (tmp_path / name).write_bytes(text.encode(encoding))
        return open_recording(tmp_path / name, **options)

    return save_and_open


def measured(forms, **others):
    """`forms` maps each name, with {} for the ROI's number, to frames x ROIs or to a constant."""
    columns = {
        form.format(roi + 1): np.broadcast_to(values, TRACES.shape)[:, roi]
        for roi in range(3)
        for form, values in forms.items()
    }
    return pd.DataFrame({"Time (s)": TIME, **others, **columns})


ZEN = "Channel{0}_R{{0}}_{1}::{2}_R{{0}}_{1}!!R"
PROGRAMS = {
    "ZEN": {
        ZEN.format(1, "Area", "EGFP"): 50,
        ZEN.format(1, "IntensitySum1", "EGFP"): OTHER,
        ZEN.format(1, "IntensityMeanThrs", "EGFP"): OTHER,
        ZEN.format(1, "IntensityMean", "EGFP"): TRACES,
        ZEN.format(1, "IntensityRange", "EGFP"): OTHER,
    },
    "ZEN with two dyes": {
        ZEN.format(1, "IntensityMean", "Cal520"): TRACES,
        ZEN.format(2, "IntensityMean", "Hoechst"): OTHER,
    },
    "ZEN with a ratio": {
        ZEN.format(1, "IntensityMean", "Fura2"): OTHER,
        ZEN.format(3, "Area", "Ratio"): 50,
        ZEN.format(3, "IntensityMean", "Ratio"): TRACES,
    },
    "MetaFluor": {"R{} W1 Area": 50, "R{} W1 Avg": OTHER, "R{} W2 Avg": OTHER, "R{} R1": TRACES},
    "NIS-Elements": {"#{} (340)": OTHER, "#{} (380)": OTHER, "#{} (Ratio 340/380)": TRACES},
    "NIS-Elements with no ratio": {"#{} (my dye)": TRACES, "#{} (Brightfield)": OTHER},
    "measure first": {"340 nm {}": OTHER, "380 nm {}": OTHER, "Ratio {}": TRACES},
    "wavelength last": {"ROI{}_340": OTHER, "ROI{}_380": OTHER, "ROI{}_340/380": TRACES},
    "scripts": {"cell{}_area": 50, "cell{}_mean": TRACES, "cell{}_max": OTHER},
    "channels": {"ROI {} Ch1": TRACES, "ROI {} Ch2": OTHER},
}


@pytest.mark.parametrize("program", PROGRAMS)
def test_each_roi_gives_one_trace_and_the_log_says_which(opened, program):
    others = {"ND.T": np.arange(40) + 1, "X Pos [µm]": 120.5, "Markers": np.nan, "Laser": OTHER[:, 0]}
    table = opened(measured(PROGRAMS[program], **others))
    assert np.array_equal(table.traces, TRACES)
    assert table.frame_rate == 2
    assert "was taken for its trace" in " ".join(table.notes)


def test_the_user_picks_among_channels_where_there_is_no_ratio(opened):
    assert np.array_equal(opened(measured(PROGRAMS["channels"]), channel=1).traces, OTHER)


@pytest.mark.parametrize(
    "forms",
    [
        ("L{}", "R{}"),
        ("fish1_cell{}", "fish2_cell{}"),
        ("plane0 roi{} (mean)", "plane1 roi{} (mean)"),
        ("a{}", "f{}"),
    ],
)
def test_cells_that_only_share_their_numbers_are_all_cells(opened, forms):
    assert opened(measured(dict(zip(forms, (TRACES, OTHER), strict=True)))).traces.shape == (40, 6)


def test_counters_constants_and_empty_columns_among_numbered_cells_are_none(opened):
    table = CELLS.join(CELLS.add_suffix("0")).assign(
        Cycle=np.arange(40), Gain=700, Spare=np.nan, StageX=OTHER[:, 0]
    )
    assert np.array_equal(opened(table).traces, np.hstack([TRACES, TRACES]))


def test_stage_positions_and_backgrounds_are_no_cells_and_equal_names_are(opened):
    table = pd.DataFrame(
        np.hstack([OTHER, TRACES]), columns=["Z [µm]", "Pos X", "Background 1", *["Mean"] * 3]
    )
    assert np.array_equal(opened(table).traces, TRACES)


def test_a_column_of_trials_puts_pauses_between_them(opened):
    table = opened(CELLS.assign(Trial=np.arange(40) // 10))
    assert (table.traces.shape, np.flatnonzero(np.diff(table.ticks) > 5).tolist()) == ((40, 3), [9, 19, 29])


def test_a_long_list_of_regions_above_the_table_is_passed_over(opened):
    regions = "".join(
        f'"Region {n}", "Location = (1, 2)", "Size = (5, 5)", "Area = 25"\n' for n in range(300)
    )
    table = pd.concat([measured(PROGRAMS["MetaFluor"]), measured({"R{}0 R1": OTHER}).iloc[:, 1:]], axis=1)
    text = table.to_csv(index=False)
    assert np.array_equal(opened(regions + text).traces, np.hstack([TRACES, OTHER]))


def test_metafluor_goes_on_after_its_clock_is_reset_and_its_header_written_again(opened):
    table = measured(PROGRAMS["MetaFluor"])
    later = table[10:].assign(**{"Time (s)": TIME[:30]})
    text = f"{table[:10].to_csv(index=False)}0.00,Clock reset to 0.0\n{later.to_csv(index=False)}"
    found = opened(text)
    assert np.array_equal(found.traces, TRACES)
    assert (found.frame_rate, [mark.start for mark in found.marks]) == (2, [10])
    assert np.all(np.diff(found.times) > 0)


def test_a_header_of_two_rows_names_the_roi_and_the_measure(opened):
    values = measured({"{}a": 50, "{}m": TRACES}).to_csv(index=False, header=False)
    header = ",ROI 1,,ROI 2,,ROI 3,\nTime (s),Area,Mean,Area,Mean,Area,Mean\n"
    assert np.array_equal(opened(header + values).traces, TRACES)


@pytest.mark.parametrize("channel", [0, 1])
def test_las_x_channels_stand_side_by_side_or_one_under_another(opened, channel):
    blocks = [
        measured({"ROI.0{} []": one}).rename(columns={"Time (s)": "Axis [s]"}) for one in (TRACES, OTHER)
    ]
    beside = "Channel.001,,,,Channel.002,,,\n" + pd.concat(blocks, axis=1).to_csv(index=False)
    under = "".join(f"Channel.00{n}\n{block.to_csv(index=False)}\n" for n, block in enumerate(blocks, 1))
    for text in (beside, under):
        table = opened(text, encoding="utf-16", channel=channel)
        assert np.array_equal(table.traces, (TRACES, OTHER)[channel])
        assert np.array_equal(table.times, TIME)


def test_a_row_for_each_roi_at_each_time_gives_a_column_for_each(opened):
    rows = {
        "Time [s]": TIME.repeat(3),
        "ROI ID": [4, 5, 9] * 40,
        "340": OTHER.ravel(),
        "Ratio": TRACES.ravel(),
    }
    long = pd.DataFrame(rows).assign(X=[1, 2, 3] * 40, Y=7)
    for table in (long, long.sort_values(["ROI ID", "Time [s]"])):
        found = opened(table)
        assert np.array_equal(found.traces, TRACES)
        assert (found.names, found.frame_rate) == (("roi4", "roi5", "roi9"), 2)
        assert found.positions.tolist() == [[7, 1], [7, 2], [7, 3]]


@pytest.mark.parametrize(
    "columns",
    [{}, {"Ch": [1, 2] * 40, "Frame": np.arange(40).repeat(2)}, {"Label": ["a:c:1/2", "a:c:2/2"] * 40}],
)
def test_rows_that_alternate_between_channels_are_separated(opened, columns):
    rows = np.stack([TRACES, OTHER + 500 * (not columns)], axis=1).reshape(80, 3)
    table = pd.DataFrame(rows, columns=["Mean1", "Mean2", "Mean3"]).assign(**columns)
    assert np.array_equal(opened(table).traces, TRACES)
    assert np.array_equal(opened(table, channel=1).traces, rows[1::2])


@pytest.mark.parametrize("row", ["5.2,KCl", '5.2,"KCl",,', "KCl", ",KCl,,", "KCl,5.2"])
def test_a_row_that_notes_an_event_marks_the_next_frame(opened, row):
    lines = measured({"cell{}": TRACES}).to_csv(index=False).splitlines()
    text = "\n".join([*lines[:12], row, *lines[12:30], "14.3,50 mM wash", *lines[30:]])
    table = opened(text)
    assert np.array_equal(table.traces, TRACES)
    assert [(mark.name, mark.start, mark.stop) for mark in table.marks] == [
        ("KCl", 11, 12),
        ("50 mM wash", 29, 30),
    ]
    assert [mark.start for mark in opened(text, frames=slice(20, None)).marks] == [9]


def test_a_row_of_values_with_a_word_in_it_is_no_mark(opened):
    lines = measured({"cell{}": TRACES}).to_csv(index=False).splitlines()
    with pytest.raises(InputError, match="'lost' in column 'cell2'"):
        opened("\n".join([*lines[:12], "5.5,98.5,lost,", *lines[13:]]))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_text_of_any_usual_encoding_is_read_whatever_its_suffix(opened, encoding):
    table = opened(CELLS.add_prefix("Zelle µä ").to_csv(sep="\t", index=False), "a.xls", encoding)
    assert np.array_equal(table.traces, TRACES)
    assert table.names[0] == "Zelle µä cell1"


def test_positions_take_their_unit_from_the_row_under_the_header(opened, tmp_path):
    (tmp_path / "a.positions.csv").write_text("name,x,y\n,mm,mm\ncell1,1,2\ncell2,3,4\ncell3,5,7\n")
    table = opened(CELLS)
    assert (table.positions.tolist(), table.pixel_size_um) == ([[2, 1], [4, 3], [7, 5]], 1000)


def test_a_binary_workbook_agrees_with_pandas(shared_data):
    path = shared_data / "exports/excel_97.xls"
    expected = pd.read_excel(path, engine="calamine").iloc[:, 1:].to_numpy(np.float32)
    assert np.array_equal(open_recording(path).traces, expected)
