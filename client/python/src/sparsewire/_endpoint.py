"""Where a server is, and how it is reached. All is checked before any socket is opened."""

import ipaddress
import os
from typing import Any, TypedDict, cast

from sparsewire import _tls
from sparsewire._error import invalid
from sparsewire._token import Token

_SETTINGS = (
    ("grpc.max_receive_message_length", -1),
    # A deadline does not end a send to a frozen peer; keepalive does.
    ("grpc.keepalive_time_ms", 20_000),
    ("grpc.keepalive_timeout_ms", 20_000),
    ("grpc.http2.max_pings_without_data", 0),
    # gRPC's own pauses grow to two minutes, which would hide a restarted server for as long.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 2_000),
    # gRPC's retries stay transparent ones only if no policy can come from DNS.
    ("grpc.service_config_disable_resolution", 1),
    # Clients would otherwise share one socket, and with it a pause after a failed connection.
    ("grpc.use_local_subchannel_pool", 1),
)
_TLS_OPTIONS = ("tls", "ca", "server_name", "cert", "key")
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
    def __init__(self, address: str | None, security: Security) -> None:
        if unknown := security.keys() - Security.__annotations__.keys():
            raise TypeError(f"connect() got an unexpected keyword argument {min(unknown)!r}")
        # The environment's credentials are for the environment's server, and go to no other.
        if not address:
            address = os.environ.get("SPARSEWIRE_SERVER") or "127.0.0.1:50051"
            security = _with_environment(security)
        # Left to itself, gRPC would try port 443.
        if not address.startswith("unix:") and not address.rpartition(":")[2].isdigit():
            raise invalid("INVALID_FIELD", f"{address!r} is not HOST:PORT or unix:PATH")
        self.address = address
        self._options: list[tuple[str, int | str]] = [
            *_SETTINGS,
            ("grpc.enable_http_proxy", int(not is_local(address))),
        ]
        if server_name := security.get("server_name"):
            self._options.append(("grpc.ssl_target_name_override", server_name))
        self.uses_tls = any(map(security.get, _TLS_OPTIONS))
        if self.uses_tls:
            files = security.get("ca"), security.get("cert"), security.get("key")
            self._credentials = _tls.credentials(*files)
        self.token = self._token_of(security)

    def open(self, api: Any) -> Any:
        """A channel of `api`, which is grpc or grpc.aio."""
        if self.uses_tls:
            return api.secure_channel(self.address, self._credentials, self._options)
        return api.insecure_channel(self.address, self._options)

    def _token_of(self, security: Security) -> Token | None:
        text, path = security.get("token"), security.get("token_file")
        if not (text or path):
            return None
        if not (self.uses_tls or is_local(self.address) or security.get("cleartext_token")):
            message = f"the token would travel to {self.address!r} in the clear"
            raise invalid("INVALID_FIELD", f"{message}; pass tls=True, or cleartext_token=True")
        return Token(text, path)


def is_local(address: str) -> bool:
    """Whether it is a unix socket or loopback, by its spelling alone."""
    host = address.rpartition(":")[0]
    if address.startswith("unix:") or host.lower() == "localhost":
        return True
    try:
        if host.startswith("[") and host.endswith("]"):
            return ipaddress.IPv6Address(host[1:-1]) == ipaddress.IPv6Address("::1")
        return ipaddress.IPv4Address(host).is_loopback
    except ValueError:
        return False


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
