"""Mail: a single message, as in an .eml file or a maildir, and an mbox of many."""

import email
import email.policy
import hashlib
import re
from collections import Counter
from collections.abc import Iterator
from email.message import Message
from email.utils import getaddresses, parsedate_to_datetime
from functools import lru_cache
from itertools import pairwise
from mmap import mmap
from typing import Any, TypeVar

from sidecar.errors import InvalidInput
from sidecar.ingest.readers.decoding import decode
from sidecar.ingest.readers.pages import mail_text
from sidecar.ingest.records import Contents, Record, Rejection, Unreadable, filled

ENDINGS = {".eml", ".emlx", ".mbox"}

# Apple Mail writes the length of the message before it, and its own notes after it.
_PREAMBLE = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:(\d+) *\n)?")
_ENDS_IN_A_RETURN = re.compile(rb"[^\r\n]*+\r++(?!\n)")  # the first line
_HEADERS = re.compile(rb"(?:[!-9;-~]++:.*+\n(?:[ \t].*+\n)*+)++")
# A memo may begin with From and Subject too, and its further such lines would be lost as headers.
_SIGN_OF_MAIL = re.compile(
    rb"^(?:from:.*@|message-id:|mime-version:|received:)", re.IGNORECASE | re.MULTILINE
)
# Not every program escapes a line of the body that begins with "From ", so a header must follow.
_SEPARATOR = rb"From [^\n]{0,300}\n(?=[!-9;-~]+: )"
_MBOX_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*" + _SEPARATOR)
_NEXT_MESSAGE = re.compile(rb"\nFrom (?:[^\n]{0,200}\d\d:\d\d[^\n]{0,60}|\S{0,200} ?\r?)\n(?=[!-9;-~]+:)")
_ESCAPED_FROM = re.compile(rb"\n>(>*From )")
# A maildir moves a message from new to cur, and adds flags to its name, as it is read and answered.
_MAILDIR_NAME = re.compile(r"(?<![^/])(?:cur|new)/([^/:;!]+)(?:[:;!]2,\w*)?$")
_ENCRYPTED = re.compile(r"\s*-----BEGIN PGP MESSAGE-----")
_ENCRYPTED_TYPES = {"multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime"}
_TEXT_TYPES = ("text/plain", "text/html", "multipart/")  # the last where its boundary is lost
_MAX_TYPE_LENGTH = 4_000
_ATTACHMENTS_NOTE = "The names of attachments are kept, but their content is not read."

Raw = TypeVar("Raw", bound=bytes | mmap)


class _Policy(email.policy.Compat32):
    """The library's newer policy parses every header that it touches, which takes several times as long."""

    def header_fetch_parse(self, name: str, value: str) -> Any:
        # The time to split a Content-Type into its parameters grows with the square of its length.
        return super().header_fetch_parse(name, value[:_MAX_TYPE_LENGTH])


def is_mbox(head: bytes) -> bool:
    head = _with_line_feeds(head)
    start = _MBOX_START.match(head)
    return bool(start and is_message(head[start.end() :]))


def is_message(head: bytes, ending: str = "") -> bool:
    headers = _HEADERS.match(_without_preamble(head))
    if not headers or ending in ENDINGS:
        return bool(headers)
    if ending in (".csv", ".tsv"):  # the captions above a table
        return False
    return headers[0].count(b"\n") > 1 and bool(_SIGN_OF_MAIL.search(headers[0]))


def read_message(raw: bytes, place: str) -> Contents:
    fields = filled(_id=_MAILDIR_NAME.sub(r"\1", place), path=place) | _fields(_without_preamble(raw))
    notes = [_ATTACHMENTS_NOTE] if "attachments" in fields else []
    return Contents("prose", [Record(place or "the message", fields)], notes=notes)


def read_mbox(raw: bytes | mmap, place: str) -> Contents:
    contents = Contents("prose")
    copies: Counter[str] = Counter()
    for number, message in enumerate(_messages(_with_line_feeds(raw)), start=1):
        try:
            fields = _fields(message)
        except Unreadable as error:
            contents.rejections.append(Rejection(f"message {number}", str(error), error.fault))
            continue
        # Its position changes as other messages are deleted, and its Message-ID may be absent or shared.
        identity = [fields.get(name) for name in ("message_id", "date", "author", "title")]
        digest = hashlib.sha256(ascii(identity).encode()).hexdigest()[:24]
        copies[digest] += 1
        about = filled(_id=f"{digest}-{copies[digest]}", path=place)
        contents.records.append(Record(f"message {number}", about | fields))
    if any("attachments" in record.fields for record in contents.records):
        contents.notes.append(_ATTACHMENTS_NOTE)
    return contents


def _with_line_feeds(raw: Raw) -> Raw | bytes:
    """Eudora and other programs of the classic Mac OS end a line with a carriage return alone."""
    return re.sub(rb"\r\n?", b"\n", raw) if _ENDS_IN_A_RETURN.match(raw) else raw


def _without_preamble(raw: bytes) -> bytes:
    raw = _with_line_feeds(raw)
    preamble = _PREAMBLE.match(raw)
    assert preamble
    return raw[preamble.end() :][: int(preamble[1][:12]) if preamble[1] else None]


def _messages(raw: bytes | mmap) -> Iterator[bytes]:
    first = _MBOX_START.match(raw)
    assert first
    separators = [first.span(), *(found.span() for found in _NEXT_MESSAGE.finditer(raw, first.end()))]
    for (_, start), (end, _) in pairwise([*separators, (len(raw), 0)]):
        yield _ESCAPED_FROM.sub(rb"\n\1", raw[start:end])


def _fields(raw: bytes) -> dict[str, Any]:
    try:
        return _parsed_fields(email.message_from_bytes(raw, policy=_Policy()))
    except (RecursionError, UnicodeError):
        raise Unreadable("broken", "Its headers or parts are malformed.") from None


def _parsed_fields(message: Message) -> dict[str, Any]:
    body = "\n\n".join(filter(None, _texts(message)))
    if _ENCRYPTED.match(body):
        raise Unreadable("encrypted", "It is encrypted. Save it decrypted.")
    headers = {name.lower(): _unfolded(value) for name, value in reversed(list(message.raw_items()))}
    labels = headers.get("x-gmail-labels") or headers.get("keywords", "")
    return filled(
        title=_words(headers.get("subject", "")),
        body=body,
        date=_date(headers.get("date", "")),
        author=", ".join(_people(headers.get("from", ""))),
        to=[*_people(headers.get("to", "")), *_people(headers.get("cc", ""))],
        tags=[label.strip() for label in _words(labels).split(",") if label.strip()],
        attachments=[_words(name) for part in message.walk() if (name := part.get_filename())],
        message_id=headers.get("message-id"),
        type="Mail",
    )


def _texts(part: Message) -> Iterator[str]:
    """What a mail program shows. Lines stay as they are, since they mark quotes and signatures."""
    kind = part.get_content_type()
    if kind in _ENCRYPTED_TYPES:
        raise Unreadable("encrypted", "It is encrypted. Save it decrypted.")
    if part.is_multipart():
        parts: Any = part.get_payload()
        texts = ("\n\n".join(filter(None, _texts(each))) for each in parts)
        # Alternatives say the same, and the plainest comes first.
        yield from [next(filter(None, texts), "")] if kind == "multipart/alternative" else texts
    elif kind.startswith(_TEXT_TYPES) and part.get_content_disposition() != "attachment":
        payload: Any = part.get_payload(decode=True)
        text = _decoded(payload, part.get_content_charset())
        yield mail_text(text) if kind == "text/html" else re.sub(r"\r\n?", "\n", text).strip()


def _decoded(raw: bytes, charset: str | None) -> str:
    """Mail often names no character set, or the wrong one."""
    for stated in ("cp1252" if charset == "iso-8859-1" else charset or "utf-8", None):
        try:
            return decode(raw, stated, [])
        except (InvalidInput, LookupError, ValueError):
            continue
    return raw.decode(errors="replace")


def _unfolded(header: str) -> str:
    text = header if header.isascii() else _decoded(header.encode("ascii", "surrogateescape"), None)
    return " ".join(text.split())


def _words(header: str) -> str:
    """Without the =?utf-8?q?...?= that carries other letters than ASCII."""
    return (
        " ".join(email.policy.default.header_factory("subject", header).split()) if "=?" in header else header
    )


@lru_cache(10_000)  # the same people write again and again
def _people(header: str) -> tuple[str, ...]:
    """Each person's name, or else their address."""
    people = [_words(name) or address for name, address in getaddresses([header]) if address]
    is_group = header.endswith(";")  # such as undisclosed-recipients:;
    return tuple(people or ([_words(header)] if header and not is_group else []))


def _date(header: str) -> str | None:
    try:
        return parsedate_to_datetime(header).isoformat()
    except (ValueError, OverflowError):
        return None
