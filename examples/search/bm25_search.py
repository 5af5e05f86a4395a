"""Keyword search. BM25's weights are a terms x documents matrix, and a search is one top_k."""

import argparse
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

import sparsewire

# How soon a repeated term stops counting, and how much a long document is marked down.
K1, B = 1.2, 0.75

DOCUMENTS = [
    "A sparse matrix stores only the entries that are not zero.",
    "Conjugate gradients solve a linear system whose matrix is symmetric and definite.",
    "PageRank ranks the nodes of a graph by where a random walk spends its time.",
    "An inverted index lists, for each term, the documents in which the term appears.",
    "A graph is a sparse matrix: a row for each node, and an entry for each edge.",
    "Pruning makes the weights of a neural network sparse.",
    "A recommender ranks the items that a user has not yet seen.",
]


def terms_of(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


def index(documents: Sequence[str]) -> tuple[list[str], Any]:
    """The terms, and the weight of each in each document."""
    vocabulary: dict[str, int] = {}
    entries = [
        (vocabulary.setdefault(term, len(vocabulary)), document, count)
        for document, text in enumerate(documents)
        for term, count in Counter(terms_of(text)).items()
    ]
    terms, within, counts = np.array(entries, int).reshape(-1, 3).T
    lengths = np.bincount(within, counts, len(documents))
    holders = np.bincount(terms)[terms]
    rarity = np.log1p((len(documents) - holders + 0.5) / (holders + 0.5))
    relative_lengths = lengths[within] * len(documents) / lengths.sum()
    weights = rarity * counts * (K1 + 1) / (counts + K1 * (1 - B + B * relative_lengths))
    return list(vocabulary), sparse.coo_array(
        (weights, (terms, within)), shape=(len(vocabulary), len(documents))
    )


def search(matrix: sparsewire.Matrix, queries: Sequence[str], k: int) -> None:
    """Needs neither the terms nor the documents, as the index has both for labels."""
    hits = matrix.top_k([terms_of(text) for text in queries], k=k, skip_unknown=True)
    for text, titles, scores in zip(queries, hits.labels, hits.scores, strict=True):
        print(f"{text}:" if len(titles) else f"{text}: nothing found")
        for title, score in zip(titles, scores, strict=True):
            print(f"{score:8.3f}  {title}")


def main(arguments: argparse.Namespace) -> None:
    documents = arguments.file.read_text().splitlines() if arguments.file else DOCUMENTS
    terms, weights = index(documents)
    titles = [f"line {number}: {text[:80]}" for number, text in enumerate(documents, 1)]
    with sparsewire.connect(arguments.server) as client:
        client.put(arguments.name, weights, dtype="f32", row_labels=terms, column_labels=titles)
        search(client.matrix(arguments.name), arguments.queries, arguments.k)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("queries", nargs="*", default=["sparse graph", "ranks items"])
    parser.add_argument("--file", type=Path, help="a document on each line; else a few built in")
    parser.add_argument("-k", type=int, default=3)
    parser.add_argument("--name", default="bm25", help="of the index on the server")
    parser.add_argument("--server", help="by default $SPARSEWIRE_SERVER or 127.0.0.1:50051")
    return parser.parse_args()


if __name__ == "__main__":
    main(parse_arguments())
