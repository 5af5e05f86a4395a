"""Reads the labels that a caller names in seeds, queries and filters, as rows that carry them."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from typing import Any, TypedDict

import numpy as np
from scipy import sparse

from sparsewire import _dtypes, _id_lists, _labels, _rows
from sparsewire._array import Array
from sparsewire._dtypes import Dtype, Numbers
from sparsewire._error import invalid
from sparsewire._labels import LabelKind


class LabelOptions(TypedDict, total=False):
    """The keywords that top_k and pagerank share."""

    by_label: bool | None
    skip_unknown: bool
    omit_labels: bool


@dataclass(frozen=True)
class Axis:
    """What an operand runs along, as it was last seen, and how the caller names its places."""

    noun: str
    extent: int
    kind: LabelKind | None
    by_label: bool | None

    def check_has_no_index(self, field: str, source: Any) -> None:
        """NumPy drops the index of a Series or a DataFrame, which may be meant as labels."""
        if self.kind is None:
            return
        given = lists_in(field, source) if isinstance(source, list | tuple) else {field: source}
        for name, each in given.items():
            # That of a list is a method.
            if hasattr(each, "index") and not callable(each.index):
                to_dict = ".to_dict()" if _id_lists.is_one(each) else ".to_dict() of each row"
                raise invalid(
                    "INVALID_FIELD",
                    f"{name} is a {type(each).__name__} with an index, and the {self.noun}s have "
                    f"labels: give {to_dict} to go by its labels, or .to_numpy() for its values "
                    "alone",
                )

    def is_named_by_label(self, field: str, source: Any) -> bool:
        _labels.check_not_text(field, source)
        if sparse.issparse(source):
            return False
        contents = set(map(_content_of, lists_in(field, source).values()))
        if "text" in contents:
            return True
        if "integer" not in contents:
            return contents == {"nothing"} and self.kind is not None
        if self.by_label is None and self.kind == "integer":
            raise invalid(
                "INVALID_FIELD",
                f"{field} has integers, and the {self.noun}s have integer labels: "
                "pass by_label=True if they are labels, or by_label=False to go by position",
            )
        return bool(self.by_label)


def lists_in(field: str, source: Any) -> dict[str, Any]:
    """One collection, or each of several, by what an error calls it."""
    if _id_lists.is_one(source):
        return {field: source}
    several = source if isinstance(source, list | tuple) else np.asarray(source)
    return {f"{field}[{i}]": each for i, each in enumerate(several)}


def weighted_rows(lists: dict[str, Any], dtype: Dtype) -> Array:
    """A label weighs 1 each time that it is named, unless a dict gives its weight."""
    read = _read(lists)
    weights = [_weights_of(field, lists[field], len(read[field]), dtype) for field in lists]
    return _stacked(read, np.concatenate(weights))


def marked_rows(lists: dict[str, Any]) -> Array:
    read = _read(lists)
    return _stacked(read, _rows.marks(sum(map(len, read.values()))))


def _content_of(source: Any) -> str:
    """A kind of label, "nothing", or "other" for weights, masks and what is no list at all."""
    types: set[type]
    if isinstance(source, Mapping | Set | Sequence):
        types = set(map(type, source))
    elif sparse.issparse(source) or (vector := np.asarray(source)).ndim != 1:
        return "other"
    elif vector.dtype == object or not len(vector):
        types = set(map(type, vector))
    else:
        types = {vector.dtype.type}
    kinds = set(map(_labels.kind_of, types))
    if "text" in kinds:
        return "text"
    if "integer" in kinds and not any(issubclass(each, float | np.floating) for each in types):
        return "integer"
    return "other" if types else "nothing"


def _read(lists: dict[str, Any]) -> dict[str, Numbers]:
    return {
        field: _labels.read(field, list(each) if isinstance(each, Mapping | Set) else each)
        for field, each in lists.items()
    }


def _weights_of(field: str, source: Any, count: int, dtype: Dtype) -> Numbers:
    if not isinstance(source, Mapping):
        return np.ones(count, dtype)
    field = f"{field}.values()"
    return _dtypes.cast(field, _id_lists.vector(field, list(source.values())), dtype)


def _stacked(lists: dict[str, Numbers], values: Numbers) -> Array:
    """A column for each distinct label. The server adds up the entries of one that repeats."""
    _check_one_kind(lists)
    named = [label for labels in lists.values() for label in labels.tolist()]
    columns = {label: column for column, label in enumerate(dict.fromkeys(named))}
    return Array(
        "csr",
        (len(lists), len(columns)),
        values,
        offsets=np.cumsum([0, *map(len, lists.values())], dtype=_dtypes.I64),
        column_indices=np.fromiter(map(columns.__getitem__, named), _dtypes.I32, len(named)),
        column_labels=_labels.pack_labels("labels", list(columns)),
    )


def _check_one_kind(lists: dict[str, Numbers]) -> None:
    examples: dict[Dtype, str] = {}
    for field, labels in lists.items():
        if len(labels) and labels.dtype not in examples:
            examples[labels.dtype] = f"{field} names {labels.item(0)!r}"
    if len(examples) > 1:
        both = " and ".join(examples.values())
        raise invalid("DTYPE_MISMATCH", f"{both}, but all labels must be of one kind")
