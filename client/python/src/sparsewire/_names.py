"""The spelling of names and of pins."""

import re
import reprlib

from sparsewire._error import invalid

LONGEST = 128

_NAME = re.compile(rf"(?!\.)[A-Za-z0-9_.-]{{1,{LONGEST}}}")
_VERSION = re.compile(r"[0-9a-fA-F]{12,64}")


def is_name(text: str) -> bool:
    return bool(_NAME.fullmatch(text))


def check_name(name: object) -> str:
    if isinstance(name, str) and is_name(name):
        return name
    rule = f"must be 1 to {LONGEST} of A-Z, a-z, 0-9, '_', '.' and '-', and not start with a dot"
    if isinstance(name, str) and "@" in name:
        rule = "pins a version, but this call takes the name alone"
    raise invalid("INVALID_NAME", f"name {reprlib.repr(name)} {rule}")


def check_prefix(prefix: object) -> str:
    if isinstance(prefix, str) and prefix.isascii():
        return prefix
    raise invalid("INVALID_NAME", f"prefix {reprlib.repr(prefix)} must be the start of a name")


def check_reference(reference: object) -> str:
    """Takes "name" or "name@version"."""
    if not isinstance(reference, str) or "@" not in reference:
        return check_name(reference)
    name, _, version = reference.partition("@")
    check_name(name)
    if not _VERSION.fullmatch(version):
        raise invalid(
            "INVALID_NAME", f"version {reprlib.repr(version)} must be 12 to 64 hexadecimal digits"
        )
    return reference
