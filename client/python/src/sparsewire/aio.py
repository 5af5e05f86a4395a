"""The client for asyncio. It has the calls of the blocking one, and each is awaited."""

from collections.abc import Generator
from typing import Any, Self, Unpack

from sparsewire._address import Address
from sparsewire._catalog import Named
from sparsewire._channel import TIMEOUT, TRANSFER_TIMEOUT, AsyncChannel
from sparsewire._client import BaseClient
from sparsewire._endpoint import Endpoint, Security
from sparsewire._matrix import BaseMatrix
from sparsewire._route import Policy

__all__ = ["Client", "Matrix", "connect"]


class Matrix(BaseMatrix[AsyncChannel, "Matrix"]):
    """An array on the server.

    Unless it is pinned, it follows its name, and its attributes are those of the version that it
    last multiplied by. Those of `await matrix.pin()` are the current ones.
    """


class Client(BaseClient[AsyncChannel, Matrix]):
    """A connection to a server, which the tasks of one event loop may share."""

    async def close(self) -> None:
        """Ends the calls in progress, and refuses later ones."""
        await self._channel.close()

    async def __aenter__(self) -> Self:
        try:
            await self._channel.await_any_member()
            await self.info()
        except BaseException:
            await self.close()
            raise
        return self

    async def __aexit__(self, *failure: object) -> None:
        await self.close()

    def __await__(self) -> Generator[Any, None, Self]:
        return self.__aenter__().__await__()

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
    """As sparsewire.connect. Awaiting the client, or `async with`, checks that a server answers."""
    policy = Policy(timeout, transfer_timeout, retry_overload, failover)
    return Client(AsyncChannel(Endpoint(address, security), policy))
