"""Calls without I/O, which the blocking and the asyncio client share.

A call is a generator. It yields each RPC that it needs, and a channel sends the reply back into it,
or throws the failure, even an interrupt or a cancellation, so that `finally` can clean up.
"""

from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias, TypeVar

from google.protobuf.message import Message

from sparsewire import _wire

R = TypeVar("R")


@dataclass(frozen=True)
class Unary:
    method: str
    request: bytes
    # Cleaning up has a deadline of its own, as that of its call may be the reason for it.
    own_timeout: float | None = None


@dataclass(frozen=True)
class Upload:
    method: str
    requests: Iterator[bytes]


@dataclass(frozen=True)
class Download:
    """Its replies go to `receive` as they come."""

    method: str
    request: bytes
    receive: Callable[[bytes], None]


Rpc: TypeAlias = Unary | Upload | Download
Steps: TypeAlias = Generator[Rpc, bytes, R]


def ask(
    method: str, request: Message, kind: type[_wire.M], payloads: Sequence[memoryview] = ()
) -> Steps[tuple[_wire.M, list[memoryview]]]:
    """One unary RPC, whose reply is a `kind` with its payloads."""
    return _wire.parse(kind, (yield Unary(method, _wire.serialize(request, payloads))))
