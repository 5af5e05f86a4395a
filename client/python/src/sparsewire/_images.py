"""Images [N, H, W, C], and the matrices of pixels by channels that they travel as."""

from typing import Any

import numpy as np

from sparsewire._array import Array
from sparsewire._conv_geometry import TO_CHANNELS_LAST, Shape
from sparsewire._dense import Dense, numbers_from
from sparsewire._dtypes import Dtype, Numbers
from sparsewire._epilogue import Order
from sparsewire._error import invalid
from sparsewire._unpacking import numbers_of


def of(field: str, source: Any) -> Numbers:
    images = numbers_from(field, source)
    if images.ndim != 4:
        raise invalid(
            "INVALID_SHAPE",
            f"{field} has shape {images.shape}, but needs 4 axes: "
            "images, height, width and channels",
        )
    return images


def check_shape(field: str, shape: Shape, needed: Shape) -> None:
    if shape == needed:
        return
    cause = f"{field} has shape {shape}, but the convolution needs {needed}"
    if tuple(shape[axis] for axis in (0, 2, 3, 1)) == needed:
        cause += f". If its channels are on axis 1, as in PyTorch, use {TO_CHANNELS_LAST}"
    raise invalid("SHAPE_MISMATCH", cause)


def as_matrix(images: Numbers, batched: bool) -> Dense:
    """A batch has a stride from one image to the next, so it can borrow NCHW memory too."""
    count, height, width, channels = images.shape
    pixels = (count, height * width) if batched else (count * height * width,)
    return Dense(images.reshape(*pixels, channels), batched)


def view(array: Array, shape: Shape) -> Numbers:
    """Of a dense result in either form."""
    return numbers_of(array).reshape(shape)


def empty(shape: Shape, dtype: Dtype, order: Order) -> Numbers:
    """With "F" the matrix of each image is column-major, which is NCHW in memory."""
    if order == "C":
        return np.empty(shape, dtype)
    count, height, width, channels = shape
    return np.empty((count, channels, height, width), dtype).transpose(0, 2, 3, 1)


def copy(images: Numbers, order: Order) -> Numbers:
    result = empty(images.shape, images.dtype, order)
    result[...] = images
    return result
