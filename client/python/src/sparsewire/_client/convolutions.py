"""The calls of a convolution and of its gradients."""

from collections.abc import Mapping, Sequence
from typing import Any, Unpack

from sparsewire import _convolution
from sparsewire._array import Array
from sparsewire._catalog import Destination, Named
from sparsewire._channel import Channel, call
from sparsewire._client.base import Calls
from sparsewire._conv_call import Kind
from sparsewire._convolution import Convolution, DgradOptions, FpropOptions, WgradOptions
from sparsewire._matrix import BaseMatrix, MatrixT
from sparsewire._records import CallInfo
from sparsewire._steps import Steps


class ConvolutionCalls(Calls[Channel, MatrixT]):
    @call
    def conv2d(
        self,
        x: Any,
        filter: Any,
        *,
        x_shape: Sequence[int] | None = None,
        timeout: float | None = None,
        **options: Unpack[FpropOptions],
    ) -> Steps[Any]:
        """Convolves images [N, H, W, C] by a filter [K, R, S, C/G], and returns [N, P, Q, K].

        The filter has those four axes, or is their matrix [K, R S C/G]: a Matrix, a name, or
        anything that put takes. A matrix that does not know its `filter_size` is taken as a square
        with an odd side.

        `stride`, `padding`, `dilation`, `filter_size` and `output_size` are each a height and a
        width, or one number for both. `padding` may be "same". `groups` is G. `mode` is
        "cross_correlation", as in PyTorch, or "convolution". `split_k` hints at the parts of a sum.

        The other keywords are those of Matrix.multiply, without a gate. A row is a channel of the
        result, a column is a pixel, and `c` has the result's shape. `order="F"` is NCHW in memory.

        Stored images have a row for each pixel, in one matrix or in a batch of N. A stored x needs
        `x_shape`. A stored result is a batch, unless a stored x or c is not.
        """
        return self._convolve("fprop", {"x": x}, filter, x_shape, options)

    @call
    def conv2d_dgrad(
        self,
        dy: Any,
        filter: Any,
        x_shape: Sequence[int],
        *,
        timeout: float | None = None,
        **options: Unpack[DgradOptions],
    ) -> Steps[Any]:
        """The gradient [N, H, W, C] of conv2d's x, from the gradient `dy` of its result.

        The keywords are those of conv2d. Of the epilogue there are only `dtype` and `order`.
        """
        return self._convolve("dgrad", {"dy": dy}, filter, x_shape, options)

    @call
    def conv2d_wgrad(
        self,
        x: Any,
        dy: Any,
        filter: Any,
        *,
        dense_gradient: bool = False,
        x_shape: Sequence[int] | None = None,
        timeout: float | None = None,
        **options: Unpack[WgradOptions],
    ) -> Steps[Any]:
        """The gradient of conv2d's filter, at the positions that it stores.

        With `dense_gradient` or a dense filter, it is all of [K, R, S, C/G]. Any other is the
        matrix, as Matrix.get returns it: an Array for 2:4 and 1:2, and else SciPy's CSR. The
        keywords are those of conv2d. Of the epilogue there is only `dtype`.
        """
        return self._convolve("wgrad", {"x": x, "dy": dy}, filter, x_shape, options, dense_gradient)

    def _convolve(
        self,
        kind: Kind,
        images: dict[str, Any],
        filter: Any,
        x_shape: Sequence[int] | None,
        options: Mapping[str, Any],
        dense_gradient: bool = False,
    ) -> Steps[Any]:
        def by(matrix: Named | Array) -> Steps[tuple[Any, CallInfo]]:
            def compute(
                destination: Destination | None, room: int, **rest: Any
            ) -> Steps[tuple[Any, CallInfo]]:
                convolution = Convolution.of(kind, images, x_shape, dense_gradient, rest)
                return _convolution.convolve(convolution, matrix, destination, room)

            return self._deliver(compute, **options)

        matrix = yield from _convolution.filter_of(filter)
        if isinstance(filter, BaseMatrix):
            return (yield from filter._serve(by))
        result, _ = yield from by(matrix)
        return result
