"""What every group of calls needs of its client."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Generic

from sparsewire import _catalog
from sparsewire._catalog import Named
from sparsewire._channel import Channel
from sparsewire._dtypes import Numbers
from sparsewire._matrix import MatrixT
from sparsewire._records import CallInfo
from sparsewire._steps import Steps

# More than the names, shapes and numbers of any request or reply take.
_HEADER_BYTES = 4096


class Calls(ABC, Generic[Channel, MatrixT]):
    def __init__(self, channel: Channel) -> None:
        self._channel: Channel = channel

    def _room(self) -> Steps[int]:
        """The most bulk bytes in a message."""
        known = self._channel.max_message_bytes
        return (known or (yield from self._channel.info()).limits.max_message_bytes) - _HEADER_BYTES

    @abstractmethod
    def _handle(self, named: Named) -> MatrixT: ...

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
