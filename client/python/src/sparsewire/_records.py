"""What the server reports, as plain values. The .proto files describe each field.

A word that a later server reports, and that this release does not know, is None.
"""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sparsewire import _dtypes, _wire
from sparsewire._array import Format
from sparsewire._labels import LabelKind
from sparsewire._v1 import array_pb2, catalog_pb2, compute_pb2, service_pb2

_LABEL_KINDS: dict[catalog_pb2.LabelKind, LabelKind] = {
    catalog_pb2.LABEL_KIND_INTEGER: "integer",
    catalog_pb2.LABEL_KIND_TEXT: "text",
}


@dataclass(frozen=True, kw_only=True)
class VersionInfo:
    version: str
    format: Format | None
    dtype: np.dtype[Any] | None
    shape: tuple[int, ...]
    batch: int | None
    entries: int
    stored_bytes: int
    create_time: datetime
    row_labels: LabelKind | None
    column_labels: LabelKind | None


@dataclass(frozen=True, kw_only=True)
class NameInfo:
    name: str
    generation: int
    current: str | None
    versions: tuple[VersionInfo, ...]


@dataclass(frozen=True, kw_only=True)
class Candidate:
    kernel: str
    variant: int
    seconds: float
    bytes: int
    failure: str


@dataclass(frozen=True, kw_only=True)
class PlanInfo:
    op: str | None
    kernel: str
    variant: int
    bytes: int
    bytes_per_entry: float | None
    min_width: int
    max_width: int
    deterministic: bool
    pending: bool
    timed_width: int
    candidates: tuple[Candidate, ...]
    convolution: bool


@dataclass(frozen=True, eq=False, kw_only=True)
class Structure:
    entries: int
    explicit_zeros: int
    shortest_row: int
    median_row: int
    longest_row: int
    empty_rows: int
    symmetry: str | None
    picture: NDArray[np.int32]


@dataclass(frozen=True, kw_only=True)
class Description(NameInfo):
    """A name, and the version of it that was asked about."""

    version: VersionInfo
    resident_bytes: int
    plans: tuple[PlanInfo, ...]
    structure: Structure | None


@dataclass(frozen=True, kw_only=True)
class CallInfo:
    version: str
    kernel: str
    batch_size: int
    queue_seconds: float
    compute_seconds: float


@dataclass(frozen=True, kw_only=True)
class CompressionReport:
    entries_before: int
    entries_after: int
    bytes_before: int
    bytes_after: int
    relative_error: float
    largest_dropped: float


@dataclass(frozen=True, kw_only=True)
class Limits:
    max_message_bytes: int
    max_admitted_bytes: int
    max_extent: int
    max_batch: int
    max_items: int
    max_calls: int
    max_streams: int
    idle_seconds: float
    max_names: int
    max_stored_bytes: int
    cache_bytes: int
    resident_bytes: int
    workspace_bytes: int


@dataclass(frozen=True, kw_only=True)
class Access:
    principal: str
    role: str | None
    prefixes: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class ServerInfo:
    release: str
    backend: str
    device: str
    limits: Limits
    access: Access


def decode_version(message: catalog_pb2.VersionInfo) -> VersionInfo:
    return VersionInfo(
        version=message.version,
        format=_wire.FORMATS_BY_CODE.get(message.format),
        dtype=_dtypes.BY_CODE.get(message.dtype),
        shape=tuple(message.shape),
        batch=message.batch if message.HasField("batch") else None,
        entries=message.entries,
        stored_bytes=message.stored_bytes,
        create_time=message.create_time.ToDatetime(UTC),
        row_labels=_LABEL_KINDS.get(message.row_labels),
        column_labels=_LABEL_KINDS.get(message.column_labels),
    )


def decode_name(message: catalog_pb2.NameInfo) -> NameInfo:
    versions = tuple(map(decode_version, message.versions))
    fields = _same_fields(NameInfo, message, current=message.current or None, versions=versions)
    return NameInfo(**fields)


def decode_description(message: catalog_pb2.DescribeResponse) -> Description:
    return Description(
        **vars(decode_name(message.name)),
        version=decode_version(message.version),
        resident_bytes=message.resident_bytes,
        plans=tuple(_decode_plan(plan, message.version.entries) for plan in message.plans),
        structure=_decode_structure(message.structure) if message.HasField("structure") else None,
    )


def decode_call(message: compute_pb2.CallInfo) -> CallInfo:
    return CallInfo(**_same_fields(CallInfo, message))


def decode_report(message: array_pb2.CompressionReport) -> CompressionReport:
    return CompressionReport(**_same_fields(CompressionReport, message))


def decode_server(message: service_pb2.InfoResponse) -> ServerInfo:
    limits = Limits(**_same_fields(Limits, message.limits))
    granted = message.access
    prefixes = tuple(granted.prefixes or [""])
    access = Access(principal=granted.principal, role=_word(granted, "role"), prefixes=prefixes)
    return ServerInfo(**_same_fields(ServerInfo, message, limits=limits, access=access))


def _decode_plan(message: catalog_pb2.PlanInfo, entries: int) -> PlanInfo:
    fields = _same_fields(
        PlanInfo,
        message,
        op=_word(message, "op"),
        bytes_per_entry=message.bytes / entries if entries else None,
        candidates=tuple(Candidate(**_same_fields(Candidate, each)) for each in message.candidates),
    )
    return PlanInfo(**fields)


def _decode_structure(message: catalog_pb2.Structure) -> Structure:
    fields = _same_fields(Structure, message)
    picture = message.picture
    fields["picture"] = np.array(picture.counts, np.int32).reshape(picture.rows, picture.columns)
    fields["symmetry"] = _word(message, "symmetry")
    return Structure(**fields)


def _same_fields(record: type, message: object, **others: Any) -> dict[str, Any]:
    same = (field for field in record.__annotations__ if field not in others)
    return {field: getattr(message, field) for field in same} | others


def _word(message: Any, field: str) -> str | None:
    """The value of an enum without its prefix: "transpose" for OP_TRANSPOSE."""
    enum = message.DESCRIPTOR.fields_by_name[field].enum_type
    value = enum.values_by_number.get(getattr(message, field))
    return str(value.name).partition("_")[2].lower() if value and value.number else None
