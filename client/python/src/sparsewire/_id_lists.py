"""Reads the rows or columns that a caller names, in seeds, queries and filters."""

import reprlib
from collections.abc import Collection, Sequence
from typing import Any

from scipy import sparse

from sparsewire import _dtypes
from sparsewire._array import Array, Batch
from sparsewire._dense import numbers_from
from sparsewire._dtypes import Numbers
from sparsewire._error import invalid


def check_plain(field: str, source: Any) -> None:
    if isinstance(source, Array | Batch):
        raise invalid(
            "INVALID_FIELD",
            f"{field} is of type {type(source).__name__}, but must be SciPy's, NumPy's or a Matrix",
        )


def is_one(source: Any) -> bool:
    """Whether it is one collection, rather than a list or a matrix of them."""
    if isinstance(source, list | tuple):
        return not source or not _is_a_collection(source[0])
    return getattr(source, "ndim", 1) < 2


def vector(field: str, source: Any) -> Numbers:
    if isinstance(source, Sequence) and not isinstance(source, list | str | bytes):
        source = list(source)
    numbers = numbers_from(field, source)
    if numbers.ndim != 1:
        raise invalid(
            "INVALID_SHAPE",
            f"{field} has {numbers.ndim} axes, but must be a dict, a set or a vector",
        )
    return numbers


def ids(field: str, source: Any, extent: int, noun: str) -> Numbers:
    """Each is below `extent`. `noun` is what an id stands for."""
    given = vector(field, source)
    if len(given) and given.dtype.kind not in "iu":
        raise invalid(
            "DTYPE_MISMATCH", f"{field} names {reprlib.repr(source)}, but {noun}s are integers"
        )
    if len(outside := given[(given < 0) | (given >= extent)]):
        raise invalid(
            "INDEX_OUT_OF_RANGE",
            f"{field} names {noun} {outside[0]}, but there are {extent} {noun}s",
        )
    return given.astype(_dtypes.I32)


def sparse_rows(field: str, matrix: Any, extent: int, each: str) -> Any:
    """Any SciPy type as CSR, and a vector as one row. `each` is what a row stands for."""
    if matrix.ndim > 2 or matrix.shape[-1] != extent:
        raise invalid(
            "SHAPE_MISMATCH",
            f"{field} has shape {matrix.shape}, but needs a row of {extent} for each {each}",
        )
    return sparse.csr_array(matrix.reshape(1, extent) if matrix.ndim == 1 else matrix)


def _is_a_collection(item: Any) -> bool:
    if hasattr(item, "ndim"):
        return bool(item.ndim)
    return isinstance(item, Collection) and not isinstance(item, str | bytes)
