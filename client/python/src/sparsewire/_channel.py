"""The only I/O: two channels that run the steps of a call, one blocking and one under asyncio."""

import asyncio
import threading
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from functools import cached_property, wraps
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar, cast, overload

import grpc

from sparsewire import _tls
from sparsewire._backoff import Backoff
from sparsewire._endpoint import Endpoint
from sparsewire._error import Error
from sparsewire._steps import Download, R, Rpc, Run, Steps, Unary, Upload

P = ParamSpec("P")
R_co = TypeVar("R_co", covariant=True)

TIMEOUT = 60.0
TRANSFER_TIMEOUT = 1800.0

# gRPC takes a deadline that overflows its clock for one that has passed.
_LONGEST_TIMEOUT = 365 * 86400.0
_SERVICE = "/sparsewire.v1.SparsewireService/"
# Smaller messages arrive with their call. A larger one can be refused before it is sent.
_LARGEST_UNANNOUNCED_MESSAGE = 64 * 1024


class _Channel:
    """What the two share: the headers, the deadlines, the retries and the errors."""

    def __init__(
        self, endpoint: Endpoint, timeout: float, transfer_timeout: float, retry_overload: bool
    ) -> None:
        self._endpoint = endpoint
        self._blocking = endpoint.open(grpc)
        self._timeout = timeout
        self._transfer_timeout = transfer_timeout
        self._retry_overload = retry_overload
        self._closed = threading.Event()

    def _backoff(self, rpc: Rpc, deadline: float | None) -> Backoff:
        if isinstance(rpc, Unary) and rpc.own_deadline is not None:
            deadline = rpc.own_deadline
        if deadline is None:
            return Backoff(self._timeout if isinstance(rpc, Unary) else self._transfer_timeout)
        return Backoff(deadline - time.monotonic())

    def _admit(self, backoff: Backoff) -> float:
        """Returns the seconds that an attempt may take, or refuses it."""
        if self._closed.is_set():
            raise Error(grpc.StatusCode.CANCELLED, "", "the client is closed")
        if not (left := backoff.seconds_left) > 0:
            raise Error(grpc.StatusCode.DEADLINE_EXCEEDED, "", "the call's timeout has passed")
        return min(left, _LONGEST_TIMEOUT)

    def _options(self, rpc: Rpc, timeout: float) -> dict[str, Any]:
        headers = [self._endpoint.token.header()] if self._endpoint.token else []
        if len(rpc.request) > _LARGEST_UNANNOUNCED_MESSAGE:
            headers.append(("sparsewire-request-bytes", str(len(rpc.request))))
        return {"timeout": timeout, "metadata": tuple(headers)}

    def _pause_or_raise(self, rpc: Rpc, failure: grpc.RpcError, backoff: Backoff) -> float:
        """Returns the seconds until the next attempt, if there is to be one."""
        error = self._error_of(failure)
        if error.code == grpc.StatusCode.UNAUTHENTICATED and self._endpoint.token:
            self._endpoint.token.expire()
        repeatable = self._retry_overload and not (isinstance(rpc, Download) and rpc.begun)
        if not repeatable or (pause := backoff.pause_after(error)) is None:
            raise error from None
        return min(pause, _LONGEST_TIMEOUT)

    def _error_of(self, failure: Any) -> Error:
        trailers = dict(tuple(failure.trailing_metadata() or ()))
        reason, message = trailers.get("sparsewire-reason", ""), failure.details() or ""
        if not reason:
            connecting = message.startswith("failed to connect")
            cause = connecting and _tls.likely_cause(message, self._endpoint.uses_tls)
            message = f"{self._endpoint.address}: " + (f"{cause} ({message})" if cause else message)
        error = Error(failure.code(), reason, message)
        error.request_id = trailers.get("x-request-id", "")
        # In gRPC's protocol, a hint that is negative or no number forbids a retry.
        if (hint := trailers.get("grpc-retry-pushback-ms", "")).isdecimal():
            error.retry_after = int(hint) / 1000
        return error


class BlockingChannel(_Channel):
    def run(self, steps: Steps[R], timeout: float | None) -> R:
        run = Run(steps, timeout)
        while run.rpc:
            try:
                reply = self._persist(run.rpc, self._backoff(run.rpc, run.deadline))
            except (Exception, KeyboardInterrupt) as failure:
                run.fail(failure)
            else:
                run.succeed(reply)
        return run.result

    def close(self) -> None:
        self._closed.set()
        self._blocking.close()

    def _persist(self, rpc: Rpc, backoff: Backoff) -> bytes:
        while True:
            try:
                return self._send(rpc, self._admit(backoff))
            except grpc.RpcError as failure:
                pause = self._pause_or_raise(rpc, failure, backoff)
            self._closed.wait(pause)

    def _send(self, rpc: Rpc, timeout: float) -> bytes:
        path, options = _SERVICE + rpc.method, self._options(rpc, timeout)
        match rpc:
            case Unary():
                return cast(bytes, self._blocking.unary_unary(path)(rpc.request, **options))
            case Upload():
                return cast(bytes, self._blocking.stream_unary(path)(rpc.messages(), **options))
            case Download():
                replies = self._blocking.unary_stream(path)(rpc.request, **options)
                try:
                    for reply in replies:
                        rpc.take(reply)
                finally:
                    replies.cancel()
                return b""


class AsyncChannel(_Channel):
    @cached_property
    def _aio(self) -> Any:
        """Opened at first use, so that it belongs to the loop that runs the calls."""
        return self._endpoint.open(grpc.aio)

    @cached_property
    def _closing(self) -> asyncio.Event:
        return asyncio.Event()

    async def run(self, steps: Steps[R], timeout: float | None) -> R:
        run = Run(steps, timeout)
        while run.rpc:
            try:
                reply = await self._persist(run.rpc, self._backoff(run.rpc, run.deadline))
            except (Exception, asyncio.CancelledError) as failure:
                run.fail(failure)
            else:
                run.succeed(reply)
        return run.result

    async def close(self) -> None:
        self._closed.set()
        self._closing.set()
        self._blocking.close()
        await self._aio.close()

    async def _persist(self, rpc: Rpc, backoff: Backoff) -> bytes:
        while True:
            try:
                return await self._send(rpc, self._admit(backoff))
            except grpc.RpcError as failure:
                pause = self._pause_or_raise(rpc, failure, backoff)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._closing.wait(), pause)

    async def _send(self, rpc: Rpc, timeout: float) -> bytes:
        path, options = _SERVICE + rpc.method, self._options(rpc, timeout)
        match rpc:
            case Unary():
                return cast(bytes, await self._aio.unary_unary(path)(rpc.request, **options))
            case Upload():
                # If the server refuses a stream during a write, grpc.aio may report INTERNAL in
                # place of the server's status. The blocking channel does not.
                upload = self._blocking.stream_unary(path).future(rpc.messages(), **options)
                try:
                    return cast(bytes, await asyncio.to_thread(upload.result))
                finally:
                    upload.cancel()
            case Download():
                replies = self._aio.unary_stream(path)(rpc.request, **options)
                try:
                    async for reply in replies:
                        rpc.take(reply)
                finally:
                    replies.cancel()
                return b""


Channel = TypeVar("Channel", BlockingChannel, AsyncChannel)


class _HasChannel(Protocol[R_co]):
    @property
    def _channel(self) -> R_co: ...


class _Method(Protocol[P, R_co]):
    @overload
    def __get__(self, on: _HasChannel[BlockingChannel], owner: object) -> Callable[P, R_co]: ...
    @overload
    def __get__(
        self, on: _HasChannel[AsyncChannel], owner: object
    ) -> Callable[P, Coroutine[Any, Any, R_co]]: ...


def call(steps: Callable[Concatenate[Any, P], Steps[R]]) -> _Method[P, R]:
    """Makes a method that runs `steps` on its object's channel, within its `timeout` argument.

    The method returns the result if the channel is blocking, and otherwise a coroutine.
    """

    @wraps(steps)
    def method(self: Any, *arguments: Any, **options: Any) -> Any:
        return self._channel.run(steps(self, *arguments, **options), options.get("timeout"))

    return cast(_Method[P, R], method)
