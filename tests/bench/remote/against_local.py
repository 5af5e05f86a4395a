"""Times whole calls from Python against the same work in SciPy, and compares their answers.

PYTHONPATH=client/python/src python3 tests/bench/remote/against_local.py build/bin
"""

import argparse
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from beside_a_solve import laplacian
from own_server import serving
from scipy import sparse
from scipy.sparse import linalg

import sparsewire

SECONDS = 0.5
K = 10
RTOL = 1e-8
DAMPING = 0.85


def median_seconds(work: Callable[[], Any]) -> tuple[float, Any]:
    """Of at least three runs, and as many more as SECONDS hold."""
    times: list[float] = []
    while len(times) < 3 or sum(times) < SECONDS:
        start = time.perf_counter()
        answer = work()
        times.append(time.perf_counter() - start)
    return statistics.median(times), answer


def compare(title: str, local: Callable[[], Any], remote: Callable[[], Any]) -> None:
    ours, answer = median_seconds(remote)
    theirs, expected = median_seconds(local)
    if np.linalg.norm(answer - expected) > 1e-4 * np.linalg.norm(expected):
        raise SystemExit(f"{title}: the answers differ")
    print(f"| {title} | {theirs * 1e3:.3f} | {ours * 1e3:.3f} | {theirs / ours:.2f}x |", flush=True)


def uniform(rows: int, columns: int, row_entries: int) -> sparse.csr_array:
    rng = np.random.default_rng(rows)
    indices = rng.integers(columns, size=rows * row_entries, dtype=np.int32)
    offsets = np.arange(rows + 1, dtype=np.int32) * row_entries
    values = rng.random(len(indices), np.float32)
    matrix = sparse.csr_array((values, indices, offsets), (rows, columns))
    matrix.sum_duplicates()
    return matrix


def product(client: sparsewire.Client, rows: int, row_entries: int) -> None:
    local = uniform(rows, rows, row_entries)
    remote = client.put("a", local, wait=True)
    x = np.linspace(0, 1, rows, dtype=np.float32)
    compare(f"A x, {rows:,} rows of {row_entries:,}", lambda: local @ x, lambda: remote @ x)


def best(scores: Any) -> Any:
    return -np.sort(np.partition(-scores, K)[:K])


def top_k(client: sparsewire.Client, rows: int, row_entries: int) -> None:
    local = uniform(rows, rows, row_entries)
    remote = client.put("a", local, wait=True)

    def search(queries: sparse.csr_array) -> None:
        def here() -> Any:
            scores = queries @ local
            return np.array([best(row) for row in np.split(scores.data, scores.indptr[1:-1])])

        title = f"Top {K} for {queries.shape[0]} of 50 entries, {rows:,} rows of {row_entries:,}"
        compare(title, here, lambda: np.array(remote.top_k(queries, k=K).scores))

    for count in (1, 256):
        search(uniform(count, rows, 50))


def solve(client: sparsewire.Client, side: int) -> None:
    local = laplacian(side)
    remote = client.put("a", local, wait=True)
    b = np.ones(side * side)
    compare(
        f"CG in f64, a Laplacian of {side * side:,} rows",
        lambda: linalg.cg(local, b, rtol=RTOL)[0],
        lambda: remote.solve(b, rtol=RTOL).x,
    )


def pagerank(client: sparsewire.Client, nodes: int, row_entries: int) -> None:
    graph = uniform(nodes, nodes, row_entries).astype(np.float64)
    remote = client.put("a", graph, wait=True)
    step = sparse.csr_array((sparse.diags_array(DAMPING / graph.sum(axis=1)) @ graph).T)

    def here() -> Any:
        ranks, change = np.full(nodes, 1 / nodes), 1.0
        while change > RTOL:
            last, ranks = ranks, step @ ranks + (1 - DAMPING) / nodes
            change = np.abs(ranks - last).sum()
        return best(ranks)

    title = f"PageRank's top {K} in f64, {nodes:,} nodes of {row_entries} edges"
    compare(title, here, lambda: remote.pagerank(damping=DAMPING, k=K).scores)


def main() -> None:
    parser = argparse.ArgumentParser(description="Other flags go to the server.")
    parser.add_argument("programs", type=Path, help="the folder of sparsewire-server")
    arguments, flags = parser.parse_known_args()
    with serving(arguments.programs, flags) as client:
        print(client.info().device)
        print("\n| Work | SciPy, ms | Remote, ms | Speed-up |\n|---|---|---|---|")
        for rows, row_entries in ((10_000, 10), (1_000_000, 5), (20_000, 1000)):
            product(client, rows, row_entries)
        top_k(client, 200_000, 100)
        for side in (30, 400):
            solve(client, side)
        pagerank(client, 1_000_000, 10)


if __name__ == "__main__":
    main()
