"""Long computations leave the event loop, so that relayed traffic keeps flowing beside them."""

import asyncio
import contextvars
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from sidecar.deadline import abandoned

Outcome = TypeVar("Outcome")

_SMALL_INPUT = 16 * 1024  # bytes; the change of threads would take longer than the work
_THREADS = ThreadPoolExecutor(32, "compute")


async def offload(work: Callable[..., Outcome], *arguments: Any, size: int | None = None) -> Outcome:
    """Call `work` in a thread, or right here if its input has a small `size` in bytes.

    Cancelling stops the work at its next `check_time`, and waits for that: until then it holds its memory.
    """
    if size is not None and size <= _SMALL_INPUT:
        return work(*arguments)
    context, unwanted = contextvars.copy_context(), threading.Event()
    context.run(abandoned.set, unwanted)
    running = asyncio.get_running_loop().run_in_executor(_THREADS, context.run, work, *arguments)
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        unwanted.set()
        await asyncio.gather(running, return_exceptions=True)
        raise
