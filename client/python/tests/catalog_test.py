import hashlib
import pickle

import grpc
import numpy as np
import pytest
import scipy.io
from scipy import sparse

import sparsewire
from support import BF16, assert_same, blocks, refused, sparse_matrix, watch

KINDS = ["coo", "csr", "csc", "bsr", "dia", "lil", "dok"]


@pytest.mark.parametrize("flavour", ["array", "matrix"])
@pytest.mark.parametrize("kind", KINDS)
def test_put_takes_every_scipy_type(client, rng, kind, flavour):
    a = sparse_matrix(rng, (6, 8))
    served = client.put("a", getattr(sparse, f"{kind}_{flavour}")(a))
    assert (served.shape, served.dtype, served.batch) == ((6, 8), np.float64, None)
    assert_same(served.get(), a)


def test_one_matrix_has_one_version_from_every_source(client, cli, rng, tmp_path):
    a = sparse_matrix(rng, (30, 20), np.float32)
    (recipe,) = [block for block in blocks("docs/store.md", "python") if "sha256" in block]
    version = eval(recipe, {"hashlib": hashlib, "a": a})

    coo, order = a.tocoo(), rng.permutation(2 * a.nnz)
    halves = [np.tile(part, 2)[order] for part in (coo.data / 2, coo.row, coo.col)]
    shuffled = sparse.coo_array((halves[0], (halves[1], halves[2].astype(np.int64))), a.shape)
    for source in (a, shuffled, a.tocsc(), a.todok()):
        served = client.put("a", source)
        assert (served.version, served.nnz) == (version, a.nnz)

    scipy.io.mmwrite(tmp_path / "a.mtx", a)
    sparse.save_npz(tmp_path / "a.npz", a.tocsc())
    for name in ("a.mtx", "a.npz"):
        cli("put", name, tmp_path / name, "--dtype", "f32")
        assert client.matrix(name).version == version


@pytest.mark.parametrize("dtype", [bool, np.int8, np.uint16, np.int64])
def test_integers_and_booleans_load_as_f64(client, dtype):
    assert client.put("a", np.eye(2, dtype=dtype)).dtype == np.float64
    assert client.put("a", sparse.csr_array(np.eye(2, dtype=dtype))).dtype == np.float64


@pytest.mark.parametrize(
    ("asked", "dtype"),
    [("i8", np.int8), ("f16", np.float16), ("bf16", BF16), (BF16, BF16), (">f4", np.float32)],
)
def test_a_dtype_is_spelled_our_way_or_numpys(client, asked, dtype):
    assert client.put("a", sparse.csr_array(np.eye(2)), dtype=asked).dtype == dtype


@pytest.mark.parametrize(
    ("value", "dtype"),
    [(1.5, "i8"), (128, "i8"), (np.nan, "i8"), (1e5, "f16"), (1e39, "bf16"), (1j, "f64")],
)
def test_a_cast_refuses_a_value_that_it_would_spoil(client, value, dtype):
    with refused("DTYPE_MISMATCH", "matrix[1, 0] is"):
        client.put("a", np.array([[1], [value]]), dtype=dtype)


def test_a_cast_keeps_infinity_and_nan(client):
    a = np.array([[np.inf, np.nan]])
    np.testing.assert_array_equal(client.put("a", a, dtype="f16").get(), a)


def test_a_matrix_follows_its_name_and_a_pin_does_not(client):
    first = client.put("a", np.eye(2))
    following = client.matrix("a")
    pinned, short = following.pin(), client.matrix(f"a@{first.version[:12]}")
    second = client.put("a", np.ones((3, 2), np.float32))
    assert_same(following @ np.ones(2), np.full(3, 2, np.float32))
    for held in (first, pinned, short):
        assert held.version == first.version
        assert_same(held @ np.ones(2), np.ones(2))
    assert (following.version, following.T.shape) == (second.version, (2, 3))
    client.promote(first)
    assert (following.version, following.dtype, following.nnz) == (first.version, np.float64, 4)


def test_a_staged_version_serves_by_its_pin_until_it_is_promoted(client):
    staged = client.put("a", np.eye(2), stage=True)
    assert_same(staged.get(), np.eye(2))
    with refused("VERSION_NOT_FOUND", "staged"):
        client.matrix("a")
    assert client.promote(staged.reference).current == client.matrix("a").version


def test_a_write_on_a_stale_generation_is_aborted(client):
    a = client.put("a", np.eye(2), if_generation=0)
    generation = client.describe("a").generation
    for write in (
        lambda: client.put("a", np.eye(3), if_generation=0),
        lambda: client.promote(a, if_generation=generation + 1),
        lambda: client.delete("a", if_generation=generation + 1),
    ):
        with refused("GENERATION_MISMATCH") as failure:
            write()
        assert failure.value.code == grpc.StatusCode.ABORTED
    client.delete("a", if_generation=generation)
    assert client.list() == []


def test_each_write_gives_the_generation_for_the_next(client):
    a, x = client.put("a", np.eye(2)), np.ones(2)
    last = client.put("b", x)
    for write in (
        lambda **to: a.multiply(x, **to),
        lambda **to: a.multiply(1j * x, **to),
        lambda **to: a.top_k(x, **to).scores,
        lambda **to: a.solve(x, **to).x,
        lambda **to: a.solve(1j * x, **to).x,
        lambda **to: a.pagerank(**to).scores,
        lambda **to: client.convert(a, "csr", **to),
        lambda **to: client.compress(a, top_n=1, **to)[0],
        lambda **to: client.conv2d(np.ones((1, 1, 1, 2)), a, stage=True, **to),
    ):
        last = write(store_as="b", if_generation=last.generation)
        assert last.generation == last.T.generation == client.describe("b").generation
    assert client.matrix("b").generation is client.matrix("b").pin().generation is None


def test_list_reads_every_page(client):
    names = [f"n{index:03}" for index in range(101)]
    for name in ["other", *names]:
        client.put(name, np.eye(1))
    assert [info.name for info in client.list("n")] == names


def test_describe_gives_versions_plans_and_structure(client):
    a = client.put("a", sparse.csr_array([[1.0, 2.0], [2.0, 0.0]]))
    a @ np.ones(2)
    plain = client.describe("a")
    assert (plain.name, plain.current, plain.structure) == ("a", a.version, None)
    assert plain.versions == (plain.version,)
    assert plain.plans[0].op == "none"
    structure = client.describe("a", picture_size=2).structure
    assert (structure.symmetry, structure.longest_row) == ("symmetric", 2)
    assert structure.picture.tolist() == [[1, 1], [1, 0]]


def test_a_put_that_waits_returns_a_tuned_matrix(client, rng):
    a = client.put("a", sparse_matrix(rng, (50, 50)), wait=True)
    plans = client.describe("a").plans
    assert [plan.timed_width for plan in plans] == [1, 4, 8, 16, 32, 64]
    for plan in plans:
        assert not plan.pending and plan.bytes_per_entry == plan.bytes / a.nnz
        assert plan.kernel == plan.candidates[0].kernel and plan.candidates[0].seconds > 0


def test_a_streamed_matrix_has_the_documented_version_whether_or_not_it_is_sorted(small_client):
    a = sparse.random_array((300, 300), density=0.5, format="csr", dtype=np.float32)
    parts = (a.indptr.astype("<i4"), a.indices.astype("<i4"), a.data)
    version = hashlib.sha256(f"csr f32 300 300 {a.nnz}\n".encode() + b"".join(parts)).hexdigest()
    assert small_client.put("a", a).version == version
    a.indices[-2:], a.data[-2:] = a.indices[:-3:-1].copy(), a.data[:-3:-1].copy()
    assert small_client.put("a", a).version == version


@pytest.mark.parametrize("name", ["", ".a", "a/b", "a\n", "é", "a" * 20_000, "a@xyz", None])
def test_a_bad_name_is_refused_before_anything_is_sent(client, name):
    rpcs = watch(client)
    for use in (client.matrix, client.delete, client.promote, lambda n: client.put(n, np.eye(1))):
        with refused("INVALID_NAME") as failure:
            use(name)
        assert len(str(failure.value)) < 200
    assert rpcs == []


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (np.zeros((2, 2, 2)), "INVALID_SHAPE"),
        (3.0, "INVALID_SHAPE"),
        ([[1], [1, 2]], "INVALID_SHAPE"),
        ("graph.mtx", "DTYPE_MISMATCH"),
        (np.ma.masked_equal(np.eye(2), 0), "INVALID_FIELD"),
        (
            sparsewire.Array("coo", (1, 9), [1.0], row_indices=[0], column_indices=[2**32 + 5]),
            "INDEX_OUT_OF_RANGE",
        ),
        (
            sparsewire.Array("coo", (1, 9), [1.0], row_indices=[0], column_indices=[0.5]),
            "DTYPE_MISMATCH",
        ),
        (
            sparsewire.Array("csr", (2, 3), [1.0, 2.0], offsets=[0, 3, 2], column_indices=[0, 1]),
            "INVALID_OFFSETS",
        ),
        (sparsewire.Array("ell", (1, 1), [1.0]), "INVALID_FIELD"),
    ],
)
def test_a_bad_matrix_is_refused_and_nothing_is_stored(client, source, reason):
    with refused(reason) as failure:
        client.put("a", source)
    assert failure.value.code == grpc.StatusCode.INVALID_ARGUMENT
    assert client.list() == []


def test_an_error_survives_pickling(client):
    with refused("NAME_NOT_FOUND", "absent") as failure:
        client.matrix("absent")
    copy = pickle.loads(pickle.dumps(failure.value))
    assert (copy.code, str(copy)) == (grpc.StatusCode.NOT_FOUND, str(failure.value))
