"""Searches with topics, and ways to look into their answers."""

import json

from tests.web.wire import call

JAGUAR = {"match": {"body": "jaguar"}}
FIELDS = {"title": "title", "highlight": "body"}


def with_topics(body=None, children=None, **options):
    body = {"query": JAGUAR} if body is None else body
    topics = {"shoc": options} | ({"aggs": children} if children else {})
    return body | {"aggs": body.get("aggs", {}) | {"topics": topics}}


def search(url, target, body=None, headers=None):
    answer = call(url, "POST", target, body, headers)
    assert answer.status == 200, answer.body
    return answer.json()


def topics_of(answer, name="topics"):
    """The buckets of an aggregation that must have succeeded."""
    aggregation = answer["aggregations"][name]
    assert "error" not in aggregation["meta"]["shoc"], aggregation["meta"]
    return aggregation["buckets"]


def report_of(answer, name="topics"):
    return answer["aggregations"][name]["meta"]["shoc"]


def labels(answer, name="topics"):
    return [bucket["key"] for bucket in topics_of(answer, name)]


def every_bucket(buckets):
    for bucket in buckets:
        yield bucket
        yield from every_bucket(bucket["subtopics"]["buckets"])


def filter_of(bucket):
    return bucket["shoc"]["value"]["filter"]


def members(url, index, bucket, **body):
    """The hits that a topic's filter selects."""
    return search(url, f"/{index}/_search", body | {"query": filter_of(bucket), "size": 2000})["hits"]["hits"]


def as_written(answer):
    """Numbers as their text, and without the timings that differ from call to call."""

    def untimed(pairs):
        return {key: value for key, value in pairs if key != "took"}

    return json.loads(answer.body, parse_float=str, parse_int=str, object_pairs_hook=untimed)


def without_topics(answer):
    for hit in answer.get("hits", {}).get("hits", []):
        hit.pop("_shoc", None)
    siblings = {k: v for k, v in answer.pop("aggregations", {}).items() if not k.endswith("topics")}
    return answer | {"aggregations": siblings} if siblings else answer


def batch(*lines):
    return "".join((line if isinstance(line, str) else json.dumps(line)) + "\n" for line in lines).encode()


def reason_of(answer, status=400):
    """The reason of an error, which must be in the backend's envelope."""
    assert answer.status == status, answer.body
    envelope = answer.json()
    assert envelope["status"] == status
    assert envelope["error"]["root_cause"][0]["reason"] == envelope["error"]["reason"]
    return envelope["error"]["reason"]
