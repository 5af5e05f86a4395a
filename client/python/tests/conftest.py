import asyncio
import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

import sparsewire
from support import ROOT

BIN = Path(os.environ.get("SPARSEWIRE_BIN_DIR", ROOT / "build/bin")).resolve()


def start_server(store, *flags, listen="127.0.0.1:0"):
    """Returns the process, once it is ready, and its address."""
    backend = os.environ.get("SPARSEWIRE_TEST_BACKEND", "auto")
    command = [BIN / "sparsewire-server", "--listen", listen, "--http", "127.0.0.1:0"]
    command += ["--store", store, "--backend", backend, "--log-level", "warning", *flags]
    server = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
    ready = server.stdout.readline().split()
    assert ready[:1] == ["ready"], "the server did not start"
    return server, next(word.removeprefix("grpc=") for word in ready if word.startswith("grpc="))


@contextmanager
def serving(store, *flags, **where):
    server, address = start_server(store, *flags, **where)
    with server:
        try:
            yield address
        finally:
            server.terminate()
    assert server.returncode == 0


@contextmanager
def tidy_client(address):
    with sparsewire.connect(address) as client:
        yield client
        names = [info.name for info in client.list()]
        for name in names:
            client.delete(name)
        assert not [name for name in names if name.startswith("tmp-")]


@pytest.fixture(scope="session")
def address(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("store")) as address:
        yield address


@pytest.fixture(scope="session")
def small_address(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("store"), "--max-message-bytes", "64KiB") as address:
        yield address


@pytest.fixture
def client(address):
    with tidy_client(address) as client:
        yield client


@pytest.fixture
def small_client(small_address):
    """Of a server whose messages hold at most 64 KiB."""
    with tidy_client(small_address) as client:
        yield client


@pytest.fixture(params=["blocking", "asyncio"])
def either_client(request):
    """Connects a client of either kind, and gives it with a function that finishes its calls."""
    clients = []

    async def awaited(result):
        return await result

    with asyncio.Runner() as runner:
        api, finish = sparsewire.aio, lambda result: runner.run(awaited(result))
        if request.param == "blocking":
            api, finish = sparsewire, lambda result: result

        def connect(address, **options):
            clients.append(finish(api.connect(address, **options)))
            return clients[-1], finish

        yield connect
        for client in clients:
            finish(client.close())


@pytest.fixture
def cli(address):
    def run(*arguments):
        command = [BIN / "sparsewire", "--server", address, *arguments]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)

    return run


@pytest.fixture
def rng():
    return np.random.default_rng(2024)
