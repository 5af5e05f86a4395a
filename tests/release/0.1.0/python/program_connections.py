"""Connecting, and what a server says of itself."""

import os
import tempfile
from pathlib import Path
from unittest import mock

from grpc import StatusCode
from program_checks import TIMEOUT, counts, new_name, reals, refused, texts

import sparsewire

TOKEN = "release-0123456789abcdef"


def run(address: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        credentials(address, Path(folder))
        environment(address, Path(folder))
    client: sparsewire.Client = sparsewire.connect(
        [address], timeout=TIMEOUT, transfer_timeout=TIMEOUT, retry_overload=False, failover=False
    )
    assert isinstance(client, sparsewire.Client)
    server(client.info(timeout=TIMEOUT))
    with refused("NAME_NOT_FOUND", StatusCode.NOT_FOUND) as caught:
        client.describe(new_name())
    assert caught[0].request_id and caught[0].retry_after is None and caught[0].result is None
    with refused("", StatusCode.DEADLINE_EXCEEDED):
        client.info(timeout=0)
    client.close()
    with refused("", StatusCode.CANCELLED):
        client.info()


def credentials(address: str, folder: Path) -> None:
    (folder / "token").write_text(TOKEN)
    sparsewire.connect(address=address, tls=False, token=TOKEN, cleartext_token=True).close()
    sparsewire.connect(address, token_file=folder / "token", cleartext_token=True).close()
    with refused("INVALID_FILE"):
        sparsewire.connect(address, ca=folder / "absent")
    with refused("INVALID_FILE"):
        sparsewire.connect(address, cert=folder / "absent", key=str(folder / "absent"))
    with refused("", StatusCode.UNAVAILABLE):
        sparsewire.connect(address, tls=True, server_name="sparsewire.test", failover=False)


def environment(address: str, folder: Path) -> None:
    """A token file that is absent shows whether the variables apply."""
    with mock.patch.dict(os.environ, SPARSEWIRE_SERVER=address, SPARSEWIRE_CLEARTEXT_TOKEN="1"):
        sparsewire.connect().close()
        os.environ["SPARSEWIRE_TOKEN_FILE"] = str(folder / "absent")
        for given in (None, address):
            with refused("INVALID_FILE"):
                sparsewire.connect(given)
        os.environ["SPARSEWIRE_SERVER"] = f"unix:{folder / 'another'}"
        sparsewire.connect(address).close()


def server(info: sparsewire.ServerInfo) -> None:
    limits: sparsewire.Limits = info.limits
    access: sparsewire.Access = info.access
    assert isinstance(info, sparsewire.ServerInfo)
    assert isinstance(limits, sparsewire.Limits) and isinstance(access, sparsewire.Access)
    texts(info.release, info.backend, info.device, access.principal)
    assert access.role == "admin" and access.prefixes == ("",)
    counts(limits.max_message_bytes, limits.max_admitted_bytes, limits.max_extent, limits.max_batch)
    counts(limits.max_items, limits.max_calls, limits.max_streams, limits.max_names)
    counts(limits.max_stored_bytes, limits.cache_bytes, limits.resident_bytes)
    counts(limits.workspace_bytes)
    reals(limits.idle_seconds)
