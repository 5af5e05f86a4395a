"""Convolutions of any size: in one message, a few images at a time, or by temporary names."""

import math
from dataclasses import replace
from typing import Any

from sparsewire import _catalog, _conv_call, _images, _operand
from sparsewire._array import GROUPED_FORMATS, Array
from sparsewire._catalog import Destination, Named
from sparsewire._conv_call import ConvCall
from sparsewire._conv_geometry import Shapes
from sparsewire._conversion import copy_of
from sparsewire._dense import Dense
from sparsewire._dtypes import Numbers
from sparsewire._epilogue import PER_COLUMN, PER_ROW
from sparsewire._error import Error
from sparsewire._records import CallInfo
from sparsewire._steps import Steps
from sparsewire._temporaries import Temporary, with_temporaries
from sparsewire._unpacking import in_rows, unpack, values_kept_by
from sparsewire._v1 import array_pb2


def fits(call: ConvCall, room: int) -> bool:
    """Only the server can tell how large a sparse result is."""
    return call.request_bytes <= room and (call.gives_sparse or call.reply_bytes <= room)


def fetch(call: ConvCall, room: int) -> Steps[tuple[Any, CallInfo]]:
    """The result is in memory of its own. Unless the call fits, its filter must not move."""
    refusal = None
    if fits(call, room):
        try:
            array, shapes, info = yield from _conv_call.fetch(call)
        except Error as error:
            if error.reason != "TOO_LARGE" or not call.gives_sparse:
                raise
            refusal = error
        else:
            served = replace(call, shapes=shapes)
            if call.kind == "wgrad":
                return _filter_gradient(copy_of(array), shapes), info
            return _images.copy(_images.view(array, served.result_shape), call.epilogue.order), info
    large = _fetch_pieces if _images_per_piece(call, room) else _fetch_by_name
    return (yield from with_temporaries(lambda temporary: large(call, temporary, room), refusal))


def store(call: ConvCall, destination: Destination, room: int) -> Steps[tuple[Named, CallInfo]]:
    def work(temporary: Temporary) -> Steps[tuple[Named, CallInfo]]:
        sendable = yield from _within_room(call, temporary, room)
        return (yield from _conv_call.store(sendable, destination))

    return (yield from with_temporaries(work))


def _filter_gradient(array: Array, shapes: Shapes) -> Any:
    if array.format == "dense":
        return _images.view(array, shapes.filter)
    _, height, width, _ = shapes.filter
    return unpack(in_rows(replace(array, filter_size=(height, width))))


def _fetch_by_name(call: ConvCall, temporary: Temporary, room: int) -> Steps[tuple[Any, CallInfo]]:
    rows = replace(call, epilogue=replace(call.epilogue, order="C"))
    rows = yield from _within_room(rows, temporary, room)
    if call.gives_sparse and call.filter.format in GROUPED_FORMATS:
        return (yield from _fetch_grouped_gradient(rows, temporary, room))
    stored, info = yield from _conv_call.store(rows, (yield from temporary()))
    array = yield from _catalog.get(stored)
    if call.kind == "wgrad":
        return _filter_gradient(array, call.shapes), info
    images = _images.view(array, call.result_shape)
    return images if call.epilogue.order == "C" else _images.copy(images, "F"), info


def _fetch_grouped_gradient(
    call: ConvCall, temporary: Temporary, room: int
) -> Steps[tuple[Any, CallInfo]]:
    """A stored 2:4 array has the codes that its own non-zeros give. The values of a gradient must
    line up with the filter's even where they are zero, as they do in a reply."""
    filter = yield from _operand.by_name(call.filter, temporary, room)
    stored, info = yield from _conv_call.store(
        replace(call, filter=filter), (yield from temporary())
    )
    packed = yield from _catalog.get(filter)
    dense = yield from _catalog.get(stored, array_pb2.Conversion(format="FORMAT_DENSE"))
    values = values_kept_by(packed, dense.values)
    gradient = replace(packed, values=values, row_labels=None, column_labels=None)
    return _filter_gradient(gradient, call.shapes), info


def _within_room(call: ConvCall, temporary: Temporary, room: int) -> Steps[ConvCall]:
    """Gives names to as many operands as it takes for the request to fit."""
    if _operand.request_bytes(call.filter) > room:
        call = replace(call, filter=(yield from _operand.by_name(call.filter, temporary, room)))
    for key, operand in call.operands.items():
        if call.request_bytes > room:
            named = yield from _operand.by_name(operand, temporary, room)
            call = call.with_operands(**{key: named})
    return call


def _images_per_piece(call: ConvCall, room: int) -> int:
    """The most that fit in a message, or 0 if there is no way to cut."""
    operands, count = call.operands, call.shapes.x[0]
    # Each piece takes the whole of a vector per channel, and a name could move between them.
    named = {key: each for key, each in operands.items() if isinstance(each, Named)}
    can_cut = all(key in PER_ROW and each.pinned for key, each in named.items())
    # The sums of wgrad run over the images, and are to be rounded once.
    if not can_cut or call.kind == "wgrad" or count == 0:
        return 0
    room = max(room - _operand.request_bytes(*map(operands.get, PER_ROW)), 0)
    sent = sum(each.numbers.nbytes for each in _cut_operands(call).values())
    return room // (max(sent, call.reply_bytes) // count)


def _fetch_pieces(
    call: ConvCall, temporary: Temporary, room: int
) -> Steps[tuple[Numbers, CallInfo]]:
    call = replace(call, filter=(yield from _operand.by_name(call.filter, temporary, room)))
    result = _images.empty(call.result_shape, call.result_dtype, call.epilogue.order)
    step = _images_per_piece(call, room)
    for start in range(0, len(result), step):
        piece = result[start : start + step]
        array, _, info = yield from _conv_call.fetch(_part(call, start, len(piece)))
        piece[...] = _images.view(array, piece.shape)
    return result, info


def _part(call: ConvCall, start: int, count: int) -> ConvCall:
    x, filter, y = call.shapes
    cut = {}
    for key, each in _cut_operands(call).items():
        per_image = math.prod(y[1:3]) if key in PER_COLUMN else 1
        numbers = each.numbers[start * per_image : (start + count) * per_image]
        cut[key] = Dense(numbers, each.batched)
    shapes = Shapes((count, *x[1:]), filter, (count, *y[1:]))
    return replace(call.with_operands(**cut), shapes=shapes)


def _cut_operands(call: ConvCall) -> dict[str, Dense]:
    """Batches of images, and vectors with an element for each pixel."""
    operands = call.operands.items()
    return {key: each for key, each in operands if isinstance(each, Dense) and key not in PER_ROW}
