"""Which fields are read, for any caller and however the indices are mapped."""

import json

import pytest

from tests.search.asking import JAGUAR, labels, members, report_of, search, topics_of, with_topics
from tests.search.corpus import MAPPINGS, SUBJECTS, documents, load
from tests.web.security_plugin import SecurityPlugin, basic
from tests.web.wire import call

HIGHLIGHTING = {"highlight": {"fields": {"title": {}, "summary": {}, "summary.keyword": {}, "*": {}}}}
TEXT = {"type": "text"}


def discovered(url, target, body=None, headers=None, **options):
    report = report_of(search(url, target, with_topics(body or {}, **options), headers))
    assert "warnings" not in report
    return report["title"], report["highlight"]


def described(count=20):
    return [
        document | {"summary": document["body"], "author": "Ann Lee Smith"} for document in documents(count)
    ]


def declaring(**declared):
    return MAPPINGS | {"_meta": {"shoc": declared}}


def marking(**roles):
    return {"properties": {name: TEXT | {"meta": {"shoc": role}} for name, role in roles.items()}}


def unplaced(answer):
    return sum(bucket["doc_count"] for bucket in topics_of(answer) if bucket["shoc"]["value"].get("other"))


def as_reader(front):
    """The stock `read` role allows `indices:data/read*`, of which these are the endpoints."""

    def permits(user, exchange):
        return user == "admin" or exchange.target.split("?")[0].endswith(("/_search", "/_field_caps"))

    plugin = SecurityPlugin(front.backend_url, {"admin": "a", "reader": "r"}, permits)
    front.node.behave(plugin)
    return plugin


def test_the_mapping_comes_first_then_the_highlight_then_the_documents(sidecar_url, backend_url, index_name):
    named = declaring(title="author", highlight=["body"], url="x")
    load(backend_url, f"{index_name}-a", described(), mappings=named)
    load(backend_url, f"{index_name}-b", described())
    assert discovered(sidecar_url, f"/{index_name}-a/_search", HIGHLIGHTING) == (["author"], ["body"])
    assert discovered(sidecar_url, f"/{index_name}-a/_search", title="title") == (["title"], ["body"])
    assert discovered(sidecar_url, f"/{index_name}-b/_search", HIGHLIGHTING) == (["title"], ["summary"])
    assert discovered(sidecar_url, f"/{index_name}-b/_search") == (["title"], ["body", "summary"])
    assert discovered(sidecar_url, f"/{index_name}-b/_search", highlight="sum*") == (["title"], ["summary"])
    everywhere = {"query": {"term": {"_index": f"{index_name}-a"}}}
    assert discovered(sidecar_url, "/_search", everywhere) == (["author"], ["body"])


@pytest.mark.parametrize("body", [{}, HIGHLIGHTING])
def test_an_index_with_other_field_names_is_read_though_it_ranks_last(
    sidecar_url, backend_url, index_name, body
):
    load(
        backend_url, f"{index_name}-wiki", described(40), mappings=declaring(title="title", highlight="body")
    )
    mails = [{"Subject": d["title"], "message": {"text": d["body"]}} for d in documents(40)]
    load(backend_url, f"{index_name}-mail", mails, mappings={})
    ranked = body | {"indices_boost": [{f"{index_name}-wiki": 9}]}
    answer = search(sidecar_url, f"/{index_name}-*/_search", with_topics(ranked))
    assert (report_of(answer)["title"], report_of(answer)["highlight"]) == (
        ["title", "Subject"],
        ["body", "message.text"],
    )
    assert unplaced(answer) < 15


def test_one_index_may_hold_several_kinds_of_document(sidecar_url, backend_url, index_name):
    load(backend_url, index_name, [*documents(30), *({"memo": d["body"]} for d in documents(20))])
    for query in (JAGUAR, {"match": {"memo": "jaguar"}}):
        assert discovered(sidecar_url, f"/{index_name}/_search", {"query": query}) == (
            ["title"],
            ["body", "memo"],
        )


def test_a_plain_reader_gets_the_marked_fields_and_is_denied_nothing(front, backend_url, index_name):
    load(backend_url, index_name, described(), mappings=marking(author="title", summary="highlight"))
    plugin = as_reader(front)
    for caller in (basic("reader", "r"), basic("admin", "a")):
        assert discovered(front.url, f"/{index_name}/_search", headers=caller) == (["author"], ["summary"])
    assert plugin.denied == []


def test_a_field_can_be_kept_out(sidecar_url, backend_url, index_name):
    load(backend_url, index_name, described(), mappings=marking(summary="ignore"))
    assert discovered(sidecar_url, f"/{index_name}/_search") == (["title"], ["body"])


def test_without_marks_a_reader_is_denied_the_mapping_once(front, backend_url, index_name):
    load(backend_url, index_name, described(), mappings=declaring(title="author", highlight="summary"))
    plugin, target = as_reader(front), f"/{index_name}/_search"
    for _ in range(2):  # the second round is served from what each caller's first one left in the cache
        assert discovered(front.url, target, headers=basic("admin", "a")) == (["author"], ["summary"])
        assert discovered(front.url, target, headers=basic("reader", "r")) == (["title"], ["body", "summary"])
    assert len(plugin.denied) == 1


def test_a_caller_who_may_only_search_gets_fields_from_the_hits(front, backend_url, index_name):
    load(backend_url, index_name, described())
    front.interfere(lambda exchange: "/_search" not in exchange.target, lambda exchange: exchange.reply(403))
    assert discovered(front.url, f"/{index_name}/_search") == (["title"], ["body", "summary"])


def test_a_known_index_costs_only_the_page_and_the_window(front, backend_url, index_name):
    load(backend_url, index_name, described())
    discovered(front.url, f"/{index_name}/_search", {"query": JAGUAR}, {"X-Opaque-Id": "first"})
    front.node.seen.clear()
    other = {"query": {"match": {"body": "Fender"}}}
    discovered(front.url, f"/{index_name}/_search", other, {"X-Opaque-Id": "second"})
    assert sum("/_search" in target for _, target, _, _ in front.node.seen) == 2


def test_a_wrong_declaration_is_named_and_spares_the_hits(sidecar_url, backend_url, index_name):
    load(backend_url, index_name, described(), mappings=declaring(title=7))
    answer = call(sidecar_url, "POST", f"/{index_name}/_search", with_topics()).json()
    assert len(answer["hits"]["hits"]) == 10
    assert f"[_meta.shoc] in the mapping of [{index_name}]: Option [title]" in report_of(answer)["error"]


@pytest.mark.parametrize(
    "mappings",
    [
        {"properties": {"note": {"type": "flat_object"}}},
        {"dynamic": False, "properties": {"n": {"type": "integer"}}},
        {"properties": {"note": {"type": "object", "enabled": False}}},
        {"properties": {"note": {"type": "nested"}}},
        {"properties": {"note": {"properties": {"text": {"type": "keyword", "ignore_above": 10}}}}},
    ],
    ids=["flat_object", "unmapped", "disabled", "nested", "keyword"],
)
def test_prose_is_read_however_it_is_mapped(sidecar_url, backend_url, index_name, mappings):
    load(backend_url, index_name, [{"note": {"text": d["body"]}} for d in documents(60)], mappings=mappings)
    assert discovered(sidecar_url, f"/{index_name}/_search") == ([], ["note.text"])
    assert unplaced(search(sidecar_url, f"/{index_name}/_search", with_topics({}))) < 15


def test_every_value_of_a_list_is_read(sidecar_url, backend_url, index_name):
    load(backend_url, index_name, [{"lines": ["Good morning all", d["body"]]} for d in documents(60)])
    answer = search(sidecar_url, f"/{index_name}/_search", with_topics({}, title=[], highlight="lines"))
    assert len(labels(answer)) >= len(SUBJECTS)


def test_documents_of_megabytes_are_read_around_their_match(front, backend_url, index_name):
    filler = "Minutes of the committee were approved without change. "
    subjects = ["The jaguar hunts caimans in the river. ", "The jaguar has a supercharged engine. "]
    sources = [{"body": filler * 800 + subjects[n % 2] * 9 + filler * 20_000} for n in range(10)]
    load(backend_url, index_name, sources)
    answer = search(front.url, f"/{index_name}/_search", with_topics({"query": JAGUAR, "size": 0}))
    assert "warnings" not in report_of(answer)
    found = [
        sorted(int(hit["_id"]) for hit in members(backend_url, index_name, bucket, _source=False))
        for bucket in topics_of(answer)
    ]
    assert [0, 2, 4, 6, 8] in found
    assert [1, 3, 5, 7, 9] in found
    asked = [json.loads(body) for *_, body in front.node.seen if b"_source" in body]
    assert all(body["_source"] in (["_id"], {"excludes": ["body"]}) for body in asked)


@pytest.mark.parametrize(
    ("option", "misspelt", "meant"),
    [("title", "titel", "title"), ("highlight", "bdoy", "body"), ("language_field", "shelv", "shelf")],
)
def test_a_misspelt_field_is_named(sidecar_url, library, option, misspelt, meant):
    report = report_of(search(sidecar_url, f"/{library}/_search", with_topics(**{option: misspelt})))
    [warning] = report["warnings"]
    assert warning.startswith(f"[{option}] names the field [{misspelt}]")
    assert warning.endswith(f"Did you mean [{meant}]?")


def test_a_multi_field_is_read_from_its_parent(sidecar_url, backend_url, index_name):
    load(backend_url, index_name, described(), mappings={})
    named = {"title": "title.keyword", "highlight": "body.keyword"}
    assert discovered(sidecar_url, f"/{index_name}/_search", **named) == (["title"], ["body"])


def test_a_derived_field_can_be_read(sidecar_url, library):
    derived = {"copy": {"type": "text", "script": "emit(params._source.body)"}}
    body = with_topics({"query": JAGUAR, "derived": derived}, title=[], highlight="copy")
    answer = search(sidecar_url, f"/{library}/_search", body)
    assert len(labels(answer)) >= len(SUBJECTS)
    assert "warnings" not in report_of(answer)
