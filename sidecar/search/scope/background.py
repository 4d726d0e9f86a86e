"""Comparing each topic's share of the matches with its share of a background."""

from dataclasses import dataclass, replace

from sidecar.search.answer.buckets import Bucket, every_bucket
from sidecar.search.answer.job import Job
from sidecar.search.answer.sub_aggregations import Computed
from sidecar.search.request.matches import with_query
from sidecar.search.scope.counting import count_in_backend
from sidecar.search.scope.models import Model
from sidecar.search.scope.sampling import take_census
from sidecar.search.wire.jsontext import Json


@dataclass(frozen=True)
class Background:
    computed: Computed
    counts: dict[str, int]  # by the id of a topic

    def comparison(self, bucket: Bucket, matches: int) -> Json:
        """A topic that the background lacks counts as half a counted document, so that its lift is finite."""
        count, total = self.counts[bucket.id], max(self.computed.total, 1)
        least = 0.5 * total / max(self.computed.counted, 1)
        lift = (bucket.doc_count / max(matches, 1)) / (max(count, least) / total)
        return {"bg_count": count, "lift": float(f"{lift:.5g}")}


async def count_background(job: Job, model: Model, background_filter: Json | str) -> Background:
    """As in `significant_terms`, the filter applies to the whole of the indices, not within the query."""
    if isinstance(background_filter, str):
        background_filter = {"query_string": {"query": background_filter}}
    search = with_query(job.search, {"bool": {"filter": background_filter}})
    census = await take_census(job.fetcher, search, "the background")
    counts_only = replace(job, aggregation=replace(job.aggregation, children={}, pipelines={}))
    computed = await count_in_backend(counts_only, model, search, census.total)
    return Background(computed, {bucket.id: bucket.doc_count for bucket in every_bucket(computed.buckets)})
