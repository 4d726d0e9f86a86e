"""What the window reads: identities, fields, and the limits of an index."""

import json

import pytest

from tests.search.asking import (
    FIELDS,
    JAGUAR,
    every_bucket,
    labels,
    members,
    report_of,
    search,
    topics_of,
    with_topics,
)
from tests.search.corpus import SIZE, SUBJECTS, documents, load

COUNTED = {"counted": {"value_count": {"field": "rank"}}}


def check_counts(answer, backend_url, indices):
    for bucket in every_bucket(topics_of(answer)):
        assert len(members(backend_url, indices, bucket)) == bucket["doc_count"] == bucket["counted"]["value"]


def test_the_same_id_in_two_indices_is_two_hits(sidecar_url, backend_url, index_name):
    everything = list(documents(81))
    load(backend_url, f"{index_name}-a", everything[:40])
    load(backend_url, f"{index_name}-b", everything[41:])  # each id is now about another subject
    answer = search(sidecar_url, f"/{index_name}-*/_search", with_topics({"size": 80}, COUNTED))
    assert report_of(answer)["sampled"] == 80
    check_counts(answer, backend_url, f"{index_name}-*")
    twins = [hit["_shoc"]["topics"] for hit in answer["hits"]["hits"] if hit["_id"] == "20"]
    assert twins[0][0]["id"] != twins[1][0]["id"]


def test_the_window_is_the_same_on_any_number_of_shards(sidecar_url, backend_url, index_name):
    # Each length gives another score, so there are no ties for the order of the shards to break.
    sources = [each | {"note": "jaguar " * (n + 1) if n % 7 else ""} for n, each in enumerate(documents())]
    windows = []
    for shards in (1, 5):
        load(backend_url, f"{index_name}-{shards}", sources, settings={"number_of_shards": shards})
        asked = with_topics({"query": {"match": {"note": "jaguar"}}}, map=True, **FIELDS)
        cells = report_of(search(sidecar_url, f"/{index_name}-{shards}/_search", asked))["map"]["cells"]
        windows.append({cell["_id"] for cell in cells})
    assert windows[0] == windows[1]


def test_the_same_id_under_three_routings_is_three_hits(sidecar_url, backend_url, index_name):
    def action(number):
        return {"_id": str(number // 3)} | [{}, {"routing": "a"}, {"routing": "b"}][number % 3]

    load(backend_url, index_name, documents(90), settings={"number_of_shards": 5}, action=action)
    answer = search(sidecar_url, f"/{index_name}/_search", with_topics({}, COUNTED, map=True))
    assert report_of(answer)["sampled"] == answer["hits"]["total"]["value"] > 60
    check_counts(answer, backend_url, index_name)
    assert {cell.get("_routing") for cell in report_of(answer)["map"]["cells"]} == {None, "a", "b"}


def test_a_routing_for_every_hit_is_selected_exactly(sidecar_url, backend_url, index_name):
    def action(number):  # each id stands under two routings, and the search finds one of the two
        return {"_id": str(number // 2), "routing": f"user{(number // 2 + number % 2) % 700}"}

    load(backend_url, index_name, documents(2800), settings={"number_of_shards": 5}, action=action)
    half = {"bool": {"must": JAGUAR, "filter": {"terms": {"subject": ["cats", "games"]}}}}
    body = with_topics(
        {"query": half, "size": 0}, COUNTED, sample_size=50, window_size=2000, min_doc_count=2000
    )
    answer = search(sidecar_url, f"/{index_name}/_search", body)
    assert topics_of(answer)[-1]["doc_count"] > 1024
    check_counts(answer, backend_url, index_name)


def test_matches_past_the_window_are_counted_and_their_hits_marked(sidecar_url, backend_url, library):
    answer = search(
        sidecar_url, f"/{library}/_search", with_topics({"query": JAGUAR, "size": 150}, window_size=100)
    )
    assert answer["aggregations"]["topics"]["sum_other_doc_count"] == SIZE - 100
    selected = {
        bucket["shoc"]["value"]["id"]: {hit["_id"] for hit in members(backend_url, library, bucket)}
        for bucket in every_bucket(topics_of(answer))
    }
    named = [(hit["_id"], topic) for hit in answer["hits"]["hits"] for topic in hit["_shoc"]["topics"]]
    assert {topic.get("counted") for _, topic in named} == {None, False}
    assert all((id_ in selected[topic["id"]]) == topic.get("counted", True) for id_, topic in named)


@pytest.mark.parametrize("kind", ["object", "nested"])
@pytest.mark.parametrize(
    "options", [{"title": "parts.text", "highlight": []}, {"title": [], "highlight": "parts.text"}]
)
def test_arrays_of_objects_are_read_and_no_phrase_spans_two_values(
    sidecar_url, backend_url, index_name, kind, options
):
    pairs = [("river otters", "dams"), ("mountain goats", "cliffs"), ("desert foxes", "burrows")]
    sources = [
        {"parts": [{"text": f"item{n} {pairs[n % 3][0]}"}, {"text": pairs[n % 3][1]}]} for n in range(30)
    ]
    load(backend_url, index_name, sources, mappings={"properties": {"parts": {"type": kind}}})
    answer = search(sidecar_url, f"/{index_name}/_search", with_topics({}, **options))
    phrases = {p.lower() for bucket in topics_of(answer) for p in bucket["shoc"]["value"]["phrases"]}
    assert phrases >= {first for first, _ in pairs}
    assert phrases <= {text for pair in pairs for text in pair}


def test_an_index_with_a_small_result_window_still_gets_topics(sidecar_url, backend_url, index_name):
    load(backend_url, f"{index_name}-small", documents(80), settings={"max_result_window": 50})
    load(backend_url, f"{index_name}-usual", documents(80))
    for indices in (f"{index_name}-small", f"{index_name}-*"):  # a 400, and a 200 with a failed shard
        answer = search(sidecar_url, f"/{indices}/_search", with_topics())
        assert len(labels(answer)) > 1
        assert (report_of(answer)["sampled"], report_of(answer)["partial"]) == (50, True)
        assert "max_result_window" in report_of(answer)["warnings"][0]


def test_a_small_result_window_that_holds_every_match_is_not_partial(sidecar_url, backend_url, index_name):
    load(backend_url, index_name, documents(30), settings={"max_result_window": 50})
    assert "partial" not in report_of(search(sidecar_url, f"/{index_name}/_search", with_topics()))


@pytest.mark.parametrize("shards", [1, 3])
def test_a_field_too_long_to_highlight_is_read_from_its_opening(sidecar_url, backend_url, index_name, shards):
    sources = list(documents(40))
    sources[8]["body"] *= 20
    load(
        backend_url,
        index_name,
        sources,
        settings={"highlight.max_analyzed_offset": 1000, "number_of_shards": shards},
    )
    report = report_of(search(sidecar_url, f"/{index_name}/_search", with_topics()))
    assert report["sampled"] == 40
    assert "partial" not in report


def test_failed_shards_keep_the_status_and_are_reported(sidecar_url, backend_url, index_name):
    load(backend_url, f"{index_name}-good", documents(40))
    load(backend_url, f"{index_name}-bad", [{"rank": "jaguar"}], mappings={})
    ranked = {"function_score": {"field_value_factor": {"field": "rank"}}}
    answer = search(sidecar_url, f"/{index_name}-*/_search", with_topics({"query": ranked}))
    assert answer["_shards"]["failed"] == 1
    assert report_of(answer)["warnings"] == ["1 of 2 shards failed on the window."]
    assert len(labels(answer)) > 1


def test_snippets_are_read_around_the_query_and_without_markup(sidecar_url, backend_url, index_name):
    filler = "Minutes of the committee were approved without change. " * 100
    sources = [{"body": f"<p>{filler}</p><p><b>{document['body']}</b></p>"} for document in documents(60)]
    load(backend_url, index_name, sources)
    found = " ".join(labels(search(sidecar_url, f"/{index_name}/_search", with_topics()))).lower()
    assert any(word in found for word in SUBJECTS["guitars"][1].lower().split())
    assert "<" not in found


def test_the_window_is_lean(front, library):
    inner = {
        "nested": {"path": "parts", "ignore_unmapped": True, "query": {"match_all": {}}, "inner_hits": {}}
    }
    body = {
        "query": {"bool": {"must": JAGUAR, "should": inner}},
        "explain": True,
        "aggs": {"n": COUNTED["counted"]},
    }
    search(front.url, f"/{library}/_search", with_topics(body, **FIELDS))
    searches = (seen for *_, seen in front.node.seen if b"jaguar" in seen)
    page, window = sorted(searches, key=lambda seen: b"no_match_size" in seen)
    assert b"inner_hits" in page
    assert b"inner_hits" not in window
    assert json.loads(window).keys() == {"query", "size", "_source", "highlight", "track_total_hits"}
    assert json.loads(window)["_source"] == ["title"]


def test_fields_without_text_are_reported(sidecar_url, library):
    answer = search(sidecar_url, f"/{library}/_search", with_topics(title="titel", highlight=[]))
    assert labels(answer) == ["Other topics"]
    assert "No text" in report_of(answer)["warnings"][-1]


def test_language_and_vector_fields_are_fetched(sidecar_url, backend_url, index_name):
    titles = ["Elstar Jonagold", "Volvo Amazon"]
    sources = [
        {"title": f"{titles[n % 2]} {n}", "about": {"language": "nl", "vector": [n % 2 + 0.1, 1.1 - n % 2]}}
        for n in range(20)
    ]
    load(backend_url, index_name, sources, mappings={})
    body = with_topics({}, language_field="about.language", vector_field="about.vector")
    answer = search(sidecar_url, f"/{index_name}/_search", body)
    assert report_of(answer)["language"] == "nl"
    assert [bucket["doc_count"] for bucket in topics_of(answer)] == [10, 10]
    missing = search(sidecar_url, f"/{index_name}/_search", with_topics({}, vector_field="nope"))
    assert "[vector_field]" in report_of(missing)["error"]


@pytest.mark.parametrize("has_source", [True, False])
def test_highlights_alone_give_topics(sidecar_url, backend_url, index_name, has_source):
    mappings = {"_source": {"enabled": has_source}, "properties": {"body": {"type": "text", "store": True}}}
    load(backend_url, index_name, documents(60), mappings=mappings)
    answer = search(sidecar_url, f"/{index_name}/_search", with_topics(title=[], highlight="body"))
    assert len(labels(answer)) >= len(SUBJECTS)
    assert "warnings" not in report_of(answer)


def test_a_list_too_large_to_fetch_is_read_by_its_first_value(sidecar_url, backend_url, index_name):
    pages = ["word " * 200] * 1_200
    load(
        backend_url,
        index_name,
        [{"pages": [d["body"], *pages[: 1 if n < 10 else None]]} for n, d in enumerate(documents(40))],
        mappings={"properties": {"pages": {"type": "text", "index": False}}},
    )
    answer = search(sidecar_url, f"/{index_name}/_search", with_topics({"size": 0}, scope="top"))
    assert report_of(answer)["warnings"] == ["Only the first value of [pages] was read, for its size."]
    assert len(labels(answer)) > 2
