"""Calls by label that do not fit in a message, against a server whose limit is 64 KiB."""

from functools import partial

import numpy as np
import pytest
from scipy import sparse

from support import methods, refused, watch


def long_names(count, stem="n"):
    return [f"{stem}{i:099}" for i in range(count)]


def listed(labels):
    return [row.tolist() for row in labels]


def falling(columns):
    """One row, whose best columns are the first."""
    return np.arange(columns, 0, -1.0)[np.newaxis]


def test_labels_that_a_reply_has_no_room_for_are_fetched(
    small_address, small_client, either_client
):
    either, finish = either_client(small_address)
    names = long_names(1000)
    a = finish(either.put("a", falling(1000), column_labels=names))
    t = finish(either.put("t", falling(1000).T, row_labels=names))
    raw = finish(a.get(raw=True))
    for hits in (a.top_k, t.T.top_k, partial(either.top_k, raw)):
        assert listed(finish(hits([{0: 1}, {}], k=900)).labels) == [names[:900], []]
    g = finish(either.put("g", sparse.eye_array(1000), labels=names))
    assert finish(g.pagerank()).labels.tolist() == names
    best = finish(g.pagerank(seeds=[[names[7]], [names[9]]], k=900))
    assert best.labels.tolist() == np.array(names)[best.ids].tolist()


@pytest.mark.parametrize("answering", ["old", "new"])
def test_fetched_labels_are_of_the_version_that_answered(small_client, answering):
    """The call is made again if the old version is gone."""
    versions = {}

    def put(stem):
        labels = long_names(1000, stem)
        versions[stem] = small_client.put("a", falling(1000), column_labels=labels).version

    def move_the_name(rpc):
        if rpc.method == "Get" and "new" not in versions:
            if answering == "new":
                small_client.delete("a")
            put("new")

    put("old")
    a = small_client.matrix("a")
    watch(small_client, move_the_name)
    hits = a.top_k({0: 1}, k=900)
    assert hits.version == versions[answering]
    assert listed(hits.labels) == [long_names(900, answering)]


@pytest.mark.parametrize("names", [long_names(2000), list(range(9000, 0, -1))], ids=["str", "int"])
def test_a_piece_carries_only_the_labels_that_it_uses(small_client, names):
    a = small_client.put("a", sparse.eye_array(len(names)), labels=names)
    queries = [names[i : i + 2] for i in range(0, len(names), 2)]
    backwards = sparse.eye_array(len(names))
    stored = small_client.put("q", backwards, row_labels=names, column_labels=names[::-1])
    rpcs = watch(small_client)
    hits = a.top_k(queries, k=1, exclude=[query[:1] for query in queries], by_label=True)
    assert listed(hits.labels) == [query[1:] for query in queries]
    assert set(methods(rpcs)) == {"TopK"} and 1 < len(rpcs) <= 8
    assert listed(a.top_k(stored, k=10).labels) == [[name] for name in names[::-1]]
    assert "Put" not in methods(rpcs)


def test_a_split_call_fetches_the_labels_once(small_client):
    names = long_names(100)
    a = small_client.put("a", falling(100), row_labels=["q"], column_labels=names)
    rpcs = watch(small_client)
    assert listed(a.top_k([[]] * 100 + [["q"]] * 100, k=100).labels) == [[]] * 100 + [names] * 100
    assert a.top_k([["q"]] * 200, k=100, omit_labels=True).labels is None
    assert methods(rpcs).count("Get") == 1


def test_what_cannot_be_cut_goes_by_temporary_names(small_client):
    names = long_names(2000)
    a = small_client.put("a", sparse.diags_array(falling(2000)[0]), labels=names)
    queries, filters = [names, names[5:7]], {"exclude": names[::2], "allow": names[2:]}
    for hits in (
        a.top_k(queries, k=2, **filters),
        small_client.top_k(a.get(raw=True), queries, k=2, **filters),
    ):
        assert listed(hits.labels) == [[names[3], names[5]], [names[5]]]
    assert a.top_k(queries, k=2, store_as="hits", **filters).scores.nnz == 3
    assert a.pagerank(seeds=[*names, names[9]], k=1).labels.tolist() == [names[9]]


def test_split_seeds_are_ranked_and_labelled_on_one_version(small_client):
    names = long_names(1000)
    first = small_client.put("a", sparse.eye_array(1000), labels=names)
    a = small_client.matrix("a")

    def move_the_name(rpc):
        if rpc.method == "PageRank":
            small_client.put("a", sparse.eye_array(1000), labels=names[::-1])

    rpcs = watch(small_client, move_the_name)
    ranked = a.pagerank(seeds=[[name] for name in names], k=1)
    assert ranked.labels.ravel().tolist() == names and ranked.version == first.version
    assert 1 < methods(rpcs).count("PageRank") <= 4 and methods(rpcs).count("Get") == 1


def test_a_name_is_followed_to_a_graph_whose_scores_fit_no_reply(small_client):
    small_client.put("a", np.eye(1), labels=["7"])
    a, names = small_client.matrix("a"), list(map(str, range(10_000)))
    small_client.put("a", sparse.eye_array(len(names)), labels=names)
    ranked = a.pagerank(seeds=["7"])
    assert ranked.labels.tolist() == names and ranked.scores.argmax() == 7
    assert a.pagerank(seeds=["7"], k=9000).labels[0] == "7"
    assert a.pagerank(omit_labels=True).labels is None


def test_split_queries_refuse_exclusions_that_are_labelled_for_others(small_client):
    a = small_client.put("a", np.ones((40, 40)))
    users, rows = np.arange(400), sparse.eye_array(400, 40)
    queries = small_client.put("queries", rows, row_labels=users)
    assert len(a.top_k(queries, k=30, exclude=queries).ids) == 400
    with refused("SHAPE_MISMATCH", "other labels than those of queries"):
        a.top_k(queries, k=30, exclude=small_client.put("seen", rows, row_labels=users[::-1]))


def test_an_error_says_what_its_piece_held(small_client):
    names = long_names(1000)
    a = small_client.put("a", sparse.eye_array(1000), labels=names)
    lists = [[name] for name in names[:-1]] + [["zebra"]]
    with refused("INVALID_FIELD", "the piece with sets of seeds 750 to 999") as failure:
        a.pagerank(seeds=lists, k=1, skip_unknown=True)
    assert "set 249" in failure.value.message and failure.value.request_id
    with refused("UNKNOWN_LABEL", "the piece with queries 750 to 999"):
        a.top_k(lists, k=1)
    with refused("UNKNOWN_LABEL") as failure:
        a.top_k([[*names, "zebra"]], k=1)
    assert "piece" not in failure.value.message


@pytest.mark.parametrize("nodes", [10, 1000, 10_000])
def test_a_graph_that_travels_with_the_call_is_ranked_by_label(small_client, nodes):
    names = long_names(nodes)
    ring = sparse.eye_array(nodes, k=1) + sparse.eye_array(nodes, k=1 - nodes)
    graph = small_client.put("a", ring, labels=names).get(raw=True)
    assert small_client.pagerank(graph).labels.tolist() == names
    for op, after in (("none", 6), ("transpose", 4)):
        best = small_client.pagerank(graph, op=op, damping=0.5, seeds=[names[5]], k=2)
        assert best.labels.tolist() == [names[5], names[after]]
