"""TLS credentials from PEM files, checked here because gRPC would only log what is wrong."""

import codecs
import os
import ssl
from pathlib import Path
from typing import NoReturn, TypeAlias

import grpc

from sparsewire._error import invalid

FilePath: TypeAlias = str | os.PathLike[str]

_LARGEST_FILE = 1 << 20

# From what gRPC says of a connection that failed, to the likely cause.
_TLS_CAUSES = {
    "WRONG_VERSION_NUMBER": "the server does not seem to speak TLS",
    "certificate has expired": "the server's certificate has expired",
    "CERTIFICATE_VERIFY_FAILED": "no trusted CA has signed the server's certificate",
    "Hostname Verification": "the server's certificate is for another name; try server_name=",
    "not in peer certificate": "the server's certificate is for another name; try server_name=",
}
_HANG_UPS = ("Socket closed", "reset by peer", "Broken pipe", "End of TCP stream", "ALERT")


def credentials(
    ca: FilePath | None, cert: FilePath | None, key: FilePath | None
) -> grpc.ChannelCredentials:
    """Without `ca`, the system's roots are trusted, or where it has no such file, gRPC's own."""
    if bool(cert) != bool(key):
        raise invalid("INVALID_FIELD", "a client certificate and its key must be given together")
    ca = ca or ssl.get_default_verify_paths().cafile
    roots = _certificates("CA file", ca) if ca else None
    if not (cert and key):
        return grpc.ssl_channel_credentials(roots)
    chain = _certificates("certificate file", cert)
    return grpc.ssl_channel_credentials(roots, _key_of(cert, key), chain)


def likely_cause(details: str, uses_tls: bool) -> str | None:
    """Of a failure to connect, if it may lie in TLS or in the lack of it."""
    for sign, cause in _TLS_CAUSES.items():
        if sign in details:
            return cause
    if not any(sign in details for sign in _HANG_UPS):
        return None
    if uses_tls:
        return "the server hung up; it may want a client certificate from its CA, or not speak TLS"
    return "the server hung up; it may want TLS"


def _read(what: str, path: FilePath) -> bytes:
    if "-----BEGIN" in str(path):
        raise invalid("INVALID_FIELD", f"the {what} is given as PEM text, but must be a path")
    try:
        with Path(path).open("rb") as file:
            return file.read(_LARGEST_FILE).removeprefix(codecs.BOM_UTF8)
    except OSError as failure:
        _refuse(what, path, f"cannot be read: {failure.strerror}")


def _certificates(what: str, path: FilePath) -> bytes:
    pem = _read(what, path)
    try:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_verify_locations(cadata=pem.decode("ascii", "ignore"))
    except (ssl.SSLError, ValueError):
        _refuse(what, path, "holds no valid PEM certificate")
    return pem


def _key_of(cert: FilePath, key: FilePath) -> bytes:
    pem = _read("key file", key)
    try:
        # Without a password, OpenSSL would ask the terminal for one.
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_cert_chain(cert, key, password="")
    except ssl.SSLError as failure:
        if failure.reason in ("KEY_VALUES_MISMATCH", "NO_CERTIFICATE_ASSIGNED"):
            _refuse("key file", key, f"does not match the certificate in {os.fspath(cert)!r}")
        _refuse("key file", key, "holds no PEM private key, or one with a passphrase")
    return pem


def _refuse(what: str, path: FilePath, fault: str) -> NoReturn:
    raise invalid("INVALID_FILE", f"the {what} {os.fspath(path)!r} {fault}") from None
