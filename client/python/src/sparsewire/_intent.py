"""What a channel must know of a request, beside its bytes, to route it and to repeat it."""

from collections.abc import Iterator
from enum import Enum, auto
from typing import Any, NamedTuple

from google.protobuf.message import Message

from sparsewire._v1 import catalog_pb2, compute_pb2


class Effect(Enum):
    READ = auto()
    # A second run finds its work done.
    REPEATABLE_WRITE = auto()
    # A second run could fail, or do more, because of the first.
    SINGLE_WRITE = auto()


class Intent(NamedTuple):
    # A name with no pin. Empty if the call is about none.
    matrix: str = ""
    effect: Effect = Effect.READ
    # It goes on after its write, so that a server which stops may end it with the write done.
    waits: bool = False
    # It is worth an attempt at each member, but no pause.
    hurried: bool = False


def intent_of(request: Any) -> Intent:
    """A computing call is about its first named operand, or else its destination."""
    if hasattr(request, "store_as"):
        if not request.HasField("store_as"):
            return Intent(next(_operand_names(request), ""))
        names, destination = list(_operand_names(request)), request.store_as
        # Run twice, x = A x would give A A x.
        effect = Effect.SINGLE_WRITE if destination.name in names else _of_write(destination)
        return Intent(names[0] if names else destination.name, effect)
    name = _unpinned(getattr(request, "name", ""))
    match request:
        case catalog_pb2.PutRequest():
            return Intent(name, _of_write(request), request.wait)
        case catalog_pb2.PromoteRequest():
            return Intent(name, _of_write(request))
        case catalog_pb2.DeleteRequest():
            # A repeat could remove what another caller has put since.
            return Intent(name, Effect.SINGLE_WRITE)
    return Intent(name)


def _of_write(write: Any) -> Effect:
    """A write that has run changes the generation that its repeat would ask for."""
    return Effect.SINGLE_WRITE if write.HasField("if_generation") else Effect.REPEATABLE_WRITE


def _operand_names(message: Message) -> Iterator[str]:
    if isinstance(message, compute_pb2.Operand):
        if message.name:
            yield _unpinned(message.name)
        return
    if isinstance(message, compute_pb2.ChainStep):
        yield _unpinned(message.matrix)
    for field, value in message.ListFields():
        if field.message_type:
            for part in [value] if isinstance(value, Message) else value:
                yield from _operand_names(part)


def _unpinned(reference: str) -> str:
    return reference.partition("@")[0]
