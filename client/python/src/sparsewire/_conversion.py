"""The steps of get and convert, at any size."""

from dataclasses import dataclass, replace
from typing import Any, TypedDict

from numpy.typing import DTypeLike

from sparsewire import _catalog, _dtypes, _operand, _wire
from sparsewire._array import GROUPED_FORMATS, Array, Format, Layout
from sparsewire._catalog import Destination, Named
from sparsewire._error import Error, invalid
from sparsewire._settings import extents
from sparsewire._steps import Steps, ask
from sparsewire._temporaries import Temporary, with_temporaries
from sparsewire._unpacking import in_rows, unpack
from sparsewire._v1 import array_pb2, compute_pb2


class ConversionOptions(TypedDict, total=False):
    """The keywords that get and convert share."""

    dtype: DTypeLike | None
    drop_zeros: bool
    index_dtype: DTypeLike | None
    block_shape: tuple[int, int] | None
    capacity: int | None
    truncate: bool
    layout: Layout
    raw: bool


@dataclass(frozen=True)
class Conversion:
    format: Format | None = None
    dtype: DTypeLike | None = None
    drop_zeros: bool = False
    index_dtype: DTypeLike | None = None
    block_shape: tuple[int, int] | None = None
    capacity: int | None = None
    truncate: bool = False
    layout: Layout = "plain"
    raw: bool = False

    def encode(self) -> array_pb2.Conversion:
        return array_pb2.Conversion(
            format=None if self.format is None else _wire.encode_format(self.format),
            dtype=_code_of(self.dtype),
            drop_zeros=self.drop_zeros,
            index_dtype=_code_of(self.index_dtype),
            block_shape=None
            if self.block_shape is None
            else extents("block_shape", self.block_shape),
            capacity=self.capacity,
            truncate=self.truncate,
            layout=_wire.encode_layout(self.layout),
        )


def convert(source: Named | Array, conversion: Conversion, room: int) -> Steps[Any]:
    """Returns SciPy's or NumPy's type, or an Array if it is asked for, padded or 2:4."""
    format = conversion.format or source.format
    if conversion.raw or conversion.capacity is not None or format in GROUPED_FORMATS:
        return in_rows((yield from _fetch(source, conversion.encode(), room)))
    dtype = None if conversion.dtype is None else _dtypes.parse(conversion.dtype)
    if format != "dense" and dtype in _dtypes.SHORT_FLOATS:
        raise invalid(
            "DTYPE_MISMATCH",
            f"SciPy's sparse arrays do not support {dtype}; pass raw=True for a sparsewire.Array",
        )
    return unpack((yield from _fetch(source, conversion.encode(), room)))


def store(
    source: Named | Array, conversion: Conversion, destination: Destination, room: int
) -> Steps[Named]:
    message = conversion.encode()

    def work(temporary: Temporary) -> Steps[Named]:
        operand = yield from _operand.fitting(source, temporary, room)
        reply, _ = yield from _ask(operand, message, destination)
        return destination.holding(reply.stored, source.filter_size)

    return (yield from with_temporaries(work))


def copy_of(views: Array) -> Array:
    """In memory that is aligned and writable, which that of a reply is not."""
    copies: dict[str, Any] = {field: part.copy() for field, part in views._parts.items()}
    copies |= {field: labels._copy() for field, labels in views._labels.items()}
    return replace(views, **copies)


def _fetch(source: Named | Array, conversion: array_pb2.Conversion, room: int) -> Steps[Array]:
    refusal = None
    if isinstance(source, Array) and _operand.request_bytes(source) <= room:
        try:
            reply, payloads = yield from _ask(source, conversion)
        except Error as error:
            # Only the server can tell how large a sparse result is.
            if error.reason != "TOO_LARGE":
                raise
            refusal = error
        else:
            array = copy_of(_wire.decode_array(reply.array, payloads))
            return replace(array, filter_size=source.filter_size)

    def work(temporary: Temporary) -> Steps[Array]:
        named = yield from _operand.by_name(source, temporary, room)
        return (yield from _catalog.get(named, conversion))

    return (yield from with_temporaries(work, refusal))


def _ask(
    source: Named | Array, conversion: array_pb2.Conversion, destination: Destination | None = None
) -> Steps[tuple[compute_pb2.ConvertResponse, list[memoryview]]]:
    payloads: list[memoryview] = []
    request = compute_pb2.ConvertRequest(
        source=_operand.encode(source, payloads),
        conversion=conversion,
        store_as=_operand.encode_destination(destination),
    )
    return ask("Convert", request, compute_pb2.ConvertResponse, payloads)


def _code_of(dtype: DTypeLike | None) -> array_pb2.Dtype:
    return array_pb2.DTYPE_UNSPECIFIED if dtype is None else _dtypes.CODES[_dtypes.parse(dtype)]
