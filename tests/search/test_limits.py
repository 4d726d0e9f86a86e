"""The limits bind requests for topics, and never an ordinary search."""

import gzip
import json

import pytest

from tests.search.asking import (
    JAGUAR,
    labels,
    reason_of,
    search,
    with_topics,
)
from tests.web.wire import call, zip_bomb

GZIP = {"Content-Encoding": "gzip"}
PADDING = b" " * (11 * 1024 * 1024)


def padded(body, padding=PADDING):
    return json.dumps(body).encode()[:-1] + padding + b"}"


def nested(depth):
    query = JAGUAR
    for _ in range(depth):
        query = {"constant_score": {"filter": query}}
    return {"query": query}


@pytest.mark.parametrize("pack", [lambda body: (body, {}), lambda body: (gzip.compress(body, 1), GZIP)])
def test_a_body_past_the_limit_is_refused_only_if_it_asks_for_topics(sidecar_url, library, pack):
    target = f"/{library}/_search"
    for body in (with_topics(), {"aggs": {"t": {"terms": {"field": "_shoc"}}}}):
        assert "10,485,760 bytes" in reason_of(call(sidecar_url, "POST", target, *pack(padded(body))), 413)
    assert call(sidecar_url, "POST", f"{target}?shoc=true", *pack(padded({"size": 1}))).status == 413
    ordinary = padded({"query": {"match": {"body": "jaguar shoc"}}})
    assert len(search(sidecar_url, target, *pack(ordinary))["hits"]["hits"]) == 10


def test_a_body_just_within_the_limit_gets_topics(sidecar_url, library):
    assert labels(search(sidecar_url, f"/{library}/_search", padded(with_topics(), b" " * 10_000_000)))


def test_a_gzip_bomb_is_refused_without_being_inflated(front, library):
    (worker,) = front.sidecar.workers()
    bomb = zip_bomb(padded(with_topics(), b"")[:-1], 300)
    before = worker.memory_info().rss
    assert call(front.url, "POST", f"/{library}/_search", bomb, GZIP).status == 413
    assert worker.memory_info().rss - before < 60_000_000
    assert front.node.seen == []


def test_depth_is_limited_only_for_topics(sidecar_url, library):
    target = f"/{library}/_search"
    assert labels(search(sidecar_url, target, with_topics(nested(45))))
    assert "at most 100 levels" in reason_of(call(sidecar_url, "POST", target, with_topics(nested(55))))
    assert search(sidecar_url, target, nested(55) | {"stats": ["shoc"]})["hits"]["hits"]
    bottomless = b'{"aggs":{"t":{"shoc":{}}},"query":' + b"[" * 100_000
    assert "nested too deeply" in reason_of(call(sidecar_url, "POST", target, bottomless))


def test_dictionaries_are_limited(sidecar_url, library):
    body = with_topics(stop_words=[f"word{n}" for n in range(10_001)])
    reason = reason_of(call(sidecar_url, "POST", f"/{library}/_search", body))
    assert "up to 10,000 entries" in reason
    assert len(reason) < 500
