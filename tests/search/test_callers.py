"""No one sees more through topics than their own credentials let them."""

import json

import pytest

from tests.search.asking import (
    batch,
    search,
    topics_of,
    with_topics,
)
from tests.search.corpus import SUBJECTS, documents, load
from tests.web.wire import call

ALLOWED = {"ann": ["cats", "cars"], "bob": ["games", "guitars"]}
CHALLENGE = {"WWW-Authenticate": 'Basic realm="cluster"'}
EVERYTHING = with_topics(
    {"from": 30}, {"subjects": {"terms": {"field": "subject"}}}, window_size=30, scope="top"
)


@pytest.mark.parametrize("header", ["Authorization", "securitytenant", "Cookie", "X-Forwarded-User"])
def test_two_callers_of_one_search_each_get_the_topics_of_their_own_documents(front, index_name, header):
    load(front.backend_url, index_name, documents(120))
    for user, subjects in ALLOWED.items():
        only = {"filter": {"terms": {"subject": subjects}}}
        call(front.backend_url, "PUT", f"/{index_name}/_alias/{index_name}-{user}", only)

    def as_that_user(exchange):
        alias = f"{index_name}-{exchange.headers[header]}"
        exchange.forward(front.backend_url, exchange.target.replace(index_name, alias))

    front.interfere(lambda _: True, as_that_user)
    for user in [*ALLOWED, *ALLOWED]:
        answer = search(front.url, f"/{index_name}/_search", EVERYTHING, {header: user})
        seen = {subject["key"] for bucket in topics_of(answer) for subject in bucket["subjects"]["buckets"]}
        assert seen == set(ALLOWED[user])
        hidden = {word for name, about in SUBJECTS.items() if name not in seen for word in about[0].split()}
        assert [word for word in hidden if word in json.dumps(answer).lower()] == []


def test_every_request_carries_the_callers_headers(front, library):
    headers = {"Authorization": "Basic YW5uOnNlY3JldA==", "securitytenant": "sales", "X-Opaque-Id": "abc"}
    search(front.url, f"/{library}/_search", EVERYTHING, headers)
    assert len(front.node.seen) == 8  # page, 2 lookups, 2 samples, window, hits beyond it, sub-aggregations
    for _, _, seen, _ in front.node.seen:
        assert {name: seen[name] for name in headers} == headers
    assert "YW5u" not in front.sidecar.log


@pytest.mark.parametrize("status", [401, 403])
@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("_search", with_topics()),
        ("_msearch", batch({}, with_topics(), {}, with_topics(size=0))),
        ("_search/template", {"source": with_topics()}),
        ("_search/template", {"source": {"aggs": {"t": {"terms": {"field": "_shoc"}}}}}),
        ("_search_with_clusters", {"query_hint": "", "field_mapping": {"title": ["_source.title"]}}),
    ],
)
def test_a_refusal_comes_back_as_it_was_even_when_the_topics_are_cached(front, library, path, body, status):
    search(front.url, f"/{library}/{path}", body)
    front.interfere(lambda _: True, lambda exchange: exchange.reply(status, b"Unauthorized", CHALLENGE))
    answer = call(front.url, "POST", f"/{library}/{path}", body)
    assert (answer.status, answer.body) == (status, b"Unauthorized")
    assert answer.header("www-authenticate") == list(CHALLENGE.values())


def test_an_index_name_in_a_header_line_stays_one_path_segment(front, library):
    search(front.url, "/_msearch", batch({"index": "a/_delete_by_query?x= \r\n"}, with_topics()))
    others = [target for _, target, _, _ in front.node.seen if not target.startswith("/_msearch")]
    assert all(
        target.split("/")[2].startswith(("_mapping?", "_field_caps?", "_settings")) for target in others
    )
