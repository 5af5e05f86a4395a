"""Solves as callers state them: the casts, and the two kinds that the server does not have."""

from dataclasses import replace
from functools import partial
from typing import Any, Literal, TypeAlias

import numpy as np

from sparsewire import _catalog, _convergence, _dtypes, _iteration_splitting, _operand, _wire
from sparsewire._array import Array
from sparsewire._catalog import Destination, Named
from sparsewire._convergence import STOPS, Convergence, Solution
from sparsewire._dense import Dense
from sparsewire._dtypes import Dtype, Numbers
from sparsewire._error import invalid
from sparsewire._iteration import IterationOptions, Outcome
from sparsewire._product import Op
from sparsewire._settings import at_least
from sparsewire._solve_call import SolveCall
from sparsewire._steps import Steps
from sparsewire._v1 import iteration_pb2
from sparsewire._ways_on import advising, of_solve

Method: TypeAlias = Literal["cg", "bicgstab"]
Preconditioner: TypeAlias = Literal["none", "jacobi"]

_METHODS: dict[Method, iteration_pb2.SolveMethod] = {
    "cg": iteration_pb2.SOLVE_METHOD_CG,
    "bicgstab": iteration_pb2.SOLVE_METHOD_BICGSTAB,
}
_PRECONDITIONERS: dict[Preconditioner, iteration_pb2.Preconditioner] = {
    "none": iteration_pb2.PRECONDITIONER_UNSPECIFIED,
    "jacobi": iteration_pb2.PRECONDITIONER_JACOBI,
}
# The server's, by which the two parts of a complex b are judged together.
_DEFAULT_RTOL = {_dtypes.C64: 1e-5, _dtypes.C128: 1e-8}


class SolveOptions(IterationOptions, total=False):
    """The keywords of solve."""

    rtol: float | None
    x0: Any
    preconditioner: Preconditioner | None
    max_iterations: int | None


def settings_of(
    method: Method,
    rtol: float | None = None,
    preconditioner: Preconditioner | None = None,
    max_iterations: int | None = None,
) -> iteration_pb2.SolveSettings:
    if not isinstance(preconditioner, str | None):
        raise invalid("INVALID_FIELD", "preconditioner runs on the server, so must be 'jacobi'")
    return iteration_pb2.SolveSettings(
        method=_wire.encode_word("method", method, _METHODS),
        preconditioner=_wire.encode_word(
            "preconditioner", preconditioner or "none", _PRECONDITIONERS
        ),
        rtol=rtol,
        max_iterations=at_least("max_iterations", max_iterations, 0),
    )


def solve(
    a: Named | Array,
    op: Op,
    conjugate: bool,
    operands: dict[str, Named | Dense],
    settings: iteration_pb2.SolveSettings,
    destination: Destination | None,
    accept_unconverged: bool,
    room: int,
) -> Steps[Solution]:
    """`operands` are b and perhaps x0. With `conjugate`, the matrix is conjugated but not
    transposed. A stored x is left as a Named."""
    is_complex = _dtypes.is_complex(a.dtype)
    indirect = conjugate if is_complex else _dtypes.is_complex(operands["b"].dtype)
    dtype = _dtype_of_x(a.dtype, is_complex or indirect)
    ready: dict[str, Named | Dense] = {}
    for key, each in operands.items():
        if indirect:
            each = yield from _operand.in_memory(key, each)
        ready[key] = each if isinstance(each, Named) else _checked(key, each, dtype)
    _check_shapes(ready)
    call = SolveCall(a, op, dict(ready), settings)
    ways = partial(of_solve, settings, _dtype_of_x(a.dtype, is_complex))
    if indirect:
        held = {key: each.numbers for key, each in ready.items() if isinstance(each, Dense)}
        outcome = yield from (_conjugated if is_complex else _as_real_columns)(call, held, room)
    elif destination:
        with advising(ways):
            outcome = yield from _iteration_splitting.store(
                call, destination, accept_unconverged, room
            )
    else:
        outcome = yield from _iteration_splitting.fetch(call, room)
    fields = _convergence.fields_of(outcome.ends, single=len(outcome.values.shape) == 1)
    solution = Solution(**fields, info=outcome.info, x=outcome.values)
    if not accept_unconverged:
        with advising(ways):
            _convergence.check(solution, "right-hand side")
    if not (indirect and destination):
        return solution
    stored = yield from _catalog.put(destination, Dense(solution.x).pack(), room)
    return replace(solution, x=stored)


def _dtype_of_x(matrix: Dtype, is_complex: bool) -> Dtype:
    if matrix in (_dtypes.F64, _dtypes.C128):
        return _dtypes.C128 if is_complex else _dtypes.F64
    return _dtypes.C64 if is_complex else _dtypes.F32


def _check_shapes(operands: dict[str, Named | Dense]) -> None:
    """The server may not see them whole."""
    for key, each in operands.items():
        if each.batch is not None:
            raise invalid(
                "SHAPE_MISMATCH",
                f"{key} is a batch, but right-hand sides must be the columns of one matrix",
            )
    b, x0 = operands["b"], operands.get("x0")
    # What was last seen of a name that is not pinned may be out of date.
    current = all(isinstance(each, Dense) or each.pinned for each in operands.values())
    if x0 is not None and current and x0.shape != b.shape:
        raise invalid("SHAPE_MISMATCH", f"x0 has shape {x0.shape}, but b has {b.shape}")


def _checked(field: str, operand: Dense, dtype: Dtype) -> Dense:
    """The server would name a place in a piece, or among the parts of complex numbers."""
    cast = operand.cast(field, dtype)
    finite = np.isfinite(_dtypes.once_each(cast.numbers))
    if not finite.all():
        at = [int(index) for index in np.unravel_index(finite.argmin(), finite.shape)]
        value = cast.numbers[tuple(at)]
        raise invalid("INVALID_FIELD", f"{field}{at} is {value}, but must be finite")
    return cast


def _conjugated(call: SolveCall, held: dict[str, Numbers], room: int) -> Steps[Outcome]:
    """conj(A) x = b where A conj(x) = conj(b)."""
    call = call.with_operands(**{key: Dense(each.conj()) for key, each in held.items()})
    outcome = yield from _iteration_splitting.fetch(call, room)
    assert not isinstance(outcome.values, Named)
    np.conjugate(outcome.values, out=outcome.values)
    return outcome


def _as_real_columns(call: SolveCall, held: dict[str, Numbers], room: int) -> Steps[Outcome]:
    """The real and imaginary parts lie side by side in memory, as two real columns do."""
    b, pairs = held["b"], {}
    for key, each in held.items():
        columns = np.ascontiguousarray(each[:, np.newaxis] if each.ndim == 1 else each)
        pairs[key] = Dense(columns.view(columns.real.dtype))
    outcome = yield from _iteration_splitting.fetch(call.with_operands(**pairs), room)
    assert not isinstance(outcome.values, Named)
    rtol = call.settings.rtol if call.settings.HasField("rtol") else _DEFAULT_RTOL[b.dtype]
    ends = [
        _combined(outcome.ends[at : at + 2], pairs["b"].numbers[:, at : at + 2], rtol)
        for at in range(0, len(outcome.ends), 2)
    ]
    return replace(outcome, values=outcome.values.view(b.dtype).reshape(b.shape), ends=ends)


def _combined(parts: list[Convergence], b: Numbers, rtol: float) -> Convergence:
    """Each part's residual is relative to its own column of b, so a small part counts for little,
    and may fall short of rtol although the whole does not."""
    residuals = np.array([part.residual for part in parts])
    residual = residuals.max()
    largest = np.abs(b).max(initial=0)
    if largest and np.isfinite(residual):
        norms = np.linalg.norm(b.astype(np.float64) / largest, axis=0)
        residual = min(residual, np.hypot(*(residuals * (norms / np.hypot(*norms)))))
    worst = max((part.stop for part in parts), key=list(STOPS.values()).index)
    iterations = max(part.iterations for part in parts)
    return Convergence("converged" if residual <= rtol else worst, iterations, float(residual))
