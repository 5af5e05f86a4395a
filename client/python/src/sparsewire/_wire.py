"""The codec between bytes and messages.

Protobuf handles a message's small header. Its bulk payloads, in field 15, bypass it, and are copied
once in each direction. The bytes are ordinary protobuf all the same.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeVar, get_args

import numpy as np
from google.protobuf.message import DecodeError, Message

from sparsewire import _dtypes
from sparsewire._array import INDEX_PARTS, LABEL_FIELDS, Array, Format, Layout
from sparsewire._dtypes import Numbers
from sparsewire._error import bad_reply, invalid
from sparsewire._labels import Labels
from sparsewire._v1 import array_pb2

M = TypeVar("M", bound=Message)
W = TypeVar("W", bound=str)
C = TypeVar("C")

_VARINT, _FIXED64, _DELIMITED, _FIXED32 = 0, 1, 2, 5
_PAYLOAD_TAG = 15 << 3 | _DELIMITED

_SPELT_OUT = {"2:4": "two_four", "1:2": "one_two"}
_FORMATS: dict[Format, array_pb2.Format] = {
    name: getattr(array_pb2, f"FORMAT_{_SPELT_OUT.get(name, name).upper()}")
    for name in get_args(Format)
}
FORMATS_BY_CODE = {code: name for name, code in _FORMATS.items()}
_LAYOUTS: dict[Layout, array_pb2.Layout] = {
    name: getattr(array_pb2, f"LAYOUT_{name.upper()}") for name in get_args(Layout)
}


def serialize(header: Message | None, payloads: Sequence[memoryview] = ()) -> bytes:
    pieces: list[bytes | memoryview] = [] if header is None else [header.SerializeToString()]
    for payload in payloads:
        pieces += (_varint(_PAYLOAD_TAG), _varint(len(payload)), payload)
    return b"".join(pieces)


def serialize_shares(payloads: Sequence[memoryview], room: int) -> Iterator[bytes]:
    """Messages of at most `room` bulk bytes. Payload i of each continues payload i."""
    for position, payload in enumerate(payloads):
        for start in range(0, len(payload), room):
            yield serialize(None, [payload[:0]] * position + [payload[start : start + room]])


def parse(kind: type[M], wire: bytes) -> tuple[M, list[memoryview]]:
    """The payloads are views of `wire`: read-only, and at any alignment."""
    view = memoryview(wire)
    fields, payloads = [], []
    end = 0
    try:
        while end < len(wire):
            start = end
            tag, body, end = _field_at(wire, start)
            if tag == _PAYLOAD_TAG:
                payloads.append(view[body:end])
            else:
                fields.append(view[start:end])
        return kind.FromString(b"".join(fields)), payloads
    except (DecodeError, IndexError):
        raise bad_reply(f"the reply is not a valid {kind.__name__}") from None


def encode_word(field: str, word: W, codes: Mapping[W, C]) -> C:
    if not isinstance(word, str) or word not in codes:
        raise invalid("INVALID_FIELD", f"{field} {word!r} is not one of {', '.join(codes)}")
    return codes[word]


def encode_format(name: Format) -> array_pb2.Format:
    return encode_word("format", name, _FORMATS)


def encode_layout(name: Layout) -> array_pb2.Layout:
    return encode_word("layout", name, _LAYOUTS)


def encode_array(array: Array, payloads: list[memoryview]) -> array_pb2.Array:
    """Appends views of the parts, which are flat and contiguous, to `payloads`."""
    parts = _encode_parts(array._parts, payloads)
    for field, labels in array._labels.items():
        parts[field] = array_pb2.Labels(**_encode_parts(labels._parts, payloads))
    return array_pb2.Array(
        format=encode_format(array.format),
        shape=array.shape,
        strides=array.strides,
        block_shape=array.block_shape,
        entries=array.entries,
        padded=array.padded,
        batch=array.batch,
        batch_stride=array.batch_stride,
        layout=encode_layout(array.layout),
        **parts,
    )


def decode_array(message: array_pb2.Array, payloads: Sequence[memoryview]) -> Array:
    """The parts are views of `payloads`."""
    parts = _decode_parts(message, ("values", "meta", *INDEX_PARTS), payloads)
    for field in LABEL_FIELDS:
        if message.HasField(field):
            parts[field] = decode_labels(getattr(message, field), payloads)
    return Array(
        format=_decode_word("format", message.format, _FORMATS),
        shape=tuple(message.shape),
        strides=tuple(message.strides),
        block_shape=tuple(message.block_shape),
        entries=tuple(message.entries),
        batch=message.batch if message.HasField("batch") else None,
        layout=_decode_word("layout", message.layout or array_pb2.LAYOUT_PLAIN, _LAYOUTS),
        **parts,
    )


def decode_labels(message: array_pb2.Labels, payloads: Sequence[memoryview]) -> Labels:
    """The parts are views of `payloads`."""
    return Labels(**_decode_parts(message, ("values", "offsets"), payloads))


class Joiner:
    """Copies payloads, whole or in shares, into memory that is aligned and writable."""

    def __init__(self, sizes: Sequence[int]) -> None:
        self._payloads = [np.empty(size, np.uint8).data for size in sizes]
        self._unfilled = list(self._payloads)

    def append(self, shares: Sequence[memoryview]) -> None:
        for position, share in enumerate(shares):
            if position >= len(self._unfilled) or len(share) > len(self._unfilled[position]):
                raise bad_reply(f"the reply's payload {position} is longer than it stated")
            self._unfilled[position][: len(share)] = share
            self._unfilled[position] = self._unfilled[position][len(share) :]

    def whole(self) -> list[memoryview]:
        if any(self._unfilled):
            raise bad_reply("the reply ended before its payloads were whole")
        return self._payloads


def _encode_parts(parts: Mapping[str, Numbers], payloads: list[memoryview]) -> dict[str, Any]:
    encoded = {}
    for field, part in parts.items():
        encoded[field] = array_pb2.Elements(dtype=_dtypes.CODES[part.dtype], payload=len(payloads))
        payloads.append(part.view(np.uint8).data)
    return encoded


def _decode_parts(
    message: Message, fields: Sequence[str], payloads: Sequence[memoryview]
) -> dict[str, Any]:
    parts = {}
    for field in fields:
        if field == "values" or message.HasField(field):
            elements = getattr(message, field)
            try:
                payload = np.frombuffer(payloads[elements.payload], np.uint8)
                parts[field] = payload.view(_dtypes.decode(elements.dtype))
            except (IndexError, ValueError):
                raise bad_reply(f"the reply's {field} are missing or cut short") from None
    return parts


def _decode_word(field: str, code: C, codes: Mapping[W, C]) -> W:
    for word, known in codes.items():
        if known == code:
            return word
    raise bad_reply(f"the reply has {field} {code}, which this release does not know")


def _varint(number: int) -> bytes:
    encoded = bytearray()
    while number > 0x7F:
        encoded.append(number & 0x7F | 0x80)
        number >>= 7
    encoded.append(number)
    return bytes(encoded)


def _varint_at(wire: bytes, start: int) -> tuple[int, int]:
    """Its value, and where it ends."""
    number = 0
    for length in range(10):
        byte = wire[start + length]
        number |= (byte & 0x7F) << 7 * length
        if byte < 0x80:
            return number, start + length + 1
    raise DecodeError


def _field_at(wire: bytes, start: int) -> tuple[int, int, int]:
    """Its tag, and where its body starts and ends."""
    tag, body = _varint_at(wire, start)
    if tag & 7 == _VARINT:
        size = _varint_at(wire, body)[1] - body
    elif tag & 7 == _DELIMITED:
        size, body = _varint_at(wire, body)
    else:
        size = {_FIXED64: 8, _FIXED32: 4}.get(tag & 7, len(wire))
    if body + size > len(wire):
        raise DecodeError
    return tag, body, body + size
