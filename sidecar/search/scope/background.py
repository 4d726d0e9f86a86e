"""Comparing each topic's share of the matches with its share of a background."""

import math
from dataclasses import dataclass, replace

from sidecar.errors import OutOfTime
from sidecar.search.answer.buckets import every_bucket
from sidecar.search.answer.job import Job
from sidecar.search.answer.sub_aggregations import Computed
from sidecar.search.request.matches import with_query
from sidecar.search.scope.counting import count_in_backend
from sidecar.search.scope.learning import RuledTopic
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
        if not census.total:
            return None, ["The topics have no lift, because no document matches [background_filter]."]
        computed = await count_in_backend(counts_only, model, search, census.total, effort)
    except OutOfTime as error:
        return None, [f"The topics have no lift. {error} Narrow [background_filter]."]
    counts = {bucket.id: bucket.doc_count for bucket in every_bucket(computed.buckets)}
    return Background(computed, counts), list(computed.gaps)


async def shortlisted(job: Job, model: Model) -> Model:
    """Under `order: lift` a model has more topics than `size`. Those that most surely rose are kept."""
    options, topics = job.aggregation.options, model.topics
    candidates = [*topics, *(each for some in model.promotable.values() for each in some)]
    if len(candidates) > len(topics) or len(topics) > options.size:
        # Buckets are told apart by their labels, which subtopics of different topics may share.
        flat = replace(model, topics=[replace(each, label=each.id, subtopics=[]) for each in candidates])
        if background := (await compare(job, flat, _SHORTLIST_EFFORT))[0]:
            topics = _most_risen(model, background)
    kept = [each if options.depth > 1 else replace(each, subtopics=[]) for each in topics[: options.size]]
    return replace(model, topics=kept)


def _most_risen(model: Model, background: Background) -> list[RuledTopic]:
    """A subtopic that surely rose more than its parent becomes a topic of its own."""

    def lift(topic: RuledTopic) -> float:
        return background.lift(topic.id, len(topic.members) / len(model.sample))

    def least_lift(topic: RuledTopic) -> float:
        """Two standard errors lower, for a count that follows Poisson's law."""
        return lift(topic) * (1 - 1 / math.sqrt(len(topic.members))) ** 2

    topics, labels = [], {topic.label for topic in model.topics}
    for parent in model.topics:
        risen = {
            each.id: each
            for each in model.promotable.get(parent.id, [])
            if each.label not in labels and least_lift(each) > max(lift(parent), 1)
        }
        labels.update(each.label for each in risen.values())
        staying = [each for each in parent.subtopics if each.id not in risen]
        topics += [replace(parent, subtopics=staying), *risen.values()]
    return sorted(topics, key=least_lift, reverse=True)
