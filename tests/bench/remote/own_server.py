"""A server for the length of one benchmark."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sparsewire


@contextmanager
def serving(programs: Path, flags: list[str]) -> Iterator[sparsewire.Client]:
    with tempfile.TemporaryDirectory() as store:
        command = [str(programs / "sparsewire-server"), "--store", store, *flags]
        command += ["--listen", "127.0.0.1:0", "--http", "127.0.0.1:0", "--log-level", "warning"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout is not None
                words = dict(word.partition("=")[::2] for word in server.stdout.readline().split())
                if "grpc" not in words:
                    sys.exit("the server did not start")
                with sparsewire.connect(words["grpc"], timeout=600) as client:
                    yield client
            finally:
                server.terminate()
