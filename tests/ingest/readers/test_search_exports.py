"""Carrot2's XML, and the tagged text of literature databases."""

import pytest

from sidecar.ingest.readers.formats import read_bytes, read_file
from sidecar.ingest.records import Layout, Unreadable
from tests.ingest.writing import SAMPLES

XML = """<?xml version="1.0" encoding="{}"?>
<!-- saved -->
<searchresult>
  <query>otter</query>
  <document id="7" language="ENGLISH">
    <title>Sea <b>otter</b>s</title><url>https://a.example/</url><snippet><![CDATA[Café & kelp]]></snippet>
    <field key="year"><value type="java.lang.Integer" value="2026"/></field>
  </document>
  <document id="8"><title>River otters</title><snippet/></document>
  <group><title><phrase>Otters</phrase></title><document refid="7"/></group>
</searchresult>"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "iso-8859-1"])
def test_carrot2_gives_its_query_and_documents_but_not_its_groups(encoding):
    contents = read_bytes(XML.format(encoding).encode(encoding), Layout())
    assert (contents.query, contents.ranked, len(contents.records)) == ("otter", True, 2)
    assert contents.records[0].fields == {
        "_id": "7",
        "title": "Sea otters",
        "body": "Café & kelp",
        "url": "https://a.example/",
        "language": "ENGLISH",
        "year": "2026",
        "type": "Search result",
    }


def test_broken_xml_names_its_line():
    with pytest.raises(Unreadable, match="line 6"):
        read_bytes(
            XML.format("utf-8").replace("</title>", "", 1).replace("</url>", "</a>").encode(), Layout()
        )


REFERENCES = {
    "RIS": "TY  - JOUR\nTI  - Sea otters\nAU  - Lee, A\nAU  - Ng, B\nAB  - They float\non kelp.\nPY  - 2026\n"
    "KW  - fur\nKW  - kelp beds\nAD  - Bay University\nER  - \n\n",
    "Web of Science": "PT J\nAU Lee, A\n   Ng, B\nTI Sea\n   otters\nAB They float on kelp.\n"
    "DE fur; kelp\n   beds\nC1 Bay University\nPY 2026\nER\n\n",
    "PubMed": "PMID- 1\nDP  - 2026 Jan\nTI  - Sea otters\nAB  - They float\n      on kelp.\nFAU - Lee, A\n"
    "AD  - Bay University\nFAU - Ng, B\nOT  - fur\nOT  - kelp beds\n\n",
    "EndNote": "%0 Journal Article\n%A Lee, A\n%A Ng, B\n%T Sea otters\n%D 2026\n%X They float on kelp.\n"
    "%K fur\nkelp beds\n\n",
}


@pytest.mark.parametrize("style", REFERENCES)
@pytest.mark.parametrize(
    ("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]
)
def test_each_style_gives_the_same_references(style, encoding, line_end):
    records = read_bytes((REFERENCES[style] * 2).replace("\n", line_end).encode(encoding), Layout()).records
    expected = {
        "title": "Sea otters",
        "body": "They float on kelp.",
        "date": "2026-01-01",
        "author": ["Lee, A", "Ng, B"],
        "tags": ["fur", "kelp beds"],
        "type": "Reference",
    }
    assert [{name: record.fields[name] for name in expected} for record in records] == [expected] * 2
    assert "Bay" not in str(records)


def test_an_export_with_a_preamble_and_no_last_end_tag_is_read_whole(tmp_path):
    text = (SAMPLES / "tagged.txt").read_text()
    (tmp_path / "savedrecs.txt").write_text(text[: text.rindex("\nER")])
    records = read_file(tmp_path / "savedrecs.txt", Layout()).records
    assert len(records) == 12
    assert (records[0].place, records[0].fields["title"]) == ("line 3", "Varroa mites weaken honey")


def test_a_table_of_country_codes_is_no_tagged_text():
    table = b"code name\nPT Portugal\nSE Sweden\nUK Britain\n"
    assert read_bytes(table, Layout()).shape == "table"
