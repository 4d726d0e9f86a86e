"""The interpreter and the allocator, set up for a long-lived worker that relays and computes at once."""

import gc
import os
import resource
import sys
from contextlib import suppress

from sidecar.search.resources.memory import GLIBC

# How long the event loop waits for its turn while a thread clusters. Python's own 5 ms is a whole search.
_THREAD_SWITCH_SECONDS = 0.0005
# New objects between two runs of the cycle collector, which would otherwise scan each window three times.
_COLLECTOR_THRESHOLDS = 5_000, 2, 2
# The backend stores documents nested 1,000 deep, and `filter_path` walks them.
_RECURSION_LIMIT = 2_500
# By their numbers in glibc's malloc.h. Left alone, it gives threads heaps of their own, and keeps the
# largest arrays that a worker has ever freed.
_MALLOC_SETTINGS = {
    -8: 1,  # M_ARENA_MAX
    -3: 2 << 20,  # M_MMAP_THRESHOLD
    -1: 12 << 20,  # M_TRIM_THRESHOLD
}


def tune_runtime() -> None:
    # Workers take a core each, and threads that a library starts as it loads would not survive the fork.
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")
    sys.setswitchinterval(_THREAD_SWITCH_SECONDS)
    sys.setrecursionlimit(_RECURSION_LIMIT)
    gc.set_threshold(*_COLLECTOR_THRESHOLDS)
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):  # macOS allows fewer than it states
        resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))  # a request takes two sockets
    if GLIBC:
        for setting, value in _MALLOC_SETTINGS.items():
            GLIBC.mallopt(setting, value)
