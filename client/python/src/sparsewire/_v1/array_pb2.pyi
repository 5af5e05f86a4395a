# Written by ./dev messages.
# mypy: ignore-errors
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor
DTYPE_BF16: Dtype
DTYPE_C128: Dtype
DTYPE_C64: Dtype
DTYPE_F16: Dtype
DTYPE_F32: Dtype
DTYPE_F64: Dtype
DTYPE_I32: Dtype
DTYPE_I64: Dtype
DTYPE_I8: Dtype
DTYPE_UNSPECIFIED: Dtype
FORMAT_BSR: Format
FORMAT_COO: Format
FORMAT_CSC: Format
FORMAT_CSR: Format
FORMAT_DENSE: Format
FORMAT_ONE_TWO: Format
FORMAT_TWO_FOUR: Format
FORMAT_UNSPECIFIED: Format
LAYOUT_BITMASK: Layout
LAYOUT_CUTLASS: Layout
LAYOUT_DENSE: Layout
LAYOUT_PLAIN: Layout
LAYOUT_UNSPECIFIED: Layout
OP_ADJOINT: Op
OP_NONE: Op
OP_TRANSPOSE: Op
OP_UNSPECIFIED: Op
PRUNING_MAGNITUDE: Pruning
PRUNING_POSITION: Pruning
PRUNING_UNSPECIFIED: Pruning

class Array(_message.Message):
    __slots__ = ["batch", "batch_offsets", "batch_stride", "block_shape", "column_indices", "column_labels", "entries", "format", "layout", "meta", "offsets", "padded", "row_indices", "row_labels", "shape", "strides", "values"]
    BATCH_FIELD_NUMBER: _ClassVar[int]
    BATCH_OFFSETS_FIELD_NUMBER: _ClassVar[int]
    BATCH_STRIDE_FIELD_NUMBER: _ClassVar[int]
    BLOCK_SHAPE_FIELD_NUMBER: _ClassVar[int]
    COLUMN_INDICES_FIELD_NUMBER: _ClassVar[int]
    COLUMN_LABELS_FIELD_NUMBER: _ClassVar[int]
    ENTRIES_FIELD_NUMBER: _ClassVar[int]
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    LAYOUT_FIELD_NUMBER: _ClassVar[int]
    META_FIELD_NUMBER: _ClassVar[int]
    OFFSETS_FIELD_NUMBER: _ClassVar[int]
    PADDED_FIELD_NUMBER: _ClassVar[int]
    ROW_INDICES_FIELD_NUMBER: _ClassVar[int]
    ROW_LABELS_FIELD_NUMBER: _ClassVar[int]
    SHAPE_FIELD_NUMBER: _ClassVar[int]
    STRIDES_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    batch: int
    batch_offsets: Elements
    batch_stride: int
    block_shape: _containers.RepeatedScalarFieldContainer[int]
    column_indices: Elements
    column_labels: Labels
    entries: _containers.RepeatedScalarFieldContainer[int]
    format: Format
    layout: Layout
    meta: Elements
    offsets: Elements
    padded: bool
    row_indices: Elements
    row_labels: Labels
    shape: _containers.RepeatedScalarFieldContainer[int]
    strides: _containers.RepeatedScalarFieldContainer[int]
    values: Elements
    def __init__(self, format: _Optional[_Union[Format, str]] = ..., shape: _Optional[_Iterable[int]] = ..., strides: _Optional[_Iterable[int]] = ..., values: _Optional[_Union[Elements, _Mapping]] = ..., offsets: _Optional[_Union[Elements, _Mapping]] = ..., row_indices: _Optional[_Union[Elements, _Mapping]] = ..., column_indices: _Optional[_Union[Elements, _Mapping]] = ..., block_shape: _Optional[_Iterable[int]] = ..., entries: _Optional[_Iterable[int]] = ..., padded: bool = ..., batch: _Optional[int] = ..., batch_stride: _Optional[int] = ..., batch_offsets: _Optional[_Union[Elements, _Mapping]] = ..., layout: _Optional[_Union[Layout, str]] = ..., meta: _Optional[_Union[Elements, _Mapping]] = ..., row_labels: _Optional[_Union[Labels, _Mapping]] = ..., column_labels: _Optional[_Union[Labels, _Mapping]] = ...) -> None: ...

class Compression(_message.Message):
    __slots__ = ["format", "layout", "prune", "threshold", "top_n"]
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    LAYOUT_FIELD_NUMBER: _ClassVar[int]
    PRUNE_FIELD_NUMBER: _ClassVar[int]
    THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    TOP_N_FIELD_NUMBER: _ClassVar[int]
    format: Format
    layout: Layout
    prune: Pruning
    threshold: float
    top_n: int
    def __init__(self, threshold: _Optional[float] = ..., top_n: _Optional[int] = ..., format: _Optional[_Union[Format, str]] = ..., layout: _Optional[_Union[Layout, str]] = ..., prune: _Optional[_Union[Pruning, str]] = ...) -> None: ...

class CompressionReport(_message.Message):
    __slots__ = ["bytes_after", "bytes_before", "entries_after", "entries_before", "largest_dropped", "relative_error"]
    BYTES_AFTER_FIELD_NUMBER: _ClassVar[int]
    BYTES_BEFORE_FIELD_NUMBER: _ClassVar[int]
    ENTRIES_AFTER_FIELD_NUMBER: _ClassVar[int]
    ENTRIES_BEFORE_FIELD_NUMBER: _ClassVar[int]
    LARGEST_DROPPED_FIELD_NUMBER: _ClassVar[int]
    RELATIVE_ERROR_FIELD_NUMBER: _ClassVar[int]
    bytes_after: int
    bytes_before: int
    entries_after: int
    entries_before: int
    largest_dropped: float
    relative_error: float
    def __init__(self, entries_before: _Optional[int] = ..., entries_after: _Optional[int] = ..., bytes_before: _Optional[int] = ..., bytes_after: _Optional[int] = ..., relative_error: _Optional[float] = ..., largest_dropped: _Optional[float] = ...) -> None: ...

class Conversion(_message.Message):
    __slots__ = ["block_shape", "capacity", "drop_zeros", "dtype", "format", "index_dtype", "layout", "truncate"]
    BLOCK_SHAPE_FIELD_NUMBER: _ClassVar[int]
    CAPACITY_FIELD_NUMBER: _ClassVar[int]
    DROP_ZEROS_FIELD_NUMBER: _ClassVar[int]
    DTYPE_FIELD_NUMBER: _ClassVar[int]
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    INDEX_DTYPE_FIELD_NUMBER: _ClassVar[int]
    LAYOUT_FIELD_NUMBER: _ClassVar[int]
    TRUNCATE_FIELD_NUMBER: _ClassVar[int]
    block_shape: _containers.RepeatedScalarFieldContainer[int]
    capacity: int
    drop_zeros: bool
    dtype: Dtype
    format: Format
    index_dtype: Dtype
    layout: Layout
    truncate: bool
    def __init__(self, format: _Optional[_Union[Format, str]] = ..., dtype: _Optional[_Union[Dtype, str]] = ..., drop_zeros: bool = ..., index_dtype: _Optional[_Union[Dtype, str]] = ..., block_shape: _Optional[_Iterable[int]] = ..., capacity: _Optional[int] = ..., truncate: bool = ..., layout: _Optional[_Union[Layout, str]] = ...) -> None: ...

class Elements(_message.Message):
    __slots__ = ["dtype", "list", "payload"]
    DTYPE_FIELD_NUMBER: _ClassVar[int]
    LIST_FIELD_NUMBER: _ClassVar[int]
    PAYLOAD_FIELD_NUMBER: _ClassVar[int]
    dtype: Dtype
    list: _containers.RepeatedScalarFieldContainer[float]
    payload: int
    def __init__(self, dtype: _Optional[_Union[Dtype, str]] = ..., payload: _Optional[int] = ..., list: _Optional[_Iterable[float]] = ...) -> None: ...

class Labels(_message.Message):
    __slots__ = ["integers", "offsets", "texts", "values"]
    INTEGERS_FIELD_NUMBER: _ClassVar[int]
    OFFSETS_FIELD_NUMBER: _ClassVar[int]
    TEXTS_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    integers: _containers.RepeatedScalarFieldContainer[int]
    offsets: Elements
    texts: _containers.RepeatedScalarFieldContainer[str]
    values: Elements
    def __init__(self, integers: _Optional[_Iterable[int]] = ..., texts: _Optional[_Iterable[str]] = ..., values: _Optional[_Union[Elements, _Mapping]] = ..., offsets: _Optional[_Union[Elements, _Mapping]] = ...) -> None: ...

class Dtype(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []

class Format(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []

class Layout(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []

class Pruning(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []

class Op(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []
