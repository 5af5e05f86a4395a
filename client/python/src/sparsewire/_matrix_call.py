"""What the RPCs that give a whole answer have in common: a matrix, and operands beside it."""

from dataclasses import dataclass, replace
from typing import Any, Self

from sparsewire import _catalog, _operand
from sparsewire._array import Array
from sparsewire._catalog import Destination, Named
from sparsewire._labels import Labels
from sparsewire._operand import Operand
from sparsewire._product import OPS, Op
from sparsewire._steps import Steps
from sparsewire._temporaries import Temporary


@dataclass(frozen=True)
class MatrixCall:
    a: Named | Array
    op: Op
    # The others, by their fields in the request.
    operands: dict[str, Operand]

    @property
    def request_bytes(self) -> int:
        return _operand.request_bytes(self.a, *self.operands.values())

    def with_operands(self, **operands: Operand) -> Self:
        return replace(self, operands=self.operands | operands)

    def on_one_version(self, temporary: Temporary, room: int) -> Steps[Self]:
        """Pins the matrix, so that all the pieces of the call see the same."""
        a = yield from _operand.by_name(self.a, temporary, room)
        return replace(self, a=(yield from _catalog.pin(a)))

    def within_room(self, temporary: Temporary, room: int) -> Steps[Self]:
        """Gives names to as many operands as it takes for the request to fit."""
        call = self
        if call.request_bytes > room:
            call = replace(call, a=(yield from _operand.by_name(call.a, temporary, room)))
        for key, operand in call.operands.items():
            if call.request_bytes > room:
                named = yield from _operand.by_name(operand, temporary, room)
                call = call.with_operands(**{key: named})
        return call

    def labels_of_a(self, version: str) -> Steps[tuple[Labels | None, Labels | None]]:
        """Of its rows and of its columns, whatever the op, in the version that answered."""
        if isinstance(self.a, Array):
            return self.a.row_labels, self.a.column_labels
        return (yield from _catalog.get_labels(f"{self.a.name}@{version}"))

    def _operand_fields(
        self, payloads: list[memoryview], destination: Destination | None
    ) -> dict[str, Any]:
        return {
            "a": _operand.encode(self.a, payloads),
            "op": OPS[self.op],
            **{key: _operand.encode(each, payloads) for key, each in self.operands.items()},
            "store_as": _operand.encode_destination(destination),
        }
