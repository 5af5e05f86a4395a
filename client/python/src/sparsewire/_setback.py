"""What the failure of an attempt says about the replica that it went to."""

from enum import Enum, auto

import grpc

from sparsewire._error import Error


class Setback(Enum):
    NONE = auto()  # It succeeded, or failed as it would on any replica.
    BUSY = auto()  # Refused with a retry hint. It did nothing.
    UNREACHED = auto()  # There was no connection, so nothing was sent.
    DRAINING = auto()  # Refused as NOT_SERVING. It did nothing.
    BROKEN = auto()  # The connection or the device was lost under it. It may have run.
    NO_STORE = auto()  # The replica cannot use the store. It may have run.
    SILENT = auto()  # The deadline passed with no word from the replica.


# Only its words tell that gRPC has sent nothing. Any others count as a broken call, which errs on
# the safe side.
NO_CONNECTION = (
    "failed to connect to all addresses",
    "connections to all backends failing",
    "DNS resolution failed",
    "errors resolving",
    "empty address list",
)

_BY_REASON = {
    "NOT_SERVING": Setback.DRAINING,
    "DEVICE_LOST": Setback.BROKEN,
    "STORE_FAILURE": Setback.NO_STORE,
}
# Of a failure that comes from gRPC or from a proxy.
_BY_CODE = {
    grpc.StatusCode.DEADLINE_EXCEEDED: Setback.SILENT,
    grpc.StatusCode.UNAVAILABLE: Setback.BROKEN,  # Also HTTP 502, 503 and 504.
    # How a proxy ends a call whose server dies after the reply has begun.
    grpc.StatusCode.UNKNOWN: Setback.BROKEN,
    grpc.StatusCode.INTERNAL: Setback.BROKEN,
    grpc.StatusCode.CANCELLED: Setback.BROKEN,
}


def setback_of(error: Error, details: str) -> Setback:
    """`details` are gRPC's own words for the error."""
    if error.retry_after is not None:
        return Setback.BUSY
    if error.reason:
        return _BY_REASON.get(error.reason, Setback.NONE)
    if error.code == grpc.StatusCode.UNAVAILABLE and details.startswith(NO_CONNECTION):
        return Setback.UNREACHED
    return _BY_CODE.get(error.code, Setback.NONE)
