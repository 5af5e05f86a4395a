"""CSR arrays, built and cut by rows without SciPy, which has no f16 or bf16."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from sparsewire import _dtypes
from sparsewire._array import Array
from sparsewire._dtypes import Numbers


def stack(rows: Sequence[Numbers], values: Numbers, columns: int) -> Array:
    """`rows` are the column indices of each row, and `values` those of all of them."""
    offsets = np.cumsum([0, *map(len, rows)], dtype=_dtypes.I64)
    indices = np.concatenate([np.empty(0, _dtypes.I32), *rows])
    return Array("csr", (len(rows), columns), values, offsets=offsets, column_indices=indices)


def cut(csr: Array, start: int, stop: int) -> Array:
    """Shares the values of `csr`. Of labelled columns, it keeps only those that the rows use."""
    assert csr.offsets is not None
    offsets = csr.offsets[start : stop + 1]
    entries = slice(offsets[0], offsets[-1])
    indices, labels, columns = indices_of(csr)[entries], csr.column_labels, csr.shape[1]
    if labels is not None:
        used, places = np.unique(indices, return_inverse=True)
        indices, labels, columns = places.astype(_dtypes.I32), labels._take(used), len(used)
    return replace(
        csr,
        shape=(stop - start, columns),
        values=csr.values[entries],
        offsets=offsets - offsets[0],
        column_indices=indices,
        row_labels=None,
        column_labels=labels,
    )


def split(entries: Numbers, offsets: Numbers) -> list[Numbers]:
    """A view for each row."""
    return [entries[start:stop] for start, stop in pairwise(offsets.tolist())]


def marks(count: int) -> Numbers:
    """The values of a filter, in which only positions count. Zeros cannot overflow their byte when
    a repeated id adds them up."""
    return np.zeros(count, _dtypes.I8)


def indices_of(csr: Array) -> Numbers:
    """The server leaves out a part that has no elements."""
    return np.empty(0, _dtypes.I32) if csr.column_indices is None else csr.column_indices
