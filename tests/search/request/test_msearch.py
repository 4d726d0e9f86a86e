"""`shoc` in the items of an `_msearch`, where each item stands or falls alone."""

import gzip
import json

import pytest

from tests.search.asking import (
    FIELDS,
    JAGUAR,
    as_written,
    batch,
    reason_of,
    report_of,
    search,
    topics_of,
    with_topics,
    without_topics,
)
from tests.web.wire import call

NDJSON = {"Content-Type": "application/x-ndjson"}
COST = {"cost": {"avg": {"field": "price"}}}


@pytest.fixture(scope="module")
def alone(sidecar_url, library):
    return topics_of(search(sidecar_url, f"/{library}/_search", with_topics(children=COST)))


@pytest.mark.parametrize("parameters", ["", "typed_keys", "rest_total_hits_as_int", "pretty"])
def test_every_item_is_the_backends_answer(sidecar_url, backend_url, library, parameters):
    bodies = [{"size": 1}, {"query": JAGUAR, "from": 350, "aggs": COST}, {"query": {"term": {"rank": 9}}}]
    named = {"index": [library]}
    target = f"/_msearch?{parameters}"
    direct = call(
        backend_url, "POST", target, batch(named, bodies[0], named, bodies[1], named, bodies[2]), NDJSON
    )
    asked = batch(named, bodies[0], named, with_topics(bodies[1], COST), named, bodies[2])
    responses = as_written(call(sidecar_url, "POST", target, asked, NDJSON))["responses"]
    assert all(hit["_shoc"]["topics"] for hit in responses[1]["hits"]["hits"][:1])
    assert [responses[0], without_topics(responses[1]), responses[2]] == as_written(direct)["responses"]


def test_items_get_the_topics_of_a_search_alone(sidecar_url, library, alone):
    body = with_topics(children=COST)
    # A first line that is blank is passed over, and a later blank one is an empty header.
    asked = gzip.compress(batch("", {}, body, "", body, "\r", json.dumps(body) + "\r"))
    answer = search(sidecar_url, f"/{library}/_msearch", asked, NDJSON | {"Content-Encoding": "gzip"})
    assert [topics_of(item) for item in answer["responses"]] == [alone] * 3


def test_one_items_failure_leaves_the_others_whole(sidecar_url, library, alone):
    good = with_topics(children=COST)
    asked = batch(
        *({}, with_topics(size=-1)),
        *({}, good),
        *({"index": "missing-index"}, good),
        *({}, {"aggs": {"shelves": {"terms": {"field": "shelf"}, "aggs": good["aggs"]}}}),
        *({}, with_topics(children={"n": {"avg": {"field": "body"}}})),
        *({}, {"size": 3}),
    )
    answer = call(sidecar_url, "POST", f"/{library}/_msearch", asked, NDJSON)
    bad_option, whole, missing, nested, degraded, ordinary = responses = answer.json()["responses"]
    assert [item["status"] for item in responses] == [400, 200, 404, 400, 200, 200]
    assert "[size]" in bad_option["error"]["reason"]
    assert topics_of(whole) == alone
    assert missing["error"]["type"] == "index_not_found_exception"
    assert "nested" in nested["error"]["reason"]
    assert (len(degraded["hits"]["hits"]), degraded["aggregations"]["topics"]["buckets"]) == (10, [])
    assert len(ordinary["hits"]["hits"]) == 3
    assert len(answer.header("warning")) == 1


def test_the_header_line_governs_the_window_too(sidecar_url, library):
    routed = search(sidecar_url, "/_msearch", batch({"index": library, "routing": "a"}, with_topics()))
    (item,) = routed["responses"]
    assert report_of(item)["sampled"] + report_of(item)["folded_in"] == item["hits"]["total"]["value"] < 300


def test_the_url_spelling_asks_for_every_item(sidecar_url, library):
    paths = "filter_path=responses.aggregations.topics.buckets.key"
    answer = search(
        sidecar_url, f"/{library}/_msearch?shoc=true&{paths}", batch({}, {}, {}, {"query": JAGUAR})
    )
    assert [list(item) for item in answer["responses"]] == [["aggregations"]] * 2


def test_items_past_the_limit_are_refused_alone(sidecar_url, library):
    asked = batch(*[{}, with_topics({"size": 0}, window_size=20, **FIELDS)] * 34)
    responses = search(sidecar_url, f"/{library}/_msearch", asked)["responses"]
    assert [item["status"] for item in responses] == [200] * 32 + [400] * 2
    assert "at most 32" in responses[-1]["error"]["reason"]
    endless = batch({}, {}) * 20_000
    assert "at most 32" in reason_of(call(sidecar_url, "POST", f"/{library}/_msearch?shoc=true", endless))


@pytest.mark.parametrize(
    "asked", [batch({}, with_topics())[:-1], batch({}, with_topics(), {}, {"query": {"nonsense": {}}})]
)
def test_a_batch_that_the_backend_cannot_read_fails_whole_as_it_would(sidecar_url, library, asked):
    reason = reason_of(call(sidecar_url, "POST", f"/{library}/_msearch", asked))
    assert "newline" in reason or "nonsense" in reason


@pytest.mark.parametrize(
    "terms",
    [
        {"size": 10, "order": {"_key": "desc"}, "min_doc_count": 1},
        {"size": 500, "order": {"_count": "desc"}, "min_doc_count": 0, "missing": "none"},
        {"size": "0", "order": {"_term": "asc"}, "min_doc_count": "1"},
        {"size": 3, "order": {"1": "desc"}},
    ],
)
def test_the_request_that_grafana_builds(sidecar_url, library, terms):
    span = {"gte": 1767225600000, "lte": 1798761599000, "format": "epoch_millis"}
    histogram = {"field": "modified", "fixed_interval": "30d", "min_doc_count": 0, "format": "epoch_millis"}
    children = {"1": COST["cost"], "3": {"date_histogram": histogram, "aggs": {"1": COST["cost"]}}}
    words = {"query_string": {"analyze_wildcard": True, "query": "body:jaguar"}}
    body = {
        "size": 0,
        "query": {"bool": {"filter": [{"range": {"modified": span}}, words]}},
        "aggs": {"2": {"terms": {"field": "_shoc"} | terms, "aggs": children}},
    }
    line = {"ignore_unavailable": True, "index": library, "search_type": "query_then_fetch"}
    answer = search(sidecar_url, "/_msearch?max_concurrent_shard_requests=5", batch(line, body), NDJSON)
    *topics, _other = buckets = topics_of(answer["responses"][0], "2")
    assert 3 <= len(topics) <= (int(terms["size"]) or 100)
    assert min(topic["doc_count"] for topic in topics) >= 2
    for bucket in buckets:
        assert sum(month["doc_count"] for month in bucket["3"]["buckets"]) == bucket["doc_count"]
