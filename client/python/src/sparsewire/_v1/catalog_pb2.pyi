# Written by ./dev messages.
# mypy: ignore-errors
from google.protobuf import timestamp_pb2 as _timestamp_pb2
from sparsewire._v1 import array_pb2 as _array_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor
LABEL_KIND_INTEGER: LabelKind
LABEL_KIND_TEXT: LabelKind
LABEL_KIND_UNSPECIFIED: LabelKind
SYMMETRY_HERMITIAN: Symmetry
SYMMETRY_NONE: Symmetry
SYMMETRY_PATTERN: Symmetry
SYMMETRY_SKEW_SYMMETRIC: Symmetry
SYMMETRY_SYMMETRIC: Symmetry
SYMMETRY_UNSPECIFIED: Symmetry

class Candidate(_message.Message):
    __slots__ = ["bytes", "failure", "kernel", "seconds", "variant"]
    BYTES_FIELD_NUMBER: _ClassVar[int]
    FAILURE_FIELD_NUMBER: _ClassVar[int]
    KERNEL_FIELD_NUMBER: _ClassVar[int]
    SECONDS_FIELD_NUMBER: _ClassVar[int]
    VARIANT_FIELD_NUMBER: _ClassVar[int]
    bytes: int
    failure: str
    kernel: str
    seconds: float
    variant: int
    def __init__(self, kernel: _Optional[str] = ..., variant: _Optional[int] = ..., seconds: _Optional[float] = ..., bytes: _Optional[int] = ..., failure: _Optional[str] = ...) -> None: ...

class DeleteRequest(_message.Message):
    __slots__ = ["if_generation", "name"]
    IF_GENERATION_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    if_generation: int
    name: str
    def __init__(self, name: _Optional[str] = ..., if_generation: _Optional[int] = ...) -> None: ...

class DeleteResponse(_message.Message):
    __slots__ = []
    def __init__(self) -> None: ...

class DescribeRequest(_message.Message):
    __slots__ = ["name", "picture_size"]
    NAME_FIELD_NUMBER: _ClassVar[int]
    PICTURE_SIZE_FIELD_NUMBER: _ClassVar[int]
    name: str
    picture_size: int
    def __init__(self, name: _Optional[str] = ..., picture_size: _Optional[int] = ...) -> None: ...

class DescribeResponse(_message.Message):
    __slots__ = ["name", "plans", "resident_bytes", "structure", "version"]
    NAME_FIELD_NUMBER: _ClassVar[int]
    PLANS_FIELD_NUMBER: _ClassVar[int]
    RESIDENT_BYTES_FIELD_NUMBER: _ClassVar[int]
    STRUCTURE_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    name: NameInfo
    plans: _containers.RepeatedCompositeFieldContainer[PlanInfo]
    resident_bytes: int
    structure: Structure
    version: VersionInfo
    def __init__(self, name: _Optional[_Union[NameInfo, _Mapping]] = ..., version: _Optional[_Union[VersionInfo, _Mapping]] = ..., resident_bytes: _Optional[int] = ..., plans: _Optional[_Iterable[_Union[PlanInfo, _Mapping]]] = ..., structure: _Optional[_Union[Structure, _Mapping]] = ...) -> None: ...

class GetRequest(_message.Message):
    __slots__ = ["conversion", "labels_only", "name", "reply_as_lists"]
    CONVERSION_FIELD_NUMBER: _ClassVar[int]
    LABELS_ONLY_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    REPLY_AS_LISTS_FIELD_NUMBER: _ClassVar[int]
    conversion: _array_pb2.Conversion
    labels_only: bool
    name: str
    reply_as_lists: bool
    def __init__(self, name: _Optional[str] = ..., reply_as_lists: bool = ..., conversion: _Optional[_Union[_array_pb2.Conversion, _Mapping]] = ..., labels_only: bool = ...) -> None: ...

class GetResponse(_message.Message):
    __slots__ = ["array", "payload_sizes", "payloads", "version"]
    ARRAY_FIELD_NUMBER: _ClassVar[int]
    PAYLOADS_FIELD_NUMBER: _ClassVar[int]
    PAYLOAD_SIZES_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    array: _array_pb2.Array
    payload_sizes: _containers.RepeatedScalarFieldContainer[int]
    payloads: _containers.RepeatedScalarFieldContainer[bytes]
    version: str
    def __init__(self, version: _Optional[str] = ..., array: _Optional[_Union[_array_pb2.Array, _Mapping]] = ..., payload_sizes: _Optional[_Iterable[int]] = ..., payloads: _Optional[_Iterable[bytes]] = ...) -> None: ...

class ListRequest(_message.Message):
    __slots__ = ["page_size", "page_token", "prefix"]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    PREFIX_FIELD_NUMBER: _ClassVar[int]
    page_size: int
    page_token: str
    prefix: str
    def __init__(self, prefix: _Optional[str] = ..., page_size: _Optional[int] = ..., page_token: _Optional[str] = ...) -> None: ...

class ListResponse(_message.Message):
    __slots__ = ["names", "next_page_token"]
    NAMES_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    names: _containers.RepeatedCompositeFieldContainer[NameInfo]
    next_page_token: str
    def __init__(self, names: _Optional[_Iterable[_Union[NameInfo, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class NameInfo(_message.Message):
    __slots__ = ["current", "generation", "name", "versions"]
    CURRENT_FIELD_NUMBER: _ClassVar[int]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    VERSIONS_FIELD_NUMBER: _ClassVar[int]
    current: str
    generation: int
    name: str
    versions: _containers.RepeatedCompositeFieldContainer[VersionInfo]
    def __init__(self, name: _Optional[str] = ..., generation: _Optional[int] = ..., current: _Optional[str] = ..., versions: _Optional[_Iterable[_Union[VersionInfo, _Mapping]]] = ...) -> None: ...

class Picture(_message.Message):
    __slots__ = ["columns", "counts", "rows"]
    COLUMNS_FIELD_NUMBER: _ClassVar[int]
    COUNTS_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    columns: int
    counts: _containers.RepeatedScalarFieldContainer[int]
    rows: int
    def __init__(self, rows: _Optional[int] = ..., columns: _Optional[int] = ..., counts: _Optional[_Iterable[int]] = ...) -> None: ...

class PlanInfo(_message.Message):
    __slots__ = ["bytes", "candidates", "convolution", "deterministic", "kernel", "max_width", "min_width", "op", "pending", "timed_width", "variant"]
    BYTES_FIELD_NUMBER: _ClassVar[int]
    CANDIDATES_FIELD_NUMBER: _ClassVar[int]
    CONVOLUTION_FIELD_NUMBER: _ClassVar[int]
    DETERMINISTIC_FIELD_NUMBER: _ClassVar[int]
    KERNEL_FIELD_NUMBER: _ClassVar[int]
    MAX_WIDTH_FIELD_NUMBER: _ClassVar[int]
    MIN_WIDTH_FIELD_NUMBER: _ClassVar[int]
    OP_FIELD_NUMBER: _ClassVar[int]
    PENDING_FIELD_NUMBER: _ClassVar[int]
    TIMED_WIDTH_FIELD_NUMBER: _ClassVar[int]
    VARIANT_FIELD_NUMBER: _ClassVar[int]
    bytes: int
    candidates: _containers.RepeatedCompositeFieldContainer[Candidate]
    convolution: bool
    deterministic: bool
    kernel: str
    max_width: int
    min_width: int
    op: _array_pb2.Op
    pending: bool
    timed_width: int
    variant: int
    def __init__(self, op: _Optional[_Union[_array_pb2.Op, str]] = ..., kernel: _Optional[str] = ..., bytes: _Optional[int] = ..., variant: _Optional[int] = ..., min_width: _Optional[int] = ..., max_width: _Optional[int] = ..., deterministic: bool = ..., pending: bool = ..., timed_width: _Optional[int] = ..., candidates: _Optional[_Iterable[_Union[Candidate, _Mapping]]] = ..., convolution: bool = ...) -> None: ...

class PromoteRequest(_message.Message):
    __slots__ = ["if_generation", "name"]
    IF_GENERATION_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    if_generation: int
    name: str
    def __init__(self, name: _Optional[str] = ..., if_generation: _Optional[int] = ...) -> None: ...

class PromoteResponse(_message.Message):
    __slots__ = ["name"]
    NAME_FIELD_NUMBER: _ClassVar[int]
    name: NameInfo
    def __init__(self, name: _Optional[_Union[NameInfo, _Mapping]] = ...) -> None: ...

class PutRequest(_message.Message):
    __slots__ = ["array", "if_generation", "name", "payload_sizes", "payloads", "stage", "wait"]
    ARRAY_FIELD_NUMBER: _ClassVar[int]
    IF_GENERATION_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    PAYLOADS_FIELD_NUMBER: _ClassVar[int]
    PAYLOAD_SIZES_FIELD_NUMBER: _ClassVar[int]
    STAGE_FIELD_NUMBER: _ClassVar[int]
    WAIT_FIELD_NUMBER: _ClassVar[int]
    array: _array_pb2.Array
    if_generation: int
    name: str
    payload_sizes: _containers.RepeatedScalarFieldContainer[int]
    payloads: _containers.RepeatedScalarFieldContainer[bytes]
    stage: bool
    wait: bool
    def __init__(self, name: _Optional[str] = ..., array: _Optional[_Union[_array_pb2.Array, _Mapping]] = ..., stage: bool = ..., if_generation: _Optional[int] = ..., payload_sizes: _Optional[_Iterable[int]] = ..., wait: bool = ..., payloads: _Optional[_Iterable[bytes]] = ...) -> None: ...

class PutResponse(_message.Message):
    __slots__ = ["generation", "version"]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    generation: int
    version: VersionInfo
    def __init__(self, version: _Optional[_Union[VersionInfo, _Mapping]] = ..., generation: _Optional[int] = ...) -> None: ...

class Structure(_message.Message):
    __slots__ = ["empty_rows", "entries", "explicit_zeros", "longest_row", "median_row", "picture", "shortest_row", "symmetry"]
    EMPTY_ROWS_FIELD_NUMBER: _ClassVar[int]
    ENTRIES_FIELD_NUMBER: _ClassVar[int]
    EXPLICIT_ZEROS_FIELD_NUMBER: _ClassVar[int]
    LONGEST_ROW_FIELD_NUMBER: _ClassVar[int]
    MEDIAN_ROW_FIELD_NUMBER: _ClassVar[int]
    PICTURE_FIELD_NUMBER: _ClassVar[int]
    SHORTEST_ROW_FIELD_NUMBER: _ClassVar[int]
    SYMMETRY_FIELD_NUMBER: _ClassVar[int]
    empty_rows: int
    entries: int
    explicit_zeros: int
    longest_row: int
    median_row: int
    picture: Picture
    shortest_row: int
    symmetry: Symmetry
    def __init__(self, entries: _Optional[int] = ..., explicit_zeros: _Optional[int] = ..., shortest_row: _Optional[int] = ..., median_row: _Optional[int] = ..., longest_row: _Optional[int] = ..., empty_rows: _Optional[int] = ..., symmetry: _Optional[_Union[Symmetry, str]] = ..., picture: _Optional[_Union[Picture, _Mapping]] = ...) -> None: ...

class VersionInfo(_message.Message):
    __slots__ = ["batch", "column_labels", "create_time", "dtype", "entries", "format", "row_labels", "shape", "stored_bytes", "version"]
    BATCH_FIELD_NUMBER: _ClassVar[int]
    COLUMN_LABELS_FIELD_NUMBER: _ClassVar[int]
    CREATE_TIME_FIELD_NUMBER: _ClassVar[int]
    DTYPE_FIELD_NUMBER: _ClassVar[int]
    ENTRIES_FIELD_NUMBER: _ClassVar[int]
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    ROW_LABELS_FIELD_NUMBER: _ClassVar[int]
    SHAPE_FIELD_NUMBER: _ClassVar[int]
    STORED_BYTES_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    batch: int
    column_labels: LabelKind
    create_time: _timestamp_pb2.Timestamp
    dtype: _array_pb2.Dtype
    entries: int
    format: _array_pb2.Format
    row_labels: LabelKind
    shape: _containers.RepeatedScalarFieldContainer[int]
    stored_bytes: int
    version: str
    def __init__(self, version: _Optional[str] = ..., dtype: _Optional[_Union[_array_pb2.Dtype, str]] = ..., shape: _Optional[_Iterable[int]] = ..., entries: _Optional[int] = ..., stored_bytes: _Optional[int] = ..., create_time: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., format: _Optional[_Union[_array_pb2.Format, str]] = ..., batch: _Optional[int] = ..., row_labels: _Optional[_Union[LabelKind, str]] = ..., column_labels: _Optional[_Union[LabelKind, str]] = ...) -> None: ...

class LabelKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []

class Symmetry(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []
