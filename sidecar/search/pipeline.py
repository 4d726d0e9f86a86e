"""A search with topics, from start to end. Whatever befalls the topics, the caller gets the page."""

import asyncio
from collections import defaultdict
from functools import partial

from sidecar.errors import InvalidInput
from sidecar.search.answer.job import Job
from sidecar.search.answer.page import NOT_PLAIN_JSON, Pages, Topics
from sidecar.search.clusterer import Clusterer, Overloaded
from sidecar.search.config import SearchConfig
from sidecar.search.fetch.discovery import Discovery
from sidecar.search.fetch.fetcher import Fetcher
from sidecar.search.request.splitting import Split
from sidecar.search.resources.budget import Budget
from sidecar.search.resources.logins import Logins
from sidecar.search.resources.memory import drop_locals
from sidecar.search.resources.threads import at_native_speed, offload
from sidecar.search.scope.models import Models
from sidecar.search.scope.recipe import find_in_scope
from sidecar.search.wire.jsontext import UNREADABLE
from sidecar.search.wire.messages import Backend, Overflow, Reply
from sidecar.search.wire.replies import envelope_reply, no_topics, rewritten, unchanged


class Pipeline:
    def __init__(self, backend: Backend, config: SearchConfig, clusterer: Clusterer) -> None:
        self._backend, self._config, self._clusterer = backend, config, clusterer
        self._discovery, self._logins, self._models = Discovery(), Logins(), Models(config.vectors)

    async def answer(self, split: Split) -> Reply:
        """Send the caller's own search, find each aggregation's topics beside it, and join them."""
        budget, pages = Budget(self._config.time_budget), Pages(split.items, batched=split.batched)
        with self._clusterer.admission() as admitted:
            async with Fetcher(self._backend, budget, self._config.limits.window_bytes) as fetcher:
                jobs = self._jobs(split, fetcher, pages)
                early = self._logins.accepted(split.page.headers)
                running = [
                    fetcher.start(_run(job, self._models, admitted=admitted, early=early)) for _, job in jobs
                ]

                try:
                    if (reply := await self._send_page(split)).status != 200:
                        return reply
                    budget.start()
                    await pages.read(reply.body)
                except Overflow as overflow:
                    return self._unmerged(split, overflow.reply, overflow)
                except UNREADABLE:
                    return self._unmerged(split, reply, InvalidInput(NOT_PLAIN_JSON))

                topics = await self._collect(jobs, running, pages)

        # Merging grows with the page and the aggregations. Under `filter_path` it is slow for any page.
        size = None if split.request.url.get("filter_path") else at_native_speed(len(reply.body) * len(jobs))
        with self._config.observer.timing("merge"):
            try:
                return await offload(_merge, split, reply, pages, topics, fetcher.warnings, size=size)
            except UNREADABLE:
                return self._unmerged(split, reply, InvalidInput(NOT_PLAIN_JSON))

    async def _send_page(self, split: Split) -> Reply:
        with self._config.observer.timing("page"):
            reply = await self._backend.send(split.page)
        self._logins.note(split.page.headers, reply.status)
        return reply

    def _jobs(self, split: Split, fetcher: Fetcher, pages: Pages) -> list[tuple[int, Job]]:
        """One for each aggregation, with the position of its search in the batch."""
        services = fetcher, self._discovery, self._clusterer, self._config.observer
        return [
            (position, Job(item.search, aggregation, partial(pages.at, position), *services))
            for position, item in split.items.items()
            for aggregation in item.aggregations
        ]

    async def _collect(
        self, jobs: list[tuple[int, Job]], running: list[asyncio.Task[Topics]], pages: Pages
    ) -> dict[int, dict[str, Topics]]:
        """Each search's topics, by the names of its aggregations. A failed one gives its reason instead."""
        topics: dict[int, dict[str, Topics]] = defaultdict(dict)
        for (position, job), task in zip(jobs, running, strict=True):
            if pages.succeeded(position):
                try:
                    topics[position][job.aggregation.name] = await task
                except Exception as error:
                    topics[position][job.aggregation.name] = self._without_topics(job, error)
        return topics

    def _without_topics(self, job: Job, error: Exception) -> Topics:
        reason = self._clusterer.report(error)
        drop_locals(error)
        job.fetcher.warnings.append(no_topics(reason))
        return Topics(job.written({"error": reason}, []), {})

    def _unmerged(self, split: Split, reply: Reply, cause: Exception) -> Reply:
        if split.refusals:  # their placeholders would pass for searches that found nothing
            return envelope_reply(next(iter(split.refusals.values())))
        return unchanged(reply, self._clusterer.report(cause))


async def _run(job: Job, models: Models, *, admitted: bool, early: bool) -> Topics:
    if not admitted:
        raise Overloaded
    if not early:
        await job.page()  # which shows that the backend accepts the caller's credentials
    with job.observer.timing("discovery"):
        job.discovery.prefetch(job.fetcher, job.search)
        job = await job.isolated()
        fields = await job.discovery.fields(job.fetcher, job.search, job.aggregation.options)
    return await find_in_scope(job, fields, models)


def _merge(
    split: Split,
    reply: Reply,
    pages: Pages,
    topics: dict[int, dict[str, Topics]],
    warnings: list[tuple[str, str]],
) -> Reply:
    return rewritten(split.request, reply, pages.merged(topics, split.refusals), warnings)
