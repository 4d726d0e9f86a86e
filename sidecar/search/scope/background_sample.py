"""The documents of `background_filter`, and the words in a sample of them.

Each is fetched once for a search, so it may be asked for early and again when it is needed.
"""

import asyncio
from collections.abc import Sequence

from sidecar.search.answer.job import Job
from sidecar.search.fetch.window import Window, fetch_window
from sidecar.search.request.matches import with_query
from sidecar.search.request.search import Search
from sidecar.search.scope.rules import TextField
from sidecar.search.scope.sampling import entries_held, sample_body, take_census
from sidecar.search.scope.weights import Held

SUBJECT = "the background"
# For each second of the time budget. In more documents, the many rules of a shortlist would cost the
# backend ten times as much as finding their words in a sample.
_SHORTLISTED_EXACTLY = 10_000


async def background_of(job: Job) -> tuple[Search, int]:
    """As in `significant_terms`, the filter applies to the whole of the indices, not within the query."""
    query = job.aggregation.options.background_filter
    query = {"query_string": {"query": query}} if isinstance(query, str) else query
    search = with_query(job.search, {"bool": {"filter": query}})
    return search, (await take_census(job.fetcher, search, SUBJECT)).total


def shortlists_by_sample(job: Job, total: int) -> bool:
    return total > _SHORTLISTED_EXACTLY * job.fetcher.budget.seconds


async def held_in_sample(
    job: Job, search: Search, entries: list[str], fields: Sequence[TextField]
) -> tuple[Window, Held]:
    options = job.aggregation.options
    # The rules were fitted to the sample of this seed, so they would find too much in it.
    body = sample_body(search, options.matches_to_sample, ~options.seed) | {"_source": False}

    async def look_up() -> tuple[Window, Held]:
        sample = await fetch_window(job.fetcher, search, body, SUBJECT)
        hits = [hit.identity for hit in sample.hits]
        return sample, await entries_held(job.fetcher, job.search, hits, entries, fields, SUBJECT)

    key = search.request(body), tuple(entries), tuple(fields)
    return await asyncio.shield(job.fetcher.start_once(key, look_up))


async def look_ahead(job: Job, entries: list[str], fields: Sequence[TextField]) -> None:
    """Ask for what a shortlist will need, while the rules are still being fitted."""
    if job.aggregation.options.order == "lift":
        search, total = await background_of(job)
        if shortlists_by_sample(job, total):
            await held_in_sample(job, search, entries, fields)
