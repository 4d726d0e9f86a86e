import pytest
from hypothesis import given
from hypothesis import strategies as st

from sidecar.ingest.readers.formats import read_bytes, read_file
from sidecar.ingest.records import Layout, Unreadable
from tests.ingest.writing import mbox, message

REPLY = "Thanks, it works.\n\n> Have you tried the café?\n> It is open.\n\n-- \nAnn"
HEADERS = b"From: ann@a.example\nSubject: Otters\n"


def read(mail):
    [record] = read_bytes(bytes(mail), Layout()).records
    return record.fields


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n", b"\r"])
def test_a_message_keeps_its_lines_and_names_its_people(line_end):
    mail = message(
        "Re: Crème brûlée", REPLY, From='"Lée, Ann" <a@a.example>', To="b@a.example, Cy <c@a.example>"
    )
    assert read(bytes(mail).replace(b"\n", line_end)) == {
        "title": "Re: Crème brûlée",
        "body": REPLY,
        "date": "2026-01-31T09:30:00+01:00",
        "author": "Lée, Ann",
        "to": ["b@a.example", "Cy"],
        "type": "Mail",
    }


def test_one_alternative_is_read_and_attachments_are_named():
    mail = message("Otters", "Plain words")
    mail.add_alternative("<p>Rich words", subtype="html")
    mail.add_attachment("a,b", filename="résumé.txt")
    fields = read(mail)
    assert (fields["body"], fields["attachments"]) == ("Plain words", ["résumé.txt"])


def test_html_mail_has_its_quotes_marked():
    mail = message("Otters", None)
    html = (
        "<style>p{}</style><p>Yes.<br>Soon.<blockquote><p>When?<blockquote>Come!</blockquote></blockquote>Ann"
    )
    mail.set_content(html, subtype="html")
    assert read(mail)["body"] == "Yes.\nSoon.\n> When?\n> Come!\nAnn"


@pytest.mark.parametrize("charset", ["", "us-ascii", "iso-8859-1", "x-unknown"])
def test_a_missing_or_wrong_character_set_loses_no_letter(charset):
    text = "The café’s crème brûlée is naïve."
    stated = f"Content-Type: text/plain; charset={charset}\n" if charset else ""
    assert read(HEADERS + f"{stated}\n{text}".encode("cp1252"))["body"] == text


def test_raw_letters_in_headers_and_a_bad_date():
    fields = read("From: Zoë <z@a.example>\nSubject: Выдры\nDate: soon\n\nText".encode())
    assert (fields["author"], fields["title"], "date" in fields) == ("Zoë", "Выдры", False)


def test_apple_mail_s_own_notes_are_no_text():
    raw = bytes(message("Otters", "They swim."))
    assert read(b"%d     \n%b<?xml version='1.0'?><plist/>" % (len(raw), raw))["body"] == "They swim."


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n", b"\r"])
def test_an_mbox_is_split_only_between_messages_and_its_ids_outlive_a_deletion(tmp_path, line_end):
    body = "Hello\n\nFrom now on we meet at 10:30\nin the hall.\n\n>From here, turn left."
    mails = [message("First", "One"), message("Second", body), message("First", "One")]
    (tmp_path / "Inbox").write_bytes(mbox(*mails).replace(b"\n", line_end))
    records = read_file(tmp_path / "Inbox", Layout()).records
    assert [record.fields["body"] for record in records] == ["One", body.replace(">", ""), "One"]
    assert len({record.fields["_id"] for record in records}) == 3
    assert read(mbox(mails[1]))["_id"] == records[1].fields["_id"]


def test_an_encrypted_message_is_rejected_and_the_others_kept():
    secret = message("Secret", "-----BEGIN PGP MESSAGE-----\n\nhQEMA\n-----END PGP MESSAGE-----")
    sealed = HEADERS + b"Content-Type: application/pkcs7-mime; smime-type=enveloped-data\n\nMIAG"
    contents = read_bytes(mbox(message("Open", "Hello"), secret, sealed), Layout())
    assert len(contents.records) == 1
    assert [(each.place, each.fault) for each in contents.rejections] == [
        ("message 2", "encrypted"),
        ("message 3", "encrypted"),
    ]


def test_a_table_whose_captions_look_like_headers_stays_a_table(tmp_path):
    (tmp_path / "a.csv").write_text("Report: May\nFrom: ann@a.example\n\nid,text\n1,Slow\n2,Loud\n3,Hot\n")
    assert len(read_file(tmp_path / "a.csv", Layout()).records) == 3


def test_a_header_nested_without_end_is_refused():
    with pytest.raises(Unreadable, match="malformed"):
        read(HEADERS + b"To: " + b"(" * 5_000 + b"\n\nText")


PIECES = [
    *(
        b"\nTo: ",
        b"\nDate: ",
        b"\nSubject: ",
        b"\nContent-Type: ",
        b"\nContent-Transfer-Encoding: base64",
        b"\n",
    ),
    *(
        b"multipart/mixed; boundary=b",
        b"\n--b\n",
        b"message/rfc822",
        b"text/html",
        b"; charset=",
        b"; name*=",
    ),
    *(
        b"=?utf-8?b?",
        b"=?x?q?",
        b"?=",
        b"\xff",
        b"\0",
        b"<",
        b'"',
        b"(",
        b"@",
        b"'",
        b"31 Jan 99999 1:1",
        b"hex",
    ),
]


@given(st.lists(st.sampled_from(PIECES), max_size=25))
def test_any_malformed_message_gives_a_document_or_a_clear_error(pieces):
    try:
        fields = read(HEADERS + b"X: " + b"".join(pieces))
    except Unreadable as error:
        assert error.fault == "broken"
    else:
        assert fields["title"] == "Otters"
