"""The cache and the queues in front of the engine."""

import asyncio
import threading
import time
from functools import partial

import pytest

from sidecar.clustering.options import ClusterOptions
from sidecar.deadline import check_time
from sidecar.errors import OutOfTime
from sidecar.search import clusterer as module
from sidecar.search.clusterer import Clusterer, Overloaded
from sidecar.search.config import SearchConfig

OPTIONS = ClusterOptions(semantic=False)


def titled(*titles):
    return [{"title": title} for title in titles]


def clustered(clusterer, documents, query, options):
    return asyncio.run(clusterer.cluster_within_budget(documents, query, options))


@pytest.fixture
def clusterer():
    return Clusterer(SearchConfig(time_budget=60))


def test_the_cache_is_keyed_by_content_query_and_options(clusterer):
    cluster = partial(clustered, clusterer)
    first = cluster(titled("red apples", "red pears"), "fruit", OPTIONS)
    assert cluster(titled("red apples", "red pears"), "fruit", OPTIONS) is first
    assert cluster(titled("red apples", "red plums"), "fruit", OPTIONS) is not first
    assert cluster(titled("red apples", "red pears"), "red", OPTIONS) is not first
    assert (
        cluster(titled("red apples", "red pears"), "fruit", ClusterOptions(semantic=False, size=3))
        is not first
    )


def test_the_cache_forgets_the_oldest_results(clusterer):
    documents = titled(*["red apples"] * 100)
    results = [clustered(clusterer, documents, f"query {n}", OPTIONS) for n in range(80)]
    assert clustered(clusterer, documents, "query 79", OPTIONS) is results[-1]
    assert clustered(clusterer, documents, "query 0", OPTIONS) is not results[0]


def test_a_large_job_holds_up_only_other_large_ones(clusterer, monkeypatch):
    running, release, engine = threading.Event(), threading.Event(), module.cluster_documents

    def held(documents, query, *arguments, **keywords):
        if query == "hold":
            running.set()
            release.wait(30)
        return engine(documents, query, *arguments, **keywords)

    monkeypatch.setattr(module, "cluster_documents", held)
    many, large = titled(*["red apples"] * 600), ClusterOptions(semantic=False, sample_size=600)

    async def scenario():
        first = asyncio.create_task(clusterer.cluster_within_budget(many, "hold", large))
        assert await asyncio.to_thread(running.wait, 30)
        try:
            with pytest.raises(Overloaded):
                await clusterer.cluster(many, "second", large, time.monotonic() + 0.05)
            assert (
                await clusterer.cluster_within_budget(many, "usual", OPTIONS)
            ).sampled == OPTIONS.sample_size
        finally:
            release.set()
        assert (await first).sampled == 600

    asyncio.run(scenario())


def test_the_engine_stops_when_nobody_waits_for_it(clusterer):
    running, ended = threading.Event(), []

    def endless():
        running.set()
        try:
            while True:
                check_time()
        except OutOfTime as error:
            ended.append(error)

    async def scenario():
        task = asyncio.create_task(clusterer.compute(endless, deadline=time.monotonic() + 60))
        assert await asyncio.to_thread(running.wait, 30)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        assert ended

    asyncio.run(scenario())
