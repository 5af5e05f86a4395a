"""The blocking client, whose matrices are SciPy's linear operators."""

from typing import TYPE_CHECKING, Any, Self, Unpack

import numpy as np

from sparsewire._address import Address
from sparsewire._catalog import Named
from sparsewire._channel import TIMEOUT, TRANSFER_TIMEOUT, BlockingChannel
from sparsewire._client import BaseClient
from sparsewire._dtypes import Numbers
from sparsewire._endpoint import Endpoint, Security
from sparsewire._matrix import BaseMatrix
from sparsewire._records import VersionInfo
from sparsewire._route import Policy

if TYPE_CHECKING:
    # SciPy's stubs overload each method by dtype, which a served matrix has only at run time.
    LinearOperator: Any = object
else:
    from scipy.sparse.linalg import LinearOperator


class Matrix(BaseMatrix[BlockingChannel, "Matrix"], LinearOperator):  # type: ignore[misc]
    """An array on the server, and a scipy.sparse.linalg.LinearOperator.

    Unless it is pinned, it follows its name, and each attribute of a version asks the server.
    """

    def __init__(self, client: "Client", named: Named, *view: bool) -> None:
        super().__init__(client, named, *view)
        LinearOperator.__init__(self, None, (0, 0))

    def __setattr__(self, name: str, value: object) -> None:
        # LinearOperator assigns these two, which here belong to the version.
        if name not in ("shape", "dtype"):
            super().__setattr__(name, value)

    def __matmul__(self, x: Any) -> Any:
        """With another operator, unless that is a stored dense array, gives their product."""
        if not isinstance(x, LinearOperator) or len(self._named.shape) == 1:
            return self.multiply(x)
        is_dense = isinstance(x, Matrix) and x._named.info.format == "dense"
        if is_dense and (len(x._named.shape) == 1 or not x._transposed):
            return self.multiply(x)
        return LinearOperator.dot(self, x)

    def matvec(self, x: Any) -> Numbers:
        return np.asarray(self.multiply(x))

    def rmatvec(self, x: Any) -> Numbers:
        return self.H.matvec(x)

    matmat = _matvec = _matmat = matvec
    rmatmat = _rmatvec = _rmatmat = rmatvec

    def _transpose(self) -> Self:
        return self.T

    def _adjoint(self) -> Self:
        return self.H

    def _latest(self) -> VersionInfo:
        if not self.pinned:
            self._channel.run(self._follow(), None)
        return self._named.info


class Client(BaseClient[BlockingChannel, Matrix]):
    """A connection to a server, which threads may share. `connect` makes one."""

    def close(self) -> None:
        """Ends the calls in progress, and refuses later ones."""
        self._channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()

    def _handle(self, named: Named) -> Matrix:
        return Matrix(self, named)


def connect(
    address: Address | None = None,
    *,
    timeout: float = TIMEOUT,
    transfer_timeout: float = TRANSFER_TIMEOUT,
    retry_overload: bool = True,
    failover: bool = True,
    **security: Unpack[Security],
) -> Client:
    """Connects to `address`, by default $SPARSEWIRE_SERVER or 127.0.0.1:50051.

    That is HOST:PORT, unix:PATH, dns:///NAME:PORT for all the addresses of a name, or several of
    these, in a list or with commas between. Calls are spread over them. With `failover`, an RPC
    that a replica fails is made again, unless it is a write that is not safe to repeat.

    In a call that states no timeout, each Put, Get, Solve and PageRank has `transfer_timeout`
    seconds, and each other RPC has `timeout`. Raises UNAVAILABLE if nothing answers. With
    `retry_overload`, an RPC that is refused with a retry hint is made again, for as long as its
    timeout allows.

    `ca`, `cert` and `key` are PEM files. `token_file` is read again as its token is rotated. A
    token leaves this machine only over TLS, unless `cleartext_token` is set. These options default
    to their variables, such as $SPARSEWIRE_TOKEN, only if the address, given or not, equals
    $SPARSEWIRE_SERVER, or 127.0.0.1:50051 if that is unset.
    """
    policy = Policy(timeout, transfer_timeout, retry_overload, failover)
    client = Client(BlockingChannel(Endpoint(address, security), policy))
    try:
        client._channel.await_any_member()
        client.info()
    except BaseException:
        client.close()
        raise
    return client
