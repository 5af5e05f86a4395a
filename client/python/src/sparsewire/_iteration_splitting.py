"""Solves and PageRank of any size: in one message, in pieces, or by temporary names."""

from dataclasses import replace
from typing import Any

import numpy as np

from sparsewire._catalog import Destination, Named
from sparsewire._error import in_piece
from sparsewire._iteration import Iteration, Outcome
from sparsewire._steps import Steps
from sparsewire._temporaries import Temporary, with_temporaries


def fetch(call: Iteration, room: int) -> Steps[Outcome]:
    """The result is in memory of its own, whether or not it has converged."""
    if call.fits(room):
        outcomes = [(yield from call.fetch())]
    else:
        outcomes = yield from with_temporaries(lambda new: _fetch_large(call, new, room))
    last = outcomes[-1]
    return replace(
        last,
        values=_joined([each.values for each in outcomes], call.axis),
        ends=[end for each in outcomes for end in each.ends],
        ids=None if last.ids is None else _joined([each.ids for each in outcomes], call.axis),
    )


def store(
    call: Iteration, destination: Destination, unconverged: bool, room: int
) -> Steps[Outcome]:
    def work(temporary: Temporary) -> Steps[Outcome]:
        sendable = yield from call.within_room(temporary, room)
        return (yield from sendable.store(destination, unconverged))

    return with_temporaries(work)


def _fetch_large(call: Iteration, temporary: Temporary, room: int) -> Steps[list[Outcome]]:
    call = yield from call.on_one_version(temporary, room)
    outcomes, start = [], 0
    for piece in _pieces(call, room):
        with in_piece(call.noun, start, piece.count, call.count):
            sendable = yield from piece.within_room(temporary, room)
            if sendable.fits(room):
                outcomes.append((yield from sendable.fetch()))
            else:
                outcomes.append((yield from sendable.fetch_through((yield from temporary()))))
        start += piece.count
    return outcomes


def _pieces(call: Iteration, room: int) -> list[Iteration]:
    """Cuts by halves, as sets of seeds differ in size, for as long as that spares temporary names
    or one RPC cannot take so many."""
    is_stored = any(isinstance(each, Named) for each in call.operands.values())
    if is_stored or call.count <= 1 or call.fits(room):
        return [call]
    if call.fits_by_name(room) and not call.part(slice(1)).fits(room):
        return [call]
    halves = slice(call.count // 2), slice(call.count // 2, None)
    return [piece for half in halves for piece in _pieces(call.part(half), room)]


def _joined(parts: list[Any], axis: int) -> Any:
    whole = parts[0] if len(parts) == 1 else np.concatenate(parts, axis)
    return np.require(whole, requirements=["C_CONTIGUOUS", "ALIGNED", "WRITEABLE"])
