"""The attempts at one RPC: where each goes, and whether and when another follows."""

import time

import grpc

from sparsewire._address import is_dns_name
from sparsewire._backoff import Backoff, jittered
from sparsewire._balancer import Balancer, Member
from sparsewire._error import Error
from sparsewire._intent import Effect, Intent
from sparsewire._setback import Setback
from sparsewire._settings import flag, real

# How long a call pauses, in all, for a replica to take it. That outlasts a proxy's health checks,
# and gRPC's longest wait to reconnect.
_PATIENCE = 5.0
# When a lone address takes no connection, there is most likely nothing to wait for.
_PATIENCE_WITH_LONE_SERVER = 0.5
_FIRST_PAUSE = 0.01
_LONGEST_PAUSE = 0.25

# A call may itself be what ended a replica that worked on it for this long, or lost its device.
# Then it must not go on to end them all.
_SUSPECT_AFTER = 1.0
_MOST_SUSPECT_BREAKS = 2

_UNANSWERED = grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.DEADLINE_EXCEEDED

# Behind a proxy or a DNS name, a read finds the replica that holds its matrix only by chance.
_MOST_BLIND_TRIES = 32
_LONGEST_BLIND_SEARCH = 10.0


class Policy:
    def __init__(
        self, timeout: float, transfer_timeout: float, retry_overload: bool, failover: bool
    ) -> None:
        self.timeout = real("timeout", timeout)
        self.transfer_timeout = real("transfer_timeout", transfer_timeout)
        self.retry_overload = flag("retry_overload", retry_overload)
        self.failover = flag("failover", failover)


class Route:
    """Each `begin` is followed by `leave`, and if the attempt fails, first by `pause_after`."""

    member: Member

    def __init__(self, balancer: Balancer, policy: Policy, intent: Intent, timeout: float) -> None:
        self._balancer, self._policy, self._intent = balancer, policy, intent
        self._backoff = Backoff(timeout)
        self._tried: set[Member] = set()  # Since the last pause.
        self._in_flight = self._may_have_run = self._may_have_waited = False
        self._failovers = self._suspect_breaks = 0
        self._began = self._pause = self._paused = self._store_failed_at = 0.0
        self._store_failure: Error | None = None

    @property
    def seconds_left(self) -> float:
        return self._backoff.seconds_left

    @property
    def matrix(self) -> str:
        """Empty on a repeat: a proxy would send the name back to the replica that failed it."""
        return "" if self._failovers else self._intent.matrix

    def begin(self) -> None:
        self.member = self._balancer.take(self._tried)
        self._tried.add(self.member)
        self._in_flight, self._began = True, time.monotonic()

    def leave(self, setback: Setback = Setback.NONE) -> None:
        if self._in_flight:
            self._in_flight = False
            self._balancer.release(self.member, setback)

    def pause_after(self, error: Error, setback: Setback) -> float | None:
        """The seconds until the next attempt, or None if there is none."""
        self.leave(setback)
        if setback is Setback.NONE:
            return None
        if setback is Setback.BUSY:
            return self._after_overload(error)
        if setback is Setback.NO_STORE:
            self._store_failed_at = self._store_failed_at or time.monotonic()
            self._store_failure = error
        if self._intent.effect is not Effect.READ:
            self._may_have_waited |= self._intent.waits and setback is Setback.DRAINING
            self._may_have_run |= setback in (Setback.BROKEN, Setback.NO_STORE)
            # The server has itself retried the store, which all the replicas share.
            if setback is Setback.NO_STORE:
                return None
            if self._may_have_run and self._intent.effect is Effect.SINGLE_WRITE:
                return None
        if not self._policy.failover or setback is Setback.SILENT:
            return None
        self._failovers += 1
        if setback is Setback.BROKEN:
            lasted = time.monotonic() - self._began
            self._suspect_breaks += lasted >= _SUSPECT_AFTER or error.reason == "DEVICE_LOST"
            if self._suspect_breaks == _MOST_SUSPECT_BREAKS:
                return None
        lost = setback is not Setback.NO_STORE
        pause = self._after_loss(setback) if lost else self._after_store_failure()
        return pause if pause is not None and pause < self.seconds_left else None

    def verdict(self, failure: Error) -> Error:
        """What to tell the caller, once the last attempt has failed with `failure`."""
        error = failure if failure.reason else self._store_failure or failure
        # The generation that a repeat finds changed may be the doing of the attempt before it.
        unsettled = error.code in (*_UNANSWERED, grpc.StatusCode.ABORTED)
        if not (self._may_have_run or (self._may_have_waited and unsettled)):
            return error
        code, reason = error.code, error.reason
        if code not in _UNANSWERED:
            code, reason = grpc.StatusCode.UNAVAILABLE, ""
        doubt = Error(code, reason, f"{error.message}; the write may have happened")
        doubt.request_id = error.request_id
        return doubt

    def _after_overload(self, refusal: Error) -> float | None:
        if not self._policy.retry_overload:
            return None
        if self._balancer.has_other(self._tried) and self.seconds_left > 0:
            return 0.0
        self._tried = {self.member}
        return self._backoff.pause_after(refusal)

    def _after_store_failure(self) -> float | None:
        if self._balancer.has_other(self._tried):
            return 0.0
        members = self._balancer.endpoint.members
        tried_all = len(members) > 1 and not any(map(is_dns_name, members))
        searched = time.monotonic() - self._store_failed_at
        if tried_all or self._failovers >= _MOST_BLIND_TRIES or searched > _LONGEST_BLIND_SEARCH:
            return None
        return 0.0

    def _after_loss(self, setback: Setback) -> float | None:
        if self._balancer.has_other(self._tried):
            return 0.0
        patience = _PATIENCE
        if setback is Setback.UNREACHED:
            if not self._balancer.reached:
                return None
            if not self._balancer.endpoint.has_replicas:
                patience = _PATIENCE_WITH_LONE_SERVER
        if self._paused >= patience or self._intent.hurried:
            return None
        self._tried = {self.member}
        # The first repeat does not pause: behind a proxy or a DNS name, it goes to another replica.
        pause = self._pause
        self._paused += pause
        self._pause = min(max(2 * pause, _FIRST_PAUSE), _LONGEST_PAUSE)
        return jittered(pause)
