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
_NEED = "the call is too large for one message, and so needs temporary names, but "
_LACK_OF_NAMES = ("ROLE_TOO_LOW", "NAME_NOT_ALLOWED", "STORE_FULL")


def with_temporaries(
    work: Callable[[Temporary], Steps[R]], refusal: Error | None = None
) -> Steps[R]:
    """Gives `work` a maker of temporary names, and deletes them however it ends.

    `refusal` is the TOO_LARGE that the call has had from the server, which may have meant any of
    its limits. So it stands if no names can be had.
    """
    need = "" if refusal else _NEED
    names: list[str] = []

    def temporary() -> Steps[Destination]:
        stem = names[0][:-_DIGITS] if names else (yield from _prefix(need)) + _MARK
        names.append(stem + secrets.token_hex(_DIGITS // 2))
        return Destination(names[-1])

    try:
        return (yield from work(temporary))
    except Error as error:
        if refusal is None or error.reason not in _LACK_OF_NAMES:
            raise
        refusal._reword(f"{refusal.message}; temporary names could not be tried: {error.message}")
        raise refusal from None
    finally:
        deadline = time.monotonic() + _SECONDS_TO_DELETE
        for name in names:
            # The name may never have been written, and the outcome of the work matters more.
            with suppress(Error):
                request = _wire.serialize(catalog_pb2.DeleteRequest(name=name))
                intent = Intent(name, Effect.REPEATABLE_WRITE, hurried=True)
                yield Unary("Delete", request, intent, deadline)


def _prefix(need: str) -> Steps[str]:
    """Asks the server each time, as the caller's access may have changed."""
    access = (yield from _catalog.info()).access
    if access.role == "read":
        message = f"{need}{access.principal!r} may only read"
        raise Error(grpc.StatusCode.PERMISSION_DENIED, "ROLE_TOO_LOW", message)
    for prefix in access.prefixes:
        if len(prefix) + len(_MARK) + _DIGITS <= _names.LONGEST:
            return prefix
    message = f"{need}no prefix of {access.principal!r} leaves room for one"
    raise Error(grpc.StatusCode.PERMISSION_DENIED, "NAME_NOT_ALLOWED", message)
