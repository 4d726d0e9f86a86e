"""The shape that the Java, Go and .NET clients need. Their rules are checked here; they are not run."""

import pytest

from tests.search.asking import JAGUAR, batch, search

TERMS_KEYS = ["doc_count_error_upper_bound", "sum_other_doc_count", "buckets"]
CHILDREN = {"cost": {"avg": {"field": "price"}}, "shelves": {"terms": {"field": "shelf"}}}


def body(**options):
    topics = {"terms": {"field": "_shoc"}, "meta": {"shoc": options}, "aggs": CHILDREN}
    return {"query": JAGUAR, "aggs": {"topics": topics, "dearest": {"max": {"field": "price"}}}}


def check_buckets(buckets):
    for bucket in buckets:
        # .NET guesses the type from the first keys, Java wants one `#` in all others, and Go objects in them.
        assert list(bucket)[:2] == ["key", "doc_count"]
        assert set(list(bucket)[2:]) == {
            "scripted_metric#shoc",
            "avg#cost",
            "sterms#shelves",
            "sterms#subtopics",
        }
        key, count, *children = bucket.values()
        assert (type(key), type(count)) == (str, int)
        assert all(isinstance(child, dict) for child in children)
        assert list(bucket["scripted_metric#shoc"]) == ["value"]
        assert list(bucket["sterms#subtopics"]) == TERMS_KEYS
        check_buckets(bucket["sterms#subtopics"]["buckets"])


@pytest.mark.parametrize("parameters", ["typed_keys", "typed_keys=true"])
@pytest.mark.parametrize(
    "options", [{"size": 2, "map": True}, {"vector_field": "absent"}], ids=["topics", "none"]
)
def test_typed_keys_give_a_strict_terms_aggregation(sidecar_url, library, parameters, options):
    alone = search(sidecar_url, f"/{library}/_search?{parameters}", body(**options))
    (batched,) = search(sidecar_url, f"/{library}/_msearch?{parameters}", batch({}, body(**options)))[
        "responses"
    ]
    for answer in (alone, batched):
        assert list(answer["aggregations"]) == ["max#dearest", "sterms#topics"]
        topics = answer["aggregations"]["sterms#topics"]
        assert list(topics) == ["meta", *TERMS_KEYS]
        assert bool(topics["buckets"]) == ("size" in options)
        check_buckets(topics["buckets"])
        assert all(
            list(hit) == ["_index", "_id", "_score", "_source", "_shoc"] for hit in answer["hits"]["hits"]
        )
