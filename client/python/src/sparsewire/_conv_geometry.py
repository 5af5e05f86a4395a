"""How a filter moves over images, and the shapes that follow.

The server checks the same rules. The client needs the shapes before it sends anything, to cut a
call into pieces, and only the client sees the four axes of an operand.
"""

import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias, TypedDict

from sparsewire import _wire
from sparsewire._error import Error, invalid
from sparsewire._v1 import conv2d_pb2

Mode: TypeAlias = Literal["cross_correlation", "convolution"]
# A height and a width.
Size: TypeAlias = tuple[int, int]
# Four extents.
Shape: TypeAlias = tuple[int, ...]

TO_CHANNELS_LAST = "transpose(0, 2, 3, 1)"

_MOST = 2**31 - 1
_MODES: dict[Mode, conv2d_pb2.ConvMode] = {
    "cross_correlation": conv2d_pb2.CONV_MODE_CROSS_CORRELATION,
    "convolution": conv2d_pb2.CONV_MODE_CONVOLUTION,
}


class GeometryOptions(TypedDict, total=False):
    """The keywords that a convolution and its gradients share."""

    stride: int | Sequence[int]
    padding: int | Sequence[int] | Literal["same"]
    dilation: int | Sequence[int]
    groups: int
    mode: Mode
    filter_size: int | Sequence[int] | None
    output_size: int | Sequence[int] | None
    split_k: int


class Shapes(NamedTuple):
    """[N, H, W, C], [K, R, S, C/G] and [N, P, Q, K]."""

    x: Shape
    filter: Shape
    y: Shape


@dataclass(frozen=True)
class Geometry:
    stride: Size
    # None for "same".
    padding: Size | None
    dilation: Size
    groups: int
    mode: conv2d_pb2.ConvMode
    filter_size: Size | None
    output_size: Size | None
    split_k: int

    @classmethod
    def of(
        cls,
        stride: Any = 1,
        padding: Any = 0,
        dilation: Any = 1,
        groups: int = 1,
        mode: Mode = "cross_correlation",
        filter_size: Any = None,
        output_size: Any = None,
        split_k: int = 0,
    ) -> "Geometry":
        if isinstance(padding, str) and padding != "same":
            raise invalid("INVALID_FIELD", f"padding {padding!r} is not a number, a pair or 'same'")
        return cls(
            _size("stride", stride, 1),
            None if isinstance(padding, str) else _size("padding", padding, 0),
            _size("dilation", dilation, 1),
            _count("groups", groups, 1),
            _wire.encode_word("mode", mode, _MODES),
            None if filter_size is None else _size("filter_size", filter_size, 1),
            None if output_size is None else _size("output_size", output_size, 1),
            _count("split_k", split_k, 0),
        )

    def shapes(self, x: Shape, matrix: tuple[int, ...]) -> Shapes:
        """For a filter whose matrix has the shape `matrix`."""
        if min(x[1:]) < 1:
            raise invalid("INVALID_SHAPE", f"x has shape {x}, but of its extents only N may be 0")
        _check_pixels("x has", x)
        if len(matrix) != 2 or min(matrix) < 1:
            raise invalid(
                "INVALID_SHAPE",
                f"the filter has shape {matrix}, but must be a matrix with a row and a column",
            )
        filters, columns = matrix
        if filters % self.groups:
            raise invalid(
                "SHAPE_MISMATCH",
                f"the filter has {filters} rows, one for each channel of y, which do not divide "
                f"into {self.groups} groups",
            )
        taps = self._taps(x[3], columns)
        if taps is None:
            raise self._wrong_channels(x, filters, columns)
        outputs = (self._outputs(axis, x[1 + axis], taps[axis]) for axis in (0, 1))
        y = (x[0], *outputs, filters)
        _check_pixels("y would have", y)
        return Shapes(x, (filters, *taps, x[3] // self.groups), y)

    def encode(self) -> conv2d_pb2.ConvGeometry:
        return conv2d_pb2.ConvGeometry(
            filter_size=_encode_size(self.filter_size),
            stride=_encode_size(self.stride),
            padding=_encode_size(self.padding),
            same_padding=self.padding is None,
            dilation=_encode_size(self.dilation),
            groups=self.groups,
            mode=self.mode,
            output_size=_encode_size(self.output_size),
        )

    def _taps(self, channels: int, columns: int) -> Size | None:
        """R and S, if a filter with so many columns fits so many channels."""
        depth, rest = divmod(channels, self.groups)
        if rest:
            return None
        side = math.isqrt(columns // depth)
        # With a quarter of the right channels, a filter would pass for one twice as wide.
        if not self.filter_size and side % 2 == 0:
            return None
        size = self.filter_size or (side, side)
        return size if math.prod(size) * depth == columns else None

    def _outputs(self, axis: int, inputs: int, taps: int) -> int:
        dilation = self.dilation[axis]
        padding = dilation * (taps // 2) if self.padding is None else self.padding[axis]
        span = (taps - 1) * dilation + 1
        if span > inputs + 2 * padding:
            raise invalid(
                "SHAPE_MISMATCH",
                f"the filter is larger than the padded image: in {('height', 'width')[axis]}, "
                f"{taps} taps with a dilation of {dilation} span {span}, but the image has "
                f"{inputs} and a padding of {padding}",
            )
        if self.output_size:
            return self.output_size[axis]
        return (inputs + 2 * padding - span) // self.stride[axis] + 1

    def _wrong_channels(self, x: Shape, filters: int, columns: int) -> Error:
        channels, size = x[3], self.filter_size
        depth = channels // self.groups
        cause = f"x has shape {x}, and so {channels} channels"
        matrix = f"the filter is {filters} x {columns}"
        if channels % self.groups:
            cause += f", which do not divide into {self.groups} groups"
        else:
            cause += f" in {self.groups} groups, but " if self.groups > 1 else ", but "
            if size:
                cause += f"{matrix}, where {size[0]} x {size[1]} taps need "
                cause += f"{size[0]} x {size[1]} x {depth} columns"
            elif columns % depth:
                cause += f"{matrix}, and needs {depth} columns for each tap"
            else:
                cause += f"{matrix}, whose {columns // depth} taps make no square with an odd "
                cause += "side: check the channels, or give filter_size"
        return invalid("SHAPE_MISMATCH", cause + self._likely_order(x, columns))

    def _likely_order(self, x: Shape, columns: int) -> str:
        """Names the operands that would fit if their channels were on axis 1, as in PyTorch."""
        # The second axis of a filter that came with four.
        second = self.filter_size[0] * self.groups if self.filter_size else None
        guesses = {
            "the filter is [K, C, R, S]": second == x[3],
            "x is [N, C, H, W]": self._taps(x[1], columns) is not None,
            "x is [N, C, H, W] and the filter [K, C, R, S]": second == x[1],
        }
        likely = ", or ".join(guess for guess, fits in guesses.items() if fits)
        return likely and f". If {likely}, as in PyTorch, use {TO_CHANNELS_LAST}"


def x_shape_of(extents: Any) -> Shape:
    shape = _whole_numbers(extents, 4, 0)
    if shape is None:
        raise invalid(
            "INVALID_SHAPE", f"x_shape is {extents!r}, but must be N, H, W and C, up to {_MOST}"
        )
    return shape


def _check_pixels(subject: str, shape: Shape) -> None:
    """The server sees only a piece of a large call, and only once the result has been allocated."""
    if max(shape[0], 1) * shape[1] * shape[2] > _MOST:
        raise invalid("TOO_LARGE", f"{subject} shape {shape}, but may have at most {_MOST} pixels")


def _size(field: str, given: Any, least: int) -> Size:
    size = _whole_numbers(given, 2, least) or _whole_numbers((given, given), 2, least)
    if size is None:
        raise invalid(
            "INVALID_FIELD",
            f"{field} is {given!r}, but must be one or two whole numbers from {least} to {_MOST}",
        )
    return size[0], size[1]


def _count(field: str, given: Any, least: int) -> int:
    count = _whole_numbers([given], 1, least)
    if count is None:
        raise invalid(
            "INVALID_FIELD",
            f"{field} is {given!r}, but must be a whole number from {least} to {_MOST}",
        )
    return count[0]


def _whole_numbers(given: Any, count: int, least: int) -> tuple[int, ...] | None:
    try:
        numbers = tuple(map(operator.index, given))
    except TypeError:
        return None
    return numbers if len(numbers) == count and all(least <= n <= _MOST for n in numbers) else None


def _encode_size(size: Size | None) -> conv2d_pb2.Size2d | None:
    return None if size is None else conv2d_pb2.Size2d(height=size[0], width=size[1])
