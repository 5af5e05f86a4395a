"""The calls that change the form of an array."""

from typing import Any, Unpack

from numpy.typing import DTypeLike

from sparsewire import _catalog, _compression, _conversion
from sparsewire._array import Array, Format, Layout
from sparsewire._catalog import Named
from sparsewire._channel import Channel, call
from sparsewire._client.base import Calls
from sparsewire._compression import Pruning
from sparsewire._conversion import Conversion, ConversionOptions
from sparsewire._error import invalid
from sparsewire._matrix import BaseMatrix, MatrixT, source_of
from sparsewire._packing import pack_matrix_or_filter
from sparsewire._steps import Steps


class ConversionCalls(Calls[Channel, MatrixT]):
    @call
    def convert(
        self,
        source: Any,
        format: Format | None = None,
        *,
        store_as: str | None = None,
        stage: bool = False,
        if_generation: int | None = None,
        timeout: float | None = None,
        **options: Unpack[ConversionOptions],
    ) -> Steps[Any]:
        """Converts a Matrix, or anything that put takes, as Matrix.get does.

        With `store_as`, the result becomes a version of that name, and comes back as a Matrix.
        """
        destination = _catalog.optional_destination(store_as, stage, if_generation)
        take = source_of if isinstance(source, BaseMatrix) else pack_matrix_or_filter
        operand, conversion = take("source", source), Conversion(format, **options)
        room = yield from self._room()
        if destination is None:
            return (yield from _conversion.convert(operand, conversion, room))
        return self._handle((yield from _conversion.store(operand, conversion, destination, room)))

    @call
    def compress(
        self,
        source: Any,
        format: Format | None = None,
        *,
        layout: Layout = "plain",
        prune: Pruning | None = None,
        threshold: float | None = None,
        top_n: int | None = None,
        dtype: DTypeLike | None = None,
        store_as: str | None = None,
        stage: bool = False,
        if_generation: int | None = None,
        timeout: float | None = None,
    ) -> Steps[Any]:
        """Prunes a Matrix, or anything that put takes, and returns it as a Compressed.

        It drops magnitudes of at most `threshold`, keeps the `top_n` largest of each row, and then
        gives the result `format`. "2:4" and "1:2" refuse a group with too many non-zeros, unless
        `prune` says which to keep. `dtype` is as in put, except that int8 stays i8. With
        `store_as`, the result is a pair of a Matrix and a CompressionReport.
        """
        destination = _catalog.optional_destination(store_as, stage, if_generation)
        compression = _compression.encode(format, layout, prune, threshold, top_n)
        operand: Named | Array
        if not isinstance(source, BaseMatrix):
            operand = _compression.pack_source(source, dtype)
        elif dtype is None:
            operand = source_of("source", source)
        else:
            raise invalid("INVALID_FIELD", "dtype is set, but source is a Matrix; convert it first")
        room = yield from self._room()
        if destination is None:
            return (yield from _compression.fetch(operand, compression, room))
        named, report = yield from _compression.store(operand, compression, destination, room)
        return self._handle(named), report
