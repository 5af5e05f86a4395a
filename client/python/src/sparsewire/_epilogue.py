"""What becomes of a product before it is returned."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeAlias, TypedDict, get_args

import numpy as np
from numpy.typing import DTypeLike

from sparsewire import _dtypes, _operand, _wire
from sparsewire._catalog import Named
from sparsewire._dense import Dense
from sparsewire._dtypes import Dtype, Numbers
from sparsewire._error import invalid
from sparsewire._v1 import compute_pb2

Activation: TypeAlias = Literal["relu", "relu_sq", "gelu", "gelu_tanh", "silu", "tanh"]
Gate: TypeAlias = Literal["glu", "swiglu", "reglu", "geglu", "swiglu_oai"]
Pairing: TypeAlias = Literal["interleaved", "concatenated"]
Order: TypeAlias = Literal["C", "F"]

PER_ROW = ("scale_per_row", "bias_per_row")
PER_COLUMN = ("scale_per_column", "bias_per_column")

_CHOICES = {"activation": Activation, "gate": Gate, "pairing": Pairing, "order": Order}


class UngatedOptions(TypedDict, total=False):
    """The keywords of an epilogue that keeps its shape."""

    alpha: complex
    beta: complex
    c: Any
    scale_per_row: Any
    scale_per_column: Any
    bias_per_row: Any
    bias_per_column: Any
    activation: Activation | None
    dtype: DTypeLike | None
    order: Order


class EpilogueOptions(UngatedOptions, total=False):
    """The keywords that multiply, elementwise and Step share."""

    gate: Gate | None
    pairing: Pairing


@dataclass(frozen=True)
class Epilogue:
    """`operands` holds c, if it is read, and the vectors, by their keywords."""

    alpha: complex = 1
    beta: complex = 0
    operands: dict[str, Named | Dense] = field(default_factory=dict)
    activation: Activation | None = None
    gate: Gate | None = None
    pairing: Pairing = "interleaved"
    dtype: Dtype | None = None
    order: Order = "C"

    @classmethod
    def of(
        cls, options: EpilogueOptions, operand_of: Callable[[str, Any], Named | Dense]
    ) -> "Epilogue":
        if unknown := options.keys() - EpilogueOptions.__annotations__:
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        given: dict[str, Any] = {key: each for key, each in options.items() if each is not None}
        for key, kind in _CHOICES.items():
            if key in given:
                _wire.encode_word(key, given[key], dict.fromkeys(get_args(kind)))
        operands = {
            key: _with_known_dtype(key, operand_of(key, given[key]))
            for key in (*PER_ROW, *PER_COLUMN)
            if key in given
        }
        if "c" in given and "beta" not in given:
            raise invalid("INVALID_FIELD", "c is given, so beta is needed; beta=1 adds c as it is")
        if beta := given.get("beta", 0):
            if "c" not in given:
                raise invalid("INVALID_FIELD", "beta is not 0, so c is needed")
            operands["c"] = operand_of("c", given["c"])
        return cls(
            given.get("alpha", 1),
            beta,
            operands,
            dtype=_dtypes.parse(given["dtype"]) if "dtype" in given else None,
            **{key: given[key] for key in _CHOICES if key in given},
        )

    @property
    def c(self) -> Named | Dense | None:
        return self.operands.get("c")

    @property
    def is_plain_sum(self) -> bool:
        """Whether it is no more than alpha P + beta c."""
        return self.operands.keys() <= {"c"} and not (self.activation or self.gate)

    def result_dtype(self, x: Dtype) -> Dtype:
        return self.dtype or (_dtypes.I32 if x == _dtypes.I8 else x)

    def for_x(self, x: Dtype) -> "Epilogue":
        """With c in the dtype of the result."""
        if not isinstance(self.c, Dense):
            return self
        return self.with_operands(c=self.c.cast("c", self.result_dtype(x)))

    def with_operands(self, **operands: Named | Dense) -> "Epilogue":
        return replace(self, operands=self.operands | operands)

    def arrange(self, y: Numbers, batched: bool) -> Numbers:
        """Puts each item of a row-major result in the order that was asked for."""
        if self.order == "C" or y.ndim - batched < 2:
            return y
        return np.ascontiguousarray(y.swapaxes(-1, -2)).swapaxes(-1, -2)

    def encode(self, payloads: list[memoryview]) -> compute_pb2.Epilogue:
        parts: dict[str, Any] = {
            key: _operand.encode(operand, payloads) for key, operand in self.operands.items()
        }
        return compute_pb2.Epilogue(
            alpha=self.alpha.real,
            alpha_imag=self.alpha.imag,
            beta=self.beta.real,
            beta_imag=self.beta.imag,
            activation=self.activation and f"ACTIVATION_{self.activation.upper()}",
            gate=self.gate and f"GATE_{self.gate.upper()}",
            pairing=self.gate and f"PAIRING_{self.pairing.upper()}",
            dtype=_dtypes.CODES[self.dtype] if self.dtype else None,
            order=compute_pb2.ORDER_COLUMN_MAJOR if self.order == "F" else None,
            **parts,
        )


def _with_known_dtype(key: str, vector: Named | Dense) -> Named | Dense:
    """The server rounds a vector itself, but knows only some dtypes."""
    if isinstance(vector, Named) or vector.dtype in _dtypes.CODES:
        return vector
    return vector.cast(key, _dtypes.C128 if _dtypes.is_complex(vector.dtype) else _dtypes.F64)
