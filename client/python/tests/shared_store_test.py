"""Both clients over real servers that share a store, as they come and go."""

import signal
import socketserver
import time
from threading import Thread

import numpy as np
import pytest
from scipy import sparse

import sparsewire
from conftest import start_server
from support import assert_same, refused, whole_numbers

A, X = np.array([[1.0, 2], [0, 3]]), np.array([1.0, 10])


class Servers:
    """By default each is on a unix socket, so that it has the same address when it starts again."""

    def __init__(self, directory):
        self._directory, self.processes = directory, {}

    def start(self, listen=None, *flags):
        listen = listen or f"unix:{self._directory}/{len(self.processes)}"
        process, address = start_server(self._directory / "store", *flags, listen=listen)
        self.processes[address] = process
        return address

    def stop(self, address, how=signal.SIGKILL):
        with self.processes[address] as process:
            process.send_signal(how)


@pytest.fixture
def servers(tmp_path_factory):
    servers = Servers(tmp_path_factory.mktemp("s"))
    yield servers
    for address in servers.processes:
        servers.stop(address)


def await_use_of(address, finish, a):
    """A server has a plan for a matrix only once it has stored it or multiplied by it."""
    give_up = time.monotonic() + 60
    with sparsewire.connect(address) as direct:
        while not direct.describe("a").plans:
            assert time.monotonic() < give_up
            assert_same(finish(a.multiply(X)), A @ X)


def test_no_call_fails_while_each_server_is_killed_or_drained_in_turn(servers, either_client):
    addresses = [servers.start(), servers.start()]
    client, finish = either_client(addresses)
    a = finish(client.put("a", A))
    for how in (signal.SIGKILL, signal.SIGTERM):
        for address in addresses:
            servers.stop(address, how)
            for _ in range(3):
                assert_same(finish(a.get()), A)
                assert finish(client.put("a", A)).version == a.version
            servers.start(address)
            assert_same(finish(a.multiply(X)), A @ X)


def test_a_frozen_server_is_given_up_and_its_call_goes_to_another(servers):
    addresses = [servers.start(), servers.start()]
    with sparsewire.connect(addresses) as client:
        a = client.put("a", A)
        for address in addresses:
            await_use_of(address, lambda result: result, a)
        servers.processes[addresses[0]].send_signal(signal.SIGSTOP)
        for _ in range(20):
            assert_same(a @ X, A @ X)


def test_split_calls_and_temporary_names_work_across_servers(servers, either_client, rng):
    addresses = [servers.start(None, "--max-message-bytes", "64KiB") for _ in range(3)]
    client, finish = either_client(", ".join(addresses))
    # The first x is cut into columns. One column of the second is too large, as is its matrix.
    for shape in ((1000, 40), (10_000,)):
        x = whole_numbers(rng, shape)
        assert_same(finish(client.multiply(sparse.eye(len(x)), x)), x)


def test_a_write_to_a_dead_server_is_known_to_have_done_nothing(servers, either_client):
    address = servers.start()
    client, finish = either_client(address)
    servers.stop(address)
    for call in (client.info, lambda: client.delete("a")):
        with refused("", address) as raised:
            finish(call())
        assert "may have happened" not in raised.value.message


class Dns(socketserver.BaseRequestHandler):
    """Gives every name the addresses from 127.0.0.1 to 127.0.0.`server.count`."""

    def handle(self):
        query, socket = self.request
        # The question is a name that ends in a zero, then two bytes of type, and two of class.
        end = query.index(0, 12) + 5
        count = self.server.count if query[end - 3] == 1 else 0
        reply = query[:2] + bytes([0x81, 0x80, 0, 1, 0, count, 0, 0, 0, 0]) + query[12:end]
        for host in range(1, count + 1):
            reply += bytes([0xC0, 12, 0, 1, 0, 1, 0, 0, 0, 0, 0, 4, 127, 0, 0, host])
        socket.sendto(reply, self.client_address)


@pytest.fixture
def dns(monkeypatch):
    monkeypatch.setenv("no_grpc_proxy", "test.")
    with socketserver.UDPServer(("127.0.0.1", 0), Dns) as server:
        server.count = 1
        Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_a_new_address_of_a_dns_name_is_found_and_an_old_one_outlived(servers, dns, either_client):
    old = servers.start("127.0.0.1:0", "--max-connection-age", "1s")
    port = old.rpartition(":")[2]
    client, finish = either_client(f"dns://127.0.0.1:{dns.server_address[1]}/replicas.test.:{port}")
    a = finish(client.put("a", A))
    added, dns.count = servers.start(f"127.0.0.2:{port}"), 2
    await_use_of(added, finish, a)
    servers.stop(old)
    for _ in range(10):
        assert_same(finish(a.multiply(X)), A @ X)
