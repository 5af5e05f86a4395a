"""TopK as callers state it."""

from typing import Any

from sparsewire import _catalog, _dtypes, _top_k_splitting
from sparsewire._array import Array
from sparsewire._catalog import Destination, Named
from sparsewire._error import invalid
from sparsewire._filters import pack_allow, pack_exclude
from sparsewire._hits import Hits
from sparsewire._label_lists import Axis, LabelOptions
from sparsewire._operand import Operand, label_kinds
from sparsewire._product import Op
from sparsewire._queries import pack_queries
from sparsewire._settings import at_least
from sparsewire._steps import Steps
from sparsewire._top_k_call import TopKCall, shape_of


class TopKOptions(LabelOptions, total=False):
    """The keywords of top_k."""

    exclude: Any
    allow: Any
    min_score: float | None
    store_as: str | None
    stage: bool
    if_generation: int | None


def top_k(
    a: Named | Array,
    op: Op,
    k: int,
    min_score: float | None,
    destination: Destination | None,
    room: int,
    *,
    queries: Any,
    exclude: Any,
    allow: Any,
    by_label: bool | None = None,
    skip_unknown: bool = False,
    omit_labels: bool = False,
) -> Steps[Hits]:
    """The operands are each a Named, or as the caller gave it. Stored hits are a Named."""
    if _dtypes.is_integer(a.dtype) or _dtypes.is_complex(a.dtype):
        raise invalid(
            "DTYPE_MISMATCH", f"the matrix is {a.dtype}, but top_k needs f16, bf16, f32 or f64"
        )
    most = at_least("k", k, 1)
    if most is None:
        raise invalid("INVALID_FIELD", "k is None, but must be a whole number, at least 1")
    rows, columns = _axes_of(a, op, by_label)
    operands: dict[str, Operand] = {}
    if isinstance(queries, Named):
        # Their number decides whether the reply fits, so what was last seen will not do.
        operands["queries"] = yield from _catalog.pin(queries)
    else:
        operands["queries"] = pack_queries(queries, rows, a.dtype)
    for key, given, pack in (("exclude", exclude, pack_exclude), ("allow", allow, pack_allow)):
        if given is not None:
            operands[key] = given if isinstance(given, Named) else pack(given, columns)
    call = TopKCall(a, op, operands, most, min_score, skip_unknown, omit_labels)
    if destination:
        return (yield from _top_k_splitting.store(call, destination, room))
    return (yield from _top_k_splitting.fetch(call, room))


def _axes_of(a: Named | Array, op: Op, by_label: bool | None) -> tuple[Axis, Axis]:
    """The rows and the columns of op(a)."""
    rows, columns = shape_of(a, op)
    kinds = label_kinds(a)[:: 1 if op == "none" else -1]
    return Axis("row", rows, kinds[0], by_label), Axis("column", columns, kinds[1], by_label)
