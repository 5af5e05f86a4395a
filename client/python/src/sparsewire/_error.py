"""The one exception."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import grpc


class Error(Exception):
    """A call that failed, on the server, on the way there, or in the client's own checks.

    `reason` is a stable name for the cause, such as "NAME_NOT_FOUND". It is empty if the failure
    lies in the connection. `request_id` is that under which the server logged the call, or empty.
    `retry_after` is the server's hint, in seconds, on a call that it refused and so did nothing.
    `result` is the Solution or Ranking of a call that raises NOT_CONVERGED, unless it stayed on the
    server.
    """

    request_id: str = ""
    retry_after: float | None = None
    result: Any = None

    def __init__(self, code: grpc.StatusCode, reason: str, message: str) -> None:
        super().__init__(code, reason, message)
        self.code = code
        self.reason = reason
        self.message = message

    def __str__(self) -> str:
        return f"{self.reason or self.code.name}: {self.message}"

    def _reword(self, message: str) -> None:
        self.message = message
        self.args = (self.code, self.reason, message)


def invalid(reason: str, message: str) -> Error:
    """A refusal of the caller's input, in the form that the server would give it."""
    return Error(grpc.StatusCode.INVALID_ARGUMENT, reason, message)


def bad_reply(message: str) -> Error:
    return Error(grpc.StatusCode.INTERNAL, "BAD_REPLY", message)


@contextmanager
def in_piece(noun: str, start: int, count: int, total: int) -> Iterator[None]:
    """Has an Error say what a piece of a split call held, as the server counts from its start."""
    try:
        yield
    except Error as error:
        if count < total:
            held = f"{noun} {start} to {start + count - 1}"
            error._reword(f"in the piece with {held}, counted here from 0: {error.message}")
        raise
