"""What to try after an iteration that did not converge. The command line gives the same advice."""

from collections.abc import Callable, Iterator, Set
from contextlib import contextmanager

import numpy as np

from sparsewire import _convergence, _dtypes
from sparsewire._convergence import Stop
from sparsewire._dtypes import Dtype
from sparsewire._error import Error
from sparsewire._v1 import iteration_pb2

_HOW_TO_ACCEPT = "Pass accept_unconverged=True to take it as it is"
_IN_DOUBLE = {_dtypes.F32: "f64", _dtypes.C64: "c128"}


@contextmanager
def advising(ways_after: Callable[[Set[Stop]], Iterator[str]]) -> Iterator[None]:
    """Adds them to a NOT_CONVERGED, be it the client's or the server's refusal to store."""
    try:
        yield
    except Error as error:
        if error.reason == "NOT_CONVERGED":
            ways = ", or ".join(ways_after(_stops_of(error)))
            error._reword(f"{error.message}. Try {ways}. {_HOW_TO_ACCEPT}")
        raise


def _stops_of(error: Error) -> Set[Stop]:
    if error.result is None:
        return _convergence.stops_told_in(error.message)
    return set(np.ravel(error.result.stop).tolist())


def of_pagerank(settings: iteration_pb2.PageRankSettings) -> Iterator[str]:
    # With no damping, the scores of a periodic graph go round for ever.
    if settings.damping == 1:
        yield "a damping below 1"
    else:
        yield from ("a higher max_iterations", "a larger tolerance")


def of_solve(
    settings: iteration_pb2.SolveSettings, dtype: Dtype, stops: Set[Stop]
) -> Iterator[str]:
    """`dtype` is that in which the products were summed."""
    if stops & {"max_iterations", "breakdown"}:
        if settings.preconditioner != iteration_pb2.PRECONDITIONER_JACOBI:
            yield 'preconditioner="jacobi"'
        if settings.method == iteration_pb2.SOLVE_METHOD_CG:
            yield 'method="bicgstab" (if the matrix is not symmetric and definite)'
        else:
            yield "another x0 (or the matrix may be singular)"
    if "max_iterations" in stops:
        yield "a higher max_iterations"
    if "stagnated" in stops:
        if dtype in _IN_DOUBLE:
            yield f"the matrix in {_IN_DOUBLE[dtype]}"
        yield "a larger rtol"
