"""One product, and the one RPC that serves it if it fits in a message."""

import math
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from sparsewire import _operand, _records, _wire
from sparsewire._array import Array
from sparsewire._catalog import Destination, Named
from sparsewire._dense import Dense
from sparsewire._dtypes import Dtype, Numbers
from sparsewire._epilogue import PER_COLUMN, Epilogue
from sparsewire._error import invalid
from sparsewire._records import CallInfo
from sparsewire._steps import Steps, ask
from sparsewire._unpacking import numbers_of
from sparsewire._v1 import array_pb2, compute_pb2

Op: TypeAlias = Literal["none", "transpose", "adjoint"]

OPS: dict[Op, array_pb2.Op] = {
    "none": array_pb2.OP_NONE,
    "transpose": array_pb2.OP_TRANSPOSE,
    "adjoint": array_pb2.OP_ADJOINT,
}


@dataclass(frozen=True)
class Product:
    """epilogue(op(a) x)."""

    a: Named | Array
    op: Op
    x: Named | Dense
    epilogue: Epilogue = field(default_factory=Epilogue)
    deterministic: bool = False

    def plain(self, x: Dense) -> "Product":
        """op(a) times another x, and nothing more."""
        return Product(self.a, self.op, x, deterministic=self.deterministic)

    @property
    def result_dtype(self) -> Dtype:
        return self.epilogue.result_dtype(self.x.dtype)

    @property
    def batch(self) -> int | None:
        return self.x.batch if self.a.batch is None else self.a.batch

    @property
    def item_shape(self) -> tuple[int, ...]:
        """Before any gate. A stored vector counts as one column."""
        rows, columns, *_ = (*self.a.shape, 1, 1)
        return (rows if self.op == "none" else columns, *self.x.shape[1:])

    @property
    def result_shape(self) -> tuple[int, ...]:
        rows, *columns = self.item_shape
        item = (rows // 2 if self.epilogue.gate else rows, *columns)
        return item if self.batch is None else (self.batch, *item)

    @property
    def request_bytes(self) -> int:
        return _operand.request_bytes(self.a, self.x, *self.epilogue.operands.values())

    @property
    def reply_bytes(self) -> int:
        return math.prod(self.result_shape) * self.result_dtype.itemsize

    def check_cut_operands(self) -> None:
        """For those that the server will not see whole."""
        c = self.epilogue.c
        if c is not None and (c.shape != self.item_shape or c.batch not in (None, self.batch)):
            shape = c.shape if c.batch is None else (c.batch, *c.shape)
            needed = self.item_shape if self.batch is None else (self.batch, *self.item_shape)
            raise invalid("SHAPE_MISMATCH", f"c has shape {shape}, but the product has {needed}")
        columns = math.prod(self.item_shape[1:])
        for key in PER_COLUMN:
            vector = self.epilogue.operands.get(key)
            shapes = ((columns,), (columns, 1), (1, columns))
            if vector is not None and (vector.shape not in shapes or vector.batch is not None):
                raise invalid("SHAPE_MISMATCH", f"{key} must be one vector of {columns} elements")


def fetch(product: Product) -> Steps[tuple[Numbers, CallInfo]]:
    """The result is a view of the reply: read-only, and at any alignment."""
    reply, payloads = yield from _ask(product)
    return numbers_of(_wire.decode_array(reply.y, payloads)), _records.decode_call(reply.info)


def store(product: Product, destination: Destination) -> Steps[tuple[Named, CallInfo]]:
    reply, _ = yield from _ask(product, destination)
    return destination.holding(reply.stored), _records.decode_call(reply.info)


def _ask(
    product: Product, destination: Destination | None = None
) -> Steps[tuple[compute_pb2.MultiplyResponse, list[memoryview]]]:
    payloads: list[memoryview] = []
    request = compute_pb2.MultiplyRequest(
        a=_operand.encode(product.a, payloads),
        op=OPS[product.op],
        x=_operand.encode(product.x, payloads),
        epilogue=product.epilogue.encode(payloads),
        deterministic=product.deterministic,
        store_as=_operand.encode_destination(destination),
    )
    return ask("Multiply", request, compute_pb2.MultiplyResponse, payloads)
