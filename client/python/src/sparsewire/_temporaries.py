"""Names for what one call cannot fit in its messages."""

import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeAlias

import grpc

from sparsewire import _catalog, _names, _wire
from sparsewire._catalog import Destination
from sparsewire._error import Error
from sparsewire._intent import Effect, Intent
from sparsewire._steps import R, Steps, Unary
from sparsewire._v1 import catalog_pb2

# Makes a new name.
Temporary: TypeAlias = Callable[[], Steps[Destination]]

# Short, as the caller waits, and the server collects what is left.
_SECONDS_TO_DELETE = 5.0
_MARK = "tmp-"
_DIGITS = 32


def with_temporaries(work: Callable[[Temporary], Steps[R]]) -> Steps[R]:
    """Gives `work` a maker of temporary names, and deletes them however it ends."""
    names: list[str] = []

    def temporary() -> Steps[Destination]:
        stem = names[0][:-_DIGITS] if names else (yield from _prefix()) + _MARK
        names.append(stem + secrets.token_hex(_DIGITS // 2))
        return Destination(names[-1])

    try:
        return (yield from work(temporary))
    finally:
        deadline = time.monotonic() + _SECONDS_TO_DELETE
        for name in names:
            # The name may never have been written, and the outcome of the work matters more.
            with suppress(Error):
                request = _wire.serialize(catalog_pb2.DeleteRequest(name=name))
                intent = Intent(name, Effect.REPEATABLE_WRITE, hurried=True)
                yield Unary("Delete", request, intent, deadline)


def _prefix() -> Steps[str]:
    """Asks the server each time, as the caller's access may have changed."""
    access = (yield from _catalog.info()).access
    need = "the call is too large for one message, and so needs temporary names"
    if access.role == "read":
        message = f"{need}, but {access.principal!r} may only read"
        raise Error(grpc.StatusCode.PERMISSION_DENIED, "ROLE_TOO_LOW", message)
    for prefix in access.prefixes:
        if len(prefix) + len(_MARK) + _DIGITS <= _names.LONGEST:
            return prefix
    message = f"{need}, but no prefix of {access.principal!r} leaves room for one"
    raise Error(grpc.StatusCode.PERMISSION_DENIED, "NAME_NOT_ALLOWED", message)
