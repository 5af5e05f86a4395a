"""Solves and PageRank that do not fit in a message, against a server whose limit is 64 KiB."""

import numpy as np
import pytest
from scipy import sparse

from support import assert_same, methods, refused, watch
from systems import definite, graph, normal, residual

LONG = 9000


@pytest.fixture
def small(small_client):
    return small_client


@pytest.mark.parametrize("dtype", [float, complex])
def test_many_right_hand_sides_are_split(small, rng, dtype):
    local, b = definite(rng, 300), normal(rng, (300, 45), dtype)
    a = small.put("a", local)
    rpcs = watch(small)
    solved = a.solve(b, x0=b)
    assert np.all(residual(local, solved.x, b) <= 1e-8) and solved.converged.shape == (45,)
    assert set(methods(rpcs)) == {"Solve"} and 1 < len(rpcs) <= 8


def test_the_endings_alone_may_overflow_a_message(small):
    b = np.arange(1.0, 7001)[np.newaxis]
    np.testing.assert_allclose(small.solve([[2]], b).x, b / 2)


def test_a_stored_result_is_refused_if_the_endings_would_overflow_its_reply(small):
    a = small.put("a", [[2.0]])
    a.solve(np.ones((1, 2804)), store_as="x")
    with refused("TOO_LARGE", "can tell how at most 2804 converged"):
        a.solve(np.ones((1, 2805)), store_as="x")


def test_one_reply_tells_of_as_many_endings_as_the_limit_says(client):
    a, ones = client.put("a", 2 * np.eye(2)), np.ones((2, 65_536))
    rpcs = watch(client)
    np.testing.assert_allclose(a.solve(ones).x, ones / 2)
    np.testing.assert_allclose(a.pagerank(seeds=sparse.csr_array(ones.T)).scores, ones.T / 2)
    assert [each for each in methods(rpcs) if each != "Describe"] == ["Solve", "PageRank"]


def test_a_place_is_counted_in_the_whole_and_not_in_a_piece(small, rng):
    a, b = small.put("a", definite(rng, 300)), np.zeros((300, 60))
    b[7, 58:] = 1
    with refused("NOT_CONVERGED", "right-hand side 58 did not converge"):
        a.solve(b, max_iterations=1)
    b[7, 58] = np.inf
    with refused("INVALID_FIELD", "b[7, 58] is inf"):
        a.solve(b)


def test_all_the_pieces_use_one_version(small):
    first = small.put("a", np.eye(50))
    a = small.matrix("a")

    def move_the_name(rpc):
        if rpc.method == "Solve" and methods(rpcs).count("Solve") == 2:
            small.put("a", 2 * np.eye(50))

    rpcs = watch(small, move_the_name)
    solved = a.solve(np.ones((50, 500)))
    np.testing.assert_allclose(solved.x, 1)
    assert solved.version == first.version


def test_a_long_system_goes_by_temporary_names(small_address, small, either_client, rng):
    either, finish = either_client(small_address)
    local, b = definite(rng, LONG), normal(rng, (LONG, 2))
    a = finish(either.put("a", local))
    with refused("NOT_CONVERGED", "after 3 iterations; nor did 1 more") as failure:
        finish(a.solve(b, max_iterations=3))
    begun = failure.value.result
    np.testing.assert_allclose(begun.residual, residual(local, begun.x, b))
    answers = [
        finish(a.solve(b, x0=begun.x)).x,
        finish(either.solve(local, b)).x,
        finish(a.solve(finish(either.put("b", b)))).x,
        finish(finish(a.solve(b, store_as="x")).x.get()),
        finish(a.solve(1j * b)).x.imag,
    ]
    assert all(np.all(residual(local, x, b) <= 1e-8) for x in answers)
    assert [info.name for info in small.list()] == ["a", "b", "x"]


@pytest.mark.parametrize("k", [None, 200])
def test_many_sets_of_seeds_are_split(client, small, rng, k):
    local, seeds = graph(rng, 300), sparse.eye_array(70, 300)
    a, whole = small.put("a", local), client.put("a", local).pagerank(seeds=seeds)
    rpcs = watch(small)
    ranked = a.pagerank(seeds=seeds, k=k)
    expected = np.take_along_axis(whole.scores, ranked.ids, 1) if k else whole.scores
    np.testing.assert_allclose(ranked.scores, expected, atol=1e-8)
    assert set(methods(rpcs)) == {"PageRank"} and len(rpcs) > 1 and len(ranked.stop) == 70


def test_the_scores_of_a_large_graph_go_by_a_temporary_name(client, small, rng):
    local = graph(rng, LONG)
    a, whole = small.put("a", local), client.put("a", local)
    for seeds in (None, [1], [[1], [2]], rng.random(LONG)):
        ranked, expected = a.pagerank(seeds=seeds), whole.pagerank(seeds=seeds)
        np.testing.assert_allclose(ranked.scores, expected.scores, atol=1e-8, strict=True)
        assert ranked.stop == expected.stop
    with refused("NOT_CONVERGED") as failure:
        a.pagerank(max_iterations=1)
    assert failure.value.result.scores.sum() == pytest.approx(1)
    assert [info.name for info in small.list()] == ["a"]


def test_the_best_k_need_no_name_for_the_scores_unless_k_is_large(client, small):
    local, seeds = sparse.eye_array(LONG), {8000: 2, 5: 1}
    a, whole = small.put("a", local), client.put("a", local)
    rpcs = watch(small)
    assert a.pagerank(seeds=seeds, k=3).ids.tolist() == [8000, 5, 0]
    assert methods(rpcs) == ["PageRank"]
    ranked, expected = a.pagerank(seeds=seeds, k=7000), whole.pagerank(seeds=seeds, k=7000)
    assert_same(ranked.ids, expected.ids)
    np.testing.assert_allclose(ranked.scores, expected.scores, strict=True)
