from itertools import product

import numpy as np
import pytest
from scipy import sparse

from sparsewire import Array, Batch, Error
from support import BF16, assert_same, refused, sparse_matrix, whole_numbers

FORMATS = ["dense", "coo", "csr", "csc", "bsr"]


def options(format):
    return {"block_shape": (2, 3)} if format == "bsr" else {}


@pytest.mark.parametrize(("first", "second"), list(product(FORMATS, FORMATS)))
def test_a_round_trip_through_any_two_formats_keeps_the_values(client, rng, first, second):
    for dtype, density in product([np.float32, np.complex128], [0, 0.3, 1]):
        a = sparse_matrix(rng, rng.integers(1, 5, 2) * (2, 3), dtype, density)
        there = client.convert(a, first, **options(first))
        for back in (
            client.convert(there, second, **options(second)),
            client.put("a", there).get(format=second, **options(second)),
        ):
            assert type(back) is getattr(sparse, f"{second}_array", np.ndarray)
            assert_same(back, a)
            values = back if second == "dense" else back.data
            assert values.flags.writeable and values.flags.aligned


@pytest.mark.parametrize("shape", [(0, 3), (3, 0), (0, 0)])
@pytest.mark.parametrize("format", ["dense", "coo", "csr", "csc"])
def test_an_array_may_have_no_elements(client, shape, format):
    assert_same(client.convert(np.zeros(shape), format), np.zeros(shape))
    assert_same(client.put("a", sparse.csr_array(shape)).get(format), np.zeros(shape))


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("densities", [(0.9, 0, 0.3), (0, 0)])
def test_a_batch_comes_back_as_one_and_can_be_sent_again(client, rng, format, densities):
    items = [sparse_matrix(rng, (4, 6), density=density) for density in densities]
    back = client.put("a", Batch(items)).get(format, **options(format))
    assert isinstance(back, Batch)
    for item, again, expected in zip(back, client.convert(back, "coo"), items, strict=True):
        assert_same(item, expected)
        assert_same(again, expected)


def test_a_conversion_casts_drops_zeros_and_sets_the_index_dtype(client):
    a = sparse.csr_array([[1e-60, 2.0]])
    assert client.convert(a, dtype="f32").nnz == 2
    coo = client.convert(a, "coo", dtype="f32", drop_zeros=True, index_dtype=np.int64)
    assert (coo.dtype, coo.col.dtype, coo.col.tolist()) == (np.float32, np.int64, [1])


@pytest.mark.parametrize("format", ["coo", "csr"])
def test_a_padded_result_can_be_sent_back_as_it_came(client, format):
    padded = client.convert([[0, 5], [0, 6]], format, capacity=4)
    assert (padded.entries, padded.values.tolist()) == ((2,), [5, 6, 0, 0])
    assert client.multiply(padded, [np.inf, 1]).tolist() == [5, 6]
    assert client.put("a", padded).nnz == 2


def test_a_small_capacity_is_refused_unless_it_may_truncate(client):
    with pytest.raises(Error, match="2 entries"):
        client.convert([[0, 5], [0, 6]], "csr", capacity=1)
    cut = client.convert([[0, 5], [0, 6]], "csr", capacity=1, truncate=True)
    assert (cut.values.tolist(), cut.offsets.tolist()) == ([5], [0, 1, 1])


def test_padding_from_elsewhere_is_ignored_if_it_is_declared(client):
    a = Array(
        "coo", (2, 2), np.array([3.0, 9.0]), row_indices=[1, 2], column_indices=[0, 2], padded=True
    )
    assert client.convert(a, "dense").tolist() == [[0, 0], [3, 0]]


@pytest.mark.parametrize("dtype", [np.dtype(np.float16), BF16])
def test_short_floats_widen_for_scipy_or_come_raw(client, rng, dtype):
    a = sparse_matrix(rng, (4, 5), np.float32)
    served = client.put("a", a, dtype=dtype)
    assert_same(served.get("coo"), a)
    assert_same(served.get("dense"), a.toarray().astype(dtype))
    raw = served.get("csc", raw=True)
    assert raw.dtype == dtype
    assert client.put("b", raw).version == served.version
    with refused("DTYPE_MISMATCH", "raw=True"):
        served.get(dtype=dtype)


def test_a_conversion_can_stay_on_the_server(client, rng):
    d = whole_numbers(rng, (4, 5))
    stored = client.convert(client.put("d", d), "csr", dtype="f32", store_as="s")
    assert stored.version == client.put("a", sparse.csr_array(d), dtype="f32").version


def test_an_unknown_format_is_refused(client):
    with refused("INVALID_FIELD", "'lil' is not one of dense, coo"):
        client.convert(np.eye(2), "lil")


def test_spare_room_past_the_last_offset_is_ignored(client):
    matrix = sparse.csr_array(np.eye(2))
    matrix.indptr[-1] = 1
    assert client.convert(matrix, "dense").tolist() == [[1, 0], [0, 0]]
