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

DESCRIPTOR: _descriptor.FileDescriptor
PRECONDITIONER_JACOBI: Preconditioner
PRECONDITIONER_UNSPECIFIED: Preconditioner
SOLVE_METHOD_BICGSTAB: SolveMethod
SOLVE_METHOD_CG: SolveMethod
SOLVE_METHOD_UNSPECIFIED: SolveMethod
STOP_BREAKDOWN: Stop
STOP_CONVERGED: Stop
STOP_MAX_ITERATIONS: Stop
STOP_STAGNATED: Stop
STOP_UNSPECIFIED: Stop

class Convergence(_message.Message):
    __slots__ = ["iterations", "residual", "stop"]
    ITERATIONS_FIELD_NUMBER: _ClassVar[int]
    RESIDUAL_FIELD_NUMBER: _ClassVar[int]
    STOP_FIELD_NUMBER: _ClassVar[int]
    iterations: int
    residual: float
    stop: Stop
    def __init__(self, stop: _Optional[_Union[Stop, str]] = ..., iterations: _Optional[int] = ..., residual: _Optional[float] = ...) -> None: ...

class PageRankRequest(_message.Message):
    __slots__ = ["a", "omit_labels", "op", "payloads", "reply_as_lists", "seeds", "settings", "skip_unknown", "store_as", "store_unconverged"]
    A_FIELD_NUMBER: _ClassVar[int]
    OMIT_LABELS_FIELD_NUMBER: _ClassVar[int]
    OP_FIELD_NUMBER: _ClassVar[int]
    PAYLOADS_FIELD_NUMBER: _ClassVar[int]
    REPLY_AS_LISTS_FIELD_NUMBER: _ClassVar[int]
    SEEDS_FIELD_NUMBER: _ClassVar[int]
    SETTINGS_FIELD_NUMBER: _ClassVar[int]
    SKIP_UNKNOWN_FIELD_NUMBER: _ClassVar[int]
    STORE_AS_FIELD_NUMBER: _ClassVar[int]
    STORE_UNCONVERGED_FIELD_NUMBER: _ClassVar[int]
    a: _compute_pb2.Operand
    omit_labels: bool
    op: _array_pb2.Op
    payloads: _containers.RepeatedScalarFieldContainer[bytes]
    reply_as_lists: bool
    seeds: _compute_pb2.Operand
    settings: PageRankSettings
    skip_unknown: bool
    store_as: _compute_pb2.Destination
    store_unconverged: bool
    def __init__(self, a: _Optional[_Union[_compute_pb2.Operand, _Mapping]] = ..., op: _Optional[_Union[_array_pb2.Op, str]] = ..., seeds: _Optional[_Union[_compute_pb2.Operand, _Mapping]] = ..., settings: _Optional[_Union[PageRankSettings, _Mapping]] = ..., reply_as_lists: bool = ..., store_as: _Optional[_Union[_compute_pb2.Destination, _Mapping]] = ..., store_unconverged: bool = ..., skip_unknown: bool = ..., omit_labels: bool = ..., payloads: _Optional[_Iterable[bytes]] = ...) -> None: ...

class PageRankResponse(_message.Message):
    __slots__ = ["convergence", "ids", "info", "labels", "labels_too_large", "payloads", "scores", "stored"]
    CONVERGENCE_FIELD_NUMBER: _ClassVar[int]
    IDS_FIELD_NUMBER: _ClassVar[int]
    INFO_FIELD_NUMBER: _ClassVar[int]
    LABELS_FIELD_NUMBER: _ClassVar[int]
    LABELS_TOO_LARGE_FIELD_NUMBER: _ClassVar[int]
    PAYLOADS_FIELD_NUMBER: _ClassVar[int]
    SCORES_FIELD_NUMBER: _ClassVar[int]
    STORED_FIELD_NUMBER: _ClassVar[int]
    convergence: _containers.RepeatedCompositeFieldContainer[Convergence]
    ids: _array_pb2.Array
    info: _compute_pb2.CallInfo
    labels: _array_pb2.Labels
    labels_too_large: bool
    payloads: _containers.RepeatedScalarFieldContainer[bytes]
    scores: _array_pb2.Array
    stored: _catalog_pb2.PutResponse
    def __init__(self, scores: _Optional[_Union[_array_pb2.Array, _Mapping]] = ..., info: _Optional[_Union[_compute_pb2.CallInfo, _Mapping]] = ..., stored: _Optional[_Union[_catalog_pb2.PutResponse, _Mapping]] = ..., convergence: _Optional[_Iterable[_Union[Convergence, _Mapping]]] = ..., ids: _Optional[_Union[_array_pb2.Array, _Mapping]] = ..., labels: _Optional[_Union[_array_pb2.Labels, _Mapping]] = ..., labels_too_large: bool = ..., payloads: _Optional[_Iterable[bytes]] = ...) -> None: ...

class PageRankSettings(_message.Message):
    __slots__ = ["damping", "k", "max_iterations", "tolerance"]
    DAMPING_FIELD_NUMBER: _ClassVar[int]
    K_FIELD_NUMBER: _ClassVar[int]
    MAX_ITERATIONS_FIELD_NUMBER: _ClassVar[int]
    TOLERANCE_FIELD_NUMBER: _ClassVar[int]
    damping: float
    k: int
    max_iterations: int
    tolerance: float
    def __init__(self, damping: _Optional[float] = ..., tolerance: _Optional[float] = ..., max_iterations: _Optional[int] = ..., k: _Optional[int] = ...) -> None: ...

class SolveRequest(_message.Message):
    __slots__ = ["a", "b", "op", "payloads", "reply_as_lists", "settings", "store_as", "store_unconverged", "x0"]
    A_FIELD_NUMBER: _ClassVar[int]
    B_FIELD_NUMBER: _ClassVar[int]
    OP_FIELD_NUMBER: _ClassVar[int]
    PAYLOADS_FIELD_NUMBER: _ClassVar[int]
    REPLY_AS_LISTS_FIELD_NUMBER: _ClassVar[int]
    SETTINGS_FIELD_NUMBER: _ClassVar[int]
    STORE_AS_FIELD_NUMBER: _ClassVar[int]
    STORE_UNCONVERGED_FIELD_NUMBER: _ClassVar[int]
    X0_FIELD_NUMBER: _ClassVar[int]
    a: _compute_pb2.Operand
    b: _compute_pb2.Operand
    op: _array_pb2.Op
    payloads: _containers.RepeatedScalarFieldContainer[bytes]
    reply_as_lists: bool
    settings: SolveSettings
    store_as: _compute_pb2.Destination
    store_unconverged: bool
    x0: _compute_pb2.Operand
    def __init__(self, a: _Optional[_Union[_compute_pb2.Operand, _Mapping]] = ..., op: _Optional[_Union[_array_pb2.Op, str]] = ..., b: _Optional[_Union[_compute_pb2.Operand, _Mapping]] = ..., x0: _Optional[_Union[_compute_pb2.Operand, _Mapping]] = ..., settings: _Optional[_Union[SolveSettings, _Mapping]] = ..., reply_as_lists: bool = ..., store_as: _Optional[_Union[_compute_pb2.Destination, _Mapping]] = ..., store_unconverged: bool = ..., payloads: _Optional[_Iterable[bytes]] = ...) -> None: ...

class SolveResponse(_message.Message):
    __slots__ = ["convergence", "info", "payloads", "stored", "x"]
    CONVERGENCE_FIELD_NUMBER: _ClassVar[int]
    INFO_FIELD_NUMBER: _ClassVar[int]
    PAYLOADS_FIELD_NUMBER: _ClassVar[int]
    STORED_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    convergence: _containers.RepeatedCompositeFieldContainer[Convergence]
    info: _compute_pb2.CallInfo
    payloads: _containers.RepeatedScalarFieldContainer[bytes]
    stored: _catalog_pb2.PutResponse
    x: _array_pb2.Array
    def __init__(self, x: _Optional[_Union[_array_pb2.Array, _Mapping]] = ..., info: _Optional[_Union[_compute_pb2.CallInfo, _Mapping]] = ..., stored: _Optional[_Union[_catalog_pb2.PutResponse, _Mapping]] = ..., convergence: _Optional[_Iterable[_Union[Convergence, _Mapping]]] = ..., payloads: _Optional[_Iterable[bytes]] = ...) -> None: ...

class SolveSettings(_message.Message):
    __slots__ = ["max_iterations", "method", "preconditioner", "rtol"]
    MAX_ITERATIONS_FIELD_NUMBER: _ClassVar[int]
    METHOD_FIELD_NUMBER: _ClassVar[int]
    PRECONDITIONER_FIELD_NUMBER: _ClassVar[int]
    RTOL_FIELD_NUMBER: _ClassVar[int]
    max_iterations: int
    method: SolveMethod
    preconditioner: Preconditioner
    rtol: float
    def __init__(self, method: _Optional[_Union[SolveMethod, str]] = ..., preconditioner: _Optional[_Union[Preconditioner, str]] = ..., rtol: _Optional[float] = ..., max_iterations: _Optional[int] = ...) -> None: ...

class Stop(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []

class SolveMethod(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []

class Preconditioner(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []
