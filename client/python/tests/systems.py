"""Seeded linear systems that are well conditioned, and seeded graphs."""

import numpy as np
from scipy import sparse


def normal(rng, shape, dtype=float):
    numbers = rng.normal(size=shape)
    if np.dtype(dtype).kind == "c":
        numbers = numbers + 1j * rng.normal(size=shape)
    return numbers.astype(dtype)


def definite(rng, n, dtype=float):
    half = _scattered(rng, n, dtype)
    return _with_heavy_diagonal(half + half.conj().T)


def dominant(rng, n, dtype=float):
    return _with_heavy_diagonal(_scattered(rng, n, dtype))


def residual(matrix, x, b):
    """Of each column, in double precision."""
    return np.linalg.norm(b - matrix.astype(complex) @ x, axis=0) / np.linalg.norm(b, axis=0)


def graph(rng, n):
    """Weighted and directed. Every fifth node dangles."""
    keep = sparse.diags_array(np.arange(n) % 5 != 0, dtype=float)
    return sparse.csr_array(keep @ abs(_scattered(rng, n, float)))


def _scattered(rng, n, dtype):
    return sparse.csr_array((normal(rng, 4 * n, dtype), rng.integers(n, size=(2, 4 * n))), (n, n))


def _with_heavy_diagonal(matrix):
    diagonal = sparse.diags_array(abs(matrix).sum(axis=1) + 2)
    return sparse.csr_array(matrix + diagonal, dtype=matrix.dtype)
