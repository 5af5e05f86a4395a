# Written by ./dev messages.
# mypy: ignore-errors
from sparsewire._v1 import catalog_pb2 as _catalog_pb2
from sparsewire._v1 import compute_pb2 as _compute_pb2
from sparsewire._v1 import conv2d_pb2 as _conv2d_pb2
from sparsewire._v1 import iteration_pb2 as _iteration_pb2
from sparsewire._v1 import top_k_pb2 as _top_k_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor
ROLE_ADMIN: Role
ROLE_READ: Role
ROLE_UNSPECIFIED: Role
ROLE_WRITE: Role

class Access(_message.Message):
    __slots__ = ["prefixes", "principal", "role"]
    PREFIXES_FIELD_NUMBER: _ClassVar[int]
    PRINCIPAL_FIELD_NUMBER: _ClassVar[int]
    ROLE_FIELD_NUMBER: _ClassVar[int]
    prefixes: _containers.RepeatedScalarFieldContainer[str]
    principal: str
    role: Role
    def __init__(self, principal: _Optional[str] = ..., role: _Optional[_Union[Role, str]] = ..., prefixes: _Optional[_Iterable[str]] = ...) -> None: ...

class InfoRequest(_message.Message):
    __slots__ = []
    def __init__(self) -> None: ...

class InfoResponse(_message.Message):
    __slots__ = ["access", "backend", "device", "limits", "release"]
    ACCESS_FIELD_NUMBER: _ClassVar[int]
    BACKEND_FIELD_NUMBER: _ClassVar[int]
    DEVICE_FIELD_NUMBER: _ClassVar[int]
    LIMITS_FIELD_NUMBER: _ClassVar[int]
    RELEASE_FIELD_NUMBER: _ClassVar[int]
    access: Access
    backend: str
    device: str
    limits: Limits
    release: str
    def __init__(self, release: _Optional[str] = ..., backend: _Optional[str] = ..., device: _Optional[str] = ..., limits: _Optional[_Union[Limits, _Mapping]] = ..., access: _Optional[_Union[Access, _Mapping]] = ...) -> None: ...

class Limits(_message.Message):
    __slots__ = ["cache_bytes", "idle_seconds", "max_admitted_bytes", "max_batch", "max_calls", "max_extent", "max_items", "max_message_bytes", "max_names", "max_stored_bytes", "max_streams", "resident_bytes", "workspace_bytes"]
    CACHE_BYTES_FIELD_NUMBER: _ClassVar[int]
    IDLE_SECONDS_FIELD_NUMBER: _ClassVar[int]
    MAX_ADMITTED_BYTES_FIELD_NUMBER: _ClassVar[int]
    MAX_BATCH_FIELD_NUMBER: _ClassVar[int]
    MAX_CALLS_FIELD_NUMBER: _ClassVar[int]
    MAX_EXTENT_FIELD_NUMBER: _ClassVar[int]
    MAX_ITEMS_FIELD_NUMBER: _ClassVar[int]
    MAX_MESSAGE_BYTES_FIELD_NUMBER: _ClassVar[int]
    MAX_NAMES_FIELD_NUMBER: _ClassVar[int]
    MAX_STORED_BYTES_FIELD_NUMBER: _ClassVar[int]
    MAX_STREAMS_FIELD_NUMBER: _ClassVar[int]
    RESIDENT_BYTES_FIELD_NUMBER: _ClassVar[int]
    WORKSPACE_BYTES_FIELD_NUMBER: _ClassVar[int]
    cache_bytes: int
    idle_seconds: float
    max_admitted_bytes: int
    max_batch: int
    max_calls: int
    max_extent: int
    max_items: int
    max_message_bytes: int
    max_names: int
    max_stored_bytes: int
    max_streams: int
    resident_bytes: int
    workspace_bytes: int
    def __init__(self, max_message_bytes: _Optional[int] = ..., max_admitted_bytes: _Optional[int] = ..., max_extent: _Optional[int] = ..., max_batch: _Optional[int] = ..., max_items: _Optional[int] = ..., max_calls: _Optional[int] = ..., max_streams: _Optional[int] = ..., idle_seconds: _Optional[float] = ..., max_names: _Optional[int] = ..., max_stored_bytes: _Optional[int] = ..., cache_bytes: _Optional[int] = ..., resident_bytes: _Optional[int] = ..., workspace_bytes: _Optional[int] = ...) -> None: ...

class Role(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []
