"""The result of TopK."""

from dataclasses import dataclass
from typing import Any

from sparsewire._records import CallInfo


@dataclass(frozen=True, eq=False, kw_only=True)
class Hits:
    """`ids` and `scores` are lists with a NumPy vector for each query: at most k, the best first.

    `labels` is such a list too, or None if the columns have none or they were omitted. If the hits
    were stored, `scores` is their sparse Matrix, and `ids` and `labels` are None.
    """

    ids: Any
    scores: Any
    info: CallInfo
    labels: Any = None

    @property
    def version(self) -> str:
        """Of the matrix."""
        return self.info.version

    def __len__(self) -> int:
        """The number of queries."""
        return int(self.scores.shape[0]) if self.ids is None else len(self.ids)
