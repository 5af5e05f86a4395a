"""The calls that end in an epilogue."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Unpack

from sparsewire import _chain, _multiplication, _pipeline, _wire
from sparsewire._array import Array
from sparsewire._catalog import Destination, Named
from sparsewire._chain import Step
from sparsewire._channel import Channel, call
from sparsewire._client.base import Calls
from sparsewire._dtypes import Numbers
from sparsewire._epilogue import Epilogue, EpilogueOptions
from sparsewire._matrix import BaseMatrix, MatrixT, dense_operand_of, source_of
from sparsewire._multiplication import DeliveryOptions, ElementwiseOptions, ProductOptions
from sparsewire._pipeline import Pipeline
from sparsewire._product import OPS, Op, Product
from sparsewire._records import CallInfo
from sparsewire._steps import Steps


class ProductCalls(Calls[Channel, MatrixT]):
    @call
    def multiply(
        self,
        a: Any,
        x: Any,
        *,
        op: Op = "none",
        timeout: float | None = None,
        **options: Unpack[ProductOptions],
    ) -> Steps[Any]:
        """As Matrix.multiply, for an `a` that travels with the call and is not kept."""
        _wire.encode_word("op", op, OPS)
        result, _ = yield from self._multiply(source_of("a", a), op, False, x, **options)
        return result

    @call
    def chain(
        self,
        steps: Sequence[Step],
        x: Any,
        *,
        deterministic: bool = False,
        timeout: float | None = None,
        **options: Unpack[DeliveryOptions],
    ) -> Steps[Any]:
        """Multiplies x by each Step in turn, in one call. The keywords are as in Matrix.multiply.

        Only x is cast, so each step's result must have a dtype that the next matrix takes.
        """
        compute = partial(_chain.chain, steps, dense_operand_of("x", x), deterministic)
        result, _ = yield from self._deliver(compute, **options)
        return result

    @call
    def elementwise(
        self, x: Any, *, timeout: float | None = None, **options: Unpack[ElementwiseOptions]
    ) -> Steps[Any]:
        """As Matrix.multiply, with x in place of the product: `alpha * x + beta * c` and so on.

        x is dense: an array with any strides, a Batch, a Matrix or its .T. Integers other than i8
        and i32 become f64.
        """
        transpose = isinstance(x, BaseMatrix) and x._op == "transpose"
        operand = dense_operand_of("x", x.T if transpose else x)

        def compute(
            destination: Destination | None, room: int, **rest: Unpack[EpilogueOptions]
        ) -> Steps[tuple[Numbers | Named, CallInfo]]:
            pipeline = Pipeline(operand, [Epilogue.of(rest, dense_operand_of)], (), transpose)
            return _pipeline.run(pipeline, destination, room)

        result, _ = yield from self._deliver(compute, **options)
        return result

    def _multiply(
        self,
        a: Named | Array,
        op: Op,
        conjugate: bool,
        x: Any,
        *,
        deterministic: bool = False,
        **options: Unpack[ElementwiseOptions],
    ) -> Steps[tuple[Any, CallInfo]]:
        def compute(
            destination: Destination | None, room: int, **rest: Unpack[EpilogueOptions]
        ) -> Steps[tuple[Numbers | Named, CallInfo]]:
            epilogue = Epilogue.of(rest, dense_operand_of)
            product = Product(a, op, dense_operand_of("x", x), epilogue, deterministic)
            return _multiplication.multiply(product, conjugate, destination, room)

        return self._deliver(compute, **options)
