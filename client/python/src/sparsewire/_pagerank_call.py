"""One call of PageRank, and the one RPC that serves it."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from sparsewire import _catalog, _dtypes, _rows, _wire
from sparsewire._array import Array
from sparsewire._catalog import Destination, Named
from sparsewire._iteration import Iteration, Outcome, outcome_of
from sparsewire._steps import Steps, ask
from sparsewire._unpacking import numbers_of
from sparsewire._v1 import iteration_pb2


@dataclass(frozen=True)
class PageRankCall(Iteration):
    """Its one operand, if any, is `seeds`. `settings` leaves k unset."""

    axis = 0
    noun = "sets of seeds"

    settings: iteration_pb2.PageRankSettings
    k: int | None
    skip_unknown: bool
    omit_labels: bool

    @property
    def count(self) -> int:
        seeds = self.operands.get("seeds")
        return 1 if seeds is None else math.prod(seeds.shape[:-1])

    @property
    def result_bytes(self) -> int:
        nodes = self.a.shape[0]
        score = (_dtypes.F64 if self.a.dtype == _dtypes.F64 else _dtypes.F32).itemsize
        if self.k is None:
            return self.count * nodes * score
        return self.count * min(self.k, nodes) * (score + _dtypes.I32.itemsize)

    def part(self, some: slice) -> Self:
        seeds = self.operands["seeds"]
        assert isinstance(seeds, Array)
        start, stop, _ = some.indices(self.count)
        return self.with_operands(seeds=_rows.cut(seeds, start, stop))

    def fetch(self) -> Steps[Outcome]:
        return self._ask(None, unconverged=False)

    def store(self, destination: Destination, unconverged: bool) -> Steps[Outcome]:
        return self._ask(destination, unconverged)

    def fetch_through(self, temporary: Destination) -> Steps[Outcome]:
        """Only all the scores can be stored, so the best are chosen here."""
        stored = yield from replace(self, k=None).store(temporary, unconverged=True)
        assert isinstance(stored.values, Named)
        scores = numbers_of((yield from _catalog.get(stored.values)))
        if self.k is None:
            return replace(stored, values=scores)
        # Being stable, it gives ties to the lower id.
        ids = np.argsort(-scores, kind="stable")[..., : self.k].astype(_dtypes.I32)
        return replace(stored, values=np.take_along_axis(scores, ids, -1), ids=ids)

    def _ask(self, destination: Destination | None, unconverged: bool) -> Steps[Outcome]:
        sent: list[memoryview] = []
        fields = self._request_fields(sent, destination, unconverged)
        request = iteration_pb2.PageRankRequest(
            settings=self.settings,
            skip_unknown=self.skip_unknown,
            omit_labels=self.omit_labels,
            **fields,
        )
        if self.k is not None:
            request.settings.k = self.k
        reply, payloads = yield from ask(
            "PageRank", request, iteration_pb2.PageRankResponse, sent, lengthy=True
        )
        outcome = outcome_of(reply, reply.scores, payloads, destination)
        outcome = replace(outcome, lacks_labels=reply.labels_too_large)
        if reply.HasField("labels"):
            outcome = replace(outcome, labels=_wire.decode_labels(reply.labels, payloads))
        if self.k is None:
            return outcome
        return replace(outcome, ids=numbers_of(_wire.decode_array(reply.ids, payloads)))
