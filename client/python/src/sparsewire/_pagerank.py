"""PageRank as callers state it."""

from typing import Any

from sparsewire import _convergence, _iteration_splitting
from sparsewire._catalog import Destination, Named
from sparsewire._convergence import Ranking
from sparsewire._iteration import IterationOptions
from sparsewire._pagerank_call import PageRankCall
from sparsewire._product import Op
from sparsewire._seeds import pack_seeds
from sparsewire._settings import count_setting, real_setting
from sparsewire._steps import Steps
from sparsewire._v1 import iteration_pb2


class PageRankOptions(IterationOptions, total=False):
    """The keywords of pagerank."""

    seeds: Any
    tolerance: float | None
    max_iterations: int | None
    k: int | None


def pagerank(
    a: Named,
    op: Op,
    seeds: Any,
    destination: Destination | None,
    accept_unconverged: bool,
    room: int,
    *,
    damping: float,
    tolerance: float | None = None,
    max_iterations: int | None = None,
    k: int | None = None,
) -> Steps[Ranking]:
    """`seeds` is None, a Named, or as the caller gave it. Stored scores are left as a Named."""
    settings = iteration_pb2.PageRankSettings(
        damping=real_setting("damping", damping),
        tolerance=real_setting("tolerance", tolerance),
        max_iterations=count_setting("max_iterations", max_iterations, 1),
    )
    # A sparse array has two axes, so one set travels as a row, and its scores come back as one.
    is_one_row = False
    if seeds is not None and not isinstance(seeds, Named):
        seeds, is_one_row = pack_seeds(seeds, a.shape[0])
    operands = {} if seeds is None else {"seeds": seeds}
    call = PageRankCall(a, op, operands, settings, count_setting("k", k, 1))
    if destination:
        outcome = yield from _iteration_splitting.store(call, destination, accept_unconverged, room)
    else:
        outcome = yield from _iteration_splitting.fetch(call, room)
    scores, ids = outcome.values, outcome.ids
    fields = _convergence.fields_of(outcome.ends, single=is_one_row or len(scores.shape) == 1)
    if is_one_row and not isinstance(scores, Named):
        scores, ids = scores[0], None if ids is None else ids[0]
    ranking = Ranking(**fields, info=outcome.info, scores=scores, ids=ids)
    if not accept_unconverged:
        _convergence.check(ranking, "set of seeds")
    return ranking
