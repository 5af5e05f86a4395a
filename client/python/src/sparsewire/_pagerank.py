"""PageRank as callers state it."""

from dataclasses import replace
from typing import Any

from sparsewire import _catalog, _convergence, _iteration_splitting
from sparsewire._array import Array
from sparsewire._catalog import Destination, Named
from sparsewire._convergence import Ranking
from sparsewire._iteration import IterationOptions, Outcome
from sparsewire._label_lists import Axis, LabelOptions
from sparsewire._operand import label_kinds
from sparsewire._pagerank_call import PageRankCall
from sparsewire._product import Op
from sparsewire._seeds import pack_seeds
from sparsewire._settings import at_least
from sparsewire._steps import Steps
from sparsewire._v1 import iteration_pb2
from sparsewire._ways_on import advising, of_pagerank


class PageRankOptions(IterationOptions, LabelOptions, total=False):
    """The keywords of pagerank."""

    seeds: Any
    tolerance: float | None
    max_iterations: int | None
    k: int | None


def pagerank(
    a: Named | Array,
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
    by_label: bool | None = None,
    skip_unknown: bool = False,
    omit_labels: bool = False,
) -> Steps[Ranking]:
    """`seeds` is None, a Named, or as the caller gave it. Stored scores are left as a Named."""
    settings = iteration_pb2.PageRankSettings(
        damping=damping,
        tolerance=tolerance,
        max_iterations=at_least("max_iterations", max_iterations, 1),
    )
    # A sparse array has two axes, so one set travels as a row, and its scores come back as one.
    is_one_row = False
    if seeds is not None and not isinstance(seeds, Named):
        rows, columns = label_kinds(a)
        nodes = Axis("node", a.shape[0], rows or columns, by_label)
        seeds, is_one_row = pack_seeds(seeds, nodes)
    operands = {} if seeds is None else {"seeds": seeds}
    call = PageRankCall(a, op, operands, settings, at_least("k", k, 1), skip_unknown, omit_labels)
    if destination:
        with advising(lambda _: of_pagerank(settings)):
            outcome = yield from _iteration_splitting.store(
                call, destination, accept_unconverged, room
            )
    else:
        outcome = yield from _fetch(call, a, room)
    scores, ids = outcome.values, outcome.ids
    fields = _convergence.fields_of(outcome.ends, single=is_one_row or len(scores.shape) == 1)
    if is_one_row and not isinstance(scores, Named):
        scores, ids = scores[0], None if ids is None else ids[0]
    labels = None if outcome.labels is None else outcome.labels.unpack()
    if labels is not None and ids is not None:
        labels = labels.reshape(ids.shape)
    ranking = Ranking(**fields, info=outcome.info, scores=scores, ids=ids, labels=labels)
    if not accept_unconverged:
        with advising(lambda _: of_pagerank(settings)):
            _convergence.check(ranking, "set of seeds")
    return ranking


def _fetch(call: PageRankCall, a: Named | Array, room: int) -> Steps[Outcome]:
    if call.fits(room):
        outcome = yield from _iteration_splitting.fetch(call, room)
        lacks_labels = outcome.lacks_labels
    else:
        if isinstance(a, Named):
            a = yield from _catalog.pin(a)
        # Every piece would bring the same labels again.
        outcome = yield from _iteration_splitting.fetch(replace(call, a=a, omit_labels=True), room)
        lacks_labels = any(label_kinds(a)) and not call.omit_labels
    if not lacks_labels:
        return outcome
    rows, columns = yield from call.labels_of_a(outcome.info.version)
    labels = columns if rows is None else rows
    if labels is not None and outcome.ids is not None:
        labels = labels._take(outcome.ids.ravel())
    return replace(outcome, labels=labels)
