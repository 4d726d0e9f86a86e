"""The caller's sub-aggregations, computed by the backend for every topic in one further search."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial

from msgspec import Raw

from sidecar.clustering.result import OTHER_TOPICS
from sidecar.search.answer.buckets import Bucket
from sidecar.search.answer.job import Job
from sidecar.search.fetch.hits import Identity
from sidecar.search.fetch.window import read_coverage
from sidecar.search.request.aggregation import Aggregation
from sidecar.search.request.search import Search
from sidecar.search.wire.jsontext import Json, members

_OWN_RANKERS = ("knn", "retriever", "rank")  # Elasticsearch's ways to find hits beside `query`


@dataclass(frozen=True)
class Computed:
    buckets: list[Bucket]
    pipelines: dict[str, Raw] = field(default_factory=dict)  # the results of the sibling pipelines
    gaps: tuple[str, ...] = ()


async def compute(job: Job, buckets: list[Bucket], identities: list[Identity]) -> Computed:
    aggregation = job.aggregation
    if not (aggregation.pipelines or (aggregation.children and buckets)):
        return Computed(buckets)
    with job.observer.timing("sub_aggregations"):
        body = request_body(job.search, aggregation, buckets, [identity.id for identity in identities])
        parse = partial(read_answer, aggregation=aggregation, buckets=buckets, typed=job.typed)
        return await job.fetcher.search(job.search, body, "the sub-aggregations", parse, ranked=False)


def request_body(search: Search, aggregation: Aggregation, buckets: list[Bucket], ids: list[str]) -> Json:
    """A `filters` aggregation for each set of siblings, so that `bucket_sort` sees one level at a time."""
    children = {name: child for name, child in aggregation.children.items() if _cut(child) is None}
    levels = {
        _level_name(aggregation, parent): {"filters": {"filters": _filters(siblings)}, "aggs": children}
        for parent, siblings in _levels(buckets)
    }
    body = search.matching
    query = body.get("query", {"match_all": {}})
    among: Json = {"ids": {"values": ids}}
    # The query gives `top_hits` its scores and highlights, but a hybrid query cannot be wrapped.
    hybrid = isinstance(query, dict) and "hybrid" in query
    if not hybrid and body.keys().isdisjoint(_OWN_RANKERS):
        among = {"bool": {"must": query, "filter": among}}
    kept = {key: value for key, value in body.items() if key not in _OWN_RANKERS}
    return kept | {"query": among, "size": 0, "aggs": levels | aggregation.pipelines}


def read_answer(answer: bytes, aggregation: Aggregation, buckets: list[Bucket], *, typed: bool) -> Computed:
    results = members(members(answer)["aggregations"])
    keys = {key.partition("#")[2] if typed else key: key for key in results}
    sorted_by_backend = any(
        "bucket_sort" in child and _cut(child) is None for child in aggregation.children.values()
    )

    def filled(parent: str, siblings: list[Bucket]) -> list[Bucket]:
        # Buckets come back in the order of their labels, and without those that a pipeline removed.
        found = members(members(results[keys[_level_name(aggregation, parent)]])["buckets"])
        kept = [
            replace(
                bucket,
                results={k: v for k, v in members(found[bucket.label]).items() if k != "doc_count"},
                subtopics=filled(bucket.id, bucket.subtopics) if bucket.subtopics else [],
            )
            for bucket in siblings
            if bucket.label in found
        ]
        if sorted_by_backend:
            kept.sort(key=lambda bucket: list(found).index(bucket.label))
        for cut in filter(None, map(_cut, aggregation.children.values())):
            kept = kept[cut]
        return kept

    pipelines = {keys[name]: results[keys[name]] for name in aggregation.pipelines if name in keys}
    return Computed(filled("", buckets), pipelines, tuple(read_coverage(answer).gaps("the sub-aggregations")))


def _levels(buckets: list[Bucket], parent: str = "") -> Iterator[tuple[str, list[Bucket]]]:
    yield parent, buckets
    for bucket in buckets:
        if bucket.subtopics:
            yield from _levels(bucket.subtopics, bucket.id)


def _level_name(aggregation: Aggregation, parent: str) -> str:
    """The top level keeps the caller's name, which sibling pipelines point at."""
    return f"{aggregation.name}/{parent}" if parent else aggregation.name


def _filters(siblings: list[Bucket]) -> Json:
    # The backend refuses an empty `filters`, and sibling pipelines want an answer even without topics.
    return {bucket.label: bucket.filter for bucket in siblings} or {OTHER_TOPICS: {"match_none": {}}}


def _cut(child: Json) -> slice | None:
    """A `bucket_sort` that only truncates, which the backend would do in the order of labels."""
    match child:
        case {"bucket_sort": dict(settings)} if not settings.get("sort"):
            start, size = str(settings.get("from", 0)), str(settings.get("size", 1_000))
            if re.fullmatch(r"[0-9]{1,10} [0-9]{1,10}", f"{start} {size}"):
                return slice(int(start), int(start) + int(size))
    return None
