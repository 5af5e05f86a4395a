"""What stands for rows or columns, from the caller's forms to that of the wire and back."""

import reprlib
from collections.abc import Mapping, Sequence, Set
from dataclasses import KW_ONLY, dataclass
from itertools import pairwise
from typing import Any, Literal, NamedTuple, Self, TypeAlias

import numpy as np

from sparsewire import _dtypes
from sparsewire._dtypes import Numbers
from sparsewire._error import Error, invalid

LabelKind: TypeAlias = Literal["integer", "text"]

_INT64 = range(-(1 << 63), 1 << 63)


@dataclass(frozen=True, eq=False)
class Labels:
    """Labels as they travel: integers, or with `offsets`, the UTF-8 of one text after another."""

    values: Numbers
    _: KW_ONLY
    offsets: Numbers | None = None

    @property
    def _kind(self) -> LabelKind:
        return "integer" if self.offsets is None else "text"

    @property
    def _parts(self) -> dict[str, Numbers]:
        """By field, in the order that a server hashes."""
        parts = {"offsets": self.offsets, "values": self.values}
        return {field: part for field, part in parts.items() if part is not None}

    def __len__(self) -> int:
        return len(self.values) if self.offsets is None else len(self.offsets) - 1

    def _copy(self) -> Self:
        return type(self)(**{field: part.copy() for field, part in self._parts.items()})

    def _take(self, positions: Numbers) -> Self:
        """Those at a vector of positions."""
        if self.offsets is None:
            return type(self)(self.values[positions])
        starts = self.offsets[positions]
        lengths = self.offsets[1:][positions] - starts
        offsets = _offsets_of(lengths)
        places = np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], lengths)
        return type(self)(self.values[places], offsets=offsets)

    def unpack(self) -> Numbers:
        """A NumPy vector of int64, or of objects that are str."""
        if self.offsets is None:
            return self.values.astype(_dtypes.I64)
        utf8 = self.values.tobytes()
        texts = [utf8[start:end].decode() for start, end in pairwise(self.offsets.tolist())]
        return np.array(texts, object)


class AxisLabels(NamedTuple):
    """Each is a NumPy vector of int64 or of str objects, or None. A vector has only rows."""

    rows: Numbers | None
    columns: Numbers | None


def kind_of(label: type) -> LabelKind | None:
    if issubclass(label, str):
        return "text"
    is_integer = issubclass(label, int | np.integer)
    return "integer" if is_integer and not issubclass(label, bool | np.timedelta64) else None


def read(field: str, source: Any) -> Numbers:
    """A sequence or a vector, checked, as Labels.unpack would give it."""
    check_not_text(field, source)
    if isinstance(source, Set | Mapping):
        raise invalid(
            "INVALID_FIELD", f"{field} is a {type(source).__name__}, but must be a list, in order"
        )
    if isinstance(source, np.ma.MaskedArray):
        source = source.tolist()
    if not isinstance(source, Sequence):
        vector = np.asarray(source)
        if vector.ndim != 1:
            raise invalid(
                "INVALID_SHAPE",
                f"{field} is {reprlib.repr(source)}, but must be a list or a vector",
            )
        if vector.dtype.kind in "iu" and vector.max(initial=0).item() in _INT64:
            return np.ascontiguousarray(vector, _dtypes.I64)
        # As a list, a time may become an integer.
        source = list(vector) if vector.dtype.kind in "mM" else vector.tolist()
    kinds = set(map(kind_of, set(map(type, source))))
    try:
        if kinds <= {"integer"}:
            return np.fromiter(map(int, source), _dtypes.I64, len(source))
        if kinds == {"text"}:
            "".join(source).encode()
            return np.fromiter(source, object, len(source))
    except (OverflowError, UnicodeEncodeError):
        pass
    faults = (_fault_of(field, source, at) for at in range(len(source)))
    raise next(filter(None, faults))


def check_not_text(field: str, source: Any) -> None:
    if isinstance(source, str | bytes | bytearray | memoryview):
        raise invalid(
            "INVALID_FIELD", f"{field} is {reprlib.repr(source)}, but labels go in a list"
        )


def pack_labels(field: str, source: Any) -> Labels:
    """The server checks that they are all different."""
    if isinstance(source, Labels):
        return source
    labels = read(field, source)
    if labels.dtype != object:
        return Labels(labels)
    texts = labels.tolist()
    joined = "".join(texts)
    lengths = map(len, texts if joined.isascii() else map(str.encode, texts))
    offsets = _offsets_of(np.fromiter(lengths, _dtypes.I64, len(texts)))
    return Labels(np.frombuffer(joined.encode(), _dtypes.I8), offsets=offsets)


def _offsets_of(lengths: Numbers) -> Numbers:
    offsets = np.concatenate([[0], np.cumsum(lengths, dtype=_dtypes.I64)])
    return offsets.astype(_dtypes.I32) if offsets[-1] < 1 << 31 else offsets


def _fault_of(field: str, labels: Sequence[Any], at: int) -> Error | None:
    label = labels[at]
    kind = kind_of(type(label))
    if kind is None:
        reason, rule = "DTYPE_MISMATCH", "a label is an int or a str"
    elif kind != kind_of(type(labels[0])):
        first = reprlib.repr(labels[0])
        reason, rule = "DTYPE_MISMATCH", f"the first is {first}, and all must be of one kind"
    elif kind == "integer" and int(label) not in _INT64:
        reason, rule = "DTYPE_MISMATCH", "an integer label must fit in int64"
    elif kind == "text" and label.encode(errors="ignore").decode() != label:
        reason, rule = "INVALID_FIELD", "UTF-8 cannot hold a surrogate"
    else:
        return None
    return invalid(reason, f"{field}[{at}] is {reprlib.repr(label)}, but {rule}")
