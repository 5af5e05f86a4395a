"""The checks that the topics share. Their parameters hold the type hints of what they are given."""

import itertools
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import grpc
import numpy as np

import sparsewire

PREFIX = f"release-{secrets.token_hex(8)}."
TIMEOUT = 120.0

_numbers = itertools.count()


def new_name() -> str:
    return f"{PREFIX}{next(_numbers)}"


def same(actual: Any, expected: Any, dtype: Any = None) -> None:
    array = actual.toarray() if hasattr(actual, "toarray") else np.asarray(actual)
    assert array.tolist() == expected, f"{array.tolist()} is not {expected}"
    assert dtype is None or array.dtype == dtype, f"{array.dtype} is not {dtype}"


def near(actual: Any, expected: Any) -> None:
    assert np.shape(actual) == np.shape(expected), f"{actual} has not the shape of {expected}"
    assert np.allclose(actual, expected, rtol=1e-5, atol=1e-6), f"{actual} is not {expected}"


def counts(*values: int) -> None:
    assert all(isinstance(value, int) and value >= 0 for value in values), values


def reals(*values: float) -> None:
    assert all(isinstance(value, float) for value in values), values


def texts(*values: str) -> None:
    assert all(isinstance(value, str) for value in values), values


def flags(*values: bool) -> None:
    assert all(isinstance(value, bool) for value in values), values


def served_by(info: sparsewire.CallInfo, *matrices: sparsewire.Matrix) -> None:
    assert isinstance(info, sparsewire.CallInfo)
    assert not matrices or info.version == ",".join(each.version for each in matrices)
    texts(info.version, info.kernel)
    counts(info.batch_size)
    reals(info.queue_seconds, info.compute_seconds)


def staged(client: sparsewire.Client, matrix: sparsewire.Matrix) -> Any:
    """The array of a Matrix that has just been staged under a new name."""
    assert isinstance(matrix, sparsewire.Matrix) and matrix.pinned
    description = client.describe(matrix.reference)
    assert description.current is None and description.generation == matrix.generation
    return matrix.get("dense")


@contextmanager
def refused(
    reason: str, code: grpc.StatusCode = grpc.StatusCode.INVALID_ARGUMENT
) -> Iterator[list[sparsewire.Error]]:
    """Gives a list that gains the error."""
    caught: list[sparsewire.Error] = []
    try:
        yield caught
    except sparsewire.Error as error:
        assert (error.reason, error.code) == (reason, code), error
        texts(error.message, error.request_id, str(error))
        caught.append(error)
    assert caught, f"nothing raised {reason or code}"
