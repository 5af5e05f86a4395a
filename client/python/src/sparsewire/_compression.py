"""The steps of compress, at any size."""

from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

from numpy.typing import DTypeLike

from sparsewire import _catalog, _dtypes, _operand, _records, _unpacking, _wire
from sparsewire._array import Array, Format, Layout
from sparsewire._catalog import Destination, Named
from sparsewire._conversion import copy_of
from sparsewire._error import Error
from sparsewire._packing import pack_matrix_or_filter
from sparsewire._records import CompressionReport
from sparsewire._steps import Steps, ask
from sparsewire._temporaries import Temporary, with_temporaries
from sparsewire._v1 import array_pb2, compute_pb2

Pruning: TypeAlias = Literal["position", "magnitude"]

_PRUNINGS: dict[Pruning, array_pb2.Pruning] = {
    "position": array_pb2.PRUNING_POSITION,
    "magnitude": array_pb2.PRUNING_MAGNITUDE,
}


@dataclass(frozen=True, eq=False, kw_only=True)
class Compressed(Array):
    """An Array, with a report of what was lost to make it."""

    report: CompressionReport

    def unpack(self) -> Any:
        """As get would return it: in NumPy's or SciPy's type, unless it is 2:4 or 1:2."""
        return _unpacking.unpack(self)


def encode(
    format: Format | None,
    layout: Layout,
    prune: Pruning | None,
    threshold: float | None,
    top_n: int | None,
) -> array_pb2.Compression:
    return array_pb2.Compression(
        threshold=threshold,
        top_n=top_n,
        format=None if format is None else _wire.encode_format(format),
        layout=_wire.encode_layout(layout),
        prune=None if prune is None else _wire.encode_word("prune", prune, _PRUNINGS),
    )


def pack_source(source: Any, dtype: DTypeLike | None) -> Array:
    """Weights in int8 are quantised, and are not whole numbers that stand for floats."""
    if dtype is None and getattr(source, "dtype", None) == _dtypes.I8:
        dtype = _dtypes.I8
    return pack_matrix_or_filter("source", source, None if dtype is None else _dtypes.parse(dtype))


def fetch(
    source: Named | Array, compression: array_pb2.Compression, room: int
) -> Steps[Compressed]:
    def compressed(array: Array, report: CompressionReport) -> Compressed:
        array = replace(array, filter_size=source.filter_size)
        return Compressed(**vars(_unpacking.in_rows(array)), report=report)

    refusal = None
    if _operand.request_bytes(source) <= room:
        try:
            reply, payloads = yield from _ask(source, compression)
        except Error as error:
            if error.reason != "TOO_LARGE":
                raise
            refusal = error
        else:
            array = copy_of(_wire.decode_array(reply.array, payloads))
            return compressed(array, _records.decode_report(reply.report))

    def work(temporary: Temporary) -> Steps[Compressed]:
        named, report = yield from store(source, compression, (yield from temporary()), room)
        conversion = array_pb2.Conversion(format=compression.format, layout=compression.layout)
        return compressed((yield from _catalog.get(named, conversion)), report)

    return (yield from with_temporaries(work, refusal))


def store(
    source: Named | Array, compression: array_pb2.Compression, destination: Destination, room: int
) -> Steps[tuple[Named, CompressionReport]]:
    def work(temporary: Temporary) -> Steps[tuple[Named, CompressionReport]]:
        operand = yield from _operand.fitting(source, temporary, room)
        reply, _ = yield from _ask(operand, compression, destination)
        stored = destination.holding(reply.stored, source.filter_size)
        return stored, _records.decode_report(reply.report)

    return (yield from with_temporaries(work))


def _ask(
    source: Named | Array,
    compression: array_pb2.Compression,
    destination: Destination | None = None,
) -> Steps[tuple[compute_pb2.CompressResponse, list[memoryview]]]:
    payloads: list[memoryview] = []
    request = compute_pb2.CompressRequest(
        source=_operand.encode(source, payloads),
        compression=compression,
        store_as=_operand.encode_destination(destination),
    )
    return ask("Compress", request, compute_pb2.CompressResponse, payloads)
