"""What a computing call works on: an array on the server, or one that travels with the call."""

from typing import TypeAlias

from sparsewire import _catalog, _wire
from sparsewire._array import Array
from sparsewire._catalog import Destination, Named
from sparsewire._dense import Dense
from sparsewire._error import invalid
from sparsewire._labels import LabelKind
from sparsewire._steps import Steps
from sparsewire._temporaries import Temporary
from sparsewire._unpacking import numbers_of
from sparsewire._v1 import compute_pb2

Operand: TypeAlias = Named | Array | Dense

_LONGEST_VARINT = 10


def request_bytes(*operands: Operand | None) -> int:
    """How much they add to a request, beyond a header of fixed size."""
    dense = sum(each.nbytes for each in operands if isinstance(each, Dense))
    arrays = (each for each in operands if isinstance(each, Array))
    return dense + sum(each._nbytes + len(each.entries) * _LONGEST_VARINT for each in arrays)


def label_kinds(a: Named | Array) -> tuple[LabelKind | None, LabelKind | None]:
    """Of the rows, and of the columns."""
    return a.label_kinds if isinstance(a, Named) else a._label_kinds


def encode(operand: Operand, payloads: list[memoryview]) -> compute_pb2.Operand:
    if isinstance(operand, Named):
        return compute_pb2.Operand(name=operand.reference)
    return compute_pb2.Operand(array=_wire.encode_array(_packed(operand), payloads))


def encode_destination(destination: Destination | None) -> compute_pb2.Destination | None:
    return compute_pb2.Destination(**vars(destination)) if destination else None


def by_name(operand: Operand, temporary: Temporary, room: int) -> Steps[Named]:
    """Puts an operand under a temporary name, unless it has a name already."""
    if isinstance(operand, Named):
        return operand
    return (yield from _catalog.put((yield from temporary()), _packed(operand), room))


def fitting(source: Named | Array, temporary: Temporary, room: int) -> Steps[Named | Array]:
    """Puts an array under a temporary name if it is too large for a message."""
    if request_bytes(source) <= room:
        return source
    return (yield from by_name(source, temporary, room))


def in_memory(field: str, operand: Named | Dense) -> Steps[Dense]:
    if isinstance(operand, Dense):
        return operand
    if operand.info.format != "dense":
        raise invalid("INVALID_FIELD", f"{field} is {operand.name!r}, which is sparse, not dense")
    array = yield from _catalog.get(operand)
    return Dense(numbers_of(array), array.batch is not None)


def _packed(operand: Array | Dense) -> Array:
    return operand.pack() if isinstance(operand, Dense) else operand
