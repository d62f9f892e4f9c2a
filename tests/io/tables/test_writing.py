import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from napari_gsth.io.tables.table import write_table


@given(st.lists(st.tuples(st.integers(-(2**62), 2**62), st.floats()), max_size=8))
def test_a_table_of_numbers_is_written_as_pandas_writes_it(tmp_path_factory, rows):
    frame, path = (
        pd.DataFrame(rows, columns=["label", "size"]),
        tmp_path_factory.getbasetemp() / "numbers.csv",
    )
    write_table(frame, path)
    assert path.read_bytes().decode() == frame.to_csv(index=False, lineterminator="\r\n")
