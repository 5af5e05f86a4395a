"""Products as callers state them: the casts, and the two kinds that the server does not have."""

from dataclasses import replace
from typing import TypedDict

import numpy as np

from sparsewire import _dtypes, _operand, _pipeline, _splitting
from sparsewire._catalog import Destination, Named
from sparsewire._dense import Dense
from sparsewire._dtypes import Numbers
from sparsewire._epilogue import EpilogueOptions
from sparsewire._error import invalid
from sparsewire._pipeline import Pipeline
from sparsewire._product import Product
from sparsewire._records import CallInfo
from sparsewire._steps import Steps


class DeliveryOptions(TypedDict, total=False):
    """The keywords that say where a result goes."""

    store_as: str | None
    stage: bool
    if_generation: int | None
    with_info: bool


class ElementwiseOptions(EpilogueOptions, DeliveryOptions):
    """The keywords of elementwise."""


class ProductOptions(ElementwiseOptions, total=False):
    """The keywords of multiply."""

    deterministic: bool


def multiply(
    product: Product, conjugate: bool, destination: Destination | None, room: int
) -> Steps[tuple[Numbers | Named, CallInfo]]:
    """With `conjugate`, the matrix is conjugated but not transposed."""
    if conjugate if _dtypes.is_complex(product.a.dtype) else _dtypes.is_complex(product.x.dtype):
        return (yield from _in_two_parts(product, destination, room))
    product = _with_casts(product)
    if destination:
        return (yield from _splitting.store(product, destination, room))
    return (yield from _splitting.fetch(product, room))


def _with_casts(product: Product) -> Product:
    x = product.x
    if isinstance(x, Dense):
        x = x.cast("x", _dtypes.for_x(x.dtype, product.a.dtype))
    return replace(product, x=x, epilogue=product.epilogue.for_x(x.dtype))


def _in_two_parts(
    product: Product, destination: Destination | None, room: int
) -> Steps[tuple[Numbers | Named, CallInfo]]:
    """A complex product for which the server has only op(A) x to give, and then the epilogue."""
    a_dtype = _dtypes.for_x(product.x.dtype, product.a.dtype)
    dtype = _dtypes.C128 if a_dtype in (_dtypes.F64, _dtypes.C128) else _dtypes.C64
    epilogue, batched = product.epilogue, product.batch is not None
    if epilogue.dtype is not None and epilogue.dtype != dtype:
        raise invalid(
            "DTYPE_MISMATCH", f"dtype is {epilogue.dtype}, but this product gives {dtype}"
        )
    product.check_cut_operands()
    x = (yield from _operand.in_memory("x", product.x)).cast("x", dtype)
    through = _conjugated if _dtypes.is_complex(product.a.dtype) else _as_real_columns
    y, info = yield from through(product, x, room)
    if isinstance(epilogue.c, Named):
        epilogue = epilogue.with_operands(c=(yield from _operand.in_memory("c", epilogue.c)))
    if destination or not epilogue.is_plain_sum:
        finish = Pipeline(Dense(y, batched), [epilogue])
        result, _ = yield from _pipeline.run(finish, destination, room)
        return result, info
    # This much is not worth sending y back for.
    if epilogue.alpha != 1:
        y *= epilogue.alpha
    if isinstance(epilogue.c, Dense):
        y += epilogue.beta * epilogue.c.cast("c", dtype).numbers
    return epilogue.arrange(y, batched), info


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
