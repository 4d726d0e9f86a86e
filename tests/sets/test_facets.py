"""Found topics as a facet, through opensearch-py's own FacetedSearch and by hand."""

import pytest
from opensearchpy import FacetedSearch, OpenSearch, TermsFacet

from sidecar.search.topic_fields.facets import without_found_topics
from tests.search.asking import batch, filter_of, labels, reason_of, report_of, topics_of
from tests.sets.served import FIELD
from tests.web.wire import call

QUERY = {"match": {"body": "printer vpn payslip"}}
TOPICS = {"terms": {"field": "_shoc"}}
OTHER = "Other topics"
NORTH = {"term": {"team": "north"}}


@pytest.fixture
def faceted(served):
    with OpenSearch(served.url, timeout=60) as client:

        class Tickets(FacetedSearch):
            index, using, fields = served.index, client, ("title", "body")
            facets = {  # noqa: RUF012
                "topic": TermsFacet(field="_shoc"),
                "saved": TermsFacet(field=FIELD),
                "team": TermsFacet(field="team"),
            }

        yield lambda words, sort=(), **chosen: Tickets(words, chosen, sort).execute()


def counts(facet):
    return {value: count for value, count, _ in facet}


@pytest.mark.parametrize("words", ["printer vpn payslip", None])
def test_choosing_a_topic_narrows_the_hits_and_leaves_the_list(faceted, words):
    topics = counts(faceted(words).facets.topic)
    assert len(topics) >= 3
    first, second = list(topics)[:2]

    chosen = faceted(words, topic=first)
    assert chosen.hits.total.value == topics[first]
    assert list(chosen.facets.topic) == [(label, count, label == first) for label, count in topics.items()]
    assert sum(counts(chosen.facets.team).values()) == topics[first]
    assert all(first in [topic.key for topic in hit.meta.shoc.topic] for hit in chosen)

    both = faceted(words, sort=["-created"], topic=[first, second])
    assert topics[first] < both.hits.total.value <= topics[first] + topics[second]
    assert counts(both.facets.topic) == topics


@pytest.mark.parametrize("words", ["printer vpn payslip", None])
def test_another_facets_count_is_what_choosing_it_gives(faceted, words):
    topic = faceted(words).facets.topic[0][0]
    promised = counts(faceted(words, topic=topic).facets.team)["north"]
    both = faceted(words, topic=topic, team="north")
    assert both.hits.total.value == promised == counts(both.facets.topic)[topic]
    saved, count, _ = both.facets.saved[0]
    assert faceted(words, topic=topic, team="north", saved=saved).hits.total.value == count


def test_under_filters_it_counts_orders_and_aggregates_within_them(served):
    facet = {
        "terms": {"field": "_shoc", "order": {"sum": "asc"}},
        "aggs": {"sum": {"sum": {"field": "hours"}}},
    }
    quick = {"range": {"hours": {"lt": 20}}}
    aggs = {"a": {"filter": NORTH, "aggs": {"b": {"filter": quick, "aggs": {"a": facet}}}}}
    results = served.answer({"query": QUERY, "aggs": aggs}, "_search?typed_keys")["aggregations"]
    assert list(results) == ["filter#a"]
    *buckets, _ = results["filter#a"]["filter#b"]["sterms#a"]["buckets"]
    assert [bucket["sum#sum"]["value"] for bucket in buckets] == sorted(
        b["sum#sum"]["value"] for b in buckets
    )
    for bucket in buckets:
        assert list(bucket)[:2] == ["key", "doc_count"]
        clauses = [QUERY, NORTH, quick, bucket["scripted_metric#shoc"]["value"]["filter"]]
        direct = served.twins_answer({"query": {"bool": {"filter": clauses}}, "aggs": facet["aggs"]})
        assert bucket["doc_count"] == direct["hits"]["total"]["value"]
        assert bucket["sum#sum"] == direct["aggregations"]["sum"]


def test_under_a_filter_it_is_ordered_by_the_narrowed_counts(served):
    facet = {"terms": {"field": "_shoc", "order": {"_count": "asc"}}}
    aggs = {"a": {"filter": NORTH, "aggs": {"b": facet}}}
    buckets = served.answer({"size": 0, "aggs": aggs})["aggregations"]["a"]["b"]["buckets"]
    sizes = [bucket["doc_count"] for bucket in buckets if bucket["key"] != "Other topics"]
    assert sizes == sorted(sizes) != sizes[::-1]


def test_post_filter_at_the_top_level_and_in_a_batch(served):
    body = {"query": QUERY, "aggs": {"topics": TOPICS}}
    buckets = topics_of(served.answer(body))
    for bucket in buckets[0], buckets[-1]:
        choice = {"post_filter": {"term": {"_shoc": bucket["key"]}}}
        lines = batch({}, body | choice, {}, {"query": QUERY} | choice)
        beside, alone = call(served.url, "POST", f"/{served.index}/_msearch", lines).json()["responses"]
        assert topics_of(beside) == buckets
        assert beside["hits"]["total"]["value"] == alone["hits"]["total"]["value"] == bucket["doc_count"]


def test_a_buckets_filter_in_post_filter_still_clusters_within_that_topic(served):
    body = {"query": QUERY, "aggs": {"topics": {"shoc": {}}}}
    outer = topics_of(served.answer(body))[0]
    inside = served.answer(body | {"post_filter": filter_of(outer)})
    assert report_of(inside)["sampled"] + report_of(inside)["folded_in"] == outer["doc_count"]

    inner = topics_of(inside)[0]
    both = {"bool": {"filter": [filter_of(outer), {"term": {"_shoc": inner["key"]}}]}}
    chosen = served.answer(body | {"post_filter": both})
    assert labels(chosen) == labels(inside)
    assert chosen["hits"]["total"]["value"] == inner["doc_count"]


def test_a_label_that_is_no_topic_matches_nothing_with_a_warning(served):
    body = {"query": QUERY, "aggs": {"topics": TOPICS}}
    reply = served.ask(body | {"post_filter": {"terms": {"_shoc": ["Zeppelins"]}}})
    assert reply.json()["hits"]["total"]["value"] == 0
    assert labels(reply.json()) == labels(served.answer(body))
    assert "[Zeppelins] is no topic" in report_of(reply.json())["warnings"][0]
    assert "[Zeppelins] is no topic" in str(reply.headers)


def test_a_choice_among_topics_that_cannot_be_found_says_why(served):
    failing = TOPICS | {"meta": {"shoc": {"vector_field": "absent"}}}
    reply = served.ask(
        {"query": QUERY, "aggs": {"t": failing}, "post_filter": {"term": {"_shoc": "Printer"}}}
    )
    assert reply.json()["hits"]["total"]["value"] == 0
    assert str(reply.headers).count("No topics.") == 1


@pytest.mark.parametrize("parameters", ["", "?typed_keys"])
def test_pipelines_under_a_filter_read_the_narrowed_counts(served, parameters):
    def north(children):
        body = {"size": 0, "query": QUERY, "aggs": {"north": {"filter": NORTH, "aggs": children}}}
        answer = call(served.url, "POST", f"/{served.index}/_search{parameters}", body).json()
        [results] = answer["aggregations"].values()
        return {key.rpartition("#")[2]: result for key, result in results.items()}

    counts = [
        bucket["doc_count"] for bucket in north({"t": TOPICS})["t"]["buckets"] if bucket["key"] != OTHER
    ]
    assert counts == sorted(counts, reverse=True)

    children = {
        "dated": {"value_count": {"field": "created"}},
        "twice": {"bucket_script": {"buckets_path": {"n": "dated"}, "script": "2 * params.n"}},
        "first": {"bucket_sort": {"sort": [{"_count": "desc"}], "size": 1}},
    }
    readers = {name: {"max_bucket": {"buckets_path": f"t>{name}"}} for name in ("_count", "twice")}
    results = north({"t": TOPICS | {"aggs": children}} | readers)
    assert [bucket["doc_count"] for bucket in results["t"]["buckets"]] == counts[:1]
    assert (results["_count"]["value"], results["twice"]["value"]) == (counts[0], 2 * counts[0])


def test_a_lift_is_never_given_for_other_documents_than_the_counts(served):
    rising = {"shoc": {"background_filter": "*"}}
    reply = served.ask({"aggs": {"north": {"filter": NORTH, "aggs": {"t": rising}}}})
    assert "into the query" in reason_of(reply)


def test_a_background_may_be_a_saved_topic(served):
    [saved] = served.answer({"aggs": {"t": {"terms": {"field": FIELD, "size": 1}}}})["aggregations"]["t"][
        "buckets"
    ]
    for background in ({"term": {FIELD: saved["key"]}}, f'{FIELD}:"{saved["key"]}"'):
        answer = served.answer({"aggs": {"topics": {"shoc": {"background_filter": background}}}})
        assert report_of(answer)["bg_count"] == saved["doc_count"]


def test_elsewhere_it_points_to_topic_sets(served):
    under_teams = {"aggs": {"teams": {"terms": {"field": "team"}, "aggs": {"topics": TOPICS}}}}
    for body in {"query": {"match_phrase": {"_shoc": "Printer"}}}, under_teams:
        assert "topic set" in reason_of(served.ask(body))


CHOICE = {"term": {"_shoc": "Printer"}}


@pytest.mark.parametrize(
    ("post_filter", "left"),
    [
        (NORTH, NORTH),
        (CHOICE, None),
        ({"bool": {"should": [CHOICE, NORTH]}}, None),
        ({"bool": {"must": {"bool": {"filter": [CHOICE, NORTH]}}, "should": QUERY}}, NORTH),
        ({"bool": {"must_not": [CHOICE, NORTH]}}, {"bool": {"must_not": NORTH}}),
        (
            {"bool": {"must_not": CHOICE, "should": [NORTH]}},
            {"bool": {"should": [NORTH], "minimum_should_match": 1}},
        ),
    ],
)
def test_the_rest_of_post_filter_still_narrows_the_topics(post_filter, left):
    assert without_found_topics(post_filter) == left
