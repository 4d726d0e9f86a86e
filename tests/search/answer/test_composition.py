"""With `shoc` in a search, all else is the backend's own answer, digit for digit."""

import gzip
import json
import uuid

import pytest

from tests.search.asking import (
    JAGUAR,
    as_written,
    labels,
    members,
    report_of,
    search,
    topics_of,
    with_topics,
    without_topics,
)
from tests.search.corpus import EXACT, documents, load
from tests.web.wire import call

SIBLINGS = {"shelves": {"terms": {"field": "shelf"}}, "cost": {"stats": {"field": "price"}}}
DEMOTING = {
    "window_size": 20,
    "query": {"rescore_query": {"match_all": {}}, "query_weight": 0, "rescore_query_weight": 0},
}
# These change the page, but not which hits rank first.
PAGES = {
    "plain": ("", {}),
    "from and size": ("", {"from": 20, "size": 7}),
    "from and size in the url": ("from=20&size=7", {"from": 1, "size": 2}),
    "size as text": ("", {"size": "2"}),
    "last duplicate wins": ("size=1;size=3", {}),
    "sort": ("", {"sort": [{"price": "desc"}, "rank"]}),
    "sort in both places": ("sort=rank:desc", {"sort": ["shelf"]}),
    "search after": ("", {"sort": ["rank"], "search_after": [350]}),
    "size 0": ("", {"size": 0}),
    "beyond the window": ("", {"from": 380}),
    "q": ("q=body:jaguar", {"query": {"match": {"body": "guitar"}}}),
    "no source": ("", {"_source": False, "fields": ["price", "unknown"], "docvalue_fields": ["shelf"]}),
    "source filter": ("", {"_source": {"includes": ["exact", "price"]}}),
    "source filter in the url": ("_source=price&_source_excludes=title", {}),
    "stored fields": ("", {"stored_fields": []}),
    "no stored fields": ("", {"stored_fields": "_none_"}),
    "no stored fields in the url": ("stored_fields=_none_", {}),
    "highlight": (
        "",
        {
            "highlight": {
                "encoder": "html",
                "pre_tags": ["<b>"],
                "post_tags": ["</b>"],
                "fields": {"body": {}},
            }
        },
    ),
    "script fields": ("", {"script_fields": {"twice": {"script": "doc['price'].value * 2"}}}),
    "explain and version": ("version=true", {"explain": True, "seq_no_primary_term": True}),
    "suggest": ("", {"suggest": {"spelling": {"text": "jagar", "term": {"field": "body"}}}}),
    "typed keys": ("typed_keys", {}),
    "total as a number": ("rest_total_hits_as_int=true", {}),
    "total untracked": ("track_total_hits=false", {}),
    "total untracked as a number": ("rest_total_hits_as_int=true", {"track_total_hits": False}),
    "total bounded": ("", {"track_total_hits": 5}),
    "pretty": ("pretty", {}),
    "dashboards": (
        "preference=17&ignore_unavailable=true&track_total_hits=true&timeout=30000ms",
        {"size": 0},
    ),
}
RANKINGS = {
    "match all": ("", {"query": {"match_all": {}}}),
    "collapse": ("", {"collapse": {"field": "shelf", "inner_hits": {"name": "more", "size": 1}}}),
    "rescore": ("", {"rescore": DEMOTING}),
    "post filter": ("", {"post_filter": {"terms": {"subject": ["cats", "cars"]}}}),
    "min score": ("", {"query": {"match": {"body": "jaguar Fender Atari"}}, "min_score": 0.5}),
    "routing": ("routing=a", {}),
    "search type": ("search_type=dfs_query_then_fetch", {}),
}


def compare(sidecar_url, backend_url, target, body, **options):
    """The sidecar's answer, once all but its topics is known to equal the backend's."""
    body = {"query": JAGUAR, "aggs": SIBLINGS} | body
    direct = call(backend_url, "POST", target, body)
    through = call(sidecar_url, "POST", target, with_topics(body, **options))
    assert (direct.status, through.status) == (200, 200), through.body
    assert without_topics(as_written(through)) == as_written(direct)
    assert through.header("warning") == []
    return through.json()


@pytest.fixture(scope="module")
def first_page(sidecar_url, library):
    return search(sidecar_url, f"/{library}/_search", with_topics())


@pytest.mark.parametrize(("parameters", "body"), PAGES.values(), ids=PAGES)
def test_every_page_is_the_backends_and_has_the_same_topics(
    sidecar_url, backend_url, library, first_page, parameters, body
):
    answer = compare(sidecar_url, backend_url, f"/{library}/_search?{parameters}", body)
    name = "sterms#topics" if parameters == "typed_keys" else "topics"
    assert [(b["key"], b["doc_count"]) for b in topics_of(answer, name)] == [
        (b["key"], b["doc_count"]) for b in topics_of(first_page)
    ]
    assert all(("_shoc" in hit) == ("_id" in hit) for hit in answer["hits"]["hits"])
    assert "partial" not in report_of(answer, name)


@pytest.mark.parametrize(("parameters", "body"), RANKINGS.values(), ids=RANKINGS)
def test_topics_describe_the_hits_as_the_search_ranks_them(
    sidecar_url, backend_url, library, parameters, body
):
    target = f"/{library}/_search?{parameters}"
    answer = compare(sidecar_url, backend_url, target, body, window_size=120, scope="top")
    top = {"query": JAGUAR, "size": 120} | body
    clustered = {hit["_id"] for bucket in topics_of(answer) for hit in members(backend_url, library, bucket)}
    assert clustered == {hit["_id"] for hit in search(backend_url, target, top)["hits"]["hits"]}
    assert len(labels(answer)) > 1
    assert "partial" not in report_of(answer)


@pytest.mark.parametrize("paging", [{"from": 380}, {"search_after": [380]}, {"from": 295, "_source": False}])
def test_hits_beyond_the_window_are_folded_in(sidecar_url, library, paging):
    body = {"query": JAGUAR, "sort": ["rank"], "docvalue_fields": ["subject"]}
    inside = search(sidecar_url, f"/{library}/_search", with_topics(body | {"size": 300}))
    topics = {}
    for hit in inside["hits"]["hits"]:
        topics.setdefault(hit["fields"]["subject"][0], set()).update(t["key"] for t in hit["_shoc"]["topics"])
    deep = search(sidecar_url, f"/{library}/_search", with_topics(body | paging))
    assert topics_of(deep) == topics_of(inside)
    assert len(deep["hits"]["hits"]) == 10
    for hit in deep["hits"]["hits"]:
        assert (
            set() < {topic["key"] for topic in hit["_shoc"]["topics"]} <= topics[hit["fields"]["subject"][0]]
        )


def test_source_comes_back_byte_for_byte(sidecar_url, library):
    assert call(sidecar_url, "POST", f"/{library}/_search", with_topics()).body.count(EXACT.encode()) == 10


def test_numbers_in_the_request_reach_the_backend_as_written(front, library):
    numbers = b"[1.10,1e999,18446744073709551615,0.12345678901234567890123]"
    body = (
        b'{"query":{"terms":{"shelf":%b}},"aggs":{"t":{"shoc":{"title":"title","highlight":[],"scope":"top"}}}}'
        % numbers
    )
    assert call(front.url, "POST", f"/{library}/_search", body).status == 200
    searches = [seen for _, target, _, seen in front.node.seen if b"shelf" in seen]
    assert len(searches) == 2
    assert all(numbers in seen for seen in searches)


def test_extreme_numbers_and_lone_surrogates_survive(sidecar_url, backend_url, index_name):
    sources = [
        json.dumps(document | {"title": document["title"] + " \ud83d", "order": 2**64 - 1 - number})[:-1]
        + ', "exact": {"huge": 1e999, "\\udc00": 1}}'
        for number, document in enumerate(documents(40))
    ]
    mappings = {
        "properties": {"order": {"type": "unsigned_long"}, "exact": {"type": "object", "enabled": False}}
    }
    load(backend_url, index_name, sources, mappings=mappings)
    query = {"bool": {"must": JAGUAR, "should": {"match": {"title": "\ud83d"}}}}
    body = {"query": query, "sort": [{"order": "desc"}], "aggs": {"top": {"top_hits": {"size": 1}}}}
    answer = compare(sidecar_url, backend_url, f"/{index_name}/_search", body, children=body["aggs"])
    assert answer["hits"]["hits"][0]["sort"] == [2**64 - 1]
    assert len(labels(answer)) > 1


def test_a_page_with_comments_in_its_sources_goes_back_as_it_came(sidecar_url, backend_url, index_name):
    load(backend_url, index_name, [json.dumps(d)[:-1] + " /* note */}" for d in documents(20)])
    direct = call(backend_url, "POST", f"/{index_name}/_search", {"query": JAGUAR})
    through = call(sidecar_url, "POST", f"/{index_name}/_search", with_topics())
    assert b"/* note */" in direct.body
    assert through.body.partition(b",")[2] == direct.body.partition(b",")[2]  # all but `took`
    assert "comment" in through.header("warning")[0]
    # A page without them gets its topics, although the window has them.
    assert len(labels(search(sidecar_url, f"/{index_name}/_search?size=0", with_topics()))) > 1


@pytest.mark.parametrize(
    "filter_path",
    [
        "hits.hits._source",
        "hits.total,aggregations.cost",
        "hits.hits._source.exact.*,-**.big",
        "**.price,%20_shards.tot*",
        "-hits.hits,-aggregations.topics,-_shards",
        "hits.*.value,nothing",
        "aggregations.shelves.**",
        "nothing",
    ],
)
def test_filter_path_filters_as_the_backend_does(sidecar_url, backend_url, library, filter_path):
    compare(sidecar_url, backend_url, f"/{library}/_search?filter_path={filter_path}", {})


def test_filter_path_reaches_into_topics_and_needs_no_ids(sidecar_url, library, first_page):
    paths = "aggregations.topics.buckets.key,hits.hits._shoc.topics.key"
    answer = search(
        sidecar_url, f"/{library}/_search?filter_path={paths}", with_topics({"query": JAGUAR, "from": 10})
    )
    assert answer["aggregations"] == {"topics": {"buckets": [{"key": label} for label in labels(first_page)]}}
    assert [list(hit) for hit in answer["hits"]["hits"]] == [["_shoc"]] * 10


def test_pretty_indents(sidecar_url, library):
    assert call(sidecar_url, "POST", f"/{library}/_search?pretty", with_topics()).body.startswith(
        b'{\n  "took"'
    )
    assert b"\n" not in call(sidecar_url, "POST", f"/{library}/_search?pretty=false", with_topics()).body


def test_gzip_works_both_ways(sidecar_url, library, first_page):
    packed = gzip.compress(json.dumps(with_topics()).encode())
    headers = {"Content-Encoding": "gzip", "Accept-Encoding": "gzip, deflate"}
    answer = call(sidecar_url, "POST", f"/{library}/_search", iter([packed[:9], packed[9:]]), headers)
    assert answer.header("content-encoding") == ["gzip"]
    assert topics_of(json.loads(gzip.decompress(answer.body))) == topics_of(first_page)
    refusing = {"Accept-Encoding": "gzip;q=0"}
    assert topics_of(search(sidecar_url, f"/{library}/_search", with_topics(), refusing)) == topics_of(
        first_page
    )


@pytest.mark.parametrize(
    ("target", "body"),
    [
        ("/missing-index/_search", {}),
        ("/INDEX/_search?filter_path=hits", {"query": {"nonsense": {}}}),
        ("/INDEX/_search?rest_total_hits_as_int=true", {"track_total_hits": 5}),
        ("/INDEX/_search?unknown=1", {}),
        ("/INDEX/_search", {"from": 10000}),
    ],
)
def test_the_backends_errors_come_back_as_they_were(sidecar_url, backend_url, library, target, body):
    target = target.replace("INDEX", library)
    direct = call(backend_url, "POST", target, json.dumps(body, separators=(",", ":")).encode())
    through = call(sidecar_url, "POST", target, with_topics(body))
    assert through.status == direct.status >= 400
    assert through.json()["error"]["root_cause"] == direct.json()["error"]["root_cause"]


def test_a_deprecation_warning_comes_once(sidecar_url, backend_url, library):
    body = {"query": {"common": {"body": {"query": "jaguar"}}}}
    direct = call(backend_url, "POST", f"/{library}/_search", body, {"X-Opaque-Id": uuid.uuid4().hex})
    assert direct.header("warning")
    for _ in range(5):
        opaque_id = uuid.uuid4().hex
        through = call(
            sidecar_url, "POST", f"/{library}/_search", with_topics(body), {"X-Opaque-Id": opaque_id}
        )
        assert through.header("warning") == direct.header("warning")
        assert through.header("x-opaque-id") == [opaque_id]


def test_a_point_in_time_holds_for_the_topics_too(sidecar_url, backend_url, index_name):
    load(backend_url, index_name, documents(60))
    pit = {"pit": {"id": search(backend_url, f"/{index_name}/_search/point_in_time?keep_alive=1m")["pit_id"]}}
    search(backend_url, f"/{index_name}/_delete_by_query?refresh", {"query": {"match_all": {}}})
    children = {"cost": {"value_count": {"field": "price"}}}
    body = pit | {"sort": ["rank"], "search_after": [44]}
    answer = compare(sidecar_url, backend_url, "/_search", body, children=children, window_size=40)
    assert report_of(answer)["sampled"] == 40
    assert all(bucket["cost"]["value"] == bucket["doc_count"] for bucket in topics_of(answer))
    assert all(hit["_shoc"]["topics"] for hit in answer["hits"]["hits"])


def test_a_scroll_is_clustered_once_and_opens_one_context(sidecar_url, backend_url, index_name):
    load(backend_url, index_name, documents(60))
    body = with_topics({"query": JAGUAR, "size": 20, "slice": {"id": 0, "max": 2}})
    first = search(sidecar_url, f"/{index_name}/_search?scroll=1m", body)
    assert report_of(first)["sampled"] == 60
    statistics = call(backend_url, "GET", f"/{index_name}/_stats/search").json()
    assert statistics["_all"]["total"]["search"]["scroll_current"] == 1
    second = search(sidecar_url, "/_search/scroll", {"scroll_id": first["_scroll_id"]})
    assert second["hits"]["hits"]
    assert "aggregations" not in second


def test_a_filtered_alias_bounds_the_topics(sidecar_url, backend_url, index_name):
    load(backend_url, index_name, documents(80))
    alias = f"{index_name}-alias"
    call(
        backend_url,
        "PUT",
        f"/{index_name}/_alias/{alias}",
        {"filter": {"terms": {"subject": ["cats", "cars"]}}},
    )
    answer = compare(sidecar_url, backend_url, f"/{alias}/_search", {})
    found = {
        hit["_source"]["subject"]
        for bucket in topics_of(answer)
        for hit in members(backend_url, alias, bucket)
    }
    assert found == {"cats", "cars"}
    assert report_of(answer)["sampled"] == answer["hits"]["total"]["value"]
