"""Times TopK on the CPU against sparse_dot_topn with as many threads, and compares their hits.

    PYTHONPATH=client/python/src python3 tests/bench/remote/against_sparse_dot_topn.py build/bin

The matrix is f32, with capped Zipf(1) row lengths and random columns. A query names rows in
proportion to their lengths. It fails if the two results differ by more than rounding explains.
"""

# The linter's environment does not hold sparse_dot_topn.
# mypy: disable-error-code="import-not-found"

import argparse
import re
import statistics
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from own_server import serving
from scipy import sparse
from sparse_dot_topn import sp_matmul_topn

import sparsewire

QUERIES = 256
ENTRIES_PER_QUERY = 50
K = 100
MEAN_ROW_LENGTH = 100
# No row holds more than this share of the columns.
FULLEST_ROW = 0.1
# Each side sums at most ENTRIES_PER_QUERY positive terms in f32.
TOLERANCE = 2 * (ENTRIES_PER_QUERY + 2) * float(np.finfo(np.float32).eps)
# The idle threads of either side spin for a while, which must not fall in the other's time.
REST_SECONDS = 0.1


def row_lengths(rng: np.random.Generator, size: int) -> NDArray[np.int64]:
    """The row of rank r has scale / r entries up to the cap, for the scale that gives the mean."""
    ranks = np.arange(1, size + 1)

    def at(scale: float) -> NDArray[np.int64]:
        return np.clip(np.rint(scale / ranks), 1, FULLEST_ROW * size).astype(np.int64)

    low, high = 0.0, float(size) ** 2
    while high - low > 1:
        middle = (low + high) / 2
        low, high = (middle, high) if at(middle).mean() < MEAN_ROW_LENGTH else (low, middle)
    return rng.permutation(at(high))


def with_random_values(rng: np.random.Generator, rows: list[Any], columns: int) -> Any:
    """They are positive, as sparse_dot_topn drops scores that are not. It takes only csr_matrix."""
    indices = np.concatenate([np.sort(row) for row in rows]).astype(np.int32)
    offsets = np.cumsum([0, *map(len, rows)]).astype(np.int32)
    values = 1 - rng.random(len(indices), np.float32)
    return sparse.csr_matrix((values, indices, offsets), shape=(len(rows), columns))


def problem(size: int) -> tuple[Any, Any]:
    """The matrix and the queries."""
    rng = np.random.default_rng(1)
    lengths = row_lengths(rng, size)
    rows = [rng.choice(size, length, replace=False) for length in lengths]
    shares = lengths / lengths.sum()
    named = [rng.choice(size, ENTRIES_PER_QUERY, replace=False, p=shares) for _ in range(QUERIES)]
    return with_random_values(rng, rows, size), with_random_values(rng, named, size)


def threads_of(device: str) -> int:
    found = re.search(r"(\d+) CPU threads", device)
    if not found:
        sys.exit(f"the server's device, {device!r}, does not say how many threads it has")
    return int(found[1])


def agree(hits: sparsewire.Hits, theirs: Any, matrix: Any, queries: Any) -> bool:
    """Ids that nearly tie may differ, so each of ours is checked by its own exact score."""
    for query, (ids, scores) in enumerate(zip(hits.ids, hits.scores, strict=True)):
        best = theirs[query].data
        exact = (queries[query].astype(np.float64) @ matrix).toarray().ravel()
        if not len(set(ids)) == len(ids) == len(best):
            return False
        if not all(np.allclose(scores, each, TOLERANCE, 0) for each in (best, exact[ids])):
            return False
    return len(hits) == QUERIES


def run(client: sparsewire.Client, size: int, samples: int) -> bool:
    matrix, queries = problem(size)
    device = client.info().device
    threads = threads_of(device)
    products = np.diff(matrix.indptr)[queries.indices].sum()
    print(f"{size:,} square, {matrix.nnz:,} entries, {products:,} products a call, on {device}")
    a = client.put("matrix", matrix, wait=True)

    times = []
    # The two take turns, so that a change in the machine's speed falls on both.
    for _ in range(samples + 1):
        time.sleep(REST_SECONDS)
        start = time.perf_counter()
        hits = a.top_k(queries, k=K)
        whole = time.perf_counter() - start
        time.sleep(REST_SECONDS)
        start = time.perf_counter()
        theirs = sp_matmul_topn(queries, matrix, K, sort=True, n_threads=threads)
        times.append((time.perf_counter() - start, whole, hits.info.compute_seconds))

    # The first round warms both up.
    medians = [statistics.median(each) for each in zip(*times[1:], strict=True)]
    names = ("sparse_dot_topn", "top_k, the whole call", "top_k, compute_seconds")
    print(f"the best {K} for {QUERIES} queries of {ENTRIES_PER_QUERY}, medians of {samples}:")
    for name, seconds in zip(names, medians, strict=True):
        print(f"  {name:24}{seconds * 1e3:9.2f} ms{medians[0] / seconds:7.2f}x")
    same = sum(len(np.intersect1d(ids, theirs[q].indices)) for q, ids in enumerate(hits.ids))
    right = agree(hits, theirs, matrix.astype(np.float64), queries)
    print(f"the results {'agree' if right else 'DIFFER'}: {same:,} of {theirs.nnz:,} ids are equal")
    return right


def main() -> int:
    parser = argparse.ArgumentParser(description="Other flags go to the server.")
    parser.add_argument("programs", type=Path, help="the directory of sparsewire-server")
    parser.add_argument("--size", type=float, default=1e5, help="the rows, and the columns")
    parser.add_argument("--samples", type=int, default=15)
    arguments, flags = parser.parse_known_args()
    with serving(arguments.programs, ["--backend", "cpu", *flags]) as client:
        return 0 if run(client, int(arguments.size), arguments.samples) else 1


if __name__ == "__main__":
    sys.exit(main())
