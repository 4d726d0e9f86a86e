"""What the cluster says of its indices and pipelines, asked in the caller's name and remembered for them."""

from collections.abc import Callable
from typing import Any, NamedTuple

from cachetools import TTLCache

from sidecar.errors import BackendError, TooLarge
from sidecar.search.config import MEGABYTE
from sidecar.search.fetch.fetcher import Fetcher
from sidecar.search.request.search import Search
from sidecar.search.resources.threads import offload
from sidecar.search.wire.jsontext import UNREADABLE, Decoded
from sidecar.search.wire.messages import Request

_LOOKUP_SECONDS = 10
_DENIAL_SECONDS = 3_600  # a cluster may write each denied request to its audit log
_MOST_DENIALS = 10_000
_CACHE_BYTES = 8 * MEGABYTE


class _Known(NamedTuple):
    value: Any
    weight: int


class Lookups:
    def __init__(self) -> None:
        self.from_elasticsearch = False
        self._known: TTLCache[bytes, _Known] = TTLCache(
            _CACHE_BYTES, _LOOKUP_SECONDS, getsizeof=lambda known: known.weight
        )
        self._denied: TTLCache[bytes, bool] = TTLCache(_MOST_DENIALS, _DENIAL_SECONDS)

    def prefetch(self, fetcher: Fetcher, search: Search, target: str) -> None:
        key = search.caller_key(target)
        if key not in self._known and key not in self._denied:
            fetcher.prefetch(_request(search, target))

    async def get(
        self, fetcher: Fetcher, search: Search, target: str, parse: Callable[[bytes], Decoded]
    ) -> Decoded | None:
        """None if the caller may not ask, or no answer comes soon: topics can do without any of these."""
        key = search.caller_key(target)
        if key in self._denied:
            return None
        if known := self._known.get(key):
            value: Decoded | None = known.value
            return value
        request = _request(search, target)
        # Most answers come from the cluster manager, and searches go on without one.
        if not await fetcher.arrives_soon(request):
            return None
        try:
            reply = await fetcher.fetch(request, "the description of an index")
            value = await offload(parse, reply.body, size=len(reply.body)) if reply.status == 200 else None
        except TooLarge:  # it would be as large next time, and as much work for the cluster
            self._denied[key] = True
            return None
        except (BackendError, *UNREADABLE):
            return None
        self.from_elasticsearch |= fetcher.from_elasticsearch
        if reply.status == 403:
            self._denied[key] = True
        elif reply.status < 429 and reply.status != 401:
            self._known[key] = _Known(value, min(1_000 + 2 * len(reply.body), _CACHE_BYTES))
        return value


def _request(search: Search, target: str) -> Request:
    return Request("GET", target, search.headers, b"")
