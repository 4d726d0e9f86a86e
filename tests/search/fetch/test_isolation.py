"""What has a cost or a side effect runs once, for the caller's page, and ours read only what the page can."""

import json

import pytest

from tests.search.asking import FIELDS, JAGUAR, batch, labels, report_of, search, topics_of, with_topics
from tests.search.corpus import SIZE, documents, load
from tests.web.security_plugin import basic
from tests.web.wire import call

ONLY_CATS = {"filter_query": {"query": {"term": {"subject": "cats"}}}}
CATS = sum(document["subject"] == "cats" for document in documents())
TRUNCATING = {"truncate_hits": {"target_size": 3}}
SUBJECTS = {"subjects": {"terms": {"field": "subject"}}}
QUESTION = {"generative_qa_parameters": {"llm_question": "Why?", "memory_id": "m"}, "ubi": {"query_id": "q"}}
READER = basic("reader", "r")
WEIGHTED = {"normalization-processor": {"combination": {"parameters": {"weights": [0.3, 0.7]}}}}


@pytest.fixture
def pipeline(backend_url, index_name):
    def create(**processors):
        assert call(backend_url, "PUT", f"/_search/pipeline/{index_name}", processors).status == 200
        return index_name

    yield create
    call(backend_url, "DELETE", f"/_search/pipeline/{index_name}")


def subjects_of(answer):
    return {subject["key"] for bucket in topics_of(answer) for subject in bucket["subjects"]["buckets"]}


def runs_of(backend_url, name):
    [node] = call(backend_url, "GET", "/_nodes/stats/search_pipeline").json()["nodes"].values()
    [processor] = node["search_pipeline"]["pipelines"][name]["response_processors"]
    return processor["truncate_hits"]["stats"]["count"]


class Plugins:
    """Stands in for the plugins that the test server lacks, and keeps the searches that reach them.

    As in ml-commons, a `retrieval_augmented_generation` processor calls its model for each search with
    `ext.generative_qa_parameters`, and fails on any other. As in neural-search, a hybrid query needs a
    `normalization-processor`. UBI logs each search with `ext.ubi`.
    """

    def __init__(self, front, definition, *, readable):
        self.model_calls, self.logged, self.normalisers = 0, 0, []
        self._url, self._definition, self._readable = front.backend_url, definition, readable
        front.node.behave(self)

    def __call__(self, exchange):
        if exchange.target.startswith("/_search/pipeline/"):
            known = json.dumps({exchange.target.rpartition("/")[2]: self._definition}).encode()
            return exchange.reply(200, known) if self._readable else exchange.reply(403)
        if "/_search" not in exchange.target:
            return exchange.forward(self._url)
        body = json.loads(exchange.body)
        pipeline, ext = body.pop("search_pipeline", self._definition), body.pop("ext", {})
        self.logged += "ubi" in ext
        if pipeline.get("response_processors"):
            if "generative_qa_parameters" not in ext:
                return exchange.reply(500, b'{"error":{"type":"null_pointer_exception"}}')
            self.model_calls += 1
        if "hybrid" in body.get("query", {}):
            self.normalisers.append(pipeline.get("phase_results_processors"))
            body["query"] = {"bool": {"should": body["query"]["hybrid"]["queries"]}}
        body["search_pipeline"] = {"request_processors": pipeline.get("request_processors", [])}
        answer = call(self._url, "POST", exchange.target.partition("?")[0], body)
        return exchange.reply(answer.status, answer.body)


def rag(**others):
    return {"response_processors": [{"retrieval_augmented_generation": {"model_id": "m"}}]} | others


@pytest.mark.parametrize("given", ["in the url", "in the body", "by default", "in a batch"])
def test_response_processors_run_once_and_filters_always(
    sidecar_url, backend_url, index_name, pipeline, given
):
    name = pipeline(request_processors=[ONLY_CATS], response_processors=[TRUNCATING])
    settings = {"search.default_pipeline": name} if given == "by default" else {}
    load(backend_url, index_name, documents(), settings=settings)
    named = {"search_pipeline": name} if given in ("in the body", "in a batch") else {}
    body = with_topics({"query": JAGUAR, "from": 60} | named, SUBJECTS, window_size=50)
    if given == "in a batch":
        [answer] = search(sidecar_url, f"/{index_name}/_msearch", batch({}, body))["responses"]
    else:
        parameters = f"?search_pipeline={name}" if given == "in the url" else ""
        answer = search(sidecar_url, f"/{index_name}/_search{parameters}", body)
    assert [bool(hit["_shoc"]["topics"]) for hit in answer["hits"]["hits"]] == [True] * 3
    assert subjects_of(answer) == {"cats"}
    assert answer["aggregations"]["topics"]["sum_other_doc_count"] == CATS - 50
    assert runs_of(backend_url, name) == 1


def test_an_inline_pipeline_keeps_its_filter(sidecar_url, library):
    inline = {"request_processors": [ONLY_CATS], "response_processors": [TRUNCATING]}
    body = with_topics({"query": JAGUAR, "search_pipeline": inline}, SUBJECTS)
    answer = search(sidecar_url, f"/{library}/_search", body)
    assert (len(answer["hits"]["hits"]), report_of(answer)["sampled"] > 50) == (3, True)
    assert subjects_of(answer) == {"cats"}


@pytest.mark.parametrize("readable", [True, False])
@pytest.mark.parametrize(
    "query", [JAGUAR, {"hybrid": {"queries": [JAGUAR, JAGUAR]}}], ids=["plain", "hybrid"]
)
def test_a_model_is_called_and_a_query_logged_once(front, library, index_name, query, readable):
    plugins = Plugins(front, rag(phase_results_processors=[WEIGHTED]), readable=readable)
    body = with_topics({"query": query, "from": 350, "ext": QUESTION}, SUBJECTS)
    answer = search(front.url, f"/{library}/_search?search_pipeline={index_name}", body, READER)
    assert len(labels(answer)) > 2
    assert "partial" not in report_of(answer)
    assert (plugins.model_calls, plugins.logged) == (1, 1)
    assert all(plugins.normalisers)
    assert not readable or all(one == [WEIGHTED] for one in plugins.normalisers)


@pytest.mark.parametrize("readable", [True, False])
def test_choosing_a_topic_as_a_facet_calls_the_model_once_too(front, library, index_name, readable):
    target = f"/{library}/_search?search_pipeline={index_name}"
    body = with_topics({"query": JAGUAR, "ext": QUESTION})
    Plugins(front, rag(), readable=readable)
    topic = topics_of(search(front.url, target, body, READER))[0]
    plugins = Plugins(front, rag(), readable=readable)
    answer = search(front.url, target, body | {"post_filter": {"term": {"_shoc": topic["key"]}}}, READER)
    assert answer["hits"]["total"]["value"] == topic["doc_count"]
    assert (plugins.model_calls, plugins.logged) == (1, 1)


def test_a_pipeline_that_cannot_be_read_still_bounds_the_topics(front, library, index_name):
    Plugins(front, {"request_processors": [ONLY_CATS]}, readable=False)
    target = f"/{library}/_search?search_pipeline={index_name}"
    assert subjects_of(search(front.url, target, with_topics(None, SUBJECTS), READER)) == {"cats"}


def test_a_filter_that_cannot_be_parted_from_a_model_gives_no_topics(front, library, index_name):
    plugins = Plugins(front, rag(request_processors=[ONLY_CATS]), readable=False)
    body = with_topics({"query": JAGUAR, "ext": QUESTION})
    answer = search(front.url, f"/{library}/_search?search_pipeline={index_name}", body, READER)
    assert "cluster:admin/search/pipeline/get" in report_of(answer)["error"]
    assert (answer["hits"]["total"]["value"], plugins.model_calls) == (CATS, 1)


def test_a_default_pipeline_that_a_reader_cannot_see_is_reported_if_it_truncates(
    sidecar_url, backend_url, index_name, pipeline
):
    name = pipeline(response_processors=[{"truncate_hits": {"target_size": 25}}])
    load(backend_url, index_name, documents(80), settings={"search.default_pipeline": name})
    report = report_of(search(sidecar_url, f"/{index_name}/_search", with_topics(), READER))
    assert (report["sampled"], report["partial"]) == (25, True)
    assert "25 hits" in report["warnings"][0]
    whole = search(sidecar_url, f"/{index_name}/_search?search_pipeline=_none", with_topics(), READER)
    assert report_of(whole)["sampled"] == 80


def test_a_hidden_pipeline_gets_the_field_that_it_renames(sidecar_url, backend_url, index_name, pipeline):
    name = pipeline(response_processors=[{"rename_field": {"field": "shelf", "target_field": "place"}}])
    load(backend_url, index_name, documents(80), settings={"search.default_pipeline": name})
    answer = search(sidecar_url, f"/{index_name}/_search", with_topics(), READER)
    assert "place" in answer["hits"]["hits"][0]["_source"]
    assert len(labels(answer)) > 2


def preferences(front, target, body):
    """Of the caller's page, and of all our searches."""
    front.node.seen.clear()
    assert labels(search(front.url, target, with_topics(body | {"explain": False}, SUBJECTS, **FIELDS)))
    sent = [(b'"explain"' in body, target) for _, target, _, body in front.node.seen if "/_search" in target]
    [page], ours = (
        {t.partition("preference=")[2].partition("&")[0] for own, t in sent if own == kind}
        for kind in (True, False)
    )
    return page, ours


def test_ours_read_the_same_copies_for_every_page_and_the_page_is_left_alone(front, index_name):
    load(front.backend_url, index_name, documents(), settings={"number_of_replicas": 1})
    target = f"/{index_name}/_search"
    page, [ours] = preferences(front, target, {"query": JAGUAR})
    assert (page, ours[:5]) == ("", "shoc-")
    assert preferences(front, target, {"query": JAGUAR, "from": SIZE - 10}) == ("", {ours})
    assert preferences(front, target, {"query": {"match": {"body": "Fender"}}})[1] != {ours}
    assert preferences(front, f"{target}?preference=mine", {"query": JAGUAR}) == ("mine", {"mine"})


@pytest.mark.parametrize("status", [200, 403])
def test_no_preference_keeps_a_search_off_search_replicas(front, index_name, status):
    """OpenSearch sends a search to its search replicas only if it has no preference."""
    load(front.backend_url, index_name, documents(40))
    settings = {"index.number_of_replicas": "1", "index.number_of_search_replicas": "2"}
    answer = json.dumps({index_name: {"settings": settings}}).encode()
    front.interfere(lambda exchange: "_settings" in exchange.target, lambda e: e.reply(status, answer))
    assert preferences(front, f"/{index_name}/_search", {"query": JAGUAR}) == ("", {""})
