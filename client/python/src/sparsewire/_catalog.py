"""The steps that store, fetch and describe arrays by name."""

from dataclasses import dataclass, replace
from functools import partial

import grpc

from sparsewire import _names, _records, _wire
from sparsewire._array import Array, Format
from sparsewire._dtypes import Dtype
from sparsewire._error import Error, bad_reply, invalid
from sparsewire._intent import intent_of
from sparsewire._labels import LabelKind, Labels
from sparsewire._records import Description, ServerInfo, VersionInfo
from sparsewire._steps import Download, Steps, Upload, ask
from sparsewire._v1 import array_pb2, catalog_pb2, service_pb2

_STREAMED_MESSAGE_BYTES = 1 << 20


@dataclass(frozen=True)
class Named:
    """An array on the server. Unless it is pinned, `info` is only what was last seen of it."""

    name: str
    info: VersionInfo
    pinned: bool = True
    # R and S, if this client stored it as a filter. The server keeps only the matrix.
    filter_size: tuple[int, int] | None = None
    # Of the name, just after this client's write.
    generation: int | None = None

    @property
    def reference(self) -> str:
        return f"{self.name}@{self.info.version}" if self.pinned else self.name

    @property
    def format(self) -> Format:
        if self.info.format is None:
            raise bad_reply(f"{self.name!r} has a format that this release does not know")
        return self.info.format

    @property
    def shape(self) -> tuple[int, ...]:
        return self.info.shape

    @property
    def batch(self) -> int | None:
        return self.info.batch

    @property
    def dtype(self) -> Dtype:
        if self.info.dtype is None:
            raise bad_reply(f"{self.name!r} has a dtype that this release does not know")
        return self.info.dtype

    @property
    def label_kinds(self) -> tuple[LabelKind | None, LabelKind | None]:
        return self.info.row_labels, self.info.column_labels


@dataclass(frozen=True)
class Destination:
    """Where a write goes."""

    name: str
    stage: bool = False
    if_generation: int | None = None

    def __post_init__(self) -> None:
        _names.check_name(self.name)

    def holding(
        self, stored: catalog_pb2.PutResponse, filter_size: tuple[int, int] | None = None
    ) -> Named:
        info = _records.decode_version(stored.version)
        return Named(self.name, info, filter_size=filter_size, generation=stored.generation)


def optional_destination(
    name: str | None, stage: bool, if_generation: int | None
) -> Destination | None:
    if name is not None:
        return Destination(name, stage, if_generation)
    if stage or if_generation is not None:
        raise invalid("INVALID_FIELD", "stage and if_generation need store_as")
    return None


def info() -> Steps[ServerInfo]:
    reply, _ = yield from ask("Info", service_pb2.InfoRequest(), service_pb2.InfoResponse)
    return _records.decode_server(reply)


def describe(reference: str, picture_size: int = 0) -> Steps[Description]:
    if picture_size and abs(picture_size) >= 1 << 31:
        raise invalid("INVALID_FIELD", f"picture_size is {picture_size}, which is out of range")
    request = catalog_pb2.DescribeRequest(
        name=_names.check_reference(reference), picture_size=picture_size
    )
    reply, _ = yield from ask("Describe", request, catalog_pb2.DescribeResponse)
    return _records.decode_description(reply)


def resolve(reference: str) -> Steps[Named]:
    """Pins the version that a reference stands for now."""
    description = yield from describe(reference)
    if description.current is None and "@" not in reference:
        message = f"{reference!r} has only staged versions; pin or promote one"
        raise Error(grpc.StatusCode.NOT_FOUND, "VERSION_NOT_FOUND", message)
    return Named(description.name, description.version)


def pin(named: Named) -> Steps[Named]:
    return named if named.pinned else (yield from resolve(named.name))


def put(destination: Destination, array: Array, room: int, wait: bool = False) -> Steps[Named]:
    """`room` is the most bulk bytes that the server takes in a message."""
    payloads: list[memoryview] = []
    header = catalog_pb2.PutRequest(
        **vars(destination), array=_wire.encode_array(array, payloads), wait=wait
    )
    header.payload_sizes.extend(map(len, payloads))
    rest = partial(_wire.serialize_shares, payloads, min(room, _STREAMED_MESSAGE_BYTES))
    upload = Upload("Put", _wire.serialize(header), intent_of(header), rest)
    reply, _ = _wire.parse(catalog_pb2.PutResponse, (yield upload))
    return destination.holding(reply, array.filter_size)


def get(source: Named, conversion: array_pb2.Conversion | None = None) -> Steps[Array]:
    """The result is in memory of its own."""
    array = yield from _download(
        catalog_pb2.GetRequest(name=source.reference, conversion=conversion)
    )
    return replace(array, filter_size=source.filter_size)


def get_labels(reference: str) -> Steps[tuple[Labels | None, Labels | None]]:
    """Of the rows, and of the columns."""
    array = yield from _download(catalog_pb2.GetRequest(name=reference, labels_only=True))
    return array.row_labels, array.column_labels


def _download(request: catalog_pb2.GetRequest) -> Steps[Array]:
    name, _, _ = request.name.partition("@")
    first: tuple[catalog_pb2.GetResponse, _wire.Joiner] | None = None

    def receive(wire: bytes) -> None:
        nonlocal first
        header, shares = _wire.parse(catalog_pb2.GetResponse, wire)
        first = first or (header, _wire.Joiner(header.payload_sizes))
        first[1].append(shares)

    def start_over() -> bytes:
        nonlocal first
        assert first is not None
        request.name, first = f"{name}@{first[0].version}", None
        return _wire.serialize(request)

    yield Download("Get", _wire.serialize(request), intent_of(request), receive, start_over)
    if first is None:
        raise bad_reply("the server ended the call with no reply")
    return _wire.decode_array(first[0].array, first[1].whole())
