"""Products of any size: in one message, in pieces, or by temporary names."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from sparsewire import _catalog, _operand, _product
from sparsewire._catalog import Destination, Named
from sparsewire._dense import Dense
from sparsewire._dtypes import Numbers
from sparsewire._product import Product
from sparsewire._records import CallInfo
from sparsewire._steps import Steps
from sparsewire._unpacking import numbers_of

# Some items, and some columns of each.
_Piece: TypeAlias = tuple[slice, slice]
_Temporary: TypeAlias = Callable[[], Destination]


def fetch(product: Product, room: int) -> Steps[tuple[Numbers, CallInfo]]:
    """The result is in memory of its own. `room` is the most bulk bytes in a message."""
    if max(product.request_bytes, product.reply_bytes) <= room:
        y, info = yield from _product.fetch(product)
        return y.copy(), info
    return (yield from _catalog.with_temporaries(lambda new: _fetch_large(product, new, room)))


def store(product: Product, destination: Destination, room: int) -> Steps[tuple[Named, CallInfo]]:
    def work(temporary: _Temporary) -> Steps[tuple[Named, CallInfo]]:
        sendable = yield from _within_room(product, temporary, room)
        return (yield from _product.store(sendable, destination))

    return (yield from _catalog.with_temporaries(work))


def _fetch_large(
    product: Product, temporary: _Temporary, room: int
) -> Steps[tuple[Numbers, CallInfo]]:
    a = yield from _operand.by_name(product.a, temporary, room)
    if not a.pinned:
        a = yield from _catalog.resolve(a.reference)
    product = replace(product, a=a)
    if pieces := _pieces(product, room):
        return (yield from _fetch_pieces(product, pieces))
    product = yield from _within_room(product, temporary, room)
    stored, info = yield from _product.store(product, temporary())
    return numbers_of((yield from _catalog.get(stored))), info


def _within_room(product: Product, temporary: _Temporary, room: int) -> Steps[Product]:
    """Gives names to as many operands as it takes for the request to fit."""
    if product.request_bytes > room:
        product = replace(product, a=(yield from _operand.by_name(product.a, temporary, room)))
    if product.request_bytes > room:
        product = replace(product, x=(yield from _operand.by_name(product.x, temporary, room)))
    if product.request_bytes > room and product.c is not None:
        product = replace(product, c=(yield from _operand.by_name(product.c, temporary, room)))
    return product


def _pieces(product: Product, room: int) -> list[_Piece]:
    """The fewest pieces that each fit in a message, or none if there is no way to cut."""
    x, c = product.x, product.c
    if isinstance(x, Named) or isinstance(c, Named):
        return []
    items = 1 if product.batch is None else product.batch
    columns = x.shape[1] if len(x.shape) == 2 else 1
    y_column = product.item_shape[0] * product.result_dtype.itemsize
    column_bytes = max(x.shape[0] * x.dtype.itemsize + (y_column if c else 0), y_column, 1)
    # A batch of matrices on the server cannot be cut, so each piece spans all its items.
    together = 1 if product.a.batch is None else items
    width = min(columns, room // (column_bytes * max(together, 1)))
    if width == 0:
        return []
    if product.a.batch is None:
        depth = room // (column_bytes * width)
        runs = [slice(start, start + depth) for start in range(0, items, depth)]
    else:
        runs = [slice(None)]
    return [(run, slice(at, at + width)) for run in runs for at in range(0, columns, width)]


def _fetch_pieces(product: Product, pieces: list[_Piece]) -> Steps[tuple[Numbers, CallInfo]]:
    product.check_c()
    x, c = product.x, product.c
    assert isinstance(x, Dense) and not isinstance(c, Named)
    y = Dense(np.empty(product.result_shape, product.result_dtype), product.batch is not None)
    for piece in pieces:
        part = replace(product, x=_cut(x, piece), c=c and _cut(c, piece))
        _cut(y, piece).numbers[...], info = yield from _product.fetch(part)
    return y.numbers, info


def _cut(dense: Dense, piece: _Piece) -> Dense:
    items, columns = piece
    numbers = dense.numbers[items] if dense.batched else dense.numbers
    return Dense(numbers[..., columns] if len(dense.shape) == 2 else numbers, dense.batched)
