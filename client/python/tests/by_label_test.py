"""TopK and PageRank by label, against the same calls by position."""

from collections import Counter

import numpy as np
import pytest
from scipy import sparse

from direct_top_k import direct, id_lists, pairs
from support import methods, refused, sparse_matrix, watch
from systems import graph

ROWS, COLUMNS, NODES = 40, 60, 30


@pytest.fixture(params=["text", "integer"])
def names(request, rng):
    """Makes labels in no order. Many of the integers are also positions."""

    def names(count):
        numbers = rng.permutation(2 * count)[:count]
        return numbers if request.param == "integer" else np.array([f"é{n}" for n in numbers])

    return names


def listed(labels):
    return [row.tolist() for row in labels]


def test_top_k_by_label_is_top_k_by_position(either_client, address, client, rng, names):
    either, finish = either_client(address)
    local, rows, columns = sparse_matrix(rng, (ROWS, COLUMNS)), names(ROWS), names(COLUMNS)
    queries, seen = sparse_matrix(rng, (5, ROWS)), sparse_matrix(rng, (5, COLUMNS))
    a = finish(either.put("a", local, row_labels=rows, column_labels=columns))
    t = finish(either.put("t", local.T, row_labels=columns, column_labels=rows))
    dicts = [dict(zip(rows[q != 0].tolist(), q[q != 0], strict=True)) for q in queries.toarray()]
    filters = {"exclude": [columns[ids] for ids in id_lists(seen)], "allow": set(columns[:50])}
    raw = finish(t.get(raw=True))
    for hits in (
        finish(a.top_k(dicts, by_label=True, **filters)),
        finish(a.top_k(queries, by_label=True, **filters)),
        finish(t.T.top_k(dicts, by_label=True, **filters)),
        finish(either.top_k(raw, dicts, op="transpose", by_label=True, **filters)),
    ):
        assert pairs(hits) == direct(local, queries, 10, id_lists(seen), range(50))
        assert listed(hits.labels) == [columns[ids].tolist() for ids in hits.ids]


def test_a_list_of_labels_is_a_bag(client, names):
    labels = names(3)
    a, (x, y, _) = client.put("a", np.eye(3), dtype="f16", labels=labels), labels.tolist()
    bag, expected = [y, x, y], [(1, 2), (0, 1)]
    for one in (bag, tuple(bag), np.array(bag), np.array(bag, object), Counter(bag), [bag]):
        assert pairs(a.top_k(one, by_label=True)) == [expected]
    several = a.top_k([[], bag, {x: 2049}, {y}, {}], by_label=True)
    assert pairs(several) == [[], expected, [(0, 2049)], [(1, 1)], []]
    assert pairs(a.top_k(bag, exclude=[y] * 300, by_label=True)) == [[(0, 1)]]


def test_empty_lists_mean_what_they_do_without_labels(client, names):
    a = client.put("a", np.eye(3), labels=names(3))
    assert len(a.top_k([])) == 0
    for empty in ({}, [[]], set()):
        assert listed(a.top_k(empty).labels) == [[]]
    assert pairs(a.top_k([1.0, 0, 0], exclude=[])) == [[(0, 1)]]
    assert pairs(a.top_k([1.0, 0, 0], allow=[])) == [[]]


def test_integers_on_an_axis_with_integer_labels_need_by_label(client):
    a, weights = client.put("a", np.eye(3), labels=[2, 0, 1]), [1.0, 1.0, 1.0]
    for ints in ({0: 1}, [0], [[0]], np.array([0]), {0}):
        for field in ("queries", "exclude"):
            with refused("INVALID_FIELD", f"{field} has integers"):
                a.top_k(**{"queries": weights, field: ints})
        with refused("INVALID_FIELD", "by_label=True"):
            a.pagerank(seeds=ints)
    assert listed(a.top_k({0: 1}, by_label=True).labels) == [[0]]
    assert listed(a.top_k({0: 1}, by_label=False).labels) == [[2]]
    assert listed(a.top_k([0, 1, 1], by_label=True).labels) == [[1, 0]]
    assert listed(a.top_k([0, 1, 1], by_label=False).labels) == [[0, 1]]
    assert a.pagerank(seeds=[0, 0, 0], by_label=True, k=1).labels.tolist() == [0]
    assert a.pagerank(seeds=[0], by_label=False, k=1).labels.tolist() == [2]


def test_an_integer_matrix_of_queries_has_weights_and_is_refused_by_label(client):
    a, row = client.put("a", np.eye(3), labels=[2, 0, 1]), np.array([[0, 2, 0]])
    assert pairs(a.top_k(row)) == pairs(a.top_k(row, by_label=False)) == [[(1, 2)]]
    with refused("DTYPE_MISMATCH", "may be labels or weights"):
        a.top_k(row, by_label=True)


@pytest.mark.parametrize("by_label", [None, True, False])
def test_weights_masks_and_matrices_go_by_position(client, by_label):
    a, row = client.put("a", np.eye(3), labels=[2, 0, 1]), np.array([[1, 2, 0]])
    for query in ([1, 2.0, 0], row[0] * 1.0, row * 1.0, sparse.csr_array(row)):
        hits = a.top_k(query, exclude=[True, False, False], by_label=by_label)
        assert pairs(hits) == [[(1, 2)]]
    assert a.pagerank(seeds=[1.0, 0, 0], by_label=by_label, k=1).ids.tolist() == [0]


def test_each_axis_is_read_by_its_own_kind(client):
    a = client.put("a", [[3.0, 2], [0, 1]], row_labels=["x", "y"])
    for query in (["x"], np.array([["x"]]), {0: 1}):
        hits = a.top_k(query, exclude=[0])
        assert pairs(hits) == [[(1, 2)]] and hits.labels is None
    assert listed(a.T.top_k({1: 1}, exclude=["x"]).labels) == [["y"]]


def test_an_unknown_label_is_named_or_skipped(client):
    a = client.put("a", np.ones((2, 2)), labels=["x", "y"])
    for field in ("queries", "exclude", "allow"):
        with refused("UNKNOWN_LABEL", f'{field} names "zebra"'):
            a.top_k(**{"queries": ["x"], field: ["x", "zebra"]})
    hits = a.top_k([["x", "zebra"], ["gnu"]], exclude=["x", "yak"], skip_unknown=True)
    assert listed(hits.labels) == [["y"], []]
    with refused("UNKNOWN_LABEL", '"zebra"'):
        a.pagerank(seeds=["x", "zebra"])
    assert a.pagerank(seeds=["y", "zebra"], skip_unknown=True, k=1).labels.tolist() == ["y"]


def test_pagerank_by_label_is_pagerank_by_position(either_client, address, client, rng, names):
    either, finish = either_client(address)
    local, labels = graph(rng, NODES), names(NODES)
    a = finish(either.put("a", local, column_labels=labels))
    x, y = labels[[3, 7]].tolist()
    expected = client.put("plain", local).pagerank(seeds=[{3: 1, 7: 2}, [7]]).scores
    for seeds in ({x: 1, y: 2}, [y, x, y], np.array([y, x, y])):
        ranked = finish(a.pagerank(seeds=seeds, by_label=True))
        assert np.allclose(ranked.scores, expected[0]) and ranked.scores.shape == (NODES,)
        assert ranked.labels.tolist() == labels.tolist()
    best = finish(a.pagerank(seeds=[[y, x, y], {y}], by_label=True, k=4))
    assert np.allclose(best.scores, np.take_along_axis(expected, best.ids, -1))
    assert best.labels.tolist() == labels[best.ids].tolist()


def test_labels_may_be_omitted_or_stored(client):
    a = client.put("a", np.eye(2), labels=["x", "y"])
    assert a.top_k(["x"], omit_labels=True).labels is a.pagerank(omit_labels=True).labels is None
    for result in (a.top_k(["y"], store_as="kept"), a.pagerank(seeds=["y"], store_as="kept")):
        assert result.labels is None and result.scores.labels().columns.tolist() == ["x", "y"]
    stored = client.put("query", [5.0], labels=["y"])
    assert listed(a.top_k(stored).labels) == [["y"]]


def test_a_call_by_label_needs_nothing_from_the_last_version(either_client, address, client):
    either, finish = either_client(address)
    client.put("a", np.eye(1), labels=[5])
    a = finish(either.matrix("a"))
    for labels in (["x", "y"], ["z", "y", "w", "x"], [3, 1, 2], ["y", "x"]):
        client.put("a", np.eye(len(labels)), labels=labels)
        hits = finish(a.top_k([labels, []], exclude=labels[1:], by_label=True))
        assert listed(hits.labels) == [labels[:1], []]
        client.put("a", np.eye(len(labels) + 1), labels=[labels[0] * 9, *labels])
        assert finish(a.pagerank(seeds=labels[-1:], k=1, by_label=True)).labels == labels[-1:]


def test_a_call_by_label_is_one_rpc(client):
    client.put("a", np.eye(2), labels=["x", "y"])
    a, rpcs = client.matrix("a"), watch(client)
    a.top_k(["x"], exclude=[])
    a.pagerank(seeds=["x"])
    assert methods(rpcs) == ["TopK", "PageRank"]


@pytest.mark.parametrize("store_as", [None, "kept"])
def test_integers_are_read_against_the_version_that_serves(client, store_as):
    client.put("a", np.eye(2))
    a, g = client.matrix("a"), client.matrix("a")
    client.put("a", np.eye(2), labels=[1, 0])
    with refused("INVALID_FIELD", "by_label"):
        a.top_k({0: 1}, store_as=store_as)
    with refused("INVALID_FIELD", "by_label"):
        g.pagerank(seeds=[0], store_as=store_as)
    assert [info.name for info in client.list()] == ["a"]
    client.put("a", np.eye(3))
    assert len(a.top_k({2: 1}, exclude=[], store_as=store_as)) == 1


@pytest.mark.parametrize(
    ("given", "reason", "text"),
    [
        ({"queries": "x"}, "INVALID_FIELD", "queries is 'x', but labels go in a list"),
        ({"queries": [["x"], "y"]}, "INVALID_FIELD", "queries[1] is 'y'"),
        ({"queries": ["x", 1]}, "DTYPE_MISMATCH", "queries[1] is 1"),
        ({"queries": [["x"], ["y", None]]}, "DTYPE_MISMATCH", "queries[1][1] is None"),
        ({"queries": [["x"], [1]]}, "DTYPE_MISMATCH", "names 'x' and queries[1] names 1"),
        ({"queries": {"x": "1"}}, "DTYPE_MISMATCH", "queries.values()"),
        ({"queries": [7], "by_label": True}, "DTYPE_MISMATCH", "integer labels, such as 7"),
        ({"exclude": "x"}, "INVALID_FIELD", "exclude is 'x'"),
        ({"exclude": [["x"], ["y"]]}, "SHAPE_MISMATCH", "exclude"),
        ({"allow": [["x"], ["y"]]}, "DTYPE_MISMATCH", "allow[0] is ['x']"),
        ({"allow": [1, True], "by_label": True}, "DTYPE_MISMATCH", "allow[1] is True"),
        ({"seeds": [["x"], {"y": -1}]}, "INVALID_FIELD", "seeds[1] gives node 'y' a weight of -1"),
        ({"seeds": [["x"], []]}, "INVALID_FIELD", "seeds[1] has no node"),
        ({"seeds": ["gnu"], "skip_unknown": True}, "INVALID_FIELD", "without unknown labels"),
    ],
)
def test_bad_input_is_refused(client, given, reason, text):
    a = client.put("a", np.eye(2), labels=["x", "y"])
    with refused(reason, text):
        a.pagerank(**given) if "seeds" in given else a.top_k(**{"queries": ["x"]} | given)
