"""Joins runs of `sparsewire-bench two-four` and of peers.py into Markdown tables.

A case that was timed again counts as it was last.
"""

import argparse
import json
import statistics
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

COMPRESSIONS = ["compress", "prune"]

# The widths that a geometric mean is taken over.
WIDTH_GROUPS = [[16, 64], [256, 1024, 8192], [16, 64, 256, 1024, 8192]]


@dataclass
class Case:
    matrix: str
    work: str
    width: int
    kernel: str = "-"
    bandwidth_share: float = 0
    # By "ours" or a peer's name. None if it failed.
    seconds: dict[str, float | None] = field(default_factory=dict)

    def speedup(self, peer: str) -> float | None:
        ours, theirs = self.seconds.get("ours"), self.seconds.get(peer)
        return theirs / ours if ours and theirs else None

    def microseconds(self, who: str) -> str:
        if who not in self.seconds:
            return "-"
        seconds = self.seconds[who]
        return f"{seconds * 1e6:.1f}" if seconds else "failed"

    def against(self, peer: str) -> list[str]:
        speedup = self.speedup(peer)
        return [self.microseconds(peer), f"{speedup:.2f}x" if speedup else "-"]


def join(runs: list[dict[str, Any]]) -> list[Case]:
    cases: dict[tuple[str, str, int], Case] = {}

    def case_of(entry: dict[str, Any]) -> Case:
        key = entry["matrix"], entry["work"], entry["width"]
        return cases.setdefault(key, Case(*key))

    for run in runs:
        for entry in run.get("peers", []):
            case_of(entry).seconds[entry["peer"]] = entry.get("seconds")
        for entry in run.get("measurements", []):
            case = case_of(entry)
            case.seconds["ours"] = None
            if entry["ours"] and not any(timing["failure"] for timing in entry["ours"]):
                best = min(entry["ours"], key=lambda timing: timing["seconds"])
                case.seconds["ours"] = best["seconds"]
                case.kernel = best["kernel"] + (f"/{best['variant']}" if best["variant"] else "")
                case.bandwidth_share = entry["bandwidth_share"]
    return [case for case in cases.values() if "ours" in case.seconds]


def mean_and_worst(cases: list[Case], peer: str) -> list[str]:
    speedups = [speedup for case in cases if (speedup := case.speedup(peer))]
    if len(speedups) < len(cases):  # To leave a case out might flatter the mean.
        return ["-", "-"]
    return [f"{statistics.geometric_mean(speedups):.2f}x", f"{min(speedups):.2f}x"]


def summary_rows(products: list[Case]) -> Iterator[list[str]]:
    for work in dict.fromkeys(case.work for case in products):
        for group in WIDTH_GROUPS:
            cases = [case for case in products if case.work == work and case.width in group]
            if cases:
                widths = ", ".join(map(str, sorted({case.width for case in cases})))
                means = mean_and_worst(cases, "cuSPARSELt") + mean_and_worst(cases, "cuBLAS")
                yield [work, widths, str(len(cases)), *means]


def product_row(case: Case) -> list[str]:
    ours = [case.kernel, case.microseconds("ours")]
    peers = case.against("cuSPARSELt") + case.against("cuBLAS")
    return [case.work, case.matrix, str(case.width), *ours, *peers]


def compression_row(case: Case) -> list[str]:
    ours = [case.microseconds("ours"), f"{case.bandwidth_share:.0%}"]
    return [case.work, case.matrix, *ours, *case.against("PyTorch")]


def table(title: str, heading: str, rows: list[list[str]]) -> str:
    if not rows:
        return ""
    names = heading.split(", ")
    lines = [f"| {' | '.join(row)} |\n" for row in [names, *rows]]
    lines.insert(1, "|---" * len(names) + "|\n")
    return f"{title}\n\n{''.join(lines)}"


def markdown(runs: list[dict[str, Any]]) -> str:
    devices = sorted({run["device"] for run in runs})
    if len(devices) > 1:
        sys.exit(f"the runs are of different devices, so they make no one table: {devices}")
    cases = join(runs)
    products = [case for case in cases if case.work not in COMPRESSIONS]
    products.sort(key=lambda case: case.work)
    tables = [
        table(
            f"Speed-up on {devices[0]}, as geometric means:",
            "work, N, cases, over cuSPARSELt, worst, over dense cuBLAS, worst",
            list(summary_rows(products)),
        ),
        table(
            "Products, in microseconds:",
            "work, weights, N, kernel, ours, cuSPARSELt, speed-up, dense cuBLAS, speed-up",
            [product_row(case) for case in products],
        ),
        table(
            "Compression of f16 into the cutlass layout, in microseconds:",
            "work, weights, ours, share of bandwidth, PyTorch, speed-up",
            [compression_row(case) for case in cases if case.work in COMPRESSIONS],
        ),
    ]
    return "\n".join(filter(None, tables))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", metavar="JSON", type=Path, nargs="+", help="what --json wrote")
    print(markdown([json.loads(path.read_text()) for path in parser.parse_args().runs]), end="")


if __name__ == "__main__":
    main()
