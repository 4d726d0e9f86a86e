"""The time budget of the call under way. Any loop whose length the caller controls checks it."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from sidecar.errors import OutOfTime

_deadline: ContextVar[float | None] = ContextVar("deadline", default=None)
# Whoever runs a call in another thread sets this event when the answer is no longer wanted.
abandoned: ContextVar[threading.Event | None] = ContextVar("abandoned", default=None)


@contextmanager
def until(deadline: float | None) -> Iterator[None]:
    """`deadline` is a time.monotonic() value."""
    token = _deadline.set(deadline)
    try:
        yield
    finally:
        _deadline.reset(token)


def check_time() -> None:
    deadline = _deadline.get()
    if deadline is not None and time.monotonic() > deadline:
        raise OutOfTime("Clustering ran out of time. Lower sample_size or window_size.")
    if (event := abandoned.get()) is not None and event.is_set():
        raise OutOfTime("Clustering was abandoned, because nobody waits for its answer.")
