"""The numbers that steer a call, checked as far as it takes to put them in a message."""

import numbers
from typing import Any

from sparsewire._error import invalid


def real_setting(field: str, given: Any) -> float | None:
    """The server checks its range."""
    if given is not None and not isinstance(given, numbers.Real):
        raise invalid("INVALID_FIELD", f"{field} is {given!r}, but must be a real number")
    return None if given is None else float(given)


def count_setting(field: str, given: Any, least: int) -> int | None:
    if given is None:
        return None
    if not isinstance(given, numbers.Integral) or int(given) < least:
        raise invalid(
            "INVALID_FIELD", f"{field} is {given!r}, but must be a whole number, at least {least}"
        )
    return min(int(given), 2**63 - 1)
