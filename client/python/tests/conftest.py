import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

import sparsewire
from support import ROOT

BIN = Path(os.environ.get("SPARSEWIRE_BIN_DIR", ROOT / "build/bin")).resolve()


@contextmanager
def serving(store, *flags):
    backend = os.environ.get("SPARSEWIRE_TEST_BACKEND", "auto")
    command = [BIN / "sparsewire-server", "--listen", "127.0.0.1:0", "--http", "127.0.0.1:0"]
    command += ["--store", store, "--backend", backend, "--log-level", "warning", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            ready = server.stdout.readline().split()
            assert ready[:1] == ["ready"], "the server did not start"
            yield next(word.removeprefix("grpc=") for word in ready if word.startswith("grpc="))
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


@pytest.fixture
def cli(address):
    def run(*arguments):
        command = [BIN / "sparsewire", "--server", address, *arguments]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)

    return run


@pytest.fixture
def rng():
    return np.random.default_rng(2024)
