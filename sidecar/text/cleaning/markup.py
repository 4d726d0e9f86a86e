"""Tags and entities out, the reader's text left. No pattern here looks past a NUL, which ends a field."""

import html
import re
from functools import lru_cache

_MARK = "¶"
_PARAGRAPH = f" {_MARK} ".encode()

_INLINE = (
    "a abbr b bdi big cite code del dfn em font i ins kbd mark q s samp small span strike strong sub sup "
    "time tt u var wbr"
)
_BLOCK = (
    "address article aside blockquote body br button caption center dd details div dl dt figcaption figure "
    "footer form h1 h2 h3 h4 h5 h6 head header hr html iframe img input label li link main meta nav ol "
    "option p pre script section select style summary svg table tbody td tfoot th thead title tr ul"
)
# Only names in one letter case are tags, so that List<String> and List<Table> stay text.
_REPLACEMENTS = {
    spelling.encode(): replacement
    for names, replacement in ((_INLINE, b""), (_BLOCK, _PARAGRAPH))
    for name in names.split()
    for spelling in (name, name.upper())
}
_HIDDEN = re.compile(
    rb"<(?:(script|style)\b[^<>\0]*+>(?:[^<\0]|<(?!/?(?:script|style)))*+</\1>"
    rb"|!--(?:(?!-->|<!--)[^\0])*+-->|[!?](?:doctype|xml)[^<>\0]*+>)",
    re.IGNORECASE,
)
_TAG = re.compile(rb"<(/?)([A-Za-z][\w:\x80-\xff-]*+)((?:\s[^<>\0]*+|/)?)>")
# Text that passed through several systems is often escaped several times.
_ENTITY = re.compile(rb"&(?:amp;)*(#\d{1,7}|#[xX][\da-fA-F]{1,6}|[A-Za-z][A-Za-z\d]{1,30});")
_BLANK_LINE = re.compile(rb"\n[ \t\r]*+\n")


def strip_markup(written: str) -> bytes:
    """Inline tags vanish without splitting a word; blocks and blank lines leave a paragraph mark.

    The outcome is UTF-8, which is quicker to search and to splice, and which the next stage reads.
    """
    text = written.encode(errors="replace")
    if b"&" in text:
        text = _ENTITY.sub(lambda entity: _character(entity[1]), text)
    if b"<" in text:
        text = _TAG.sub(_replace_tag, _HIDDEN.sub(b" ", text))
    if b"\n" in text:
        text = _BLANK_LINE.sub(_PARAGRAPH, text)
    return text


def plain_text(text: str) -> str:
    """One line of text to show to a person."""
    return " ".join(strip_markup(text).decode().replace(_MARK, " ").split())


@lru_cache(1_000)
def _character(entity: bytes) -> bytes:
    return html.unescape(f"&{entity.decode()};").encode()


def _replace_tag(tag: re.Match[bytes]) -> bytes:
    closing, name, rest = tag.groups()
    has_attributes = b"=" in rest or rest.endswith(b"/")
    if name in _REPLACEMENTS and (has_attributes or not rest.strip()):
        return _REPLACEMENTS[name]
    is_markup = closing or has_attributes or b":" in name or b"</%b>" % name in _lookahead(tag)
    return b" " if is_markup else tag[0]


def _lookahead(tag: re.Match[bytes]) -> bytes:
    return tag.string[tag.end() : tag.end() + 600].partition(b"\0")[0]
