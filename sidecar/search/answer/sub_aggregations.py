"""Having the backend count each topic, and compute the caller's sub-aggregations for it."""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from msgspec import Raw

from sidecar.clustering.result import OTHER_ID, OTHER_TOPICS
from sidecar.search.answer.buckets import Bucket
from sidecar.search.answer.job import Job
from sidecar.search.fetch.hits import Identity
from sidecar.search.fetch.window import Coverage, read_coverage
from sidecar.search.request.aggregation import Aggregation
from sidecar.search.request.matches import full_query
from sidecar.search.request.search import Search
from sidecar.search.resources.threads import offload
from sidecar.search.rewriting.order import untyped
from sidecar.search.rewriting.terms import count_of
from sidecar.search.wire.clauses import all_of
from sidecar.search.wire.jsontext import Json, encode, members, whole_number

_SUBTOPICS = "subtopics"


@dataclass(frozen=True)
class Computed:
    buckets: list[Bucket]
    pipelines: dict[str, Raw] = field(default_factory=dict)  # the results of the sibling pipelines
    gaps: tuple[str, ...] = ()
    total: int = 0  # the documents that the counts stand for
    counted: int = 0  # those of them that were looked at

    @property
    def estimated(self) -> bool:
        return self.counted < self.total


class _Answer(NamedTuple):
    aggregations: dict[str, Raw]
    coverage: Coverage
    size: int


async def compute(job: Job, buckets: list[Bucket], identities: list[Identity]) -> Computed:
    """Fill buckets that list their hits, and so are counted already."""
    aggregation, search = job.aggregation, job.search
    if not (aggregation.pipelines or (aggregation.children and buckets)):
        return Computed(buckets)
    among: Json = {"ids": {"values": [identity.id for identity in identities]}}
    # The query only gives `top_hits` its scores and highlights. A nearest-neighbour query may not even
    # match the same documents again, so nothing is required of it.
    if search.wrappable and b'"top_hits"' in encode(aggregation.children):
        among = {"bool": {"should": full_query(search), "filter": among}}
    return await _ask(job, search.lookup, _Plan(aggregation, buckets, job.typed, counting=False), among)


async def count(job: Job, search: Search, query: Json, buckets: list[Bucket]) -> Computed:
    """Count and fill buckets among the matches of `query`, and put the largest first.

    A subtopic's filter is applied within its parent's, and `Other topics` takes whatever is left.
    """
    return await _ask(job, search, _Plan(job.aggregation, buckets, job.typed, counting=True), query)


@dataclass(frozen=True)
class _Plan:
    """A `filters` aggregation for each set of siblings, so that `bucket_sort` sees one level at a time."""

    aggregation: Aggregation
    buckets: list[Bucket]
    typed: bool
    counting: bool

    @property
    def subject(self) -> str:
        return "the sub-aggregations" if self.aggregation.children or not self.counting else "the counts"

    def searches(self) -> list[Json]:
        """The aggregations of each search. Rules are slow, so subtopics are counted in parallel."""
        # The top level keeps the caller's name, which sibling pipelines point at.
        top = {self.aggregation.name: self._level(self.buckets)} | self.aggregation.pipelines
        top[self._name_of_total] = {"filter": {"match_all": {}}}
        lower = {
            self._name(parent): {
                "filter": all_of(filters),
                "aggs": {_SUBTOPICS: self._level(parent.subtopics)},
            }
            for parent, filters in _parents(self.buckets, [])
        }
        return [top, lower] if self.counting and lower else [top | lower]

    @property
    def _name_of_total(self) -> str:
        return f"{self.aggregation.name}/"

    def _name(self, parent: Bucket) -> str:
        return f"{self.aggregation.name}/{parent.id}"

    def _level(self, siblings: list[Bucket]) -> Json:
        filters, rest = {bucket.label: bucket.filter for bucket in siblings}, {}
        if self.counting and siblings[-1].id == OTHER_ID and len(siblings) > 1:
            del filters[OTHER_TOPICS]  # which would evaluate every other filter a second time
            rest = {"other_bucket_key": OTHER_TOPICS}
        children = {name: child for name, child in self.aggregation.children.items() if _cut(child) is None}
        # The backend refuses an empty `filters`, and sibling pipelines want an answer even without topics.
        return {
            "filters": {"filters": filters or {OTHER_TOPICS: {"match_none": {}}}, **rest},
            "aggs": children,
        }

    def read(self, answers: list[_Answer]) -> Computed:
        written = {key: result for answer in answers for key, result in answer.aggregations.items()}
        results = self._by_name(written)
        pipelines = {
            key: written[key] for key in written if untyped(key, self.typed) in self.aggregation.pipelines
        }
        buckets = self._filled(self.buckets, results[self.aggregation.name], results)
        total = count_of(members(results[self._name_of_total]))
        gaps = dict.fromkeys(gap for answer in answers for gap in answer.coverage.gaps(self.subject))
        return Computed(buckets, pipelines, tuple(gaps), total, total)

    def _by_name(self, written: dict[str, Raw]) -> dict[str, Raw]:
        return {untyped(key, self.typed): result for key, result in written.items()}

    def _filled(self, siblings: list[Bucket], level: Raw, results: dict[str, Raw]) -> list[Bucket]:
        # Buckets come back in the order of their labels, and without those that a pipeline removed.
        found = members(members(level)["buckets"])
        kept = [self._bucket(each, found[each.label], results) for each in siblings if each.label in found]
        children = self.aggregation.children.values()
        if any("bucket_sort" in child and _cut(child) is None for child in children):
            kept.sort(key=lambda bucket: list(found).index(bucket.label))
        elif self.counting:
            kept.sort(key=lambda bucket: (bucket.id == OTHER_ID, -bucket.doc_count))
        for cut in filter(None, map(_cut, children)):
            kept = kept[cut]
        return kept

    def _bucket(self, bucket: Bucket, written: Raw, results: dict[str, Raw]) -> Bucket:
        own = members(written)
        doc_count = count_of(own) if self.counting else bucket.doc_count
        del own["doc_count"]
        subtopics = []
        if bucket.subtopics:
            level = self._by_name(members(results[self._name(bucket)]))[_SUBTOPICS]
            subtopics = self._filled(bucket.subtopics, level, results)
        return replace(bucket, doc_count=doc_count, results=own, subtopics=subtopics)


async def _ask(job: Job, search: Search, plan: _Plan, query: Json) -> Computed:
    bodies = [search.matching | {"query": query, "size": 0, "aggs": each} for each in plan.searches()]
    with job.observer.timing("sub_aggregations"):
        asked = (job.fetcher.search(search, body, plan.subject, _read_answer) for body in bodies)
        answers = await asyncio.gather(*map(job.fetcher.start, asked))
    return await offload(plan.read, answers, size=sum(answer.size for answer in answers))


def _read_answer(answer: bytes) -> _Answer:
    return _Answer(members(members(answer)["aggregations"]), read_coverage(answer), len(answer))


def _parents(buckets: list[Bucket], above: list[Json]) -> Iterator[tuple[Bucket, list[Json]]]:
    """Each bucket that has subtopics, with its own filter and those of its ancestors."""
    for bucket in buckets:
        if bucket.subtopics:
            yield bucket, [*above, bucket.filter]
            yield from _parents(bucket.subtopics, [*above, bucket.filter])


def _cut(child: Json) -> slice | None:
    """A `bucket_sort` that only truncates, which the backend would do in the order of labels."""
    match child:
        case {"bucket_sort": dict(settings)} if not settings.get("sort"):
            start, size = whole_number(settings.get("from", 0)), whole_number(settings.get("size", 1_000))
            if start is not None and size is not None:
                return slice(start, start + size)
    return None
