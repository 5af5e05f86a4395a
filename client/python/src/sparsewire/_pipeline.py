"""The steps of chain and elementwise: in one message where that will do, and else by name."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from sparsewire import _catalog, _dtypes, _operand, _records, _wire
from sparsewire._catalog import Destination, Named
from sparsewire._dense import Dense
from sparsewire._dtypes import Dtype, Numbers
from sparsewire._epilogue import Epilogue
from sparsewire._error import Error, invalid
from sparsewire._product import OPS, Op
from sparsewire._records import CallInfo
from sparsewire._steps import Steps, ask
from sparsewire._temporaries import Temporary, with_temporaries
from sparsewire._unpacking import numbers_of
from sparsewire._v1 import compute_pb2

# More than the names, shapes and numbers of one step take.
_STEP_BYTES = 1536
_MOST_PAYLOADS = 64


@dataclass(frozen=True)
class Pipeline:
    """An epilogue after each of the products. With none, one epilogue of x itself."""

    x: Named | Dense
    epilogues: Sequence[Epilogue]
    products: Sequence[tuple[Named, Op]] = ()
    transpose: bool = False
    deterministic: bool = False

    def fits(self, room: int) -> bool:
        """Whether one request can hold it."""
        operands = [self.x, *(operand for e in self.epilogues for operand in e.operands.values())]
        size = _operand.request_bytes(*operands) + len(self.products) * _STEP_BYTES
        return size <= room and sum(isinstance(each, Dense) for each in operands) <= _MOST_PAYLOADS


def run(
    pipeline: Pipeline, destination: Destination | None, room: int
) -> Steps[tuple[Numbers | Named, CallInfo]]:
    """`room` is the most bulk bytes in a message."""
    pipeline = _with_casts(pipeline)
    refusal = None
    if destination is None and pipeline.fits(room):
        try:
            reply, payloads = yield from _ask(pipeline, None)
        except Error as error:
            if error.reason != "TOO_LARGE":
                raise
            refusal = error
        else:
            y = numbers_of(_wire.decode_array(reply.y, payloads))
            return y.copy(order="K"), _records.decode_call(reply.info)

    def work(temporary: Temporary) -> Steps[tuple[Numbers | Named, CallInfo]]:
        sendable = pipeline
        if not pipeline.fits(room):
            sendable = yield from _by_name(pipeline, temporary, room)
        place = destination or (yield from temporary())
        reply, _ = yield from _ask(sendable, place)
        stored, info = place.holding(reply.stored), _records.decode_call(reply.info)
        if destination:
            return stored, info
        y = numbers_of((yield from _catalog.get(stored)))
        return pipeline.epilogues[-1].arrange(y, stored.batch is not None), info

    return (yield from with_temporaries(work, refusal))


def _with_casts(pipeline: Pipeline) -> Pipeline:
    x = pipeline.x
    if isinstance(x, Dense):
        x = x.cast("x", _dtype_of_x(x.dtype, pipeline))
    dtype, epilogues = x.dtype, []
    for epilogue in pipeline.epilogues:
        epilogues.append(epilogue.for_x(dtype))
        dtype = epilogue.result_dtype(dtype)
    return replace(pipeline, x=x, epilogues=epilogues)


def _dtype_of_x(dtype: Dtype, pipeline: Pipeline) -> Dtype:
    if not pipeline.products:
        return dtype if dtype in (_dtypes.I8, _dtypes.I32) else _dtypes.loaded_as(dtype)
    first, _ = pipeline.products[0]
    if _dtypes.is_complex(dtype) and not _dtypes.is_complex(first.dtype):
        raise invalid("DTYPE_MISMATCH", f"x is {dtype}, but the chain starts with {first.dtype}")
    return _dtypes.for_x(dtype, first.dtype)


def _by_name(pipeline: Pipeline, temporary: Temporary, room: int) -> Steps[Pipeline]:
    """Gives a name to x, and then to as many other operands as it takes for the request to fit."""
    epilogues = list(pipeline.epilogues)
    x = yield from _operand.by_name(pipeline.x, temporary, room)
    pipeline = replace(pipeline, x=x, epilogues=epilogues)
    for index, epilogue in enumerate(epilogues):
        for key, operand in epilogue.operands.items():
            if not pipeline.fits(room):
                named = yield from _operand.by_name(operand, temporary, room)
                epilogues[index] = epilogues[index].with_operands(**{key: named})
    return pipeline


def _ask(
    pipeline: Pipeline, destination: Destination | None
) -> Steps[tuple[Any, list[memoryview]]]:
    payloads: list[memoryview] = []
    x, store_as = _operand.encode(pipeline.x, payloads), _operand.encode_destination(destination)
    epilogues = [epilogue.encode(payloads) for epilogue in pipeline.epilogues]
    if not pipeline.products:
        request = compute_pb2.ElementwiseRequest(
            x=x, transpose=pipeline.transpose, epilogue=epilogues[0], store_as=store_as
        )
        return ask("Elementwise", request, compute_pb2.ElementwiseResponse, payloads)
    steps = [
        compute_pb2.ChainStep(matrix=matrix.reference, op=OPS[op], epilogue=epilogue)
        for (matrix, op), epilogue in zip(pipeline.products, epilogues, strict=True)
    ]
    chain = compute_pb2.ChainRequest(
        steps=steps, x=x, deterministic=pipeline.deterministic, store_as=store_as
    )
    return ask("Chain", chain, compute_pb2.ChainResponse, payloads)
