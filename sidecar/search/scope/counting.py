"""Counting the matches of each topic: all of them if time allows, and otherwise a random share."""

from collections.abc import Callable, Coroutine
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from sidecar.clustering.result import OTHER_ID, OTHER_TOPICS
from sidecar.search.answer import sub_aggregations
from sidecar.search.answer.buckets import Bucket
from sidecar.search.answer.job import Job
from sidecar.search.answer.sub_aggregations import Computed
from sidecar.search.fetch.hits import selecting
from sidecar.search.request.search import Search
from sidecar.search.resources.threads import Outcome
from sidecar.search.scope.estimates import estimated
from sidecar.search.scope.learning import RuledTopic
from sidecar.search.scope.models import Model
from sidecar.search.scope.sampling import thinned
from sidecar.search.wire.clauses import none_of
from sidecar.search.wire.jsontext import Json

# Matches for each second of the time budget. They are fixed, so that a search is counted the same way
# every time. Scattered matches cost the backend several times as much each as neighbouring ones.
_COUNTED_EXACTLY = 50_000
_COUNTED_FOR_AN_ESTIMATE = 5_000
_ESTIMATE_PER_LOOKUP = 2  # an estimate takes about twice as long as finding the words in the sample did
_PATIENCE = (0.5, 0.8)  # see `Fetcher.with_fallback`

Way = Callable[[], Coroutine[Any, Any, Outcome]]


async def count(job: Job, model: Model, matches: Search, total: int) -> Computed:
    """The buckets, each with its own rule as its filter."""
    in_backend = partial(count_in_backend, job, model, matches, total)
    return await in_time(job, model, total, in_backend, partial(_count_in_sample, job, model, matches, total))


def _is_exact(job: Job, total: int, effort: float = 1) -> bool:
    """Whether so many documents are all counted. `effort` is a share of the usual limit."""
    return total <= _COUNTED_EXACTLY * job.fetcher.budget.seconds * effort


async def in_time(
    job: Job, model: Model, total: int, in_backend: Way[Outcome], in_sample: Way[Outcome], effort: float = 1
) -> Outcome:
    """Count in the backend if time allows. A count that cannot end in time is not even sent."""
    if _is_exact(job, total, effort) or _ESTIMATE_PER_LOOKUP * model.lookup_seconds < job.fetcher.budget.left:
        return await job.fetcher.with_fallback(in_backend(), in_sample, _PATIENCE)
    return await in_sample()


async def count_in_backend(
    job: Job, model: Model, matches: Search, total: int, effort: float = 1
) -> Computed:
    buckets, seconds = _with_rules(model), job.fetcher.budget.seconds * effort
    if _is_exact(job, total, effort):
        return await sub_aggregations.count(job, matches, matches.body["query"], buckets)
    # Rounded, so that a few more matches leave the same ones drawn.
    share = float(f"{_COUNTED_FOR_AN_ESTIMATE * seconds / total:.1e}")
    query = thinned(matches, share, job.aggregation.options.seed)
    computed = await sub_aggregations.count(job, matches, query, buckets)
    return estimated(computed, job.aggregation, total, typed=job.typed)


async def _count_in_sample(job: Job, model: Model, matches: Search, total: int) -> Computed:
    """Which documents of the sample each rule selects is known, so this costs the backend little."""

    def listing(topic: RuledTopic) -> Bucket:
        hits = [model.sample[position] for position in topic.members.tolist()]
        return _bucket(topic, selecting(hits), _largest_first(list(map(listing, topic.subtopics))), len(hits))

    left = np.ones(len(model.sample), bool)
    for topic in model.topics:
        left[topic.members] = False
    rest = [model.sample[position] for position in left.nonzero()[0].tolist()]
    buckets = [*_largest_first(list(map(listing, model.topics))), _other(selecting(rest), len(rest))]
    computed = await sub_aggregations.compute(replace(job, search=matches), buckets, model.sample)
    computed = replace(computed, total=len(model.sample), counted=len(model.sample))
    if computed.total >= total:
        return computed
    return estimated(computed, job.aggregation, total, typed=job.typed)


def _with_rules(model: Model) -> list[Bucket]:
    def ruled(topic: RuledTopic) -> Bucket:
        return _bucket(topic, topic.rule.to_query(model.fields), list(map(ruled, topic.subtopics)))

    buckets = list(map(ruled, model.topics))
    return [*buckets, _other(none_of(bucket.filter for bucket in buckets))]


def _bucket(topic: RuledTopic, query: Json, subtopics: list[Bucket], doc_count: int = 0) -> Bucket:
    return Bucket(topic.id, topic.label, topic.score, topic.phrases, doc_count, query, subtopics)


def _other(query: Json, doc_count: int = 0) -> Bucket:
    return Bucket(OTHER_ID, OTHER_TOPICS, 0.0, (), doc_count, query, [])


def _largest_first(buckets: list[Bucket]) -> list[Bucket]:
    return sorted(buckets, key=lambda bucket: -bucket.doc_count)
