"""Choose the reader for a file. The content tells the format, since a name is often wrong or absent."""

import mmap
import re
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath
from typing import Any

from sidecar.errors import InvalidInput
from sidecar.ingest.readers import carrot2, citations, mail, office, pages
from sidecar.ingest.readers.decoding import decode
from sidecar.ingest.readers.delimited import read_delimited
from sidecar.ingest.readers.json_files import read_json
from sidecar.ingest.readers.workbooks import read_workbook
from sidecar.ingest.records import Contents, Layout, Record, Unreadable, filled

HEAD_SIZE = 65_536  # bytes that tell a format. The headers of a mail can be long.

_JSON_START = re.compile(r'\s*(?:\{\s*["}]|\[\s*[\[\]{"])')
_CODE_FENCE = re.compile(r"```\w*\r?\n(.*\n)```\s*", re.DOTALL)  # as left by copying from a chat or a wiki
_MARKUP_START = re.compile(r"\s*<(?:[?!]|html\b|table\b|\w+>\s*<)", re.IGNORECASE)
# These hold documents, so to pass them over like pictures would lose what the user came to search.
_UNSUPPORTED_ENDINGS = {
    **dict.fromkeys((".rtf", ".odt", ".odp", ".pages", ".epub"), "Save it as DOCX, PPTX or PDF."),
    **dict.fromkeys((".docm", ".dotx", ".pptm", ".ppsx"), "Save it as DOCX or PPTX."),
    **dict.fromkeys((".pst", ".ost", ".olm"), "Export the mail as mbox or EML."),
}
# Text that is none of our formats, and that would pass for a table of one column.
_UNSUPPORTED_STARTS = {
    r"\{\\rtf": "RTF is not supported. Save it as DOCX or PDF.",
    r"(?:%.*+\s++)*+@[a-zA-Z]+ ?\{": "BibTeX is not supported. Export the references as RIS or CSV.",
    r"BEGIN:V(?:CALENDAR|CARD)": "Calendars and address books are not supported. Export it as CSV.",
    r"%!PS": "PostScript is not supported. Convert it to PDF.",
}


def read_file(path: Path, layout: Layout) -> Contents:
    """A file that the user named."""
    if not path.is_file():  # a pipe, which can be read only once
        return read_bytes(path.read_bytes(), layout)
    ending = path.suffix.lower()
    # A lone .txt is more often a table than a page: Excel gives its tab-separated exports that ending.
    if ending != ".txt" and (contents := read_prose_file(path, path.name, layout)):
        return contents
    return read_bytes(path.read_bytes(), layout, path.name)


def read_prose_file(path: Path, place: str, layout: Layout) -> Contents | None:
    """The documents of a file that has the path `place` in its folder. None if it is no such file."""
    ending = path.suffix.lower()
    if remedy := _UNSUPPORTED_ENDINGS.get(ending):
        raise Unreadable("unsupported", f"{ending[1:].upper()} files are not supported. {remedy}")
    with path.open("rb") as file:
        head = file.read(HEAD_SIZE)
        if mail.is_mbox(head):  # it may be larger than the memory, for its attachments
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as raw:
                return mail.read_mbox(raw, place)
        named = ending in pages.ENDINGS or ending in office.ENDINGS or ending in mail.ENDINGS
        if not (named or _shows_prose(head, ending)):
            return None
        raw_bytes = head + file.read()
    modified = datetime.fromtimestamp(path.stat().st_mtime, UTC).isoformat(timespec="seconds")
    if contents := _read_prose(raw_bytes, place, layout, modified):
        return contents
    if ending in pages.ENDINGS:
        notes: list[str] = []
        return _one_document(pages.read_page(raw_bytes, ending, layout, notes), place, modified, notes)
    raise Unreadable("broken", f"It is not what its ending, {ending}, says. It may be empty or cut short.")


def read_bytes(raw: bytes, layout: Layout, name: str = "") -> Contents:
    ending = PurePosixPath(name).suffix.lower()
    if contents := _read_prose(raw, name, layout, None):
        return contents
    if raw.startswith((office.ZIP, office.COMPOUND_FILE)):
        return read_workbook(raw, layout)
    _refuse_unsupported(raw)
    notes: list[str] = []
    text = decode(raw, layout.encoding, notes)
    if fenced := _CODE_FENCE.fullmatch(text):
        text = "\n" + fenced[1]  # the blank line keeps the line numbers true
    if not text.strip():
        raise InvalidInput("The file is empty.")
    if ending in (".json", ".jsonl", ".ndjson") or _JSON_START.match(text):
        contents = read_json(text, by_line=ending in (".jsonl", ".ndjson") and text.lstrip()[0] != "[")
    elif _MARKUP_START.match(text):
        raise InvalidInput("This is HTML or XML, but not Carrot2's XML. Save it as CSV, XLSX or JSON.")
    else:
        contents = read_delimited(text, layout, ending)
    contents.notes += notes
    return contents


def _shows_prose(head: bytes, ending: str) -> bool:
    return (
        office.is_pdf(head)
        or mail.is_message(head, ending)
        or carrot2.is_search_result(head)
        or citations.is_tagged(head)
    )


def _read_prose(raw: bytes, place: str, layout: Layout, modified: str | None) -> Contents | None:
    """The formats of prose that their own bytes show."""
    head = raw[:HEAD_SIZE]
    notes: list[str] = []
    if mail.is_mbox(head):
        return mail.read_mbox(raw, place)
    if mail.is_message(head, PurePosixPath(place).suffix.lower()):
        return mail.read_message(raw, place)
    if carrot2.is_search_result(head):
        return carrot2.read_search_result(raw, place)
    if citations.is_tagged(head):
        return citations.read_tagged(decode(raw, layout.encoding, notes), place, notes)
    if fields := office.read_office_file(raw, notes):
        return _one_document(fields, place, modified, notes)
    return None


def _one_document(fields: dict[str, Any], place: str, modified: str | None, notes: list[str]) -> Contents:
    title = fields.pop("title", "") or PurePosixPath(place).stem.replace("_", " ")
    about = filled(_id=place, title=title, path=place, date=modified, modified=modified)
    return Contents("prose", [Record(place or "the document", about | fields)], notes=notes)


def _refuse_unsupported(raw: bytes) -> None:
    head = raw[:HEAD_SIZE].decode("latin-1").lstrip("\xef\xbb\xbf \r\n")
    for start, reason in _UNSUPPORTED_STARTS.items():
        if re.match(start, head):
            raise Unreadable("unsupported", reason)
