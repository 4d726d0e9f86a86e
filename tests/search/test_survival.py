"""Whatever goes wrong with topics, the caller gets the hits and the reason."""

import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import pytest

from tests.search.asking import (
    FIELDS,
    JAGUAR,
    as_written,
    batch,
    labels,
    report_of,
    search,
    with_topics,
    without_topics,
)
from tests.search.conftest import running_front
from tests.search.corpus import load
from tests.serving import running_sidecar, wait_until
from tests.web.wire import Exchange, call, metric

SECRET = "xylophonequery"
BODY = {"query": {"match": {"body": f"jaguar {SECRET}"}}, "aggs": {"shelves": {"terms": {"field": "shelf"}}}}
COST = {"cost": {"avg": {"field": "price"}}}


def is_window(exchange):
    return b"no_match_size" in exchange.body and b"jaguar" in exchange.body


def is_page(exchange):
    return b"shelves" in exchange.body


STEPS = {
    "discovery": lambda exchange: b'"query":{"bool":{"filter":[]' in exchange.body,
    "window": is_window,
    "sub-aggregations": lambda exchange: b'"filters"' in exchange.body,
}
QUOTING = json.dumps(
    {"error": {"type": "query_shard_exception", "reason": f"Cannot parse {SECRET}"}}
).encode()
FAULTS = {
    "error": lambda exchange: exchange.reply(500, QUOTING),
    "forbidden": lambda exchange: exchange.reply(403, QUOTING),
    "reset": Exchange.reset,
    "cut short": lambda exchange: exchange.send_and_close(b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{"),
    "no JSON": lambda exchange: exchange.reply(200, f"<html>{SECRET}</html>".encode()),
}


def degraded(url, backend_url, index, headers=None, **options):
    """The reason in an answer that must hold all that the backend's does, and no topics."""
    answer = call(url, "POST", f"/{index}/_search", with_topics(BODY, COST, **options), headers)
    assert answer.status == 200
    assert without_topics(as_written(answer)) == as_written(
        call(backend_url, "POST", f"/{index}/_search", BODY)
    )
    assert answer.json()["aggregations"]["topics"]["buckets"] == []
    reason = report_of(answer.json())["error"]
    assert answer.header("warning") == [f'299 shoc-sidecar "No topics. {reason}"']
    assert SECRET not in reason
    return reason


def counted(url, cause):
    return metric(url, "shoc_degraded_total", reason=cause)


@pytest.mark.parametrize("step", STEPS.values(), ids=STEPS)
@pytest.mark.parametrize("fault", FAULTS.values(), ids=FAULTS)
def test_a_failed_request_of_ours_spares_the_hits(front, library, step, fault):
    front.interfere(step, fault)
    before = counted(front.url, "backend")
    assert "backend" in degraded(front.url, front.backend_url, library, {"X-Caller": uuid4().hex})
    assert counted(front.url, "backend") == before + 1
    assert SECRET not in front.sidecar.log


@pytest.mark.parametrize("fault", FAULTS.values(), ids=FAULTS)
@pytest.mark.parametrize("endpoint", ["_mapping", "_field_caps"])
def test_a_failed_lookup_leaves_the_other_ways_of_discovery(front, library, endpoint, fault):
    front.interfere(lambda exchange: endpoint in exchange.target, fault)
    assert len(labels(search(front.url, f"/{library}/_search", with_topics(), {"X-Caller": uuid4().hex}))) > 2


@pytest.mark.parametrize("fault", FAULTS.values(), ids=FAULTS)
def test_failing_to_read_hits_beyond_the_window_spares_the_topics(front, library, fault):
    front.interfere(lambda exchange: b'"ids"' in exchange.body, fault)
    asked = with_topics({"query": JAGUAR, "from": 350}, window_size=300)
    answer = search(front.url, f"/{library}/_search", asked)
    assert len(labels(answer)) > 2
    assert report_of(answer)["partial"]
    assert all(hit["_shoc"] == {"topics": []} for hit in answer["hits"]["hits"])


@pytest.fixture(scope="module")
def hasty(backend_url):
    """A front with the default time budget."""
    with running_front(backend_url) as front:
        yield front


def test_a_stalled_lookup_leaves_time_for_the_topics(hasty, library):
    hasty.interfere(lambda exchange: "_mapping" in exchange.target, Exchange.stall)
    body = with_topics(window_size=40)
    assert len(labels(search(hasty.url, f"/{library}/_search", body, {"X-Caller": uuid4().hex}))) > 1


def test_the_fields_and_the_settings_of_an_index_are_asked_for_together(front, library):
    both = threading.Barrier(2, timeout=10)
    front.interfere(
        lambda exchange: "_field_caps" in exchange.target or "_settings" in exchange.target,
        lambda exchange: (both.wait(), exchange.forward(front.backend_url)),
    )
    new_caller = {"User-Agent": uuid4().hex}  # without credentials, or the settings would not be read
    assert labels(search(front.url, f"/{library}/_search", with_topics(), new_caller))
    assert not both.broken
    assert sum("_field_caps" in target for _, target, _, _ in front.node.seen) == 1


def test_a_stalled_window_is_abandoned_when_the_budget_ends(hasty, library):
    abandoned = threading.Event()
    hasty.interfere(is_window, lambda exchange: (exchange.stall(), abandoned.set()))
    assert "time budget of 2 s" in degraded(hasty.url, hasty.backend_url, library)
    assert abandoned.wait(10)
    assert counted(hasty.url, "time_budget") >= 1


def test_a_slow_search_still_gets_its_topics(hasty, library):
    def slowly(exchange):
        time.sleep(2.2)
        exchange.forward(hasty.backend_url)

    hasty.interfere(lambda exchange: is_page(exchange) or is_window(exchange), slowly)
    assert len(labels(search(hasty.url, f"/{library}/_search", with_topics(BODY)))) > 2


def test_the_page_and_the_windows_are_at_the_backend_together(front, library):
    all_three = threading.Barrier(3, timeout=10)
    asked = batch({}, with_topics(**FIELDS), {}, with_topics(window_size=50, **FIELDS))
    search(front.url, f"/{library}/_msearch", asked)  # after which the caller is known to be accepted
    front.interfere(
        lambda exchange: b"jaguar" in exchange.body,
        lambda exchange: (all_three.wait(), exchange.forward(front.backend_url)),
    )
    assert all(map(labels, search(front.url, f"/{library}/_msearch", asked)["responses"]))


def test_overload_sheds_topics_and_nothing_else(front, library):
    release = threading.Event()

    def held(exchange):
        release.wait(30)
        exchange.forward(front.backend_url)

    front.interfere(lambda exchange: "x-held" in exchange.headers, held)
    with ThreadPoolExecutor() as threads:
        target, body = f"/{library}/_search", with_topics(**FIELDS)
        busy = [threads.submit(search, front.url, target, body, {"X-Held": uuid4().hex}) for _ in range(2)]
        try:
            wait_until(lambda: len(front.node.seen) == 2)  # a new caller's page goes first
            assert "too busy" in degraded(front.url, front.backend_url, library)
            assert len(front.node.seen) == 3  # the page alone
            assert search(front.url, target, {"query": JAGUAR})["hits"]["hits"]
            plugin = call(
                front.url, "GET", f"{target}_with_clusters?q=jaguar&field_mapping_title=_source.title"
            )
            assert (len(plugin.json()["hits"]["hits"]), plugin.json()["clusters"]) == (10, [])
            assert "too busy" in plugin.header("warning")[0]
        finally:
            release.set()
        assert all(labels(answer.result()) for answer in busy)
    assert labels(search(front.url, target, body))


BREAK_THE_ENGINE = """
import time
import sidecar.clustering.pipeline as pipeline

sound = pipeline.cluster_documents

def broken(documents, query, options, **keywords):
    if options.size == 13:
        raise KeyError(query, documents[0])
    if options.size == 14:
        time.sleep(max(keywords["deadline"] - time.monotonic(), 0))
    return sound(documents, query, options, **keywords)

pipeline.cluster_documents = broken
"""


def test_an_engine_that_raises_or_overruns_spares_the_hits_and_tells_no_text(backend_url, library, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(BREAK_THE_ENGINE)
    with running_sidecar(backend_url, "--log-level", "debug", env={"PYTHONPATH": str(tmp_path)}) as sidecar:
        assert "KeyError" in degraded(sidecar.url, backend_url, library, size=13)
        assert "time" in degraded(sidecar.url, backend_url, library, size=14)
        assert (counted(sidecar.url, "engine"), counted(sidecar.url, "time_budget")) == (1, 1)
        assert "in broken" in sidecar.log
        assert SECRET not in sidecar.log
        assert "jaguar" not in sidecar.log.lower()


def test_a_window_past_the_size_limit_spares_the_hits(sidecar_url, backend_url, index_name):
    mappings = {"properties": {"blob": {"type": "text", "index": False}, "shelf": {"type": "keyword"}}}
    sources = [{"body": "jaguar", "blob": "word " * 250_000}] * 28
    load(backend_url, index_name, sources, mappings=mappings | {"_source": {"enabled": True}})
    body = with_topics({"_source": False}, title="blob", highlight=[])
    answer = search(sidecar_url, f"/{index_name}/_search", body)
    assert len(answer["hits"]["hits"]) == 10
    assert "Lower [window_size]" in report_of(answer)["error"]


def test_a_failed_page_is_a_bad_gateway_even_if_the_window_came(front, library):
    front.interfere(is_page, Exchange.reset)
    assert call(front.url, "POST", f"/{library}/_search", with_topics(BODY)).status == 502


def test_the_next_page_reuses_its_topics_until_the_window_or_the_options_change(front, index_name):
    def clustered_anew(start, **options):
        before = metric(front.url, "shoc_stage_seconds_count", stage="cluster")
        body = with_topics({"from": start, "sort": ["_id"]}, **options)
        assert labels(search(front.url, f"/{index_name}/_search", body))
        return metric(front.url, "shoc_stage_seconds_count", stage="cluster") > before

    load(front.backend_url, index_name, [{"title": f"{index_name} {n % 3}"} for n in range(30)])
    assert [clustered_anew(0), clustered_anew(10), clustered_anew(20, size=3)] == [True, False, True]
    call(front.backend_url, "PUT", f"/{index_name}/_doc/7?refresh", {"title": "changed"})
    assert clustered_anew(0)
