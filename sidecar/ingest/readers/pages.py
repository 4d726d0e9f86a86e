"""Text, Markdown and HTML files, one document each."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from functools import cache
from itertools import accumulate
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode

from sidecar.ingest.readers.decoding import decode
from sidecar.ingest.records import Layout, Unreadable, filled

ENDINGS = dict.fromkeys((".txt", ".text", ".rst"), "Text")
ENDINGS |= {".md": "Markdown", ".markdown": "Markdown", ".html": "HTML", ".htm": "HTML"}
MAX_DEPTH = 10_000

_FRONT_MATTER = re.compile(r"---[ \t]*\n(\w[\w-]*:.*?\n)---[ \t]*(?:\n|\Z)", re.DOTALL)
_FRONT_ENTRY = re.compile(r"^(title|date|author|tags): *(.*(?:\n *- .*)*)", re.MULTILINE)
_DECLARED_ENCODING = re.compile(rb"<meta[^>]*charset", re.IGNORECASE)
_META = {
    "author": "meta[name=author]",
    "date": "meta[name=date], meta[property='article:published_time']",
    "tags": "meta[name=keywords]",
}
_CHROME = "script, style, noscript, template, svg, nav, body > header, body > footer, [hidden]"
_BLOCKS = (
    "p, div, br, hr, li, dt, dd, td, th, pre, blockquote, section, article, caption, h1, h2, h3, h4, h5, h6"
)
_NEVER_NESTING = "area|base|br|col|dd|dt|embed|hr|img|input|li|link|meta|option|p|source|td|th|tr|track|wbr"
_NESTING_TAG = re.compile(rf"<(/?)(?!(?:{_NEVER_NESTING})\b)[a-z][^<>]*+(?<!/)>", re.IGNORECASE)
# Left open, each of these hides the rest of a page or turns it into something else.
_SWALLOWING = (
    "script|style|noscript|template|svg|math|nav|header|footer|main|title|h1|textarea|select|iframe|object|"
    "xmp|plaintext|noembed|noframes|frameset"
)
# An element that fills its lines is meant as one. Any other such tag is prose that speaks of the tag.
_ELEMENT_OR_MENTION = re.compile(
    rf"(?P<element>^[ \t]*+<(?P<name>{_SWALLOWING})\b[^<>]*+>"
    r"(?:[ \t]*+\n(?:(?!</?(?P=name)\b)[\s\S])*+|(?:(?!</?(?P=name)\b).)*+)</(?P=name)>[ \t]*+$"
    r"|<!--(?:(?!-->|<!--)[\s\S])*+-->)"
    rf"|<(?=/?(?:{_SWALLOWING})[\s>/]|[!?]|\w+ [^<>\n]*?\bhidden\b)",
    re.IGNORECASE | re.MULTILINE,
)
_LESS_THAN, _BREAK = "\ufdd0", "\u2029"  # stand-ins that no text holds


def read_page(raw: bytes, ending: str, layout: Layout, notes: list[str]) -> dict[str, Any]:
    kind = ENDINGS[ending]
    if kind == "HTML" and _DECLARED_ENCODING.search(raw[:1024]) and not layout.encoding:
        return _html(_parse(raw)) | {"type": kind}  # the page names its own encoding
    text = re.sub(r"\r\n?", "\n", decode(raw, layout.encoding, notes)).strip()
    fields = {"body": text} if kind == "Text" else _html(_parse(text)) if kind == "HTML" else _markdown(text)
    return fields | {"type": kind}


def mail_text(html: str) -> str:
    """The text of a mail in HTML, with its quotes marked as they are in a plain one."""
    page = _parse(html)
    _keep_visible(page)
    for quote in page.css("blockquote:not(blockquote blockquote)"):
        quote.replace_with("".join(f"> {line}{_BREAK}" for line in _lines(quote)))
    return "\n".join(_lines(page.body))


def _markdown(text: str) -> dict[str, Any]:
    front = _FRONT_MATTER.match(text)
    source = _ELEMENT_OR_MENTION.sub(
        lambda found: found["element"] or _LESS_THAN, text[front.end() if front else 0 :]
    )
    fields = _html(_parse(_markdown_renderer()(source).replace(_LESS_THAN, "&lt;")))
    stated = {name: value.strip("\"' \t") for name, value in _FRONT_ENTRY.findall(front[1] if front else "")}
    if stated.get("title"):
        fields |= {"title": stated["title"], "body": f"{fields['title']}\n{fields['body']}".strip()}
    return fields | _about(stated)


@cache
def _markdown_renderer() -> Callable[[str], str]:
    from markdown_it import MarkdownIt  # slow to import, and most files are not Markdown

    return MarkdownIt("commonmark").enable(["table", "strikethrough"]).render


def _parse(page: str | bytes) -> LexborHTMLParser:
    # The parser's time grows with the square of the depth.
    tags = _NESTING_TAG.findall(page if isinstance(page, str) else page.decode("latin-1"))
    if max(accumulate(-1 if closing else 1 for closing in tags), default=0) > MAX_DEPTH:
        raise Unreadable("broken", f"Its elements are nested more than {MAX_DEPTH:,} deep. Close them.")
    return LexborHTMLParser(page, encoding=isinstance(page, bytes))


def _html(page: LexborHTMLParser) -> dict[str, Any]:
    """The title, and the text that a reader sees, a block to a line."""
    title = ""
    for node in page.css("head > title") + page.css("h1")[:1]:
        text = " ".join(node.text().split())
        if title in ("", text):
            title = text
            node.decompose()
    stated = {name: node.attributes.get("content") or "" for name in _META for node in page.css(_META[name])}
    _keep_visible(page)
    lines = [line for part in page.css("main:not(main main)") or page.css("body") for line in _lines(part)]
    return {"title": title, "body": "\n".join(lines)} | _about(stated)


def _keep_visible(page: LexborHTMLParser) -> None:
    for node in reversed(page.css(_CHROME)):  # inner ones first
        node.decompose()
    for node in page.css(_BLOCKS):
        node.insert_before(_BREAK)
        node.insert_after(_BREAK)


def _lines(node: LexborNode | None) -> list[str]:
    blocks = node.text().split(_BREAK) if node else []
    return [line for block in blocks if (line := " ".join(block.split()))]


def _about(stated: dict[str, str]) -> dict[str, Any]:
    date = None
    with suppress(ValueError):
        date = datetime.fromisoformat(stated.get("date", "")).isoformat()
    tags = (tag.strip("[]\"' ") for tag in re.split(r",|\n *- ", stated.get("tags", "")))
    authors = re.split(r"\n *- ", stated.get("author", ""))
    return filled(date=date, author=", ".join(filter(None, authors)), tags=list(filter(None, tags)))
