"""Holds the server, with a diagonal matrix, against echo servers in the same run, on loopback.

Prints a table of medians over rounds in which the contenders take turns.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

SMALL = 64
MIB = 1 << 20
# Bytes each way, and callers.
CASES = [(SMALL, 1), (MIB, 1), (16 * MIB, 1), (SMALL, 64)]
ECHOES = {
    "raw echo": ["--kind", "raw"],
    "protobuf echo": ["--kind", "protobuf"],
    "tuned protobuf echo": ["--kind", "tuned-protobuf"],
}


@contextmanager
def serving(*command: str) -> Iterator[str]:
    """Runs a server, and gives the first address that it prints."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout is not None
            address = re.search(r"127\.0\.0\.1:\d+", server.stdout.readline())
            if address is None:
                raise SystemExit(f"{command[0]} did not start")
            yield address[0]
        finally:
            server.terminate()


def put_diagonal(server: str, size: int, folder: Path) -> None:
    """Stores a matrix whose x and y have `size` bytes, under that number as its name."""
    order = size // 4
    path = folder / "diagonal.mtx"
    with path.open("w") as file:
        file.write(f"%%MatrixMarket matrix coordinate real general\n{order} {order} {order}\n")
        file.writelines(f"{i} {i} 2\n" for i in range(1, order + 1))
    put = ["sparsewire", "--server", server, "put", str(size), str(path), "--dtype", "f32"]
    wait = ["--wait"] if size == SMALL else []
    subprocess.run([*put, *wait], check=True, stdout=subprocess.DEVNULL)


def measure(command: list[str], callers: int, seconds: float) -> float:
    """The median round trip in microseconds for one caller, and else calls a second."""
    load = ["--concurrency", str(callers), "--connections", str(min(callers, 8))]
    output = subprocess.check_output([*command, *load, "--duration", f"{seconds}s"])
    report = json.loads(output)
    return float(
        1e6 * report["latency_seconds"]["p50"] if callers == 1 else report["calls_per_second"]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bin", nargs="?", type=Path, default=Path("build/bin"))
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=0.5, help="of each measurement")
    arguments = parser.parse_args()
    os.environ["PATH"] = f"{arguments.bin.resolve()}:{os.environ['PATH']}"

    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        ports = ["--listen", "127.0.0.1:0", "--http", "127.0.0.1:0", "--log-level", "warning"]
        server = stack.enter_context(
            serving("sparsewire-server", *ports, "--store", str(folder / "store"))
        )
        echoes = {
            name: [stack.enter_context(serving("sparsewire-echo", "serve", *kind)), *kind]
            for name, kind in ECHOES.items()
        }
        for size in sorted({size for size, _ in CASES}, reverse=True):
            put_diagonal(server, size, folder)

        print("| Bytes | Callers | Unit | Sparsewire |", " | ".join(ECHOES), "|")
        print("|---" * (4 + len(ECHOES)) + "|")
        for size, callers in CASES:
            commands = [["sparsewire", "--server", server, "--json", "load", str(size)]]
            for name, echo in echoes.items():
                if callers == 1 or name == "raw echo":
                    commands.append(["sparsewire-echo", "load", *echo, "--bytes", str(size)])
            rounds = [
                [measure(command, callers, arguments.seconds) for command in commands]
                for _ in range(arguments.rounds)
            ]
            medians = [f"{statistics.median(each):,.0f}" for each in zip(*rounds, strict=True)]
            unit = "µs" if callers == 1 else "calls/s"
            print(f"| {size:,} | {callers} | {unit} |", " | ".join(medians), "|", flush=True)


if __name__ == "__main__":
    main()
