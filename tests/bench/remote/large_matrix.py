"""Takes one large f32 matrix through Put, tuning and Multiply, on a server of its own.

    PYTHONPATH=client/python/src python3 tests/bench/remote/large_matrix.py build/bin --entries 1e8

It prints the time from the start of the Put to the first answer and to the end of tuning, and the
memory that is kept once every class of width has been used. It fails if a product is wrong, or if
more than twice the bytes of the CSR are kept.
"""

import argparse
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from own_server import serving

import sparsewire

Floats = NDArray[np.float32]

ROWS_PER_BLOCK = 1 << 12
BAND = 1 << 13
WIDTHS = (1, 4, 8, 16, 32, 64, 128)


class Banded:
    """One random block of rows, repeated down the diagonal with its values scaled.

    x repeats with the block too, so one block's product gives every row of the answer. All numbers
    are small whole ones, whose sums are exact in any order.
    """

    def __init__(self, entries: int, row_length: int) -> None:
        rng = np.random.default_rng(1)
        self.rows = entries // row_length
        self.columns = self.rows + BAND
        shape, stretch = (ROWS_PER_BLOCK, row_length), BAND // row_length
        within = stretch * np.arange(row_length) + rng.integers(stretch, size=shape)
        self.indices = (np.arange(ROWS_PER_BLOCK)[:, np.newaxis] + within).astype(np.int32)
        self.values = rng.integers(1, 1000, shape).astype(np.float32)
        self.period = rng.integers(-2, 3, (ROWS_PER_BLOCK, max(WIDTHS))).astype(np.float32)

    def blocks(self) -> Iterator[tuple[slice, int]]:
        """The rows of each block, and its scale."""
        for number, first in enumerate(range(0, self.rows, ROWS_PER_BLOCK)):
            yield slice(first, min(first + ROWS_PER_BLOCK, self.rows)), 1 + number % 7

    def csr(self) -> sparsewire.Array:
        shape = (self.rows, self.indices.shape[1])
        indices, values = np.empty(shape, np.int32), np.empty(shape, np.float32)

        def fill(block: tuple[slice, int]) -> None:
            rows, scale = block
            np.add(self.indices[: rows.stop - rows.start], rows.start, out=indices[rows])
            np.multiply(self.values[: rows.stop - rows.start], scale, out=values[rows])

        with ThreadPoolExecutor() as threads:
            list(threads.map(fill, self.blocks()))
        offsets = np.arange(self.rows + 1, dtype=np.int32) * np.int32(shape[1])
        return sparsewire.Array(
            "csr",
            (self.rows, self.columns),
            values.ravel(),
            offsets=offsets,
            column_indices=indices.ravel(),
        )

    def x(self, width: int) -> Floats:
        return self.period[np.arange(self.columns) % ROWS_PER_BLOCK, :width]

    def is_product(self, y: Floats) -> bool:
        gathered = self.period[self.indices % ROWS_PER_BLOCK, : y.shape[1]]
        block = np.einsum("re,rew->rw", self.values, gathered)
        return len(y) == self.rows and all(
            np.array_equal(y[rows], scale * block[: rows.stop - rows.start])
            for rows, scale in self.blocks()
        )


def when_tuned(client: sparsewire.Client) -> sparsewire.Description:
    while True:
        description = client.describe("large")
        if not any(plan.pending for plan in description.plans):
            return description
        time.sleep(0.01)


def report(description: sparsewire.Description) -> None:
    for plan in description.plans:
        times = ", ".join(
            f"{each.kernel} {each.failure or f'{each.seconds * 1e3:.3f} ms'}"
            for each in plan.candidates
        )
        print(f"  width {plan.timed_width}: {plan.kernel}, {plan.bytes_per_entry:.2f} B ({times})")


def run(client: sparsewire.Client, matrix: Banded, widest: int, wait: bool) -> bool:
    csr, x = matrix.csr(), matrix.x(1)
    parts = csr.offsets, csr.column_indices, csr.values
    csr_bytes = sum(part.nbytes for part in parts if part is not None)
    print(f"{matrix.rows:,} rows, {len(csr.values):,} entries, on {client.info().device}")

    start = time.monotonic()

    def note(event: str) -> None:
        print(f"{time.monotonic() - start:7.2f} s  {event}", flush=True)

    a = client.put("large", csr, wait=wait)
    note("stored and tuned for batches" if wait else "stored")
    first = a @ x
    note("first answer")
    when_tuned(client)
    note("tuned for width 1")
    right = matrix.is_product(first)
    for width in (width for width in WIDTHS if width <= widest):
        x = matrix.x(width)
        a @ x
        when_tuned(client)
        right &= matrix.is_product(a @ x)
        note(f"tuned and checked for width {width}")

    description = when_tuned(client)
    report(description)
    kept = description.resident_bytes / csr_bytes
    print(f"kept {kept:.2f} times the CSR; the products are {'right' if right else 'WRONG'}")
    return right and (kept <= 2 or description.resident_bytes <= 1 << 20)


def main() -> int:
    parser = argparse.ArgumentParser(description="Other flags go to the server.")
    parser.add_argument("programs", type=Path, help="the directory of sparsewire-server")
    parser.add_argument("--entries", type=float, default=1e8)
    parser.add_argument("--row-length", type=int, default=200, choices=range(1, 1025), metavar="N")
    parser.add_argument("--widest", type=int, default=max(WIDTHS), help="the widest x to use")
    parser.add_argument("--wait", action="store_true", help="have the Put wait for tuning")
    arguments, flags = parser.parse_known_args()
    with serving(arguments.programs, flags) as client:
        matrix = Banded(int(arguments.entries), arguments.row_length)
        return 0 if run(client, matrix, arguments.widest, arguments.wait) else 1


if __name__ == "__main__":
    sys.exit(main())
