"""Choose the reader for a file, a folder or standard input."""

import re
from pathlib import Path

from sidecar.errors import InvalidInput
from sidecar.ingest.readers.decoding import decode
from sidecar.ingest.readers.delimited import read_delimited
from sidecar.ingest.readers.json_files import read_json
from sidecar.ingest.readers.pages import read_pages
from sidecar.ingest.readers.workbooks import read_workbook
from sidecar.ingest.records import Contents, Layout

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_JSON_START = re.compile(r'\s*(?:\{\s*["}]|\[\s*[\[\]{"])')
_CODE_FENCE = re.compile(r"```\w*\r?\n(.*\n)```\s*", re.DOTALL)  # as left by copying from a chat or a wiki
# A lone .txt is no page but a table: Excel gives its tab-separated exports that ending.
_PAGE_ENDINGS = {".md", ".markdown", ".html", ".htm"}


def read_path(path: Path, layout: Layout) -> Contents:
    if path.is_dir() or path.suffix.lower() in _PAGE_ENDINGS:
        return read_pages(path, layout)
    return read_bytes(path.read_bytes(), layout, path.suffix.lower())


def read_bytes(raw: bytes, layout: Layout, ending: str = "") -> Contents:
    """The content tells the format, since a name is often wrong or absent."""
    if raw.startswith(_WORKBOOK_SIGNATURES):
        return read_workbook(raw, layout)
    notes: list[str] = []
    text = decode(raw, layout.encoding, notes)
    if fenced := _CODE_FENCE.fullmatch(text):
        text = "\n" + fenced[1]  # the blank line keeps the line numbers true
    if not text.strip():
        raise InvalidInput("The file is empty.")
    if ending in (".json", ".jsonl", ".ndjson") or _JSON_START.match(text):
        contents = read_json(text, by_line=ending in (".jsonl", ".ndjson") and text.lstrip()[0] != "[")
    elif re.match(r"\s*<(?:[?!]|html\b|table\b)", text, re.IGNORECASE):
        raise InvalidInput("This is HTML or XML, not a table. Save it as CSV or XLSX.")
    else:
        contents = read_delimited(text, layout, ending)
    contents.notes += notes
    return contents
