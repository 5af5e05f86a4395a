"""Times dense cuDNN on the layers of a run of `sparsewire-bench conv`, and prints both in Markdown.

cuDNN is reached through PyTorch, in f16 and NHWC, after a search of all its algorithms. Its filter
is the dense form of a 2:4 one, since zeros draw less power.
"""

# The linter's environment does not hold PyTorch.
# mypy: disable-error-code="import-not-found"

import argparse
import json
import math
import statistics
import time
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

# These are those of `sparsewire-bench conv`.
SAMPLES = 5
SECONDS_PER_SAMPLE = 0.01
REST_SECONDS = 0.1
ROTATED_BYTES = 400e6
CALLS_PER_GRAPH = 48


def noise(extents: list[int]) -> Tensor:
    return (torch.rand(extents, device="cuda") * 2 - 1).half()


def two_four(extents: list[int]) -> Tensor:
    groups = noise(extents).view(-1, 4)
    dropped = torch.rand(groups.shape, device="cuda").argsort(dim=1) < 2
    return groups.masked_fill(dropped, 0).view(extents)


def median_seconds(graph: torch.cuda.CUDAGraph) -> float:
    def train(repeats: int) -> float:
        start = time.perf_counter()
        for _ in range(repeats):
            graph.replay()
        torch.cuda.synchronize()
        return (time.perf_counter() - start) / repeats

    train(1)
    repeats = math.ceil(SECONDS_PER_SAMPLE / train(1))
    time.sleep(REST_SECONDS)
    return statistics.median(train(repeats) for _ in range(SAMPLES))


def time_layer(layer: dict[str, Any]) -> float:
    def operands() -> tuple[Tensor, Tensor]:
        return noise(layer["x"]).permute(0, 3, 1, 2), two_four(layer["filter"]).permute(0, 3, 1, 2)

    def convolve(x: Tensor, weights: Tensor) -> Tensor:
        return torch.conv2d(x, weights, None, layer["stride"], layer["filter"][1] // 2)

    copies = [operands()]
    y = convolve(*copies[0])  # Searches.
    if not y.permute(0, 2, 3, 1).is_contiguous():
        raise ValueError("the result is not NHWC")
    size = y.nbytes + sum(each.nbytes for each in copies[0])
    copies += [operands() for _ in range(min(CALLS_PER_GRAPH, math.ceil(ROTATED_BYTES / size)) - 1)]
    rounds = math.ceil(CALLS_PER_GRAPH / len(copies))
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(rounds):
            results = []  # Each is kept for its round, so that it has memory of its own.
            results += [convolve(*copy) for copy in copies]
    seconds = median_seconds(graph) / rounds / len(copies)
    expected = convolve(copies[-1][0][-1:].double(), copies[-1][1].double())
    if not (results[-1][-1:] - expected).norm() <= 1e-3 * expected.norm():
        raise ValueError(f"cuDNN is wrong on {layer['name']}")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("json", type=Path, help="what `sparsewire-bench conv --json` wrote")
    layers = json.loads(parser.parse_args().json.read_text())["layers"]
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.benchmark_limit = 0
    torch.manual_seed(1)
    print(f"{torch.cuda.get_device_name()}, cuDNN {torch.backends.cudnn.version()}\n")
    print("| Layer | cuDNN, µs | Ours, µs | Speed-up |\n|---|---|---|---|")
    ratios = []
    for layer in layers:
        theirs, ours = time_layer(layer), layer["seconds"]
        ratios.append(theirs / ours)
        cells = [layer["name"], f"{theirs * 1e6:.1f}", f"{ours * 1e6:.1f}", f"{ratios[-1]:.2f}x"]
        print(f"| {' | '.join(cells)} |", flush=True)
    print(f"| Geometric mean | | | {statistics.geometric_mean(ratios):.2f}x |")


if __name__ == "__main__":
    main()
