"""An item-to-item model: for each item, the others that the same users chose."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse


class Model(NamedTuple):
    items: list[str]
    similarities: Any


def train(histories: Sequence[Sequence[str]], neighbours: int) -> Model:
    """Knows only the items that these users chose, in the order of their names."""
    chosen = [item for history in histories for item in history]
    items, columns = np.unique(chosen, return_inverse=True)
    offsets = np.cumsum([0, *map(len, histories)])
    interactions = sparse.csr_array((np.ones(len(chosen)), columns, offsets))
    return Model(items.tolist(), nearest(interactions, neighbours))


def nearest(interactions: Any, neighbours: int) -> Any:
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


def is_best(model: Model, history: Sequence[str], k: int, items: Any, scores: Any) -> bool:
    """Whether these are a user's best k unseen items. Rounding may swap those that nearly tie."""
    seen = np.isin(model.items, history)
    expected = np.where(seen, 0, seen @ model.similarities)
    by_item = dict(zip(model.items, expected, strict=True))
    best = np.sort(expected[expected > 0])[::-1][:k]
    return (
        len(set(items)) == len(items) == len(best)
        and np.allclose(scores, best, rtol=1e-4, atol=0)
        and np.allclose(scores, [by_item.get(item, 0) for item in items], rtol=1e-4, atol=0)
    )
