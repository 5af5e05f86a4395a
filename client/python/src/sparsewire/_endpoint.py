"""Where the servers are, and how they are reached. All is checked before any socket is opened."""

import os
from typing import Any, TypedDict, cast

import grpc

from sparsewire import _settings, _tls
from sparsewire._address import Address, is_dns_name, is_local, members_of, split
from sparsewire._error import Error, invalid
from sparsewire._setback import NO_CONNECTION
from sparsewire._token import Token

SERVICE = "/sparsewire.v1.SparsewireService/"

_SETTINGS = (
    ("grpc.max_receive_message_length", -1),
    # A deadline does not end a send to a frozen peer; keepalive does.
    ("grpc.keepalive_time_ms", 20_000),
    ("grpc.keepalive_timeout_ms", 20_000),
    ("grpc.http2.ping_timeout_ms", 20_000),
    ("grpc.http2.max_pings_without_data", 0),
    # gRPC's own pauses grow to two minutes, which would hide a restarted server for as long.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 2_000),
    # gRPC's retries stay transparent ones only if no policy can come from DNS.
    ("grpc.service_config_disable_resolution", 1),
    # Clients would otherwise share one socket, and with it a pause after a failed connection.
    ("grpc.use_local_subchannel_pool", 1),
    # A name is looked up again when one of its connections ends. gRPC would do so twice a minute at
    # most, in which time every replica may have been replaced.
    ("grpc.dns_min_time_between_resolutions_ms", 1_000),
)
# Where another replica can take over, a frozen one is given up sooner. This is above the server's
# least time between pings, and the five seconds for which gRPC may leave a socket unread.
_REPLICA_SETTINGS = dict.fromkeys(
    (
        "grpc.keepalive_time_ms",
        "grpc.keepalive_timeout_ms",
        "grpc.http2.ping_timeout_ms",
        "grpc.min_reconnect_backoff_ms",  # Despite its name, the time allowed for connecting.
    ),
    6_000,
)
_TLS_OPTIONS = ("tls", "ca", "server_name", "cert", "key")
_WHY_NO_TOKEN = "; the environment's goes only to the server that SPARSEWIRE_SERVER names"
_YES, _NO = ("1", "true", "t", "yes", "y"), ("0", "false", "f", "no", "n")


class Security(TypedDict, total=False):
    """Each of `ca`, `server_name`, `cert` and `key` implies `tls`."""

    tls: bool
    ca: _tls.FilePath | None
    server_name: str | None
    cert: _tls.FilePath | None
    key: _tls.FilePath | None
    token: str | None
    token_file: _tls.FilePath | None
    cleartext_token: bool


class Endpoint:
    def __init__(self, address: Address | None, security: Security) -> None:
        if unknown := security.keys() - Security.__annotations__.keys():
            raise TypeError(f"connect() got an unexpected keyword argument {min(unknown)!r}")
        security = _settings.read(security, Security.__annotations__)
        usual = os.environ.get("SPARSEWIRE_SERVER") or "127.0.0.1:50051"
        self.members = members_of(usual if address is None or address == "" else address)
        # The environment's credentials are for the environment's server, and go to no other.
        is_usual = self.members == split(usual)
        if is_usual:
            security = _with_environment(security)
        # Whether the address itself shows that one server may stand in for another.
        self.has_replicas = len(self.members) > 1 or is_dns_name(self.members[0])
        self._options: dict[str, int | str] = dict(_SETTINGS)
        if self.has_replicas:
            self._options |= _REPLICA_SETTINGS
        if server_name := security.get("server_name"):
            self._options["grpc.ssl_target_name_override"] = server_name
        self.uses_tls = any(map(security.get, _TLS_OPTIONS))
        if self.uses_tls:
            files = security.get("ca"), security.get("cert"), security.get("key")
            self._credentials = _tls.credentials(*files)
        self.token = self._token_of(security)
        has_variable = any(map(os.environ.get, ("SPARSEWIRE_TOKEN", "SPARSEWIRE_TOKEN_FILE")))
        self._holds_token_back = has_variable and not (is_usual or self.token)

    def open(self, api: Any, member: str) -> Any:
        """A channel of `api`, which is grpc or grpc.aio."""
        options = [*self._options.items(), ("grpc.enable_http_proxy", int(not is_local(member)))]
        if is_dns_name(member) or not is_local(member):
            options.append(("grpc.lb_policy_name", "round_robin"))
        if self.uses_tls:
            return api.secure_channel(member, self._credentials, options)
        return api.insecure_channel(member, options)

    def headers(self) -> tuple[tuple[str, str], ...]:
        """Those of every call."""
        return (self.token.header(),) if self.token else ()

    def error_of(self, member: str, failure: Any) -> Error:
        """Of a gRPC call that has failed. A token that it finds refused is read again."""
        trailers = dict(tuple(failure.trailing_metadata() or ()))
        reason, message = trailers.get("sparsewire-reason", ""), failure.details() or ""
        if not reason:
            cause = message.startswith(NO_CONNECTION) and _tls.likely_cause(message, self.uses_tls)
            message = f"{member}: " + (f"{cause} ({message})" if cause else message)
        if failure.code() == grpc.StatusCode.UNAUTHENTICATED:
            if self.token:
                self.token.expire()
            elif self._holds_token_back:
                message += _WHY_NO_TOKEN
        error = Error(failure.code(), reason, message)
        error.request_id = trailers.get("x-request-id", "")
        # In gRPC's protocol, a hint that is negative or no number forbids a retry.
        if (hint := trailers.get("grpc-retry-pushback-ms", "")).isdecimal():
            error.retry_after = int(hint) / 1000
        return error

    def _token_of(self, security: Security) -> Token | None:
        text, path = security.get("token"), security.get("token_file")
        if not (text or path):
            return None
        remote = [member for member in self.members if not is_local(member)]
        if remote and not (self.uses_tls or security.get("cleartext_token")):
            message = f"the token would travel to {remote[0]!r} in the clear"
            raise invalid("INVALID_FIELD", f"{message}; pass tls=True, or cleartext_token=True")
        return Token(text, path)


def _with_environment(given: Security) -> Security:
    """Each option that is not given comes from its variable, such as SPARSEWIRE_TOKEN_FILE."""
    found: dict[str, Any] = {}
    for option, kind in Security.__annotations__.items():
        variable = f"SPARSEWIRE_{option.upper()}"
        if text := os.environ.get(variable):
            if kind is bool and text.lower() not in _YES + _NO:
                raise invalid("INVALID_FIELD", f"{variable} must be true or false")
            found[option] = text.lower() in _YES if kind is bool else text
    if "token_file" in found:
        found["token"] = None
    if "token" in given or "token_file" in given:
        found |= {"token": None, "token_file": None}
    return cast(Security, {**found, **given})
