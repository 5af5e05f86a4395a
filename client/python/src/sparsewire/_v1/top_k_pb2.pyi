# Written by ./dev messages.
# mypy: ignore-errors
from sparsewire._v1 import array_pb2 as _array_pb2
from sparsewire._v1 import catalog_pb2 as _catalog_pb2
from sparsewire._v1 import compute_pb2 as _compute_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class TopKRequest(_message.Message):
    __slots__ = ["a", "allow", "exclude", "k", "min_score", "omit_labels", "op", "payloads", "queries", "reply_as_lists", "skip_unknown", "store_as"]
    ALLOW_FIELD_NUMBER: _ClassVar[int]
    A_FIELD_NUMBER: _ClassVar[int]
    EXCLUDE_FIELD_NUMBER: _ClassVar[int]
    K_FIELD_NUMBER: _ClassVar[int]
    MIN_SCORE_FIELD_NUMBER: _ClassVar[int]
    OMIT_LABELS_FIELD_NUMBER: _ClassVar[int]
    OP_FIELD_NUMBER: _ClassVar[int]
    PAYLOADS_FIELD_NUMBER: _ClassVar[int]
    QUERIES_FIELD_NUMBER: _ClassVar[int]
    REPLY_AS_LISTS_FIELD_NUMBER: _ClassVar[int]
    SKIP_UNKNOWN_FIELD_NUMBER: _ClassVar[int]
    STORE_AS_FIELD_NUMBER: _ClassVar[int]
    a: _compute_pb2.Operand
    allow: _compute_pb2.Operand
    exclude: _compute_pb2.Operand
    k: int
    min_score: float
    omit_labels: bool
    op: _array_pb2.Op
    payloads: _containers.RepeatedScalarFieldContainer[bytes]
    queries: _compute_pb2.Operand
    reply_as_lists: bool
    skip_unknown: bool
    store_as: _compute_pb2.Destination
    def __init__(self, a: _Optional[_Union[_compute_pb2.Operand, _Mapping]] = ..., op: _Optional[_Union[_array_pb2.Op, str]] = ..., queries: _Optional[_Union[_compute_pb2.Operand, _Mapping]] = ..., k: _Optional[int] = ..., exclude: _Optional[_Union[_compute_pb2.Operand, _Mapping]] = ..., allow: _Optional[_Union[_compute_pb2.Operand, _Mapping]] = ..., min_score: _Optional[float] = ..., reply_as_lists: bool = ..., store_as: _Optional[_Union[_compute_pb2.Destination, _Mapping]] = ..., skip_unknown: bool = ..., omit_labels: bool = ..., payloads: _Optional[_Iterable[bytes]] = ...) -> None: ...

class TopKResponse(_message.Message):
    __slots__ = ["hits", "info", "labels", "labels_too_large", "payloads", "stored"]
    HITS_FIELD_NUMBER: _ClassVar[int]
    INFO_FIELD_NUMBER: _ClassVar[int]
    LABELS_FIELD_NUMBER: _ClassVar[int]
    LABELS_TOO_LARGE_FIELD_NUMBER: _ClassVar[int]
    PAYLOADS_FIELD_NUMBER: _ClassVar[int]
    STORED_FIELD_NUMBER: _ClassVar[int]
    hits: _array_pb2.Array
    info: _compute_pb2.CallInfo
    labels: _array_pb2.Labels
    labels_too_large: bool
    payloads: _containers.RepeatedScalarFieldContainer[bytes]
    stored: _catalog_pb2.PutResponse
    def __init__(self, hits: _Optional[_Union[_array_pb2.Array, _Mapping]] = ..., info: _Optional[_Union[_compute_pb2.CallInfo, _Mapping]] = ..., stored: _Optional[_Union[_catalog_pb2.PutResponse, _Mapping]] = ..., labels: _Optional[_Union[_array_pb2.Labels, _Mapping]] = ..., labels_too_large: bool = ..., payloads: _Optional[_Iterable[bytes]] = ...) -> None: ...
