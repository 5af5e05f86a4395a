"""The dtypes of the wire, and casts that round but never spoil a value in silence."""

from typing import Any, TypeAlias

import ml_dtypes
import numpy as np
from numpy.typing import DTypeLike, NDArray

from sparsewire._error import bad_reply, invalid
from sparsewire._v1 import array_pb2

Dtype: TypeAlias = np.dtype[Any]
Numbers: TypeAlias = NDArray[Any]

BY_NAME: dict[str, Dtype] = {
    "f16": np.dtype(np.float16),
    "bf16": np.dtype(ml_dtypes.bfloat16),
    "f32": np.dtype(np.float32),
    "f64": np.dtype(np.float64),
    "c64": np.dtype(np.complex64),
    "c128": np.dtype(np.complex128),
    "i8": np.dtype(np.int8),
    "i32": np.dtype(np.int32),
    "i64": np.dtype(np.int64),
}
F16, BF16, F32, F64, C64, C128, I8, I32, I64 = BY_NAME.values()
SHORT_FLOATS = (F16, BF16)

CODES: dict[Dtype, array_pb2.Dtype] = {
    dtype: getattr(array_pb2, f"DTYPE_{name.upper()}") for name, dtype in BY_NAME.items()
}
BY_CODE = {code: dtype for dtype, code in CODES.items()}


def decode(code: array_pb2.Dtype) -> Dtype:
    if code not in BY_CODE:
        raise bad_reply(f"the reply has dtype {code}, which this release does not know")
    return BY_CODE[code]


def parse(dtype: DTypeLike) -> Dtype:
    """Takes NumPy's spellings and ours. Ours win: "i8" is one byte, and "f16" is two."""
    if isinstance(dtype, str) and dtype in BY_NAME:
        return BY_NAME[dtype]
    try:
        parsed = np.dtype(dtype).newbyteorder("=")
    except TypeError:
        parsed = None
    if parsed is None or parsed not in CODES:
        shown = dtype.name if isinstance(dtype, np.dtype) else dtype
        raise invalid("DTYPE_MISMATCH", f"dtype {shown!r} is not one of {', '.join(BY_NAME)}")
    return parsed


def is_integer(dtype: Dtype) -> bool:
    return dtype.kind in "biu"


def is_complex(dtype: Dtype) -> bool:
    return dtype.kind == "c"


def loaded_as(dtype: Dtype) -> Dtype:
    """The dtype that a matrix takes when none is asked for."""
    return F64 if is_integer(dtype) else parse(dtype)


def for_x(x: Dtype, matrix: Dtype) -> Dtype:
    """The dtype in which x meets a matrix."""
    if is_integer(matrix) and not is_integer(x):
        raise invalid(
            "DTYPE_MISMATCH",
            f"x is {x}, but the matrix is {matrix}, and a float is never cast to an integer",
        )
    return F32 if matrix in SHORT_FLOATS and x.newbyteorder("=") == F32 else matrix


def check_numeric(field: str, numbers: Numbers) -> None:
    if numbers.dtype.kind not in "biufc" and numbers.dtype != BF16:
        raise invalid("DTYPE_MISMATCH", f"{field} has dtype {numbers.dtype}, which is not a number")


def once_each(numbers: Numbers) -> Numbers:
    """A view in which each axis that is broadcast has shrunk to one element."""
    return numbers[tuple(slice(None if stride else 1) for stride in numbers.strides)]


def cast(field: str, numbers: Numbers, dtype: Dtype) -> Numbers:
    """Refuses the first value that `dtype` cannot hold. A broadcast stays one."""
    if numbers.dtype == dtype:
        return numbers
    source = once_each(numbers)
    with np.errstate(all="ignore"):
        result = (source if is_complex(dtype) else source.real).astype(dtype)
        if not np.can_cast(source.dtype, dtype):
            _check_kept(field, source, result)
    return np.broadcast_to(result, numbers.shape)


def _check_kept(field: str, source: Numbers, result: Numbers) -> None:
    exact = is_integer(result.dtype)
    spoiled = result != source if exact else np.isinf(result) & ~np.isinf(source)
    if is_complex(source.dtype) and not is_complex(result.dtype):
        spoiled |= source.imag != 0
    if spoiled.any():
        at = [int(index) for index in np.unravel_index(spoiled.argmax(), spoiled.shape)]
        raise invalid(
            "DTYPE_MISMATCH",
            f"{field}{at} is {source[tuple(at)]}, which {result.dtype} cannot hold",
        )
