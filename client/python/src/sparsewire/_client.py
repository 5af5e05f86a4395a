"""The calls of a client, written once for both channels."""

import builtins
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Generic, Unpack

from numpy.typing import DTypeLike

from sparsewire import (
    _catalog,
    _chain,
    _compression,
    _conversion,
    _convolution,
    _dtypes,
    _multiplication,
    _names,
    _pagerank,
    _pipeline,
    _records,
    _solving,
    _top_k,
    _wire,
)
from sparsewire._array import Array, Format, Layout
from sparsewire._catalog import Destination, Named
from sparsewire._chain import Step
from sparsewire._channel import Channel, call
from sparsewire._compression import Pruning
from sparsewire._conv_call import Kind
from sparsewire._convergence import Ranking, Solution
from sparsewire._conversion import Conversion, ConversionOptions
from sparsewire._convolution import Convolution, DgradOptions, FpropOptions, WgradOptions
from sparsewire._dtypes import Numbers
from sparsewire._epilogue import Epilogue, EpilogueOptions
from sparsewire._error import invalid
from sparsewire._hits import Hits
from sparsewire._label_lists import LabelOptions
from sparsewire._matrix import BaseMatrix, MatrixT, dense_operand_of, named_or_given, source_of
from sparsewire._multiplication import DeliveryOptions, ElementwiseOptions, ProductOptions
from sparsewire._packing import pack_matrix_or_filter, with_labels
from sparsewire._pipeline import Pipeline
from sparsewire._product import OPS, Op, Product
from sparsewire._records import CallInfo, Description, NameInfo, ServerInfo
from sparsewire._solving import Method, SolveOptions
from sparsewire._steps import Steps, ask
from sparsewire._top_k import TopKOptions
from sparsewire._v1 import catalog_pb2

# More than the names, shapes and numbers of any request or reply take.
_HEADER_BYTES = 4096


class BaseClient(ABC, Generic[Channel, MatrixT]):
    """Every call takes `timeout`, in seconds for all its RPCs together, and raises Error."""

    def __init__(self, channel: Channel) -> None:
        self._channel: Channel = channel
        self._server: ServerInfo | None = None

    @call
    def put(
        self,
        name: str,
        matrix: Any,
        *,
        dtype: DTypeLike | None = None,
        row_labels: Any = None,
        column_labels: Any = None,
        labels: Any = None,
        stage: bool = False,
        if_generation: int | None = None,
        wait: bool = False,
        timeout: float | None = None,
    ) -> Steps[MatrixT]:
        """Stores a SciPy or NumPy array, a Batch or an Array, and returns it pinned.

        Integers and booleans become f64 unless `dtype` is given. `stage` keeps the version without
        moving the name to it. `if_generation` fails with ABORTED unless the name has it. `wait`
        returns only when A @ x is tuned for every width that a batch of vectors can have.

        `row_labels` and `column_labels` are each a sequence or a vector of distinct ints or strs.
        `labels` serves both axes of a square matrix, or the elements of a vector.

        An array with four axes is a filter [K, R, S, C], and is stored as its matrix [K, R S C].
        """
        destination = Destination(name, stage, if_generation)
        array = pack_matrix_or_filter(
            "matrix", matrix, None if dtype is None else _dtypes.parse(dtype)
        )
        array = with_labels(array, row_labels, column_labels, labels)
        room = yield from self._room()
        return self._handle((yield from _catalog.put(destination, array, room, wait)))

    @call
    def matrix(self, name: str, *, timeout: float | None = None) -> Steps[MatrixT]:
        """The matrix that follows "name", or the one that "name@version" pins."""
        named = yield from _catalog.resolve(name)
        return self._handle(replace(named, pinned="@" in name))

    @call
    def multiply(
        self,
        a: Any,
        x: Any,
        *,
        op: Op = "none",
        timeout: float | None = None,
        **options: Unpack[ProductOptions],
    ) -> Steps[Any]:
        """As Matrix.multiply, for an `a` that travels with the call and is not kept."""
        _wire.encode_word("op", op, OPS)
        result, _ = yield from self._multiply(source_of("a", a), op, False, x, **options)
        return result

    @call
    def top_k(
        self,
        a: Any,
        queries: Any,
        k: int = 10,
        *,
        op: Op = "none",
        timeout: float | None = None,
        **options: Unpack[TopKOptions],
    ) -> Steps[Hits]:
        """As Matrix.top_k, for an `a` that travels with the call and is not kept."""
        _wire.encode_word("op", op, OPS)
        hits, _ = yield from self._top_k(source_of("a", a), op, queries, k, **options)
        return hits

    @call
    def solve(
        self,
        a: Any,
        b: Any,
        method: Method = "cg",
        *,
        op: Op = "none",
        timeout: float | None = None,
        **options: Unpack[SolveOptions],
    ) -> Steps[Solution]:
        """As Matrix.solve, for an `a` that travels with the call and is not kept."""
        _wire.encode_word("op", op, OPS)
        solution, _ = yield from self._solve(source_of("a", a), op, False, b, method, **options)
        return solution

    @call
    def chain(
        self,
        steps: Sequence[Step],
        x: Any,
        *,
        deterministic: bool = False,
        timeout: float | None = None,
        **options: Unpack[DeliveryOptions],
    ) -> Steps[Any]:
        """Multiplies x by each Step in turn, in one call. The keywords are as in Matrix.multiply.

        Only x is cast, so each step's result must have a dtype that the next matrix takes.
        """
        compute = partial(_chain.chain, tuple(steps), dense_operand_of("x", x), deterministic)
        result, _ = yield from self._deliver(compute, **options)
        return result

    @call
    def elementwise(
        self, x: Any, *, timeout: float | None = None, **options: Unpack[ElementwiseOptions]
    ) -> Steps[Any]:
        """As Matrix.multiply, with x in place of the product: `alpha * x + beta * c` and so on.

        x is dense: an array with any strides, a Batch, a Matrix or its .T. Integers other than i8
        and i32 become f64.
        """
        transpose = isinstance(x, BaseMatrix) and x._op == "transpose"
        operand = dense_operand_of("x", x.T if transpose else x)

        def compute(
            destination: Destination | None, room: int, **rest: Unpack[EpilogueOptions]
        ) -> Steps[tuple[Numbers | Named, CallInfo]]:
            pipeline = Pipeline(operand, [Epilogue.of(rest, dense_operand_of)], (), transpose)
            return _pipeline.run(pipeline, destination, room)

        result, _ = yield from self._deliver(compute, **options)
        return result

    @call
    def conv2d(
        self,
        x: Any,
        filter: Any,
        *,
        x_shape: Sequence[int] | None = None,
        timeout: float | None = None,
        **options: Unpack[FpropOptions],
    ) -> Steps[Any]:
        """Convolves images [N, H, W, C] by a filter [K, R, S, C/G], and returns [N, P, Q, K].

        The filter has those four axes, or is their matrix [K, R S C/G]: a Matrix, a name, or
        anything that put takes. A matrix that does not know its `filter_size` is taken as a square
        with an odd side.

        `stride`, `padding`, `dilation`, `filter_size` and `output_size` are each a height and a
        width, or one number for both. `padding` may be "same". `groups` is G. `mode` is
        "cross_correlation", as in PyTorch, or "convolution". `split_k` hints at the parts of a sum.

        The other keywords are those of Matrix.multiply, without a gate. A row is a channel of the
        result, a column is a pixel, and `c` has the result's shape. `order="F"` is NCHW in memory.

        Stored images have a row for each pixel, in one matrix or in a batch of N. A stored x needs
        `x_shape`. A stored result is a batch, unless a stored x or c is not.
        """
        return self._convolve("fprop", {"x": x}, filter, x_shape, options)

    @call
    def conv2d_dgrad(
        self,
        dy: Any,
        filter: Any,
        x_shape: Sequence[int],
        *,
        timeout: float | None = None,
        **options: Unpack[DgradOptions],
    ) -> Steps[Any]:
        """The gradient [N, H, W, C] of conv2d's x, from the gradient `dy` of its result.

        The keywords are those of conv2d. Of the epilogue there are only `dtype` and `order`.
        """
        return self._convolve("dgrad", {"dy": dy}, filter, x_shape, options)

    @call
    def conv2d_wgrad(
        self,
        x: Any,
        dy: Any,
        filter: Any,
        dense: bool = False,
        *,
        x_shape: Sequence[int] | None = None,
        timeout: float | None = None,
        **options: Unpack[WgradOptions],
    ) -> Steps[Any]:
        """The gradient of conv2d's filter, at the positions that it stores, or at all if `dense`.

        A dense gradient is [K, R, S, C/G]. Any other is the matrix, as Matrix.get returns it: an
        Array for 2:4 and 1:2, and else SciPy's CSR. The keywords are those of conv2d. Of the
        epilogue there is only `dtype`.
        """
        return self._convolve("wgrad", {"x": x, "dy": dy}, filter, x_shape, options, dense)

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

    @call
    def describe(
        self, name: str, *, picture_size: int = 0, timeout: float | None = None
    ) -> Steps[Description]:
        """Takes "name" or "name@version". A `picture_size` asks for the structure as well."""
        return _catalog.describe(name, picture_size)

    @call
    def list(
        self, prefix: str = "", *, timeout: float | None = None
    ) -> Steps[builtins.list[NameInfo]]:
        """Every name that starts with `prefix`, in byte order."""
        names: builtins.list[NameInfo] = []
        request = catalog_pb2.ListRequest(prefix=prefix)
        while True:
            page, _ = yield from ask("List", request, catalog_pb2.ListResponse)
            names += map(_records.decode_name, page.names)
            if not page.next_page_token:
                return names
            request.page_token = page.next_page_token

    @call
    def promote(
        self,
        version: str | MatrixT,
        *,
        if_generation: int | None = None,
        timeout: float | None = None,
    ) -> Steps[NameInfo]:
        """Points a name at a kept version, given as "name@version" or as a pinned Matrix."""
        reference = version.reference if isinstance(version, BaseMatrix) else version
        request = catalog_pb2.PromoteRequest(
            name=_names.check_reference(reference), if_generation=if_generation
        )
        reply, _ = yield from ask("Promote", request, catalog_pb2.PromoteResponse)
        return _records.decode_name(reply.name)

    @call
    def delete(
        self, name: str, *, if_generation: int | None = None, timeout: float | None = None
    ) -> Steps[None]:
        """Removes a name with all its versions."""
        request = catalog_pb2.DeleteRequest(
            name=_names.check_name(name), if_generation=if_generation
        )
        yield from ask("Delete", request, catalog_pb2.DeleteResponse)

    @call
    def info(self, *, timeout: float | None = None) -> Steps[ServerInfo]:
        """The server's release, back end, device and limits, and what it lets this caller do."""
        return self._info()

    def _info(self) -> Steps[ServerInfo]:
        self._server = yield from _catalog.info()
        return self._server

    def _room(self) -> Steps[int]:
        """The most bulk bytes in a message."""
        server = self._server or (yield from self._info())
        return server.limits.max_message_bytes - _HEADER_BYTES

    @abstractmethod
    def _handle(self, named: Named) -> MatrixT: ...

    def _multiply(
        self,
        a: Named | Array,
        op: Op,
        conjugate: bool,
        x: Any,
        *,
        deterministic: bool = False,
        **options: Unpack[ElementwiseOptions],
    ) -> Steps[tuple[Any, CallInfo]]:
        def compute(
            destination: Destination | None, room: int, **rest: Unpack[EpilogueOptions]
        ) -> Steps[tuple[Numbers | Named, CallInfo]]:
            epilogue = Epilogue.of(rest, dense_operand_of)
            product = Product(a, op, dense_operand_of("x", x), epilogue, deterministic)
            return _multiplication.multiply(product, conjugate, destination, room)

        return self._deliver(compute, **options)

    def _top_k(
        self,
        a: Named | Array,
        op: Op,
        queries: Any,
        k: int,
        *,
        exclude: Any = None,
        allow: Any = None,
        min_score: float | None = None,
        store_as: str | None = None,
        stage: bool = False,
        if_generation: int | None = None,
        **options: Unpack[LabelOptions],
    ) -> Steps[tuple[Hits, CallInfo]]:
        destination = _catalog.optional_destination(store_as, stage, if_generation)
        given = {"queries": queries, "exclude": exclude, "allow": allow}
        operands = {key: named_or_given(key, each) for key, each in given.items()}
        room = yield from self._room()
        hits = yield from _top_k.top_k(
            a, op, k, min_score, destination, room, **operands, **options
        )
        if destination:
            hits = replace(hits, scores=self._handle(hits.scores))
        return hits, hits.info

    def _solve(
        self,
        a: Named | Array,
        op: Op,
        conjugate: bool,
        b: Any,
        method: Method,
        *,
        x0: Any = None,
        accept_unconverged: bool = False,
        store_as: str | None = None,
        stage: bool = False,
        if_generation: int | None = None,
        **options: Any,
    ) -> Steps[tuple[Solution, CallInfo]]:
        destination = _catalog.optional_destination(store_as, stage, if_generation)
        settings = _solving.settings_of(method, **options)
        operands = {"b": dense_operand_of("b", b)}
        if x0 is not None:
            operands["x0"] = dense_operand_of("x0", x0)
        room = yield from self._room()
        solution = yield from _solving.solve(
            a, op, conjugate, operands, settings, destination, accept_unconverged, room
        )
        if destination:
            solution = replace(solution, x=self._handle(solution.x))
        return solution, solution.info

    def _pagerank(
        self,
        a: Named,
        op: Op,
        damping: float,
        *,
        seeds: Any = None,
        accept_unconverged: bool = False,
        store_as: str | None = None,
        stage: bool = False,
        if_generation: int | None = None,
        **options: Any,
    ) -> Steps[tuple[Ranking, CallInfo]]:
        destination = _catalog.optional_destination(store_as, stage, if_generation)
        seeds = named_or_given("seeds", seeds)
        room = yield from self._room()
        ranking = yield from _pagerank.pagerank(
            a, op, seeds, destination, accept_unconverged, room, damping=damping, **options
        )
        if destination:
            ranking = replace(ranking, scores=self._handle(ranking.scores))
        return ranking, ranking.info

    def _convolve(
        self,
        kind: Kind,
        images: dict[str, Any],
        filter: Any,
        x_shape: Sequence[int] | None,
        options: Mapping[str, Any],
        dense_gradient: bool = False,
    ) -> Steps[Any]:
        def by(matrix: Named | Array) -> Steps[tuple[Any, CallInfo]]:
            def compute(
                destination: Destination | None, room: int, **rest: Any
            ) -> Steps[tuple[Any, CallInfo]]:
                convolution = Convolution.of(kind, images, x_shape, dense_gradient, rest)
                return _convolution.convolve(convolution, matrix, destination, room)

            return self._deliver(compute, **options)

        matrix = yield from _convolution.filter_of(filter)
        if isinstance(filter, BaseMatrix):
            return (yield from filter._serve(by))
        result, _ = yield from by(matrix)
        return result

    def _deliver(
        self,
        compute: Callable[..., Steps[tuple[Numbers | Named, CallInfo]]],
        store_as: str | None = None,
        stage: bool = False,
        if_generation: int | None = None,
        with_info: bool = False,
        **rest: Any,
    ) -> Steps[tuple[Any, CallInfo]]:
        """Runs `compute(destination, room, **rest)`. Gives what was asked for, and the info."""
        destination = _catalog.optional_destination(store_as, stage, if_generation)
        y, info = yield from compute(destination, (yield from self._room()), **rest)
        result = self._handle(y) if isinstance(y, Named) else y
        return (result, info) if with_info else result, info
