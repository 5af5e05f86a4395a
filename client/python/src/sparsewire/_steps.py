"""Calls without I/O, which the blocking and the asyncio client share.

A call is a generator. It yields each RPC that it needs, and a channel sends the reply back into it,
or throws the failure, even an interrupt or a cancellation, so that `finally` can clean up.
"""

import time
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, TypeAlias, TypeVar

from google.protobuf.message import Message

from sparsewire import _wire
from sparsewire._intent import Intent, intent_of

R = TypeVar("R")


@dataclass(frozen=True)
class Unary:
    method: str
    request: bytes
    intent: Intent
    # Cleaning up has a deadline of its own, as that of its call may be the reason for it.
    own_deadline: float | None = None
    # It may rightly take as long as a transfer.
    lengthy: bool = False


@dataclass(frozen=True)
class Upload:
    method: str
    request: bytes
    intent: Intent
    # Makes the messages after the first, anew for each attempt.
    rest: Callable[[], Iterator[bytes]]

    def messages(self) -> Iterator[bytes]:
        yield self.request
        yield from self.rest()


@dataclass
class Download:
    """Its replies go to `receive` as they come."""

    method: str
    request: bytes
    intent: Intent
    receive: Callable[[bytes], None]
    # Forgets what has been received, and gives the request with which to get it again.
    start_over: Callable[[], bytes]
    begun: bool = False

    def next_request(self) -> bytes:
        if self.begun:
            self.request, self.begun = self.start_over(), False
        return self.request

    def take(self, reply: bytes) -> None:
        self.begun = True
        self.receive(reply)


Rpc: TypeAlias = Unary | Upload | Download
Steps: TypeAlias = Generator[Rpc, bytes, R]


class Run(Generic[R]):
    """A call in progress. It waits for the outcome of `rpc`, until that is None."""

    result: R

    def __init__(self, steps: Steps[R], timeout: float | None) -> None:
        self.deadline = None if timeout is None else time.monotonic() + timeout
        self.rpc: Rpc | None = None
        self._steps = steps
        self._advance(lambda: next(steps))

    def succeed(self, reply: bytes) -> None:
        self._advance(lambda: self._steps.send(reply))

    def fail(self, failure: BaseException) -> None:
        self._advance(lambda: self._steps.throw(failure))

    def _advance(self, resume: Callable[[], Rpc]) -> None:
        try:
            self.rpc = resume()
        except StopIteration as end:
            self.rpc, self.result = None, end.value


def ask(
    method: str,
    request: Message,
    kind: type[_wire.M],
    payloads: Sequence[memoryview] = (),
    lengthy: bool = False,
) -> Steps[tuple[_wire.M, list[memoryview]]]:
    """One unary RPC, whose reply is a `kind` with its payloads."""
    rpc = Unary(method, _wire.serialize(request, payloads), intent_of(request), lengthy=lengthy)
    return _wire.parse(kind, (yield rpc))
