"""The real opensearch-py, with nothing changed but the URL."""

import pytest
from opensearchpy import A, OpenSearch, RequestError, Search, helpers

from sidecar.dsl import Shoc
from tests.search.asking import JAGUAR, filter_of, labels, topics_of, with_topics
from tests.search.corpus import MAPPINGS, documents


@pytest.fixture
def client(sidecar_url):
    with OpenSearch(sidecar_url, timeout=60) as client:
        yield client


@pytest.mark.parametrize("compressed", [False, True])
def test_index_search_and_drill_into_a_topic(sidecar_url, index_name, compressed):
    with OpenSearch(sidecar_url, http_compress=compressed, timeout=60) as client:
        client.indices.create(index=index_name, body={"mappings": MAPPINGS})
        actions = (
            {"_index": index_name, "_id": f"a/{n}", "_source": d} for n, d in enumerate(documents(120))
        )
        assert helpers.bulk(client, actions, chunk_size=50, refresh=True) == (120, [])

        answer = client.search(index=index_name, body=with_topics())
        assert answer["hits"]["total"]["value"] == 120
        topic = topics_of(answer)[0]
        assert 10 <= topic["doc_count"] <= 60

        hits = list(helpers.scan(client, index=index_name, query={"query": filter_of(topic)}, size=7))
        assert len(hits) == topic["doc_count"]
        subjects = [hit["_source"]["subject"] for hit in hits]
        assert max(map(subjects.count, subjects)) >= 0.9 * len(hits)

        body = with_topics({"query": JAGUAR, "post_filter": filter_of(topic), "size": 100})
        inside = client.search(index=index_name, body=body)
        assert {hit["_id"] for hit in inside["hits"]["hits"]} == {hit["_id"] for hit in hits}
        assert inside["aggregations"]["topics"]["meta"]["shoc"]["sampled"] == len(hits)


def test_msearch_the_url_spelling_and_errors(client, library):
    expected = labels(client.search(index=library, body=with_topics()))
    assert labels(client.msearch(body=[{"index": library}, with_topics()])["responses"][0]) == expected
    assert labels(client.search(index=library, q="body:jaguar", params={"shoc": "true"})) == expected
    with pytest.raises(RequestError, match=r"Did you mean \[size\]"):
        client.search(index=library, body=with_topics(sizes=3))


def test_the_dsl_class(client, library):
    search = Search(using=client, index=library).query("match", body="jaguar")
    search.aggs.bucket("topics", Shoc(size=3, title=["title"])).metric("cost", "avg", field="price")
    response = search.execute()
    expected = client.search(
        index=library, body=with_topics(children={"cost": {"avg": {"field": "price"}}}, size=3)
    )
    assert [(b.key, b.doc_count, b.cost.value) for b in response.aggregations.topics] == [
        (b["key"], b["doc_count"], b["cost"]["value"]) for b in topics_of(expected)
    ]
    assert [hit.meta.shoc.to_dict() for hit in response] == [hit["_shoc"] for hit in expected["hits"]["hits"]]

    topic = response.aggregations.topics.buckets[0]
    assert topic.subtopics.sum_other_doc_count == 0
    assert search.filter(topic.shoc.value.filter.to_dict()).count() == topic.doc_count


def test_the_dsl_knows_the_name_once_it_is_imported():
    assert A("shoc", size=3) == Shoc(size=3)
    assert Search.from_dict(with_topics(depth=1)).to_dict() == with_topics(depth=1)


def test_the_dsl_without_the_class(client, library):
    search = Search(using=client, index=library).query("match", body="jaguar")
    search.aggs.bucket("topics", "terms", field="_shoc", meta={"shoc": {"size": 3}})
    expected = labels(client.search(index=library, body=with_topics(size=3)))
    assert [bucket.key for bucket in search.execute().aggregations.topics] == expected
