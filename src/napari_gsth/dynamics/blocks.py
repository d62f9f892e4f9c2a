"""Sparse matrices applied to a block of frames: a C-ordered float32 array of cells x BLOCK.

The kernels hold a cell's row as one LLVM vector, which stays in registers.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model
from scipy import sparse

from ..compiled import entry

BLOCK = 64


def new_blocks(count: int, rows: int) -> np.ndarray:
    """Empty blocks whose rows begin on lines of the processor's cache, which makes them a third quicker."""
    room = np.empty((count * rows + 1) * BLOCK, np.float32)
    return room[-room.ctypes.data % 64 // room.itemsize :][: count * rows * BLOCK].reshape(count, rows, BLOCK)


def multiply(matrix: sparse.csr_array, block: np.ndarray, times: int = 1) -> np.ndarray:
    """A power of a float32 matrix, applied to a block. For the first, the matrix need not be square."""
    products = new_blocks(min(times, 2), matrix.shape[0])
    for done in range(times):
        _product(*_entries(matrix), block.ravel(), products[done % 2].ravel())
        block = products[done % 2]
    return block


def filter_moduli(
    matrix: sparse.csr_array, bandwidth: int, terms: np.ndarray, work: np.ndarray, out: np.ndarray
) -> None:
    """Fill `out` with the moduli of polynomials of a matrix, applied to the first of two blocks of `work`.

    `terms` holds a row of Chebyshev coefficients for each block of `out`, and a multiple of three columns.
    A row ends at the first zero that opens a three.
    No entry lies further than `bandwidth` from the diagonal. `work` is overwritten.
    """
    _filter(*_entries(matrix), bandwidth, terms, work.ravel(), out.ravel())


def _entries(matrix: sparse.csr_array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Indices are unsigned, as the check for a negative one would keep the loops from being vectorised."""
    rows, columns = (
        index.astype(np.int32, copy=False).view(np.uint32) for index in (matrix.indptr, matrix.indices)
    )
    return rows, columns, matrix.data


class _Row(types.Type):
    """BLOCK float32."""


_ROW, _VECTOR = _Row("row of a block"), ir.VectorType(ir.FloatType(), BLOCK)
register_model(_Row)(lambda manager, row: models.PrimitiveModel(manager, row, _VECTOR))
_on_rows: Any = intrinsic  # whose functions are called without their first parameter


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    values = context.make_array(signature.args[0])(context, builder, arguments[0])
    start = builder.gep(values.data, [builder.mul(arguments[1], arguments[1].type(BLOCK))])
    return builder.bitcast(start, _VECTOR.as_pointer())


@_on_rows
def _load(_: Any, values: Any, row: Any) -> Any:
    def code(context: Any, builder: Any, *call: Any) -> Any:
        return builder.load(_address(context, builder, *call), align=4)

    return _ROW(values, types.int64), code


@_on_rows
def _store(_: Any, values: Any, row: Any, new: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return types.void(values, types.int64, _ROW), code


@_on_rows
def _zeros(_: Any) -> Any:
    return _ROW(), lambda *_: _VECTOR(None)


@_on_rows
def _plus(_: Any, total: Any, weight: Any, row: Any) -> Any:
    """total + weight * row."""

    def code(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        first = builder.insert_element(_VECTOR(None), arguments[1], ir.IntType(32)(0))
        weights = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), BLOCK)([0] * BLOCK))
        return builder.fadd(arguments[0], builder.fmul(weights, arguments[2], flags=["fast"]), flags=["fast"])

    return _ROW(_ROW, types.float32, _ROW), code


@_on_rows
def _modulus(_: Any, row: Any) -> Any:
    def code(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        fabs = builder.module.declare_intrinsic(
            f"llvm.fabs.v{BLOCK}f32", fnty=ir.FunctionType(_VECTOR, [_VECTOR])
        )
        return builder.call(fabs, arguments)

    return _ROW(_ROW), code


@entry
def _product(
    rows: np.ndarray, columns: np.ndarray, weights: np.ndarray, block: np.ndarray, out: np.ndarray
) -> None:
    for cell in range(len(rows) - 1):
        total = _zeros()
        for at in range(rows[cell], rows[cell + 1]):
            total = _plus(total, weights[at], _load(block, columns[at]))
        _store(out, cell, total)


@entry
def _filter(
    rows: np.ndarray,
    columns: np.ndarray,
    weights: np.ndarray,
    bandwidth: int,
    terms: np.ndarray,
    work: np.ndarray,
    out: np.ndarray,
) -> None:
    """T_k = 2 M T_(k-1) - T_(k-2). Each order runs a bandwidth behind the last, to stay in the cache."""
    cells, degree = len(rows) - 1, terms.shape[1] - 1
    for front in range(0, cells + degree * bandwidth, bandwidth):
        for k in range(1, degree + 1):
            last, before, start = (k - 1) % 2 * cells, k % 2 * cells, front - (k - 1) * bandwidth
            for cell in range(max(start, 0), min(start + bandwidth, cells)):
                new, old = _zeros(), _load(work, before + cell)
                for at in range(rows[cell], rows[cell + 1]):
                    new = _plus(new, weights[at], _load(work, last + columns[at]))
                if k > 1:
                    new = _plus(_plus(new, 1, new), -1, old)
                _store(work, before + cell, new)
                for j in range(len(terms) if k % 3 == 2 else 0):  # the three orders at hand are added at once
                    if terms[j, k - 2] == 0:
                        continue
                    total = _load(out, j * cells + cell) if k > 2 else _zeros()
                    total = _plus(_plus(total, terms[j, k - 2], old), terms[j, k], new)
                    total = _plus(total, terms[j, k - 1], _load(work, last + cell))
                    ends = k == degree or terms[j, k + 1] == 0
                    _store(out, j * cells + cell, _modulus(total) if ends else total)
