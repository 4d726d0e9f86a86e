import pytest
from hypothesis import given
from hypothesis import strategies as st

from sidecar.search.fetch.fields import Fields
from sidecar.search.request.search import Search
from sidecar.search.scope.choice import ranks_by_text
from sidecar.search.scope.rules import Rule, TextField
from sidecar.search.wire.target import Target

TEXT, RECENT = {"match": {"body": "printer"}}, {"range": {"date": {"gte": "now-7d"}}}
FIELDS = Fields(exact=frozenset({"status", "date", "user-name"}))


def ranks(body, parameters=""):
    return ranks_by_text(Search(Target.parse(f"/tickets/_search{parameters}"), (), body), FIELDS)


def typed(text):
    return {"bool": {"must": [{"query_string": {"query": text, "analyze_wildcard": True}}], "filter": RECENT}}


@pytest.mark.parametrize(
    "query",
    [
        {"match_all": {}},
        RECENT,
        {"bool": {"must": [RECENT, {"term": {"status": "open"}}], "filter": TEXT, "must_not": TEXT}},
        {"constant_score": {"filter": TEXT}},
        {"match": {"status": "open"}},
        {"multi_match": {"query": "open", "fields": ["status^2", "user-name"]}},
        {"query_string": {"query": "open OR closed", "default_field": "status"}},
        {"match": {"body": {"query": "", "zero_terms_query": "all"}}},
        {"multi_match": {"query": " ", "zero_terms_query": "all"}},
        {"nested": {"path": "notes", "query": {"exists": {"field": "notes.text"}}}},
        Rule({"printer": 1}).to_query([TextField("body")]),
        *map(
            typed, ["*", "*:*", "", "status:open AND user-name:(ann OR bob)", "_exists_:body", "NOT printer"]
        ),
        *map(typed, ['status: "on hold"', "date:[2026-01-01T10:00 TO *]", "-body:printer"]),
    ],
)
def test_a_query_that_only_filters(query):
    assert not ranks({"query": query})


@pytest.mark.parametrize(
    "query",
    [
        TEXT,
        {"bool": {"should": TEXT, "filter": RECENT}},
        {"function_score": {"query": {"multi_match": {"query": "printer"}}}},
        {"simple_query_string": {"query": "open", "fields": ["status", "body"]}},
        {"knn": {"embedding": {"vector": [1], "k": 3}}},
        {"more_like_this": {"like": [{"_id": "1"}]}},
        {"script_score": {"query": {"match_all": {}}, "script": "cosineSimilarity()"}},
        *map(typed, ["printer", "status:open printer", "body:printer", '"error: jam"']),
    ],
)
def test_a_query_that_ranks(query):
    assert ranks({"query": query})


def test_queries_outside_the_body_of_query():
    assert not ranks({})
    assert not ranks({"query": TEXT}, "?q=status:open")
    assert ranks({}, "?q=printer")
    assert ranks({"knn": {"field": "embedding"}})


KEYS = st.sampled_from(["bool", "must", "query", "match", "query_string", "nested", "term", "body"])
LEAVES = st.none() | st.text(':"([a -', max_size=8)


@given(st.recursive(LEAVES, lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner), max_leaves=10))
def test_a_malformed_query_is_left_for_the_backend_to_refuse(query):
    assert ranks({"query": query}) in (True, False)
