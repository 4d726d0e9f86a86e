"""Tags and entities out, the reader's text left. No pattern here looks past a NUL, which ends a field."""

import html
import re
from functools import lru_cache

PARAGRAPH = "¶"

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
    spelling: replacement
    for names, replacement in ((_INLINE, ""), (_BLOCK, f" {PARAGRAPH} "))
    for name in names.split()
    for spelling in (name, name.upper())
}
_HIDDEN = re.compile(
    r"<(?:(script|style)\b[^<>\0]*+>(?:[^<\0]|<(?!/?(?:script|style)))*+</\1>"
    r"|!--(?:(?!-->|<!--)[^\0])*+-->|[!?](?:doctype|xml)[^<>\0]*+>)",
    re.IGNORECASE,
)
_TAG = re.compile(r"<(/?)([A-Za-z][\w:-]*+)((?:\s[^<>\0]*+|/)?)>")
# Text that passed through several systems is often escaped several times.
_ENTITY = re.compile(r"&(?:amp;)*(#\d{1,7}|#[xX][\da-fA-F]{1,6}|[A-Za-z][A-Za-z\d]{1,30});")
_BLANK_LINE = re.compile(r"\n[ \t\r]*+\n")


def strip_markup(text: str) -> str:
    """Inline tags vanish without splitting a word; blocks and blank lines leave a PARAGRAPH mark."""
    if "&" in text:
        text = _ENTITY.sub(_character, text)
    if "<" in text:
        text = _TAG.sub(_replace_tag, _HIDDEN.sub(" ", text))
    if "\n" in text:
        text = _BLANK_LINE.sub(f" {PARAGRAPH} ", text)
    return text


def plain_text(text: str) -> str:
    """One line of text to show to a person."""
    return " ".join(strip_markup(text).replace(PARAGRAPH, " ").split())


_unescape = lru_cache(1_000)(html.unescape)


def _character(entity: re.Match[str]) -> str:
    return _unescape(f"&{entity[1]};")


def _replace_tag(tag: re.Match[str]) -> str:
    closing, name, rest = tag.groups()
    has_attributes = "=" in rest or rest.endswith("/")
    if name in _REPLACEMENTS and (has_attributes or not rest.strip()):
        return _REPLACEMENTS[name]
    is_markup = closing or has_attributes or ":" in name or f"</{name}>" in _lookahead(tag)
    return " " if is_markup else tag[0]


def _lookahead(tag: re.Match[str]) -> str:
    return tag.string[tag.end() : tag.end() + 300].partition("\0")[0]
