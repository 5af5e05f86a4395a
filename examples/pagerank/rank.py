"""Personalized PageRank: the nodes where a random walk that keeps returning to some seeds stays.

For an edge list of your own, run `sparsewire put NAME edges.csv`, and pass `--graph NAME`.
"""

import argparse
import sys

import numpy as np
from scipy import sparse

import sparsewire

FOLLOWS = {
    "ada": ["ben", "cy"],
    "ben": ["cy", "dee"],
    "cy": ["ada", "dee"],
    "dee": ["eve"],
    "eve": ["fay", "gus"],
    "fay": ["eve", "gus", "ada"],
    "gus": ["hal", "ivy"],
    "hal": ["eve"],
}
EDGES = [(source, target) for source, targets in FOLLOWS.items() for target in targets]


def put_edges(client: sparsewire.Client, name: str, edges: list[tuple[str, str]]) -> str:
    nodes, ends = np.unique(np.ravel(edges), return_inverse=True)
    entries = np.ones(len(edges)), (ends[0::2], ends[1::2])
    matrix = sparse.coo_array(entries, shape=(len(nodes), len(nodes)))
    return client.put(name, matrix, labels=nodes).reference


def main(arguments: argparse.Namespace) -> None:
    with sparsewire.connect(arguments.server) as client:
        name = arguments.graph or put_edges(client, "follows", EDGES)
        # An edge list has names, or integer labels, or ids so dense that they are the positions.
        kind = client.describe(name).version.row_labels
        seeds = set(arguments.seeds if kind == "text" else map(int, arguments.seeds))
        ranking = client.matrix(name).pagerank(
            seeds=seeds or None, k=arguments.k, by_label=kind is not None
        )
    nodes = ranking.ids if ranking.labels is None else ranking.labels
    for node, score in zip(nodes, ranking.scores, strict=True):
        print(f"{score:.4f}  {node}")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", nargs="*", help="such as ada; else all nodes alike")
    parser.add_argument("--graph", help="the name of a stored one; else a small one built in")
    parser.add_argument("-k", type=int, default=5)
    parser.add_argument("--server", help="by default $SPARSEWIRE_SERVER or 127.0.0.1:50051")
    return parser.parse_args()


if __name__ == "__main__":
    try:
        main(parse_arguments())
    except sparsewire.Error as error:
        sys.exit(str(error))
