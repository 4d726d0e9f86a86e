"""Topics over every match, from start to end."""

from dataclasses import dataclass, replace

import msgspec

from sidecar.clustering.result import OTHER_ID
from sidecar.errors import BackendError, OutOfTime
from sidecar.search.answer.buckets import Bucket, every_bucket
from sidecar.search.answer.job import Job
from sidecar.search.answer.page import Assignments, Topics
from sidecar.search.answer.report import with_gaps
from sidecar.search.answer.sub_aggregations import Computed
from sidecar.search.answer.window_topics import find_in_window
from sidecar.search.fetch.fields import Fields
from sidecar.search.request.matches import matches_of
from sidecar.search.request.search import Search
from sidecar.search.resources.threads import offload
from sidecar.search.scope import counting, learning
from sidecar.search.scope.background import Background, compare, shortlisted
from sidecar.search.scope.choice import ranks_by_text
from sidecar.search.scope.learning import RuledTopic
from sidecar.search.scope.models import Model, Models
from sidecar.search.scope.sampling import entries_held, shuffled, take_census
from sidecar.search.wire.clauses import all_of, none_of
from sidecar.search.wire.jsontext import Json

_NOT_WRAPPABLE = "A vector or hybrid search has no fixed set of matches, so the topics describe its top hits."
_UNSEARCHABLE = (
    "No topic could be written as a query and counted over every match. "
    "Check that [title] and [highlight] name fields of type text."
)


async def find_in_scope(job: Job, fields: Fields, models: Models) -> Topics:
    """Choose the scope, and find the topics that way."""
    options, ranked = job.aggregation.options, ranks_by_text(job.search, fields)
    # Whoever sets `terminate_after` wants to spare the cluster a pass over every match.
    wants_top = ranked or job.search.terminates_early
    if options.scope == "top" or (options.scope == "auto" and wants_top and not options.needs_rules):
        return await find_in_window(_scoped(job, "top"), fields)
    if not job.search.wrappable:
        return await find_in_window(_scoped(job, "top"), fields, [_NOT_WRAPPABLE])

    matches = matches_of(job.search)
    census = await take_census(job.fetcher, matches, "the number of matches")
    if census.total <= options.hits_to_read and not options.needs_rules:
        return await find_in_window(_scoped(replace(job, search=matches), "all"), fields)
    model = await models.model(job, matches, fields, census, job.search.query_words if ranked else "")
    if model.unsearchable:
        if not options.needs_rules:
            # The top hits of a filter would be those that were indexed first.
            search = job.search if ranked else shuffled(matches, options.seed)
            return await find_in_window(_scoped(replace(job, search=search), "top"), fields, [_UNSEARCHABLE])
        model = replace(model, gaps=[*model.gaps, _UNSEARCHABLE])
    return await _answer(_scoped(job, "all"), await shortlisted(job, model), matches, census.total)


def _scoped(job: Job, scope: str) -> Job:
    options = msgspec.structs.replace(job.aggregation.options, scope=scope)
    return replace(job, aggregation=replace(job.aggregation, options=options))


async def _answer(job: Job, model: Model, matches: Search, total: int) -> Topics:
    options = job.aggregation.options
    assigning = job.fetcher.start(_assign_page(job, model))
    comparing = job.fetcher.start(compare(job, model))
    computed = await counting.count(job, model, matches, total)
    small = {b.id: b.doc_count for b in computed.buckets if b.doc_count < options.min_doc_count}
    small.pop(OTHER_ID, None)
    model = replace(model, topics=[topic for topic in model.topics if topic.id not in small])
    if any(small.values()):  # their matches belong in `Other topics`, which takes another count
        return await _answer(job, model, matches, total)
    assignments, unassigned = await assigning
    background, uncompared = await comparing

    buckets = _Writer(job, model, computed, background).buckets(computed.buckets, model.topics, None)
    shown = {bucket.id for bucket in every_bucket(buckets)}
    assignments = {hit: [each for each in own if each.id in shown] for hit, own in assignments.items()}
    report = model.report | {"doc_count": computed.total}
    if background:
        report["bg_count"] = background.total
    if computed.estimated or (background and background.counted < background.total):
        report["estimated"] = True
    if options.rules:
        report["fields"] = msgspec.to_builtins(model.fields)
    report = with_gaps(report, [*model.gaps, *computed.gaps, *unassigned, *uncompared])
    return Topics(job.written(report, buckets) | computed.pipelines, assignments)


async def _assign_page(job: Job, model: Model) -> tuple[Assignments, list[str]]:
    """The backend says which entries each hit holds, so its topics are those whose filters select it."""
    hits = list(dict.fromkeys(filter(None, (await job.page()).identities)))
    entries, subject = learning.ruled_entries(model.topics), "the topics of the hits"
    try:
        held = await entries_held(job.fetcher, job.search, hits, entries, model.fields, subject)
    except (BackendError, OutOfTime) as error:
        return {}, [str(error)]
    found = await offload(learning.memberships, model.topics, entries, held, size=held.size)
    return dict(zip(hits, found, strict=True)), []


@dataclass(frozen=True)
class _Writer:
    """Gives counted buckets what the caller sees of them."""

    job: Job
    model: Model
    computed: Computed
    background: Background | None

    def buckets(self, counted: list[Bucket], topics: list[RuledTopic], parent: Json | None) -> list[Bucket]:
        options, by_id = self.job.aggregation.options, {topic.id: topic for topic in topics}
        queries = {topic.id: topic.rule.to_query(self.model.fields) for topic in topics}
        written = []
        for bucket in counted:
            details = self._comparison(bucket)
            if bucket.id == OTHER_ID and bucket.doc_count:
                written.append(replace(bucket, filter=none_of(queries.values()), details=details))
            elif bucket.doc_count >= options.min_doc_count:
                topic = by_id[bucket.id]
                query = all_of([parent, queries[topic.id]]) if parent else queries[topic.id]
                details |= {"rule": topic.rule} if options.rules else {}
                subtopics = self.buckets(bucket.subtopics, topic.subtopics, query)
                written.append(replace(bucket, filter=query, subtopics=subtopics, details=details))
        return written

    def _comparison(self, bucket: Bucket) -> Json:
        if not self.background:
            return {}
        lift = self.background.lift(bucket.id, bucket.doc_count / max(self.computed.total, 1))
        return {"bg_count": self.background.counts[bucket.id], "lift": lift}
