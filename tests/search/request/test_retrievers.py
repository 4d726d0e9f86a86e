"""Elasticsearch's own rankers, on a stand-in that follows its validation."""

import json

import pytest

from tests.search.asking import JAGUAR, every_bucket, report_of, search, topics_of, with_topics
from tests.web.wire import call

VECTOR = {"field": "vector", "query_vector": [1, 0], "num_candidates": 50}
STANDARD, NEAREST = {"standard": {"query": JAGUAR}}, {"knn": VECTOR | {"k": 10}}
RRF = {"rrf": {"retrievers": [STANDARD, NEAREST], "rank_window_size": 20}}
CATS = {"term": {"subject": "cats"}}
RERANKED = {"text_similarity_reranker": {"retriever": RRF, "inference_text": "jaguar", "filter": CATS}}
SEARCHES = {
    "rrf": {"retriever": RRF},
    "rrf without a window": {"retriever": {"rrf": {"retrievers": [STANDARD, NEAREST]}}},
    "rrf in linear": {"retriever": {"linear": {"retrievers": [{"retriever": RRF, "weight": 2}]}}},
    "rank": {"query": JAGUAR, "knn": VECTOR, "rank": {"rrf": {"rank_window_size": 20}}},
    "knn without k": {"knn": [VECTOR]},
    "semantic": {"query": {"semantic": {"field": "meaning", "query": "jaguar"}}},
}


class Elasticsearch:
    """It checks a search as `CompoundRetrieverBuilder` and `KnnSearchBuilder` do, and OpenSearch runs it.

    A `semantic` query matches only as many documents as the search's `size`, or ten.
    """

    def __init__(self, front):
        self.reranked, self._url = 0, front.backend_url
        front.node.behave(self)

    def __call__(self, exchange):
        if "/_search" not in exchange.target:
            return exchange.forward(self._url)
        body = json.loads(exchange.body)
        size, filters = body.get("size", 10), []
        try:
            if "retriever" in body:
                assert "query" not in body
                filters = self._filters(body.pop("retriever"), size)
            assert size <= body.pop("rank", {"rrf": {}})["rrf"].get("rank_window_size", size)
            nearest = body.pop("knn", [])
            for knn in nearest if isinstance(nearest, list) else [nearest]:
                assert knn.get("k", size) <= knn["num_candidates"]
        except AssertionError:
            return exchange.reply(400, b'{"error":{"type":"action_request_validation_exception"}}')
        first = json.dumps({"range": {"rank": {"lt": size or 10}}})
        query = json.dumps(body.get("query", JAGUAR)).replace(
            json.dumps(SEARCHES["semantic"]["query"]), first
        )
        body["query"] = {"bool": {"must": json.loads(query), "filter": filters}}
        answer = call(self._url, "POST", exchange.target, body)
        return exchange.reply(answer.status, answer.body)

    def _filters(self, retriever, size):
        [(kind, settings)] = retriever.items()
        own = settings.get("filter", [])
        filters = own if isinstance(own, list) else [own]
        children = [one.get("retriever", one) for one in settings.get("retrievers", [])]
        if kind == "text_similarity_reranker":
            self.reranked += 1
            children = [settings["retriever"]]
        for child in children:
            window = settings.get("rank_window_size", 10)
            assert size <= window
            filters += self._filters(child, window)
        return filters


@pytest.mark.parametrize("body", SEARCHES.values(), ids=SEARCHES)
def test_the_window_is_full_and_sub_aggregations_cover_it(front, library, body):
    Elasticsearch(front)
    asked = with_topics(body, {"counted": {"value_count": {"field": "rank"}}}, window_size=120)
    answer = search(front.url, f"/{library}/_search", asked)
    assert report_of(answer)["sampled"] + report_of(answer)["folded_in"] == 120
    assert all(
        bucket["counted"]["value"] == bucket["doc_count"] for bucket in every_bucket(topics_of(answer))
    )


def test_a_reranker_runs_for_the_page_alone_and_its_filter_for_all(front, library):
    backend = Elasticsearch(front)
    asked = with_topics({"retriever": RERANKED}, {"subjects": {"terms": {"field": "subject"}}})
    buckets = topics_of(search(front.url, f"/{library}/_search", asked))
    assert {subject["key"] for bucket in buckets for subject in bucket["subjects"]["buckets"]} == {"cats"}
    assert backend.reranked == 1
