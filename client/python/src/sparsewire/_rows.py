"""CSR arrays, built and cut by rows without SciPy, which has no f16 or bf16."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sparsewire import _dtypes
from sparsewire._array import Array
from sparsewire._dtypes import Numbers


def stack(rows: Sequence[Numbers], values: Numbers, columns: int) -> Array:
    """`rows` are the column indices of each row, and `values` those of all of them."""
    offsets = np.cumsum([0, *map(len, rows)], dtype=_dtypes.I64)
    indices = np.concatenate([np.empty(0, _dtypes.I32), *rows])
    return Array("csr", (len(rows), columns), values, offsets, None, indices)


def cut(csr: Array, start: int, stop: int) -> Array:
    """Shares the entries of `csr`."""
    assert csr.offsets is not None
    offsets = csr.offsets[start : stop + 1]
    entries = slice(offsets[0], offsets[-1])
    return replace(
        csr,
        shape=(stop - start, csr.shape[1]),
        values=csr.values[entries],
        offsets=offsets - offsets[0],
        column_indices=indices_of(csr)[entries],
    )


def indices_of(csr: Array) -> Numbers:
    """The server leaves out a part that has no elements."""
    return np.empty(0, _dtypes.I32) if csr.column_indices is None else csr.column_indices
