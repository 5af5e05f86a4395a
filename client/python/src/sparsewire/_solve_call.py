"""One solve, and the one RPC that serves it."""

import math
from dataclasses import dataclass, replace
from typing import Self

from sparsewire import _catalog
from sparsewire._catalog import Destination, Named
from sparsewire._dense import Dense
from sparsewire._iteration import Iteration, Outcome, outcome_of
from sparsewire._steps import Steps, ask
from sparsewire._unpacking import numbers_of
from sparsewire._v1 import iteration_pb2


@dataclass(frozen=True)
class SolveCall(Iteration):
    """op(a) x = b. The operands are b, and perhaps an x0 of its shape."""

    axis = 1
    noun = "right-hand sides"

    settings: iteration_pb2.SolveSettings

    @property
    def count(self) -> int:
        return math.prod(self.operands["b"].shape[1:])

    @property
    def result_bytes(self) -> int:
        b = self.operands["b"]
        return math.prod(b.shape) * b.dtype.itemsize

    def part(self, some: slice) -> Self:
        cut = {}
        for key, each in self.operands.items():
            assert isinstance(each, Dense)
            cut[key] = Dense(each.numbers[:, some])
        return self.with_operands(**cut)

    def fetch(self) -> Steps[Outcome]:
        return self._ask(None, unconverged=False)

    def store(self, destination: Destination, unconverged: bool) -> Steps[Outcome]:
        return self._ask(destination, unconverged)

    def fetch_through(self, temporary: Destination) -> Steps[Outcome]:
        stored = yield from self.store(temporary, unconverged=True)
        assert isinstance(stored.values, Named)
        return replace(stored, values=numbers_of((yield from _catalog.get(stored.values))))

    def _ask(self, destination: Destination | None, unconverged: bool) -> Steps[Outcome]:
        sent: list[memoryview] = []
        fields = self._request_fields(sent, destination, unconverged)
        request = iteration_pb2.SolveRequest(settings=self.settings, **fields)
        reply, payloads = yield from ask(
            "Solve", request, iteration_pb2.SolveResponse, sent, lengthy=True
        )
        return outcome_of(reply, reply.x, payloads, destination)
