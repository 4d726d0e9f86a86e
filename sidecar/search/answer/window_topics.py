"""The topics of a search's top hits: fetch their text, cluster it, and fill the buckets."""

import time
from collections.abc import Sequence

import msgspec

from sidecar.search.answer import sub_aggregations
from sidecar.search.answer.assignments import assign_page
from sidecar.search.answer.buckets import to_buckets
from sidecar.search.answer.job import Job
from sidecar.search.answer.page import Topics
from sidecar.search.answer.report import to_report, window_gaps, with_gaps
from sidecar.search.fetch.documents import Fetched, fetch_documents
from sidecar.search.fetch.fields import Fields


async def find_in_window(job: Job, fields: Fields, gaps: Sequence[str] = ()) -> Topics:
    """`gaps` are warnings to give beside those that arise here."""
    fetched = await _fetch(job, fields)
    started = time.monotonic()
    documents, identities = fetched.documents, fetched.identities
    options = msgspec.structs.replace(
        job.aggregation.options, language_field=fields.language_field, vector_field=fields.vector_field
    )
    result = await job.clusterer.cluster(
        documents, job.search.query_words, options, job.fetcher.budget.deadline
    )
    report = to_report(result, identities, fields, time.monotonic() - started)
    if options.scope == "all":
        report["doc_count"] = fetched.total

    page = await job.page()
    assigning = job.fetcher.start(assign_page(job, page, fields, result, identities))
    computed = await sub_aggregations.compute(job, to_buckets(result, identities), identities)
    assignments, unassigned = await assigning

    lacking = window_gaps(fetched, options.hits_to_read, collapsed="collapse" in job.search.body)
    report = with_gaps(report, [*gaps, *lacking, *unassigned, *computed.gaps])
    written = job.written(report, computed.buckets, max(fetched.total - len(identities), 0))
    return Topics(written | computed.pipelines, assignments, frozenset(assignments).difference(identities))


async def _fetch(job: Job, fields: Fields) -> Fetched:
    search, options = job.search, job.aggregation.options
    # Several indices differ too much for their pooled scores to agree with the page. And a caller who sets
    # the size of the window may count on its hits being exactly the page's.
    if fields.in_one_index and options.scope == "top" and options.window_size is None:
        search = search.scored_as_one_shard()
    with job.observer.timing("window"):
        body = search.top(options.hits_to_read)
        return await fetch_documents(job.fetcher, search, body, fields, "the window", search.query_words)
