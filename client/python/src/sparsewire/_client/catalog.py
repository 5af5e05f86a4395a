"""The calls on names and versions, and about the server."""

import builtins
from dataclasses import replace
from typing import Any

from numpy.typing import DTypeLike

from sparsewire import _catalog, _dtypes, _names, _records
from sparsewire._catalog import Destination
from sparsewire._channel import Channel, call
from sparsewire._client.base import Calls
from sparsewire._matrix import BaseMatrix, MatrixT
from sparsewire._packing import pack_matrix_or_filter, with_labels
from sparsewire._records import Description, NameInfo, ServerInfo
from sparsewire._steps import Steps, ask
from sparsewire._v1 import catalog_pb2


class CatalogCalls(Calls[Channel, MatrixT]):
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
        request = catalog_pb2.ListRequest(prefix=_names.check_prefix(prefix))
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
        return self._channel.info()
