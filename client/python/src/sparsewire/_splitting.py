"""Products of any size: in one message, in pieces, or by temporary names."""

from dataclasses import replace
from typing import TypeAlias

import numpy as np

from sparsewire import _catalog, _operand, _product
from sparsewire._catalog import Destination, Named
from sparsewire._dense import Dense
from sparsewire._dtypes import Numbers
from sparsewire._epilogue import PER_COLUMN, PER_ROW
from sparsewire._product import Product
from sparsewire._records import CallInfo
from sparsewire._steps import Steps
from sparsewire._temporaries import Temporary, with_temporaries
from sparsewire._unpacking import numbers_of

# Some items, and some columns of each.
_Piece: TypeAlias = tuple[slice, slice]


def fetch(product: Product, room: int) -> Steps[tuple[Numbers, CallInfo]]:
    """The result is in memory of its own. `room` is the most bulk bytes in a message."""
    if max(product.request_bytes, product.reply_bytes) <= room:
        y, info = yield from _product.fetch(product)
        return y.copy(order="K"), info
    rows = replace(product, epilogue=replace(product.epilogue, order="C"))
    y, info = yield from with_temporaries(lambda new: _fetch_large(rows, new, room))
    return product.epilogue.arrange(y, product.batch is not None), info


def store(product: Product, destination: Destination, room: int) -> Steps[tuple[Named, CallInfo]]:
    def work(temporary: Temporary) -> Steps[tuple[Named, CallInfo]]:
        sendable = yield from _within_room(product, temporary, room)
        return (yield from _product.store(sendable, destination))

    return (yield from with_temporaries(work))


def _fetch_large(
    product: Product, temporary: Temporary, room: int
) -> Steps[tuple[Numbers, CallInfo]]:
    a = yield from _operand.by_name(product.a, temporary, room)
    if not a.pinned:
        a = yield from _catalog.resolve(a.reference)
    product = replace(product, a=a)
    if pieces := _pieces(product, room):
        return (yield from _fetch_pieces(product, pieces))
    product = yield from _within_room(product, temporary, room)
    stored, info = yield from _product.store(product, (yield from temporary()))
    return numbers_of((yield from _catalog.get(stored))), info


def _within_room(product: Product, temporary: Temporary, room: int) -> Steps[Product]:
    """Gives names to as many operands as it takes for the request to fit."""
    if product.request_bytes > room:
        product = replace(product, a=(yield from _operand.by_name(product.a, temporary, room)))
    if product.request_bytes > room:
        product = replace(product, x=(yield from _operand.by_name(product.x, temporary, room)))
    for key, operand in product.epilogue.operands.items():
        if product.request_bytes > room:
            named = yield from _operand.by_name(operand, temporary, room)
            product = replace(product, epilogue=product.epilogue.with_operands(**{key: named}))
    return product


def _pieces(product: Product, room: int) -> list[_Piece]:
    """The fewest pieces that each fit in a message, or none if there is no way to cut."""
    x, operands = product.x, product.epilogue.operands
    # Each piece takes the whole of a vector per row, and a name could move between them.
    named = {key: each for key, each in operands.items() if isinstance(each, Named)}
    if isinstance(x, Named) or not all(key in PER_ROW and named[key].pinned for key in named):
        return []
    room = max(room - _operand.request_bytes(*map(operands.get, PER_ROW)), 0)
    items = 1 if product.batch is None else product.batch
    columns = x.shape[1] if len(x.shape) == 2 else 1
    y_column = product.item_shape[0] * product.result_dtype.itemsize
    sent = x.shape[0] * x.dtype.itemsize + (y_column if "c" in operands else 0)
    sent += sum(operands[key].dtype.itemsize for key in PER_COLUMN if key in operands)
    column_bytes = max(sent, y_column // 2 if product.epilogue.gate else y_column, 1)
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
    product.check_cut_operands()
    y = Dense(np.empty(product.result_shape, product.result_dtype), product.batch is not None)
    for piece in pieces:
        _cut(y, piece).numbers[...], info = yield from _product.fetch(_part(product, piece))
    return y.numbers, info


def _part(product: Product, piece: _Piece) -> Product:
    assert isinstance(product.x, Dense)
    cut = {
        key: _cut(each, piece) if key == "c" else Dense(each.numbers.reshape(-1)[piece[1]])
        for key, each in product.epilogue.operands.items()
        if isinstance(each, Dense) and key not in PER_ROW
    }
    epilogue = product.epilogue.with_operands(**cut)
    return replace(product, x=_cut(product.x, piece), epilogue=epilogue)


def _cut(dense: Dense, piece: _Piece) -> Dense:
    items, columns = piece
    numbers = dense.numbers[items] if dense.batched else dense.numbers
    return Dense(numbers[..., columns] if len(dense.shape) == 2 else numbers, dense.batched)
