import csv

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from napari_gsth.errors import InputError
from napari_gsth.io.tables.table import find_column, read_table, write_table

HABITS = {
    "semicolons and decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs and decimal commas": lambda text: text.replace(",", "\t").replace(".", ","),
    "spaces": lambda text: text.replace(",", "   "),
    "numpy's defaults": lambda text: "# " + text.replace(",", " "),
    "padding": lambda text: text.replace(",", " , "),
    "byte-order mark": lambda text: "\ufeff" + text,
    "title": lambda text: "Fish 3, after the drug\n\n" + text,
    "padded title": lambda text: "Fish 3,,,\nRate:,10,,\n,,,\n" + text,
    "Excel's hint": lambda text: "sep=;\n" + text.replace(",", ";"),
    "empty rows": lambda text: "\n" + text.replace("\n", "\n\n,,,\n", 3) + "\n\n",
    "trailing separators": lambda text: text.replace("\n", ",\n"),
    "empty first column": lambda text: "".join(f",{line}\n" for line in text.splitlines()),
    "Windows line ends": lambda text: text.replace("\n", "\r\n"),
    "quotes": lambda text: '"' + text.replace(",", '","').replace("\n", '"\n"')[:-1],
    "numpy's header": lambda text: "# " + text,
    "units": lambda text: text.replace("\n", "\nau,au,au,au\n", 1),
    "total": lambda text: text + "Mean,1,2,3\n",
    "footnote": lambda text: text + "\nExported by the camera\n",
}


def clean(rows):
    table = pd.DataFrame(np.random.default_rng(0).normal(0, 50, (rows, 4)).round(4), columns=list("abcd"))
    table.loc[2, "b"] = np.nan
    return table.assign(a=np.arange(rows))


def read(tmp_path, content, **options):
    (tmp_path / "a.csv").write_bytes(content.encode())
    return read_table(tmp_path / "a.csv", **options)


@pytest.mark.parametrize("rows", [6, 6000])
@pytest.mark.parametrize("habit", HABITS)
def test_a_habit_of_saving_gives_the_clean_table(tmp_path, habit, rows):
    text = clean(rows).to_csv(
        index=False, lineterminator="\n", na_rep="NaN" * (habit in ("spaces", "numpy's defaults"))
    )
    pd.testing.assert_frame_equal(read(tmp_path, HABITS[habit](text)), clean(rows))


def wide(rows=12):
    """So many columns that those in the middle are read as one."""
    table = pd.DataFrame(np.random.default_rng(0).normal(0, 50, (rows, 200)).round(4)).add_prefix("cell")
    table.iloc[0, 24] = table.iloc[5, 100] = table.iloc[-1, 175] = np.nan
    return table.assign(cell0=np.arange(rows))


@pytest.mark.parametrize("habit", [name for name in HABITS if name not in ("units", "total", "padded title")])
def test_a_habit_of_saving_gives_the_clean_wide_table(tmp_path, habit):
    text = wide().to_csv(
        index=False, lineterminator="\n", na_rep="NaN" * (habit in ("spaces", "numpy's defaults"))
    )
    pd.testing.assert_frame_equal(read(tmp_path, HABITS[habit](text)), wide())


@pytest.mark.parametrize("place", [1, 23, 24, 100, 175, 176, 199])
def test_text_keeps_its_place_in_a_wide_table(tmp_path, place):
    table = wide().assign(**{f"cell{place}": pd.Series(['rest, "dark"', "drug"] * 6, dtype=object)})
    pd.testing.assert_frame_equal(read(tmp_path, table.to_csv(index=False)), table)


def test_a_workbook_gives_the_clean_table_of_its_first_filled_sheet(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as workbook:
        pd.DataFrame({"About this file": ["nothing"]}).to_excel(workbook, sheet_name="notes", index=False)
        clean(6).to_excel(workbook, sheet_name="fish 1", index=False, startrow=2, startcol=1)
        clean(9).to_excel(workbook, sheet_name="fish 2", index=False)
    pd.testing.assert_frame_equal(read_table(tmp_path / "a.xlsx"), clean(6))
    pd.testing.assert_frame_equal(read_table(tmp_path / "a.xlsx", sheet="fish 2"), clean(9))


@pytest.mark.parametrize("rows", [6, 6000])
def test_a_table_without_a_header_keeps_its_first_row(tmp_path, rows):
    table = read(tmp_path, clean(rows).to_csv(index=False, header=False))
    assert np.array_equal(table, clean(rows), equal_nan=True)
    assert list(table.columns) == [0, 1, 2, 3]


def test_names_that_look_like_numbers_stay_text(tmp_path):
    table = read(
        tmp_path, " Recording ,Animal ID,group,dose\nfish 1,007,NA,1.50\nfish 2,12,WT,2\n", text=["Dose"]
    )
    assert table.to_numpy().tolist() == [["fish 1", "007", "NA", "1.50"], ["fish 2", "12", "WT", "2"]]
    assert find_column(table, "mouse", "animal_id") == "Animal ID"


def test_units_and_totals_around_named_rows_are_no_rows(tmp_path):
    table = read(tmp_path, "name,x,y\n,px,px\na,1,2\nb,3,4\nc,5,6\nTotal,9,12\n")
    assert table.to_numpy().tolist() == [["a", 1, 2], ["b", 3, 4], ["c", 5, 6]]


def test_a_title_with_a_comma_is_no_header_of_a_sheet_of_text(tmp_path):
    table = read(tmp_path, "Study 4, cohort B\nrecording,group,animal\na,wt,m1\nb,ko,m2\nc,ko,m3\n")
    assert list(table["group"]) == ["wt", "ko", "ko"]


def test_a_sheet_with_few_filled_cells_keeps_its_header_and_rows(tmp_path):
    table = read(
        tmp_path, "recording,group,age,note\nr1,control,unknown\nr2,,5\nr3,drug,6\nr4,drug,7\n", text=True
    )
    assert list(table["recording"]) == ["r1", "r2", "r3", "r4"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b,c\n1,2,3\n4,5,6\n7,8", "2 values on line 4"),
        ("a,b,c\n" + "1,2,3\n" * 9000 + "4,5,6,7\n1,2,3\n", "4 values on line 9002"),
        ('a,b\n"1,234",5\n"2,345",6\n', "'1,234'"),
        ("a,b\n1,5,2,25\n3,5,4,75\n", "names 2 columns"),
        ('a,b,name\n1,2,"x\n3,4,y\n', "row 2 that is never closed"),
        ("a,b\n1;2\n3,4\n5,6\n7,8\n", "1 values on line 2"),
        ("Time (s) a b\n0 1.5 2\n1 2.5 3\n2 0.5 1\n", "names 4 columns"),
        ("\n,,\n", "no table"),
        ("a\0,\0b\0", "not text"),
    ],
    ids=[
        "cut",
        "long row",
        "ambiguous comma",
        "unquoted commas",
        "quote",
        "broken row",
        "spaced names",
        "empty",
        "binary",
    ],
)
def test_a_damaged_or_ambiguous_table_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=rf"a\.csv.*{cause}"):
        read(tmp_path, text)


def test_formulas_stay_text_and_numbers_stay_numbers(tmp_path):
    table = pd.DataFrame(
        {"=name": ["=SUM(1)", "@a", "-b", "plain"], "value": [-1.5, 2, 3, 4], "mixed": [-1, "+c", 1, 2]}
    )
    write_table(table, tmp_path / "a.csv")
    with (tmp_path / "a.csv").open(newline="") as file:
        rows = list(csv.reader(file))
    assert rows[:3] == [["'=name", "value", "mixed"], ["'=SUM(1)", "-1.5", "-1"], ["'@a", "2.0", "'+c"]]
    assert table.iloc[0, 0] == "=SUM(1)"


@given(
    st.lists(
        st.tuples(st.text("=+-@'\" \t\r\n,;#aé\u03011<"), st.floats(allow_nan=False)), min_size=1, max_size=6
    )
)
def test_reading_undoes_writing(tmp_path_factory, rows):
    path = tmp_path_factory.mktemp("table") / "a.csv"
    write_table(pd.DataFrame(rows, columns=["name", "value"]), path)
    assert list(read_table(path, text=["name"]).itertuples(index=False, name=None)) == rows


@pytest.mark.parametrize("missing", ["", "NA", "#N/A"])
def test_a_large_table_with_names_and_late_gaps_is_read_as_pandas_reads_it(tmp_path, missing):
    table = clean(30_000).assign(a=[f'frame, "{n}"' for n in range(30_000)])
    table.loc[2, "b"], table.loc[29_990:, ["c", "d"]] = 0, np.nan
    found = read(tmp_path, table.to_csv(index=False, na_rep=missing))
    pd.testing.assert_frame_equal(found, pd.read_csv(tmp_path / "a.csv"), check_dtype=False)


@given(
    st.one_of(st.text("01.e-+ ;", max_size=5), st.sampled_from(["True", "NA", "nUll", "inf", "1d5", "0x1"]))
)
def test_an_odd_value_is_read_alike_in_a_small_and_a_large_table(tmp_path_factory, odd):
    folder = tmp_path_factory.mktemp("table")
    small, large = (read(folder, "a,b\n" + "0.5,1.5\n" * rows + f"0.5,{odd}\n") for rows in (5, 10_000))
    pd.testing.assert_series_equal(large["b"].iloc[-1:], small["b"].iloc[-1:], check_index=False)


@pytest.mark.parametrize("units", ["ms,cm/s", "s,rad", "[s],(a.u.)", "-,-"])
def test_a_row_of_units_is_never_the_header(tmp_path, units):
    assert list(read(tmp_path, f"time,value\n{units}\n0,1.5\n1,2.5\n2,0.5\n").columns) == ["time", "value"]


def test_the_places_of_rows_are_known_where_some_were_empty(tmp_path):
    assert read(tmp_path, 'heading\n1.5\n""\n2.5\n0.5\n\n').attrs["is_read"] == bytes([1, 0, 1, 1, 0])


@given(st.text("aµé\u2212Δ°±表", min_size=1, max_size=4), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_unicode_is_never_taken_for_a_code_page(tmp_path_factory, name, encoding):
    path = tmp_path_factory.mktemp("table") / "a.csv"
    path.write_text(f"time,{name}\n0,\u221212.5\n1,\u22123\n2,4\n", encoding)
    assert read_table(path)[name].tolist() == [-12.5, -3, 4]


def test_names_in_another_code_page_leave_the_numbers_readable(tmp_path):
    (tmp_path / "a.csv").write_text("時間、秒,細胞\n0,1.5\n1,2.5\n2,4\n", "cp932")
    assert read_table(tmp_path / "a.csv").iloc[:, 1].tolist() == [1.5, 2.5, 4]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize("place", [2**16 - 1, 3 * 2**16 - 1, 3 * 2**16 + 9])
def test_a_late_accent_is_read_in_any_encoding(tmp_path, encoding, place):
    before = "name,x\n" + "cell,1\n" * (place // 7 - 2)
    (tmp_path / "a.csv").write_bytes(f"{before.ljust(place, 'c')}é,2\n".encode(encoding))
    assert read_table(tmp_path / "a.csv")["name"].iloc[-1].endswith("cé")
