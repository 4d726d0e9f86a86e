"""The cache and the queues in front of the engine."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from sidecar.clustering.options import ClusterOptions
from sidecar.search import clusterer as module
from sidecar.search.clusterer import Clusterer, Overloaded
from sidecar.search.config import SearchConfig

OPTIONS = ClusterOptions(semantic=False)


def titled(*titles):
    return [{"title": title} for title in titles]


@pytest.fixture
def clusterer():
    return Clusterer(SearchConfig(time_budget=60))


def test_the_cache_is_keyed_by_content_query_and_options(clusterer):
    cluster = clusterer.cluster_within_budget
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
    results = [clusterer.cluster_within_budget(documents, f"query {n}", OPTIONS) for n in range(80)]
    assert clusterer.cluster_within_budget(documents, "query 79", OPTIONS) is results[-1]
    assert clusterer.cluster_within_budget(documents, "query 0", OPTIONS) is not results[0]


def test_a_large_job_holds_up_only_other_large_ones(clusterer, monkeypatch):
    running, release, engine = threading.Event(), threading.Event(), module.cluster_documents

    def held(documents, query, *arguments, **keywords):
        if query == "hold":
            running.set()
            release.wait(30)
        return engine(documents, query, *arguments, **keywords)

    monkeypatch.setattr(module, "cluster_documents", held)
    many, large = titled(*["red apples"] * 600), ClusterOptions(semantic=False, sample_size=600)
    with ThreadPoolExecutor() as threads:
        first = threads.submit(clusterer.cluster_within_budget, many, "hold", large)
        assert running.wait(30)
        try:
            with pytest.raises(Overloaded):
                clusterer.cluster(many, "second", large, time.monotonic() + 0.05)
            assert clusterer.cluster_within_budget(many, "usual", OPTIONS).sampled == 100
        finally:
            release.set()
        assert first.result().sampled == 600
