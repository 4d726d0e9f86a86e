"""Topics over every match, held to what the backend itself counts."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from sidecar.cli.direct import ClientBackend
from sidecar.search.fetch.fetcher import Fetcher
from sidecar.search.request.search import Search
from sidecar.search.resources.budget import Budget
from sidecar.search.scope.sampling import take_census
from sidecar.search.wire.target import Target
from tests.search.asking import (
    JAGUAR,
    batch,
    every_bucket,
    filter_of,
    labels,
    reason_of,
    report_of,
    search,
    topics_of,
    with_topics,
)
from tests.search.corpus import SIZE, SUBJECTS, documents, load
from tests.search.scope.checking import EVERYTHING, assert_exact, counted, purity
from tests.web.wire import call

SAMPLE = {"window_size": 150}  # far fewer than the matches
LATE = {"range": {"rank": {"gte": 40}}}


def test_a_filter_gets_topics_that_cover_every_match(sidecar_url, backend_url, library):
    children = {"subjects": {"terms": {"field": "subject"}}}
    answer = search(sidecar_url, f"/{library}/_search", with_topics(EVERYTHING, children, **SAMPLE))
    assert report_of(answer).items() >= {"scope": "all", "sampled": 150, "doc_count": SIZE}.items()
    assert report_of(answer).keys().isdisjoint({"estimated", "partial"})
    assert answer["aggregations"]["topics"]["sum_other_doc_count"] == 0
    assert_exact(backend_url, library, answer)

    *topics, other = topics_of(answer)
    assert other["key"] == "Other topics"
    assert other["doc_count"] < SIZE / 10
    assert [topic["doc_count"] for topic in topics] == sorted((t["doc_count"] for t in topics), reverse=True)
    assert {topic["subjects"]["buckets"][0]["key"] for topic in topics} == set(SUBJECTS)
    assert purity(topics) > 0.95
    for bucket in every_bucket(topics_of(answer)):
        assert sum(subject["doc_count"] for subject in bucket["subjects"]["buckets"]) == bucket["doc_count"]


def test_a_hit_names_the_topics_whose_filters_select_it(sidecar_url, backend_url, library):
    answer = search(sidecar_url, f"/{library}/_search", with_topics({"size": SIZE}, **SAMPLE))
    for bucket in every_bucket(topics_of(answer)):
        selected = search(backend_url, f"/{library}/_search", {"query": filter_of(bucket), "size": SIZE})
        naming = {
            hit["_id"]
            for hit in answer["hits"]["hits"]
            if bucket["shoc"]["value"]["id"] in ([each["id"] for each in hit["_shoc"]["topics"]] or ["other"])
        }
        assert naming == {hit["_id"] for hit in selected["hits"]["hits"]}


def test_a_filter_selects_documents_that_are_indexed_later(sidecar_url, backend_url, library, index_name):
    topics = topics_of(search(sidecar_url, f"/{library}/_search", with_topics(EVERYTHING, **SAMPLE)))
    load(backend_url, index_name, [{"title": "Electric guitar", "body": "Fender strings, frets and pickups"}])
    [found] = [topic for topic in topics if counted(backend_url, index_name, filter_of(topic))]
    assert "guitar" in found["key"].lower()


def test_few_matches_are_listed_by_id_unless_rules_are_asked_for(sidecar_url, backend_url, library):
    few = {"query": {"range": {"rank": {"lt": 100}}}}
    listed = search(sidecar_url, f"/{library}/_search", with_topics(few))
    assert report_of(listed).items() >= {"scope": "all", "doc_count": 100}.items()
    assert '"ids"' in json.dumps(topics_of(listed))
    assert_exact(backend_url, library, listed, few["query"])

    ruled = search(sidecar_url, f"/{library}/_search", with_topics(few, rules=True))
    assert '"ids"' not in json.dumps(topics_of(ruled))
    assert report_of(ruled)["fields"] == [{"name": "title"}, {"name": "body"}]
    assert all(topic["shoc"]["value"]["rule"]["words"] for topic in topics_of(ruled)[:-1])
    assert_exact(backend_url, library, ruled, few["query"])


@pytest.mark.parametrize("matches", [0, 1, 5])
def test_hardly_any_matches_are_no_error(sidecar_url, backend_url, library, matches):
    query = {"range": {"rank": {"lt": matches}}}
    answer = search(sidecar_url, f"/{library}/_search", with_topics({"query": query}, rules=True))
    assert report_of(answer)["scope"] == "all"
    assert_exact(backend_url, library, answer, query)


@pytest.mark.parametrize(
    ("parameters", "body", "matches"),
    [
        ("", {"query": JAGUAR}, JAGUAR),
        ("", {"post_filter": LATE}, LATE),
        ("", {"collapse": {"field": "shelf"}}, {"match_all": {}}),
        ("?q=rank:[40+TO+*]&lenient", {}, LATE),
        ("?q=cars+OR+cats&df=subject&default_operator=AND", {}, {"terms": {"subject": ["cars", "cats"]}}),
        ("", {"query": {"bool": {"must": {"match_all": {}}, "should": LATE}}, "min_score": 1.5}, LATE),
    ],
    ids=["ranked", "post_filter", "collapse", "q", "q with a field", "min_score"],
)
def test_the_matches_are_those_of_the_whole_search(
    sidecar_url, backend_url, library, parameters, body, matches
):
    asked = with_topics(body, scope="all", **SAMPLE)
    assert_exact(backend_url, library, search(sidecar_url, f"/{library}/_search{parameters}", asked), matches)


@pytest.mark.parametrize("query", [JAGUAR, LATE], ids=["top", "all"])
def test_sorting_and_paging_leave_the_topics_alone(sidecar_url, library, query):
    plain = search(sidecar_url, f"/{library}/_search", with_topics({"query": query}, **SAMPLE))
    paged = with_topics({"query": query, "sort": {"price": "desc"}, "from": 20}, **SAMPLE)
    assert topics_of(search(sidecar_url, f"/{library}/_search", paged)) == topics_of(plain)


@pytest.mark.parametrize(("parameters", "body"), [("?terminate_after=20", {}), ("", {"terminate_after": 20})])
def test_a_search_that_stops_early_is_not_counted_to_its_end(sidecar_url, library, parameters, body):
    answer = search(sidecar_url, f"/{library}/_search{parameters}", with_topics(body))
    assert report_of(answer).items() >= {"scope": "top", "sampled": answer["hits"]["total"]["value"]}.items()


def test_a_topic_can_be_clustered_in_turn(sidecar_url, backend_url, library):
    largest = topics_of(search(sidecar_url, f"/{library}/_search", with_topics(EVERYTHING, **SAMPLE)))[0]
    within = with_topics({"post_filter": filter_of(largest)}, window_size=60)
    answer = search(sidecar_url, f"/{library}/_search", within)
    assert report_of(answer)["doc_count"] == largest["doc_count"]
    assert len(topics_of(answer)) > 1
    assert_exact(backend_url, library, answer, filter_of(largest))


def test_min_doc_count_applies_to_all_matches_and_leaves_the_rest_to_other(sidecar_url, backend_url, library):
    late_cars = {"bool": {"filter": [{"term": {"subject": "cars"}}, {"range": {"rank": {"gte": 340}}}]}}
    query = {"bool": {"must_not": late_cars}}
    asked = with_topics({"query": query}, min_doc_count=95, window_size=300)
    answer = search(sidecar_url, f"/{library}/_search", asked)
    *topics, other = topics_of(answer)
    assert topics
    assert all(bucket["doc_count"] >= 95 for bucket in every_bucket(topics))
    assert other["doc_count"] >= 80
    assert_exact(backend_url, library, answer, query)


def test_typed_keys_batches_and_pipelines(sidecar_url, library):
    children = {"price": {"avg": {"field": "price"}}, "two": {"bucket_sort": {"size": 2}}}
    asked = with_topics(
        {"aggs": {"most": {"max_bucket": {"buckets_path": "topics>_count"}}}}, children, **SAMPLE
    )
    [answer] = search(sidecar_url, "/_msearch?typed_keys", batch({"index": library}, asked))["responses"]
    first, second = topics_of(answer, "sterms#topics")
    assert first["doc_count"] >= second["doc_count"]
    assert first["avg#price"]["value"] > 0
    assert answer["aggregations"]["bucket_metric_value#most"]["value"] == first["doc_count"]


def test_the_map_shows_the_sample_in_the_topics_that_select_it(sidecar_url, backend_url, library):
    answer = search(sidecar_url, f"/{library}/_search", with_topics(EVERYTHING, map=True, **SAMPLE))
    cells, topic = report_of(answer)["map"]["cells"], topics_of(answer)[0]
    inside = [cell["_id"] for cell in cells if topic["shoc"]["value"]["id"] in cell["topics"]]
    sampled = {"ids": {"values": [cell["_id"] for cell in cells]}}
    assert counted(backend_url, library, filter_of(topic), {"ids": {"values": inside}}) == len(inside)
    assert counted(backend_url, library, filter_of(topic), sampled) == len(inside) > 0


def test_the_sample_loses_only_the_documents_that_leave(sidecar_url, library):
    def sample(query, **options):
        answer = search(sidecar_url, f"/{library}/_search", with_topics(query, map=True, **SAMPLE, **options))
        return {int(cell["_id"]) for cell in report_of(answer)["map"]["cells"]}

    whole = sample(EVERYTHING)
    assert 50 < sum(rank < SIZE / 2 for rank in whole) < 100
    assert sample({"query": LATE}) >= {rank for rank in whole if rank >= 40}
    assert len(sample(EVERYTHING, seed=1) & whole) < 100


def samples_fetched(front):
    return sum(b"random_score" in body and b'"size":150' in body for *_, body in front.node.seen)


def test_a_refresh_fetches_the_sample_again_only_for_another_caller_or_other_matches(front, index_name):
    load(front.backend_url, index_name, documents(200))
    target, asked = f"/{index_name}/_search", with_topics(EVERYTHING, **SAMPLE)
    with ThreadPoolExecutor(2) as panels:
        first, second = panels.map(lambda _: search(front.url, target, asked), range(2))
    assert topics_of(first) == topics_of(second) == topics_of(search(front.url, target, asked))
    assert samples_fetched(front) == 1

    assert topics_of(search(front.url, target, asked, {"Authorization": "Basic Ym9iOmI="})) == topics_of(
        first
    )
    assert samples_fetched(front) == 2
    call(front.backend_url, "PUT", f"/{index_name}/_doc/150?refresh", {"title": "Changed"})
    search(front.url, target, asked)
    assert samples_fetched(front) == 3


def test_an_index_that_is_filled_anew_gets_new_topics(sidecar_url, backend_url, index_name):
    found = []
    for subjects in (["cats", "cars"], ["games", "guitars"]):
        call(backend_url, "DELETE", f"/{index_name}")
        load(backend_url, index_name, [each for each in documents() if each["subject"] in subjects][:200])
        found.append(labels(search(sidecar_url, f"/{index_name}/_search", with_topics(EVERYTHING, **SAMPLE))))
    assert set(found[0]) & set(found[1]) <= {"Other topics"}


def test_indices_of_one_size_are_not_taken_for_each_other(backend, backend_url, index_name):
    for day in (1, 2):
        load(backend_url, f"{index_name}-{day}", documents(20))

    async def census(day):
        target, headers = Target(f"/{index_name}-*/_search"), (("content-type", "application/json"),)
        matches = Search(target, headers, {"query": {"term": {"_index": f"{index_name}-{day}"}}})
        carrier = ClientBackend(backend.transport.get_connection())
        async with Fetcher(carrier, Budget(60), 100_000) as fetcher:
            return await take_census(fetcher, matches, "the census")

    first, second, again = (asyncio.run(census(day)) for day in (1, 2, 1))
    assert first.total == second.total == 20
    assert first == again != second


def test_an_index_that_is_filled_anew_may_begin_as_before(sidecar_url, backend_url, index_name):
    for subject, word in (("cars", "car"), ("guitars", "guitar")):
        call(backend_url, "DELETE", f"/{index_name}")
        cats, others = ([d for d in documents(800) if d["subject"] == name] for name in ("cats", subject))
        load(backend_url, index_name, cats[:10] + others[:190])
        asked = with_topics(EVERYTHING, {"top": {"top_hits": {"size": 1}}}, **SAMPLE)
        answer = search(sidecar_url, f"/{index_name}/_search", asked)
        largest = topics_of(answer)[0]
        assert largest["key"] != "Other topics", word
        assert largest["doc_count"] > 80
        assert largest["top"]["hits"]["hits"][0]["_source"]["subject"] == subject


def test_a_subtopic_that_is_new_in_an_old_topic_comes_first_by_lift(sidecar_url, backend_url, index_name):
    def is_new(document):
        return document["title"].endswith("racing") and document["rank"] < 300

    load(backend_url, index_name, [document for document in documents() if not is_new(document)])
    week = {"range": {"rank": {"gte": 300}}}
    asked = with_topics({"query": week}, background_filter="rank:<300", order="lift", depth=1)
    answer = search(sidecar_url, f"/{index_name}/_search", asked)
    first = topics_of(answer)[0]
    assert (first["doc_count"], first["shoc"]["value"]["bg_count"]) == (15, 0)
    assert not any(topic["subtopics"]["buckets"] for topic in topics_of(answer))
    assert_exact(backend_url, index_name, answer, week)


def test_an_empty_background_gives_no_lift(sidecar_url, library):
    asked = with_topics(EVERYTHING, background_filter="rank:<0", order="lift", **SAMPLE)
    answer = search(sidecar_url, f"/{library}/_search", asked)
    assert {"lift" in topic["shoc"]["value"] for topic in topics_of(answer)} == {False}
    assert "no document matches" in report_of(answer)["warnings"][0]


def test_a_subject_planted_in_one_week_comes_first_by_lift(sidecar_url, backend_url, index_name):
    outage = {"title": "Payroll outage", "subject": "outage", "rank": 1000}
    planted = [outage | {"body": f"The payroll portal is down, salary {n} is late."} for n in range(15)]
    load(backend_url, index_name, [*documents(), *planted])
    week, before = {"range": {"rank": {"gte": 300}}}, {"range": {"rank": {"lt": 300}}}
    for written, background in ((before, before), ("*", {"match_all": {}})):
        asked = with_topics({"query": week}, background_filter=written, order="lift", size=3)
        answer = search(sidecar_url, f"/{index_name}/_search", asked)
        topics = topics_of(answer)
        assert "payroll" in topics[0]["key"].lower()
        assert topics[0]["doc_count"] == 15  # the smallest of five topics, and yet among the three
        assert len(topics) == 3 + 1
        assert_exact(backend_url, index_name, answer, week)
        for bucket in every_bucket(topics):
            value = bucket["shoc"]["value"]
            assert value["bg_count"] == counted(backend_url, index_name, background, value["filter"])
            share = max(value["bg_count"], 0.5) / counted(backend_url, index_name, background)
            assert value["lift"] == pytest.approx(bucket["doc_count"] / 135 / share, rel=1e-4)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"scope": "every"}, "[scope]"),
        ({"order": "lift"}, "[background_filter]"),
        ({"scope": "top", "background_filter": LATE}, "[scope]"),
        ({"background_filter": 3}, "[background_filter]"),
    ],
)
def test_options_that_do_not_fit_are_refused(sidecar_url, library, options, words):
    assert words in reason_of(call(sidecar_url, "POST", f"/{library}/_search", with_topics(**options)))


def test_a_refused_background_costs_the_topics_and_not_the_hits(sidecar_url, library):
    answer = search(
        sidecar_url, f"/{library}/_search", with_topics(background_filter={"no_such": {}}, **SAMPLE)
    )
    assert answer["hits"]["hits"]
    assert "the background with 400" in report_of(answer)["error"]
