import asyncio
import copy
import multiprocessing
import pickle
import socket
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest

import sparsewire
from conftest import serving, start_server
from support import assert_same, refused, watch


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


def test_a_call_that_races_with_close_says_that_the_client_is_closed(address):
    client = sparsewire.connect(address)
    watch(client, lambda rpc: client.close())
    with refused("", "the client is closed") as failure:
        client.list()
    assert failure.value.code == grpc.StatusCode.CANCELLED


def test_close_fails_the_calls_of_other_tasks_and_does_not_cancel_the_tasks():
    async def main(address):
        client = sparsewire.aio.connect(address)
        sent = watch(client)
        calls = [asyncio.create_task(each) for each in (client.list(), client.delete("a"))]
        while len(sent) < 2:
            await asyncio.sleep(0)
        await client.close()
        return await asyncio.gather(*calls, return_exceptions=True)

    with socket.create_server(("127.0.0.1", 0)) as silent:
        failures = asyncio.run(main(f"127.0.0.1:{silent.getsockname()[1]}"))
    assert list(map(str, failures)) == [
        "CANCELLED: the client is closed",
        "UNAVAILABLE: the client is closed; the write may have happened",
    ]


def test_a_second_event_loop_is_refused(address):
    client = sparsewire.aio.connect(address)
    with asyncio.Runner() as first:
        first.run(client.info())
        with refused("", "first used in another event loop"):
            asyncio.run(client.info())
        first.run(client.close())


@pytest.mark.parametrize("ending", [KeyboardInterrupt, SystemExit])
def test_temporary_names_are_deleted_as_the_program_ends(small_client, ending):
    def end(rpc):
        if rpc.method == "Multiply":
            raise ending

    watch(small_client, end)
    with pytest.raises(ending):
        small_client.multiply(np.ones((1, 9000)), np.ones(9000))
    assert small_client.list() == []


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_the_child_of_a_fork_has_connections_of_its_own(client):
    a, parents = client.put("a", 2 * np.eye(2)), client._channel._balancer

    def work():
        assert client._channel._balancer is not parents
        assert (a @ [1, 2]).tolist() == [2, 4]
        client.close()

    child = multiprocessing.get_context("fork").Process(target=work, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0 and (a @ [3, 4]).tolist() == [6, 8]


@pytest.mark.parametrize("duplicate", [pickle.dumps, copy.deepcopy])
def test_pickling_is_refused_with_what_to_send_instead(client, duplicate):
    for each in (client, client.put("a", np.eye(2))):
        with pytest.raises(TypeError, match=r"send matrix\.reference"):
            duplicate(each)


def test_calls_follow_a_limit_that_a_restart_has_lowered(either_client, tmp_path):
    address, x = f"unix:{tmp_path}/socket", np.arange(40_000.0).reshape(2, -1)
    before, _ = start_server(tmp_path / "store", listen=address)
    with before:
        try:
            (reader, finish), (writer, _) = either_client(address), either_client(address)
            a = finish(reader.put("a", 2 * np.eye(2)))
        finally:
            before.kill()
    with serving(tmp_path / "store", "--max-message-bytes", "64KiB", listen=address):
        assert_same(finish(a @ x), 2 * x)
        assert_same(finish(finish(writer.put("x", x)).get()), x)
        finish(reader.close()), finish(writer.close())
