import networkx as nx
import numpy as np
import pytest
from scipy import sparse

from sparsewire import Batch
from support import refused, watch
from systems import graph

N = 40


def by_networkx(matrix, damping=0.85, seeds=None):
    directed = nx.from_scipy_sparse_array(matrix, create_using=nx.DiGraph)
    scores = nx.pagerank(directed, damping, seeds, max_iter=1000, tol=1e-14)
    return np.array([scores[node] for node in range(len(scores))])


def assert_close(scores, expected, distance=1e-7):
    assert scores.shape == np.shape(expected)
    assert np.abs(scores - expected).sum(axis=-1).max() <= distance


def vector(weights, dtype=float):
    dense = np.zeros(N, dtype)
    dense[list(weights)] = list(weights.values())
    return dense


@pytest.fixture
def local(rng):
    return graph(rng, N)


@pytest.fixture
def a(client, local):
    return client.put("a", local)


@pytest.mark.parametrize("seeds", [None, {0: 1, 7: 2.5}])
@pytest.mark.parametrize("damping", [0, 0.5, 0.85])
@pytest.mark.parametrize(("dtype", "tolerance"), [("f4", 1e-6), ("f8", 1e-8)])
def test_the_scores_are_those_of_networkx(client, local, dtype, tolerance, damping, seeds):
    a = client.put("a", local, dtype=dtype)
    ranked = a.pagerank(damping=damping, seeds=seeds)
    assert_close(ranked.scores, by_networkx(local, damping, seeds), 10 * tolerance)
    assert (ranked.scores.dtype, ranked.ids, ranked.version) == (dtype, None, a.version)
    assert ranked.converged is True and ranked.residual <= tolerance and ranked.iterations > 0


def test_the_transpose_reverses_the_edges(a, local):
    assert_close(a.T.pagerank(tolerance=1e-13).scores, by_networkx(local.T), 1e-11)


def test_every_form_of_one_set_gives_a_vector(client, a, local):
    even, uneven = {3: 1, 7: 1}, {7: 2, 3: 1}
    forms = [[7, 3], (3, 7), {3, 7}, range(3, 8, 4), even.keys(), np.array([3, 7], np.uint8)]
    for seeds in [*forms, vector(even, bool), vector(even, bool).tolist()]:
        assert_close(a.pagerank(seeds=seeds).scores, by_networkx(local, seeds=even))
    forms = [uneven, [7, 3, 7], vector(uneven), vector(uneven).tolist(), vector(uneven, "f2")]
    for seeds in [*forms, sparse.coo_array(vector(uneven, int)), client.put("s", vector(uneven))]:
        ranked = a.pagerank(seeds=seeds)
        assert_close(ranked.scores, by_networkx(local, seeds=uneven))
        assert ranked.stop == "converged"
    assert_close(a.pagerank(seeds=range(N)).scores, by_networkx(local))


def test_every_form_of_several_sets_gives_rows(client, a, local):
    sets = [{3: 1, 7: 1}, {0: 1, 9: 1}]
    expected = np.array([by_networkx(local, seeds=each) for each in sets])
    dense = np.array([vector(each) for each in sets])
    rows = sparse.csr_matrix(dense.astype(int))
    forms = [sets, [[3, 7], {0, 9}], np.array([[3, 7], [0, 9]]), [rows[0], dense[1]]]
    forms += [dense, dense.tolist(), dense > 0, rows, rows.tocoo(), client.put("s", rows)]
    for seeds in forms:
        ranked = a.pagerank(seeds=seeds)
        assert_close(ranked.scores, expected)
        assert ranked.stop == ("converged",) * 2 and ranked.iterations.shape == (2,)
    assert_close(a.pagerank(seeds=sets[:1]).scores, expected[:1])
    assert a.pagerank(seeds=dense[:0]).scores.shape == (0, N)


def test_seeds_travel_sparse(client):
    a = client.put("a", sparse.eye_array(5000))
    rpcs = watch(client)
    for seeds in ({7: 1}, np.arange(5000) == 7, np.eye(1, 5000, 7)):
        assert a.pagerank(seeds=seeds, k=1).ids.item() == 7
    assert all(len(rpc.request) < 300 for rpc in rpcs)


def test_k_gives_the_best_nodes_in_falling_order(client, a, local):
    expected = by_networkx(local, seeds={3: 1})
    best = a.pagerank(seeds=[3], k=5)
    assert best.ids.tolist() == np.argsort(-expected)[:5].tolist() and best.ids.flags.writeable
    assert_close(best.scores, expected[best.ids])
    assert a.pagerank(seeds=[[3], [4]], k=10**30).ids.shape == (2, N)
    assert client.put("ties", np.eye(4)).pagerank(k=2).ids.tolist() == [0, 1]


def test_a_failure_to_converge_raises_with_the_work_so_far(a):
    with refused("NOT_CONVERGED", "set of seeds 0 did not converge: it reached max_") as failure:
        a.pagerank(seeds=[[1], [2]], max_iterations=2)
    with refused("NOT_CONVERGED", failure.value.message):
        a.pagerank(seeds=[[1], [2]], max_iterations=2, store_as="scores")
    accepted = a.pagerank(seeds=[[1], [2]], max_iterations=2, accept_unconverged=True)
    assert not accepted.converged.any()
    assert_close(failure.value.result.scores, accepted.scores)


@pytest.mark.parametrize("store_as", [None, "scores"])
@pytest.mark.parametrize(
    ("damping", "ways"),
    [(0.85, "a higher max_iterations, or a larger tolerance"), (1, "a damping below 1")],
)
def test_a_failure_to_converge_says_what_to_try(client, store_as, damping, ways):
    periodic = [[0, 1, 1], [1, 0, 0], [1, 0, 0]]
    advice = f"after 5 iterations. Try {ways}. Pass accept_unconverged=True to take it as it is"
    with refused("NOT_CONVERGED", advice):
        client.pagerank(periodic, damping=damping, max_iterations=5, store_as=store_as)


def test_scores_may_be_stored(a, local):
    assert_close(a.pagerank(store_as="all").scores.get(), by_networkx(local))
    one = a.pagerank(seeds=[1], store_as="one", max_iterations=1, accept_unconverged=True)
    assert (one.stop, one.scores.shape) == ("max_iterations", (1, N))


def test_seeds_are_read_against_the_version_that_serves(client):
    client.put("a", np.eye(2))
    a = client.matrix("a")
    client.put("a", np.eye(5))
    assert_close(a.pagerank(seeds=[4]).scores, [0, 0, 0, 0, 1])


@pytest.mark.parametrize(
    ("seeds", "reason", "text"),
    [
        (vector({3: 1}, int), "INVALID_FIELD", "give nodes as a set, or weights as floats"),
        (list(range(N)), "INVALID_FIELD", "could be nodes or a weight for each node"),
        (np.eye(2, N, dtype=int), "INVALID_FIELD", "seeds[0] has 40 integers"),
        ([3.0, 7.0], "SHAPE_MISMATCH", "To name nodes, give integers"),
        ({3.5}, "DTYPE_MISMATCH", "nodes are integers"),
        ({"home": 1}, "INVALID_FIELD", "seeds has labels, but the nodes"),
        ([[1], [N]], "INDEX_OUT_OF_RANGE", "seeds[1] names node 40, but there are 40 nodes"),
        ([-1], "INDEX_OUT_OF_RANGE", "names node -1"),
        ([[1], {2: 1, 5: -1}], "INVALID_FIELD", "seeds[1] gives node 5 a weight of -1"),
        ({2: np.nan}, "INVALID_FIELD", "seeds gives node 2 a weight of nan"),
        ({2: 1j}, "DTYPE_MISMATCH", "1j"),
        ([], "INVALID_FIELD", "seeds has no node with a weight above 0"),
        ([[1], {2: 0}], "INVALID_FIELD", "seeds[1] has no node"),
        (3, "INVALID_SHAPE", "seeds has 0 axes"),
        ([1, [2]], "INVALID_SHAPE", "seeds is not an array"),
        (np.ones((2, 2, N)), "INVALID_SHAPE", "seeds[0] has 2 axes"),
        (sparse.eye_array(N, 2), "SHAPE_MISMATCH", "seeds has shape (40, 2)"),
        ([sparse.eye_array(2, N)], "SHAPE_MISMATCH", "seeds[0] has 2 rows"),
        (Batch(np.ones((2, N))), "INVALID_FIELD", "seeds is of type Batch"),
    ],
)
def test_seeds_that_are_wrong_or_ambiguous_are_refused(a, seeds, reason, text):
    with refused(reason, text):
        a.pagerank(seeds=seeds)


def test_a_refusal_names_the_values(client, a):
    for key, value in {"damping": 1.5, "tolerance": -1, "max_iterations": 0, "k": 0}.items():
        with refused("INVALID_FIELD", f"{key} is {value}"):
            a.pagerank(**{key: value})
    with refused("INVALID_FIELD", "store_as takes all the scores"):
        a.pagerank(k=1, store_as="scores")
    with refused("INVALID_FIELD", "[1, 0] is -2"):
        client.put("negative", [[0, 1], [-2, 0]]).pagerank()
    with refused("SHAPE_MISMATCH", "square"):
        client.put("wide", np.ones((2, 3))).pagerank()
