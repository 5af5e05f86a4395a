"""One convolution or gradient, and the one RPC that serves it if it fits in a message."""

import math
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

from sparsewire import _images, _operand, _records, _wire
from sparsewire._array import Array
from sparsewire._catalog import Destination, Named
from sparsewire._conv_geometry import Geometry, Shape, Shapes
from sparsewire._dense import Dense
from sparsewire._dtypes import Dtype
from sparsewire._epilogue import Epilogue
from sparsewire._records import CallInfo
from sparsewire._steps import Steps, ask
from sparsewire._v1 import conv2d_pb2

Kind: TypeAlias = Literal["fprop", "dgrad", "wgrad"]


@dataclass(frozen=True)
class ConvCall:
    kind: Kind
    filter: Named | Array
    # Those of x and dy that the kind reads, as matrices of one dtype.
    images: dict[str, Named | Dense]
    shapes: Shapes
    geometry: Geometry
    epilogue: Epilogue
    dense_gradient: bool = False

    @property
    def operands(self) -> dict[str, Named | Dense]:
        """All but the filter."""
        return self.images | self.epilogue.operands

    def with_operands(self, **operands: Named | Dense) -> "ConvCall":
        images = {key: operands.pop(key, each) for key, each in self.images.items()}
        return replace(self, images=images, epilogue=self.epilogue.with_operands(**operands))

    @property
    def result_dtype(self) -> Dtype:
        return self.epilogue.result_dtype(next(iter(self.images.values())).dtype)

    @property
    def result_shape(self) -> Shape:
        x, filter, y = self.shapes
        return {"fprop": y, "dgrad": x, "wgrad": filter}[self.kind]

    @property
    def gives_sparse(self) -> bool:
        return self.kind == "wgrad" and not self.dense_gradient and self.filter.format != "dense"

    @property
    def request_bytes(self) -> int:
        return _operand.request_bytes(self.filter, *self.operands.values())

    @property
    def reply_bytes(self) -> int:
        """Of a dense result."""
        return math.prod(self.result_shape) * self.result_dtype.itemsize


def fetch(call: ConvCall) -> Steps[tuple[Array, Shapes, CallInfo]]:
    """The result is a view of the reply. The shapes are those of the version that served."""
    reply, payloads = yield from _ask(call)
    shapes = _shapes_of(reply, call)
    return _wire.decode_array(reply.y, payloads), shapes, _records.decode_call(reply.info)


def store(call: ConvCall, destination: Destination) -> Steps[tuple[Named, CallInfo]]:
    reply, _ = yield from _ask(call, destination)
    _, height, width, _ = _shapes_of(reply, call).filter
    stored = destination.holding(reply.stored, (height, width) if call.kind == "wgrad" else None)
    return stored, _records.decode_call(reply.info)


def _shapes_of(reply: conv2d_pb2.Conv2dResponse, call: ConvCall) -> Shapes:
    shapes = Shapes(call.shapes.x, tuple(reply.filter_shape), tuple(reply.y_shape))
    # They were checked against the filter as it was last seen, and the server sees only P Q.
    for key in ("dy", "c"):
        if isinstance(call.operands.get(key), Dense):
            _images.check_shape(key, call.shapes.y, shapes.y)
    return shapes


def _ask(
    call: ConvCall, destination: Destination | None = None
) -> Steps[tuple[conv2d_pb2.Conv2dResponse, list[memoryview]]]:
    payloads: list[memoryview] = []
    images = {key: _operand.encode(each, payloads) for key, each in call.images.items()}
    request = conv2d_pb2.Conv2dRequest(
        kind=f"CONV_KIND_{call.kind.upper()}",
        filter=_operand.encode(call.filter, payloads),
        x=images.get("x"),
        dy=images.get("dy"),
        x_shape=call.shapes.x,
        geometry=call.geometry.encode(),
        epilogue=call.epilogue.encode(payloads),
        split_k=call.geometry.split_k,
        dense_gradient=call.dense_gradient,
        store_as=_operand.encode_destination(destination),
    )
    return ask("Conv2d", request, conv2d_pb2.Conv2dResponse, payloads)
