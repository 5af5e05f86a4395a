"""One call of TopK, and the one RPC that serves it if it fits in a message."""

import math
from dataclasses import dataclass
from typing import Self

from sparsewire import _dtypes, _records, _rows, _wire
from sparsewire._array import Array
from sparsewire._catalog import Destination, Named
from sparsewire._dense import Dense
from sparsewire._error import bad_reply
from sparsewire._hits import Hits
from sparsewire._matrix_call import MatrixCall
from sparsewire._operand import Operand
from sparsewire._product import Op
from sparsewire._steps import Steps, ask
from sparsewire._v1 import top_k_pb2


@dataclass(frozen=True)
class TopKCall(MatrixCall):
    """The operands are `queries`, and perhaps `exclude` and `allow`. An Array of them is CSR."""

    k: int
    min_score: float | None
    skip_unknown: bool
    omit_labels: bool

    @property
    def count(self) -> int:
        return rows_of(self.operands["queries"])

    @property
    def keys_by_query(self) -> list[str]:
        """The operands that have a row for each query. The others serve all."""
        exclude = self.operands.get("exclude")
        return ["queries"] if exclude is None or rows_of(exclude) == 1 else ["queries", "exclude"]

    @property
    def reply_bytes(self) -> int:
        """If every query has all the hits that it can."""
        _, columns = shape_of(self.a, self.op)
        score = _dtypes.F64 if self.a.dtype == _dtypes.F64 else _dtypes.F32
        hit = _dtypes.I32.itemsize + score.itemsize
        return self.count * (min(self.k, columns) * hit + _dtypes.I64.itemsize)

    def fits(self, room: int) -> bool:
        return max(self.request_bytes, self.reply_bytes) <= room

    def part(self, start: int, stop: int) -> Self:
        """No operand with a row for each query may be Named."""
        cut: dict[str, Operand] = {}
        for key in self.keys_by_query:
            each = self.operands[key]
            assert not isinstance(each, Named)
            if isinstance(each, Dense):
                cut[key] = Dense(each.numbers[start:stop])
            else:
                cut[key] = _rows.cut(each, start, stop)
        return self.with_operands(**cut)

    def fetch(self) -> Steps[tuple[Hits, bool]]:
        """The hits, in memory of their own, and whether the reply had no room for their labels."""
        reply, payloads = yield from self._ask(None)
        hits = _wire.decode_array(reply.hits, payloads)
        if hits.offsets is None or len(hits.offsets) != self.count + 1:
            raise bad_reply("the reply does not have a row of hits for each query")
        ids = _rows.split(_rows.indices_of(hits).copy(), hits.offsets)
        scores = _rows.split(hits.values.copy(), hits.offsets)
        labels = None
        if reply.HasField("labels"):
            labels = _rows.split(_wire.decode_labels(reply.labels, payloads).unpack(), hits.offsets)
        info = _records.decode_call(reply.info)
        return Hits(ids=ids, scores=scores, info=info, labels=labels), reply.labels_too_large

    def store(self, destination: Destination) -> Steps[Hits]:
        """The scores are left as a Named."""
        reply, _ = yield from self._ask(destination)
        info = _records.decode_call(reply.info)
        return Hits(ids=None, scores=destination.holding(reply.stored), info=info)

    def _ask(
        self, destination: Destination | None
    ) -> Steps[tuple[top_k_pb2.TopKResponse, list[memoryview]]]:
        sent: list[memoryview] = []
        fields = self._operand_fields(sent, destination)
        request = top_k_pb2.TopKRequest(
            k=self.k,
            min_score=self.min_score,
            skip_unknown=self.skip_unknown,
            omit_labels=self.omit_labels,
            **fields,
        )
        return ask("TopK", request, top_k_pb2.TopKResponse, sent)


def shape_of(a: Named | Array, op: Op) -> tuple[int, int]:
    """Of op(a). A stored vector counts as one column."""
    rows, columns, *_ = (*a.shape, 1, 1)
    return (rows, columns) if op == "none" else (columns, rows)


def rows_of(operand: Operand) -> int:
    """A vector counts as one row."""
    return math.prod(operand.shape[:-1])
