"""Queries on a served set select what they select on a real keyword field with the same values."""

from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.search.asking import reason_of
from tests.sets.served import FIELD, PAY, documents
from tests.sets.tickets import indexed
from tests.web.wire import call

URGENT = {"term": {FIELD: "Urgent"}}
QUERIES = [
    URGENT,
    {"term": {FIELD: {"value": "printing", "case_insensitive": True}}},
    {"term": {FIELD: "printing"}},
    {"term": {FIELD: 7}},
    {"term": {f"{FIELD}.subtopics": "Paper Jam"}},
    {"terms": {FIELD: ["Réseau", PAY, "Unheard of"], "boost": 2}},
    {"terms": {FIELD: []}},
    {"match_phrase": {FIELD: "Signing In"}},
    {"match": {FIELD: {"query": "Signing In"}}},
    {"exists": {"field": FIELD}},
    {"prefix": {FIELD: "P"}},
    {"wildcard": {FIELD: {"value": "*in?"}}},
    {"regexp": {FIELD: "(Urg|Rés).+"}},
    {"range": {FIELD: {"gt": "Printing", "lte": "Urgent"}}},
    {"bool": {"must": {"match": {"body": "the"}}, "must_not": [URGENT, {"match_phrase": {FIELD: PAY}}]}},
    {"function_score": {"functions": [{"filter": URGENT, "weight": 5}], "min_score": 2}},
    {"query_string": {"query": f'(printer OR vpn) AND -{FIELD}:"Urgent"', "analyze_wildcard": True}},
    {"query_string": {"query": rf'{FIELD}:"Pay (\"net\") & Tax"'}},
    {"query_string": {"query": rf'{FIELD}:("Signing\ In" OR "Printing")'}},
    {"query_string": {"query": "Urgent OR Print*", "default_field": FIELD}},
    {"query_string": {"query": "Urg*", "fields": [FIELD]}},
    {"query_string": {"query": f'body:"{FIELD}: x" OR printer'}},
    {"query_string": {"query": f"team:(north {FIELD}:Urgent south) vpn", "minimum_should_match": 2}},
]


def selected(answer):
    return answer["hits"]["total"], [hit["_id"] for hit in answer["hits"]["hits"]]


@pytest.mark.parametrize("query", QUERIES, ids=str)
def test_it_selects_as_a_keyword_field_does(served, query):
    for place in "query", "post_filter":
        body = {place: query, "size": 1000, "sort": "_doc", "_source": False}
        assert selected(served.answer(body)) == selected(served.twins_answer(body))
    assert served.answer({"query": query}, "_count") == served.twins_answer({"query": query}, "_count")


ON_THE_SET = [
    "Urgent",
    '"Signing In"',
    r"Signing\ In",
    "P*",
    "*",
    "/R.*/",
    "[Q TO T}",
    ">S",
    "(Urgent OR Printing)^2",
    "(Signing In)",
]
ELSEWHERE = [
    "printer",
    "vpn",
    "slow",
    '"paper jam"',
    "team:north",
    "hours:[5 TO 20]",
    "title:(late tax)",
    "pass*",
]
CLAUSES = st.sampled_from([*(f"{FIELD}:{value}" for value in ON_THE_SET), f"_exists_:{FIELD}", *ELSEWHERE])


def joined(clauses):
    signed = st.tuples(st.sampled_from(["", "", "", "-", "+", "NOT ", "!"]), clauses).map("".join)
    further = st.tuples(st.sampled_from([" ", " AND ", " OR ", " && ", " || "]), signed).map("".join)
    return st.tuples(signed, st.lists(further, max_size=3).map("".join)).map("".join)


@settings(max_examples=200)
@given(joined(CLAUSES | joined(CLAUSES).map("({})".format)), st.sampled_from(["AND", "or"]))
def test_any_query_string_means_what_lucene_takes_it_to_mean(served, text, operator):
    body = {"query": {"query_string": {"query": text, "default_operator": operator, "default_field": "body"}}}
    assert served.answer(body, "_count") == served.twins_answer(body, "_count")


@pytest.mark.parametrize("endpoint", ["_search", "_count"])
def test_a_query_in_the_url(served, endpoint):
    text = quote(f'{FIELD}:"Signing In" locked')
    reply = served.ask(None, f"{endpoint}?q={text}&default_operator=AND&df=body", "GET").json()
    both = {"query": {"bool": {"filter": [{"term": {FIELD: "Signing In"}}, {"match": {"body": "locked"}}]}}}
    count = reply["count"] if endpoint == "_count" else reply["hits"]["total"]["value"]
    assert count == served.twins_answer(both, "_count")["count"] > 0


def test_a_named_clause_is_reported(served):
    answer = served.answer({"query": {"term": {FIELD: {"value": "Urgent", "_name": "mine"}}}})
    assert answer["hits"]["hits"][0]["matched_queries"] == ["mine"]


def test_a_subtopic_can_be_asked_of_the_sets_own_field(served):
    direct = served.twins_answer({"query": {"term": {f"{FIELD}.subtopics": "VPN"}}}, "_count")
    assert served.answer({"query": {"term": {FIELD: "VPN"}}}, "_count") == direct


def test_deleting_all_but_a_topic_keeps_that_topic(served):
    """Left to the backend, which knows no such field, this query would select every document."""
    with indexed(served.backend_url, documents()) as index:
        body = {"query": {"bool": {"must_not": URGENT}}}
        assert call(served.url, "POST", f"/{index}/_delete_by_query?refresh", body).status == 200
        left = call(served.backend_url, "GET", f"/{index}/_count").json()["count"]
    assert left == sum("Urgent" in ticket["twin"] for ticket in documents()) > 0


def test_the_plugins_protocol_takes_a_set_too(served):
    body = {
        "search_request": {"query": URGENT},
        "query_hint": "",
        "field_mapping": {"title": ["_source.title"]},
    }
    total = served.answer(body, "_search_with_clusters")["hits"]["total"]
    assert total == served.twins_answer({"query": URGENT})["hits"]["total"]


@pytest.mark.parametrize(
    ("query", "reason"),
    [
        ({"term": {"_shoc.nope": "x"}}, "No topic set is served as [_shoc.nope]"),
        ({"term": {"_shoc": "x"}}, "shoc topics fit"),
        ({"query_string": {"query": 'a AND _shoc:"x"'}}, "shoc topics fit"),
        ({"term": {FIELD: None}}, "label"),
        ({"terms": {FIELD: {"index": "a", "id": "1", "path": "b"}}}, "list of labels"),
        ({"fuzzy": {FIELD: "Urgant"}}, "cannot search"),
        ({"multi_match": {"query": "x", "fields": ["body", f"{FIELD}^2"]}}, "cannot search"),
        ({"query_string": {"query": f"({FIELD}:Urgent"}}, "cannot be parsed"),
        ({"query_string": {"query": f'{FIELD}:"Urgent'}}, "cannot be parsed"),
        ({"query_string": {"query": f"{FIELD}:Urgent AND"}}, "cannot be parsed"),
        ({"query_string": {"query": "(" * 500 + f"{FIELD}:Urgent" + ")" * 500}}, "may nest"),
        ({"query_string": {"query": f"{FIELD}:Urgent " * 5_000}}, "Shorten"),
    ],
)
@pytest.mark.parametrize("endpoint", ["_search", "_count"])
def test_what_cannot_be_served_is_refused(served, endpoint, query, reason):
    assert reason in reason_of(served.ask({"query": query}, endpoint))
