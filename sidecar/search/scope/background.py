"""Comparing each topic's share of the matches with its share of a background."""

from dataclasses import dataclass, replace

from sidecar.errors import OutOfTime
from sidecar.search.answer.buckets import every_bucket
from sidecar.search.answer.job import Job
from sidecar.search.answer.sub_aggregations import Computed
from sidecar.search.request.matches import with_query
from sidecar.search.scope.counting import count_in_backend
from sidecar.search.scope.models import Model
from sidecar.search.scope.sampling import take_census

# The background is counted at the same time as the matches, and the cluster has to do both.
_EFFORT, _SHORTLIST_EFFORT = 0.5, 0.2


@dataclass(frozen=True)
class Background:
    computed: Computed
    counts: dict[str, int]  # by the id of a topic

    def lift(self, topic_id: str, share: float) -> float:
        """A topic that the background lacks counts as half a counted document, so that its lift is finite."""
        total = max(self.computed.total, 1)
        least = 0.5 * total / max(self.computed.counted, 1)
        return float(f"{share * total / max(self.counts[topic_id], least):.5g}")


async def compare(job: Job, model: Model, effort: float = _EFFORT) -> tuple[Background | None, list[str]]:
    """The topics stand without their lift, so a background that takes too long is only a gap to report."""
    query = job.aggregation.options.background_filter
    if query is None:
        return None, []
    # As in `significant_terms`, the filter applies to the whole of the indices, not within the query.
    query = {"query_string": {"query": query}} if isinstance(query, str) else query
    search = with_query(job.search, {"bool": {"filter": query}})
    counts_only = replace(job, aggregation=replace(job.aggregation, children={}, pipelines={}))
    try:
        census = await take_census(job.fetcher, search, "the background")
        computed = await count_in_backend(counts_only, model, search, census.total, effort)
    except OutOfTime as error:
        return None, [f"The topics have no lift. {error} Narrow [background_filter]."]
    counts = {bucket.id: bucket.doc_count for bucket in every_bucket(computed.buckets)}
    return Background(computed, counts), list(computed.gaps)


async def shortlisted(job: Job, model: Model) -> Model:
    """What is new is often small, so `order: lift` finds more topics than `size` and keeps the newest."""
    size, topics = job.aggregation.options.size, model.topics
    if len(topics) <= size:
        return model
    top_level = replace(model, topics=[replace(topic, subtopics=[]) for topic in topics])
    if background := (await compare(job, top_level, _SHORTLIST_EFFORT))[0]:
        lifts = {each.id: background.lift(each.id, len(each.members) / len(model.sample)) for each in topics}
        topics = sorted(topics, key=lambda topic: -lifts[topic.id])
    return replace(model, topics=topics[:size])
