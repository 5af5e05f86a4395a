"""What to try after a solve that did not converge. The command line gives the same advice."""

from collections.abc import Iterator, Set
from contextlib import contextmanager

import numpy as np

from sparsewire import _convergence, _dtypes
from sparsewire._convergence import HOW_TO_ACCEPT, Stop
from sparsewire._dtypes import Dtype
from sparsewire._error import Error
from sparsewire._v1 import iteration_pb2

_IN_DOUBLE = {_dtypes.F32: "f64", _dtypes.C64: "c128"}


@contextmanager
def advising(settings: iteration_pb2.SolveSettings, dtype: Dtype) -> Iterator[None]:
    """Adds them to a NOT_CONVERGED. `dtype` is that in which the products were summed."""
    try:
        yield
    except Error as error:
        if error.reason == "NOT_CONVERGED":
            ways = ", or ".join(_ways(_stops_of(error), settings, dtype))
            cause = error.message.removesuffix(HOW_TO_ACCEPT)
            error._reword(f"{cause}. Try {ways}{HOW_TO_ACCEPT}")
        raise


def _stops_of(error: Error) -> Set[Stop]:
    if error.result is None:
        return _convergence.stops_told_in(error.message)
    return set(np.ravel(error.result.stop).tolist())


def _ways(stops: Set[Stop], settings: iteration_pb2.SolveSettings, dtype: Dtype) -> Iterator[str]:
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
