"""Grafana does not run here. These are the requests that its OpenSearch data source builds for the recipe."""

import json

import pytest
import urllib3

from tests.ui.articles import EACH, articles, indexed

START, END = 1704067200000, 1735603200000
OVER_TIME = {
    "field": "modified",
    "interval": "30d",
    "min_doc_count": 0,
    "extended_bounds": {"min": START, "max": END},
    "format": "epoch_millis",
}


@pytest.mark.parametrize("order", [{"_count": "desc"}, {"_term": "desc"}, {"_key": "asc"}])
def test_terms_on_shoc_gives_a_series_for_each_topic(sidecar_url, backend_url, order):
    filters = [
        {"range": {"modified": {"gte": START, "lte": END, "format": "epoch_millis"}}},
        {"query_string": {"analyze_wildcard": True, "query": "jaguar"}},
    ]
    terms = {"field": "_shoc", "size": 10, "order": order, "min_doc_count": 1}
    aggs = {"2": {"terms": terms, "aggs": {"3": {"date_histogram": OVER_TIME}}}}
    with indexed(backend_url, articles()) as index:
        lines = [
            {"search_type": "query_then_fetch", "ignore_unavailable": True, "index": index},
            {"size": 0, "query": {"bool": {"filter": filters}}, "aggs": aggs},
        ]
        reply = urllib3.request(
            "POST",
            f"{sidecar_url}/_msearch?max_concurrent_shard_requests=5",
            body="".join(json.dumps(line) + "\n" for line in lines),
            headers={"Content-Type": "application/x-ndjson"},
        )
    buckets = reply.json()["responses"][0]["aggregations"]["2"]["buckets"]
    assert "football" in str([bucket["key"] for bucket in buckets]).lower()
    assert sum(bucket["doc_count"] for bucket in buckets) >= 4 * EACH
    for bucket in buckets:
        assert sum(period["doc_count"] for period in bucket["3"]["buckets"]) == bucket["doc_count"]
