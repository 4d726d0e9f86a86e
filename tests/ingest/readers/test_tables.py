import csv
import io
import zipfile
from datetime import date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sidecar.errors import InvalidInput
from sidecar.ingest.readers.formats import read_bytes
from sidecar.ingest.records import Layout
from tests.ingest.writing import as_xlsx

HEADER = ["id", "title", "text"]
ROWS = [
    ["1", "Café printer", "The printer jams, and it’s out of toner."],
    ["2", "VPN drops", 'It drops every hour; the "fix" did not help.'],
    ["3", "Résumé upload", "Uploading a résumé fails.\nThe error is naïve."],
]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def read(content, ending=".csv", **layout):
    return read_bytes(
        content.encode() if isinstance(content, str) else content, Layout(**layout), f"a{ending}"
    )


def fields(content, *arguments, **layout):
    contents = read(content, *arguments, **layout)
    assert contents.rejections == []
    return [record.fields for record in contents.records]


TABLE = [HEADER, *ROWS]
SAVED_AS = {
    "clean": as_csv(TABLE, lineterminator="\n"),
    "Excel's CSV UTF-8": as_csv(TABLE).encode("utf-8-sig"),
    "Excel's plain CSV": as_csv(TABLE).encode("cp1252"),
    "Excel in Europe": as_csv(TABLE, delimiter=";").encode("cp1252"),
    "Excel's Unicode Text": as_csv(TABLE, delimiter="\t").encode("utf-16"),
    "sep= line": "sep=|\r\n" + as_csv(TABLE, delimiter="|"),
    "old Mac line ends": as_csv(TABLE, lineterminator="\r", quoting=csv.QUOTE_ALL),
    "captions": as_csv([["Tickets 2026"], ["Exported", "3 May"], [], *TABLE]),
    "padded captions": as_csv([["Tickets 2026", "", ""], ["", "", ""], *TABLE]),
    "empty rows and columns": as_csv([["", *row, ""] for row in [HEADER, ROWS[0], [""] * 3, *ROWS[1:]]]),
    "spaces around cells": as_csv([[f" {cell} " for cell in row] for row in TABLE]),
    "joined exports": as_csv([HEADER, ROWS[0], HEADER, *ROWS[1:]]),
    "totals": as_csv([*TABLE, ["Total", "", "3"]]),
    "workbook": as_xlsx(Sheet=[HEADER, *([int(row[0]), *row[1:]] for row in ROWS)]),
    "workbook with a cover": as_xlsx(Cover=[["Tickets"], ["2026"]], Data=[["Tickets"], [], *TABLE]),
}


@pytest.mark.parametrize("form", SAVED_AS)
@pytest.mark.parametrize("ending", [".csv", ""])
def test_a_file_as_people_save_it_reads_like_a_clean_one(form, ending):
    assert fields(SAVED_AS[form], ending) == RECORDS


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1251", "Выдры живут в реках и едят рыбу"),
        ("cp932", "東京大学の研究と入試について"),
        ("gbk", "苹果手机发布会在北京举行"),
        ("cp1250", "Zażółć gęślą jaźń i pójdź do domu"),
        ("utf-8", "café 控番雇呆 ╔═╗"),
    ],
)
def test_code_pages(encoding, text):
    assert fields(f"id,text\n1,{text}\n".encode(encoding)) == [{"id": "1", "text": text}]


def test_a_guessed_code_page_is_announced_and_can_be_overruled():
    raw = "text\nIşık\n".encode("cp1254")
    assert "--encoding" in read(raw).notes[0]
    assert fields(raw, encoding="cp1254") == [{"text": "Işık"}]


CELLS = st.text(st.characters(exclude_categories=["Cs", "Cc"]) | st.sampled_from(',;"\t\n|'), max_size=12)


@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=8), st.sampled_from(",;\t"))
def test_any_cells_survive(pairs, delimiter):
    rows = [[f"r{number}", *pair] for number, pair in enumerate(pairs)]
    expected = [{k: v.strip() for k, v in zip(HEADER, row, strict=True) if v.strip()} for row in rows]
    assert fields(as_csv([HEADER, *rows], delimiter=delimiter)) == expected


@given(st.binary(max_size=60) | st.text('ab1,;"\t\r\n{}[]: ', max_size=60).map(str.encode))
def test_any_bytes_give_records_or_a_clear_error(raw):
    try:
        contents = read(raw, "")
    except InvalidInput as error:
        assert str(error).endswith(".")
    else:
        assert all(isinstance(record.fields, dict) for record in contents.records)


def test_bad_rows_are_reported_by_line_and_the_others_kept():
    contents = read('id,title,text\n1,a,"two\nlines"\n2,b,one,too many\n3,c,"said "no" twice"\n4,d,fine\n')
    assert [(record.place, record.fields["id"]) for record in contents.records] == [
        ("line 2", "1"),
        ("line 6", "4"),
    ]
    assert sorted(rejection.place for rejection in contents.rejections) == ["line 4", "line 5"]


def test_a_short_row_is_kept_and_pointed_out():
    contents = read("id,title,text\n1,a,b\n2,c\n3,d,e\n")
    assert contents.records[1].fields == {"id": "2", "title": "c"}
    assert "first at line 3" in contents.notes[0]


def test_an_open_quote_names_every_line_that_it_swallowed():
    [rejection] = read('id,text\n1,"fine, really"\n2,"open\n3,lost\n4,lost\n').rejections
    assert rejection.place == "lines 3 to 5"


def unquoted(delimiter, first, last, count=8_000):
    texts = [f"Plain words about the monitor with the number {number}" for number in range(count)]
    texts[first], texts[last] = '"Best in class', 'A screen of 27"'
    rows = [{"id": str(number), "text": text} for number, text in enumerate(texts)]
    return "".join(f"{delimiter.join(row)}\n" for row in [rows[0], *(row.values() for row in rows)]), rows


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize(("first", "last"), [(3, 4), (10, 510), (7_000, 7_500), (7_000, 10)])
def test_a_quote_in_an_unquoted_table_swallows_no_rows(delimiter, first, last):
    text, rows = unquoted(delimiter, first, last)
    assert fields(text) == rows


def test_swallowed_rows_are_rejected_if_other_cells_are_quoted_and_the_user_can_decide():
    text = unquoted(",", 1, 3, count=5)[0] + '5,"Small, and cheap"\n'
    [rejection] = read(text).rejections
    assert (rejection.place, "--no-quotes" in rejection.reason) == ("lines 3 to 5", True)
    assert [row["id"] for row in fields(text, quotes=True)] == ["0", "1", "4", "5"]
    assert [record.fields["id"] for record in read(text, quotes=False).records] == list("01234")


def test_a_quote_swallows_no_rows_of_a_single_column_in_silence():
    text = 'comment\n"Best in class\nToo loud\nA screen of 27"\nFine\n'
    assert [rejection.place for rejection in read(text).rejections] == ["lines 2 to 4"]


def test_a_letter_in_a_cell_is_not_taken_for_rows():
    letter = "Hello\nwell, it broke\nthanks, Ann\nsent today, by phone"
    assert fields(as_csv([["id", "text"], ["1", letter]])) == [{"id": "1", "text": letter}]


def test_one_column_of_prose_is_not_split_at_its_commas():
    lines = ["Slow, and loud", "Fine", "Red, green, blue", "Good; cheap", "Too hot"]
    assert fields("\n".join(["comment", *lines]), "") == [{"comment": line} for line in lines]


def test_quotes_in_a_database_export_are_only_quotes():
    text = 'id\ttext\n1\t"Best" in class\n2\t"Open ended\n3\tPlain\n'
    assert [row["text"] for row in fields(text, ".tsv")] == ['"Best" in class', '"Open ended', "Plain"]


def test_a_missing_header_is_not_guessed():
    text = as_csv(ROWS)
    with pytest.raises(InvalidInput, match=r"line 1 holds '1'.*--header-row 0"):
        read(text)
    assert fields(text, header_row=0)[0] == dict(
        zip(["column_1", "column_2", "column_3"], ROWS[0], strict=True)
    )


def test_blank_repeated_and_dotted_names_lose_no_column():
    assert fields(",text,text,No.,user.name\n0,a,b,7,c\n") == [
        {"column_1": "0", "text": "a", "text_3": "b", "No": "7", "user.name": "c"}
    ]
    assert fields(",text\n0,a\n1,b\n") == [{"column_1": "0", "text": "a"}, {"column_1": "1", "text": "b"}]


def test_a_cell_may_be_a_whole_article():
    assert len(fields("id,text\n1," + "word " * 100_000)[0]["text"]) == 499_999


def test_workbook_cells_are_spelled_as_in_csv():
    row = [7, 0.1 + 0.2, True, date(2026, 1, 31), datetime(2026, 1, 31, 9, 30), "007"]
    [record] = fields(as_xlsx(Sheet=[list("abcdef"), row]))
    assert list(record.values()) == ["7", "0.3", "true", "2026-01-31", "2026-01-31T09:30:00", "007"]


def test_a_cell_merged_downwards_fills_its_rows():
    raw = as_xlsx(merge="A2:A3", Sheet=[["team", "text"], ["Network", "a"], [None, "b"]])
    assert [row["team"] for row in fields(raw)] == ["Network", "Network"]


def test_a_libreoffice_workbook_is_read():
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = "".join(
        f"<table:table-row>{''.join(map(cell.format, row))}</table:table-row>" for row in TABLE[:3]
    )
    raw = io.BytesIO()
    with zipfile.ZipFile(raw, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="Tickets">{rows}</table:table>')
    assert fields(raw.getvalue()) == RECORDS[:2]


def test_like_sheets_need_a_choice():
    raw = as_xlsx(May=TABLE, June=[HEADER, ROWS[0]])
    with pytest.raises(InvalidInput, match=r"May, June.*--sheet"):
        read(raw)
    assert fields(raw, sheet="June") == RECORDS[:1]


@pytest.mark.parametrize(
    ("raw", "cause"),
    [
        (b" \n", "empty"),
        (b"PK\x03\x04 cut short", "damaged"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "binary"),
        (b"<html><table>", "HTML"),
        (b"<rss>\n<channel>", "XML"),
        (b"{\\rtf1\\ansi Otters}", "RTF"),
        (b"% Saved today\n@article{otters,\n title = {Otters},\n}", "BibTeX"),
        (b"Minutes\n\nThe otters were\nseen again\n\nNobody knew\nwhere from\n", "running"),
        (b"Name: Otter\nHome: River\nFood: Fish\n" * 3, "tagged"),
    ],
)
def test_what_is_no_table_says_so(raw, cause):
    with pytest.raises(InvalidInput, match=cause):
        read(raw, ".txt")


def test_a_code_fence_around_a_table_is_no_row():
    contents = read_bytes(f"```csv\n{as_csv([HEADER, *ROWS])}```\n".encode(), Layout())
    assert [record.fields for record in contents.records] == RECORDS
