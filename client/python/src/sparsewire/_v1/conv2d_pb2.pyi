# Written by ./dev messages.
# mypy: ignore-errors
from sparsewire._v1 import array_pb2 as _array_pb2
from sparsewire._v1 import catalog_pb2 as _catalog_pb2
from sparsewire._v1 import compute_pb2 as _compute_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

CONV_KIND_DGRAD: ConvKind
CONV_KIND_FPROP: ConvKind
CONV_KIND_UNSPECIFIED: ConvKind
CONV_KIND_WGRAD: ConvKind
CONV_MODE_CONVOLUTION: ConvMode
CONV_MODE_CROSS_CORRELATION: ConvMode
CONV_MODE_UNSPECIFIED: ConvMode
DESCRIPTOR: _descriptor.FileDescriptor

class Conv2dRequest(_message.Message):
    __slots__ = ["dense_gradient", "dy", "epilogue", "filter", "geometry", "kind", "payloads", "reply_as_lists", "split_k", "store_as", "x", "x_shape"]
    DENSE_GRADIENT_FIELD_NUMBER: _ClassVar[int]
    DY_FIELD_NUMBER: _ClassVar[int]
    EPILOGUE_FIELD_NUMBER: _ClassVar[int]
    FILTER_FIELD_NUMBER: _ClassVar[int]
    GEOMETRY_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    PAYLOADS_FIELD_NUMBER: _ClassVar[int]
    REPLY_AS_LISTS_FIELD_NUMBER: _ClassVar[int]
    SPLIT_K_FIELD_NUMBER: _ClassVar[int]
    STORE_AS_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    X_SHAPE_FIELD_NUMBER: _ClassVar[int]
    dense_gradient: bool
    dy: _compute_pb2.Operand
    epilogue: _compute_pb2.Epilogue
    filter: _compute_pb2.Operand
    geometry: ConvGeometry
    kind: ConvKind
    payloads: _containers.RepeatedScalarFieldContainer[bytes]
    reply_as_lists: bool
    split_k: int
    store_as: _compute_pb2.Destination
    x: _compute_pb2.Operand
    x_shape: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, kind: _Optional[_Union[ConvKind, str]] = ..., filter: _Optional[_Union[_compute_pb2.Operand, _Mapping]] = ..., x: _Optional[_Union[_compute_pb2.Operand, _Mapping]] = ..., dy: _Optional[_Union[_compute_pb2.Operand, _Mapping]] = ..., x_shape: _Optional[_Iterable[int]] = ..., geometry: _Optional[_Union[ConvGeometry, _Mapping]] = ..., epilogue: _Optional[_Union[_compute_pb2.Epilogue, _Mapping]] = ..., split_k: _Optional[int] = ..., dense_gradient: bool = ..., reply_as_lists: bool = ..., store_as: _Optional[_Union[_compute_pb2.Destination, _Mapping]] = ..., payloads: _Optional[_Iterable[bytes]] = ...) -> None: ...

class Conv2dResponse(_message.Message):
    __slots__ = ["filter_shape", "info", "payloads", "stored", "y", "y_shape"]
    FILTER_SHAPE_FIELD_NUMBER: _ClassVar[int]
    INFO_FIELD_NUMBER: _ClassVar[int]
    PAYLOADS_FIELD_NUMBER: _ClassVar[int]
    STORED_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    Y_SHAPE_FIELD_NUMBER: _ClassVar[int]
    filter_shape: _containers.RepeatedScalarFieldContainer[int]
    info: _compute_pb2.CallInfo
    payloads: _containers.RepeatedScalarFieldContainer[bytes]
    stored: _catalog_pb2.PutResponse
    y: _array_pb2.Array
    y_shape: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, y: _Optional[_Union[_array_pb2.Array, _Mapping]] = ..., info: _Optional[_Union[_compute_pb2.CallInfo, _Mapping]] = ..., stored: _Optional[_Union[_catalog_pb2.PutResponse, _Mapping]] = ..., filter_shape: _Optional[_Iterable[int]] = ..., y_shape: _Optional[_Iterable[int]] = ..., payloads: _Optional[_Iterable[bytes]] = ...) -> None: ...

class ConvGeometry(_message.Message):
    __slots__ = ["dilation", "filter_size", "groups", "mode", "output_size", "padding", "same_padding", "stride"]
    DILATION_FIELD_NUMBER: _ClassVar[int]
    FILTER_SIZE_FIELD_NUMBER: _ClassVar[int]
    GROUPS_FIELD_NUMBER: _ClassVar[int]
    MODE_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_SIZE_FIELD_NUMBER: _ClassVar[int]
    PADDING_FIELD_NUMBER: _ClassVar[int]
    SAME_PADDING_FIELD_NUMBER: _ClassVar[int]
    STRIDE_FIELD_NUMBER: _ClassVar[int]
    dilation: Size2d
    filter_size: Size2d
    groups: int
    mode: ConvMode
    output_size: Size2d
    padding: Size2d
    same_padding: bool
    stride: Size2d
    def __init__(self, filter_size: _Optional[_Union[Size2d, _Mapping]] = ..., stride: _Optional[_Union[Size2d, _Mapping]] = ..., padding: _Optional[_Union[Size2d, _Mapping]] = ..., same_padding: bool = ..., dilation: _Optional[_Union[Size2d, _Mapping]] = ..., groups: _Optional[int] = ..., mode: _Optional[_Union[ConvMode, str]] = ..., output_size: _Optional[_Union[Size2d, _Mapping]] = ...) -> None: ...

class Size2d(_message.Message):
    __slots__ = ["height", "width"]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    height: int
    width: int
    def __init__(self, height: _Optional[int] = ..., width: _Optional[int] = ...) -> None: ...

class ConvKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []

class ConvMode(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []
