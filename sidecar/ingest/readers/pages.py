"""Text, Markdown and HTML files, one record each."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import accumulate
from pathlib import Path

from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from sidecar.errors import InvalidInput, TooLarge
from sidecar.ingest.readers.decoding import decode
from sidecar.ingest.records import Contents, Layout, Record, Rejection

MAX_DEPTH = 10_000

_TEXT, _MARKDOWN, _HTML = {".txt", ".text", ".rst"}, {".md", ".markdown"}, {".html", ".htm"}
_FRONT_MATTER = re.compile(r"---[ \t]*\n(\w[\w-]*:.*?\n)---[ \t]*(?:\n|\Z)", re.DOTALL)
_FRONT_TITLE = re.compile(r"^title: *(.+)", re.MULTILINE)
_DECLARED_ENCODING = re.compile(rb"<meta[^>]*charset", re.IGNORECASE)
_CHROME = "script, style, noscript, template, svg, nav, body > header, body > footer, [hidden]"
_BLOCKS = (
    "p, div, br, hr, li, dt, dd, td, th, pre, blockquote, section, article, caption, h1, h2, h3, h4, h5, h6"
)
_NEVER_NESTING = "area|base|br|col|dd|dt|embed|hr|img|input|li|link|meta|option|p|source|td|th|tr|track|wbr"
_NESTING_TAG = re.compile(rf"<(/?)(?!(?:{_NEVER_NESTING})\b)[a-z][^<>]*+(?<!/)>", re.IGNORECASE)
_BREAK = "\u2029"
_MARKDOWN_PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def read_pages(root: Path, layout: Layout) -> Contents:
    contents = Contents()
    left_out: Counter[str] = Counter()
    for path in _files(root, contents.rejections) if root.is_dir() else [root]:
        place = path.relative_to(root if root.is_dir() else root.parent).as_posix()
        # A link may lead out of the folder, to something that was never meant to be published.
        if path != root and (path.is_symlink() or not path.is_file()):
            left_out["link"] += 1
        elif path.suffix.lower() not in _TEXT | _MARKDOWN | _HTML:
            left_out[path.suffix.lower() or "no ending"] += 1
        else:
            try:
                contents.records.append(Record(place, _fields(path, place, layout, contents.notes)))
            except (InvalidInput, OSError) as error:
                contents.rejections.append(Rejection(place, str(error)))
    if left_out:
        kinds = ", ".join(f"{kind} ({count})" for kind, count in left_out.most_common())
        contents.notes.append(f"Left out, as not text, Markdown or HTML files: {kinds}.")
    return contents


def _files(root: Path, rejections: list[Rejection]) -> Iterator[Path]:
    """In a fixed order, without hidden files and folders."""
    for folder, folders, names in os.walk(
        root, onerror=lambda error: rejections.append(Rejection(error.filename, str(error.strerror)))
    ):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        links = [name for name in folders if Path(folder, name).is_symlink()]
        yield from (Path(folder, name) for name in sorted(names + links) if not name.startswith("."))


def _fields(path: Path, place: str, layout: Layout, notes: list[str]) -> dict[str, str]:
    raw, ending = path.read_bytes(), path.suffix.lower()
    if ending in _HTML and _DECLARED_ENCODING.search(raw[:1024]) and not layout.encoding:
        title, body = _html(_parse(raw))  # the page names its own encoding
    else:
        own_notes: list[str] = []
        text = re.sub(r"\r\n?", "\n", decode(raw, layout.encoding, own_notes)).strip()
        notes += [f"{place}: {note}" for note in own_notes]
        if ending in _TEXT:
            title, body = "", text
        else:
            title, body = _markdown(text) if ending in _MARKDOWN else _html(_parse(text))
    return {
        "_id": place,
        "title": title or path.stem.replace("_", " "),
        "body": body,
        "path": place,
        "modified": datetime.fromtimestamp(path.stat().st_mtime, UTC).isoformat(timespec="seconds"),
    }


def _markdown(text: str) -> tuple[str, str]:
    front = _FRONT_MATTER.match(text)
    heading, body = _html(_parse(_MARKDOWN_PARSER.render(text[front.end() :] if front else text)))
    if front and (stated := _FRONT_TITLE.search(front[1])):
        return stated[1].strip("\"' \t"), f"{heading}\n{body}".strip()
    return heading, body


def _parse(page: str | bytes) -> LexborHTMLParser:
    # The parser's time grows with the square of the depth.
    tags = _NESTING_TAG.findall(page if isinstance(page, str) else page.decode("latin-1"))
    if max(accumulate(-1 if closing else 1 for closing in tags), default=0) > MAX_DEPTH:
        raise TooLarge(f"Its elements are nested more than {MAX_DEPTH:,} deep. Close them.")
    return LexborHTMLParser(page, encoding=isinstance(page, bytes))


def _html(page: LexborHTMLParser) -> tuple[str, str]:
    """The title, and the text that a reader sees, a block to a line."""
    title = ""
    for node in page.css("head > title") + page.css("h1")[:1]:
        text = " ".join(node.text().split())
        if title in ("", text):
            title = text
            node.decompose()
    for node in reversed(page.css(_CHROME)):  # inner ones first
        node.decompose()
    for node in page.css(_BLOCKS):
        node.insert_before(_BREAK)
        node.insert_after(_BREAK)
    main = page.css_first("main") or page.body
    blocks = main.text().split(_BREAK) if main else []
    return title, "\n".join(filter(None, (" ".join(block.split()) for block in blocks)))
