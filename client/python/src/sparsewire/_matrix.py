"""The calls of a matrix on the server, written once for both channels."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar, Unpack, cast

import grpc

from sparsewire import _catalog, _conversion
from sparsewire._array import Array, Batch, Format
from sparsewire._catalog import Named
from sparsewire._channel import Channel, call
from sparsewire._convergence import Ranking, Solution
from sparsewire._conversion import Conversion, ConversionOptions
from sparsewire._dense import Dense
from sparsewire._dtypes import Dtype, Numbers
from sparsewire._error import Error, invalid
from sparsewire._hits import Hits
from sparsewire._labels import AxisLabels
from sparsewire._multiplication import ProductOptions
from sparsewire._packing import pack
from sparsewire._pagerank import PageRankOptions
from sparsewire._product import Op
from sparsewire._records import CallInfo, VersionInfo
from sparsewire._solving import Method, SolveOptions
from sparsewire._steps import Steps
from sparsewire._top_k import TopKOptions

if TYPE_CHECKING:
    from sparsewire._client import BaseClient

MatrixT = TypeVar("MatrixT")


class BaseMatrix(Generic[Channel, MatrixT]):
    """An array on the server. It follows its name from version to version, unless it is pinned."""

    # Makes NumPy leave `x @ A` to __rmatmul__.
    __array_ufunc__ = None

    def __init__(
        self,
        client: "BaseClient[Channel, MatrixT]",
        named: Named,
        transposed: bool = False,
        conjugated: bool = False,
    ) -> None:
        self._client: BaseClient[Channel, MatrixT] = client
        self._channel: Channel = client._channel
        self._named = named
        self._transposed = transposed
        self._conjugated = conjugated

    @property
    def name(self) -> str:
        return self._named.name

    @property
    def pinned(self) -> bool:
        return self._named.pinned

    @property
    def reference(self) -> str:
        """The name, or "name@version" if it is pinned."""
        return self._named.reference

    @property
    def generation(self) -> int | None:
        """That of its name just after the put or `store_as` that returned it, and else None."""
        return self._named.generation

    @property
    def version(self) -> str:
        """The SHA-256 of the canonical form and its labels, in hex."""
        return self._latest().version

    @property
    def shape(self) -> tuple[int, ...]:
        """Of one item, if it is a batch."""
        return self._latest().shape[:: -1 if self._transposed else 1]

    @property
    def dtype(self) -> Dtype:
        self._latest()
        return self._named.dtype

    @property
    def nnz(self) -> int:
        """The stored entries of all its items. Every element of a dense array counts."""
        return self._latest().entries

    @property
    def batch(self) -> int | None:
        """The number of items, or None if it is not a batch."""
        return self._latest().batch

    @property
    def filter_size(self) -> tuple[int, int] | None:
        """R and S, if it comes from storing a filter [K, R, S, C]. The server keeps neither."""
        return self._named.filter_size

    @property
    def T(self) -> Self:  # noqa: N802
        """The transpose. Nothing is sent or copied."""
        return type(self)(self._client, self._named, not self._transposed, self._conjugated)

    @property
    def H(self) -> Self:  # noqa: N802
        """The conjugate transpose."""
        return type(self)(self._client, self._named, not self._transposed, not self._conjugated)

    @call
    def pin(self, *, timeout: float | None = None) -> Steps[MatrixT]:
        """Another Matrix, held at the version that the name points at now."""
        named = yield from _catalog.pin(self._named)
        return cast(MatrixT, type(self)(self._client, named, self._transposed, self._conjugated))

    @call
    def labels(self, *, timeout: float | None = None) -> Steps[AxisLabels]:
        """Those of the rows and of the columns, both of one version. No values are fetched."""
        both = yield from _catalog.get_labels(self.reference)
        rows, columns = (None if labels is None else labels.unpack() for labels in both)
        return AxisLabels(columns, rows) if self._transposed else AxisLabels(rows, columns)

    @call
    def multiply(
        self, x: Any, *, timeout: float | None = None, **options: Unpack[ProductOptions]
    ) -> Steps[Any]:
        """`alpha * A @ x + beta * c` in `dtype`, as a NumPy array.

        `scale_per_row` and `scale_per_column` also scale the product, `bias_per_row` and
        `bias_per_column` are added, and then comes an `activation`, or a `gate`, which halves the
        rows by its `pairing`. `order="F"` gives each item column-major.

        x, c and the vectors are dense: arrays, Batches or Matrices. If A or x is a batch, the first
        axis of the result counts items. With `store_as`, the result becomes a version of that name,
        as in put, and comes back as a Matrix. `with_info` returns it in a pair with a CallInfo.
        `deterministic` gives the same bits however the call is batched or split.
        """
        return self._multiply(x, options)

    @call
    def top_k(
        self,
        queries: Any,
        *,
        k: int = 10,
        timeout: float | None = None,
        **options: Unpack[TopKOptions],
    ) -> Steps[Hits]:
        """The best k columns of each row of `queries @ A`, among those that the query reaches.

        Queries are the rows of a SciPy or NumPy array or of a Matrix, or each a dict of rows and
        weights. `exclude` is a sparse matrix or Matrix with a row for each query, a list of ids for
        each, or one list for all. `allow` is ids, a boolean mask or a Matrix. They and `min_score`
        apply before the best are chosen. Ties go to the lower id, and NaN is never a hit.

        By label, a query is a dict of labels and weights, or a list of labels that weigh 1 each,
        and a filter lists labels. A str is always a label. `by_label` says whether an int is, and
        must be stated on an axis with integer labels. `skip_unknown` passes over a label that the
        matrix does not have. The hits have their `labels`, unless `omit_labels` is set.

        With `store_as`, the hits become a version of that name, and `scores` is its Matrix.
        """
        return self._rank(
            lambda a: self._client._top_k(a, self._op, queries, k, **options), options
        )

    @call
    def solve(
        self,
        b: Any,
        *,
        method: Method = "cg",
        timeout: float | None = None,
        **options: Unpack[SolveOptions],
    ) -> Steps[Solution]:
        """Solves A x = b on the server, by "cg" if A is Hermitian and definite, or by "bicgstab".

        b is a vector, or has a column for each right-hand side, and the guess `x0` has its shape.
        Both are arrays or Matrices. `rtol` bounds the true |b - A x| / |b|, and is 1e-8, or 1e-5 in
        single precision. `max_iterations` is ten times the rows. `preconditioner` may be "jacobi".

        Unless all converge or `accept_unconverged` is set, it raises NOT_CONVERGED, whose `result`
        is the Solution. With `store_as`, x becomes a version of that name, and is a Matrix.
        """
        return self._serve(
            lambda a: self._client._solve(a, self._op, self._only_conjugated, b, method, **options)
        )

    @call
    def pagerank(
        self,
        *,
        damping: float = 0.85,
        timeout: float | None = None,
        **options: Unpack[PageRankOptions],
    ) -> Steps[Ranking]:
        """PageRank as in NetworkX, where A[i, j] is the weight from node i to node j.

        One set of `seeds` is a dict of nodes and weights, a set or list of nodes, or a float for
        each node. Several are a list of those, or a matrix or Matrix with a row for each.
        `tolerance` bounds the L1 change of a step, and is 1e-8, or 1e-6 in f32. `max_iterations` is
        1,000. With `k`, only the best k nodes come back.

        Nodes may be named by label, with `by_label`, `skip_unknown` and `omit_labels` as in top_k.
        The other keywords are as in solve.
        """
        return self._rank(
            lambda a: self._client._pagerank(a, self._op, damping, **options), options
        )

    @call
    def get(
        self,
        format: Format | None = None,
        *,
        timeout: float | None = None,
        **options: Unpack[ConversionOptions],
    ) -> Steps[Any]:
        """The array itself, as a SciPy sparse array, a NumPy array for "dense", or a Batch of them.

        Without a format, dense, 2:4 and 1:2 stay as they are, and any other comes as CSR. SciPy has
        no sparse f16 or bf16, so those widen to f32. With `raw` or a `capacity`, or as 2:4 or 1:2,
        the result is an Array.
        """
        source, conversion = source_of("the matrix", self), Conversion(format, **options)
        room = yield from self._client._room()
        return (yield from _conversion.convert(source, conversion, room))

    @call
    def __matmul__(self, x: Any) -> Steps[Numbers]:
        return self._multiply(x, {})

    @call
    def __rmatmul__(self, x: Any) -> Steps[Numbers]:
        rows = Dense.of("x", x)
        is_vector = len(rows.shape) == 1
        columns = rows.numbers if is_vector else rows.numbers.swapaxes(-1, -2)
        transpose = self.T
        y: Numbers = yield from transpose._multiply(Batch(columns) if rows.batched else columns, {})
        self._named = transpose._named
        return y if is_vector else y.swapaxes(-1, -2)

    def __repr__(self) -> str:
        info = self._named.info
        items = "" if info.batch is None else f"{info.batch} of "
        size = f"{items}{' x '.join(map(str, info.shape))} {info.dtype}, {info.entries} entries"
        view = {"none": ".conj()" * self._conjugated, "transpose": ".T", "adjoint": ".H"}[self._op]
        return f"<Matrix {self.reference}: {size}>{view}"

    @property
    def _op(self) -> Op:
        if not self._transposed:
            return "none"
        return "adjoint" if self._conjugated else "transpose"

    @property
    def _only_conjugated(self) -> bool:
        """As A.H.T is, for which the server has no op."""
        return self._conjugated and not self._transposed

    def _latest(self) -> VersionInfo:
        return self._named.info

    def _follow(self) -> Steps[None]:
        self._named = replace((yield from _catalog.resolve(self.name)), pinned=False)

    def _multiply(self, x: Any, options: ProductOptions) -> Steps[Any]:
        return self._serve(
            lambda a: self._client._multiply(a, self._op, self._only_conjugated, x, **options)
        )

    def _rank(
        self,
        compute: Callable[[Named], Steps[tuple[Any, CallInfo]]],
        options: TopKOptions | PageRankOptions,
    ) -> Steps[Any]:
        """As _serve. Integers may have been taken as positions only because the last version seen
        had no integer labels. The server cannot tell, so the call is read again if some appear."""
        if self.pinned or options.get("by_label") is not None:
            return (yield from self._serve(compute))
        if options.get("store_as") is not None:
            # A write cannot be taken back.
            yield from self._follow()
            return (yield from self._serve(lambda a: compute(replace(a, pinned=True))))
        while True:
            before = self._named.label_kinds
            result = yield from self._serve(compute)
            after = self._named.label_kinds
            if after == before or "integer" not in after:
                return result

    def _serve(self, compute: Callable[[Named], Steps[tuple[Any, CallInfo]]]) -> Steps[Any]:
        """Runs a call on this matrix, and keeps up with its name."""
        while True:
            named = self._named
            try:
                result, info = yield from compute(named)
                break
            except Error as error:
                # The casts and the sizes came from a version that the name may since have left.
                # One that it has left may also be pruned between two RPCs of a call.
                is_invalid = error.code == grpc.StatusCode.INVALID_ARGUMENT
                if named.pinned or not (is_invalid or error.reason == "VERSION_NOT_FOUND"):
                    raise
                yield from self._follow()
                if self._named.info.version == named.info.version:
                    raise
        if not named.pinned and info.version != named.info.version:
            with suppress(Error):
                yield from self._follow()
        return result


def source_of(field: str, source: Any) -> Named | Array:
    """A Matrix, or any matrix that put takes."""
    return named_of(field, source) if isinstance(source, BaseMatrix) else pack(field, source)


def dense_operand_of(field: str, operand: Any) -> Named | Dense:
    return named_of(field, operand) if isinstance(operand, BaseMatrix) else Dense.of(field, operand)


def named_or_given(field: str, operand: Any) -> Any:
    """For an operand with forms of its own, which only its call can read."""
    return named_of(field, operand) if isinstance(operand, BaseMatrix) else operand


def named_of(field: str, matrix: BaseMatrix[Any, Any]) -> Named:
    if matrix._transposed or matrix._conjugated:
        raise invalid(
            "INVALID_FIELD",
            f"{field} is a .T or .H of {matrix.name!r}, which can only stand as A in A @ x",
        )
    return matrix._named
