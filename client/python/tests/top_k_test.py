"""All the numbers are small whole ones, so scores are exact, and many tie or are negative."""

import numpy as np
import pytest
from scipy import sparse

import sparsewire
from direct_top_k import direct, id_lists, pairs
from support import BF16, methods, refused, sparse_matrix, watch

ROWS, COLUMNS, QUERIES = 40, 60, 7


@pytest.fixture
def local(rng):
    return sparse_matrix(rng, (ROWS, COLUMNS), density=0.15)


@pytest.fixture
def a(client, local):
    return client.put("a", local)


@pytest.fixture
def queries(rng):
    return sparse_matrix(rng, (QUERIES, ROWS), density=0.15)


@pytest.fixture
def seen(rng):
    return sparse_matrix(rng, (QUERIES, COLUMNS))


@pytest.mark.parametrize("k", [1, 10, 4096])
def test_the_hits_are_the_best_that_each_query_reaches(
    either_client, address, a, local, queries, k
):
    either, finish = either_client(address)
    hits = finish(finish(either.matrix("a")).top_k(queries, k=k))
    assert pairs(hits) == direct(local, queries, k)
    assert len(hits) == QUERIES and hits.version == hits.info.version == a.version
    assert hits.ids[0].dtype == np.int32
    assert all(row.flags.writeable and row.flags.aligned for row in hits.ids + hits.scores)
    assert pairs(finish(either.top_k(local, queries, k=k))) == pairs(hits)


def test_the_transpose_ranks_rows(client, a, local, seen):
    expected = direct(local.T, seen, exclude=[[0, ROWS - 1]] * QUERIES)
    for view in (a.T, a.H):
        assert pairs(view.top_k(seen, exclude=[0, ROWS - 1])) == expected
    assert pairs(client.top_k(local, seen, op="transpose", exclude=[0, ROWS - 1])) == expected


def test_a_stored_zero_reaches_its_column_and_nan_is_never_a_hit(client):
    values = [0, np.nan, -np.inf, np.inf, -1, 0]
    a = client.put("a", sparse.csr_array((values, [0, 1, 2, 3, 4, 6], [0, 6, 6]), shape=(2, 7)))
    assert pairs(a.top_k({0: 1})) == [[(3, np.inf), (0, 0), (6, 0), (4, -1), (2, -np.inf)]]
    zero = sparse.csr_array(([0.0], [0], [0, 1]), shape=(1, 2))
    assert pairs(a.top_k(zero)) == pairs(a.top_k({0: 0})) == [[(0, 0), (4, 0), (6, 0)]]
    assert pairs(a.top_k([0, 1])) == pairs(a.top_k({0: np.nan})) == [[]]


@pytest.mark.parametrize("kind", ["array", "matrix"])
@pytest.mark.parametrize("format", ["csr", "csc", "coo", "bsr", "lil", "dok", "dia"])
def test_queries_may_be_of_any_sparse_type(a, local, queries, format, kind):
    given = getattr(sparse, f"{format}_{kind}")(queries.astype(np.int16))
    assert pairs(a.top_k(given)) == direct(local, given)


def test_queries_may_be_dense_or_dicts_or_stored(client, a, local, queries):
    dense, expected = queries.toarray(), direct(local, queries)
    dicts = [{row: each[row] for row in np.flatnonzero(each)[::-1]} for each in dense]
    stored = client.put("sparse", queries), client.put("dense", dense), client.matrix("sparse")
    for given in (dense, np.asfortranarray(dense), dense.tolist(), dicts, *stored):
        assert pairs(a.top_k(given)) == expected
    vectors = [kind(dense[2]) for kind in (sparse.coo_array, sparse.csr_array, sparse.dok_array)]
    for one in (dense[2], dicts[2], client.put("one", dense[2]), *vectors):
        assert pairs(a.top_k(one)) == expected[2:3]


def test_there_may_be_no_queries_and_no_hits(a):
    for none in ([], sparse.csr_array((0, ROWS)), np.zeros((0, ROWS))):
        assert len(a.top_k(none)) == 0
    assert pairs(a.top_k([{}, {}])) == [[], []]


@pytest.mark.parametrize("dtype", [np.float16, BF16, np.float32, np.float64])
def test_queries_are_cast_to_the_matrix(client, local, queries, dtype):
    a = client.put("a", local, dtype=dtype)
    for given in (queries, queries.astype(np.float32), queries.toarray().astype(int)):
        hits = a.top_k(given)
        assert pairs(hits) == direct(local, queries)
        assert hits.scores[0].dtype == (np.float64 if dtype == np.float64 else np.float32)
    assert pairs(a.top_k({1: 2049})) == direct(local, 2049 * np.eye(ROWS)[1:2])


def test_sparse_queries_and_lists_of_ids_travel_sparse(client):
    size = 200_000
    a = client.put("a", sparse.eye_array(size, dtype=np.float32))
    rpcs = watch(client)
    for query in ({5: 1, 9: 2}, sparse.coo_array(([1, 2], ([5, 9],)), shape=(size,))):
        assert pairs(a.top_k(query, exclude=[9], allow=[5, 9])) == [[(5, 1)]]
    assert methods(rpcs) == ["TopK"] * 2 and all(len(rpc.request) < 1000 for rpc in rpcs)


def test_each_query_has_its_own_exclude(client, a, local, queries, seen):
    lists = id_lists(seen)
    expected = direct(local, queries, exclude=lists)
    assert expected != direct(local, queries)
    forms = [seen, seen.tocoo(), seen * 0.0, seen * 1j, seen.toarray() != 0, client.put("s", seen)]
    forms += [lists, [set(each) for each in lists], [np.array(each[::-1] * 200) for each in lists]]
    for exclude in forms:
        assert pairs(a.top_k(queries, exclude=exclude)) == expected


def test_hits_can_be_excluded_to_get_the_next_page(a, local, queries):
    first = a.top_k(queries, k=3)
    expected = [hits[3:] for hits in direct(local, queries, 6)]
    assert pairs(a.top_k(queries, k=3, exclude=first.ids)) == expected


def test_one_list_of_ids_serves_all_queries(client, a, local, queries):
    ids, mask = range(0, COLUMNS, 3), np.arange(COLUMNS) % 3 == 0
    row = sparse.csr_array(mask[np.newaxis])
    forms = [ids, list(ids), set(ids), dict.fromkeys(ids), np.array(ids, np.uint8), mask, row]
    for given in (*forms, client.put("row", row), client.put("mask", mask)):
        excluded, allowed = a.top_k(queries, exclude=given), a.top_k(queries, allow=given)
        assert pairs(excluded) == direct(local, queries, exclude=[ids] * QUERIES)
        assert pairs(allowed) == direct(local, queries, allow=ids)


def test_an_empty_list_allows_nothing_and_excludes_nothing(a, local, queries):
    for empty in ([], set(), np.zeros(COLUMNS, bool)):
        assert pairs(a.top_k(queries, allow=empty)) == [[]] * QUERIES
        assert pairs(a.top_k(queries, exclude=empty)) == direct(local, queries)


@pytest.mark.parametrize("min_score", [-2, 0, 3, 3.5, np.inf])
def test_all_the_filters_apply_before_the_best_are_chosen(a, local, queries, seen, min_score):
    filters = {"exclude": id_lists(seen), "allow": range(10, 50), "min_score": min_score}
    assert pairs(a.top_k(queries, k=8, **filters)) == direct(local, queries, 8, **filters)


def test_hits_can_be_stored(client, a, local, queries):
    hits = a.top_k(queries, k=5, store_as="hits")
    assert (hits.ids, len(hits), hits.version) == (None, QUERIES, a.version)
    assert hits.scores.version == client.matrix("hits").version
    assert id_lists(hits.scores.get()) == [sorted(dict(row)) for row in direct(local, queries, 5)]
    with refused("GENERATION_MISMATCH"):
        a.top_k(queries, store_as="hits", if_generation=99)


def test_a_name_is_followed_to_another_shape_and_dtype(client):
    client.put("a", np.eye(2))
    a = client.matrix("a")
    wider = client.put("a", np.eye(3), dtype="f32")
    hits = a.top_k({1: 2}, exclude=[0])
    assert pairs(hits) == [[(1, 2)]] and hits.version == wider.version
    client.put("a", np.eye(4))
    assert pairs(a.top_k({3: 1}, allow=[3])) == [[(3, 1)]]


@pytest.mark.parametrize(
    ("given", "reason", "text"),
    [
        ({"queries": {40: 1}}, "INDEX_OUT_OF_RANGE", "queries names row 40, but there are 40"),
        ({"queries": [{}, {-1: 1}]}, "INDEX_OUT_OF_RANGE", "queries[1] names row -1"),
        ({"queries": {0.5: 1}}, "DTYPE_MISMATCH", "rows are integers"),
        ({"queries": {0: 1j}}, "DTYPE_MISMATCH", "cannot hold"),
        ({"queries": [{}, [1]]}, "INVALID_FIELD", "queries[1] is of type list"),
        ({"queries": [3, 7]}, "SHAPE_MISMATCH", "give a dict"),
        ({"queries": sparse.eye_array(3)}, "SHAPE_MISMATCH", "a row of 40 for each query"),
        ({"queries": sparsewire.Batch(np.ones((2, 40)))}, "INVALID_FIELD", "of type Batch"),
        ({"queries": None}, "DTYPE_MISMATCH", "queries"),
        ({"exclude": [[1], [60]]}, "INDEX_OUT_OF_RANGE", "exclude[1] names column 60"),
        ({"exclude": [2**40]}, "INDEX_OUT_OF_RANGE", f"exclude names column {2**40}"),
        ({"exclude": [[1], [2], [3]]}, "SHAPE_MISMATCH", "exclude"),
        ({"exclude": sparse.eye_array(2)}, "SHAPE_MISMATCH", "a row of 60 for each query"),
        ({"exclude": np.ones((2, 60))}, "DTYPE_MISMATCH", "columns are integers"),
        ({"allow": {-1}}, "INDEX_OUT_OF_RANGE", "allow names column -1"),
        ({"allow": [True, False]}, "SHAPE_MISMATCH", "allow is a mask of 2, but there are 60"),
        ({"allow": [[1], [2]]}, "INVALID_SHAPE", "allow has 2 axes"),
        ({"allow": sparse.eye_array(2, 60)}, "SHAPE_MISMATCH", "allow has 2 rows"),
        ({"k": 0}, "INVALID_FIELD", "k is 0"),
        ({"k": None}, "INVALID_FIELD", "k is None"),
        ({"k": 4097}, "TOO_LARGE", "k is 4097"),
        ({"min_score": "1"}, "INVALID_FIELD", "min_score"),
        ({"stage": True}, "INVALID_FIELD", "need store_as"),
    ],
)
def test_bad_input_is_refused(a, given, reason, text):
    with refused(reason, text):
        a.top_k(**{"queries": [{0: 1}, {1: 1}]} | given)


def test_a_mask_of_integers_is_not_taken_for_ids(client):
    a, mask = client.put("a", [[4.0, 3, 2, 1]]), np.array([0, 0, 1, 1])
    for given in ({"exclude": mask[None]}, {"exclude": mask}, {"allow": mask}):
        with refused("INVALID_FIELD", "astype"):
            a.top_k({0: 1}, **given)
    assert a.top_k({0: 1}, allow=mask.astype(bool)).ids[0].tolist() == [2, 3]


@pytest.mark.parametrize("dtype", ["i8", "c64"])
def test_a_matrix_must_hold_real_floats(client, dtype):
    with refused("DTYPE_MISMATCH", "top_k needs"):
        client.put("a", np.eye(2), dtype=dtype).top_k({0: 1})
