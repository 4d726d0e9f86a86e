import pytest

from sidecar.search.request.query_hint import query_words


def match(text):
    return {"match": {"body": text}}


@pytest.mark.parametrize(
    ("query", "words"),
    [
        (None, ""),
        ({"match_all": {}}, ""),
        (match("big cats"), "big cats"),
        ({"match_phrase": {"body": {"query": "big cats", "slop": 2}}}, "big cats"),
        ({"multi_match": {"query": "otter", "fields": ["title^2"], "type": "phrase"}}, "otter"),
        (
            {
                "bool": {
                    "must": [match("a")],
                    "should": match("b"),
                    "filter": match("a"),
                    "must_not": match("c"),
                }
            },
            "a b",
        ),
        ({"bool": {"filter": [{"term": {"shelf": "x"}}, {"range": {"price": {"gt": "1"}}}]}}, ""),
        ({"boosting": {"positive": match("a"), "negative": match("b")}}, "a"),
        ({"function_score": {"query": match("a"), "functions": [{"filter": match("b")}]}}, "a"),
        ({"nested": {"path": "p", "query": {"dis_max": {"queries": [match("a")]}}}}, "a"),
        ({"hybrid": {"queries": [match("a"), {"neural": {"v": {"query_text": "b", "k": 5}}}]}}, "a b"),
        ({"semantic": {"field": "meaning", "query": "sea otters"}}, "sea otters"),
        ({"sparse_vector": {"field": "v", "inference_id": "elser", "query": "a"}}, "a"),
        ({"text_expansion": {"v": {"model_id": "elser", "model_text": "a"}}}, "a"),
        ({"rrf": {"retrievers": [{"standard": {"query": match("a")}}, {"linear": {"query": "b"}}]}}, "a b"),
        ({"text_similarity_reranker": {"retriever": {"standard": {}}, "inference_text": "a"}}, "a"),
        ({"knn": {"query_vector_builder": {"text_embedding": {"model_id": "m", "model_text": "a"}}}}, "a"),
        ({"query_string": {"query": "*"}}, ""),
        (
            {"query_string": {"query": 'title:(otter OR "sea lion"~2)^3 AND price:[1 TO 5] NOT seal'}},
            "otter sea lion",
        ),
        ({"simple_query_string": {"query": '+C++ | B-52 -java -"old code" node.js*'}}, "C++ B-52 node.js"),
    ],
)
def test_the_words_that_a_query_looks_for(query, words):
    assert query_words(query) == words
