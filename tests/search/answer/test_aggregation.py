"""The `shoc` aggregation itself: its spellings, its shape, and what it refuses."""

import json
from collections import Counter
from urllib.parse import quote

import pytest

from tests.search.asking import (
    FIELDS,
    JAGUAR,
    as_written,
    every_bucket,
    filter_of,
    labels,
    members,
    reason_of,
    report_of,
    search,
    topics_of,
    with_topics,
)
from tests.search.corpus import load
from tests.serving import PATIENT, running_sidecar
from tests.web.wire import call

POOLED = "?search_type=dfs_query_then_fetch"  # as the default window is scored


@pytest.fixture(scope="module")
def answer(sidecar_url, library):
    return search(sidecar_url, f"/{library}/_search", with_topics())


def test_each_meaning_of_the_query_gets_its_own_topics(answer, backend_url, library):
    found = set()
    for bucket in topics_of(answer):
        if "other" not in bucket["shoc"]["value"]:
            subjects = Counter(hit["_source"]["subject"] for hit in members(backend_url, library, bucket))
            subject, count = subjects.most_common(1)[0]
            assert count >= 0.9 * bucket["doc_count"]
            found.add(subject)
    assert found >= {"cats", "cars", "games"}
    assert "jaguar" not in map(str.lower, labels(answer))


def test_meta_says_what_was_read(answer):
    report = report_of(answer)
    assert report.pop("took") >= 0
    assert report.pop("sampled") + report.pop("folded_in") == 300
    assert report == {
        "scope": "top",
        "language": "en",
        "title": ["title"],
        "highlight": ["body"],
    }


def test_a_filter_selects_exactly_its_topic_without_the_sidecar(answer, backend_url, library):
    for bucket in every_bucket(topics_of(answer)):
        ids = {hit["_id"] for hit in members(backend_url, library, bucket)}
        assert len(ids) == bucket["doc_count"]
        for subtopic in bucket["subtopics"]["buckets"]:
            assert {hit["_id"] for hit in members(backend_url, library, subtopic)} <= ids


def test_no_hit_of_the_window_is_unreachable(answer, backend_url, library):
    window = search(backend_url, f"/{library}/_search{POOLED}", {"query": JAGUAR, "size": 300})["hits"][
        "hits"
    ]
    reached = {hit["_id"] for bucket in topics_of(answer) for hit in members(backend_url, library, bucket)}
    assert reached == {hit["_id"] for hit in window}
    last = topics_of(answer)[-1]
    assert (last["key"], last["shoc"]["value"]["other"]) == ("Other topics", True)


@pytest.mark.parametrize(
    ("parameters", "options"),
    [(POOLED, {}), ("?search_type=query_then_fetch", {}), ("", {"window_size": 300})],
)
def test_hits_name_the_topics_that_hold_them(sidecar_url, backend_url, library, parameters, options):
    asked = with_topics({"query": JAGUAR, "size": 300}, **options)
    answer = search(sidecar_url, f"/{library}/_search{parameters}", asked)
    named = {
        (hit["_id"], topic["id"], topic["key"])
        for hit in answer["hits"]["hits"]
        for topic in hit["_shoc"]["topics"]
        if 0 < topic["strength"] <= 1
    }
    held = {
        (hit["_id"], bucket["shoc"]["value"]["id"], bucket["key"])
        for bucket in every_bucket(topics_of(answer)[:-1])
        for hit in members(backend_url, library, bucket)
    }
    assert named == held


def test_a_filter_as_post_filter_reclusters_inside_the_topic(answer, sidecar_url, library):
    topic = topics_of(answer)[0]
    inside = search(
        sidecar_url, f"/{library}/_search", with_topics({"query": JAGUAR, "post_filter": filter_of(topic)})
    )
    assert inside["hits"]["total"]["value"] == topic["doc_count"]
    assert report_of(inside)["sampled"] + report_of(inside)["folded_in"] == topic["doc_count"]
    assert labels(inside) != labels(answer)


TERMS = {"terms": {"field": "_shoc"}}
SPELLINGS = {
    "aggregations": ("", {"query": JAGUAR, "aggregations": {"topics": {"shoc": {}}}}),
    "terms": ("", {"query": JAGUAR, "aggs": {"topics": TERMS}}),
    "terms with meta": ("", {"query": JAGUAR, "aggs": {"topics": TERMS | {"meta": {"shoc": FIELDS}}}}),
    "url": ("?shoc=true&q=body:jaguar", None),
    "url without a value": ("?q=body:jaguar;shoc", None),
    "url and body": ("?shoc=true", {"query": JAGUAR}),
    "url and aggregation": ("?shoc=true", with_topics()),
    "trailing slash": ("/", with_topics()),
    "source parameter": (
        f"?source_content_type=application/json&source={quote(json.dumps(with_topics()))}",
        None,
    ),
    "escaped key": ("", json.dumps(with_topics()).replace("shoc", "\\u0073hoc").encode()),
    "comments": ("", json.dumps(with_topics()).replace('"aggs"', '/* "why" */ // not\n"aggs"').encode()),
    "byte order mark": ("", json.dumps(with_topics()).encode("utf-8-sig")),
    "later spelling wins": ("", {"aggregations": {"lost": {"shoc": {"size": 1}}}} | with_topics()),
}


@pytest.mark.parametrize("method", ["GET", "POST"])
@pytest.mark.parametrize(("suffix", "body"), SPELLINGS.values(), ids=SPELLINGS)
def test_every_spelling_gives_the_same_topics(answer, sidecar_url, library, method, suffix, body):
    spelled = call(sidecar_url, method, f"/{library}/_search{suffix}", body).json()
    assert list(spelled["aggregations"]) == ["topics"]
    assert topics_of(spelled) == topics_of(answer)


def test_shoc_false_is_an_ordinary_search(sidecar_url, backend_url, library):
    direct = call(backend_url, "GET", f"/{library}/_search?q=rank:7")
    assert as_written(call(sidecar_url, "GET", f"/{library}/_search?q=rank:7&shoc=false")) == as_written(
        direct
    )


def test_the_callers_own_meta_is_echoed(sidecar_url, library):
    body = b'{"aggs":{"topics":{"shoc":{},"meta":{"panel":1.10}}}}'
    answer = as_written(call(sidecar_url, "POST", f"/{library}/_search", body))
    assert answer["aggregations"]["topics"]["meta"]["panel"] == "1.10"


def test_several_aggregations_each_have_their_own_options(sidecar_url, library):
    aggregations = {"few": {"shoc": {"size": 2, "depth": 1}}, "short": {"shoc": {"window_size": 40}}}
    answer = search(sidecar_url, f"/{library}/_search", {"query": JAGUAR, "aggs": aggregations})
    assert len(labels(answer, "few")) == 3
    assert not any(bucket["subtopics"]["buckets"] for bucket in topics_of(answer, "few"))
    assert (report_of(answer, "short")["sampled"], report_of(answer, "short")["folded_in"]) == (40, 0)
    assert all(list(hit["_shoc"]) == ["few", "short"] for hit in answer["hits"]["hits"])


def test_the_window_grows_with_the_sample(sidecar_url, library):
    report = report_of(search(sidecar_url, f"/{library}/_search", with_topics(sample_size=350)))
    assert (report["sampled"], report["folded_in"]) == (350, 0)


def test_a_request_overrides_the_servers_defaults(backend_url, library):
    defaults = json.dumps({"window_size": 50, "size": 2, "title": "shelf"})
    with running_sidecar(backend_url, "--defaults", defaults, *PATIENT) as sidecar:
        usual = search(sidecar.url, f"/{library}/_search", with_topics(size=None))
        assert (report_of(usual)["sampled"], report_of(usual)["title"]) == (50, ["shelf"])
        assert len(labels(usual)) <= 3
        larger = search(
            sidecar.url, f"/{library}/_search", with_topics(sample_size=80, size=15, title="title")
        )
        assert (report_of(larger)["sampled"], report_of(larger)["title"]) == (80, ["title"])
        assert len(labels(larger)) > 3


def test_no_hits_give_no_buckets(sidecar_url, library):
    body = with_topics(
        {"query": {"match": {"body": "zebra"}}}, {"cost": {"avg": {"field": "price"}}}, map=True
    )
    answer = search(sidecar_url, f"/{library}/_search", body)
    assert topics_of(answer) == []
    assert "partial" not in report_of(answer)


def test_the_map_has_a_cell_for_each_hit(sidecar_url, library):
    answer = search(sidecar_url, f"/{library}/_search", with_topics(map=True))
    topic_map = report_of(answer)["map"]
    assert [len(row) for row in topic_map["u_matrix"]] == [topic_map["width"]] * topic_map["height"]
    assert len({cell["_id"] for cell in topic_map["cells"]}) == 300
    first = topics_of(answer)[0]
    cells = [cell for cell in topic_map["cells"] if first["shoc"]["value"]["id"] in cell["topics"]]
    assert len(cells) == first["doc_count"]


def test_the_query_is_no_topic_unless_the_hint_says_otherwise(sidecar_url, backend_url, index_name):
    animals = ["Otters", "Herons", "Wolves"]
    load(backend_url, index_name, [{"title": f"{animals[n % 3]}. Sheet{n}"} for n in range(30)])
    body = {"query": {"bool": {"must": {"match_all": {}}, "should": {"match": {"title": "otter"}}}}}
    target = f"/{index_name}/_search"
    assert "Otters" not in labels(search(sidecar_url, target, with_topics(body)))
    assert "Otters" not in labels(search(sidecar_url, f"{target}?q=otters+OR+*", with_topics({})))
    assert "Otters" in labels(search(sidecar_url, target, with_topics(body, query_hint="")))


def under_topics(child):
    return {"topics": {"shoc": {}, "aggs": child}}


REFUSED = [
    ({"topics": {"shoc": {"sizee": 3}}}, ["topics", "sizee", "Did you mean [size]"]),
    ({"topics": {"shoc": {"size": 0}}}, ["[size]", "be 0", "from 1 up to 100"]),
    ({"topics": {"shoc": {"window_size": 10001}}}, ["[window_size]", "10001", "10,000"]),
    ({"topics": {"shoc": {"quality": 1.5}}}, ["[quality]", "1.5"]),
    ({"topics": {"shoc": {"language": "klingon"}}}, ["[language]", "klingon", "ISO 639-1"]),
    ({"topics": {"shoc": {"title": "ti*"}}}, ["[title]", "ti*", "wildcards"]),
    ({"topics": {"shoc": {"exclude_labels": ["/(/"]}}}, ["[exclude_labels]", "regular expression"]),
    ({"topics": {"shoc": True}}, ["[shoc] cannot be True", "object"]),
    ({"topics": {"shoc": {}, "size": 3}}, ["[size] cannot stand beside [shoc]"]),
    ({"a>b": {"shoc": {}}}, ["Rename"]),
    ({"topics": TERMS | {"meta": {"shoc": 3}}}, ["[meta.shoc]"]),
    ({"topics": {"terms": {"field": "_shoc", "include": "a.*"}}}, ["[include]", "meta.shoc"]),
    ({"topics": {"terms": {"field": "_shoc", "order": {"nope": "asc"}}}}, ["[order]", "nope"]),
    ({"shelves": {"terms": {"field": "shelf"}, "aggs": {"t": {"shoc": {}}}}}, ["[shelves]", "top level"]),
    ({"shelves": {"terms": {"field": "shelf"}, "aggs": {"t": TERMS}}}, ["[shelves]", "top level"]),
    (under_topics({"again": {"shoc": {}}}), ["nested", "post_filter"]),
    (under_topics({"all": {"global": {}}}), ["[global]", "top level"]),
    (under_topics({"subtopics": {"max": {"field": "price"}}}), ["[subtopics]", "Rename"]),
    ({f"t{n}": {"shoc": {}} for n in range(33)}, ["at most 32"]),
]


@pytest.mark.parametrize(("aggregations", "words"), REFUSED)
def test_a_refusal_names_the_cause_and_the_remedy(sidecar_url, library, aggregations, words):
    reason = reason_of(call(sidecar_url, "POST", f"/{library}/_search", {"aggs": aggregations}))
    assert [word for word in words if word not in reason] == []


@pytest.mark.parametrize(
    ("target", "body", "headers", "words"),
    [
        ("/INDEX/_search?shoc=maybe", None, {}, "true or false"),
        ("/INDEX/_search?shoc", {"aggs": {"topics": {"max": {"field": "price"}}}}, {}, "Rename"),
        ("/INDEX/_search?shoc", b"{", {}, "not valid JSON"),
        ("/INDEX/_search?format=yaml", with_topics(), {}, "YAML"),
        ("/INDEX/_search", with_topics(), {"Accept": "application/smile"}, "SMILE"),
        ("/INDEX/_search", b"aggs:\n  t:\n    shoc: {}\n", {"Content-Type": "application/yaml"}, "YAML"),
        (
            "/INDEX/_search",
            b"aggs: {t: {terms: {field: _shoc}}}",
            {"Content-Type": "application/yaml"},
            "YAML",
        ),
        ("/INDEX/_search", b"\xa1daggs\xa1at\xa1dshoc\xa0", {"Content-Type": "application/cbor"}, "CBOR"),
        ("/INDEX/_search", b'{"size":1,"size":2,"aggs":{"t":{"shoc":{}}}}', {}, "repeats a key"),
        ("/INDEX/_search", with_topics(), {"Authorization": "AWS4-HMAC-SHA256 Credential=x"}, "SigV4"),
    ],
)
def test_what_cannot_be_served_is_refused_clearly(sidecar_url, library, target, body, headers, words):
    assert words in reason_of(call(sidecar_url, "POST", target.replace("INDEX", library), body, headers))


@pytest.mark.parametrize(
    ("body", "headers"),
    [
        ({"query": {"match": {"shoc": "shoc"}}, "aggs": {"shoc": {"terms": {"field": "shoc"}}}}, {}),
        ({"query": {"match": {"body": json.dumps(with_topics())}}}, {}),
        ({"aggs": {"t": {"terms": {"field": "shelf"}, "meta": {"shoc": {}}}}}, {}),
        (b'{"query": {"match": {"body": "shoc"}}', {}),
        (
            b"query:\n  match:\n    shoc: x\n",
            {"Content-Type": "application/yaml", "Accept": "application/json"},
        ),
    ],
)
def test_merely_mentioning_shoc_changes_nothing(front, library, body, headers):
    sent = json.dumps(body).encode() if isinstance(body, dict) else body
    through = call(front.url, "POST", f"/{library}/_search", sent, headers)
    assert [(target, seen) for _, target, _, seen in front.node.seen] == [(f"/{library}/_search", sent)]
    assert as_written(through) == as_written(
        call(front.backend_url, "POST", f"/{library}/_search", sent, headers)
    )


def test_without_the_sidecar_only_the_terms_spelling_is_harmless(backend_url, library):
    assert call(backend_url, "POST", f"/{library}/_search", with_topics()).status == 400
    harmless = search(backend_url, f"/{library}/_search", SPELLINGS["terms with meta"][1])
    assert harmless["aggregations"]["topics"]["buckets"] == []
