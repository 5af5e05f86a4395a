"""The spelling of an address: one member, or several. Nothing here resolves a name."""

import ipaddress
import reprlib
from collections.abc import Sequence
from typing import TypeAlias

from sparsewire._error import invalid

Address: TypeAlias = str | Sequence[str]

_MOST_MEMBERS = 64
_FORMS = "HOST:PORT, dns:///NAME:PORT or unix:PATH"


def members_of(address: Address) -> list[str]:
    """There is at least one. Spaces around them and spare commas do not count."""
    texts = [address] if isinstance(address, str) else address
    if not isinstance(texts, Sequence) or not all(isinstance(text, str) for text in texts):
        message = f"the address {reprlib.repr(address)} is not a string or a list of strings"
        raise invalid("INVALID_FIELD", message)
    members = [member for text in texts for member in split(text)]
    if not members:
        raise invalid("INVALID_FIELD", f"the address is empty, but must be {_FORMS}")
    if len(members) > _MOST_MEMBERS:
        message = f"the address lists more than {_MOST_MEMBERS} servers; give them a DNS name"
        raise invalid("INVALID_FIELD", message)
    for member in members:
        if member.startswith("unix:"):
            continue
        if len(member.split()) > 1:
            raise invalid("INVALID_FIELD", f"{member!r} has a space; put commas between addresses")
        # Left to itself, gRPC would try port 443.
        has_port = ":" in member and member.rpartition(":")[2].isdigit()
        if not has_port or member.startswith(("http://", "https://")):
            raise invalid("INVALID_FIELD", f"{member!r} is not {_FORMS}")
        if "[" not in member and ("::" in member or member.count(":") >= 7):
            raise invalid("INVALID_FIELD", f"{member!r} needs brackets, as in [::1]:50051")
    return members


def split(address: str) -> list[str]:
    """Its members, unchecked."""
    return [part.strip() for part in address.split(",") if part.strip()]


def is_dns_name(member: str) -> bool:
    """Whether it is written as dns:///NAME:PORT, and so stands for replicas that come and go."""
    return member.startswith("dns://")


def is_local(member: str) -> bool:
    """Whether it is a unix socket or loopback."""
    host = member.removeprefix("dns:///").rpartition(":")[0]
    if member.startswith("unix:") or host.lower() == "localhost":
        return True
    try:
        if host.startswith("[") and host.endswith("]"):
            return ipaddress.IPv6Address(host[1:-1]) == ipaddress.IPv6Address("::1")
        return ipaddress.IPv4Address(host).is_loopback
    except ValueError:
        return False
