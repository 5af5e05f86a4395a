"""The calls that give a whole answer: top-k, a solve and PageRank."""

from dataclasses import replace
from typing import Any, Unpack

from sparsewire import _catalog, _pagerank, _solving, _top_k, _wire
from sparsewire._array import Array
from sparsewire._catalog import Named
from sparsewire._channel import Channel, call
from sparsewire._client.base import Calls
from sparsewire._convergence import Ranking, Solution
from sparsewire._hits import Hits
from sparsewire._label_lists import LabelOptions
from sparsewire._matrix import MatrixT, dense_operand_of, named_or_given, source_of
from sparsewire._pagerank import PageRankOptions
from sparsewire._product import OPS, Op
from sparsewire._records import CallInfo
from sparsewire._solving import Method, SolveOptions
from sparsewire._steps import Steps
from sparsewire._top_k import TopKOptions


class AnswerCalls(Calls[Channel, MatrixT]):
    @call
    def top_k(
        self,
        a: Any,
        queries: Any,
        *,
        k: int = 10,
        op: Op = "none",
        timeout: float | None = None,
        **options: Unpack[TopKOptions],
    ) -> Steps[Hits]:
        """As Matrix.top_k, for an `a` that travels with the call and is not kept."""
        _wire.encode_word("op", op, OPS)
        hits, _ = yield from self._top_k(source_of("a", a), op, queries, k, **options)
        return hits

    @call
    def solve(
        self,
        a: Any,
        b: Any,
        *,
        method: Method = "cg",
        op: Op = "none",
        timeout: float | None = None,
        **options: Unpack[SolveOptions],
    ) -> Steps[Solution]:
        """As Matrix.solve, for an `a` that travels with the call and is not kept."""
        _wire.encode_word("op", op, OPS)
        solution, _ = yield from self._solve(source_of("a", a), op, False, b, method, **options)
        return solution

    @call
    def pagerank(
        self,
        a: Any,
        *,
        damping: float = 0.85,
        op: Op = "none",
        timeout: float | None = None,
        **options: Unpack[PageRankOptions],
    ) -> Steps[Ranking]:
        """As Matrix.pagerank, for an `a` that travels with the call and is not kept."""
        _wire.encode_word("op", op, OPS)
        ranking, _ = yield from self._pagerank(source_of("a", a), op, damping, **options)
        return ranking

    def _top_k(
        self,
        a: Named | Array,
        op: Op,
        queries: Any,
        k: int,
        *,
        exclude: Any = None,
        allow: Any = None,
        min_score: float | None = None,
        store_as: str | None = None,
        stage: bool = False,
        if_generation: int | None = None,
        **options: Unpack[LabelOptions],
    ) -> Steps[tuple[Hits, CallInfo]]:
        destination = _catalog.optional_destination(store_as, stage, if_generation)
        given = {"queries": queries, "exclude": exclude, "allow": allow}
        operands = {key: named_or_given(key, each) for key, each in given.items()}
        room = yield from self._room()
        hits = yield from _top_k.top_k(
            a, op, k, min_score, destination, room, **operands, **options
        )
        if destination:
            hits = replace(hits, scores=self._handle(hits.scores))
        return hits, hits.info

    def _solve(
        self,
        a: Named | Array,
        op: Op,
        conjugate: bool,
        b: Any,
        method: Method,
        *,
        x0: Any = None,
        accept_unconverged: bool = False,
        store_as: str | None = None,
        stage: bool = False,
        if_generation: int | None = None,
        **options: Any,
    ) -> Steps[tuple[Solution, CallInfo]]:
        destination = _catalog.optional_destination(store_as, stage, if_generation)
        settings = _solving.settings_of(method, **options)
        operands = {"b": dense_operand_of("b", b)}
        if x0 is not None:
            operands["x0"] = dense_operand_of("x0", x0)
        room = yield from self._room()
        solution = yield from _solving.solve(
            a, op, conjugate, operands, settings, destination, accept_unconverged, room
        )
        if destination:
            solution = replace(solution, x=self._handle(solution.x))
        return solution, solution.info

    def _pagerank(
        self,
        a: Named | Array,
        op: Op,
        damping: float,
        *,
        seeds: Any = None,
        accept_unconverged: bool = False,
        store_as: str | None = None,
        stage: bool = False,
        if_generation: int | None = None,
        **options: Any,
    ) -> Steps[tuple[Ranking, CallInfo]]:
        destination = _catalog.optional_destination(store_as, stage, if_generation)
        seeds = named_or_given("seeds", seeds)
        room = yield from self._room()
        ranking = yield from _pagerank.pagerank(
            a, op, seeds, destination, accept_unconverged, room, damping=damping, **options
        )
        if destination:
            ranking = replace(ranking, scores=self._handle(ranking.scores))
        return ranking, ranking.info
