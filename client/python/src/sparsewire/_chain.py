"""Chains as callers state them."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Unpack

import grpc

from sparsewire import _dtypes, _pipeline, _settings
from sparsewire._catalog import Destination, Named
from sparsewire._dense import Dense
from sparsewire._dtypes import Numbers
from sparsewire._epilogue import Epilogue, EpilogueOptions
from sparsewire._error import Error, invalid
from sparsewire._matrix import BaseMatrix, dense_operand_of
from sparsewire._pipeline import Pipeline
from sparsewire._records import CallInfo
from sparsewire._steps import Steps


class Step:
    """One product of a chain: a Matrix, or its .T or .H, with the epilogue keywords of multiply.

    It may serve any number of calls.
    """

    def __init__(self, matrix: BaseMatrix[Any, Any], **options: Unpack[EpilogueOptions]) -> None:
        if not isinstance(matrix, BaseMatrix):
            raise invalid(
                "INVALID_FIELD",
                f"a step takes a Matrix from put or matrix, not a {type(matrix).__name__}",
            )
        if (
            matrix._conjugated
            and not matrix._transposed
            and _dtypes.is_complex(matrix._named.dtype)
        ):
            raise invalid("INVALID_FIELD", "a step takes A, A.T or A.H, but not A.H.T")
        self._matrix = matrix
        self._epilogue = Epilogue.of(
            _settings.read(options, EpilogueOptions.__annotations__), dense_operand_of
        )


def chain(
    steps: Sequence[Step],
    x: Named | Dense,
    deterministic: bool,
    destination: Destination | None,
    room: int,
) -> Steps[tuple[Numbers | Named, CallInfo]]:
    if not (isinstance(steps, Sequence) and steps) or not all(
        isinstance(step, Step) for step in steps
    ):
        raise invalid("INVALID_FIELD", "steps must be a list of at least one sparsewire.Step")
    epilogues = [step._epilogue for step in steps]
    while True:
        products = [(step._matrix._named, step._matrix._op) for step in steps]
        try:
            pipeline = Pipeline(x, epilogues, products, deterministic=deterministic)
            y, info = yield from _pipeline.run(pipeline, destination, room)
            break
        except Error as error:
            # The casts came from a version that the name may since have left.
            first, (used, _) = steps[0]._matrix, products[0]
            if used.pinned or error.code != grpc.StatusCode.INVALID_ARGUMENT:
                raise
            yield from first._follow()
            if first._named.dtype == used.dtype:
                raise
    for step, version in zip(steps, info.version.split(","), strict=True):
        if version != step._matrix._named.info.version:
            with suppress(Error):
                yield from step._matrix._follow()
    return y, info
