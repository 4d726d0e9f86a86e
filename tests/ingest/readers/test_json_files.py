import json
from decimal import Decimal

import pytest

from sidecar.errors import InvalidInput
from sidecar.ingest.readers.formats import read_bytes
from sidecar.ingest.records import Layout

DOCUMENTS = [{"title": "Otters", "tags": ["river"]}, {"title": "Line\u2028separator", "tags": []}]
HITS = [{"_index": "zoo", "_id": str(n), "_score": 1, "_source": each} for n, each in enumerate(DOCUMENTS)]


def read(text, ending=""):
    return read_bytes(text.encode() if isinstance(text, str) else text, Layout(), f"a{ending}")


def fields(text, ending=""):
    return [record.fields for record in read(text, ending).records]


def lines(values):
    return "".join(json.dumps(value, ensure_ascii=False) + "\r\n" for value in values)


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(DOCUMENTS),
        json.dumps(DOCUMENTS, indent=2).encode("utf-16"),  # as PowerShell's > saves it
        json.dumps({"total": 2, "items": DOCUMENTS}, indent=2),
        json.dumps({"query": "zoo", "documents": DOCUMENTS}),
        lines(DOCUMENTS) + "\n",
        "\n".join(json.dumps(each, indent=2) for each in DOCUMENTS),
    ],
)
@pytest.mark.parametrize("ending", [".json", ""])
def test_every_usual_shape_gives_the_same_records(text, ending):
    assert fields(text, ending) == DOCUMENTS


def test_a_saved_search_keeps_its_ids_and_its_ranking():
    response = {"took": 1, "hits": {"hits": HITS}}
    for text in json.dumps(response), json.dumps({"responses": [response]}):
        assert fields(text)[1] == {"_id": "1", **DOCUMENTS[1]}
        assert read(text).ranked
    assert not read(lines(DOCUMENTS)).ranked


def test_a_hit_without_its_source_is_read_from_its_highlights():
    hit = {
        "_index": "zoo",
        "_id": "1",
        "fields": {"title": ["Otters"]},
        "highlight": {"body": ["<em>a</em>"]},
    }
    [record] = fields(json.dumps({"hits": {"hits": [hit]}}))
    assert (record["title"], record["body"]) == (["Otters"], ["<em>a</em>"])


def test_a_bulk_file_gives_its_documents_not_its_actions():
    text = lines([{"index": {"_id": "a"}}, DOCUMENTS[0], {"create": {}}, DOCUMENTS[1]])
    assert fields(text) == [{"_id": "a", **DOCUMENTS[0]}, DOCUMENTS[1]]


def test_bulk_updates_and_deletions_are_rejected_by_line():
    contents = read(
        lines(
            [
                *({"index": {"_id": "a", "pipeline": "p", "version": 3}}, DOCUMENTS[0]),
                *({"update": {"_id": "a", "retry_on_conflict": 2}}, {"doc": {"title": "Beavers"}}),
                {"delete": {"_index": "zoo", "_id": "b"}},
                *({"create": {"_id": "c"}}, {"update": {"title": "A field may have this name"}}),
                {"index": {"_id": "cut short"}},
            ]
        )
    )
    assert [record.fields["_id"] for record in contents.records] == ["a", "c"]
    assert [each.place for each in contents.rejections] == ["line 3", "line 5", "line 8"]


def test_bad_lines_are_reported_and_the_others_kept():
    contents = read('{"title": "a"\n{"title": "b"}\n7\n' + "[" * 100_000 + '\n{"title": "c"}\n', ".jsonl")
    assert [record.place for record in contents.records] == ["line 2", "line 5"]
    reasons = {each.place: each.reason for each in contents.rejections}
    assert "Not valid JSON" in reasons["line 1"]
    assert "not an object" in reasons["line 3"]
    assert "too deeply" in reasons["line 4"]


def test_broken_json_names_the_place():
    with pytest.raises(InvalidInput, match="line 2, column 12"):
        read('[{"title": "a"},\n {"title": }]')


def test_numbers_keep_their_digits_and_nan_is_missing():
    [record] = fields('[{"version": 1.10, "price": NaN}]')
    assert record == {"version": Decimal("1.10"), "price": None}
    assert str(record["version"]) == "1.10"


def test_a_saved_error_is_no_document():
    contents = read(json.dumps({"error": {"root_cause": [], "reason": "no such index"}, "status": 404}))
    assert not contents.records
    assert "no such index" in contents.rejections[0].reason
