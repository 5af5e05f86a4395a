"""The two kinds of array that NumPy and SciPy have no type for."""

from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from sparsewire._dtypes import Numbers
from sparsewire._labels import LabelKind, Labels, pack_labels

Format: TypeAlias = Literal["dense", "coo", "csr", "csc", "bsr", "2:4", "1:2"]
Layout: TypeAlias = Literal["plain", "cutlass", "bitmask", "dense"]

GROUPED_FORMATS = ("2:4", "1:2")
INDEX_PARTS = ("offsets", "row_indices", "column_indices", "batch_offsets")
LABEL_FIELDS = ("row_labels", "column_labels")


@dataclass(frozen=True, eq=False)
class Array:
    """An array part by part, as it travels. Its fields are those of the message of that name.

    It holds what SciPy cannot: padding, 2:4, and sparse f16 and bf16. Every call takes one wherever
    it takes a matrix, and leaves its dtype as it is.

    The `values` and `meta` of a 2:4 or 1:2 array from the server have a row for each of its rows.
    `meta` is uint8, or in the cutlass layout PyTorch's int16 or int32.

    Its labels are Labels if it comes from the server, and may be given as anything that put takes.

    `filter_size` alone does not travel. It is R and S, if this is the matrix of a filter.
    """

    format: Format
    shape: tuple[int, ...]
    values: Numbers
    _: KW_ONLY
    offsets: Numbers | None = None
    row_indices: Numbers | None = None
    column_indices: Numbers | None = None
    block_shape: tuple[int, ...] = ()
    strides: tuple[int, ...] = ()
    entries: tuple[int, ...] = ()
    padded: bool = False
    batch: int | None = None
    batch_stride: int | None = None
    batch_offsets: Numbers | None = None
    layout: Layout = "plain"
    meta: Numbers | None = None
    filter_size: tuple[int, int] | None = None
    row_labels: Any = None
    column_labels: Any = None

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.values.dtype

    @property
    def _parts(self) -> dict[str, Numbers]:
        """The indices that it has and the values, by field, in the order that a server hashes."""
        fields = (*INDEX_PARTS, "meta", "values")
        return {field: part for field in fields if (part := getattr(self, field)) is not None}

    @property
    def _labels(self) -> dict[str, Labels]:
        """Those that it has, by field."""
        given = {field: getattr(self, field) for field in LABEL_FIELDS}
        return {
            field: pack_labels(field, each) for field, each in given.items() if each is not None
        }

    @property
    def _label_kinds(self) -> tuple[LabelKind | None, LabelKind | None]:
        """Of the rows, and of the columns."""
        kinds = {field: labels._kind for field, labels in self._labels.items()}
        return kinds.get("row_labels"), kinds.get("column_labels")

    @property
    def _nbytes(self) -> int:
        holders: list[Array | Labels] = [self, *self._labels.values()]
        return sum(part.nbytes for each in holders for part in each._parts.values())


@dataclass(frozen=True, eq=False)
class Batch:
    """Says that `items` are so many arrays of one shape. A batch is never inferred from rank.

    `items` is a NumPy array whose first axis counts them, or a sequence of arrays. Sparse ones may
    differ in their number of entries. An item that is broadcast, or that is the same object
    throughout, travels once.
    """

    items: Numbers | Sequence[Any]

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, index: int) -> Any:
        return self.items[index]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.items)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Numbers:
        return np.array(self.items, dtype) if copy else np.asarray(self.items, dtype)
