import json

import pytest

from tests.ingest.writing import SAMPLES, as_xlsx, encrypted_pdf, message, pdf, write_folder


@pytest.fixture
def load(shoc, backend_url, index_name):
    def run(path, *flags, **keywords):
        return shoc("index", path, "--index", index_name, "--url", backend_url, *flags, **keywords)

    return run


@pytest.fixture
def stored(backend, index_name):
    def sources():
        return {
            hit["_id"]: hit["_source"] for hit in backend.search(index=index_name, size=100)["hits"]["hits"]
        }

    return sources


def test_a_second_run_changes_only_what_was_edited(load, stored, tickets, write_csv):
    assert "27 created, 0 updated, 0 unchanged, 0 rejected" in load(write_csv(tickets)).stdout
    tickets[0]["text"] = "Mended"
    assert "0 created, 1 updated, 26 unchanged, 0 rejected" in load(write_csv(tickets)).stdout
    assert len(stored()) == 27
    assert stored()["printer0"]["text"] == "Mended"


def test_the_name_of_the_file_is_not_taken_for_the_text_of_rows_that_have_only_titles(
    load, shoc, backend_url, index_name, tickets, write_csv
):
    load(write_csv([{"title": row["title"]} for row in tickets], "support tickets.csv"))
    found = json.loads(shoc("search", index_name, "--json", "--url", backend_url).stdout)
    read = found["aggregations"]["topics"]["meta"]["shoc"]
    assert (read["title"], read["highlight"]) == (["title"], [])


def test_rows_without_ids_are_neither_doubled_nor_merged(load, stored, write_csv):
    rows = [{"text": "Slow", "cost": "1.50"}, {"text": "Slow", "cost": "1.50"}, {"text": "Loud", "cost": "2"}]
    load(write_csv(rows))
    again = write_csv([*reversed(rows), {"text": "Hot", "cost": "3"}], "later.csv")
    assert "1 created, 0 updated, 3 unchanged" in load(again).stdout
    assert sorted(source["text"] for source in stored().values()) == ["Hot", "Loud", "Slow", "Slow"]


def test_a_row_that_changes_how_a_column_is_read_doubles_no_other(load, stored, write_csv):
    rows = [{"text": "Slow", "day": "01/02/2026"}]
    assert "[day] stays text" in load(write_csv(rows)).stderr
    assert "1 created, 1 updated" in load(write_csv([*rows, {"text": "Loud", "day": "13/02/2026"}])).stdout
    assert sorted(source["day"] for source in stored().values()) == ["2026-02-01", "2026-02-13"]


def test_odd_field_names_fail_their_row_and_not_the_index(load, stored):
    rows = [{"title": "Fine", "a": {"b": 1}}, {"title": "Blank", "": 1}, {"title": "Flat", "a": 1}]
    assert (
        "1 created, 0 updated, 0 unchanged, 2 rejected" in load("-", input=json.dumps(rows), status=1).stdout
    )


def test_another_file_with_the_same_ids_overwrites_only_when_told_to(load, stored, write_csv):
    load(write_csv([{"id": 1, "text": "From May"}], "may/export.csv"))
    june = write_csv([{"id": 1, "text": "From June"}], "june/export.csv")
    assert "Rejected line 2: A different document" in load(june, status=1).stderr
    assert stored()["1"]["text"] == "From May"
    load(june, "--replace")
    assert stored()["1"]["text"] == "From June"


def test_a_new_index_aggregates_its_columns_and_names_its_text(load, backend, index_name, write_csv):
    rows = [
        {"Subject": "Otters", "Notes": "Swimming", "price": "1", "day": "31/01/2026", "zip": "01067"},
        {"Subject": "Beavers", "Notes": "Building", "price": "2.50", "day": "01/02/2026", "zip": "10115"},
    ]
    load(write_csv(rows))
    aggregations = {
        "price": {"avg": {"field": "price"}},
        "day": {"max": {"field": "day", "format": "yyyy-MM-dd"}},
        "zip": {"terms": {"field": "zip.keyword"}},
    }
    found = backend.search(index=index_name, body={"aggs": aggregations})["aggregations"]
    assert (found["price"]["value"], found["day"]["value_as_string"]) == (1.75, "2026-02-01")
    assert [bucket["key"] for bucket in found["zip"]["buckets"]] == ["01067", "10115"]
    assert backend.count(index=index_name, q="Notes:swims")["count"] == 1
    mappings = backend.indices.get_mapping(index=index_name)[index_name]["mappings"]
    assert mappings["_meta"]["shoc"] == {"title": ["Subject"], "highlight": ["Notes"]}


def test_nested_json_is_typed_by_all_of_its_rows(load, backend, index_name):
    rows = [{"page": {"title": "Otters", "price": 1}}, {"page": {"title": "Beavers", "price": 2.5}}]
    rows[0]["seen"], rows[1]["built"] = "2026-01-31 09:30:00", "2026-01-31T09:30:00.000+0100"
    load("-", input=json.dumps(rows))
    body = {"aggs": {"price": {"avg": {"field": "page.price"}}}}
    assert backend.search(index=index_name, body=body)["aggregations"]["price"]["value"] == 1.75
    fields = backend.field_caps(index=index_name, fields="seen,built")["fields"]
    assert list(fields["seen"]) == list(fields["built"]) == ["date"]


def test_an_existing_index_keeps_its_mapping_and_documents(load, stored, backend, index_name):
    mappings = {"dynamic": "strict", "properties": {"text": {"type": "keyword"}, "age": {"type": "byte"}}}
    backend.indices.create(index=index_name, body={"mappings": mappings})
    backend.index(index=index_name, id="old", body={"text": "Kept"})
    rows = [
        '{"_id": "a", "text": "Fine", "age": 7}',
        '{"_id": "b", "text": "Bad", "age": "old"}',
        "{",
        '{"_id": "a"}',
    ]
    result = load("-", input="\n".join(rows), status=1)
    assert "1 created, 0 updated, 0 unchanged, 3 rejected" in result.stdout
    assert "Rejected line 2: failed to parse field [age]" in result.stderr
    assert "Rejected line 3: Not valid JSON" in result.stderr
    assert "Rejected line 4: Its id 'a' is that of line 1" in result.stderr
    assert stored() == {"old": {"text": "Kept"}, "a": {"text": "Fine", "age": 7}}
    assert backend.indices.get_mapping(index=index_name)[index_name]["mappings"] == mappings


def test_a_file_adds_nothing_of_its_own_to_a_foreign_index(load, stored, backend, index_name, write_csv):
    backend.index(index=index_name, id="old", body={"text": "Kept"})
    before = backend.indices.get_mapping(index=index_name)
    load(write_csv([{"_id": "a", "text": "New"}]))
    assert stored()["a"] == {"text": "New"}
    assert backend.indices.get_mapping(index=index_name) == before


def test_a_folder_is_indexed_by_path(load, stored, tmp_path):
    (tmp_path / "guides").mkdir()
    (tmp_path / "guides/vpn.md").write_text("# VPN\n\nConnect first.")
    (tmp_path / "leave.html").write_text("<title>Leave</title><p>Ask first.")
    load(tmp_path, "--template", "multilingual")
    assert "2 unchanged" in load(tmp_path).stdout
    assert {name: source["title"] for name, source in stored().items()} == {
        "guides/vpn.md": "VPN",
        "leave.html": "Leave",
    }


def test_a_file_that_cannot_be_read_creates_no_index(load, backend, index_name):
    load("-", input="[{", status=1)
    assert not backend.indices.exists(index=index_name)


def test_an_edit_of_a_number_s_digits_is_an_update(load, write_csv):
    load(write_csv([{"id": 1, "text": "Fixed", "version": "1.1"}]))
    assert "1 updated" in load(write_csv([{"id": 1, "text": "Fixed", "version": "1.10"}])).stdout


def test_no_value_changes_its_meaning_in_an_existing_field(load, stored, backend, index_name):
    properties = {"price": {"type": "double"}, "count": {"type": "integer"}}
    backend.indices.create(index=index_name, body={"mappings": {"properties": properties}})
    table = "id;text;price;count\n1;Desk;12.500;1\n2;Pen;7;2,5\n3;Cup;3;4\n"
    errors = load("-", input=table, status=1).stderr
    assert "line 2: [price] has the type double in the index, but 12.500 may be 12.500 or 12500" in errors
    assert "line 3: [count] holds whole numbers" in errors
    assert list(stored()) == ["3"]
    load("-", "--decimal-mark", ",", input=table, status=1)
    assert stored()["1"]["price"] == 12_500


def test_columns_with_reserved_names_and_mongodb_s_ids_are_kept(load, stored):
    row = {"_id": {"$oid": "65a1"}, "title": "Otters", "_type": "fact", "_version": 3, "loaded_from": "web"}
    assert "[_type] is stored as [original_type]" in load("-", input=json.dumps([row])).stderr
    renamed = {"original_type": "fact", "original_version": 3, "original_loaded_from": "web"}
    assert stored() == {"65a1": {"title": "Otters"} | renamed}


def test_removed_and_edited_rows_are_counted_and_pruned_only_when_asked(load, stored, write_csv):
    load(write_csv([{"text": "From another file"}], "other.csv"))
    load(write_csv([{"text": text} for text in ("Kept", "Edited", "Removed")]))
    file = write_csv([{"text": "Kept"}, {"text": "Edited again"}])
    assert "still holds 2 documents" in load(file).stderr
    assert len(stored()) == 5

    whole = file.read_text()
    file.write_text(whole + '"Removed\n')
    assert "0 deleted" in load(file, "--prune", status=1).stdout

    file.write_text(whole)
    assert "2 unchanged, 0 rejected, 2 deleted" in load(file, "--prune").stdout
    assert sorted(source["text"] for source in stored().values()) == [
        "Edited again",
        "From another file",
        "Kept",
    ]
    assert "still holds" not in load(file).stderr


def test_pruning_a_folder_spares_the_files_that_could_not_be_read(load, stored, tmp_path):
    load(write_folder(tmp_path, {"a.txt": "Kept", "b.txt": "Removed", "c.pdf": pdf(["Locked later"])}))
    (tmp_path / "b.txt").unlink()
    (tmp_path / "c.pdf").write_bytes(encrypted_pdf())
    assert "1 rejected, 1 deleted" in load(tmp_path, "--prune", status=1).stdout
    assert sorted(stored()) == ["a.txt", "c.pdf"]


def test_two_sheets_of_a_workbook_neither_overwrite_nor_prune_each_other(load, stored, tmp_path):
    header = ["id", "text"]
    sheets = {"May": [header, [1, "One"], [2, "Two"]], "June": [header, [1, "Other"], [3, "Three"]]}
    file = write_folder(tmp_path, {"a.xlsx": as_xlsx(**sheets)}) / "a.xlsx"
    load(file, "--sheet", "May")
    assert "1 rejected" in load(file, "--sheet", "June", status=1).stdout
    assert "0 deleted" in load(file, "--sheet", "May", "--prune").stdout
    assert sorted(source["text"] for source in stored().values()) == ["One", "Three", "Two"]


def test_an_issue_tracker_has_titles_and_dates_that_any_reader_can_see(load, backend, index_name):
    load(SAMPLES / "issues.csv")
    fields = backend.field_caps(index=index_name, fields="*")["fields"]
    assert (fields["Summary"]["text"]["meta"], list(fields["Created"])) == ({"shoc": ["title"]}, ["date"])


def test_mail_has_facets_even_in_an_index_that_a_table_began(load, backend, index_name, write_csv, tmp_path):
    load(write_csv([{"text": "Slow"}]))
    load(write_folder(tmp_path / "mail", {"Inbox/a.eml": message("Otters", "Swim", Keywords="river, fur")}))
    aggregations = {name: {"terms": {"field": name}} for name in ("author", "tags", "folder")}
    body = {"query": {"simple_query_string": {"query": "ann"}}, "aggs": aggregations}
    body["aggs"] |= {"date": {"max": {"field": "date"}}}
    found = backend.search(index=index_name, body=body)["aggregations"]
    assert found.pop("date")["value_as_string"] == "2026-01-31T08:30:00.000Z"
    keys = {name: [bucket["key"] for bucket in found[name]["buckets"]] for name in found}
    assert keys == {"author": ["Ann Lee"], "tags": ["fur", "river"], "folder": ["Inbox"]}
