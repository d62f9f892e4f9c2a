"""Tables of cell positions."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from ...errors import InputError
from ..refusals import some
from ..units import micrometres
from .spelling import is_number, plain_name
from .table import find_column, numbers_in, read_table_or_array, words_under

_PLACE = r"(?:pos|position|coord|coordinate|centroid|center|centre|location|loc|cell|roi)"
_COORDINATE = re.compile(rf"(?:{_PLACE}_?)*([xyz])(?:_?{_PLACE})*(?:_?(px|pixels?|[uµμnm]m|microns?))?")
_OTHER_NAMES = {"row": "y", "col": "x", "column": "x", "xm": "x", "ym": "y", "plane": "z"}


@dataclass(frozen=True, eq=False)
class Positions:
    """`points` is cells x (z,) y, x. `unit_um` is the length of their unit, where the header states one."""

    points: np.ndarray
    names: tuple[str, ...] | None = None
    unit_um: float | None = None
    notes: tuple[str, ...] = ()

    def in_order_of(self, names: Sequence[str], source: Path) -> np.ndarray:
        """The points matched to the traces by name where both name the same cells, and otherwise by order."""
        rows = {name: row for row, name in enumerate(self.names or ())}
        for key in (plain_name, _number_in):  # 'Cell A' is 'cell_a', and 'cell07' is '7'
            loose = {key(name): row for name, row in rows.items()}
            if len(loose) == len(self.points) and sorted(map(key, names)) == sorted(loose):
                return self.points[[loose[key(name)] for name in names]]
        if len(rows) < len(self.points) or not any(name in rows for name in names):
            return self.points
        unplaced = [name for name in names if name not in rows]
        # Bare numbers may count from 0 in one file and from 1 in the other, so they must agree in full.
        if all(map(is_number, names)) and (unplaced or len(names) < len(rows)):
            return self.points
        if unplaced:
            raise InputError(
                f"{source} has cells that the positions do not name: {some(unplaced)}. "
                "Give each cell a position under the same name."
            )
        return self.points[[rows[name] for name in names]]


def _number_in(name: str) -> str:
    return " ".join(str(int(digits)) for digits in re.findall(r"\d+", name))


def positions_beside(path: Path) -> Path:
    """Where a recording's positions lie if the user names no file."""
    return path.parent / f"{path.stem}.positions.csv"


def read_positions(path: Path) -> Positions:
    """Read a table with one row a cell and the columns x, y or x, y, z."""
    return positions_in(read_table_or_array(path), path)


def names_coordinates(table: pd.DataFrame) -> bool:
    return {"x", "y"} <= set(_coordinate_columns(table)[0])


def positions_in(table: pd.DataFrame, path: Path) -> Positions:
    """The positions in a table that `read_table` gave."""
    columns, units = _coordinate_columns(table)
    notes = []
    if not names_coordinates(table):
        unnamed = [column for column in table if str(column).isdecimal() and table[column].dtype.kind in "if"]
        counter = (
            len(unnamed) > 2 and np.all(np.diff(table[unnamed[0]]) == 1) and table[unnamed[0]][0] in (0, 1)
        )
        if len(unnamed) not in (2, 3) or (counter and len(table) > 3):
            raise InputError(
                f"{path} has the columns {some(table.columns)}, but positions need x and y. "
                "Give it the header x,y or x,y,z, and one row a cell."
            )
        columns = dict(zip("xyz", unnamed, strict=False))
        notes.append(f"{path.name} does not name its columns. They were taken for {', '.join(columns)}.")
    if len(units) > 1:
        raise InputError(f"{path} gives x, y and z in different units. Convert them to one unit.")
    points = np.column_stack([numbers_in(table, columns[axis], path) for axis in "zyx" if axis in columns])
    named = find_column(table, "name", "cell", "cell name", "cell id", "roi", "id", "label", "neuron", "")
    named = named if named is not None else next((c for c in table if table[c].dtype.kind not in "if"), None)
    names = None if named is None else tuple(map(str, table[named]))
    return Positions(points, names, next(iter(units), None), tuple(notes))


def _coordinate_columns(table: pd.DataFrame) -> tuple[dict[str, object], set[float | None]]:
    columns: dict[str, object] = {}
    units, under = set(), words_under(table)
    for column in table:
        match = _COORDINATE.fullmatch(plain_name(column))
        if match and match[1] not in columns:
            columns[match[1]] = column
            units.add(micrometres(1, match[2] or under.get(column, [None])[0]))
    for prefix in ("centroid", "axis"):  # scikit-image and napari number their axes in array order
        found = [
            column for axis in range(3) if (column := find_column(table, f"{prefix} {axis}")) is not None
        ]
        columns = columns or dict(zip("xyz", reversed(found), strict=False))
    if not columns:
        columns = {_OTHER_NAMES[name]: c for c in table if (name := plain_name(c)) in _OTHER_NAMES}
    return columns, units
