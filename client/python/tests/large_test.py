"""What does not fit in a message, against a server whose limit is 64 KiB."""

import grpc
import numpy as np
import pytest
from scipy import sparse

from sparsewire import Batch, Error, Step
from support import assert_same, methods, refused, sparse_matrix, watch, whole_numbers

LONG = 9000


@pytest.fixture
def client(small_client):
    return small_client


@pytest.fixture
def diagonal(rng):
    """One column of its x or its result is too large."""
    return sparse.csr_array(sparse.diags(whole_numbers(rng, LONG)))


@pytest.mark.parametrize("imaginary", [0, 1j])
def test_a_deterministic_product_has_the_same_bits_alone_and_split(client, rng, imaginary):
    a = client.put("a", sparse.csr_array(rng.normal(size=(40, 500))), dtype="f32")
    x = rng.normal(size=(500, 70)) * (1 + imaginary)
    wide = a.multiply(x, alpha=0.3, deterministic=True)
    assert_same(a.multiply(x[:, 69], alpha=0.3, deterministic=True), wide[:, 69])
    assert [plan.deterministic for plan in client.describe("a").plans] == [False, True]


@pytest.mark.parametrize("shape", [(300, 5), (5, 300)])
@pytest.mark.parametrize("dtype", [float, complex])
def test_a_wide_x_is_split(client, rng, shape, dtype):
    local = sparse_matrix(rng, shape)
    x, c = whole_numbers(rng, (shape[1], 101), dtype), whole_numbers(rng, (shape[0], 101), dtype)
    a = client.put("a", local)
    rpcs = watch(client)
    assert_same(a.multiply(x, alpha=2, beta=3, c=c), 2 * (local @ x) + 3 * c)
    assert set(methods(rpcs)) == {"Multiply"} and 1 < len(rpcs) < 12


@pytest.mark.parametrize("shape", [(400, 50), (70, 50, 3), (3, 50, 400)])
def test_a_long_batch_is_split(client, rng, shape):
    d, x = whole_numbers(rng, (40, 50)), whole_numbers(rng, shape)
    y = x @ d.T if len(shape) == 2 else d @ x
    a = client.put("a", d)
    rpcs = watch(client)
    assert_same(a.multiply(Batch(x), beta=1, c=y[0]), y + y[0])
    assert_same(a.multiply(Batch(x), beta=1, c=Batch(y)), 2 * y)
    assert set(methods(rpcs)) == {"Multiply"}


@pytest.mark.parametrize(("items", "columns"), [(4, 300), (500, 2)])
def test_a_batch_of_matrices_takes_any_x(client, rng, items, columns):
    d, x = whole_numbers(rng, (items, 20, 20)), whole_numbers(rng, (items, 20, columns))
    a = client.put("a", Batch(d))
    assert_same(a @ Batch(x), d @ x)
    assert_same(a @ x[0], d @ x[0])


def test_all_the_pieces_use_one_version(client):
    client.put("a", np.eye(50))
    a = client.matrix("a")

    def move_the_name(rpc):
        if rpc.method == "Multiply" and methods(rpcs).count("Multiply") == 2:
            client.put("a", 2 * np.eye(50))

    rpcs = watch(client, move_the_name)
    assert_same(a @ np.ones((50, 500)), np.ones((50, 500)))
    assert_same(a @ np.ones((50, 500)), np.full((50, 500), 2.0))


def test_a_c_of_the_wrong_shape_is_not_hidden_by_splitting(client):
    with refused("SHAPE_MISMATCH", "c has shape (50, 501)"):
        client.put("a", np.eye(50)).multiply(np.ones((50, 500)), beta=1, c=np.ones((50, 501)))


def test_a_long_column_goes_by_temporary_names(client, rng, diagonal):
    x, c = whole_numbers(rng, (2, LONG))
    a = client.put("a", diagonal)
    assert_same(a.multiply(x, beta=1, c=c), diagonal @ x + c)
    assert_same(a @ client.put("x", x), diagonal @ x)
    assert_same(a.multiply(x, store_as="y").get(), diagonal @ x)
    assert_same(client.multiply(diagonal, x), diagonal @ x)
    assert [info.name for info in client.list()] == ["a", "x", "y"]


def test_a_large_conversion_goes_by_a_temporary_name(client, diagonal):
    assert_same(client.convert(diagonal, "coo").data, diagonal.data)
    assert client.convert(diagonal, store_as="a").version == client.put("b", diagonal).version
    assert_same(client.convert(sparse.csr_array(np.eye(200)), "dense"), np.eye(200))
    assert_same(client.convert(np.ones((80, 80)), "coo"), np.ones((80, 80)))
    assert [info.name for info in client.list()] == ["a", "b"]


def test_temporary_names_go_when_the_server_refuses(client, diagonal):
    with refused("SHAPE_MISMATCH"):
        client.multiply(diagonal, np.ones(LONG + 1))
    assert client.list() == []


@pytest.mark.parametrize("method", ["Multiply", "Get"])
@pytest.mark.parametrize(
    "failure", [KeyboardInterrupt(), Error(grpc.StatusCode.DEADLINE_EXCEEDED, "", "")]
)
def test_temporary_names_go_when_the_call_is_cut_short(client, diagonal, method, failure):
    def fail(rpc):
        if rpc.method == method:
            raise failure

    rpcs = watch(client, fail)
    with pytest.raises(type(failure)):
        client.multiply(diagonal, np.ones(LONG))
    assert methods(rpcs).count("Put") == 2
    assert client.list() == []


@pytest.mark.parametrize("width", [5100, 5101, 7000])
def test_a_long_chain_works_on_both_sides_of_what_its_reply_holds(small_client, width):
    step, x = Step(small_client.put("a", [[1.0]])), np.ones((1, width))
    assert_same(small_client.chain([step] * 256, x), x)
