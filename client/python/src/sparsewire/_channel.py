"""The only I/O: two channels that run the steps of a call, one blocking and one under asyncio."""

import asyncio
import os
import time
from collections.abc import Callable, Coroutine
from functools import cached_property, wraps
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar, cast, overload

import grpc

from sparsewire._error import Error, invalid
from sparsewire._steps import Download, R, Rpc, Run, Steps, Unary, Upload

P = ParamSpec("P")
R_co = TypeVar("R_co", covariant=True)

TIMEOUT = 60.0
TRANSFER_TIMEOUT = 1800.0

# gRPC takes a deadline that overflows its clock for one that has passed.
_LONGEST_TIMEOUT = 365 * 86400.0
_SERVICE = "/sparsewire.v1.SparsewireService/"
_LOCAL_PREFIXES = ("127.", "localhost:", "[::1]", "unix:")
_SETTINGS = (
    ("grpc.max_receive_message_length", -1),
    # A deadline does not end a send to a frozen peer; keepalive does.
    ("grpc.keepalive_time_ms", 20_000),
    ("grpc.keepalive_timeout_ms", 20_000),
    ("grpc.http2.max_pings_without_data", 0),
    # gRPC's own pauses grow to two minutes, which would hide a restarted server for as long.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 2_000),
    # Clients would otherwise share one socket, and with it a pause after a failed connection.
    ("grpc.use_local_subchannel_pool", 1),
)


class _Channel:
    """What the two share: the settings, the deadlines and the errors."""

    def __init__(self, address: str | None, timeout: float, transfer_timeout: float) -> None:
        self.address = address or os.environ.get("SPARSEWIRE_SERVER") or "127.0.0.1:50051"
        # Left to itself, gRPC would try port 443.
        if not self.address.startswith("unix:") and not self.address.rpartition(":")[2].isdigit():
            raise invalid("INVALID_FIELD", f"{self.address!r} is not HOST:PORT or unix:PATH")
        proxy = ("grpc.enable_http_proxy", int(not self.address.startswith(_LOCAL_PREFIXES)))
        self._options = (*_SETTINGS, proxy)
        self._blocking: Any = grpc.insecure_channel(self.address, self._options)
        self._timeout = timeout
        self._transfer_timeout = transfer_timeout
        self._closed = False

    def _admit(self, rpc: Rpc, deadline: float | None) -> float:
        """Returns the seconds that the RPC may take, or refuses it."""
        if self._closed:
            raise Error(grpc.StatusCode.CANCELLED, "", "the client is closed")
        if isinstance(rpc, Unary) and rpc.own_timeout is not None:
            return rpc.own_timeout
        if deadline is None:
            left = self._timeout if isinstance(rpc, Unary) else self._transfer_timeout
        else:
            left = deadline - time.monotonic()
        if not left > 0:
            raise Error(grpc.StatusCode.DEADLINE_EXCEEDED, "", "the call's timeout has passed")
        return min(left, _LONGEST_TIMEOUT)

    def _ours(self, failure: BaseException) -> BaseException:
        """An Error in place of one of gRPC's."""
        if not isinstance(failure, grpc.RpcError):
            return failure
        trailers: Any = failure.trailing_metadata() or ()
        reason = next((value for key, value in trailers if key == "sparsewire-reason"), "")
        message = failure.details() or ""
        error = Error(failure.code(), reason, message if reason else f"{self.address}: {message}")
        error.__suppress_context__ = True
        return error


class BlockingChannel(_Channel):
    def run(self, steps: Steps[R], timeout: float | None) -> R:
        run = Run(steps, timeout)
        while run.rpc:
            try:
                reply = self._send(run.rpc, self._admit(run.rpc, run.deadline))
            except (Exception, KeyboardInterrupt) as failure:
                run.fail(self._ours(failure))
            else:
                run.succeed(reply)
        return run.result

    def close(self) -> None:
        self._closed = True
        self._blocking.close()

    def _send(self, rpc: Rpc, timeout: float) -> bytes:
        path = _SERVICE + rpc.method
        match rpc:
            case Unary():
                return cast(bytes, self._blocking.unary_unary(path)(rpc.request, timeout))
            case Upload():
                return cast(bytes, self._blocking.stream_unary(path)(rpc.requests, timeout))
            case Download():
                replies = self._blocking.unary_stream(path)(rpc.request, timeout)
                try:
                    for reply in replies:
                        rpc.receive(reply)
                finally:
                    replies.cancel()
                return b""


class AsyncChannel(_Channel):
    @cached_property
    def _aio(self) -> Any:
        """Opened at first use, so that it belongs to the loop that runs the calls."""
        return grpc.aio.insecure_channel(self.address, self._options)

    async def run(self, steps: Steps[R], timeout: float | None) -> R:
        run = Run(steps, timeout)
        while run.rpc:
            try:
                reply = await self._send(run.rpc, self._admit(run.rpc, run.deadline))
            except (Exception, asyncio.CancelledError) as failure:
                run.fail(self._ours(failure))
            else:
                run.succeed(reply)
        return run.result

    async def close(self) -> None:
        self._closed = True
        self._blocking.close()
        await self._aio.close()

    async def _send(self, rpc: Rpc, timeout: float) -> bytes:
        path = _SERVICE + rpc.method
        match rpc:
            case Unary():
                return cast(bytes, await self._aio.unary_unary(path)(rpc.request, timeout=timeout))
            case Upload():
                # If the server refuses a stream during a write, grpc.aio may report INTERNAL in
                # place of the server's status. The blocking channel does not.
                upload = self._blocking.stream_unary(path).future(rpc.requests, timeout)
                try:
                    return cast(bytes, await asyncio.to_thread(upload.result))
                finally:
                    upload.cancel()
            case Download():
                replies = self._aio.unary_stream(path)(rpc.request, timeout=timeout)
                try:
                    async for reply in replies:
                        rpc.receive(reply)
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
