"""Runs programs on loopback, and without the user's environment, which may name a real cluster."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
DEPLOY = ROOT / "deploy"
BIN = Path(os.environ.get("SPARSEWIRE_BIN_DIR", ROOT / "build/bin")).resolve()
SERVER = BIN / "sparsewire-server"
PATIENCE_SECONDS = 120

_home = tempfile.TemporaryDirectory()
_ports_given = set()


def find(program):
    """A missing program of others skips the test, except in CI."""
    if path := shutil.which(program):
        return Path(path).absolute()
    needed = Path(program).parent == BIN or os.environ.get("CI") == "true"
    return (pytest.fail if needed else pytest.skip)(f"{program} is missing")


def _options(command, environment):
    return {
        "args": [find(command[0]), *command[1:]],
        "env": {"PATH": os.environ["PATH"], "HOME": _home.name} | (environment or {}),
        "cwd": _home.name,
        "text": True,
    }


def attempt(*command, environment=None, stdin=""):
    options = _options(command, environment)
    return subprocess.run(**options, input=stdin, capture_output=True, timeout=PATIENCE_SECONDS)


def run(*command, **options):
    result = attempt(*command, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@contextmanager
def running(*command, environment=None):
    """What it prints goes into the report of a test that fails."""
    with subprocess.Popen(**_options(command, environment)) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_until(condition, *processes):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        for process in processes:
            assert process.poll() is None, f"{process.args} has exited"
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        if port in _ports_given:
            return free_address()
    _ports_given.add(port)
    return f"127.0.0.1:{port}"


def get(address, path):
    """The status and the body, or 0 and nothing if nobody answers."""
    connection = HTTPConnection(address, timeout=PATIENCE_SECONDS)
    with suppress(ConnectionError):
        connection.request("GET", path, headers={"Connection": "close"})
        with connection.getresponse() as response:
            return response.status, response.read().decode()
    return 0, ""


def answers(address, path):
    return get(address, path)[0] == 200


def cli(address, *arguments, how=run, **options):
    return how(BIN / "sparsewire", "--server", address, *arguments, **options)


def put(address, name, directory, *options, **keywords):
    (directory / "graph.csv").write_text("source,target,weight\n0,1,0.5\n1,2,2\n2,0,3\n")
    cli(address, "put", name, directory / "graph.csv", *options, **keywords)


def self_signed(directory, name):
    """The paths of a certificate for 127.0.0.1, and of its key."""
    certificate, key = directory / f"{name}.crt", directory / f"{name}.key"
    command = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256"
    names = ["-subj", f"/CN={name}", "-addext", "subjectAltName=IP:127.0.0.1"]
    run(*command.split(), *names, "-out", certificate, "-keyout", key)
    return certificate, key


def assert_flags_are_accepted(arguments, environment, directory):
    """For flags that listen beyond loopback: a store that is none stops the server before that."""
    (directory / "stranger").touch()
    others = [argument for argument in arguments if not argument.startswith("--store=")]
    result = attempt(SERVER, *others, f"--store={directory}", environment=environment)
    assert "is not a Sparsewire store" in result.stderr
