"""The real elasticsearch-py, against a stand-in: OpenSearch behind the differences of Elasticsearch."""

import json

import pytest
from elasticsearch import BadRequestError, Elasticsearch, ElasticsearchWarning

from tests.search.asking import JAGUAR, labels, report_of, with_topics
from tests.search.corpus import documents, load
from tests.web.wire import call

TOPICS = {"topics": {"shoc": {}, "aggs": {"cost": {"avg": {"field": "price"}}}}}


def as_elasticsearch(exchange, backend_url):
    accept, content_type = exchange.headers["accept"], exchange.headers["content-type"]
    headers = {"X-Elastic-Product": "Elasticsearch", "Content-Type": accept}
    # It wants the vendor type in both headers or neither, and knows only its own spelling of one option.
    mismatched = exchange.body and ("compatible-with" in accept) != ("compatible-with" in content_type)
    if mismatched or b"max_analyzer_offset" in exchange.body:
        return exchange.reply(400, b'{"error":{"type":"media_type_header_exception"},"status":400}', headers)
    body = exchange.body.replace(b"max_analyzed_offset", b"max_analyzer_offset")
    answer = call(backend_url, exchange.command, exchange.target, body or None)
    reworded = answer.body.replace(
        b"has exceeded [", b"exceeds the [index.highlight.max_analyzed_offset] limit ["
    )
    return exchange.reply(answer.status, reworded, headers)


@pytest.fixture
def client(front):
    front.interfere(lambda _: True, lambda exchange: as_elasticsearch(exchange, front.backend_url))
    with Elasticsearch(front.url, http_compress=True, request_timeout=60) as client:
        yield client


def test_searches_keep_the_product_header_and_the_vendor_type(client, library):
    answer = client.search(index=library, query=JAGUAR, aggs=TOPICS)
    assert len(labels(answer)) > 2
    assert answer.meta.headers["content-type"].startswith("application/vnd.elasticsearch+json")
    batched = client.msearch(index=library, searches=[{}, {"query": JAGUAR, "aggs": TOPICS}])
    assert labels(batched["responses"][0]) == labels(answer)
    bodiless = client.perform_request(
        "GET",
        f"/{library}/_search",
        params={"q": "body:jaguar", "shoc": True},
        headers={"accept": "application/json"},
    )
    assert labels(bodiless) == labels(answer)
    templated = client.search_template(index=library, source=json.dumps(with_topics()))
    assert labels(templated) == labels(answer)


def test_the_highlight_limit_is_spelled_its_way(client, backend_url, index_name):
    sources = [document | {"body": f"{document['body']} " * 9} for document in documents(40)]
    load(backend_url, index_name, sources, settings={"highlight.max_analyzed_offset": 300})
    assert report_of(client.search(index=index_name, query=JAGUAR, aggs=TOPICS))["sampled"] == 40


def test_an_asynchronous_search_has_already_finished(client, library):
    answer = client.async_search.submit(index=library, aggs=TOPICS, wait_for_completion_timeout="1ms")
    assert not answer["is_running"]
    assert answer["response"]["aggregations"]["topics"]["buckets"]


def test_refusals_and_warnings_reach_the_caller(client, library):
    with pytest.raises(BadRequestError, match="topic set"):
        client.count(index=library, query={"term": {"_shoc": "Cars"}})
    with pytest.warns(ElasticsearchWarning, match=r"No topics\. Option \[vector_field\]"):
        assert client.search(index=library, aggs={"topics": {"shoc": {"vector_field": "absent"}}})["hits"][
            "hits"
        ]
