"""What the RPCs of a solve and of PageRank have in common."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Self, TypedDict

from sparsewire import _convergence, _records, _wire
from sparsewire._catalog import Destination, Named
from sparsewire._convergence import Convergence
from sparsewire._dtypes import Numbers
from sparsewire._error import bad_reply
from sparsewire._labels import Labels
from sparsewire._matrix_call import MatrixCall
from sparsewire._records import CallInfo
from sparsewire._steps import Steps
from sparsewire._unpacking import numbers_of
from sparsewire._v1 import array_pb2, iteration_pb2

_MOST_IN_ONE_RPC = 1 << 16
# What the server sets aside in a reply for each Convergence.
_CONVERGENCE_BYTES = 32


class IterationOptions(TypedDict, total=False):
    """The keywords that say what becomes of the result of solve or pagerank."""

    accept_unconverged: bool
    store_as: str | None
    stage: bool
    if_generation: int | None


@dataclass(frozen=True)
class Outcome:
    """`values` are x or the scores."""

    values: Numbers | Named
    ends: list[Convergence]
    info: CallInfo
    ids: Numbers | None = None
    labels: Labels | None = None
    # There are labels, which no reply has brought.
    lacks_labels: bool = False


@dataclass(frozen=True)
class Iteration(MatrixCall, ABC):
    """One RPC, which iterates on `count` right-hand sides or sets of seeds, each on its own."""

    # That of the result along which they are counted.
    axis: ClassVar[int]
    # What an error calls them.
    noun: ClassVar[str]

    @property
    @abstractmethod
    def count(self) -> int: ...

    @property
    @abstractmethod
    def result_bytes(self) -> int: ...

    @abstractmethod
    def part(self, some: slice) -> Self:
        """No operand but `a` may be Named."""

    @abstractmethod
    def fetch(self) -> Steps[Outcome]:
        """The arrays are views of the reply: read-only, and at any alignment."""

    @abstractmethod
    def store(self, destination: Destination, unconverged: bool) -> Steps[Outcome]: ...

    @abstractmethod
    def fetch_through(self, temporary: Destination) -> Steps[Outcome]:
        """As fetch, for a result that no message holds."""

    def fits_by_name(self, room: int) -> bool:
        """Even the reply to a call that stores tells how each iteration ended."""
        return self.count <= min(_MOST_IN_ONE_RPC, room // _CONVERGENCE_BYTES)

    def fits(self, room: int) -> bool:
        reply_bytes = self.result_bytes + self.count * _CONVERGENCE_BYTES
        return self.fits_by_name(room) and max(self.request_bytes, reply_bytes) <= room

    def _request_fields(
        self, payloads: list[memoryview], destination: Destination | None, unconverged: bool
    ) -> dict[str, Any]:
        return self._operand_fields(payloads, destination) | {"store_unconverged": unconverged}


def outcome_of(
    reply: iteration_pb2.SolveResponse | iteration_pb2.PageRankResponse,
    values: array_pb2.Array,
    payloads: list[memoryview],
    destination: Destination | None,
) -> Outcome:
    result: Numbers | Named
    if destination:
        result = destination.holding(reply.stored)
    else:
        result = numbers_of(_wire.decode_array(values, payloads))
    if not reply.convergence and all(result.shape):
        raise bad_reply("the reply does not say whether the iteration converged")
    ends = list(map(_convergence.decode, reply.convergence))
    return Outcome(result, ends, _records.decode_call(reply.info))
