"""Products, epilogues and chains."""

import math
from typing import Any

import numpy as np
from program_checks import TIMEOUT, near, new_name, refused, same, served_by, staged
from scipy import sparse
from scipy.sparse import linalg

import sparsewire
from sparsewire import Step

A = [[1, 2, 0], [0, 3, 4]]
X = [[1, 0], [1, 0], [1, 1]]
A_X = [[3, 0], [7, 4]]
EPILOGUE: dict[str, Any] = {
    "alpha": 2,
    "scale_per_row": [1, 2],
    "scale_per_column": [1, -1],
    "beta": 3,
    "c": np.ones((2, 2)),
    "bias_per_row": [1, 2],
    "bias_per_column": [0, 1],
    "dtype": "f32",
    "order": "F",
}
RECTIFIED, GATED = [[10, 5], [33, 0]], [[330, -50]]


def run(client: sparsewire.Client) -> None:
    operators(client)
    epilogues(client)
    endings(client)
    deliveries(client)


def operators(client: sparsewire.Client) -> None:
    a = client.put(new_name(), sparse.csr_array(A))
    same(a @ X, A_X, np.float64)
    same(a @ client.put(new_name(), X), A_X)
    same(a.T @ [1, 1], [1, 5, 4])
    same(np.ones(2) @ a, [1, 5, 4])
    same(a @ [1j, 0, 1], [1j, 4], np.complex128)
    same(client.put(new_name(), [[1j, 2]]).H @ [1], [-1j, 2])
    same(client.put(new_name(), A, dtype="i8") @ X, A_X, np.int32)
    same(client.multiply(a=A, x=X, op="none"), A_X)
    same(client.multiply([[1j, 2]], [1], op="transpose"), [1j, 2])
    same(client.multiply([[1j, 2]], [1], op="adjoint"), [-1j, 2])
    with refused("SHAPE_MISMATCH"):
        a @ [1, 1]

    same(a.matvec([1, 1, 1]), [3, 7])
    same(a.rmatvec([1, 1]), [1, 5, 4])
    same(a.matmat(X), A_X)
    same(a.rmatmat([[1], [1]]), [[1], [5], [4]])
    same((a @ a.H) @ np.array([1, 0]), [5, 6])
    definite: Any = client.put(new_name(), [[4, 1], [1, 3]])
    assert isinstance(definite, linalg.LinearOperator)
    same(definite.transpose().adjoint().dot(np.ones(2)), [5, 4])
    assert definite.ndim == 2
    near(linalg.cg(definite, np.array([6.0, 7.0]))[0], [1, 2])


def epilogues(client: sparsewire.Client) -> None:
    local, product = np.array(A, np.float16), np.array(A_X, np.float16)
    a = client.put(new_name(), local)
    y = a.multiply(
        x=X,
        alpha=2,
        scale_per_row=[1, 2],
        scale_per_column=np.array([1, -1]),
        beta=3,
        c=np.ones((2, 2)),
        bias_per_row=client.put(new_name(), [1, 2]),
        bias_per_column=[0, 1],
        activation="relu",
        dtype=np.float32,
        order="F",
        deterministic=True,
        timeout=TIMEOUT,
    )
    same(y, RECTIFIED, np.float32)
    assert y.flags.f_contiguous and y.flags.writeable
    rectify: dict[str, Any] = EPILOGUE | {"activation": "relu"}
    gate: dict[str, Any] = EPILOGUE | {"gate": "reglu", "pairing": "interleaved"}
    for options, expected in ((rectify, RECTIFIED), (gate, GATED)):
        same(a.multiply(X, **options), expected, np.float32)
        same(client.multiply(local, X, deterministic=True, timeout=TIMEOUT, **options), expected)
        same(client.elementwise(x=product, timeout=TIMEOUT, **options), expected)
        same(client.chain(steps=[Step(matrix=a, **options)], x=X), expected)
    same(a.multiply(X, beta=0, c=np.full((2, 2), np.nan)), A_X)
    with refused("INVALID_FIELD"):
        a.multiply(X, c=np.ones((2, 2)))


def endings(client: sparsewire.Client) -> None:
    def logistic(z: float) -> float:
        return 1 / (1 + math.exp(-z))

    gelu_tanh = 1 + math.tanh(math.sqrt(2 / math.pi) * (2 + 0.044715 * 8))
    near(client.elementwise([2, -2], activation="relu_sq"), [4, 0])
    near(client.elementwise([2], activation="gelu"), [1 + math.erf(math.sqrt(2))])
    near(client.elementwise([2], activation="gelu_tanh"), [gelu_tanh])
    near(client.elementwise([2], activation="silu"), [2 * logistic(2)])
    near(client.elementwise([2], activation="tanh"), [math.tanh(2)])
    near(client.elementwise([2, 3], gate="glu"), [3 * logistic(2)])
    near(client.elementwise([2, 3], gate="swiglu"), [6 * logistic(2)])
    near(client.elementwise([2, 3], gate="geglu"), [3 * gelu_tanh])
    near(client.elementwise([2, 3], gate="swiglu_oai"), [8 * logistic(2 * 1.702)])
    same(client.elementwise([1, 2, 3, 4], gate="reglu", order="C"), [2, 12])
    same(client.elementwise([1, 2, 3, 4], gate="reglu", pairing="concatenated"), [3, 8])


def deliveries(client: sparsewire.Client) -> None:
    a = client.put(new_name(), A)
    one, steps = [Step(a)], [Step(a), Step(a.T, alpha=2)]
    y, info = client.chain(steps, [1, 0, 0], deterministic=True, with_info=True, timeout=TIMEOUT)
    same(y, [2, 4, 0])
    served_by(info, a, a)
    served_by(a.multiply(X, with_info=True)[1], a)
    for stored, info in (
        a.multiply(X, store_as=new_name(), stage=True, if_generation=0, with_info=True),
        client.multiply(A, X, store_as=new_name(), stage=True, if_generation=0, with_info=True),
        client.elementwise(A_X, store_as=new_name(), stage=True, if_generation=0, with_info=True),
        client.chain(one, X, store_as=new_name(), stage=True, if_generation=0, with_info=True),
    ):
        same(staged(client, stored), A_X)
        served_by(info)
    same(client.elementwise(a.T), [[1, 0], [2, 3], [0, 4]])
