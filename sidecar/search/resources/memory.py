"""One bound on all that a worker holds for its requests: their bodies, and the backend's answers.

Each request has an account, and whoever is about to take memory in proportion to a caller's input first
calls `hold`. The amounts are estimates of the peak, copies and parsed forms included. All of it is given
back when the request ends.
"""

import asyncio
import ctypes
import gc
import math
import platform
import threading
import traceback
from collections.abc import Callable
from contextvars import ContextVar
from enum import Enum

from sidecar.errors import OutOfTime

# Not counted, so that an ordinary request is served however full the worker is.
FREE_BYTES = 256 * 1024
_MUCH = 32 * 1024 * 1024

GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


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
        self._trim_due = self._collection_due = False

    def trim_soon(self, *, collect: bool) -> None:
        """At most once a second, since it holds the event loop up: ten times longer if it must `collect`."""
        self._collection_due |= collect
        if not self._trim_due:
            self._trim_due = True
            asyncio.get_running_loop().call_later(1, self._trim)

    def _trim(self) -> None:
        if self._collection_due:
            gc.collect()
        self._trim_due = self._collection_due = False
        trim()


class Account:
    """A context manager around one request, which covers the tasks and threads that it starts."""

    def __init__(self, memory: Memory) -> None:
        self.releases: list[Callable[[], None]] = []
        self.memory = memory
        self._free: float = FREE_BYTES
        self._counted = 0

    def __enter__(self) -> None:
        self._token = _account.set(self)

    def __exit__(self, *_: object) -> None:
        _account.reset(self._token)
        with self.memory.lock:
            crowded = self.memory.held > _MUCH
            self.memory.held -= self._counted
            self._counted, counted = 0, self._counted
            self._free = math.inf  # a task may outlive its request, and nothing would give back what it held
        for release in self.releases:
            release()
        if crowded and counted:
            self.memory.trim_soon(collect=True)

    def hold(self, size: int, use: Use) -> None:
        memory = self.memory
        with memory.lock:
            if size <= self._free:
                self._free -= size
                return
            counted = size - int(self._free)
            if memory.held + counted > use.value * memory.capacity:
                raise MemoryFull
            self._free = 0
            self._counted += counted
            memory.held += counted

    def give_back(self, size: int) -> None:
        with self.memory.lock:
            counted = min(size, self._counted)
            self._counted -= counted
            self.memory.held -= counted


_account: ContextVar[Account | None] = ContextVar("account", default=None)


def hold(size: int, use: Use = Use.TOPICS) -> None:
    """Raises MemoryFull. A command has no account, since its only caller owns the memory."""
    if account := _account.get():
        account.hold(size, use)


def give_back(size: int) -> None:
    """For what was held and is dropped before the request ends."""
    if account := _account.get():
        account.give_back(size)


def trim_soon() -> None:
    if account := _account.get():
        account.memory.trim_soon(collect=False)


def when_request_ends(release: Callable[[], None]) -> None:
    account = _account.get()
    assert account is not None
    account.releases.append(release)


def drop_locals(error: BaseException | None) -> None:
    """An exception keeps the variables of every call that it left, until the cycle collector finds it."""
    while error:
        traceback.clear_frames(error.__traceback__)
        error = error.__context__


def trim() -> None:
    """Return freed memory to the system, or a worker would stay as large as it has ever been."""
    if GLIBC:
        GLIBC.malloc_trim(0)
