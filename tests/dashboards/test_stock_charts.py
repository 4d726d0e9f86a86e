"""Neither Grafana nor Dashboards runs here. These are the requests that their sources build."""

import pytest

from tests.search.asking import batch
from tests.sets.served import FIELD, PAY, documents
from tests.web.wire import call

START, END = 1704067200000, 1735689600000
OVER_TIME = {
    "field": "created",
    "fixed_interval": "30d",
    "min_doc_count": 0,
    "extended_bounds": {"min": START, "max": END},
    "format": "epoch_millis",
}


def grafanas_search(lucene, field, order):
    filters = [
        {"range": {"created": {"gte": START, "lte": END, "format": "epoch_millis"}}},
        {"query_string": {"analyze_wildcard": True, "query": lucene}},
    ]
    terms = {"field": field, "size": 10, "order": order, "min_doc_count": 1}
    aggs = {"2": {"terms": terms, "aggs": {"3": {"date_histogram": OVER_TIME}}}}
    return {"size": 0, "query": {"bool": {"filter": filters}}, "aggs": aggs}


def sent_by_grafana(served, search):
    header = {"search_type": "query_then_fetch", "ignore_unavailable": True, "index": served.index}
    target, ndjson = "/_msearch?max_concurrent_shard_requests=5", {"Content-Type": "application/x-ndjson"}
    return call(served.url, "POST", target, batch(header, search), ndjson).json()["responses"][0][
        "aggregations"
    ]


@pytest.mark.parametrize("order", [{"_count": "desc"}, {"_term": "desc"}])
def test_grafana_gets_a_series_for_each_found_topic_over_every_match(served, order):
    buckets = sent_by_grafana(served, grafanas_search("*", "_shoc", order))["2"]["buckets"]
    assert "password" in str([bucket["key"] for bucket in buckets]).lower()
    assert sum(bucket["doc_count"] for bucket in buckets) >= len(documents())
    for bucket in buckets:
        assert sum(period["doc_count"] for period in bucket["3"]["buckets"]) == bucket["doc_count"]


@pytest.mark.parametrize(
    "lucene",
    ["*", f'* AND {FIELD}:"Signing In"', f'team:north AND -{FIELD}:"Urgent" AND {FIELD}:/P.*/'],
    ids=["no filter", "a click", "ad hoc filters"],
)
def test_grafana_groups_and_filters_by_a_saved_set(served, lucene):
    search = grafanas_search(lucene, FIELD, {"_key": "asc"})
    results = sent_by_grafana(served, search)
    assert results["2"]["buckets"]
    assert results == served.twins_answer(search)["aggregations"]


def phrase(label):
    return {"match_phrase": {FIELD: label}}


OTHERS = {"bool": {"filter": [{"exists": {"field": FIELD}}], "must_not": [phrase("Signing In"), phrase(PAY)]}}
SUGGESTING = {"field": FIELD, "include": "P.*", "execution_hint": "map", "shard_size": 10}


@pytest.mark.parametrize(
    ("query", "aggregation"),
    [
        (phrase(PAY), {"terms": {"field": FIELD, "order": {"_count": "desc"}, "size": 5}}),
        (
            {"bool": {"should": [phrase(PAY), phrase("Urgent")], "minimum_should_match": 1}},
            {"terms": {"field": FIELD, "missing": "__missing__"}},
        ),
        ({"match_all": {}}, {"filters": {"filters": {"": OTHERS}}}),
        ({"match_all": {}}, {"terms": SUGGESTING}),
    ],
    ids=["a click", "is one of", "the bucket Other", "suggestions"],
)
def test_dashboards_groups_and_filters_by_a_saved_set(served, query, aggregation):
    search = {"size": 0, "query": {"bool": {"must": [], "filter": [query]}}, "aggs": {"2": aggregation}}
    search |= {"stored_fields": ["*"], "script_fields": {}, "_source": {"excludes": []}}
    assert served.answer(search)["aggregations"] == served.twins_answer(search)["aggregations"]
