"""The only I/O: two channels that run the steps of a call, one blocking and one under asyncio."""

import asyncio
import os
import threading
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from functools import partial, wraps
from typing import Any, Concatenate, NoReturn, ParamSpec, Protocol, TypeVar, cast, overload

import grpc

from sparsewire import _catalog, _names, _settings, _signatures
from sparsewire._balancer import Balancer, Member
from sparsewire._endpoint import SERVICE, Endpoint
from sparsewire._error import Error
from sparsewire._records import ServerInfo
from sparsewire._route import Policy, Route
from sparsewire._setback import Setback, setback_of
from sparsewire._steps import Download, R, Rpc, Run, Steps, Unary, Upload

P = ParamSpec("P")
R_co = TypeVar("R_co", covariant=True)

TIMEOUT = 60.0
TRANSFER_TIMEOUT = 1800.0

# gRPC takes a deadline that overflows its clock for one that has passed.
_LONGEST_TIMEOUT = 365 * 86400.0
# Smaller messages arrive with their call. A larger one can be refused before it is sent.
_LARGEST_UNANNOUNCED_MESSAGE = 64 * 1024


class _Channel:
    """What the two share: the headers, the deadlines, the retries and the errors."""

    def __init__(self, endpoint: Endpoint, policy: Policy) -> None:
        self._endpoint = endpoint
        self._policy = policy
        self._balancers = {os.getpid(): Balancer(endpoint)}
        self._closed = threading.Event()
        # As the server last stated it.
        self.max_message_bytes: int | None = None

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            "a Client or a Matrix holds a connection, so cannot be pickled or deep-copied; "
            "send matrix.reference, and give it to client.matrix() at the other end"
        )

    @property
    def _balancer(self) -> Balancer:
        """The child of a fork gets its own. Using its parent's may hang, as may dropping it."""
        pid = os.getpid()
        return self._balancers.get(pid) or self._balancers.setdefault(pid, Balancer(self._endpoint))

    def info(self) -> Steps[ServerInfo]:
        server = yield from _catalog.info()
        self.max_message_bytes = server.limits.max_message_bytes
        return server

    def within_limit(self, steps: Steps[R], anew: Callable[[], Steps[R]]) -> Steps[R]:
        """Starts a call anew if it was cut for a limit that a restart has since lowered."""
        assumed = self.max_message_bytes
        try:
            return (yield from steps)
        except Error as error:
            # The client's own refusals have no request id.
            if error.reason != "TOO_LARGE" or not error.request_id or assumed is None:
                raise
            if (yield from self.info()).limits.max_message_bytes >= assumed:
                raise
        return (yield from anew())

    def _route(self, rpc: Rpc, deadline: float | None) -> Route:
        if isinstance(rpc, Unary) and rpc.own_deadline is not None:
            deadline = rpc.own_deadline
        is_brief = isinstance(rpc, Unary) and not rpc.lengthy
        timeout = self._policy.timeout if is_brief else self._policy.transfer_timeout
        if deadline is not None:
            timeout = deadline - time.monotonic()
        return Route(self._balancer, self._policy, rpc.intent, timeout)

    def _admit(self, route: Route) -> None:
        """Begins an attempt, or refuses it."""
        if self._closed.is_set():
            raise route.verdict(_closed())
        if not route.seconds_left > 0:
            late = Error(grpc.StatusCode.DEADLINE_EXCEEDED, "", "the call's timeout has passed")
            raise route.verdict(late)
        route.begin()

    def _options(self, rpc: Rpc, route: Route) -> dict[str, Any]:
        headers = self._endpoint.headers()
        if _names.is_name(route.matrix):
            headers += (("sparsewire-matrix", route.matrix),)
        if len(rpc.request) > _LARGEST_UNANNOUNCED_MESSAGE:
            headers += (("sparsewire-request-bytes", str(len(rpc.request))),)
        return {"timeout": min(route.seconds_left, _LONGEST_TIMEOUT), "metadata": headers}

    def _raise_if_closed(self, route: Route) -> None:
        """For an attempt that ended with no status, as gRPC ends those on a closed channel."""
        if self._closed.is_set():
            route.pause_after(_closed(), Setback.BROKEN)
            raise route.verdict(_closed()) from None

    def _pause_or_raise(self, failure: Any, route: Route) -> float:
        """Returns the seconds until the next attempt, if there is to be one."""
        error = self._endpoint.error_of(route.member.address, failure)
        pause = route.pause_after(error, setback_of(error, failure.details() or ""))
        if pause is None:
            raise route.verdict(error) from None
        return min(pause, _LONGEST_TIMEOUT)


def _closed() -> Error:
    return Error(grpc.StatusCode.CANCELLED, "", "the client is closed")


class BlockingChannel(_Channel):
    def run(self, steps: Steps[R], timeout: float | None) -> R:
        run = Run(steps, timeout)
        while run.rpc:
            try:
                reply = self._persist(run.rpc, self._route(run.rpc, run.deadline))
            except BaseException as failure:
                run.fail(failure)
            else:
                run.succeed(reply)
        return run.result

    def await_any_member(self) -> None:
        self._balancer.await_any(self._policy.timeout)

    def close(self) -> None:
        self._closed.set()
        self._balancer.close()

    def _persist(self, rpc: Rpc, route: Route) -> bytes:
        while True:
            self._balancer.close_replaced()
            try:
                self._admit(route)
                return self._send(rpc, route)
            except grpc.RpcError as failure:
                pause = self._pause_or_raise(failure, route)
            except ValueError:
                self._raise_if_closed(route)
                raise
            finally:
                route.leave()
            self._closed.wait(pause)

    def _send(self, rpc: Rpc, route: Route) -> bytes:
        path, options = SERVICE + rpc.method, self._options(rpc, route)
        blocking = route.member.channel
        match rpc:
            case Unary():
                return cast(bytes, blocking.unary_unary(path)(rpc.request, **options))
            case Upload():
                return cast(bytes, blocking.stream_unary(path)(rpc.messages(), **options))
            case Download():
                replies = blocking.unary_stream(path)(rpc.next_request(), **options)
                try:
                    for reply in replies:
                        rpc.take(reply)
                finally:
                    replies.cancel()
                return b""


class AsyncChannel(_Channel):
    def __init__(self, endpoint: Endpoint, policy: Policy) -> None:
        super().__init__(endpoint, policy)
        self._aio: dict[Member, Any] = {}
        self._closing = asyncio.Event()
        self._loop: asyncio.AbstractEventLoop | None = None

    async def run(self, steps: Steps[R], timeout: float | None) -> R:
        self._loop = self._loop or asyncio.get_running_loop()
        if self._loop is not asyncio.get_running_loop():
            message = "the client was first used in another event loop; connect anew in each"
            raise Error(grpc.StatusCode.FAILED_PRECONDITION, "", message)
        run = Run(steps, timeout)
        while run.rpc:
            try:
                reply = await self._persist(run.rpc, self._route(run.rpc, run.deadline))
            except (Exception, asyncio.CancelledError) as failure:
                run.fail(failure)
            else:
                run.succeed(reply)
        return run.result

    async def await_any_member(self) -> None:
        if len(self._balancer.members) > 1:
            await asyncio.to_thread(self._balancer.await_any, self._policy.timeout)

    async def close(self) -> None:
        self._closed.set()
        self._closing.set()
        self._balancer.close()
        await self._close_aio(list(self._aio))

    def _aio_of(self, member: Member) -> Any:
        """Opened at first use, so that it belongs to the loop that runs the calls."""
        if member not in self._aio:
            self._aio[member] = self._endpoint.open(grpc.aio, member.address)
        return self._aio[member]

    async def _close_aio(self, members: list[Member]) -> None:
        for member in members:
            if channel := self._aio.pop(member, None):
                await channel.close()

    async def _persist(self, rpc: Rpc, route: Route) -> bytes:
        while True:
            await self._close_aio(self._balancer.close_replaced())
            self._admit(route)
            try:
                return await self._send(rpc, route)
            except grpc.RpcError as failure:
                pause = self._pause_or_raise(failure, route)
            except (asyncio.CancelledError, grpc.aio.UsageError):
                task = asyncio.current_task()
                if not (task and task.cancelling()):
                    self._raise_if_closed(route)
                raise
            finally:
                route.leave()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._closing.wait(), pause)

    async def _send(self, rpc: Rpc, route: Route) -> bytes:
        path, options = SERVICE + rpc.method, self._options(rpc, route)
        blocking, aio = route.member.channel, self._aio_of(route.member)
        match rpc:
            case Unary():
                return cast(bytes, await aio.unary_unary(path)(rpc.request, **options))
            case Upload():
                # If the server refuses a stream during a write, grpc.aio may report INTERNAL in
                # place of the server's status. The blocking channel does not.
                upload = blocking.stream_unary(path).future(rpc.messages(), **options)
                try:
                    return cast(bytes, await asyncio.to_thread(upload.result))
                finally:
                    upload.cancel()
            case Download():
                replies = aio.unary_stream(path)(rpc.next_request(), **options)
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
    signature = _signatures.public_signature(steps)
    annotations = {key: each.annotation for key, each in signature.parameters.items()}

    @wraps(steps)
    def method(self: Any, *arguments: Any, **options: Any) -> Any:
        if options.keys() - annotations.keys():
            name = f"{type(self).__name__}.{steps.__name__}"
            raise _signatures.unknown_keyword(name, signature, options)
        options = _settings.read(options, annotations)
        channel, begin = self._channel, partial(steps, self, *arguments, **options)
        return channel.run(channel.within_limit(begin(), begin), options.get("timeout"))

    vars(method)["__signature__"] = signature
    return cast(_Method[P, R], method)
