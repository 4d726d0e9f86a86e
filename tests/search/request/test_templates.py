"""Search templates, inline and stored."""

import gzip
import json

import pytest

from tests.search.asking import (
    JAGUAR,
    as_written,
    batch,
    reason_of,
    search,
    with_topics,
)
from tests.web.wire import call

QUERY = {"query": {"match": {"body": "{{word}}"}}, "size": "{{size}}"}
PARAMS = {"params": {"word": "jaguar", "size": 4}}
SOURCES = {
    "shoc": with_topics(QUERY),
    "terms": QUERY | {"aggs": {"topics": {"terms": {"field": "_shoc"}}}},
}


@pytest.fixture(scope="module")
def expected(sidecar_url, library):
    return as_written(
        call(sidecar_url, "POST", f"/{library}/_search", with_topics({"query": JAGUAR, "size": 4}))
    )


@pytest.fixture
def store(backend_url, index_name):
    names = []

    def stored(source):
        names.append(f"{index_name}-{len(names)}")
        script = {"script": {"lang": "mustache", "source": source}}
        assert call(backend_url, "PUT", f"/_scripts/{names[-1]}", script).status == 200
        return {"id": names[-1]} | PARAMS

    yield stored
    for name in names:
        call(backend_url, "DELETE", f"/_scripts/{name}")


@pytest.mark.parametrize("source", SOURCES.values(), ids=SOURCES)
def test_a_template_gets_the_answer_of_the_search_that_it_stands_for(
    sidecar_url, library, store, expected, source
):
    for template in ({"source": source} | PARAMS, {"source": json.dumps(source)} | PARAMS, store(source)):
        answer = call(
            sidecar_url, "GET", f"/{library}/_search/template", template, {"Accept-Encoding": "gzip"}
        )
        answer.body = gzip.decompress(answer.body)
        assert as_written(answer) == expected


def test_the_url_spelling_and_a_templates_own_flags_work(sidecar_url, library, store):
    answer = search(sidecar_url, f"/{library}/_search/template?shoc=true", store(QUERY) | {"explain": True})
    assert all({"_shoc", "_explanation"} <= hit.keys() for hit in answer["hits"]["hits"])
    paths = "filter_path=aggregations.topics.buckets.key"
    assert search(sidecar_url, f"/{library}/_search/template?{paths}", store(SOURCES["terms"]))[
        "aggregations"
    ]


def test_templates_in_a_batch_stand_or_fall_alone(sidecar_url, library, store, expected):
    asked = batch({}, store(QUERY), {}, {"id": "missing-template"}, {}, store(SOURCES["shoc"]))
    answer = call(sidecar_url, "POST", f"/{library}/_msearch/template", asked)
    ordinary, missing, clustered = as_written(answer)["responses"]
    assert (len(ordinary["hits"]["hits"]), "aggregations" in ordinary) == (4, False)
    assert missing["error"]["type"] == "resource_not_found_exception"
    assert clustered == expected | {"status": "200"}


def test_an_ordinary_stored_template_costs_one_request_and_goes_unchanged(front, library, store):
    for template in (store(QUERY), {"id": "missing-template"}):
        front.node.seen.clear()
        sent = json.dumps(template).encode()
        through = call(front.url, "POST", f"/{library}/_search/template", sent)
        assert [body for *_, body in front.node.seen] == [sent]
        assert as_written(through) == as_written(
            call(front.backend_url, "POST", f"/{library}/_search/template", sent)
        )


def test_a_caller_who_may_not_render_is_told_so_only_when_topics_are_at_stake(front, library, store):
    front.interfere(lambda exchange: "_render" in exchange.target, lambda exchange: exchange.reply(403))
    target = f"/{library}/_search/template"
    for template in (store(SOURCES["shoc"]), {"source": SOURCES["terms"]} | PARAMS):
        assert "[_render/template]" in reason_of(call(front.url, "POST", target, template))
    looking_for_the_word = {"source": QUERY, "params": {"word": "shoc", "size": 1}}
    assert search(front.url, target, looking_for_the_word)["hits"]["total"]["value"] == 0
