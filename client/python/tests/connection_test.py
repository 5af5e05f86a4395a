import socket
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest

import sparsewire
from support import assert_same, refused


def test_connect_names_an_address_where_nothing_answers(tmp_path):
    with refused("", "absent.sock") as failure:
        sparsewire.connect(f"unix:{tmp_path}/absent.sock")
    assert failure.value.code == grpc.StatusCode.UNAVAILABLE


def test_a_silent_server_runs_into_the_timeout():
    with socket.create_server(("127.0.0.1", 0)) as silent, refused("") as failure:
        sparsewire.connect(f"127.0.0.1:{silent.getsockname()[1]}", timeout=0.05)
    assert failure.value.code == grpc.StatusCode.DEADLINE_EXCEEDED


def test_an_address_needs_a_port():
    with refused("INVALID_FIELD", "HOST:PORT"):
        sparsewire.connect("localhost")


def test_loopback_is_reached_without_the_proxy(address, monkeypatch):
    with socket.socket() as proxy:
        proxy.bind(("127.0.0.1", 0))
        monkeypatch.setenv("grpc_proxy", f"http://127.0.0.1:{proxy.getsockname()[1]}")
        monkeypatch.setenv("no_grpc_proxy", "none.invalid")
        with sparsewire.connect(address) as client:
            assert client.info().backend in ("cpu", "cuda")


@pytest.mark.parametrize(
    "use",
    [
        lambda client, a, **timeout: client.put("a", np.eye(2), **timeout),
        lambda client, a, **timeout: client.matrix("a", **timeout),
        lambda client, a, **timeout: client.multiply(np.eye(2), np.ones(2), **timeout),
        lambda client, a, **timeout: client.convert(np.eye(2), "csr", **timeout),
        lambda client, a, **timeout: client.describe("a", **timeout),
        lambda client, a, **timeout: client.list(**timeout),
        lambda client, a, **timeout: client.promote(a, **timeout),
        lambda client, a, **timeout: client.delete("a", **timeout),
        lambda client, a, **timeout: client.info(**timeout),
        lambda client, a, **timeout: client.matrix("a").pin(**timeout),
        lambda client, a, **timeout: a.multiply(np.ones(2), **timeout),
        lambda client, a, **timeout: a.get(**timeout),
    ],
)
def test_every_call_takes_a_timeout(client, use):
    a = client.put("a", np.eye(2))
    with refused("") as failure:
        use(client, a, timeout=0)
    assert failure.value.code == grpc.StatusCode.DEADLINE_EXCEEDED
    use(client, a, timeout=float("inf"))


def test_a_closed_client_says_so(address):
    with sparsewire.connect(address) as client:
        pass
    with refused("", "closed"):
        client.list()


def test_a_reply_may_pass_grpcs_usual_limit(client):
    assert_same(client.put("a", np.ones((1000, 1))) @ np.ones((1, 600)), np.ones((1000, 600)))


def test_threads_may_share_a_matrix(client):
    a = client.put("a", 2 * np.eye(3))
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda k: a @ np.full(3, k), range(64)))
    assert_same(np.array(results), np.outer(2.0 * np.arange(64), np.ones(3)))
