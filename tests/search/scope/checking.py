"""Checking an answer against the backend's own counts."""

from tests.search.asking import every_bucket, filter_of, search, topics_of

EVERYTHING = {"size": 0}


def counted(url, index, *queries):
    return search(url, f"/{index}/_count", {"query": {"bool": {"filter": list(queries)}}})["count"]


def assert_exact(url, index, answer, query=None):
    """Each filter selects its bucket's count, and every match is in a topic or else in `Other topics`."""
    query, buckets = query or {"match_all": {}}, topics_of(answer)
    for bucket in every_bucket(buckets):
        assert counted(url, index, query, filter_of(bucket)) == bucket["doc_count"], bucket["key"]
    topics = [filter_of(bucket) for bucket in buckets if not bucket["shoc"]["value"].get("other")]
    left = sum(bucket["doc_count"] for bucket in buckets[len(topics) :])
    assert counted(url, index, query, {"bool": {"must_not": topics}}) == left


def purity(topics):
    """The share of their documents that have the commonest `subjects` value of their topic."""
    commonest = sum(topic["subjects"]["buckets"][0]["doc_count"] for topic in topics)
    return commonest / sum(topic["doc_count"] for topic in topics)
