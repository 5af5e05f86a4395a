"""From an Array that the server made to NumPy's and SciPy's types."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from sparsewire import _dtypes
from sparsewire._array import GROUPED_FORMATS, Array, Batch
from sparsewire._dtypes import Numbers


def unpack(array: Array) -> Any:
    """Shares the memory of `array`, which has no padding. Sparse f16 and bf16 widen to f32."""
    if array.format in GROUPED_FORMATS:
        return array
    if array.format == "dense":
        return numbers_of(array) if array.batch is None else Batch(numbers_of(array))
    if array.dtype in _dtypes.SHORT_FLOATS:
        array = replace(array, values=array.values.astype(_dtypes.F32))
    if array.batch is None:
        return _to_scipy(array)
    return Batch([_to_scipy(_item(array, array.batch, index)) for index in range(array.batch)])


def in_rows(array: Array) -> Array:
    """Gives the flat parts of a 2:4 or 1:2 array the shapes and dtypes that PyTorch's have."""
    if array.format not in GROUPED_FORMATS:
        return array
    rows = array.shape[0]

    def shaped(part: Numbers) -> Numbers:
        return part.reshape(rows, part.size // max(rows, 1))

    if array.layout == "dense":
        return replace(array, values=shaped(array.values))
    word = "u1" if array.layout != "cutlass" else "<i4" if array.dtype == _dtypes.I8 else "<i2"
    meta = np.empty(0, word) if array.meta is None else array.meta.view(word)
    return replace(array, values=shaped(array.values), meta=shaped(meta))


def values_kept_by(plain: Array, dense: Numbers) -> Numbers:
    """Those of a row-major matrix at the positions of a 2:4 or 1:2 array in the plain layout."""
    rows, columns = plain.shape
    width = 4 if plain.format == "2:4" else 2
    groups = -(-columns // width)
    meta = np.asarray(plain.meta).view(np.uint8).reshape(rows, -1)
    codes = np.stack([meta & 15, meta >> 4], axis=-1).reshape(rows, -1)[:, :groups, None]
    positions = codes >> np.array([0, 2]) & 3 if width == 4 else codes >> 3
    padded = np.pad(dense.reshape(rows, columns), [(0, 0), (0, groups * width - columns)])
    return np.take_along_axis(padded.reshape(rows, groups, width), positions, axis=-1).ravel()


def numbers_of(dense: Array) -> Numbers:
    """With a first axis for the items of a batch. From a server, strides mean column-major."""
    items = () if dense.batch is None else (dense.batch,)
    if dense.strides:
        return dense.values.reshape(*items, *dense.shape[::-1]).swapaxes(-1, -2)
    return dense.values.reshape(*items, *dense.shape)


def _item(array: Array, batch: int, index: int) -> Array:
    block_size = math.prod(array.block_shape)
    if array.batch_offsets is None:
        start, end = np.array([index, index + 1]) * (array.values.size // block_size // batch)
    else:
        start, end = array.batch_offsets[index : index + 2]
    return replace(
        array,
        values=array.values[start * block_size : end * block_size],
        offsets=None if array.offsets is None else array.offsets.reshape(batch, -1)[index],
        row_indices=None if array.row_indices is None else array.row_indices[start:end],
        column_indices=None if array.column_indices is None else array.column_indices[start:end],
    )


def _to_scipy(array: Array) -> Any:
    # The server leaves out a part that has no elements.
    none = np.empty(0, _dtypes.I32)
    rows = none if array.row_indices is None else array.row_indices
    columns = none if array.column_indices is None else array.column_indices
    build = getattr(sparse, f"{array.format}_array")
    if array.format == "coo":
        return build((array.values, (rows, columns)), shape=array.shape)
    values = array.values.reshape(-1, *array.block_shape)
    indices = rows if array.format == "csc" else columns
    return build((values, indices, array.offsets), shape=array.shape)
