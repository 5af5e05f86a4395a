"""From whatever the caller holds to an Array that is fit for the wire."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from sparsewire import _dtypes, _settings
from sparsewire._array import INDEX_PARTS, LABEL_FIELDS, Array, Batch
from sparsewire._dense import Dense, is_one_item_throughout, numbers_from
from sparsewire._dtypes import Dtype, Numbers
from sparsewire._error import invalid
from sparsewire._labels import Labels, pack_labels


def pack(field: str, source: Any, dtype: Dtype | None = None) -> Array:
    """Shares the memory of `source` where it can. The server checks the structure."""
    if isinstance(source, Array):
        array = _as_written(field, source)
        return _for_the_wire(field, array, dtype or _dtypes.parse(array.dtype))
    if sparse.issparse(source):
        return _for_the_wire(field, _parts_of(field, source), dtype)
    if isinstance(source, Batch) and _holds_sparse(source.items):
        return _for_the_wire(field, _parts_of_batch(field, source.items), dtype)
    dense = Dense.of(field, source)
    return dense.cast(field, dtype or _dtypes.loaded_as(dense.dtype)).pack()


def pack_matrix_or_filter(field: str, source: Any, dtype: Dtype | None = None) -> Array:
    """As pack, but an array with four axes is a filter [K, R, S, C], and gives [K, R S C]."""
    if isinstance(source, Array | Batch):
        return pack(field, source, dtype)
    array: Any = source if sparse.issparse(source) else numbers_from(field, source)
    if array.ndim != 4:
        return pack(field, array, dtype)
    filters, height, width, _ = array.shape
    matrix = array.reshape(filters, math.prod(array.shape[1:]))
    return replace(pack(field, matrix, dtype), filter_size=(height, width))


def with_labels(array: Array, rows: Any, columns: Any, both: Any) -> Array:
    """Gives it those that are not None, in place of its own."""
    given = {"row_labels": ("row_labels", rows), "column_labels": ("column_labels", columns)}
    if both is not None:
        if rows is not None or columns is not None:
            raise invalid("INVALID_FIELD", "labels excludes row_labels and column_labels")
        if len(set(array.shape)) > 1:
            raise invalid(
                "SHAPE_MISMATCH",
                f"labels is for a square matrix or a vector, but the shape is {array.shape}: "
                "give row_labels and column_labels",
            )
        axes = LABEL_FIELDS[: len(array.shape)]
        given = dict.fromkeys(axes, ("labels", pack_labels("labels", both)))
    packed: dict[str, Any] = {
        key: _labels_along(field, source, array.shape, LABEL_FIELDS.index(key))
        for key, (field, source) in given.items()
        if source is not None
    }
    return replace(array, **packed)


def _labels_along(field: str, source: Any, shape: tuple[int, ...], axis: int) -> Labels:
    if axis >= len(shape):
        raise invalid("SHAPE_MISMATCH", f"{field} is set, but a vector has only row_labels")
    labels = pack_labels(field, source)
    if len(labels) != shape[axis]:
        raise invalid(
            "SHAPE_MISMATCH",
            f"{field} has {len(labels)} labels, but a shape of {shape} needs {shape[axis]}",
        )
    return labels


def _as_written(field: str, array: Array) -> Array:
    """Reads the fields of one that the caller may have built."""
    fields: dict[str, Any] = {
        key: numbers_from(f"{field}.{key}", part) for key, part in array._parts.items()
    }
    for key in ("shape", "block_shape", "strides", "entries"):
        fields[key] = _settings.extents(f"{field}.{key}", getattr(array, key))
    return replace(array, **_settings.read(vars(array), Array.__annotations__) | fields)


def _holds_sparse(items: Any) -> bool:
    return isinstance(items, Sequence) and any(map(sparse.issparse, items))


def _parts_of(field: str, matrix: Any) -> Array:
    if matrix.ndim != 2:
        way = "a batch goes in sparsewire.Batch"
        if matrix.ndim == 1:
            way = "give a vector as .toarray(), or a row as .reshape(1, -1)"
        raise invalid(
            "INVALID_SHAPE",
            f"{field} has shape {matrix.shape}, but a sparse array needs 2 axes; {way}",
        )
    shape = matrix.shape
    match matrix.format:
        case "coo":
            return Array(
                "coo", shape, matrix.data, row_indices=matrix.row, column_indices=matrix.col
            )
        case "csr" | "csc" | "bsr":
            # SciPy allows spare room past the last offset.
            values, indices = (part[: matrix.indptr[-1]] for part in (matrix.data, matrix.indices))
            array = Array(matrix.format, shape, values, offsets=matrix.indptr)
            if matrix.format == "csc":
                return replace(array, row_indices=indices)
            if matrix.format == "csr":
                return replace(array, column_indices=indices)
            return replace(array, column_indices=indices, block_shape=matrix.blocksize)
        case _:
            return _parts_of(field, matrix.tocsr())


def _parts_of_batch(field: str, matrices: Any) -> Array:
    if is_one_item_throughout(matrices):
        return replace(_parts_of(field, matrices[0]), batch=len(matrices), batch_stride=0)
    if not all(map(sparse.issparse, matrices)):
        raise invalid("INVALID_FIELD", f"{field} has both sparse and dense items")
    items = [_parts_of(field, matrix) for matrix in matrices]
    for position, item in enumerate(items):
        if item.shape != items[0].shape:
            raise invalid(
                "INVALID_SHAPE",
                f"{field}[{position}] has shape {item.shape}, but {field}[0] has {items[0].shape}",
            )
    if len({(item.format, item.block_shape) for item in items}) > 1:
        items = [_parts_of(field, matrix.tocsr()) for matrix in matrices]
    return _joined(items)


def _joined(items: Sequence[Array]) -> Array:
    parts: dict[str, Any] = {
        field: np.concatenate([getattr(item, field) for item in items]) for field in items[0]._parts
    }
    ends = np.cumsum([0, *(len(item.values) for item in items)])
    return replace(items[0], **parts, batch=len(items), batch_offsets=ends)


def _for_the_wire(field: str, array: Array, dtype: Dtype | None) -> Array:
    values = np.ravel(array.values)
    values = _dtypes.cast(f"{field}.values", values, dtype or _dtypes.loaded_as(values.dtype))
    indices: dict[str, Any] = {
        name: _indices(f"{field}.{name}", np.ravel(part))
        for name, part in array._parts.items()
        if name in INDEX_PARTS
    }
    meta = None if array.meta is None else _bytes_of(f"{field}.meta", array.meta)
    array = replace(array, values=np.ascontiguousarray(values), meta=meta, **indices)
    return with_labels(array, array.row_labels, array.column_labels, None)


def _bytes_of(field: str, words: Numbers) -> Numbers:
    if words.dtype.kind not in "iu" or words.itemsize > 4:
        raise invalid(
            "DTYPE_MISMATCH", f"{field} is {words.dtype}, but must be uint8, int16 or int32"
        )
    return np.ravel(words.astype(words.dtype.newbyteorder("<"), copy=False)).view(_dtypes.I8)


def _indices(field: str, indices: Numbers) -> Numbers:
    return indices if indices.dtype == _dtypes.I32 else _dtypes.cast(field, indices, _dtypes.I64)
