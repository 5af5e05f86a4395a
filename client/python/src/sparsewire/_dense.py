"""Dense operands in the caller's memory, and how their strides travel."""

from dataclasses import dataclass
from numbers import Number
from typing import Any, Self

import numpy as np
from numpy.lib.stride_tricks import as_strided
from scipy.sparse import issparse

from sparsewire import _dtypes
from sparsewire._array import Array, Batch
from sparsewire._dtypes import Dtype, Numbers
from sparsewire._error import invalid

_MOST_QUOTED = 256


@dataclass(frozen=True)
class Dense:
    """A vector or a matrix. If `batched`, the first axis of `numbers` counts items."""

    numbers: Numbers
    batched: bool = False

    @classmethod
    def of(cls, field: str, source: Any) -> Self:
        """Takes a Batch, a list, a tuple, or whatever exports an array."""
        batched = isinstance(source, Batch)
        if batched and isinstance(source.items, list | tuple):
            for position, item in enumerate(source.items):
                _check_array_like(f"{field}[{position}]", item)
        dense = cls(numbers_from(field, source.items if batched else source), batched)
        if len(dense.shape) not in (1, 2):
            raise invalid(
                "INVALID_SHAPE",
                f"{'an item of ' if batched else ''}{field} has {len(dense.shape)} axes, but needs "
                f"1 or 2{'' if batched else '; a batch goes in sparsewire.Batch'}",
            )
        return dense

    @property
    def shape(self) -> tuple[int, ...]:
        """Of one item."""
        return self.numbers.shape[self.batched :]

    @property
    def batch(self) -> int | None:
        return len(self.numbers) if self.batched else None

    @property
    def dtype(self) -> Dtype:
        return self.numbers.dtype

    @property
    def nbytes(self) -> int:
        """How many travel."""
        distinct = _dtypes.once_each(self.numbers)
        return _reach(distinct) * distinct.itemsize if _has_no_gaps(distinct) else distinct.nbytes

    def cast(self, field: str, dtype: Dtype) -> "Dense":
        return Dense(_dtypes.cast(field, self.numbers, dtype), self.batched)

    def pack(self) -> Array:
        """Borrows the memory, unless it has gaps, which are dearer to send than to close."""
        numbers = self.numbers
        if numbers.flags.c_contiguous:
            return Array("dense", self.shape, numbers.reshape(-1), batch=self.batch)
        distinct = _dtypes.once_each(numbers)
        if not _has_no_gaps(distinct):
            distinct = distinct.copy(order="K")
        strides = _strides(distinct)
        return Array(
            "dense",
            self.shape,
            as_strided(distinct, (_reach(distinct),), (distinct.itemsize,)),
            strides=strides[self.batched :],
            batch=self.batch,
            batch_stride=strides[0] if self.batched else None,
        )


def is_one_item_throughout(items: Any) -> bool:
    return isinstance(items, list | tuple) and len({id(item) for item in items}) == 1


def numbers_from(field: str, source: Any) -> Numbers:
    _check_array_like(field, source)
    if _holds_a_mask(source):
        raise invalid("INVALID_FIELD", f"{field} holds a masked array; give its .filled(0)")
    if is_one_item_throughout(source) and isinstance(source[0], np.ndarray):
        source = np.broadcast_to(source[0], (len(source), *source[0].shape))
    try:
        numbers = np.asarray(source)
    except ValueError as error:
        raise invalid("INVALID_SHAPE", f"{field} is not an array: {error}") from None
    _dtypes.check_numeric(field, numbers)
    return numbers


def _check_array_like(field: str, source: Any) -> None:
    """NumPy would make an array of anything with a length and items, such as a graph's nodes."""
    kind = type(source).__name__
    if issparse(source) or isinstance(source, Array | np.ma.MaskedArray):
        way = "; give its .toarray()" if issparse(source) else ""
        raise invalid(
            "INVALID_FIELD", f"{field} is of type {kind}, but must be a plain dense array{way}"
        )
    if isinstance(source, str):
        name = repr(source[:_MOST_QUOTED])
        raise invalid(
            "DTYPE_MISMATCH",
            f"{field} is the str {name}, not an array: for a stored one, use client.matrix({name})",
        )
    # A number is left to be refused for its shape.
    if not (isinstance(source, np.ndarray | list | tuple | Number) or _exports_an_array(source)):
        raise invalid(
            "DTYPE_MISMATCH", f"{field} is of type {kind}, but must be an array, a list or a tuple"
        )


def _holds_a_mask(source: Any, axes: int = 4) -> bool:
    """NumPy would read what lies under the mask of an item of a list."""
    if not (axes and isinstance(source, list | tuple)):
        return False
    kinds = set(map(type, source))
    if any(issubclass(kind, np.ma.MaskedArray) for kind in kinds):
        return True
    is_nested = any(issubclass(kind, list | tuple) for kind in kinds)
    return is_nested and any(_holds_a_mask(item, axes - 1) for item in source)


def _exports_an_array(source: Any) -> bool:
    if hasattr(source, "__array__") or hasattr(source, "__array_interface__"):
        return True
    try:
        memoryview(source).release()
    except TypeError:
        return False
    return True


def _strides(numbers: Numbers) -> tuple[int, ...]:
    """In elements. That of an axis of one element is 0, so it may be broadcast again."""
    axes = zip(numbers.shape, numbers.strides, strict=True)
    return tuple(stride // numbers.itemsize if extent > 1 else 0 for extent, stride in axes)


def _reach(numbers: Numbers) -> int:
    """The elements from the first to the last."""
    axes = zip(numbers.shape, _strides(numbers), strict=True)
    return 1 + sum((extent - 1) * stride for extent, stride in axes)


def _has_no_gaps(numbers: Numbers) -> bool:
    rising = all(stride >= 0 and stride % numbers.itemsize == 0 for stride in numbers.strides)
    return rising and 0 < _reach(numbers) <= numbers.size
