"""What looks enough like an array for NumPy to misread it."""

import array
from collections import deque

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

from sparsewire import Array, Batch
from support import refused


class Indexed:
    """As much of a pandas Series or DataFrame as the client sees."""

    def __init__(self, values):
        self.values, self.index = np.array(values), ["c", "b", "a"]
        self.ndim = self.values.ndim

    def __array__(self, dtype=None, copy=None):
        return self.values


CALLS = {
    "queries": lambda a, given: a.top_k(given),
    "seeds": lambda a, given: a.pagerank(seeds=given),
    "exclude": lambda a, given: a.top_k(np.ones(3), exclude=given),
    "allow": lambda a, given: a.top_k(np.ones(3), allow=given),
}
MASK = [True, False, False]


@pytest.mark.parametrize("field", CALLS)
@pytest.mark.parametrize("labels", [["a", "b", "c"], [7, 8, 9]])
@pytest.mark.parametrize("given", [Indexed(MASK), Indexed([MASK]), [MASK, Indexed(MASK)]])
def test_an_index_is_refused_on_an_axis_with_labels(client, field, labels, given):
    a = client.put("a", np.ones((3, 3)), labels=labels)
    with refused("INVALID_FIELD", "Indexed with an index") as failure:
        CALLS[field](a, given)
    message = failure.value.message
    assert message.startswith(field) and ".to_dict()" in message and ".to_numpy()" in message


@pytest.mark.parametrize("field", CALLS)
def test_an_index_is_passed_over_on_an_axis_without_labels(client, field):
    CALLS[field](client.put("a", np.ones((3, 3))), Indexed(MASK))


@pytest.mark.parametrize("given", [nx.DiGraph([(0, 1)]), {0: 1, 1: 2}, {0, 1}, iter([0, 1])])
def test_what_is_no_array_is_refused_by_its_type(client, given):
    for attempt in (
        lambda: client.put("z", given),
        lambda: client.put("z", Batch([given, given])),
        lambda: client.multiply(np.eye(2), given),
        lambda: client.pagerank(given),
    ):
        with refused("DTYPE_MISMATCH", f"is of type {type(given).__name__}, but must be an array"):
            attempt()
    assert client.list() == []


@pytest.mark.parametrize("given", [(1, 2), array.array("d", [1, 2]), Indexed([1, 2])])
def test_a_tuple_a_buffer_and_what_exports_an_array_are_taken(client, given):
    assert client.multiply(np.eye(2), given).tolist() == [1, 2]


@pytest.mark.parametrize("ids", [range(2), deque([0, 1])])
def test_ids_may_be_any_sequence(client, ids):
    assert client.top_k(np.eye(3), np.ones(3), exclude=ids).ids[0].tolist() == [2]


def test_a_name_is_refused_with_the_way_to_give_it(client):
    with refused("DTYPE_MISMATCH", "use client.matrix('fc1')"):
        client.multiply("fc1", [1])
    with refused("DTYPE_MISMATCH", "bias_per_row is the str 'b1'"):
        client.multiply([[1]], [1], bias_per_row="b1")
    client.put("fc1", [[2]]), client.put("b1", [3])
    assert client.multiply(client.matrix("fc1"), [1], bias_per_row=client.matrix("b1")) == [5]


MASKED = np.ma.array([1.0, 2.0], mask=[False, True])


@pytest.mark.parametrize(
    "given",
    [
        [MASKED, MASKED],
        (np.ones(2), MASKED),
        [[1, 2], [3, np.ma.masked]],
        Batch([[MASKED]]),
        Array("dense", (2,), MASKED),
    ],
)
def test_a_mask_is_not_dropped_at_any_depth(client, given):
    with refused("INVALID_FIELD") as failure:
        client.put("a", given)
    assert "masked" in failure.value.message.lower()


@pytest.mark.parametrize(
    ("given", "reason", "text"),
    [
        (Array("dense", (1.0,), [1.0]), "INVALID_FIELD", "matrix.shape is (1.0,), but must be"),
        (Array("dense", (1,), [1.0], batch="1"), "INVALID_FIELD", "batch is '1', but must be"),
        (Array("csr", (1, 1), [], offsets=["a"]), "DTYPE_MISMATCH", "matrix.offsets has dtype"),
        (Batch(3), "INVALID_SHAPE", "an item of matrix has 0 axes"),
        (sparse.coo_array([1, 2]), "INVALID_SHAPE", "give a vector as .toarray()"),
    ],
)
def test_a_matrix_that_is_built_wrongly_is_refused_by_its_field(client, given, reason, text):
    with refused(reason, text):
        client.put("a", given)


def test_a_stored_vector_is_no_linear_operator(client):
    a, v = client.put("a", sparse.eye_array(2)), client.put("v", [1, 2])
    with refused("INVALID_FIELD", "x is a .T or .H of 'v'"):
        a @ v.T
    with refused("INVALID_FIELD", "sparse"):
        v @ a
