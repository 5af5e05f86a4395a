"""Times what `sparsewire-bench two-four` is compared with, through PyTorch on a GPU.

product:  cuSPARSELt after its search, and dense cuBLAS. y [M, N] is row-major. So is x [K, N] in
          f16 and bf16; in i8, whose y is i32, x is column-major, as cuSPARSELt requires.
swiglu:   in f16, cuSPARSELt and then one Triton kernel that gates rows 2i and 2i + 1.
compress: in f16, sparse_semi_structured_from_dense_cutlass.
"""

# The linter's environment holds neither PyTorch nor Triton.
# mypy: disable-error-code="import-not-found, untyped-decorator"

import argparse
import functools
import itertools
import json
import math
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor
from torch.sparse._semi_structured_conversions import (
    sparse_semi_structured_from_dense_cutlass,
    sparse_semi_structured_to_dense_cutlass,
)

DTYPES = {"f16": torch.float16, "bf16": torch.bfloat16, "i8": torch.int8}
WORKS = ["product", "swiglu", "compress"]

# The card slows down as it draws power, so these four are those of `sparsewire-bench two-four`.
SAMPLES = 5
SECONDS_PER_SAMPLE = 0.01
REST_SECONDS = 0.1
ROTATED_BYTES = 400e6  # Eight times the L2 cache of an H100.

# Narrow products are so short that the gap between two graphs would count, unless each holds many.
NARROW_WIDTH = 256
NARROW_CALLS_PER_GRAPH = 32

CHECKED_PAIRS_OF_ROWS = 32
GATE_BLOCK = 1024  # 16 bytes for each thread of four warps.

Product = Callable[[Tensor], Tensor]
Timing = tuple[float, str]  # Seconds, and a note on how it was run.


@triton.jit
def swiglu_kernel(
    y: tl.tensor, gated: tl.tensor, count: tl.tensor, width: tl.tensor, block: tl.constexpr
) -> None:
    at = tl.program_id(0) * block + tl.arange(0, block)
    inside = at < count
    gate_at = at + at // width * width
    g = tl.load(y + gate_at, mask=inside).to(tl.float32)
    u = tl.load(y + gate_at + width, mask=inside).to(tl.float32)
    tl.store(gated + at, (g * tl.sigmoid(g) * u).to(tl.float16), mask=inside)


def swiglu(y: Tensor) -> Tensor:
    rows, width = y.shape
    gated = y.new_empty((rows // 2, width))
    grid = (triton.cdiv(gated.numel(), GATE_BLOCK),)
    swiglu_kernel[grid](y, gated, gated.numel(), width, block=GATE_BLOCK)
    return gated


def noise(rows: int, columns: int, dtype: torch.dtype) -> Tensor:
    """Distributed like our side's, since the power that a product draws depends on its bits."""
    if dtype == torch.int8:
        return torch.randint(-128, 128, (rows, columns), dtype=dtype, device="cuda")
    return (torch.rand(rows, columns, device="cuda") * 2 - 1).to(dtype)


def random_two_four(rows: int, columns: int, dtype: torch.dtype) -> Tensor:
    pairs = itertools.combinations(range(4), 2)
    zeros = torch.tensor([[i not in pair for i in range(4)] for pair in pairs], device="cuda")
    chosen = torch.randint(len(zeros), (rows, columns // 4), device="cuda")
    return noise(rows, columns, dtype).masked_fill(zeros[chosen].view(rows, columns), 0)


def rotation(weights: Tensor) -> list[Tensor]:
    return [weights.clone() for _ in range(min(64, math.ceil(ROTATED_BYTES / weights.nbytes)))]


def median_seconds(enqueue: Callable[[], object]) -> float:
    def train(repeats: int) -> float:
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        for _ in range(repeats):
            enqueue()
        end.record()
        end.synchronize()
        return float(start.elapsed_time(end)) / 1e3 / repeats

    train(1)
    repeats = math.ceil(SECONDS_PER_SAMPLE / train(1))
    time.sleep(REST_SECONDS)
    return statistics.median(train(repeats) for _ in range(SAMPLES))


def time_in_graph(product: Product, copies: list[Tensor]) -> tuple[float, Tensor]:
    """Seconds a call, and the last result. PyTorch plans cuSPARSELt's product again at each call,
    which takes longer than most of these run, and a graph leaves that out."""
    narrow = product(copies[0]).shape[1] <= NARROW_WIDTH  # Also loads the kernels.
    calls = copies * (math.ceil(NARROW_CALLS_PER_GRAPH / len(copies)) if narrow else 1)
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    graph.capture_begin(capture_error_mode="relaxed")
    try:
        for weights in calls[:-1]:
            product(weights)  # Each result is dropped, so all are written to the same memory.
        y = product(calls[-1])
    finally:
        graph.capture_end()
    y.fill_(1 << 14)
    return median_seconds(graph.replay) / len(calls), y.clone()


class Weights:
    """A random 2:4 matrix, in each form that a peer takes."""

    def __init__(self, shape: str, dtype: torch.dtype) -> None:
        rows, columns = map(int, shape.split("x"))
        self.dense = random_two_four(rows, columns, dtype)

    @functools.cached_property
    def dense_copies(self) -> list[Tensor]:
        return rotation(self.dense)

    @functools.cached_property
    def packed_copies(self) -> list[Tensor]:
        return rotation(torch._cslt_compress(self.dense))

    def time_compression(self) -> Timing:
        packed = sparse_semi_structured_from_dense_cutlass(self.dense)
        if not torch.equal(sparse_semi_structured_to_dense_cutlass(*packed), self.dense):
            raise ValueError("the packed matrix differs from the dense one")
        return median_seconds(lambda: sparse_semi_structured_from_dense_cutlass(self.dense)), ""


class Case:
    """Some weights at one width."""

    def __init__(self, weights: Weights, width: int) -> None:
        self.weights = weights
        depth, dtype = weights.dense.shape[1], weights.dense.dtype
        self.integer = dtype == torch.int8
        self.x = noise(width, depth, dtype).t() if self.integer else noise(depth, width, dtype)
        self.out_dtype = torch.int32 if self.integer else None

    @functools.cached_property
    def searched(self) -> dict[str, int]:
        # torch._cslt_sparse_mm_search would leave out how K is split.
        found = torch._C._cusparselt.mm_search(
            self.weights.packed_copies[0], self.x, None, None, self.out_dtype, False
        )
        return dict(zip(["alg_id", "split_k", "split_k_mode"], found, strict=False))

    def time_sparse(self, gated: bool) -> Timing:
        choice = self.searched

        def product(packed: Tensor) -> Tensor:
            y = torch._cslt_sparse_mm(packed, self.x, out_dtype=self.out_dtype, **choice)
            return swiglu(y) if gated else y

        seconds, y = time_in_graph(product, self.weights.packed_copies)
        self.check(y, gated)
        return seconds, " ".join(f"{key}={value}" for key, value in choice.items())

    def time_dense(self) -> Timing:
        multiply = torch._int_mm if self.integer else torch.mm
        seconds, y = time_in_graph(lambda w: multiply(w, self.x), self.weights.dense_copies)
        self.check(y, gated=False)
        return seconds, ""

    def check(self, y: Tensor, gated: bool) -> None:
        pairs = self.weights.dense.unflatten(0, (-1, 2))
        step = max(1, len(pairs) // CHECKED_PAIRS_OF_ROWS)
        expected = pairs[::step].double() @ self.x.double()
        if gated:
            expected = torch.nn.functional.silu(expected[:, 0]) * expected[:, 1]
        found = (y if gated else y.unflatten(0, (-1, 2)))[::step].double()
        error = float((found - expected).abs().max() / expected.abs().max())
        if not error <= (0 if self.integer else 4 * torch.finfo(y.dtype).eps):
            raise ValueError(f"the result is off by {error:.2g} of its largest element")


@dataclass
class Log:
    path: Path | None
    timings: list[dict[str, Any]] = field(default_factory=list)

    def take(
        self, matrix: str, work: str, width: int, peer: str, time: Callable[[], Timing]
    ) -> None:
        entry: dict[str, Any] = {"matrix": matrix, "work": work, "width": width, "peer": peer}
        try:
            entry["seconds"], entry["note"] = time()
            outcome = f"{entry['seconds'] * 1e6:9.1f} us  {entry['note']}"
        except Exception as error:  # One peer's fault must not cost the others' figures.
            entry["failure"] = f"{type(error).__name__}: {error}"
            outcome = f"FAILED {entry['failure']}"
        print(f"{matrix:<11} {work:<12} {width:>5} {peer:<10} {outcome}".rstrip(), flush=True)
        self.timings.append(entry)
        self.save()

    def save(self) -> None:
        if self.path:
            run = {"device": torch.cuda.get_device_name(), "peers": self.timings}
            self.path.write_text(json.dumps(run) + "\n")


def time_weights(shape: str, dtype: str, widths: list[int], works: list[str], log: Log) -> None:
    weights = Weights(shape, DTYPES[dtype])
    for width in widths:
        case = Case(weights, width)
        if "product" in works:
            log.take(shape, dtype, width, "cuSPARSELt", functools.partial(case.time_sparse, False))
            log.take(shape, dtype, width, "cuBLAS", case.time_dense)
        if "swiglu" in works and dtype == "f16":
            gated = functools.partial(case.time_sparse, True)
            log.take(shape, "f16-swiglu", width, "cuSPARSELt", gated)
    if "compress" in works and dtype == "f16":
        log.take(shape, "compress", 0, "PyTorch", weights.time_compression)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )

    def add_list(flag: str, default: str, item: Callable[[str], object]) -> None:
        def comma_list(text: str) -> list[object]:
            return [item(part) for part in text.split(",")]

        parser.add_argument(flag, type=comma_list, default=default, help="by default %(default)s")

    def one_of(names: list[str]) -> Callable[[str], str]:
        return lambda name: names[names.index(name)]

    def shape(text: str) -> str:
        rows, columns = map(int, text.split("x"))
        return f"{rows}x{columns}"

    add_list("--dtypes", ",".join(DTYPES), one_of(list(DTYPES)))
    add_list("--shapes", "4096x4096,14336x4096,8192x8192", shape)
    add_list("--widths", "16,64,256,1024,8192", int)
    add_list("--work", ",".join(WORKS), one_of(WORKS))
    parser.add_argument("--json", type=Path, help="write every timing to this file")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    log = Log(arguments.json)
    log.save()
    print(
        f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}, "
        f"cuSPARSELt {torch.backends.cusparselt.version()}",
        flush=True,
    )
    torch.manual_seed(1)
    torch.cuda.set_stream(torch.cuda.Stream())  # The default stream cannot be captured.
    for dtype, shape in itertools.product(arguments.dtypes, arguments.shapes):
        time_weights(shape, dtype, arguments.widths, arguments.work, log)
    if failures := sum("failure" in timing for timing in log.timings):
        sys.exit(f"{failures} failed: see the lines marked FAILED")


if __name__ == "__main__":
    main()
