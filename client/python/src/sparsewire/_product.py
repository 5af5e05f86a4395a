"""One product, and the one RPC that serves it if it fits in a message."""

import math
from dataclasses import dataclass
from typing import Literal, TypeAlias

from sparsewire import _dtypes, _operand, _records, _wire
from sparsewire._array import Array
from sparsewire._catalog import Destination, Named
from sparsewire._dense import Dense
from sparsewire._dtypes import Dtype, Numbers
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
    """alpha op(a) x + beta c."""

    a: Named | Array
    op: Op
    x: Named | Dense
    alpha: complex = 1
    beta: complex = 0
    c: Named | Dense | None = None
    dtype: Dtype | None = None
    deterministic: bool = False

    def plain(self, x: Dense) -> "Product":
        """op(a) times another x, and nothing more."""
        return Product(self.a, self.op, x, deterministic=self.deterministic)

    @property
    def result_dtype(self) -> Dtype:
        return self.dtype or (_dtypes.I32 if self.x.dtype == _dtypes.I8 else self.x.dtype)

    @property
    def batch(self) -> int | None:
        return self.x.batch if self.a.batch is None else self.a.batch

    @property
    def item_shape(self) -> tuple[int, ...]:
        """Of the result. A stored vector counts as one column."""
        rows, columns, *_ = (*self.a.shape, 1, 1)
        return (rows if self.op == "none" else columns, *self.x.shape[1:])

    @property
    def result_shape(self) -> tuple[int, ...]:
        return self.item_shape if self.batch is None else (self.batch, *self.item_shape)

    @property
    def request_bytes(self) -> int:
        return _operand.request_bytes(self.a, self.x, self.c)

    @property
    def reply_bytes(self) -> int:
        return math.prod(self.result_shape) * self.result_dtype.itemsize

    def check_c(self) -> None:
        """For a c that the server will not see whole."""
        c = self.c
        if c is not None and (c.shape != self.item_shape or c.batch not in (None, self.batch)):
            shape = c.shape if c.batch is None else (c.batch, *c.shape)
            raise invalid(
                "SHAPE_MISMATCH", f"c has shape {shape}, but the result has {self.result_shape}"
            )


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
        epilogue=compute_pb2.Epilogue(
            alpha=product.alpha.real,
            alpha_imag=product.alpha.imag,
            beta=product.beta.real,
            beta_imag=product.beta.imag,
            c=None if product.c is None else _operand.encode(product.c, payloads),
            dtype=_dtypes.CODES[product.result_dtype] if product.dtype else None,
        ),
        deterministic=product.deterministic,
        store_as=_operand.encode_destination(destination),
    )
    return ask("Multiply", request, compute_pb2.MultiplyResponse, payloads)
