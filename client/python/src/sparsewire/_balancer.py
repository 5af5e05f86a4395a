"""Which member of a list takes each attempt. Within one DNS name, gRPC takes turns."""

import math
import random
import threading
import time
from collections.abc import Collection
from dataclasses import dataclass
from enum import IntEnum
from functools import partial
from typing import Any

import grpc

from sparsewire._endpoint import SERVICE, Endpoint
from sparsewire._error import Error
from sparsewire._setback import Setback, setback_of

_PROBE_INTERVAL = 0.25
_PROBE_TIMEOUT = 10.0

# A draining server keeps its connections, so neither DNS nor a balancer of connections would be
# asked for its successor. A member that has only refused for this long gets new ones.
_STUCK_AFTER = 0.5


class _Standing(IntEnum):
    """From the best to the worst to send a call to: one that refuses does so at once."""

    SERVES = 0
    REFUSES = 1
    SILENT = 2


_BENCHED_AS = {
    Setback.UNREACHED: _Standing.REFUSES,
    Setback.DRAINING: _Standing.REFUSES,
    Setback.BROKEN: _Standing.REFUSES,
    Setback.SILENT: _Standing.SILENT,
}


@dataclass(eq=False)
class Member:
    address: str
    channel: Any  # A blocking one.
    calls: int = 0
    standing: _Standing = _Standing.SERVES
    draining_since: float = math.inf  # While every answer is NOT_SERVING.
    probe: Any = None  # While one is under way.
    probed_at: float = -math.inf
    failure: Error | None = None  # Of the last probe.


class Balancer:
    """A member that fails is benched: it takes no calls while another serves, until it answers a
    probe, for which no call waits. Threads may share it."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self.members = [self._open(address) for address in endpoint.members]
        self._replaced: list[Member] = []  # Calls may still be in progress on these.
        self._closed = False
        self.reached = False  # Whether a server has ever answered.
        # Or else every short-lived program would call the same member.
        self._turn = random.SystemRandom().randrange(len(self.members))
        self._probed = threading.Condition()

    def await_any(self, timeout: float) -> None:
        """Asks all the members of a list at once, and returns when one answers. The rest come into
        use as they do. A lone member is left to the first call."""
        if len(self.members) == 1 or self.reached:
            return
        with self._probed:
            for member in self.members:
                member.standing = _Standing.SILENT
                self._probe_if_due(member)
            self._probed.wait_for(
                lambda: self.reached or not any(member.probe for member in self.members),
                min(timeout, _PROBE_TIMEOUT),
            )
            if not self.reached:
                self._raise_unless_one_is_there()
                self.reached = True

    def take(self, tried: Collection[Member]) -> Member:
        """The member with the fewest calls in progress, among those that serve and are not in
        `tried` if there are any. Each take is followed by one release."""
        with self._probed:
            for member in self.members:
                if member.standing != _Standing.SERVES:
                    self._probe_if_due(member)
            in_turn = self.members[self._turn :] + self.members[: self._turn]
            best = min(in_turn, key=lambda each: (each.standing, each in tried, each.calls))
            self._turn = self.members.index(best) + 1
            best.calls += 1
            return best

    def release(self, member: Member, setback: Setback) -> None:
        if setback is Setback.NONE:
            self.reached = True
        with self._probed:
            member.calls -= 1
            if len(self.members) > 1:
                member.standing = _BENCHED_AS.get(setback, member.standing)
            if setback is Setback.DRAINING:
                self._replace_if_stuck(member)
            else:
                member.draining_since = math.inf

    def close_replaced(self) -> list[Member]:
        """Closes and returns the replaced members whose calls have ended."""
        if not self._replaced:
            return []
        with self._probed:
            idle = [member for member in self._replaced if not member.calls]
            self._replaced = [member for member in self._replaced if member.calls]
        for member in idle:
            member.channel.close()
        return idle

    def has_other(self, tried: Collection[Member]) -> bool:
        return any(each.standing == _Standing.SERVES and each not in tried for each in self.members)

    def close(self) -> None:
        with self._probed:
            self._closed = True
        for member in self.members + self._replaced:
            member.channel.close()

    def _open(self, address: str) -> Member:
        return Member(address, self.endpoint.open(grpc, address))

    def _replace_if_stuck(self, member: Member) -> None:
        now = time.monotonic()
        member.draining_since = min(member.draining_since, now)
        stuck = now - member.draining_since >= _STUCK_AFTER
        if stuck and member in self.members and not self._closed:
            self.members[self.members.index(member)] = self._open(member.address)
            self._replaced.append(member)

    def _raise_unless_one_is_there(self) -> None:
        for member in self.members:
            if member.failure and member.failure.reason:
                if setback_of(member.failure, "") is Setback.NONE:
                    raise member.failure
                # The first call will outwait its refusal, or else report it.
                return
        causes = (
            member.failure.message if member.failure else f"{member.address}: no answer in time"
            for member in self.members
        )
        raise Error(grpc.StatusCode.UNAVAILABLE, "", "; ".join(causes))

    def _probe_if_due(self, member: Member) -> None:
        now = time.monotonic()
        if now - member.probed_at < _PROBE_INTERVAL:
            return
        if member.probe:
            member.standing = _Standing.SILENT
            return
        member.probed_at = now
        # Not gRPC's health check, which one draining backend could fail for a whole proxy.
        info = member.channel.unary_unary(SERVICE + "Info")
        member.probe = info.future(b"", timeout=_PROBE_TIMEOUT, metadata=self.endpoint.headers())
        member.probe.add_done_callback(partial(self._hear, member))

    def _hear(self, member: Member, probe: Any) -> None:
        with self._probed:
            member.probe = None
            if probe.code() == grpc.StatusCode.OK:
                member.standing, self.reached = _Standing.SERVES, True
            else:
                member.failure = self.endpoint.error_of(member.address, probe)
                if time.monotonic() - member.probed_at < _PROBE_INTERVAL:
                    member.standing = _Standing.REFUSES
            self._probed.notify_all()
