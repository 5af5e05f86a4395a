"""TopK by its definition, one entry at a time."""

import math

import numpy as np
from scipy import sparse


def entries(csr, row):
    within = slice(csr.indptr[row], csr.indptr[row + 1])
    return zip(csr.indices[within].tolist(), csr.data[within].tolist(), strict=True)


def direct(a, queries, k=10, exclude=None, allow=None, min_score=-math.inf):
    """The (id, score) pairs of each query. `exclude` is a list of ids for each."""
    a, queries, hits = sparse.csr_array(a), sparse.csr_array(queries), []
    for query in range(queries.shape[0]):
        scores = {}
        for row, weight in entries(queries, query):
            for column, value in entries(a, row):
                scores[column] = scores.get(column, 0) + weight * value
        kept = [
            (column, score)
            for column, score in scores.items()
            if score >= min_score
            and (exclude is None or column not in exclude[query])
            and (allow is None or column in allow)
        ]
        hits.append(sorted(kept, key=lambda hit: (-hit[1], hit[0]))[:k])
    return hits


def pairs(hits):
    """Hits in the form that `direct` gives."""
    return [
        list(zip(ids.tolist(), scores.tolist(), strict=True))
        for ids, scores in zip(hits.ids, hits.scores, strict=True)
    ]


def id_lists(csr):
    return [row.tolist() for row in np.split(csr.indices, csr.indptr[1:-1])]
