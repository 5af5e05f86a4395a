"""The forms of PageRank's seeds, each of which becomes a sparse row of weights for each set."""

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


def pack_seeds(seeds: Any, axis: Axis) -> tuple[Array, bool]:
    """A CSR matrix, and whether the caller gave one set rather than a list or a matrix of them."""
    _id_lists.check_plain("seeds", seeds)
    axis.check_has_no_index("seeds", seeds)
    single = _id_lists.is_one(seeds)
    if axis.is_named_by_label("seeds", seeds):
        rows = _label_lists.weighted_rows(_label_lists.lists_in("seeds", seeds), _dtypes.F64)
    else:
        rows = pack("seeds", _by_position(seeds, axis.extent))
    _check_weights(rows, single)
    return rows, single


def _by_position(seeds: Any, nodes: int) -> Any:
    if _id_lists.is_one(seeds):
        return _stacked([_set_of("seeds", seeds, nodes)], nodes)
    if sparse.issparse(seeds):
        return _sparse_rows("seeds", seeds, nodes)
    sets = seeds if isinstance(seeds, list | tuple) else numbers_from("seeds", seeds)
    return _stacked([_set_of(f"seeds[{i}]", each, nodes) for i, each in enumerate(sets)], nodes)


def _set_of(field: str, seeds: Any, nodes: int) -> tuple[Numbers, Numbers]:
    """Its nodes and their weights."""
    if sparse.issparse(seeds):
        row = _sparse_rows(field, seeds, nodes)
        if row.shape[0] != 1:
            raise invalid("SHAPE_MISMATCH", f"{field} has {row.shape[0]} rows, but is one set")
        return row.indices, row.data
    if isinstance(seeds, Mapping):
        return _ids(field, list(seeds), nodes), _weights(field, list(seeds.values()))
    if isinstance(seeds, Set | range):
        return _ids(field, list(seeds), nodes), np.ones(len(seeds))
    vector = _id_lists.vector(field, seeds)
    if vector.dtype.kind in "iu" or not len(vector):
        if len(vector) == nodes:
            raise invalid(
                "INVALID_FIELD",
                f"{field} has {nodes} integers, which could be nodes or a weight for each node: "
                "give nodes as a set, or weights as floats",
            )
        return _ids(field, vector, nodes), np.ones(len(vector))
    if len(vector) != nodes:
        raise invalid(
            "SHAPE_MISMATCH",
            f"{field} has {len(vector)} weights of type {vector.dtype}, but there are {nodes} "
            "nodes. To name nodes, give integers",
        )
    weights = _weights(field, vector)
    ids = np.flatnonzero(weights)
    return ids, weights[ids]


def _ids(field: str, source: Any, nodes: int) -> Numbers:
    return _id_lists.ids(field, source, nodes, "node")


def _weights(field: str, source: Any) -> Numbers:
    return _dtypes.cast(field, _id_lists.vector(field, source), _dtypes.F64)


def _sparse_rows(field: str, matrix: Any, nodes: int) -> Any:
    rows = _id_lists.sparse_rows(field, matrix, nodes, "set")
    weights = _weights(f"{field}.data", rows.data)
    return sparse.csr_array((weights, rows.indices, rows.indptr), shape=rows.shape)


def _stacked(sets: list[tuple[Numbers, Numbers]], nodes: int) -> Any:
    if not sets:
        return sparse.csr_array((0, nodes))
    ids, weights = map(np.concatenate, zip(*sets, strict=True))
    offsets = np.cumsum([0, *(len(each) for each, _ in sets)])
    return sparse.csr_array((weights, ids, offsets), shape=(len(sets), nodes))


def _check_weights(rows: Array, single: bool) -> None:
    """The server may see only some of the sets, and would count from the first of those."""

    def field(row: Any) -> str:
        return "seeds" if single else f"seeds[{row}]"

    assert rows.offsets is not None
    weights = rows.values
    if len(bad := np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))):
        row = np.searchsorted(rows.offsets, bad[0], "right") - 1
        node = _rows.indices_of(rows)[bad[:1]]
        if rows.column_labels is not None:
            node = rows.column_labels._take(node).unpack()
        raise invalid(
            "INVALID_FIELD",
            f"{field(row)} gives node {node.item()!r} a weight of {weights[bad[0]]}, "
            "but it must be finite and not negative",
        )
    positive_before = np.concatenate([[0], np.cumsum(weights > 0)])
    if len(empty := np.flatnonzero(np.diff(positive_before[rows.offsets]) == 0)):
        raise invalid("INVALID_FIELD", f"{field(empty[0])} has no node with a weight above 0")
