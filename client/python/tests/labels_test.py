"""Storing labels, and reading them back."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from sparsewire import Array, Batch
from support import assert_same, methods, refused, sparse_matrix, watch

TEXTS = ["", "naïve", "a\0", "日本🙂"]
INTEGERS = [2**63 - 1, -(2**63), 0, 2**53 + 1]


class Index:
    """As pandas' is: no Sequence, but NumPy can make a vector of it."""

    def __init__(self, labels):
        self._labels = np.array(labels, object)

    def __array__(self, dtype=None, copy=None):
        return self._labels


def lists(labels):
    return tuple(None if axis is None else axis.tolist() for axis in labels)


@pytest.mark.parametrize(("labels", "kind"), [(TEXTS, "text"), (INTEGERS, "integer")])
def test_labels_come_back_as_they_went(either_client, address, client, labels, kind):
    either, finish = either_client(address)
    a = finish(either.put("a", np.ones((4, 2)), row_labels=labels))
    assert lists(finish(a.labels())) == (labels, None)
    assert lists(finish(a.T.labels())) == (None, labels)
    assert finish(a.labels()).rows.dtype == (object if kind == "text" else np.int64)
    version = client.describe("a").version
    assert (version.row_labels, version.column_labels) == (kind, None)


def test_every_form_of_the_same_labels_is_one_version(client):
    texts, integers = ["b", "é", "a"], [9, 6, 3]
    more_texts = [np.array(texts, "T"), list(np.array(texts))]
    more_integers = [range(9, 0, -3), np.array(integers, ">u8"), np.arange(10)[:0:-3]]
    for labels, more in ((texts, more_texts), (integers, [*more_integers, [np.uint8(9), 6, 3]])):
        forms = [labels, tuple(labels), np.array(labels), np.array(labels, object), Index(labels)]
        versions = {client.put("a", np.eye(3), labels=each).version for each in forms + more}
        both = client.put("a", np.eye(3), row_labels=labels, column_labels=labels)
        assert versions == {both.version} != {client.put("a", np.eye(3)).version}


def test_a_vector_a_batch_and_an_empty_matrix_take_labels(client):
    assert lists(client.put("a", np.ones(2), labels=["x", "y"]).labels()) == (["x", "y"], None)
    batch = client.put("a", Batch([sparse.eye_array(2)] * 3), labels=[5, 6])
    assert lists(batch.labels()) == ([5, 6], [5, 6]) and len(batch.get()) == 3
    empty = client.put("a", sparse.csr_array((0, 1)), row_labels=[], column_labels=[""])
    assert lists(empty.labels()) == ([], [""])


def test_labels_travel_in_bulk_and_come_back_without_the_values(small_client):
    names = [f"node-{i}" for i in range(50_000)]
    rpcs = watch(small_client)
    a = small_client.put("a", sparse.eye_array(len(names)), labels=names)
    assert lists(a.labels()) == (names, names)
    assert methods(rpcs) == ["Put", "Get"] and len(rpcs[0].request) < 200


def test_the_labels_are_those_of_the_version_that_the_name_has(client):
    pinned = client.put("a", np.eye(2), labels=["x", "y"])
    following = client.matrix("a")
    client.put("a", np.eye(1), labels=[7])
    assert lists(following.labels()) == ([7], [7]) and pinned.labels().rows.tolist() == ["x", "y"]


@pytest.mark.parametrize("columns", [8, 4000])
def test_get_convert_and_compress_keep_labels(small_client, rng, columns):
    client, local = small_client, sparse_matrix(rng, (4, columns), np.float32)
    expected = TEXTS, list(range(10, 10 + columns))
    a = client.put("a", local, row_labels=expected[0], column_labels=expected[1])
    for format in ("csr", "csc", "coo", "dense"):
        assert_same(a.get(format), local)
    raw = a.get(raw=True)
    assert client.put("again", raw).version == a.version
    assert lists(client.put("again", raw, row_labels=range(4)).labels())[0] == [0, 1, 2, 3]
    for source in (a, raw, replace(raw, row_labels=TEXTS)):
        assert_same(client.convert(source, "dense"), local)
        compressed = client.compress(source, "1:2", prune="magnitude")
        for array in (client.convert(source, "coo", raw=True), compressed):
            assert lists([array.row_labels.unpack(), array.column_labels.unpack()]) == expected
        assert lists(client.convert(source, "dense", store_as="b").labels()) == expected
        assert lists(client.compress(source, top_n=1, store_as="b")[0].labels()) == expected


def test_other_calls_go_by_position(client):
    a = client.put("a", sparse.diags_array([2.0, 4.0]), labels=["x", "y"])
    x = client.put("x", [2.0, 8.0], labels=["y", "x"])
    assert (a @ x).tolist() == [4, 32] and np.allclose(a.solve(x).x, [1, 2])
    assert client.multiply(a.get(raw=True), x).tolist() == [4, 32]
    assert client.conv2d(np.ones((1, 1, 1, 2)), a).ravel().tolist() == [2, 4]


@pytest.mark.parametrize(
    ("labels", "reason", "text"),
    [
        (["a", 1], "DTYPE_MISMATCH", "row_labels[1] is 1, but the first is 'a'"),
        (np.array([1, "a"], object), "DTYPE_MISMATCH", "row_labels[1] is 'a'"),
        ([0, True], "DTYPE_MISMATCH", "row_labels[1] is True"),
        (np.array([False, True]), "DTYPE_MISMATCH", "row_labels[0] is False"),
        ([1, 2.0], "DTYPE_MISMATCH", "row_labels[1] is 2.0"),
        (["a", None], "DTYPE_MISMATCH", "row_labels[1] is None"),
        (np.ma.array([1, 2], mask=[0, 1]), "DTYPE_MISMATCH", "row_labels[1] is None"),
        (np.array([b"a", b"b"]), "DTYPE_MISMATCH", "row_labels[0] is b'a'"),
        (np.array([1, 2], "M8[ns]"), "DTYPE_MISMATCH", "row_labels[0]"),
        (np.array([1, 2], "m8[ns]"), "DTYPE_MISMATCH", "row_labels[0]"),
        ([0, 2**63], "DTYPE_MISMATCH", f"row_labels[1] is {2**63}"),
        (np.array([0, 2**63], np.uint64), "DTYPE_MISMATCH", f"row_labels[1] is {2**63}"),
        (["a", "\ud800"], "INVALID_FIELD", "row_labels[1] is '\\ud800'"),
        ("ab", "INVALID_FIELD", "row_labels is 'ab'"),
        (b"ab", "INVALID_FIELD", "row_labels is b'ab'"),
        ({"a", "b"}, "INVALID_FIELD", "row_labels is a set"),
        ({"a": 0, "b": 1}, "INVALID_FIELD", "row_labels is a dict"),
        (iter("ab"), "INVALID_SHAPE", "must be a list or a vector"),
        (np.eye(2, dtype=int), "INVALID_SHAPE", "must be a list or a vector"),
        (
            ["a"],
            "SHAPE_MISMATCH",
            "row_labels has 1 labels, but a shape of (2, 3) needs 2",
        ),
        (["a", "a"], "INVALID_FIELD", '"a"'),
    ],
)
def test_bad_labels_are_refused(client, labels, reason, text):
    with refused(reason, text):
        client.put("a", np.ones((2, 3)), row_labels=labels)


def test_labels_must_suit_the_shape(client):
    with refused("SHAPE_MISMATCH", "labels is for a square matrix or a vector"):
        client.put("a", np.ones((2, 3)), labels=[1, 2])
    with refused("SHAPE_MISMATCH", "a vector has only row_labels"):
        client.put("a", np.ones(2), column_labels=[1])
    with refused("INVALID_FIELD", "labels excludes"):
        client.put("a", np.eye(2), labels=[1, 2], row_labels=[1, 2])
    with refused("SHAPE_MISMATCH", "column_labels has 1 labels"):
        client.convert(Array("dense", (1, 2), np.ones(2), column_labels=["x"]))
