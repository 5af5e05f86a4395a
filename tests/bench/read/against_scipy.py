"""Times the Matrix Market reader against scipy.io.mmread, on files that it generates.

Both use every core, and each read has a process of its own. Prints a Markdown table.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

# Each script runs in a new process, since a child's peak memory starts from that of its parent.
GENERATE = """
import sys
import numpy as np, scipy.io, scipy.sparse
path, entries = sys.argv[1], int(sys.argv[2])
order = 1_000_000
random = np.random.default_rng(1)
rows, columns = random.integers(order, size=(2, entries), dtype=np.int32)
parts = random.standard_normal(entries), (np.sort(rows), columns)
scipy.io.mmwrite(path, scipy.sparse.coo_array(parts, (order, order)), symmetry="general")
"""

MMREAD = """
import json, sys, time
import scipy.io, scipy.sparse
start, cpu_start = time.perf_counter(), time.process_time()
matrix = scipy.io.mmread(sys.argv[1])
seconds, cpu_seconds = time.perf_counter() - start, time.process_time() - cpu_start
print(json.dumps({"seconds": seconds, "cpu_seconds": cpu_seconds, "entries": matrix.nnz}))
"""

BYTES_PER_LINE = 34.6

Figures = dict[str, float]


def measure(*command: str | Path) -> Figures:
    figures: Figures = json.loads(subprocess.check_output(command))
    return figures


def medians(runs: list[Figures]) -> Figures:
    return {key: statistics.median(run[key] for run in runs) for key in runs[0]}


def compare(program: Path, file: Path, rounds: int) -> str:
    """One row of the table. The readers take turns, so that noise falls on both alike."""
    pairs = [
        (measure(program, file), measure(sys.executable, "-c", MMREAD, file)) for _ in range(rounds)
    ]
    ours, scipy = (medians(list(runs)) for runs in zip(*pairs, strict=True))
    if ours["entries"] != scipy["entries"]:
        sys.exit(f"read {ours['entries']} entries, but SciPy read {scipy['entries']}")
    cells = [f"{file.stat().st_size / 1e6:.0f} MB"]
    for key in ("seconds", "cpu_seconds"):
        cells += [f"{ours[key]:.3f}", f"{scipy[key]:.3f}", f"{scipy[key] / ours[key]:.2f}x"]
    cells += [f"{ours[key] / 1e6:.0f} MB" for key in ("result_bytes", "peak_bytes")]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the path of sparsewire-bench-read")
    parser.add_argument("--megabytes", type=int, nargs="+", default=[50, 150, 500])
    parser.add_argument("--rounds", type=int, default=7)
    arguments = parser.parse_args()

    print("| file | seconds | SciPy | ratio | CPU seconds | SciPy | ratio | result | peak memory |")
    print("|---" * 9 + "|")
    with tempfile.TemporaryDirectory() as directory:
        file = Path(directory) / "matrix.mtx"
        for megabytes in arguments.megabytes:
            entries = round(megabytes * 1e6 / BYTES_PER_LINE)
            subprocess.check_call([sys.executable, "-c", GENERATE, file, str(entries)])
            print(compare(arguments.program.resolve(), file, arguments.rounds), flush=True)


if __name__ == "__main__":
    main()
