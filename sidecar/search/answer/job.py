"""One `shoc` aggregation under way, with all that it may call on."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace

from sidecar.search.answer.buckets import Bucket, to_aggregation
from sidecar.search.answer.page import Page
from sidecar.search.clusterer import Clusterer
from sidecar.search.config import Observer
from sidecar.search.fetch.discovery import Discovery
from sidecar.search.fetch.fetcher import Fetcher
from sidecar.search.fetch.isolation import isolated
from sidecar.search.request.aggregation import Aggregation
from sidecar.search.request.search import Search
from sidecar.search.wire.jsontext import Json


@dataclass(frozen=True)
class Job:
    search: Search
    aggregation: Aggregation
    page: Callable[[], Awaitable[Page]]  # waits for the caller's own hits
    fetcher: Fetcher  # shared by the aggregations of one request
    discovery: Discovery
    clusterer: Clusterer
    observer: Observer

    @property
    def typed(self) -> bool:
        return self.search.target.flag("typed_keys")

    async def isolated(self) -> "Job":
        """With a search that can be repeated without calling a model or logging the query again."""

        async def page_total() -> int:
            return (await self.page()).total

        return replace(
            self, search=await isolated(self.fetcher, self.discovery.lookups, self.search, page_total)
        )

    def written(self, report: Json, buckets: list[Bucket], sum_other_doc_count: int = 0) -> Json:
        """The aggregation under its key in the answer, with `report` as its `meta.shoc`."""
        return to_aggregation(self.aggregation, report, buckets, sum_other_doc_count, typed=self.typed)
