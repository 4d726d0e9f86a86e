"""What field pickers read, and the asynchronous searches that Kibana sends."""

import time

import pytest

from sidecar.search.config import Limits
from sidecar.search.request.recognition import classify, recognise
from sidecar.search.wire.messages import Request
from tests.search.asking import labels, reason_of
from tests.sets.served import FIELD
from tests.web.wire import call

OURS = ["_shoc", FIELD, f"{FIELD}.subtopics"]
KEYWORD = {"keyword": {"type": "keyword", "searchable": True, "aggregatable": True}}


def listed(url, target):
    return [name for name in call(url, "GET", target).json()["fields"] if name.startswith("_shoc")]


def test_field_caps_gains_the_topic_fields_and_nothing_else(served):
    target = f"/{served.index}/_field_caps?fields=*&ignore_unavailable=true&allow_no_indices=false"
    direct = call(served.backend_url, "GET", target).json()
    expected = direct | {"fields": direct["fields"] | dict.fromkeys(OURS, KEYWORD)}
    assert call(served.url, "GET", target).json() == expected


@pytest.mark.parametrize(
    ("fields", "expected"), [("_shoc.*", OURS[1:]), (f"title,{FIELD}", [FIELD]), ("ti*", []), ("title", [])]
)
def test_only_the_fields_that_were_asked_for_are_listed(served, fields, expected):
    assert listed(served.url, f"/{served.index}/_field_caps?fields={fields}") == expected


def test_a_set_is_listed_for_its_own_indices_and_aliases(served, backend, index_name):
    backend.indices.create(index=index_name, body={"aliases": {f"{index_name}-tickets": {}}})
    assert listed(served.url, f"/{index_name}/_field_caps?fields=*") == ["_shoc"]
    assert listed(served.url, f"/{index_name}-tickets/_field_caps?fields=*") == OURS
    assert listed(served.url, f"/{served.index[:-3]}*/_field_caps?fields=*") == OURS
    assert listed(served.url, f"/{index_name}-none*/_field_caps?fields=*") == []
    assert call(served.url, "GET", f"/{index_name}-none/_field_caps?fields=*").status == 404


def test_only_grafana_sees_them_in_the_mapping(served):
    direct = call(served.backend_url, "GET", f"/{served.index}/_mapping").json()
    assert served.ask(None, "_mapping", "GET").json() == direct
    direct[served.index]["mappings"]["properties"] |= {name: {"type": "keyword"} for name in OURS}
    assert served.ask(None, "_mapping", "GET", {"User-Agent": "Grafana/11.6.0"}).json() == direct


@pytest.mark.parametrize(
    ("target", "body"),
    [
        ("/a/_count", b'{"query": {"match_all": {}}}'),
        ("/a/_count?shoc=true", b""),
        ("/a/_search", b'{"query": {"match": {"body": "_shoc.support"}}, "_source": ["_shoc.x"]}'),
        ("/a/_search?q=shoc&filter_path=hits.hits._shoc", b""),
        ("/a/_async_search", b"{}"),
        ("/a/_field_caps?fields=title", b""),
        ("/a/_field_caps?fields=*&format=yaml", b""),
        ("/a/_mapping", b""),
    ],
)
def test_other_requests_are_relayed(target, body):
    assert recognise(classify("GET", target), Request("GET", target, (), body), Limits()) is None


BODY = {"query": {"match": {"body": "printer vpn"}}, "aggs": {"topics": {"shoc": {}}}}


def test_kibanas_search_has_already_finished(served):
    sent = "batched_reduce_size=64&wait_for_completion_timeout=100ms&keep_on_completion=true&keep_alive=1m"
    answer = served.answer(BODY, f"_async_search?{sent}&ignore_unavailable=true&track_total_hits=true")
    # With an id, Kibana would poll for it, and later ask to delete it.
    assert (answer.get("id"), answer["is_running"], answer["is_partial"]) == (None, False, False)
    assert abs(answer["start_time_in_millis"] / 1000 - time.time()) < 600
    assert answer["start_time_in_millis"] <= answer["expiration_time_in_millis"]
    assert answer["response"]["_shards"]["successful"] == 1
    assert labels(answer["response"]) == labels(served.answer(BODY))


@pytest.mark.parametrize(
    "path", ["/_plugins/_asynchronous_search?index=INDEX&", "/INDEX/_opendistro/_asynchronous_search?"]
)
def test_opensearchs_asynchronous_search_has_succeeded(served, path):
    body = {"query": {"term": {FIELD: "Urgent"}}, "aggs": {"t": {"terms": {"field": FIELD}}}}
    target = path.replace("INDEX", served.index) + "typed_keys&filter_path=state,response.aggregations"
    expected = {"aggregations": served.twins_answer(body, "_search?typed_keys")["aggregations"]}
    assert call(served.url, "POST", target, body).json() == {"state": "SUCCEEDED", "response": expected}


def test_an_asynchronous_search_that_fails_gives_the_error(served):
    assert served.ask(BODY | {"sort": "nowhere"}, "_async_search").status == 400
    assert "Did you mean" in reason_of(served.ask({"aggs": {"t": {"shoc": {"sizes": 1}}}}, "_async_search"))
