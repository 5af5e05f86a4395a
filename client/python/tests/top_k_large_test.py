"""TopK that does not fit in a message, against a server whose limit is 64 KiB."""

import numpy as np
import pytest
from scipy import sparse

from direct_top_k import direct, id_lists, pairs
from support import methods, refused, sparse_matrix, watch

LONG = 30_000


@pytest.fixture
def small(small_client):
    return small_client


@pytest.fixture
def case(rng):
    """A matrix, queries and what they exclude."""
    shapes = (50, 200), (301, 50), (301, 200)
    return [sparse_matrix(rng, shape, density=0.1) for shape in shapes]


@pytest.mark.parametrize("dtype", ["f16", "f64"])
def test_a_long_reply_is_split_by_queries(small, case, dtype):
    local, queries, seen = case
    a = small.put("a", local, dtype=dtype)
    rpcs = watch(small)
    hits = a.top_k(queries, k=100, exclude=seen, allow=range(150))
    assert pairs(hits) == direct(local, queries, 100, id_lists(seen), range(150))
    assert set(methods(rpcs)) == {"TopK"} and 1 < len(rpcs) <= 8


def test_a_long_request_is_split_by_queries(small, case):
    local, queries, _ = case
    a = small.put("a", local)
    rpcs = watch(small)
    hits = a.top_k(queries.toarray(), k=1, exclude=[3])
    assert pairs(hits) == direct(local, queries, 1, [[3]] * 301)
    assert methods(rpcs) == ["TopK"] * 2


def test_a_reply_is_no_wider_than_the_matrix(small):
    a = small.put("a", np.eye(3))
    rpcs = watch(small)
    assert pairs(a.top_k([{1: 1}] * 100, k=4096)) == [[(1, 1)]] * 100 and len(rpcs) == 1


def test_stored_queries_are_split_without_a_write(small, case):
    local, queries, seen = case
    a, exclude = small.put("a", local), small.put("seen", seen)
    small.put("queries", queries[:1])
    following = small.matrix("queries")
    dense = small.put("queries", queries.toarray())
    rpcs = watch(small)
    for stored in (following, dense):
        hits = a.top_k(stored, k=100, exclude=exclude)
        assert pairs(hits) == direct(local, queries, 100, id_lists(seen))
    assert pairs(a.top_k(small.put("none", sparse.csr_array((301, 50))), k=100)) == [[]] * 301
    assert methods(rpcs).count("Put") == 1


def test_all_the_pieces_use_one_version_of_each_name(small):
    first = small.put("a", np.eye(50))
    small.put("allow", np.ones(50))
    a, allow = small.matrix("a"), small.matrix("allow")

    def move_the_names(rpc):
        if rpc.method == "TopK" and methods(rpcs).count("TopK") == 2:
            small.put("a", 2 * np.eye(50))
            small.put("allow", np.zeros(50))

    rpcs = watch(small, move_the_names)
    hits = a.top_k([{7: 1}] * 500, k=50, allow=allow)
    assert pairs(hits) == [[(7, 1)]] * 500 and hits.version == first.version


def test_a_place_is_counted_in_the_whole_and_not_in_a_piece(small, case):
    local, queries, seen = case
    a = small.put("a", local)
    with refused("SHAPE_MISMATCH", "exclude has 300 rows, but needs 1, or one for each of the 301"):
        a.top_k(queries, k=100, exclude=seen[:300])
    with refused("INDEX_OUT_OF_RANGE", "exclude[300] names column 200"):
        a.top_k(queries, k=100, exclude=[[]] * 300 + [[200]])


def test_what_cannot_be_cut_goes_by_temporary_names(small_address, small, either_client):
    either, finish = either_client(small_address)
    local = sparse.diags_array(np.arange(LONG, dtype=float)).tocsr()
    queries = sparse.csr_array(np.arange(LONG) < np.array([[3], [LONG], [20]]))
    filters = {"exclude": [[2], range(100, LONG), []], "allow": range(0, LONG, 2)}
    expected = direct(local, queries, 5, **filters)
    a = finish(either.put("a", local))
    assert pairs(finish(a.top_k(queries, k=5, **filters))) == expected
    assert pairs(finish(either.top_k(local, queries, k=5, **filters))) == expected
    assert finish(a.top_k(np.ones(LONG), k=1)).ids[0].tolist() == [LONG - 1]
    stored = finish(a.top_k(queries, k=5, store_as="hits", **filters)).scores
    assert id_lists(finish(stored.get())) == [sorted(dict(row)) for row in expected]
    assert [info.name for info in small.list()] == ["a", "hits"]


def test_stored_hits_need_not_fit_in_a_reply(small, case):
    local, queries, _ = case
    stored = small.put("a", local).top_k(queries, k=100, store_as="hits").scores
    assert id_lists(stored.get()) == [sorted(dict(row)) for row in direct(local, queries, 100)]
