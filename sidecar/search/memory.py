"""One bound on all that a worker holds for its requests: their bodies, and the backend's answers.

Each request has an account, and whoever is about to take memory in proportion to a caller's input first
calls `hold`. The amounts are estimates of the peak, copies and parsed forms included. All of it is given
back when the request ends.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from enum import Enum

from sidecar.errors import OutOfTime

# Not counted, so that an ordinary request is served however full the worker is.
FREE_BYTES = 256 * 1024


class Use(Enum):
    """How full the worker may get for each use. Uploads give way first, and the caller's own hits last."""

    UPLOAD = 0.5
    TOPICS = 0.8
    PAGE = 1.0


class MemoryFull(OutOfTime):
    def __init__(self) -> None:
        super().__init__(
            "The sidecar has no memory to spare for this request. "
            "Try again, ask for less, or raise [max_memory_mb]."
        )


class Memory:
    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.held = 0
        self.lock = threading.Lock()  # bodies are parsed in threads

    @contextmanager
    def account(self) -> Iterator[None]:
        """For one request, with the tasks and threads that it starts."""
        account = _Account(self)
        token = _account.set(account)
        try:
            with account.endings:
                yield
        finally:
            _account.reset(token)
            with self.lock:
                self.held -= account.counted
                account.open = False


class _Account:
    def __init__(self, memory: Memory) -> None:
        self.memory = memory
        self.free, self.counted = FREE_BYTES, 0
        self.endings = ExitStack()
        self.open = True  # a task may outlive its request, and nothing would give back what it then held

    def hold(self, size: int, use: Use) -> None:
        memory = self.memory
        with memory.lock:
            counted = max(size - self.free, 0) if self.open else 0
            if counted and memory.held + counted > use.value * memory.capacity:
                raise MemoryFull
            self.free -= size - counted
            self.counted += counted
            memory.held += counted


_account: ContextVar[_Account | None] = ContextVar("account", default=None)


def hold(size: int, use: Use = Use.TOPICS) -> None:
    """Raises MemoryFull. A command has no account, since its only caller owns the memory."""
    if account := _account.get():
        account.hold(size, use)


def when_request_ends(release: Callable[[], None]) -> None:
    account = _account.get()
    assert account is not None
    account.endings.callback(release)
