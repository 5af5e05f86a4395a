"""The forms of TopK's `exclude` and `allow`, each of which becomes sparse rows."""

from collections.abc import Mapping, Set
from typing import Any

import numpy as np
from scipy import sparse

from sparsewire import _dtypes, _id_lists, _label_lists, _rows
from sparsewire._array import Array
from sparsewire._dense import numbers_from
from sparsewire._dtypes import Numbers
from sparsewire._error import invalid
from sparsewire._label_lists import Axis
from sparsewire._packing import pack


def pack_exclude(exclude: Any, axis: Axis) -> Array:
    """A row for each query, or one for all."""
    _id_lists.check_plain("exclude", exclude)
    axis.check_has_no_index("exclude", exclude)
    if axis.is_named_by_label("exclude", exclude):
        return _label_lists.marked_rows(_label_lists.lists_in("exclude", exclude))
    columns = axis.extent
    if sparse.issparse(exclude):
        csr = _id_lists.sparse_rows("exclude", exclude, columns, "query")
        marks, indices = _rows.marks(csr.nnz), csr.indices[: csr.nnz]
        rows = Array("csr", csr.shape, marks, offsets=csr.indptr, column_indices=indices)
        return pack("exclude", rows)
    if _id_lists.is_one(exclude):
        return _stacked([_ids_of("exclude", exclude, columns)], columns)
    lists = exclude if isinstance(exclude, list | tuple) else numbers_from("exclude", exclude)
    read = [_ids_of(f"exclude[{i}]", each, columns) for i, each in enumerate(lists)]
    return _stacked(read, columns)


def pack_allow(allow: Any, axis: Axis) -> Array:
    """One row, which is empty if nothing is allowed."""
    _id_lists.check_plain("allow", allow)
    axis.check_has_no_index("allow", allow)
    if axis.is_named_by_label("allow", allow):
        return _label_lists.marked_rows({"allow": allow})
    return _stacked([_ids_of("allow", allow, axis.extent)], axis.extent)


def _ids_of(field: str, source: Any, columns: int) -> Numbers:
    if sparse.issparse(source):
        row = _id_lists.sparse_rows(field, source, columns, "list of ids")
        if row.shape[0] != 1:
            raise invalid("SHAPE_MISMATCH", f"{field} has {row.shape[0]} rows, but is one list")
        return np.asarray(row.indices[: row.nnz])
    if isinstance(source, Mapping | Set):
        return _id_lists.ids(field, list(source), columns, "column")
    given = _id_lists.vector(field, source)
    if given.dtype.kind != "b":
        if given.dtype.kind in "iu" and len(given) == columns > 2 and np.isin(given, (0, 1)).all():
            raise invalid(
                "INVALID_FIELD",
                f"{field} has a 0 or a 1 for each column, but numbers are read as ids: "
                "give a mask as .astype(bool)",
            )
        return _id_lists.ids(field, given, columns, "column")
    if len(given) != columns:
        raise invalid(
            "SHAPE_MISMATCH", f"{field} is a mask of {len(given)}, but there are {columns} columns"
        )
    return np.flatnonzero(given).astype(_dtypes.I32)


def _stacked(lists: list[Numbers], columns: int) -> Array:
    return _rows.stack(lists, _rows.marks(sum(map(len, lists))), columns)
