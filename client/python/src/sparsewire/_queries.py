"""The forms of TopK's queries, each of which becomes rows of a dtype that the matrix takes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from sparsewire import _dtypes, _id_lists, _label_lists, _rows
from sparsewire._array import Array
from sparsewire._dense import Dense
from sparsewire._dtypes import Dtype, Numbers
from sparsewire._error import invalid
from sparsewire._label_lists import Axis
from sparsewire._packing import pack


def pack_queries(queries: Any, axis: Axis, matrix: Dtype) -> Array | Dense:
    """CSR, unless they were dense. `axis` is the rows of op(A), and `matrix` is its dtype."""
    _id_lists.check_plain("queries", queries)
    axis.check_has_no_index("queries", queries)
    if _may_name_rows(queries) and axis.is_named_by_label("queries", queries):
        lists = _label_lists.lists_in("queries", queries)
        return _label_lists.weighted_rows(lists, _dtype_of_weights(matrix))
    rows = axis.extent
    if sparse.issparse(queries):
        csr = _id_lists.sparse_rows("queries", queries, rows, "query")
        return pack("queries", csr, _dtypes.for_x(csr.dtype, matrix))
    if isinstance(queries, Mapping):
        return _stacked([_query_of("queries", queries, rows, matrix)], rows, matrix)
    if isinstance(queries, list | tuple) and (not queries or isinstance(queries[0], Mapping)):
        read = [_query_of(f"queries[{i}]", each, rows, matrix) for i, each in enumerate(queries)]
        return _stacked(read, rows, matrix)
    dense = Dense.of("queries", queries)
    if axis.by_label and dense.dtype.kind in "iu":
        raise invalid(
            "DTYPE_MISMATCH",
            "queries is a matrix of integers, which with by_label may be labels or weights. "
            "Give .tolist() for labels, or floats for weights",
        )
    if dense.shape[-1] != rows:
        raise invalid(
            "SHAPE_MISMATCH",
            f"queries has shape {dense.shape}, but needs a row of {rows} for each query. "
            "To name rows, give a dict of rows and weights",
        )
    return dense.cast("queries", _dtypes.for_x(dense.dtype, matrix))


def _may_name_rows(queries: Any) -> bool:
    """An empty list is no queries, and a matrix of numbers has their weights."""
    if isinstance(queries, list | tuple):
        return bool(queries)
    if sparse.issparse(queries):
        return False
    return _id_lists.is_one(queries) or np.asarray(queries).dtype.kind in "OTU"


def _query_of(field: str, query: Any, rows: int, matrix: Dtype) -> tuple[Numbers, Numbers]:
    """The rows that it names, and their weights."""
    if not isinstance(query, Mapping):
        raise invalid(
            "INVALID_FIELD", f"{field} is of type {type(query).__name__}, but queries[0] is a dict"
        )
    field_of_weights = f"{field}.values()"
    weights = _id_lists.vector(field_of_weights, list(query.values()))
    weights = _dtypes.cast(field_of_weights, weights, _dtype_of_weights(matrix))
    return _id_lists.ids(field, list(query), rows, "row"), weights


def _stacked(queries: Sequence[tuple[Numbers, Numbers]], rows: int, matrix: Dtype) -> Array:
    none = np.empty(0, _dtype_of_weights(matrix))
    weights = np.concatenate([none, *(weights for _, weights in queries)])
    return _rows.stack([ids for ids, _ in queries], weights, rows)


def _dtype_of_weights(matrix: Dtype) -> Dtype:
    """A dict has no dtype of its own, so it gets the widest that the matrix takes."""
    return _dtypes.for_x(_dtypes.F32, matrix)
