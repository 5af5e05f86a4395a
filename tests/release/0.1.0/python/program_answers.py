"""Top-k, solves and PageRank, each on a stored matrix and on one that travels with the call."""

from collections.abc import Callable
from functools import partial
from typing import Any

from grpc import StatusCode
from program_checks import TIMEOUT, near, new_name, refused, same, served_by, staged
from scipy import sparse

import sparsewire
from sparsewire import Hits, Ranking, Solution

SIMILAR = sparse.csr_array([[0, 3, 1, 0], [3, 0, 2, 2], [1, 2, 0, 0]])
DEFINITE, TRIANGLE = [[4, 1], [1, 3]], [[2, 1], [0, 1]]
GRAPH = sparse.csr_array([[0, 3, 1], [5, 0, 0], [0, 0, 0]])
FROM_FIRST = [2 / 3, 1 / 4, 1 / 12]


def run(client: sparsewire.Client) -> None:
    a = client.put(new_name(), SIMILAR, row_labels=["a", "b", "c"], column_labels=[10, 11, 12, 13])
    hits: Hits = a.top_k({"a": 1}, k=1, exclude=[11], by_label=True, min_score=0.5)
    assert isinstance(hits, Hits) and hits.version == a.version and len(hits) == 1
    served_by(hits.info, a)
    same(hits.ids, [[2]])
    same(a.T.top_k({13: 1}, by_label=True).labels, [["b"]])
    same(client.top_k(a=SIMILAR, queries={3: 1}, k=1, op="transpose").ids, [[1]])
    top_k(client, a.top_k)
    top_k(client, partial(client.top_k, a.get(raw=True)))

    a = client.put(new_name(), DEFINITE)
    solution: Solution = a.solve([6, 7], method="cg", rtol=1e-10, preconditioner="jacobi")
    assert isinstance(solution, Solution) and solution.version == a.version
    served_by(solution.info, a)
    near(client.put(new_name(), TRIANGLE).T.solve([2, 3], method="bicgstab").x, [1, 2])
    near(client.solve(a=TRIANGLE, b=[2, 3], method="bicgstab", op="transpose").x, [1, 2])
    solve(client, a.solve)
    solve(client, partial(client.solve, DEFINITE))

    a = client.put(new_name(), GRAPH, labels=["a", "b", "c"])
    ranking: Ranking = a.pagerank(damping=0.5, seeds={0: 1}, tolerance=1e-9, max_iterations=100)
    assert isinstance(ranking, Ranking) and ranking.version == a.version
    served_by(ranking.info, a)
    near(client.pagerank(a=GRAPH.T, damping=0.5, seeds={0}, op="transpose").scores, FROM_FIRST)
    near(client.pagerank([[0, 1], [0, 0]]).scores, [1 / 2.85, 1.85 / 2.85])
    pagerank(client, a.pagerank)
    pagerank(client, partial(client.pagerank, a.get(raw=True)))


def lists(rows: Any) -> list[Any]:
    return [row.tolist() for row in rows]


def top_k(client: sparsewire.Client, call: Callable[..., Hits]) -> None:
    hits = call(queries=[{0: 1, 1: 1}, {2: 0.5}], k=3, by_label=False, timeout=TIMEOUT)
    assert lists(hits.ids) == [[0, 1, 2], [1, 0]] and lists(hits.scores) == [[3, 3, 3], [1, 0.5]]
    assert lists(hits.labels) == [[10, 11, 12], [11, 10]] and len(hits) == 2
    queries = sparse.eye_array(2, 3)
    assert lists(call(queries, exclude=sparse.eye_array(2, 4, k=1)).ids) == [[2], [0, 3]]
    assert lists(call(queries, allow={2, 3}, by_label=False).ids) == [[2], [2, 3]]
    assert lists(call(queries.toarray(), min_score=3).ids) == [[1], [0]]
    hits = call(["c", "zebra"], skip_unknown=True, omit_labels=True)
    assert lists(hits.ids) == [[1, 0]] and hits.labels is None
    with refused("UNKNOWN_LABEL"):
        call(["zebra"])
    hits = call(queries, k=1, store_as=new_name(), stage=True, if_generation=0)
    assert hits.ids is None
    same(staged(client, hits.scores), [[0, 3, 0, 0], [3, 0, 0, 0]])


def solve(client: sparsewire.Client, call: Callable[..., Solution]) -> None:
    one = call(b=[6, 7], method="cg", preconditioner="jacobi", rtol=1e-10, timeout=TIMEOUT)
    near(one.x, [1, 2])
    assert one.converged and one.stop == "converged" and one.iterations > 0
    assert one.residual <= 1e-10
    assert call([6, 7], x0=[1, 2], preconditioner="none").iterations == 0
    near(call([6j, 7j]).x, [1j, 2j])

    two = call([[6, 0], [7, 0]], max_iterations=0, accept_unconverged=True)
    assert two.stop == ("max_iterations", "converged")
    same(two.converged, [False, True])
    same(two.iterations, [0, 0])
    near(two.residual, [1, 0])
    with refused("NOT_CONVERGED", StatusCode.FAILED_PRECONDITION) as caught:
        call([6, 7], max_iterations=0)
    same(caught[0].result.x, [0, 0])
    near(staged(client, call([6, 7], store_as=new_name(), stage=True, if_generation=0).x), [1, 2])


def pagerank(client: sparsewire.Client, call: Callable[..., Ranking]) -> None:
    one = call(damping=0.5, seeds=["a"], tolerance=1e-9, timeout=TIMEOUT)
    near(one.scores, FROM_FIRST)
    same(one.labels, ["a", "b", "c"])
    assert one.ids is None and one.converged and one.stop == "converged"
    assert one.iterations > 0 and one.residual <= 1e-9

    two = call(damping=0.5, seeds=[[0], {2: 3.0}], k=1, by_label=False)
    near(two.scores, [[2 / 3], [1]])
    same(two.ids, [[0], [2]])
    same(two.labels, [["a"], ["c"]])
    lone = call(seeds=["c", "zebra"], skip_unknown=True, omit_labels=True)
    near(lone.scores, [0, 0, 1])
    assert lone.labels is None
    assert call(max_iterations=1, accept_unconverged=True).stop == "max_iterations"
    with refused("NOT_CONVERGED", StatusCode.FAILED_PRECONDITION):
        call(max_iterations=1)
    stored = call(damping=0.5, seeds={0}, store_as=new_name(), stage=True, if_generation=0)
    near(staged(client, stored.scores), [FROM_FIRST])
