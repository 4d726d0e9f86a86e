"""The time that topics may add to a search."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from sidecar.errors import OutOfTime


class Budget:
    """It runs from `start`. A search starts it when its own page arrives, however long that took."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._end: float | None = None
        self._waiting: set[asyncio.Timeout] = set()

    def start(self) -> "Budget":
        self._end = time.monotonic() + self.seconds
        for timeout in self._waiting:
            timeout.reschedule(asyncio.get_running_loop().time() + self.seconds)
        return self

    @property
    def deadline(self) -> float:
        """A `time.monotonic()` value. Before the start, the whole budget lies ahead."""
        return self._end or time.monotonic() + self.seconds

    @property
    def left(self) -> float:
        return self.deadline - time.monotonic()

    @asynccontextmanager
    async def waiting_for(self, subject: str) -> AsyncIterator[None]:
        """Interrupt the block with OutOfTime when the budget is spent."""
        timeout = asyncio.timeout(None if self._end is None else self.left)
        try:
            async with timeout:
                self._waiting.add(timeout)
                yield
        except TimeoutError:
            raise OutOfTime(
                f"The time budget of {self.seconds:g} s ran out while waiting for {subject}."
            ) from None
        finally:
            self._waiting.discard(timeout)
