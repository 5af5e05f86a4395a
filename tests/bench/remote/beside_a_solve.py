"""Times small products on a server of its own: alone, and while it runs CG on a large Laplacian.

PYTHONPATH=client/python/src python3 tests/bench/remote/beside_a_solve.py build/bin
"""

import argparse
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from own_server import serving
from scipy import sparse

import sparsewire

SECONDS = 3.0


def laplacian(side: int) -> sparse.csr_array:
    line = sparse.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(side, side))
    return sparse.csr_array(sparse.kronsum(line, line))


def report(title: str, small: sparsewire.Matrix) -> float:
    x = np.ones(small.shape[1])
    milliseconds = []
    end = time.monotonic() + SECONDS
    while (start := time.monotonic()) < end:
        small.multiply(x)
        milliseconds.append((time.monotonic() - start) * 1e3)
    median, p99 = np.percentile(milliseconds, [50, 99])
    print(f"{title}: {len(milliseconds):,} products, median {median:.2f} ms, p99 {p99:.2f} ms")
    return float(p99)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the folder of sparsewire-server")
    parser.add_argument("--side", type=int, default=3000, help="of the grid; %(default)s")
    arguments = parser.parse_args()
    with serving(arguments.programs, []) as client, ThreadPoolExecutor() as threads:
        large = client.put("large", laplacian(arguments.side))
        small = client.put("small", laplacian(32), wait=True)
        b = client.put("b", np.random.default_rng(1).standard_normal(large.shape[0]))
        for _ in range(3):  # The last is on the tuned plan.
            trial = large.solve(b, rtol=0, max_iterations=500, accept_unconverged=True)
        each = trial.info.compute_seconds / 500
        print(f"{client.info().device}: {each * 1e6:.0f} us an iteration, by {trial.info.kernel}")

        alone = report("Alone", small)
        iterations = int((SECONDS + 2) / each)
        solving = threads.submit(
            large.solve, b, rtol=0, max_iterations=iterations, accept_unconverged=True
        )
        time.sleep(0.5)
        beside = report("During CG", small)
        if solving.done():
            raise SystemExit("the solve ended before the products did")
        solving.result()
        print(f"The p99 rose by {beside - alone:.2f} ms")


if __name__ == "__main__":
    main()
