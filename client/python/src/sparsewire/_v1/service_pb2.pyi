# Written by ./dev messages.
# mypy: ignore-errors
from sparsewire._v1 import catalog_pb2 as _catalog_pb2
from sparsewire._v1 import compute_pb2 as _compute_pb2
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class InfoRequest(_message.Message):
    __slots__ = []
    def __init__(self) -> None: ...

class InfoResponse(_message.Message):
    __slots__ = ["backend", "device", "limits", "release"]
    BACKEND_FIELD_NUMBER: _ClassVar[int]
    DEVICE_FIELD_NUMBER: _ClassVar[int]
    LIMITS_FIELD_NUMBER: _ClassVar[int]
    RELEASE_FIELD_NUMBER: _ClassVar[int]
    backend: str
    device: str
    limits: Limits
    release: str
    def __init__(self, release: _Optional[str] = ..., backend: _Optional[str] = ..., device: _Optional[str] = ..., limits: _Optional[_Union[Limits, _Mapping]] = ...) -> None: ...

class Limits(_message.Message):
    __slots__ = ["max_admitted_bytes", "max_batch", "max_extent", "max_items", "max_message_bytes"]
    MAX_ADMITTED_BYTES_FIELD_NUMBER: _ClassVar[int]
    MAX_BATCH_FIELD_NUMBER: _ClassVar[int]
    MAX_EXTENT_FIELD_NUMBER: _ClassVar[int]
    MAX_ITEMS_FIELD_NUMBER: _ClassVar[int]
    MAX_MESSAGE_BYTES_FIELD_NUMBER: _ClassVar[int]
    max_admitted_bytes: int
    max_batch: int
    max_extent: int
    max_items: int
    max_message_bytes: int
    def __init__(self, max_message_bytes: _Optional[int] = ..., max_admitted_bytes: _Optional[int] = ..., max_extent: _Optional[int] = ..., max_batch: _Optional[int] = ..., max_items: _Optional[int] = ...) -> None: ...
