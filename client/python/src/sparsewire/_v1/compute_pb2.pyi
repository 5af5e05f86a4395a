# Written by ./dev messages.
# mypy: ignore-errors
from sparsewire._v1 import array_pb2 as _array_pb2
from sparsewire._v1 import catalog_pb2 as _catalog_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

ACTIVATION_GELU: Activation
ACTIVATION_GELU_TANH: Activation
ACTIVATION_RELU: Activation
ACTIVATION_RELU_SQ: Activation
ACTIVATION_SILU: Activation
ACTIVATION_TANH: Activation
ACTIVATION_UNSPECIFIED: Activation
DESCRIPTOR: _descriptor.FileDescriptor
GATE_GEGLU: Gate
GATE_GLU: Gate
GATE_REGLU: Gate
GATE_SWIGLU: Gate
GATE_SWIGLU_OAI: Gate
GATE_UNSPECIFIED: Gate
ORDER_COLUMN_MAJOR: Order
ORDER_ROW_MAJOR: Order
ORDER_UNSPECIFIED: Order
PAIRING_CONCATENATED: Pairing
PAIRING_INTERLEAVED: Pairing
PAIRING_UNSPECIFIED: Pairing

class CallInfo(_message.Message):
    __slots__ = ["batch_size", "compute_seconds", "kernel", "queue_seconds", "version"]
    BATCH_SIZE_FIELD_NUMBER: _ClassVar[int]
    COMPUTE_SECONDS_FIELD_NUMBER: _ClassVar[int]
    KERNEL_FIELD_NUMBER: _ClassVar[int]
    QUEUE_SECONDS_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    batch_size: int
    compute_seconds: float
    kernel: str
    queue_seconds: float
    version: str
    def __init__(self, version: _Optional[str] = ..., kernel: _Optional[str] = ..., batch_size: _Optional[int] = ..., queue_seconds: _Optional[float] = ..., compute_seconds: _Optional[float] = ...) -> None: ...

class ChainRequest(_message.Message):
    __slots__ = ["deterministic", "payloads", "reply_as_lists", "steps", "store_as", "x"]
    DETERMINISTIC_FIELD_NUMBER: _ClassVar[int]
    PAYLOADS_FIELD_NUMBER: _ClassVar[int]
    REPLY_AS_LISTS_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    STORE_AS_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    deterministic: bool
    payloads: _containers.RepeatedScalarFieldContainer[bytes]
    reply_as_lists: bool
    steps: _containers.RepeatedCompositeFieldContainer[ChainStep]
    store_as: Destination
    x: Operand
    def __init__(self, steps: _Optional[_Iterable[_Union[ChainStep, _Mapping]]] = ..., x: _Optional[_Union[Operand, _Mapping]] = ..., reply_as_lists: bool = ..., store_as: _Optional[_Union[Destination, _Mapping]] = ..., deterministic: bool = ..., payloads: _Optional[_Iterable[bytes]] = ...) -> None: ...

class ChainResponse(_message.Message):
    __slots__ = ["info", "payloads", "stored", "y"]
    INFO_FIELD_NUMBER: _ClassVar[int]
    PAYLOADS_FIELD_NUMBER: _ClassVar[int]
    STORED_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    info: CallInfo
    payloads: _containers.RepeatedScalarFieldContainer[bytes]
    stored: _catalog_pb2.PutResponse
    y: _array_pb2.Array
    def __init__(self, y: _Optional[_Union[_array_pb2.Array, _Mapping]] = ..., info: _Optional[_Union[CallInfo, _Mapping]] = ..., stored: _Optional[_Union[_catalog_pb2.PutResponse, _Mapping]] = ..., payloads: _Optional[_Iterable[bytes]] = ...) -> None: ...

class ChainStep(_message.Message):
    __slots__ = ["epilogue", "matrix", "op"]
    EPILOGUE_FIELD_NUMBER: _ClassVar[int]
    MATRIX_FIELD_NUMBER: _ClassVar[int]
    OP_FIELD_NUMBER: _ClassVar[int]
    epilogue: Epilogue
    matrix: str
    op: _array_pb2.Op
    def __init__(self, matrix: _Optional[str] = ..., op: _Optional[_Union[_array_pb2.Op, str]] = ..., epilogue: _Optional[_Union[Epilogue, _Mapping]] = ...) -> None: ...

class CompressRequest(_message.Message):
    __slots__ = ["compression", "payloads", "reply_as_lists", "source", "store_as"]
    COMPRESSION_FIELD_NUMBER: _ClassVar[int]
    PAYLOADS_FIELD_NUMBER: _ClassVar[int]
    REPLY_AS_LISTS_FIELD_NUMBER: _ClassVar[int]
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    STORE_AS_FIELD_NUMBER: _ClassVar[int]
    compression: _array_pb2.Compression
    payloads: _containers.RepeatedScalarFieldContainer[bytes]
    reply_as_lists: bool
    source: Operand
    store_as: Destination
    def __init__(self, source: _Optional[_Union[Operand, _Mapping]] = ..., compression: _Optional[_Union[_array_pb2.Compression, _Mapping]] = ..., reply_as_lists: bool = ..., store_as: _Optional[_Union[Destination, _Mapping]] = ..., payloads: _Optional[_Iterable[bytes]] = ...) -> None: ...

class CompressResponse(_message.Message):
    __slots__ = ["array", "info", "payloads", "report", "stored"]
    ARRAY_FIELD_NUMBER: _ClassVar[int]
    INFO_FIELD_NUMBER: _ClassVar[int]
    PAYLOADS_FIELD_NUMBER: _ClassVar[int]
    REPORT_FIELD_NUMBER: _ClassVar[int]
    STORED_FIELD_NUMBER: _ClassVar[int]
    array: _array_pb2.Array
    info: CallInfo
    payloads: _containers.RepeatedScalarFieldContainer[bytes]
    report: _array_pb2.CompressionReport
    stored: _catalog_pb2.PutResponse
    def __init__(self, array: _Optional[_Union[_array_pb2.Array, _Mapping]] = ..., info: _Optional[_Union[CallInfo, _Mapping]] = ..., stored: _Optional[_Union[_catalog_pb2.PutResponse, _Mapping]] = ..., report: _Optional[_Union[_array_pb2.CompressionReport, _Mapping]] = ..., payloads: _Optional[_Iterable[bytes]] = ...) -> None: ...

class ConvertRequest(_message.Message):
    __slots__ = ["conversion", "payloads", "reply_as_lists", "source", "store_as"]
    CONVERSION_FIELD_NUMBER: _ClassVar[int]
    PAYLOADS_FIELD_NUMBER: _ClassVar[int]
    REPLY_AS_LISTS_FIELD_NUMBER: _ClassVar[int]
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    STORE_AS_FIELD_NUMBER: _ClassVar[int]
    conversion: _array_pb2.Conversion
    payloads: _containers.RepeatedScalarFieldContainer[bytes]
    reply_as_lists: bool
    source: Operand
    store_as: Destination
    def __init__(self, source: _Optional[_Union[Operand, _Mapping]] = ..., conversion: _Optional[_Union[_array_pb2.Conversion, _Mapping]] = ..., reply_as_lists: bool = ..., store_as: _Optional[_Union[Destination, _Mapping]] = ..., payloads: _Optional[_Iterable[bytes]] = ...) -> None: ...

class ConvertResponse(_message.Message):
    __slots__ = ["array", "info", "payloads", "stored"]
    ARRAY_FIELD_NUMBER: _ClassVar[int]
    INFO_FIELD_NUMBER: _ClassVar[int]
    PAYLOADS_FIELD_NUMBER: _ClassVar[int]
    STORED_FIELD_NUMBER: _ClassVar[int]
    array: _array_pb2.Array
    info: CallInfo
    payloads: _containers.RepeatedScalarFieldContainer[bytes]
    stored: _catalog_pb2.PutResponse
    def __init__(self, array: _Optional[_Union[_array_pb2.Array, _Mapping]] = ..., info: _Optional[_Union[CallInfo, _Mapping]] = ..., stored: _Optional[_Union[_catalog_pb2.PutResponse, _Mapping]] = ..., payloads: _Optional[_Iterable[bytes]] = ...) -> None: ...

class Destination(_message.Message):
    __slots__ = ["if_generation", "name", "stage"]
    IF_GENERATION_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    STAGE_FIELD_NUMBER: _ClassVar[int]
    if_generation: int
    name: str
    stage: bool
    def __init__(self, name: _Optional[str] = ..., stage: bool = ..., if_generation: _Optional[int] = ...) -> None: ...

class ElementwiseRequest(_message.Message):
    __slots__ = ["epilogue", "payloads", "reply_as_lists", "store_as", "transpose", "x"]
    EPILOGUE_FIELD_NUMBER: _ClassVar[int]
    PAYLOADS_FIELD_NUMBER: _ClassVar[int]
    REPLY_AS_LISTS_FIELD_NUMBER: _ClassVar[int]
    STORE_AS_FIELD_NUMBER: _ClassVar[int]
    TRANSPOSE_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    epilogue: Epilogue
    payloads: _containers.RepeatedScalarFieldContainer[bytes]
    reply_as_lists: bool
    store_as: Destination
    transpose: bool
    x: Operand
    def __init__(self, x: _Optional[_Union[Operand, _Mapping]] = ..., transpose: bool = ..., epilogue: _Optional[_Union[Epilogue, _Mapping]] = ..., reply_as_lists: bool = ..., store_as: _Optional[_Union[Destination, _Mapping]] = ..., payloads: _Optional[_Iterable[bytes]] = ...) -> None: ...

class ElementwiseResponse(_message.Message):
    __slots__ = ["info", "payloads", "stored", "y"]
    INFO_FIELD_NUMBER: _ClassVar[int]
    PAYLOADS_FIELD_NUMBER: _ClassVar[int]
    STORED_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    info: CallInfo
    payloads: _containers.RepeatedScalarFieldContainer[bytes]
    stored: _catalog_pb2.PutResponse
    y: _array_pb2.Array
    def __init__(self, y: _Optional[_Union[_array_pb2.Array, _Mapping]] = ..., info: _Optional[_Union[CallInfo, _Mapping]] = ..., stored: _Optional[_Union[_catalog_pb2.PutResponse, _Mapping]] = ..., payloads: _Optional[_Iterable[bytes]] = ...) -> None: ...

class Epilogue(_message.Message):
    __slots__ = ["activation", "alpha", "alpha_imag", "beta", "beta_imag", "bias_per_column", "bias_per_row", "c", "dtype", "gate", "order", "pairing", "scale_per_column", "scale_per_row"]
    ACTIVATION_FIELD_NUMBER: _ClassVar[int]
    ALPHA_FIELD_NUMBER: _ClassVar[int]
    ALPHA_IMAG_FIELD_NUMBER: _ClassVar[int]
    BETA_FIELD_NUMBER: _ClassVar[int]
    BETA_IMAG_FIELD_NUMBER: _ClassVar[int]
    BIAS_PER_COLUMN_FIELD_NUMBER: _ClassVar[int]
    BIAS_PER_ROW_FIELD_NUMBER: _ClassVar[int]
    C_FIELD_NUMBER: _ClassVar[int]
    DTYPE_FIELD_NUMBER: _ClassVar[int]
    GATE_FIELD_NUMBER: _ClassVar[int]
    ORDER_FIELD_NUMBER: _ClassVar[int]
    PAIRING_FIELD_NUMBER: _ClassVar[int]
    SCALE_PER_COLUMN_FIELD_NUMBER: _ClassVar[int]
    SCALE_PER_ROW_FIELD_NUMBER: _ClassVar[int]
    activation: Activation
    alpha: float
    alpha_imag: float
    beta: float
    beta_imag: float
    bias_per_column: Operand
    bias_per_row: Operand
    c: Operand
    dtype: _array_pb2.Dtype
    gate: Gate
    order: Order
    pairing: Pairing
    scale_per_column: Operand
    scale_per_row: Operand
    def __init__(self, alpha: _Optional[float] = ..., beta: _Optional[float] = ..., c: _Optional[_Union[Operand, _Mapping]] = ..., alpha_imag: _Optional[float] = ..., beta_imag: _Optional[float] = ..., dtype: _Optional[_Union[_array_pb2.Dtype, str]] = ..., scale_per_row: _Optional[_Union[Operand, _Mapping]] = ..., scale_per_column: _Optional[_Union[Operand, _Mapping]] = ..., bias_per_row: _Optional[_Union[Operand, _Mapping]] = ..., bias_per_column: _Optional[_Union[Operand, _Mapping]] = ..., activation: _Optional[_Union[Activation, str]] = ..., gate: _Optional[_Union[Gate, str]] = ..., pairing: _Optional[_Union[Pairing, str]] = ..., order: _Optional[_Union[Order, str]] = ...) -> None: ...

class MultiplyRequest(_message.Message):
    __slots__ = ["a", "deterministic", "epilogue", "op", "payloads", "reply_as_lists", "store_as", "x"]
    A_FIELD_NUMBER: _ClassVar[int]
    DETERMINISTIC_FIELD_NUMBER: _ClassVar[int]
    EPILOGUE_FIELD_NUMBER: _ClassVar[int]
    OP_FIELD_NUMBER: _ClassVar[int]
    PAYLOADS_FIELD_NUMBER: _ClassVar[int]
    REPLY_AS_LISTS_FIELD_NUMBER: _ClassVar[int]
    STORE_AS_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    a: Operand
    deterministic: bool
    epilogue: Epilogue
    op: _array_pb2.Op
    payloads: _containers.RepeatedScalarFieldContainer[bytes]
    reply_as_lists: bool
    store_as: Destination
    x: Operand
    def __init__(self, a: _Optional[_Union[Operand, _Mapping]] = ..., op: _Optional[_Union[_array_pb2.Op, str]] = ..., x: _Optional[_Union[Operand, _Mapping]] = ..., epilogue: _Optional[_Union[Epilogue, _Mapping]] = ..., reply_as_lists: bool = ..., store_as: _Optional[_Union[Destination, _Mapping]] = ..., deterministic: bool = ..., payloads: _Optional[_Iterable[bytes]] = ...) -> None: ...

class MultiplyResponse(_message.Message):
    __slots__ = ["info", "payloads", "stored", "y"]
    INFO_FIELD_NUMBER: _ClassVar[int]
    PAYLOADS_FIELD_NUMBER: _ClassVar[int]
    STORED_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    info: CallInfo
    payloads: _containers.RepeatedScalarFieldContainer[bytes]
    stored: _catalog_pb2.PutResponse
    y: _array_pb2.Array
    def __init__(self, y: _Optional[_Union[_array_pb2.Array, _Mapping]] = ..., info: _Optional[_Union[CallInfo, _Mapping]] = ..., stored: _Optional[_Union[_catalog_pb2.PutResponse, _Mapping]] = ..., payloads: _Optional[_Iterable[bytes]] = ...) -> None: ...

class Operand(_message.Message):
    __slots__ = ["array", "name"]
    ARRAY_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    array: _array_pb2.Array
    name: str
    def __init__(self, name: _Optional[str] = ..., array: _Optional[_Union[_array_pb2.Array, _Mapping]] = ...) -> None: ...

class Activation(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []

class Gate(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []

class Pairing(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []

class Order(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []
