"""Read the dictionaries that suite2p and Cellpose pickle into .npy files, without running their code.

Nothing that a file names is imported or called, not even numpy: arrays are rebuilt here from their bytes.
"""

import pickle
from pathlib import Path
from typing import Any

import numpy as np

from .npy import read_header


class _Ignored:
    """Stands in for any other object, such as a date or a path."""

    def __init__(self, *_: Any) -> None: ...

    def __setstate__(self, state: Any) -> None: ...

    def __setitem__(self, key: Any, value: Any) -> None: ...


class _Dtype:
    def __init__(self, code: str, *_: Any) -> None:
        self.dtype = np.dtype(code)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.dtype = self.dtype.newbyteorder(state[1])


class _Array:
    value: Any = None

    def __init__(self, *_: Any) -> None: ...

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        _, shape, stored, fortran_order, data = state
        self.value = (
            data if isinstance(data, list) else _numbers(data, stored, shape, "F" if fortran_order else "C")
        )


def _numbers(data: bytes, stored: _Dtype, shape: Any = (), order: Any = "C", *_: Any) -> Any:
    return (
        np.frombuffer(data, stored.dtype).reshape(shape, order=order)[()]
        if stored.dtype.kind in "buif"
        else None
    )


_STAND_INS = {
    "dtype": _Dtype,
    "_reconstruct": _Array,
    "_frombuffer": _numbers,
    "scalar": lambda stored, data: _numbers(data, stored),
    "encode": lambda text, _: text.encode("latin1"),  # how protocol 2 writes bytes
}


class _Unpickler(pickle._Unpickler):
    """The one written in Python: the compiled one claims gigabytes when an index in the file is damaged."""

    def find_class(self, module: str, name: str) -> Any:
        return _STAND_INS.get(name, _Ignored)


def read_records(path: Path) -> list[dict[str, Any]]:
    """The dictionaries in a pickled array, with their numbers and arrays of numbers."""
    with path.open("rb") as file:
        read_header(file)
        array = _Unpickler(file).load()
    records = array.value if isinstance(array, _Array) else None
    if not isinstance(records, list) or not all(isinstance(record, dict) for record in records):
        raise ValueError("it holds no records of plain data")
    return [
        {key: value.value if isinstance(value, _Array) else value for key, value in record.items()}
        for record in records
    ]
