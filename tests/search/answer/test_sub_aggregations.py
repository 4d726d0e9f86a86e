"""Sub-aggregations are the backend's own, over exactly each topic's hits."""

import json

import pytest

from tests.search.asking import (
    FIELDS,
    JAGUAR,
    every_bucket,
    filter_of,
    labels,
    members,
    report_of,
    search,
    topics_of,
    with_topics,
)
from tests.web.wire import call

COST = {"cost": {"avg": {"field": "price"}}}
KINDS = COST | {
    "shelves": {"terms": {"field": "shelf", "size": 50}, "aggs": {"dearest": {"max": {"field": "price"}}}},
    "months": {
        "date_histogram": {"field": "modified", "calendar_interval": "month"},
        "aggs": {"so_far": {"cumulative_sum": {"buckets_path": "_count"}}},
    },
    "busiest": {"max_bucket": {"buckets_path": "months>_count"}},
    "cheap": {"filter": {"range": {"price": {"lt": 500}}}},
    "first": {"top_hits": {"size": 1, "sort": ["rank"], "_source": ["title"]}},
}


@pytest.fixture(scope="module")
def plain(sidecar_url, library):
    return topics_of(search(sidecar_url, f"/{library}/_search", with_topics(children=COST)))


@pytest.mark.parametrize(
    ("parameters", "body"),
    [
        ("", {"query": JAGUAR}),
        ("?q=body:jaguar&sort=price:asc&size=3&from=2", {}),
        ("", {"query": {"match": {"body": "jaguar Fender Atari"}}, "min_score": 0.5}),
        ("", {"query": JAGUAR, "collapse": {"field": "shelf"}}),
        ("", {"post_filter": {"range": {"price": {"gt": 900}}}, "sort": ["rank"], "search_after": [200]}),
    ],
)
def test_each_topic_has_what_the_backend_computes_over_its_filter(
    sidecar_url, backend_url, library, parameters, body
):
    answer = search(sidecar_url, f"/{library}/_search{parameters}", with_topics(body, KINDS))
    buckets = list(every_bucket(topics_of(answer)))
    assert len(buckets) > 1
    for bucket in buckets:
        direct = search(
            backend_url, f"/{library}/_search", {"query": filter_of(bucket), "size": 0, "aggs": KINDS}
        )
        assert {name: bucket[name] for name in KINDS} == direct["aggregations"]
        prices = [hit["_source"]["price"] for hit in members(backend_url, library, bucket)]
        assert bucket["cost"]["value"] == pytest.approx(sum(prices) / len(prices))


def test_all_topics_and_subtopics_take_one_further_request(front, library):
    answer = search(front.url, f"/{library}/_search", with_topics(children=COST, size=2, **FIELDS))
    assert any(bucket["subtopics"]["buckets"] for bucket in topics_of(answer))
    assert all(bucket["cost"]["value"] for bucket in every_bucket(topics_of(answer)))
    assert sum(b'"filters"' in body for *_, body in front.node.seen) == 1


def test_top_hits_keep_their_scores_and_highlights(sidecar_url, library):
    best = {"best": {"top_hits": {"size": 1, "highlight": {"fields": {"body": {}}}}}}
    for bucket in topics_of(search(sidecar_url, f"/{library}/_search", with_topics(children=best))):
        (hit,) = bucket["best"]["hits"]["hits"]
        assert hit["_score"] > 0
        assert "<em>jaguar</em>" in hit["highlight"]["body"][0].lower()


def test_bucket_selector_removes_topics_and_leaves_the_rest_aligned(sidecar_url, library, plain):
    least = sorted(bucket["cost"]["value"] for bucket in plain)[1]
    script = {"source": "params.cost > params.least", "params": {"least": least}}
    selector = {"dear": {"bucket_selector": {"buckets_path": {"cost": "cost"}, "script": script}}}
    kept = topics_of(search(sidecar_url, f"/{library}/_search", with_topics(children=COST | selector)))
    assert [(b["key"], b["cost"]) for b in kept] == [
        (b["key"], b["cost"]) for b in plain if b["cost"]["value"] > least
    ]


def test_bucket_sort_orders_and_cuts_topics(sidecar_url, library, plain):
    def sorted_by(**settings):
        children = COST | {"ordered": {"bucket_sort": settings}}
        return labels(search(sidecar_url, f"/{library}/_search", with_topics(children=children)))

    dearest = sorted(plain, key=lambda bucket: -bucket["cost"]["value"])
    assert sorted_by(sort=[{"cost": "desc"}], size=3) == [bucket["key"] for bucket in dearest[:3]]
    assert sorted_by(**{"from": 1, "size": 2}) == [bucket["key"] for bucket in plain[1:3]]


@pytest.mark.parametrize(
    ("parameters", "key"), [("", "dearest"), ("?typed_keys", "bucket_metric_value#dearest")]
)
def test_a_sibling_pipeline_reads_the_topics(sidecar_url, library, plain, parameters, key):
    body = {"query": JAGUAR, "aggs": {"dearest": {"max_bucket": {"buckets_path": "topics>cost"}}}}
    answer = search(sidecar_url, f"/{library}/_search{parameters}", with_topics(body, COST))
    dearest = max(plain, key=lambda bucket: bucket["cost"]["value"])
    assert answer["aggregations"][key] == {"value": dearest["cost"]["value"], "keys": [dearest["key"]]}


def test_a_sibling_pipeline_needs_neither_children_nor_topics(sidecar_url, library, plain):
    total = {"total": {"sum_bucket": {"buckets_path": "topics._count"}}}
    for query, expected in [(JAGUAR, sum(bucket["doc_count"] for bucket in plain)), ({"match_none": {}}, 0)]:
        answer = search(sidecar_url, f"/{library}/_search", with_topics({"query": query, "aggs": total}))
        assert answer["aggregations"]["total"]["value"] == expected


def test_a_refused_sub_aggregation_spares_the_hits(sidecar_url, library):
    answer = call(
        sidecar_url, "POST", f"/{library}/_search", with_topics(children={"n": {"avg": {"field": "body"}}})
    )
    assert len(answer.json()["hits"]["hits"]) == 10
    assert "sub-aggregations with 400 (illegal_argument_exception" in report_of(answer.json())["error"]


def test_too_many_buckets_is_no_status_that_a_client_would_retry(sidecar_url, library):
    bounds = {"min": 0, "max": 30_000}
    children = {"each": {"histogram": {"field": "rank", "interval": 1, "extended_bounds": bounds}}}
    answer = search(sidecar_url, f"/{library}/_search", with_topics(children=children))
    assert "too_many_buckets_exception" in report_of(answer)["error"]


def test_a_hybrid_query_is_never_wrapped(front, library):
    """No plugin here knows `hybrid`, so the stand-in renames it to `dis_max`, which has the same shape."""

    def rename(exchange):
        exchange.body = exchange.body.replace(b'"hybrid"', b'"dis_max"')
        exchange.headers.replace_header("content-length", str(len(exchange.body)))
        exchange.forward(front.backend_url)

    front.interfere(lambda exchange: b"hybrid" in exchange.body, rename)
    hybrid = {"hybrid": {"queries": [JAGUAR]}}
    answer = search(front.url, f"/{library}/_search", with_topics({"query": hybrid}, COST, **FIELDS))
    assert all(bucket["cost"]["value"] for bucket in topics_of(answer))
    assert [json.loads(body)["query"] for *_, body in front.node.seen if b"hybrid" in body] == [hybrid] * 2


@pytest.mark.parametrize("typed", [False, True])
@pytest.mark.parametrize(
    ("path", "read"),
    [
        ("_count", lambda bucket: bucket["doc_count"]),
        ("_key", lambda bucket: bucket["key"]),
        ("cost", lambda bucket: bucket["cost"]["value"]),
        ("spread.min", lambda bucket: bucket["spread"]["min"]),
        ("spread[max]", lambda bucket: bucket["spread"]["max"]),
        ("cheap", lambda bucket: bucket["cheap"]["doc_count"]),
        ("cheap>cost", lambda bucket: bucket["cheap"]["cost"]["value"]),
        ("middle.50", lambda bucket: bucket["middle"]["values"]["50.0"]),
    ],
)
def test_the_terms_spelling_takes_an_order(sidecar_url, library, path, read, typed):
    children = COST | {
        "spread": {"stats": {"field": "price"}},
        "cheap": {"filter": {"range": {"price": {"lt": 900}}}, "aggs": COST},
        "middle": {"percentiles": {"field": "price", "percents": [50]}},
    }
    for direction in ("asc", "desc"):
        topics = {"terms": {"field": "_shoc", "order": [{path: direction}]}, "aggs": children}
        target = f"/{library}/_search?typed_keys={str(typed).lower()}"
        body = call(sidecar_url, "POST", target, {"query": JAGUAR, "aggs": {"topics": topics}}).body
        answer = json.loads(body, object_pairs_hook=lambda pairs: {k.split("#")[-1]: v for k, v in pairs})
        *ordered, other = topics_of(answer)
        values = list(map(read, ordered))
        assert len(set(values)) > 1
        assert values == sorted(values, reverse=direction == "desc")
        assert other["key"] == "Other topics"
