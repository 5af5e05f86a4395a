"""The signature that a caller sees, from that of the steps of a call."""

import inspect
from collections.abc import Callable, Iterator
from inspect import Parameter, Signature
from typing import Any, TypeVar, get_args

from numpy.typing import DTypeLike


class _Shown(str):
    """Stands in a signature without quotes."""

    __repr__ = str.__str__


def public_signature(steps: Callable[..., Any]) -> Signature:
    """Spells out `**options: Unpack[...]`, and returns the R of `Steps[R]`."""
    written = inspect.signature(steps)
    parameters = [
        each.replace(annotation=_readable(each.annotation))
        for parameter in written.parameters.values()
        for each in _spelt_out(parameter)
    ]
    *_, result = get_args(written.return_annotation)
    return Signature(parameters, return_annotation=_readable(result))


def unknown_keyword(method: str, signature: Signature, given: dict[str, Any]) -> TypeError:
    unknown = next(key for key in given if key not in signature.parameters)
    known = [key for key, each in signature.parameters.items() if each.kind is each.KEYWORD_ONLY]
    return TypeError(
        f"{method}() got an unexpected keyword argument {unknown!r}; "
        f"its keywords are {', '.join(sorted(known))}"
    )


def _spelt_out(parameter: Parameter) -> Iterator[Parameter]:
    if parameter.kind is not Parameter.VAR_KEYWORD:
        yield parameter
        return
    (options,) = get_args(parameter.annotation)
    for key, kind in options.__annotations__.items():
        yield Parameter(key, Parameter.KEYWORD_ONLY, default=_Shown("..."), annotation=kind)


def _readable(annotation: Any) -> Any:
    """The one type variable of a call is its client's Matrix, and DTypeLike fills many lines."""
    if isinstance(annotation, TypeVar):
        return _Shown("Matrix")
    return _Shown("DTypeLike | None") if annotation == DTypeLike | None else annotation
