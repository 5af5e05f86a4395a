import numpy as np
import pytest
from scipy import sparse

import sparsewire
from sparsewire import Batch
from support import BF16, assert_same, refused, sparse_matrix, watch, whole_numbers

LAYOUTS = {
    "fortran": np.asfortranarray,
    "gaps": lambda x: np.repeat(x, 2, axis=-1)[..., ::2],
    "reversed": lambda x: x[::-1],
    "broadcast": lambda x: np.broadcast_to(x[..., :1], x.shape),
    "reversed broadcast": lambda x: np.broadcast_to(x[::-1][..., :1], x.shape),
    "big-endian": lambda x: x.astype(x.dtype.newbyteorder(">")),
    "unaligned": lambda x: np.frombuffer(b"\0" + x.tobytes(), x.dtype, offset=1).reshape(x.shape),
    "field": lambda x: np.rec.fromarrays([x, x.astype(np.int8)])["f0"],
    "list": lambda x: x.tolist(),
}


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.complex64, np.complex128])
@pytest.mark.parametrize("columns", [(), (1,), (3,), (0,)])
def test_products_from_both_sides_match_numpy(client, rng, dtype, columns):
    local = sparse_matrix(rng, (7, 5), dtype)
    a, d = client.put("a", local), local.toarray()
    views = [(a, d), (a.T, d.T), (a.H, d.conj().T), (a.T.H, d.conj()), (a.H.H, d)]
    for served, expected in views:
        assert served.shape == expected.shape
        x = whole_numbers(rng, (expected.shape[1], *columns), dtype)
        assert_same(served @ x, expected @ x)
        x = whole_numbers(rng, (*columns, expected.shape[0]), dtype)
        assert_same(x @ served, x @ expected)


@pytest.mark.parametrize(
    ("matrix", "x", "asked", "result"),
    [
        ("f32", np.float64, None, np.float32),
        ("f64", bool, None, np.float64),
        ("c64", np.float64, None, np.complex64),
        ("f16", np.float64, None, np.float16),
        ("f16", np.float32, None, np.float32),
        ("f16", np.float16, "f32", np.float32),
        ("bf16", BF16, None, BF16),
        ("bf16", np.float16, None, BF16),
        ("bf16", ">f4", None, np.float32),
        ("i8", np.int64, None, np.int32),
        ("i8", np.int8, "f32", np.float32),
        ("f32", np.complex128, None, np.complex64),
        ("f64", np.complex64, None, np.complex128),
        ("bf16", np.complex128, None, np.complex64),
    ],
)
def test_x_is_cast_to_the_matrix(client, rng, matrix, x, asked, result):
    a, x = sparse_matrix(rng, (6, 4)), np.asfortranarray(whole_numbers(rng, (4, 2), x))
    y = client.put("a", a, dtype=matrix).multiply(x, dtype=asked)
    assert_same(y, (a @ x.astype(result).astype(np.result_type(result, np.float32))).astype(result))


@pytest.mark.parametrize("x", [[1.0, 2.0], [1j, 2j], [1, 300]])
def test_an_i8_matrix_takes_only_integers_that_fit(client, x):
    with refused("DTYPE_MISMATCH", "int8"):
        client.put("a", np.eye(2), dtype="i8") @ x


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_any_layout_gives_the_same_answer(client, rng, layout):
    d = whole_numbers(rng, (6, 4))
    a = client.put("a", sparse.csr_array(d))
    for shape in [(4,), (4, 3), (2, 4, 3)]:
        x = layout(whole_numbers(rng, shape))
        assert_same(a @ (Batch(x) if len(shape) == 3 else x), d @ np.array(x, float))
    assert_same(client.put("d", layout(d)).get(), np.array(layout(d), float))


def test_a_result_is_aligned_and_writable(client):
    y = client.put("a", np.eye(3)) @ np.ones(3)
    assert y.flags.writeable and y.flags.aligned


@pytest.mark.parametrize(
    ("matrix", "x", "alpha", "beta"),
    [(float, float, 2, -1), (complex, complex, 2j, 1 - 1j), (float, complex, 2j, 1 - 1j)],
)
@pytest.mark.parametrize("by_name", [False, True])
def test_the_epilogue_scales_adds_and_stores(client, rng, matrix, x, alpha, beta, by_name):
    local = sparse_matrix(rng, (5, 4), matrix)
    x, c = whole_numbers(rng, (4, 2), x), whole_numbers(rng, (5, 2), x)
    a = client.put("a", local)
    given_x, given_c = (client.put("x", x), client.put("c", c)) if by_name else (x, c)
    for served, expected in [(a, local), (a.H.T, local.conj())]:
        y = alpha * (expected @ x) + beta * c
        assert_same(served.multiply(given_x, alpha=alpha, beta=beta, c=given_c), y)
        stored = served.multiply(given_x, alpha=alpha, beta=beta, c=given_c, store_as="y")
        assert_same(stored.get(), y)
        assert client.matrix("y").version == stored.version


def test_c_is_not_read_when_beta_is_0(client):
    y = client.put("a", np.eye(2)).multiply(np.ones(2), beta=0, c=np.full(2, np.nan))
    assert_same(y, np.ones(2))


def test_c_without_beta_is_refused(client):
    a, x, pixel = client.put("a", np.eye(2)), np.ones(2), np.ones((1, 1, 1, 1))
    for use in (
        lambda: a.multiply(x, c=x),
        lambda: a.multiply(x, c=x, beta=None),
        lambda: client.elementwise(x, c=x),
        lambda: client.conv2d(pixel, pixel, c=pixel),
        lambda: sparsewire.Step(a, c=x),
    ):
        with refused("INVALID_FIELD", "beta is needed"):
            use()


def test_a_stored_result_obeys_stage_and_generation(client):
    a = client.put("a", np.eye(2))
    a.multiply(np.ones(2), store_as="y", stage=True)
    assert client.describe("y").current is None
    with refused("GENERATION_MISMATCH"):
        a.multiply(np.zeros(2), store_as="y", if_generation=0)


def test_a_product_tells_how_it_was_served(client):
    version = client.put("a", np.eye(2)).version
    _, info = client.matrix("a").multiply(np.ones(2), with_info=True)
    assert (info.version, info.batch_size) == (version, 1)


@pytest.mark.parametrize("kind", [sparse.coo_array, sparse.csc_matrix, lambda a: a.toarray()])
def test_an_inline_matrix_is_not_kept(client, rng, kind):
    a, x = sparse_matrix(rng, (5, 4), complex), whole_numbers(rng, 5)
    assert_same(client.multiply(kind(a), x, op="adjoint"), a.conj().T @ x)
    assert client.list() == []


@pytest.mark.parametrize("inline", [False, True])
def test_all_three_batch_modes_take_ragged_items(client, rng, inline):
    items = [sparse_matrix(rng, (4, 6), density=density) for density in (0.9, 0, 0.3)]
    d, x = np.array([item.toarray() for item in items]), whole_numbers(rng, (3, 6, 2))
    mixed = [items[0].tocsc(), items[1].tocoo(), items[2].tolil()]
    blocks = [item.tobsr((2, 3)) for item in items]

    def product(a, x):
        return client.multiply(a, x) if inline else client.put("a", a) @ x

    assert_same(product(items[0], Batch(x)), d[0] @ x)
    assert_same(product(items[0], Batch(x[..., 0])), x[..., 0] @ d[0].T)
    assert_same(product(items[0], Batch(1j * x)), d[0] @ (1j * x))
    assert_same(product(Batch([items[0]] * 3), Batch(x)), d[0] @ x)
    for batch in (items, mixed, blocks, d, list(d)):
        assert_same(product(Batch(batch), x[0]), d @ x[0])
        assert_same(product(Batch(batch), Batch(list(x))), d @ x)


def test_a_batch_multiplies_from_the_left(client, rng):
    d, x = whole_numbers(rng, (3, 4, 5)), whole_numbers(rng, (3, 2, 4))
    assert_same(Batch(x) @ client.put("a", Batch(d)), x @ d)


def test_what_a_batch_shares_travels_once(client, rng):
    a, x = sparse_matrix(rng, (3, 100)), whole_numbers(rng, 100, np.int16)
    rpcs = watch(client)
    for shared in (np.broadcast_to(x, (500, 100)), [x] * 500):
        assert_same(client.multiply(Batch([a] * 500), Batch(shared)), np.tile(a @ x, (500, 1)))
        assert len(rpcs[-1].request) < 4000


@pytest.mark.parametrize(
    ("use", "reason", "text"),
    [
        (lambda a: a @ np.ones(5), "SHAPE_MISMATCH", "5"),
        (lambda a: a @ np.ones((2, 3, 1)), "INVALID_SHAPE", "Batch"),
        (lambda a: a @ sparse.csr_array(np.eye(3)), "INVALID_FIELD", "dense"),
        (lambda a: a @ ["a", "b", "c"], "DTYPE_MISMATCH", "not a number"),
        (lambda a: a @ np.full(3, 1e300), "DTYPE_MISMATCH", "x[0] is 1e+300"),
        (lambda a: a.multiply(a.T), "INVALID_FIELD", ".T"),
        (lambda a: a.multiply(np.ones(3), beta=1), "INVALID_FIELD", "c is needed"),
        (lambda a: a.multiply(np.ones(3) * 1j, beta=1, c=[1]), "SHAPE_MISMATCH", "c has shape"),
        (lambda a: a.multiply(np.ones(3), stage=True), "INVALID_FIELD", "store_as"),
        (lambda a: a.multiply(np.ones(3), dtype="u8"), "DTYPE_MISMATCH", "u8"),
    ],
)
def test_a_bad_product_names_its_cause(client, use, reason, text):
    client.put("a", np.ones((2, 3), np.float32))
    with refused(reason, text):
        use(client.matrix("a"))


def test_the_items_of_a_batch_have_one_shape(client, rng):
    with refused("INVALID_SHAPE", "matrix[1] has shape (3, 2)"):
        client.put("a", Batch([sparse_matrix(rng, (2, 3)), sparse_matrix(rng, (3, 2))]))
