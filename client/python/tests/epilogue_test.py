import asyncio

import numpy as np
import pytest
from scipy import special

import sparsewire
from sparsewire import Batch, Step
from support import assert_same, methods, refused, sparse_matrix, watch, whole_numbers


def gelu_tanh(z):
    return z / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (z + 0.044715 * z**3)))


def relu(z):
    return np.maximum(z, 0)


ACTIVATIONS = {
    "relu": relu,
    "relu_sq": lambda z: relu(z) ** 2,
    "gelu": lambda z: z * special.ndtr(z),
    "gelu_tanh": gelu_tanh,
    "silu": lambda z: z * special.expit(z),
    "tanh": np.tanh,
}
GATES = {
    "glu": lambda g, u: special.expit(g) * u,
    "swiglu": lambda g, u: g * special.expit(g) * u,
    "reglu": lambda g, u: relu(g) * u,
    "geglu": lambda g, u: gelu_tanh(g) * u,
    "swiglu_oai": lambda g, u: g * special.expit(1.702 * g) * (u + 1),
}


def affine(rng, p):
    """Keywords with every scale, bias and addend, and what they make of p."""
    rows, columns = p.shape[-2:]
    c = rng.normal(size=p.shape[-2:])
    (sr, br), (sc, bc) = rng.normal(size=(2, rows)), rng.normal(size=(2, columns))
    keywords = {"alpha": 0.25, "beta": -2, "c": c, "scale_per_row": sr, "bias_per_row": br}
    keywords |= {"scale_per_column": sc, "bias_per_column": bc}
    return keywords, 0.25 * np.outer(sr, sc) * p - 2 * c + br[:, None] + bc


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=1e-10, atol=1e-10, strict=True)


def test_every_activation_and_gate_follows_its_formula(client, rng):
    matrix, x = sparse_matrix(rng, (10, 7)), rng.normal(size=(7, 3))
    a = client.put("a", matrix)
    keywords, z = affine(rng, matrix @ x)
    for name, formula in ACTIVATIONS.items():
        assert_close(a.multiply(x, activation=name, **keywords), formula(z))
    for name, formula in GATES.items():
        assert_close(a.multiply(x, gate=name, **keywords), formula(z[::2], z[1::2]))
        y = client.elementwise(matrix @ x, gate=name, pairing="concatenated", **keywords)
        assert_close(y, formula(z[:5], z[5:]))


@pytest.mark.parametrize("shape", [(50, 3), (50, 700), (4, 50, 3), (3, 50, 400)])
@pytest.mark.parametrize("named", [None, "bias_per_row", "bias_per_column"])
def test_vectors_gates_and_order_survive_splitting(small_client, rng, shape, named):
    matrix, x = sparse_matrix(rng, (40, 50)), rng.normal(size=shape)
    keywords, z = affine(rng, matrix.toarray() @ x)
    if named:
        keywords[named] = small_client.put("b", keywords[named])
    a = small_client.put("a", matrix)
    rpcs = watch(small_client)
    y = a.multiply(Batch(x) if x.ndim == 3 else x, gate="swiglu", order="F", **keywords)
    assert_close(y, GATES["swiglu"](z[..., ::2, :], z[..., 1::2, :]))
    assert y.swapaxes(-1, -2).flags.c_contiguous and y.flags.writeable
    assert named == "bias_per_column" or set(methods(rpcs)) == {"Multiply"}


def test_a_complex_x_on_a_real_matrix_takes_vectors_too(client, rng):
    matrix, x = sparse_matrix(rng, (4, 5)), whole_numbers(rng, 5, np.complex128)
    a, bias = client.put("a", matrix), [1j, 2, 3, 4]
    assert_same(a.multiply(x, bias_per_row=bias), matrix @ x + bias)
    with refused("DTYPE_MISMATCH", "takes real numbers"):
        a.multiply(x, activation="relu")


def test_bad_keywords_are_refused(small_client, rng):
    a, wide = small_client.put("a", sparse_matrix(rng, (4, 50))), np.ones((50, 700))
    with refused("INVALID_FIELD", "activation 'swish' is not one of relu, relu_sq"):
        a.multiply(wide, activation="swish")
    with refused("SHAPE_MISMATCH", "bias_per_column must be one vector of 700"):
        a.multiply(wide, bias_per_column=np.ones(701))
    with refused("SHAPE_MISMATCH", "bias_per_row has 3 elements, but needs 4"):
        a.multiply(wide, bias_per_row=np.ones(3, bool))
    with pytest.raises(TypeError, match="'bias'"):
        a.multiply(wide, bias=1)


@pytest.mark.parametrize("size", [3, 150])
def test_elementwise_takes_views_and_names_of_any_size(small_client, rng, size):
    m, add = whole_numbers(rng, (size, size)), small_client.elementwise
    assert_same(add(m.T, beta=1, c=m), m.T + m)
    assert_same(add(np.broadcast_to(m[0], m.shape), alpha=2), 2 * np.tile(m[0], (size, 1)))
    assert_same(add(Batch([m, -m]), activation="relu", order="F"), relu(np.stack([m, -m])))
    stored = small_client.put("m", m)
    assert_same(add(stored.T, beta=1, c=stored, store_as="m").get(), m.T + m)


@pytest.mark.parametrize("width", [2, 600])
def test_a_chain_is_its_steps_one_after_another(small_client, rng, width):
    w1, w2 = sparse_matrix(rng, (30, 20)), sparse_matrix(rng, (30, 25))
    b1, b2, x = rng.normal(size=30), rng.normal(size=25), whole_numbers(rng, (20, width), int)
    put = small_client.put
    steps = [
        Step(put("w1", w1), bias_per_row=put("b1", b1), activation="gelu_tanh"),
        Step(put("w2", w2).T, bias_per_row=b2),
    ]
    expected = w2.T @ gelu_tanh(w1 @ x + b1[:, None]) + b2[:, None]
    y, info = small_client.chain(steps, x, with_info=True)
    assert_close(y, expected)
    assert info.version.split(",") == [step._matrix.version for step in steps]
    assert_close(small_client.chain(steps, x, store_as="y").get(), expected)
    with refused("SHAPE_MISMATCH", "steps[1]: x, the result of steps[0], has 25 rows"):
        small_client.chain(steps[::-1], np.ones(30))


def test_a_chain_may_bring_more_vectors_than_a_message_has_payloads(client):
    steps = [Step(client.put("one", np.eye(1)), bias_per_row=[1], bias_per_column=[2])] * 33
    assert client.chain(steps, [0], store_as="y").get().tolist() == [99]


def test_a_chain_follows_a_name_to_another_dtype(client):
    client.put("w", 2 * np.eye(2))
    steps = [Step(client.matrix("w"))] * 3
    assert_same(client.chain(steps, [1, 2]), np.array([8.0, 16]))
    client.put("w", 3 * np.eye(2), dtype="f32")
    assert_same(client.chain(steps, [1, 2]), np.float32([27, 54]))


def test_a_chain_takes_only_steps_of_stored_matrices(client):
    with refused("INVALID_FIELD", "not a ndarray"):
        Step(np.eye(2))
    with refused("INVALID_FIELD", "at least one sparsewire.Step"):
        client.chain([], [1, 2])


def test_asyncio_has_chain_and_elementwise(client, address):
    async def main():
        async with sparsewire.aio.connect(address) as aio:
            steps = [Step(await aio.put("w", np.diag([2, -3])), activation="relu")] * 2
            return await asyncio.gather(aio.chain(steps, [1, 1]), aio.elementwise([1, 2], alpha=3))

    assert [y.tolist() for y in asyncio.run(main())] == [[4, 0], [3, 6]]
