"""Convolution as a loop over outputs and taps, in f64, for the server's answers to be held to."""

from itertools import product

import numpy as np


def terms(x_shape, f_shape, y_shape, stride=1, padding=0, dilation=1, groups=1, mode=None, **_):
    """The indices into x, the filter and y of each block of products."""
    size, depth, width = np.array(f_shape[1:3]), f_shape[3], f_shape[0] // groups
    if padding == "same":
        padding = size // 2 * dilation
    for output, tap in product(np.ndindex(y_shape[1:3]), np.ndindex(*size)):
        turned = size - 1 - tap if mode == "convolution" else np.array(tap)
        pixel = np.multiply(output, stride) - padding + turned * dilation
        if all(pixel >= 0) and all(pixel < x_shape[1:3]):
            for g in range(groups):
                c, k = slice(g * depth, (g + 1) * depth), slice(g * width, (g + 1) * width)
                yield np.s_[:, *pixel, c], (k, *tap), np.s_[:, *output, k]


def direct(x, f, dy, **geometry):
    """y, and the gradients of x and of the filter."""
    x, f, dy = (each.astype(np.float64) for each in (x, f, dy))
    y, dx, df = np.zeros(dy.shape), np.zeros(x.shape), np.zeros(f.shape)
    for in_x, in_f, in_y in terms(x.shape, f.shape, dy.shape, **geometry):
        y[in_y] += x[in_x] @ f[in_f].T
        dx[in_x] += dy[in_y] @ f[in_f]
        df[in_f] += dy[in_y].T @ x[in_x]
    return y, dx, df


def nchw(images):
    """The same NHWC array, with its memory in PyTorch's order."""
    return np.ascontiguousarray(images.transpose(0, 3, 1, 2)).transpose(0, 2, 3, 1)


def is_nchw(images):
    return images.transpose(0, 3, 1, 2).flags.c_contiguous
