"""Long computations leave the event loop, so that relayed traffic keeps flowing beside them."""

import asyncio
import contextvars
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from sidecar.deadline import abandoned, check_time
from sidecar.search.resources.memory import drop_locals

Outcome = TypeVar("Outcome")

SMALL_INPUT = 16 * 1024  # bytes; the change of threads would take longer than the work
_LARGE_INPUT = 1024 * 1024
_THREADS = ThreadPoolExecutor(16, "compute")
# Few at a time, because their copies add up, and apart, so that they hold up nothing but each other.
_THREADS_FOR_LARGE = ThreadPoolExecutor(2, "compute-large")


async def offload(work: Callable[..., Outcome], *arguments: Any, size: int | None = None) -> Outcome:
    """Call `work` in a thread, or right here if its input has a small `size` in bytes.

    Cancelling stops the work at its next `check_time`, and waits for that: until then it holds its memory.
    """
    if size is not None and size <= SMALL_INPUT:
        return work(*arguments)
    context, unwanted = contextvars.copy_context(), threading.Event()
    context.run(abandoned.set, unwanted)
    threads = _THREADS_FOR_LARGE if size and size > _LARGE_INPUT else _THREADS
    running = asyncio.get_running_loop().run_in_executor(
        threads, context.run, _unless_abandoned, work, arguments
    )
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        unwanted.set()
        await asyncio.gather(running, return_exceptions=True)
        raise


def at_native_speed(size: int) -> int:
    """The `size` to give `offload` for work that a compiled library does, such as decoding or hashing."""
    return size // 16


def _unless_abandoned(work: Callable[..., Outcome], arguments: tuple[Any, ...]) -> Outcome:
    check_time()  # it may have waited long for a thread
    try:
        return work(*arguments)
    except Exception as error:
        drop_locals(error)
        raise
