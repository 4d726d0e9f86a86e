"""The Carrot2 plugin's protocol."""

import pytest

from sidecar.search.carrot2.request import _glob
from sidecar.text.patterns import Patterns
from tests.search.asking import (
    JAGUAR,
    as_written,
    reason_of,
    search,
)
from tests.search.corpus import SUBJECTS, documents, load
from tests.web.wire import call

SEARCH = {"query": JAGUAR, "size": 100, "aggs": {"cost": {"avg": {"field": "price"}}}}
REQUEST = {
    "search_request": SEARCH,
    "query_hint": "jaguar",
    "field_mapping": {"title": ["_source.title"], "content": ["_source.body"], "url": ["ignored"]},
}


@pytest.fixture(scope="module")
def ask(sidecar_url, library):
    return lambda **changes: call(sidecar_url, "POST", f"/{library}/_search_with_clusters", REQUEST | changes)


@pytest.fixture(scope="module")
def answer(ask):
    return ask().json()


def walk(clusters):
    for cluster in clusters:
        yield cluster
        yield from walk(cluster.get("clusters", []))


def phrases(answer):
    return {phrase.lower() for cluster in walk(answer["clusters"]) for phrase in cluster["phrases"]}


def test_the_search_answer_is_followed_by_clusters_and_info(ask, backend_url, library):
    written = as_written(ask(unknown_key=1))
    assert list(written)[-2:] == ["clusters", "info"]
    info, _ = written.pop("info"), written.pop("clusters")
    assert written == as_written(call(backend_url, "POST", f"/{library}/_search", SEARCH))
    times = [info.pop(f"{name}-millis") for name in ("search", "clustering", "total")]
    assert all(map(str.isdigit, times))
    assert info == {"algorithm": "SHOC (rotated)", "max-hits": "", "languages": "English"}


def test_clusters_have_the_plugins_shape(answer):
    clusters = list(walk(answer["clusters"]))
    assert [cluster["id"] for cluster in clusters] == list(range(1, len(clusters) + 1))
    assert len(clusters) > 2
    assert all(isinstance(value, str) for value in answer["info"].values())
    for cluster in clusters:
        assert list(cluster)[:5] == ["id", "score", "label", "phrases", "documents"]
        assert cluster["label"] == ", ".join(cluster["phrases"])
        assert set(cluster["documents"]) <= {hit["_id"] for hit in answer["hits"]["hits"]}
        assert cluster.get("clusters") != []
        assert "other_topics" not in cluster


@pytest.mark.parametrize("path", ["/INDEX", "/INDEX/_doc", "/INDEX/article"])
def test_get_takes_its_request_from_the_url(sidecar_url, library, answer, path):
    mapping = "field_mapping_title=_source.title&field_mapping_content=_source.body,_source.absent"
    target = f"{path.replace('INDEX', library)}/_search_with_clusters?q=body:jaguar&size=100&{mapping}"
    got = call(
        sidecar_url, "GET", f"{target}&query_hint=jaguar&algorithm=STC&max_hits=2&create_ungrouped"
    ).json()
    assert got["clusters"][:-1] == answer["clusters"]
    assert (len(got["hits"]["hits"]), got["clusters"][-1]["other_topics"]) == (2, True)
    assert "jaguar" not in phrases(call(sidecar_url, "GET", target).json())


def test_the_search_request_defaults_to_ten_hits_of_everything(sidecar_url, library):
    body = {"query_hint": "", "field_mapping": REQUEST["field_mapping"]}
    assert len(search(sidecar_url, f"/{library}/_search_with_clusters", body)["hits"]["hits"]) == 10
    only_ours = {"search_request": {"query": {"term": {"_index": library}}}}
    assert search(sidecar_url, "/_search_with_clusters", body | only_ours)["hits"]["total"]["value"] == 420


def test_the_keys_of_a_field_mapping_may_be_in_any_case(ask, answer):
    shouted = {"TITLE": ["_source.title"], "Content": ["_source.body"], "content": []}
    assert ask(field_mapping=shouted).json()["clusters"] == answer["clusters"]


def test_a_long_text_is_read_around_the_hint(sidecar_url, backend_url, index_name):
    filler = "Minutes of the committee were approved without change. " * 250
    load(backend_url, index_name, [{"body": filler + d["body"]} for d in documents(60)])
    answer = call(sidecar_url, "POST", f"/{index_name}/_search_with_clusters", REQUEST).json()
    assert phrases(answer) & set(SUBJECTS["guitars"][1].lower().split())


def test_specs_read_fields_and_highlights(ask, answer):
    highlight = {"fields": {"body": {"number_of_fragments": 0}}}
    lean = SEARCH | {"_source": False, "fields": ["title"], "highlight": highlight}
    mapping = {"title": ["fields.title"], "content": ["highlight.body"]}
    assert ask(search_request=lean, field_mapping=mapping).json()["clusters"] == answer["clusters"]
    assert ask(search_request=lean).json()["clusters"] == []


@pytest.mark.parametrize(
    ("changes", "kept", "said"),
    [
        ({"max_hits": 3}, 3, "3"),
        ({"max_hits": "0"}, 0, "0"),
        ({"max_hits": " "}, 100, ""),
        ({"include_hits": False}, 0, "0"),
    ],
)
def test_max_hits_trims_the_hits_and_nothing_else(ask, answer, changes, kept, said):
    trimmed = ask(**changes).json()
    assert trimmed["hits"] == answer["hits"] | {"hits": answer["hits"]["hits"][:kept]}
    assert (trimmed["clusters"], trimmed["info"]["max-hits"]) == (answer["clusters"], said)


def test_ungrouped_documents_come_last_even_when_there_are_none(ask, answer):
    *clusters, last = ask(create_ungrouped=True).json()["clusters"]
    grouped = {hit_id for cluster in clusters for hit_id in cluster["documents"]}
    assert set(last.pop("documents")) == {hit["_id"] for hit in answer["hits"]["hits"]} - grouped
    named = {
        "score": 0,
        "label": "Ungrouped documents",
        "phrases": ["Ungrouped documents"],
        "other_topics": True,
    }
    assert last == {"id": len(list(walk(clusters))) + 1} | named
    assert ask(create_ungrouped=True, search_request={"size": 0}).json()["clusters"] == [{"id": 1} | named]


def test_every_listed_algorithm_is_accepted_and_info_tells_the_truth(ask, sidecar_url):
    listed = call(sidecar_url, "GET", "/_algorithms").json()
    assert (
        listed == search(sidecar_url, "/_algorithms") == {"algorithms": ["Lingo", "STC", "Bisecting K-Means"]}
    )
    for name in [*listed["algorithms"], "Lingo3G", "kmeans"]:
        assert ask(algorithm=name).json()["info"]["algorithm"] == "SHOC (rotated)"
    assert call(sidecar_url, "POST", "/_algorithms", {}).status == 400


@pytest.mark.parametrize(
    ("name", "said"),
    [("German", "German"), ("de", "German"), ("Chinese-Simplified", "Chinese"), ("Brazilian", "Portuguese")],
)
def test_language_names_are_accepted(ask, name, said):
    assert ask(language=name).json()["info"]["languages"].startswith(said)


def test_hits_may_carry_their_own_language(sidecar_url, backend_url, index_name):
    texts = [
        ("Die roten Äpfel", "German"),
        ("Les pommes rouges", ["English", "French"]),
        ("Red apples", None),
    ]
    load(backend_url, index_name, [{"title": title, "lang": language} for title, language in texts * 3])
    body = {
        "query_hint": "",
        "language": "English",
        "field_mapping": {"title": ["_source.title"], "language": ["_source.lang"]},
    }
    info = search(sidecar_url, f"/{index_name}/_search_with_clusters", body)["info"]
    assert set(info["languages"].split(", ")) == {"German", "French", "English"}


def test_the_cluster_count_is_honoured_and_other_attributes_get_a_warning(ask):
    two = ask(attributes={"desiredClusterCount": 2, "queryHint": "overridden"})
    assert (len(two.json()["clusters"]), two.header("warning")) == (2, [])
    (warning,) = ask(attributes={"scoreWeight": 0.5, 'matrix"\r\nReducer': {}}).header("warning")
    assert warning == '299 shoc-sidecar "These attributes have no effect: matrix???Reducer, scoreWeight."'


@pytest.mark.parametrize("kind", ["labelFilters", "wordFilters"])
@pytest.mark.parametrize("matcher", ["exact", "glob", "regexp"])
def test_dictionaries_are_honoured(ask, answer, kind, matcher):
    phrase = answer["clusters"][0]["phrases"][0]
    entries = phrase.split() if kind == "wordFilters" else [phrase]
    entries = [
        {"exact": "{}", "glob": "* {} *", "regexp": "(?i){}s?"}[matcher].format(text) for text in entries
    ]
    filtered = ask(attributes={"dictionaries": {kind: [{matcher: entries}]}}).json()
    assert filtered["clusters"]
    assert phrase.lower() not in phrases(filtered)


@pytest.mark.parametrize(
    ("glob", "matched", "unmatched"),
    [
        ("more information", ["More Information"], ["more information here"]),
        ("more information *", ["more information", "more information about us"], ["more informational"]),
        ("* cat *", ["cat", "big cat food"], ["bobcat", "cats"]),
        ("+ cat", ["big cat", "very big cat"], ["cat", "bobcat"]),
        ("? cat", ["big cat"], ["cat", "very big cat"]),
        ('"C++" *', ["C++ compilers"], ["C compilers"]),
        ("what\\?", ["what?"], ["whats"]),
    ],
)
def test_globs_count_words(glob, matched, unmatched):
    patterns = Patterns.of((_glob(glob),))
    assert [text for text in matched + unmatched if patterns.match(text)] == matched


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"query_hint": None}, "query_hint"),
        ({"field_mapping": {}}, "field_mapping"),
        ({"field_mapping": {"title": ["title"]}}, "must start with _source."),
        ({"algorithm": "LINGO"}, "No such algorithm: LINGO"),
        ({"language": "Klingon"}, "Klingon"),
        ({"max_hits": "many"}, "[max_hits]"),
        ({"attributes": {"desiredClusterCount": "few"}}, "desiredClusterCount"),
        ({"search_request": {"query": {"nonsense": {}}}}, "nonsense"),
    ],
)
def test_errors_name_their_cause(ask, changes, words):
    assert words in reason_of(ask(**changes))


@pytest.mark.parametrize(("method", "body"), [("POST", None), ("GET", REQUEST)])
def test_the_method_decides_whether_there_is_a_body(sidecar_url, library, method, body):
    assert "POST with a body" in reason_of(
        call(sidecar_url, method, f"/{library}/_search_with_clusters", body)
    )
