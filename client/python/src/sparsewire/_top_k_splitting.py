"""TopK of any size: in one message, in pieces of whole queries, or by temporary names."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from sparsewire import _catalog, _operand, _rows
from sparsewire._catalog import Destination, Named
from sparsewire._error import bad_reply, in_piece, invalid
from sparsewire._hits import Hits
from sparsewire._labels import pack_labels
from sparsewire._steps import Steps
from sparsewire._temporaries import Temporary, with_temporaries
from sparsewire._top_k_call import TopKCall, rows_of
from sparsewire._v1 import array_pb2


def fetch(call: TopKCall, room: int) -> Steps[Hits]:
    if call.fits(room):
        hits, lacks_labels = yield from call.fetch()
    else:
        hits, lacks_labels = yield from with_temporaries(lambda new: _fetch_large(call, new, room))
    return (yield from _labelled(hits, call)) if lacks_labels else hits


def store(call: TopKCall, destination: Destination, room: int) -> Steps[Hits]:
    def work(temporary: Temporary) -> Steps[Hits]:
        sendable = yield from call.within_room(temporary, room)
        return (yield from sendable.store(destination))

    return (yield from with_temporaries(work))


def _labelled(hits: Hits, call: TopKCall) -> Steps[Hits]:
    rows, columns = yield from call.labels_of_a(hits.version)
    labels = columns if call.op == "none" else rows
    if labels is None:
        raise bad_reply("the reply has no room for labels, but the matrix has none")
    offsets = np.cumsum([0, *map(len, hits.ids)])
    chosen = labels._take(np.concatenate(hits.ids)).unpack()
    return replace(hits, labels=_rows.split(chosen, offsets))


def _fetch_large(call: TopKCall, temporary: Temporary, room: int) -> Steps[tuple[Hits, bool]]:
    """As TopKCall.fetch."""
    call = yield from call.on_one_version(temporary, room)
    for key, each in call.operands.items():
        if isinstance(each, Named):
            call = call.with_operands(**{key: (yield from _catalog.pin(each))})
    if call.count > 1:
        _check_cut_operands(call)
        call = yield from _ready_to_cut(call, temporary, room)
        _check_same_row_labels(call)
    parts, lacks_labels, start = [], False, 0
    for piece in _pieces(call, room):
        # Once one reply has had no room for them, all the labels will be fetched.
        omit_labels = call.omit_labels or lacks_labels
        with in_piece("queries", start, piece.count, call.count):
            sendable = yield from piece.within_room(temporary, room)
            part, lacks = yield from replace(sendable, omit_labels=omit_labels).fetch()
        start += piece.count
        parts.append(part)
        lacks_labels |= lacks
    ids = [row for part in parts for row in part.ids]
    scores = [row for part in parts for row in part.scores]
    labels = None if parts[-1].labels is None else [row for part in parts for row in part.labels]
    return Hits(ids=ids, scores=scores, info=parts[-1].info, labels=labels), lacks_labels


def _check_cut_operands(call: TopKCall) -> None:
    """The server will not see them whole."""
    for key in call.keys_by_query:
        each = call.operands[key]
        if each.batch is not None:
            raise invalid("SHAPE_MISMATCH", f"{key} is a batch, but must be one matrix")
        if rows_of(each) != call.count:
            raise invalid(
                "SHAPE_MISMATCH",
                f"{key} has {rows_of(each)} rows, but needs 1, or one for each of the "
                f"{call.count} queries",
            )


def _check_same_row_labels(call: TopKCall) -> None:
    """As the server would, but the pieces have none."""
    stated = (getattr(call.operands[key], "row_labels", None) for key in call.keys_by_query)
    labels = [pack_labels("row_labels", each).unpack() for each in stated if each is not None]
    if not all(np.array_equal(each, labels[0]) for each in labels[1:]):
        raise invalid(
            "SHAPE_MISMATCH",
            "the rows of exclude have other labels than those of queries, or another order",
        )


def _ready_to_cut(call: TopKCall, temporary: Temporary, room: int) -> Steps[TopKCall]:
    """Gets stored rows, which a caller who may only read can do. Names a filter for all the queries
    if it would crowd them out of every piece."""
    as_csr = array_pb2.Conversion(format=array_pb2.FORMAT_CSR)
    for key, each in call.operands.items():
        if key in call.keys_by_query:
            if isinstance(each, Named):
                each = yield from _catalog.get(each, as_csr)
        elif _operand.request_bytes(each) > room // 3:
            each = yield from _operand.by_name(each, temporary, room)
        call = call.with_operands(**{key: each})
    return call


def _pieces(call: TopKCall, room: int) -> Iterator[TopKCall]:
    """Cuts by halves, as queries differ in size."""
    if call.count <= 1 or call.fits(room):
        yield call
        return
    middle = call.count // 2
    yield from _pieces(call.part(0, middle), room)
    yield from _pieces(call.part(middle, call.count), room)
