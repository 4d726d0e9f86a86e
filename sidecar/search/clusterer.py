"""The engine as a service: a gate that sheds load, a time budget, and a cache of results."""

import asyncio
import hashlib
import logging
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack, contextmanager
from functools import partial
from typing import Any, NamedTuple

import msgspec
from cachetools import LRUCache

from sidecar.clustering.options import ClusterOptions
from sidecar.clustering.pipeline import cluster_documents
from sidecar.clustering.result import Result
from sidecar.errors import BackendError, InvalidInput, OutOfTime, TooLarge, frames_of
from sidecar.search.config import MEGABYTE, SearchConfig
from sidecar.search.resources.memory import MemoryFull, trim, trim_soon
from sidecar.search.resources.threads import Outcome, at_native_speed, offload

Documents = Sequence[Mapping[str, Any]]

_CACHE_BYTES = 8 * MEGABYTE  # about eight default windows
_LARGE_CONTENT = 1_000_000
LARGE_SAMPLE = 500

logger = logging.getLogger(__name__)


class Overloaded(OutOfTime):
    def __init__(self) -> None:
        super().__init__("The sidecar is too busy to cluster. Try again, or add workers.")


_CAUSES = {
    Overloaded: "overload",
    MemoryFull: "overload",
    OutOfTime: "time_budget",
    BackendError: "backend",
    TooLarge: "limit",
    InvalidInput: "input",
}


class _Cached(NamedTuple):
    result: Result
    weight: int


class Clusterer:
    def __init__(self, config: SearchConfig) -> None:
        self._config = config
        self._in_flight = 0
        # Threads share one core, so more jobs at once would only fill memory and all finish late.
        # Large jobs take one lane at most, so the other is always there for usual ones.
        self._lanes, self._large_lane = asyncio.Semaphore(2), asyncio.Semaphore(1)
        self._cache: LRUCache[bytes, _Cached] = LRUCache(_CACHE_BYTES, getsizeof=lambda entry: entry.weight)

    @contextmanager
    def admission(self) -> Iterator[bool]:
        """Whether there is room for one more clustered request, which then holds its place."""
        admitted = self._in_flight < self._config.max_in_flight
        self._in_flight += admitted
        try:
            yield admitted
        finally:
            self._in_flight -= admitted

    async def cluster_within_budget(
        self, documents: Documents, query: str, options: ClusterOptions
    ) -> Result:
        """For callers that already hold their documents. Raises OutOfTime when shed, too."""
        with self.admission() as admitted:
            if not admitted:
                raise Overloaded
            return await self.cluster(documents, query, options, time.monotonic() + self._config.time_budget)

    async def cluster(
        self, documents: Documents, query: str, options: ClusterOptions, deadline: float
    ) -> Result:
        """For callers that have been admitted. `deadline` is a `time.monotonic()` value."""
        # The key is all that the result is made of, so only a caller who has read that text can get it.
        content = msgspec.json.encode([documents, query, options])
        size = len(content)
        key = (await offload(hashlib.sha256, content, size=at_native_speed(size))).digest()
        del content  # or it would be held while the engine runs
        if cached := self._cache.get(key):
            return cached.result
        engine = partial(cluster_documents, vectors=self._config.vectors, deadline=deadline)
        large = size > _LARGE_CONTENT or min(len(documents), options.sample_size) > LARGE_SAMPLE
        result = await self.compute(engine, documents, query, options, deadline=deadline, large=large)
        weight = 20_000 + 3_000 * result.sampled + size  # roughly the memory that it holds
        if weight <= _CACHE_BYTES:
            self._cache[key] = _Cached(result, weight)
        return result

    async def compute(
        self, work: Callable[..., Outcome], *arguments: Any, deadline: float, large: bool = False
    ) -> Outcome:
        """Run some of the engine in a thread, once it has its turn."""
        async with AsyncExitStack() as turn:
            try:
                async with asyncio.timeout(deadline - time.monotonic()):
                    for lanes in [self._large_lane, self._lanes] if large else [self._lanes]:
                        await turn.enter_async_context(lanes)
            except TimeoutError:
                raise Overloaded from None
            # The engine's arrays leave gaps all over the heap, between those that the caches keep.
            turn.callback(trim_soon)
            if large:
                trim()  # a large job's do not fit in the gaps, and would come on top of them
            with self._config.observer.timing("cluster"):
                return await offload(work, *arguments)

    def report(self, error: Exception) -> str:
        """Count an answer that goes out without topics, and give the reason that its caller may see."""
        cause = next((cause for kind, cause in _CAUSES.items() if isinstance(error, kind)), "engine")
        self._config.observer.degraded(cause)
        if cause != "engine":
            return str(error)
        # The message of an unforeseen error may quote a document, so only its type and place are told.
        logger.error("clustering_failed", extra={"error": type(error).__name__, "frames": frames_of(error)})
        return f"Clustering failed with {type(error).__name__}. The sidecar's log says where."
