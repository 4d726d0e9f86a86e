from sidecar.ingest.readers import folders
from sidecar.ingest.readers.folders import read_folder
from sidecar.ingest.records import Layout
from tests.ingest.writing import encrypted_pdf, mbox, message, pdf, saved, slides, word, write_folder


def ids(contents):
    return [record.fields["_id"] for record in contents.records]


def test_a_folder_yields_only_its_own_visible_documents(tmp_path):
    names = ["b.txt", "guides/a.md", ".git/c.txt", ".d.txt", "~$e.docx", "f.png", "g.csv", "../secret.txt"]
    site = write_folder(tmp_path / "site", dict.fromkeys(names, "words"))
    (site / "link.txt").symlink_to(tmp_path / "secret.txt")
    (site / "up").symlink_to(tmp_path)

    contents = read_folder(site, Layout())
    assert (ids(contents), contents.rejections) == (["b.txt", "guides/a.md"], [])
    [note] = contents.notes
    assert all(each in note for each in (".png (1)", "link (2)", "name that file itself"))


def test_every_format_is_read_alike_by_one_process_and_by_several(tmp_path, monkeypatch):
    files = {
        "a.eml": message("Mail", "Words"),
        "b.PDF": pdf(["Words"], info="/Title (PDF)"),
        "c.docx": saved(word("Word", "Words")),
        "d.pptx": saved(slides(("Slides", "Words"))),
        "e.xml": "<searchresult><document id='1'><title>Found</title></document></searchresult>",
        "lists/2026.txt": mbox(message("Boxed", "Words")),
        "x/binary.txt": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR",
        "x/empty.pdf": b"",
        "x/locked.pdf": encrypted_pdf(),
        "x/old.rtf": rb"{\rtf1 Words}",
        "x/scan.pdf": pdf(None),
    }
    contents = read_folder(write_folder(tmp_path, files), Layout())
    titles = [record.fields["title"] for record in contents.records]
    assert titles == ["Mail", "PDF", "Word", "Slides", "Found", "Boxed"]
    assert ids(contents)[:5] == [*list(files)[:4], "e.xml#1"]
    assert contents.records[-1].fields["folder"] == "lists"
    faults = ["broken", "broken", "encrypted", "unsupported", "scanned"]
    assert {each.place: each.fault for each in contents.rejections} == dict(
        zip(list(files)[6:], faults, strict=True)
    )

    monkeypatch.setattr(folders, "_BYTES_FOR_PROCESSES", 0)
    assert read_folder(tmp_path, Layout()) == contents


def test_a_memo_keeps_the_lines_that_look_like_headers_and_a_draft_is_mail(tmp_path):
    text = "From: Ann\nSubject: Otters\nPlace: The river\n\nBring boots."
    records = read_folder(write_folder(tmp_path, {"a.txt": text, "b.eml": text}), Layout()).records
    assert [record.fields["body"] for record in records] == [text, "Bring boots."]


def test_a_message_in_a_maildir_keeps_its_id_when_it_is_read(tmp_path):
    names = ["new/17.M1P2.host", "cur/16.M1P2.host:2,S", "tmp/18.M1P2.host", ".Sent/cur/15.host:2,", "old/1."]
    write_folder(tmp_path, dict.fromkeys(names, message("Otters", "Words")))
    before = ids(read_folder(tmp_path, Layout()))
    assert before == [".Sent/15.host", "16.M1P2.host", "17.M1P2.host", "old/1."]
    (tmp_path / "new/17.M1P2.host").rename(tmp_path / "cur/17.M1P2.host:2,RS")
    assert ids(read_folder(tmp_path, Layout())) == before
