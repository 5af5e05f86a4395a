"""Flags and numbers as keywords, in the types that callers have them."""

import numpy as np
import pytest

import sparsewire
from support import BF16, refused

X = np.ones(2)


@pytest.mark.parametrize("kind", [np.float32, np.float16, np.longdouble, BF16.type, np.array])
def test_a_numpy_scalar_stands_for_its_number(either_client, address, kind):
    client, finish = either_client(address, timeout=kind(8), transfer_timeout=kind(8))
    y = client.multiply(np.eye(2), X, alpha=kind(2), deterministic=np.True_, timeout=kind(8))
    assert finish(y).tolist() == [2, 2]
    hits = client.top_k(np.diag([1, 3]), X, k=np.array(2), min_score=kind(2))
    assert finish(hits).ids[0].tolist() == [1]


@pytest.mark.parametrize(
    ("attempt", "text"),
    [
        (lambda c, a: a.multiply(X, timeout="3"), "timeout is '3', but must be a real number"),
        (lambda c, a: a.multiply(X, alpha=X), "alpha is array([1., 1.]), but must be a number"),
        (lambda c, a: a.multiply(X, alpha=10**400), "but must be a number"),
        (lambda c, a: a.multiply(X, activation=X), "is not one of relu"),
        (lambda c, a: sparsewire.Step(a, alpha="2"), "alpha is '2', but must be a number"),
        (lambda c, a: c.chain(sparsewire.Step(a), X), "steps must be a list"),
        (lambda c, a: a.solve(X, accept_unconverged="no"), "but must be True or False"),
        (lambda c, a: a.top_k(X, k=True), "k is True, but must be a whole number"),
        (lambda c, a: c.delete("a", if_generation=1.0), "if_generation is 1.0, but must be a"),
        (lambda c, a: c.compress(a, top_n=0.5), "top_n is 0.5, but must be a whole number"),
        (lambda c, a: c.describe("a", picture_size=2**40), "picture_size is 1099511627776"),
        (lambda c, a: a.get(["csr"]), "format ['csr'] is not one of"),
        (lambda c, a: a.get("bsr", block_shape=2), "block_shape is 2, but must be a tuple"),
    ],
)
def test_a_keyword_of_the_wrong_type_is_named(client, attempt, text):
    with refused("INVALID_FIELD", text):
        attempt(client, client.put("a", np.eye(2)))


@pytest.mark.parametrize(
    "given", [{"timeout": None}, {"failover": "no"}, {"cleartext_token": "false"}], ids=str
)
def test_so_is_one_of_connect(either_client, address, given):
    with refused("INVALID_FIELD", f"{next(iter(given))} is "):
        either_client(address, **given)


@pytest.mark.parametrize("prefix", [3, "\ud800"], ids=ascii)
def test_a_prefix_is_text_that_could_start_a_name(client, prefix):
    with refused("INVALID_NAME", "must be the start of a name"):
        client.list(prefix)
