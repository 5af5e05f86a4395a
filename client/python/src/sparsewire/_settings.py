"""The numbers and flags that steer a call, as Python's own types. The server checks their ranges.

NumPy's scalars must go no further: a float32 timeout would round the deadline that it is added to.
"""

import numbers
import reprlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from sparsewire._error import Error, invalid

_MOST = 2**63 - 1


def flag(field: str, given: Any) -> bool:
    """Not its truth, by which "false" would be set."""
    if isinstance(value := _plain(given), int) and value in (0, 1):
        return bool(value)
    raise _refusal(field, given, "True or False")


def whole(field: str, given: Any) -> int:
    """One that no message can hold becomes the nearest that can."""
    if isinstance(value := _plain(given), int) and not isinstance(value, bool):
        return max(-_MOST, min(value, _MOST))
    raise _refusal(field, given, "a whole number")


def real(field: str, given: Any) -> float:
    if isinstance(value := _plain(given), numbers.Real):
        with suppress(OverflowError):
            return float(value)
    raise _refusal(field, given, "a real number")


def number(field: str, given: Any) -> complex:
    if isinstance(value := _plain(given), numbers.Complex):
        with suppress(OverflowError):
            return complex(value)
    raise _refusal(field, given, "a number")


def extents(field: str, given: Any) -> tuple[int, ...]:
    with suppress(TypeError, Error):
        return tuple(whole(field, each) for each in given)
    raise _refusal(field, given, "a tuple of whole numbers")


def at_least(field: str, count: int | None, least: int) -> int | None:
    """For a count that the client itself relies on."""
    if count is not None and count < least:
        raise _refusal(field, count, f"a whole number, at least {least}")
    return count


_READERS: dict[Any, Callable[[str, Any], Any]] = {
    annotation: reader
    for kind, reader in {bool: flag, int: whole, float: real, complex: number}.items()
    for annotation in (kind, kind | None)
}


def read(options: Mapping[str, Any], annotations: Mapping[str, Any]) -> Any:
    """Reads each keyword that is annotated as a flag or a number, unless it is None."""
    plain = dict(options)
    for key, given in options.items():
        if given is not None and (reader := _READERS.get(annotations.get(key))):
            plain[key] = reader(key, given)
    return plain


def _plain(given: Any) -> Any:
    return given.item() if getattr(given, "ndim", None) == 0 else given


def _refusal(field: str, given: Any, rule: str) -> Error:
    return invalid("INVALID_FIELD", f"{field} is {reprlib.repr(given)}, but must be {rule}")
