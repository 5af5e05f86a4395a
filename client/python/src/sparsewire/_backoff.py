"""The pauses of one RPC that is refused as overload."""

import random
import time

from sparsewire._error import Error

_SHORTEST_PAUSE = 0.001
_LONGEST_UNASKED_PAUSE = 1.0


def jittered(pause: float) -> float:
    """Callers who failed together must not return together, even if they seeded `random`."""
    return pause * random.SystemRandom().uniform(1, 1.5)


class Backoff:
    """A pause is at least the retry hint, and doubles with each refusal up to a second."""

    def __init__(self, timeout: float) -> None:
        self._deadline = time.monotonic() + timeout
        self._pause = 0.0

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    def pause_after(self, error: Error) -> float | None:
        """None if the error stands: it has no hint, or the pause would pass the deadline."""
        if error.retry_after is None:
            return None
        unasked = min(max(2 * self._pause, _SHORTEST_PAUSE), _LONGEST_UNASKED_PAUSE)
        self._pause = max(error.retry_after, unasked)
        pause = jittered(self._pause)
        return pause if pause < self.seconds_left else None
