import sys

import pytest
from docx.oxml.parser import parse_xml

from sidecar.ingest.readers import office
from sidecar.ingest.readers.formats import read_bytes
from sidecar.ingest.records import Layout, Unreadable
from tests.ingest.writing import encrypted_pdf, pdf, saved, slides, word

ABOUT = {"date": "2026-01-31T09:30:00+00:00", "author": "Ann Lee"}


def read(raw, name=""):
    [record] = read_bytes(raw, Layout(), name).records
    return record.fields


def test_a_pdf_gives_every_page_and_its_properties():
    info = "/Title (Otters) /Author (Ann Lee) /Keywords (river; fur) /CreationDate (D:20260131093000Z)"
    assert read(pdf(["They swim in ri-", "vers", "and lakes."], ["The café."], info=info)) == ABOUT | {
        "title": "Otters",
        "body": "They swim in rivers\nand lakes.\n\nThe café.",
        "tags": ["river", "fur"],
        "type": "PDF",
    }


def test_a_title_that_a_program_made_up_yields_to_the_file_s_name():
    raw = pdf(["They swim."], info="/Title (Microsoft Word - draft3.doc)")
    assert read(raw, "otter_survey.pdf")["title"] == "otter survey"


def test_a_pdf_without_a_title_takes_its_largest_text():
    raw = pdf(["Sea otters", "They float on kelp."], heading_size=20)
    assert read(raw, "2301.04567.pdf")["title"] == "Sea otters"


def test_pages_that_are_only_pictures_are_pointed_out():
    assert "only pictures" in read_bytes(pdf(["Cover"], None), Layout()).notes[0]
    assert read_bytes(pdf(["Cover"], []), Layout()).notes == []


def test_word_gives_its_tables_and_tracked_insertions_in_order():
    document = word("Otters", "They swim.")
    document.add_table(1, 2).rows[0].cells[1].text = "In a cell"
    changes = "<ins><r><t> new</t></r></ins><del><r><delText> old</delText></r></del>"
    paragraph = document.add_paragraph("Last")._p
    paragraph.extend(list(parse_xml(f'<p xmlns="{paragraph.nsmap["w"]}">{changes}</p>')))
    body = "Otters\nThey swim.\n\nIn a cell\nLast new"
    assert read(saved(document)) == ABOUT | {"title": "Otters", "body": body, "type": "Word"}


def test_powerpoint_gives_its_groups_tables_and_notes():
    deck = slides(("Otters", "They swim."), ("Food", "Fish"))
    last = deck.slides[1]
    last.shapes.add_group_shape().shapes.add_textbox(0, 0, 9, 9).text_frame.text = "Grouped"
    last.shapes.add_table(1, 1, 0, 0, 9, 9).table.cell(0, 0).text = "In a cell"
    last.notes_slide.notes_text_frame.text = "Spoken"
    fields = read(saved(deck))
    assert fields["body"] == "Otters\nThey swim.\n\nFood\nFish\nGrouped\nIn a cell\nSpoken"
    assert (fields["title"], fields["author"], fields["date"][:16]) == (
        "Otters",
        "Ann Lee",
        "2026-01-31T09:30",
    )


@pytest.mark.parametrize(
    ("make", "fault"),
    [
        (encrypted_pdf, "encrypted"),
        (lambda: office.COMPOUND_FILE + "EncryptedPackage".encode("utf-16-le"), "encrypted"),
        (lambda: office.COMPOUND_FILE + "WordDocument".encode("utf-16-le"), "unsupported"),
        (lambda: pdf(None, None), "scanned"),
        (lambda: pdf(["Otters"])[:60], "broken"),
        (lambda: saved(word("Otters"))[:-200], "broken"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(make, fault):
    with pytest.raises(Unreadable) as raised:
        read(make())
    assert raised.value.fault == fault


def test_a_file_that_unpacks_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(office, "MAX_UNPACKED_XML", 1_000_000)
    with pytest.raises(Unreadable, match="unpacks"):
        read(saved(word("Otters", "a" * 1_000_000)))


def test_without_the_extra_the_message_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "pypdfium2", None)
    with pytest.raises(Unreadable, match=r"pip install .*\[files\]"):
        read(pdf(["Otters"]))
