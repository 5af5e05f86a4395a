"""Products as callers state them: the casts, and the two kinds that the server does not have."""

from dataclasses import replace
from typing import Any, TypedDict

import numpy as np
from numpy.typing import DTypeLike

from sparsewire import _catalog, _dtypes, _splitting
from sparsewire._catalog import Destination, Named
from sparsewire._dense import Dense
from sparsewire._dtypes import Numbers
from sparsewire._error import invalid
from sparsewire._product import Product
from sparsewire._records import CallInfo
from sparsewire._steps import Steps
from sparsewire._unpacking import numbers_of


class ProductOptions(TypedDict, total=False):
    """The keywords of multiply."""

    alpha: complex
    beta: complex
    c: Any
    dtype: DTypeLike | None
    deterministic: bool
    store_as: str | None
    stage: bool
    if_generation: int | None
    with_info: bool


def multiply(
    product: Product, conjugate: bool, destination: Destination | None, room: int
) -> Steps[tuple[Numbers | Named, CallInfo]]:
    """With `conjugate`, the matrix is conjugated but not transposed."""
    if conjugate if _dtypes.is_complex(product.a.dtype) else _dtypes.is_complex(product.x.dtype):
        return (yield from _finished_here(product, destination, room))
    product = _with_casts(product)
    if destination:
        return (yield from _splitting.store(product, destination, room))
    return (yield from _splitting.fetch(product, room))


def _with_casts(product: Product) -> Product:
    x, c = product.x, product.c
    if isinstance(x, Dense):
        product = replace(product, x=x.cast("x", _dtypes.for_x(x.dtype, product.a.dtype)))
    if isinstance(c, Dense):
        product = replace(product, c=c.cast("c", product.result_dtype))
    return product


def _finished_here(
    product: Product, destination: Destination | None, room: int
) -> Steps[tuple[Numbers | Named, CallInfo]]:
    """A complex product for which the server has only op(A) x to give."""
    a_dtype = _dtypes.for_x(product.x.dtype, product.a.dtype)
    dtype = _dtypes.C128 if a_dtype in (_dtypes.F64, _dtypes.C128) else _dtypes.C64
    if product.dtype is not None and product.dtype != dtype:
        raise invalid("DTYPE_MISMATCH", f"dtype is {product.dtype}, but this product gives {dtype}")
    product.check_c()
    x = (yield from _in_memory("x", product.x)).cast("x", dtype)
    through = _conjugated if _dtypes.is_complex(product.a.dtype) else _as_real_columns
    y, info = yield from through(product, x, room)
    if product.alpha != 1:
        y *= product.alpha
    if product.c is not None:
        y += product.beta * (yield from _in_memory("c", product.c)).cast("c", dtype).numbers
    if destination is None:
        return y, info
    array = Dense(y, product.batch is not None).pack()
    return (yield from _catalog.put(destination, array, room)), info


def _conjugated(product: Product, x: Dense, room: int) -> Steps[tuple[Numbers, CallInfo]]:
    """conj(A) x = conj(A conj(x))."""
    plain = product.plain(Dense(x.numbers.conj(), x.batched))
    y, info = yield from _splitting.fetch(plain, room)
    return np.conjugate(y, out=y), info


def _as_real_columns(product: Product, x: Dense, room: int) -> Steps[tuple[Numbers, CallInfo]]:
    """The real and imaginary parts lie side by side in memory, as two real columns do."""
    is_vector = len(x.shape) == 1
    numbers = np.ascontiguousarray(x.numbers[..., np.newaxis] if is_vector else x.numbers)
    pairs = Dense(numbers.view(numbers.real.dtype), x.batched)
    y, info = yield from _splitting.fetch(product.plain(pairs), room)
    y = y.view(x.dtype)
    return y[..., 0] if is_vector else y, info


def _in_memory(field: str, operand: Named | Dense) -> Steps[Dense]:
    if isinstance(operand, Dense):
        return operand
    if operand.info.format != "dense":
        raise invalid("INVALID_FIELD", f"{field} is {operand.name!r}, which is sparse, not dense")
    array = yield from _catalog.get(operand)
    return Dense(numbers_of(array), array.batch is not None)
