"""How an iteration ended, and the results that say so."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

import grpc
import numpy as np

from sparsewire._error import Error
from sparsewire._records import CallInfo
from sparsewire._v1 import iteration_pb2

Stop: TypeAlias = Literal["converged", "max_iterations", "stagnated", "breakdown"]

# From the best to the worst.
STOPS: dict[iteration_pb2.Stop, Stop] = {
    iteration_pb2.STOP_CONVERGED: "converged",
    iteration_pb2.STOP_MAX_ITERATIONS: "max_iterations",
    iteration_pb2.STOP_STAGNATED: "stagnated",
    iteration_pb2.STOP_BREAKDOWN: "breakdown",
}
_EXPLANATIONS: dict[Stop, str] = {
    "max_iterations": "it reached max_iterations",
    "stagnated": "rounding keeps it from getting closer",
    "breakdown": "it broke down",
}


class Convergence(NamedTuple):
    """Of one right-hand side, or of one set of seeds."""

    stop: Stop
    iterations: int
    residual: float


@dataclass(frozen=True, eq=False, kw_only=True)
class Iterated:
    """The first four are scalars for a vector b or one set of seeds. For several, `stop` is a tuple
    and the others are NumPy arrays."""

    converged: Any
    stop: Any
    iterations: Any
    residual: Any
    info: CallInfo

    @property
    def version(self) -> str:
        """Of the matrix."""
        return self.info.version


@dataclass(frozen=True, eq=False, kw_only=True)
class Solution(Iterated):
    """`x` has the shape of b, or is a Matrix if it was stored. `residual` is |b - A x| / |b|."""

    x: Any


@dataclass(frozen=True, eq=False, kw_only=True)
class Ranking(Iterated):
    """`scores` is a vector, a row for each set of seeds, or a Matrix if it was stored. With k, they
    fall, and `ids` has the node of each. `labels` has the label of each id, or without k, of
    each node; or is None. `residual` is the L1 change of the last step."""

    scores: Any
    ids: Any
    labels: Any


def decode(message: iteration_pb2.Convergence) -> Convergence:
    """A stop that this release does not know is some failure to converge."""
    return Convergence(STOPS.get(message.stop, "breakdown"), message.iterations, message.residual)


def fields_of(ends: Sequence[Convergence], single: bool) -> dict[str, Any]:
    """Those of Iterated that tell of convergence."""
    if single:
        return {"converged": ends[0].stop == "converged", **ends[0]._asdict()}
    return {
        # Not a tuple, with which `if result.converged` would always pass.
        "converged": np.array([end.stop == "converged" for end in ends], bool),
        "stop": tuple(end.stop for end in ends),
        "iterations": np.array([end.iterations for end in ends], np.int64),
        "residual": np.array([end.residual for end in ends], np.float64),
    }


def check(result: Iterated, each: str) -> None:
    """Raises NOT_CONVERGED in the server's words. `each` is what there may be several of."""
    failed = np.flatnonzero(np.logical_not(result.converged))
    if not len(failed):
        return
    first = failed[0]
    stop, iterations, residual = (
        np.ravel(field)[first].item() for field in (result.stop, result.iterations, result.residual)
    )
    subject = "the iteration" if np.size(result.converged) == 1 else f"{each} {first}"
    cause = (
        f"{subject} did not converge: {_EXPLANATIONS[stop]}, with a residual of {residual:g} "
        f"after {iterations} iteration{'' if iterations == 1 else 's'}"
        + (f"; nor did {len(failed) - 1} more" if len(failed) > 1 else "")
    )
    error = Error(grpc.StatusCode.FAILED_PRECONDITION, "NOT_CONVERGED", cause)
    error.result = result
    raise error


def stops_told_in(message: str) -> set[Stop]:
    """Those that the server's refusal to store may stand for: any, if its words are new."""
    return {stop for stop, words in _EXPLANATIONS.items() if words in message} or set(_EXPLANATIONS)
