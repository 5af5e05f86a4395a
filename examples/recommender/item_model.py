"""An item-to-item model: for each item, the others that the same users chose."""

from typing import Any

import numpy as np
from scipy import sparse


def train(interactions: Any, neighbours: int) -> Any:
    """The cosines between the columns of a users x items matrix, `neighbours` at most a row."""
    columns = sparse.csr_array(interactions, dtype=np.float64)
    products = (columns.T @ columns).tocoo()
    norms = np.sqrt(products.diagonal())
    others = (products.row != products.col) & (products.data > 0)
    item, other = products.row[others], products.col[others]
    cosine = products.data[others] / (norms[item] * norms[other])

    order = np.lexsort((other, -cosine, item))
    rank = np.arange(len(order)) - np.searchsorted(item[order], item[order])
    kept = order[rank < neighbours]
    entries = cosine[kept].astype(np.float32), (item[kept], other[kept])
    return sparse.csr_array(entries, shape=products.shape)


def is_best(model: Any, seen: Any, k: int, ids: Any, scores: Any) -> bool:
    """Whether these are a user's best k unseen items. Rounding may swap those that nearly tie."""
    expected = (seen @ model).toarray().ravel()
    expected[seen.indices] = 0
    best = np.sort(expected[expected > 0])[::-1][:k]
    return (
        len(set(ids)) == len(ids) == len(best)
        and np.allclose(scores, best, rtol=1e-4, atol=0)
        and np.allclose(scores, expected[ids], rtol=1e-4, atol=0)
    )
