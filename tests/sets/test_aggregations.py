"""Aggregations on a served set give what OpenSearch gives for a real keyword field with the same values."""

import gzip
import json

import pytest
from msgspec import Raw

from sidecar.search.rewriting.order import in_order
from sidecar.search.wire.jsontext import encode
from tests.search.asking import batch, every_bucket, reason_of, topics_of
from tests.sets.served import FIELD, PAY
from tests.sets.tickets import MAPPINGS, tickets
from tests.web.wire import call

HOURS = {"hours": {"avg": {"field": "hours"}}}
HDR = {"field": "hours", "hdr": {}}  # the default method gives slightly other percentiles each time
MONTHS = {"field": "created", "calendar_interval": "month"}


def terms(children=None, **settings):
    return {"terms": {"field": FIELD, **settings}} | ({"aggs": children} if children else {})


AGGREGATIONS = {
    "plain": {"t": terms()},
    "size": {"t": terms(size="2", shard_size=50, show_term_doc_count_error=True)},
    "meta": {"t": terms() | {"meta": {"colour": "red"}}},
    "by key": {"t": terms(order={"_key": "desc"}, size=3)},
    "rarest first": {"t": terms(order=[{"_count": "asc"}], size=2)},
    "by metric": {"t": terms(HOURS, order={"hours": "desc"}, size=3)},
    "by one of several values": {"t": terms({"s": {"stats": {"field": "hours"}}}, order={"s.sum": "asc"})},
    "by a median, as Dashboards asks": {
        "t": terms({"m": {"percentiles": HDR | {"percents": [50], "keyed": False}}}, order={"m.50": "desc"})
    },
    "by a keyed percentile": {
        "t": terms({"m": {"percentiles": HDR | {"percents": [62.5]}}}, order={"m[62.50]": "asc"})
    },
    "by a rank": {
        "t": terms({"r": {"percentile_ranks": HDR | {"values": [9], "keyed": False}}}, order={"r[9]": "desc"})
    },
    "by a bound": {"t": terms({"s": {"extended_stats": {"field": "hours"}}}, order={"s.std_upper": "desc"})},
    "a fraction for a size": {"t": terms(size=2.0)},
    "by a path": {
        "t": terms({"n": {"filter": {"term": {"team": "north"}}, "aggs": HOURS}}, order={"n>hours": "asc"})
    },
    "min_doc_count": {"t": terms(min_doc_count=70, size=2)},
    "missing": {"t": terms(HOURS, missing="None")},
    "missing joins a topic": {"t": terms(missing="Urgent")},
    "missing is excluded": {"t": terms(missing="None", exclude=["None", "Printing"])},
    "include": {"t": terms(include=[PAY, "Printing", "Unheard of"])},
    "include nothing": {"t": terms(include=["Unheard of"])},
    "patterns": {"t": terms(include="[PS].*", exclude='Pay \\(\\"net.*')},
    "quoted pattern": {"t": terms(include='"Pay ("@|^Urgent')},
    "subtopics": {"t": terms({"s": {"terms": {"field": f"{FIELD}.subtopics"}}})},
    "over time": {"t": terms({"m": {"date_histogram": MONTHS}}, size=2)},
    "under time": {"m": {"date_histogram": MONTHS, "aggregations": {"t": terms(HOURS, size=2)}}},
    "under keyed buckets": {
        "r": {"range": {"field": "hours", "keyed": True, "ranges": [{"to": 9}]}, "aggs": {"t": terms()}}
    },
    "deep": {
        "g": {
            "global": {},
            "aggs": {"buckets": {"terms": {"field": "team"}, "aggs": {"t": terms({"t": terms(size=1)})}}},
        }
    },
    "in a filter": {"f": {"filter": {"term": {FIELD: "Urgent"}}, "aggs": {"t": terms()}}},
    "top_hits": {"t": terms({"h": {"top_hits": {"size": 1, "sort": "_doc"}}}, size=2)},
    "sibling pipelines": {
        "t": terms(HOURS, size=3),
        "least": {"min_bucket": {"buckets_path": "t>_count"}},
        "mean": {"avg_bucket": {"buckets_path": "t>hours"}},
    },
    "a sibling skips empty topics": {"t": terms(), "least": {"stats_bucket": {"buckets_path": "t._count"}}},
    "bucket_sort": {"t": terms(HOURS | {"s": {"bucket_sort": {"sort": ["hours"], "size": 2}}}, size=3)},
    "bucket_sort only cuts": {"t": terms({"s": {"bucket_sort": {"from": 1, "size": 2}}})},
    "bucket_selector": {
        "t": terms(
            HOURS | {"s": {"bucket_selector": {"buckets_path": {"n": "_count"}, "script": "params.n < 100"}}},
            order={"hours": "desc"},
            size=3,
        )
    },
    "a pipeline and a path": {
        "t": terms(
            {"n": {"filter": {"term": {"team": "north"}}, "aggs": HOURS}}, order={"n>hours": "asc"}, size=2
        ),
        "most": {"max_bucket": {"buckets_path": "t>n>hours"}},
    },
    "bucket_script": {
        "t": terms({"s": {"bucket_script": {"buckets_path": {"n": "_count"}, "script": "params.n * 2"}}})
    },
    "a pipeline under time": {
        "m": {
            "date_histogram": MONTHS,
            "aggs": {
                "t": terms(size=4),
                "n": {"bucket_script": {"buckets_path": {"n": "t._bucket_count"}, "script": "params.n"}},
            },
        }
    },
    "other kinds": {kind: {kind: {"field": FIELD}} for kind in ("missing", "cardinality", "value_count")},
}


@pytest.mark.parametrize("endpoint", ["_search", "_search?typed_keys"])
@pytest.mark.parametrize("name", AGGREGATIONS)
def test_it_aggregates_as_a_keyword_field_does(served, name, endpoint):
    body = {"size": 0, "query": {"range": {"hours": {"lt": 35}}}, "aggs": AGGREGATIONS[name]}
    assert (
        served.answer(body, endpoint)["aggregations"] == served.twins_answer(body, endpoint)["aggregations"]
    )


def test_keys_are_in_the_order_that_typed_clients_need(served):
    result = served.answer({"aggs": {"t": terms(HOURS) | {"meta": {"a": 1}}}})["aggregations"]["t"]
    assert list(result) == ["meta", "doc_count_error_upper_bound", "sum_other_doc_count", "buckets"]
    assert list(result["buckets"][0]) == ["key", "doc_count", "hours"]


def test_min_doc_count_of_zero_lists_every_topic(served):
    buckets = served.answer({"aggs": {"t": terms(min_doc_count=0)}})["aggregations"]["t"]["buckets"]
    assert len(buckets) == 6
    assert buckets[-1] == {"key": "Never Seen", "doc_count": 0}


@pytest.mark.parametrize("field", [FIELD, "_shoc"])
def test_ordering_by_a_metric_leaves_the_documents_of_top_hits_unread(served, index_name, field):
    call(served.backend_url, "PUT", f"/{index_name}", {"mappings": MAPPINGS | {"dynamic": False}})
    lines = [line for ticket in tickets(60) for line in ({"index": {}}, ticket | {"_id": "HUGE"})]
    body = batch(*lines).replace(b'"_id": "HUGE"', b'"beyond_a_double": 1e999')
    assert not call(served.backend_url, "POST", f"/{index_name}/_bulk?refresh", body).json()["errors"]
    children = HOURS | {"first": {"top_hits": {"size": 1}}}
    asked = {"size": 0, "aggs": {"t": terms(children, field=field, order={"hours": "asc"})}}
    reply = call(served.url, "POST", f"/{index_name}/_search", asked)
    assert (reply.status, reply.header("warning")) == (200, [])
    buckets = reply.json()["aggregations"]["t"]["buckets"]
    means = [bucket["hours"]["value"] for bucket in buckets if bucket["key"] != "Other topics"]
    assert len(means) > 2
    assert means == sorted(means)
    assert b"1e999" in reply.body


def test_found_topics_are_ordered_by_a_median_too(served):
    median = {"m": {"percentiles": {"field": "created", "percents": [50], "keyed": False}}}
    asked = {"size": 0, "aggs": {"topics": terms(median, field="_shoc", order={"m.50": "asc"})}}
    buckets = [bucket for bucket in topics_of(served.answer(asked)) if bucket["key"] != "Other topics"]
    medians = [bucket["m"]["values"][0]["value"] for bucket in buckets]
    assert len(set(medians)) > 3
    assert medians == sorted(medians)


def test_topics_are_ordered_by_the_top_metrics_of_elasticsearch():
    def top(*prices):
        return {"last": Raw(encode({"top": [{"sort": [1], "metrics": {"price": n}} for n in prices]}))}

    buckets = [("empty", 0, top()), ("cheap", 5, top(1.5)), ("dear", 3, top(20))]
    ordered = in_order(buckets, (("last.price", True),), lambda bucket: bucket, typed=False)
    assert [label for label, _, _ in ordered] == ["dear", "cheap", "empty"]


@pytest.mark.parametrize("path", ["s", "s.median"])
def test_an_order_that_names_no_number_is_refused(served, path):
    wrong = terms({"s": {"stats": {"field": "hours"}}}, order={path: "asc"})
    assert f"[order] cannot be [{path}]" in reason_of(served.ask({"aggs": {"t": wrong}}))
    both = batch({}, {"aggs": {"t": wrong}}, {}, {"aggs": {"t": terms()}})
    assert [answer["status"] for answer in served.answer(both, "_msearch")["responses"]] == [400, 200]


def test_partitions_share_out_the_topics(served):
    parts = {str(n): terms(include={"partition": n, "num_partitions": 3}) for n in range(3)}
    results = served.answer({"aggs": parts | {"all": terms()}})["aggregations"]
    keys = [bucket["key"] for name in parts for bucket in results[name]["buckets"]]
    assert sorted(keys) == sorted(bucket["key"] for bucket in results["all"]["buckets"])


def test_the_hits_are_untouched_and_the_format_is_the_callers(served):
    body = {"sort": "_doc", "aggs": {"t": terms()}}
    assert served.answer(body)["hits"] == served.twins_answer(body)["hits"]
    endpoint = "_search?filter_path=aggregations.t.buckets.key&pretty"
    headers = {"Accept-Encoding": "gzip", "Content-Encoding": "gzip", "Content-Type": "application/json"}
    reply = served.ask(gzip.compress(json.dumps(body).encode()), endpoint, headers=headers)
    assert json.loads(gzip.decompress(reply.body)) == served.twins_answer(body, endpoint)


def test_each_search_of_a_batch_stands_alone(served):
    good, header = {"size": 0, "aggs": {"t": terms()}}, {"index": served.index}
    searches = [good, {"query": {"term": {"_shoc.nope": "x"}}}, {"size": 1}, good | {"sort": "nowhere"}]
    lines = batch(*(line for search in searches for line in (header, search)))
    first, refused, plain, failed = call(served.url, "POST", "/_msearch", lines).json()["responses"]
    assert first["aggregations"] == served.twins_answer(good)["aggregations"]
    assert "No topic set is served as [_shoc.nope]" in refused["error"]["reason"]
    assert len(plain["hits"]["hits"]) == 1
    assert failed["status"] == 400


def test_a_template_may_use_a_set(served):
    source = {"size": 0, "aggs": {"t": terms(size="{{size}}")}}
    answer = served.answer({"source": source, "params": {"size": 2}}, "_search/template")
    assert answer["aggregations"] == served.twins_answer({"aggs": {"t": terms(size=2)}})["aggregations"]


def test_a_stored_template_may_name_a_set_in_its_query(served, backend, index_name):
    query = {"bool": {"must_not": {"term": {FIELD: "Urgent"}}}}
    backend.put_script(id=index_name, body={"script": {"lang": "mustache", "source": {"query": query}}})
    total = served.answer({"id": index_name}, "_search/template")["hits"]["total"]
    backend.delete_script(id=index_name)
    assert total == served.twins_answer({"query": query})["hits"]["total"]


@pytest.mark.parametrize("endpoint", ["_search", "_search?typed_keys"])
def test_a_set_works_beside_and_under_found_topics(served, endpoint):
    query = {"bool": {"must": {"match": {"body": "the"}}, "must_not": {"term": {FIELD: "Printing"}}}}
    twin = {"terms": {"field": "twin"}}
    aggs = {"t": terms(), "topics": {"shoc": {}, "aggs": {"t": terms(), "twin": twin}}}
    answer = served.answer({"query": query, "aggs": aggs}, endpoint)
    answer = json.loads(json.dumps(answer).replace('"sterms#', '"'))
    buckets = list(every_bucket(topics_of(answer)))
    assert buckets
    assert all(bucket["t"] == bucket["twin"] for bucket in buckets)
    assert "Printing" not in str(answer["aggregations"]["t"])


@pytest.mark.parametrize(
    ("aggregation", "reason"),
    [
        (terms(size=0), "[size] must be"),
        (terms(script="1"), "cannot take [script]"),
        (terms(order={"nowhere": "asc"}), "[order] cannot be"),
        (terms(include="(a"), "not valid"),
        (terms(include="((a{999}){999}){999}"), "too complex"),
        (terms(include="a&b"), "cannot use [&]"),
        ({"terms": {"field": "_shoc.nope"}}, "No topic set is served"),
        ({"significant_terms": {"field": FIELD}}, "Use a [terms] aggregation"),
        ({"composite": {"sources": [{"t": {"terms": {"field": FIELD}}}]}}, "Use a [terms] aggregation"),
        ({"cardinality": {"field": "_shoc"}}, "topic set"),
    ],
)
def test_what_cannot_be_served_is_refused(served, aggregation, reason):
    assert reason in reason_of(served.ask({"aggs": {"t": aggregation}}))


def test_a_short_request_cannot_grow_without_bound(served):
    assert "Send several" in reason_of(served.ask({"aggs": {str(n): terms() for n in range(3_000)}}), 413)
