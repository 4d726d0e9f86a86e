"""Take out tags, style sheets and entities, and leave the text that a reader would see.

Text may be cut from the middle of a page, so it can begin or end inside a tag or a style sheet.
"""

import html
import re
from functools import lru_cache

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
    for names, replacement in ((_INLINE, ""), (_BLOCK, "\n\n"))
    for name in names.split()
    for spelling in (name, name.upper())
}
_HIDDEN = re.compile(
    r"<(?:(script|style)\b[^<>]*+>(?:[^<]|<(?!/?(?:script|style)))*+</\1>"
    r"|!--(?:(?!-->|<!--).)*+-->|[!?](?:doctype|xml)[^<>]*+>)",
    re.IGNORECASE | re.DOTALL,
)
_TAG = re.compile(r"<(/?)([A-Za-z][\w:-]*+)((?:\s[^<>]*+|/)?)>")
# Prose may mention <script>, so what follows an element that never closes must look like code.
_CUT_END = re.compile(
    r"<(?:(?:script|style|!--)(?=[^<]{0,200}[{;=])[^<]*+|[A-Za-z][\w:]*+\s++[\w:-]++=[^<>]*+|/[A-Za-z]*+)$",
    re.IGNORECASE,
)
_CUT_START = re.compile(
    r"""(?=[^<>=;]*+[=;])[^<>]*?["'](?: ?/)?>"""
    r"|(?=[^<{};]*+[{};])[^<]*+</(?:script|style)>",
    re.IGNORECASE,
)
_DECLARATION = r"[a-zA-Z-]{3,40}+\s?:[^:;{}<>\n]{1,80}+"
_STYLE_RULE = re.compile(rf"\{{\s*+(?:{_DECLARATION};\s*+)*+(?:{_DECLARATION}\s*+)?(?:\}}|$)")
_SELECTORS = re.compile(r"(?:(?<!\S)(?:[\w-]*+[.#@:][\w-]\S*+|\S++,)\s++)*(?<!\S)\S*+\s*+$")
_DECLARATIONS = re.compile(rf"(?<![\w-])(?:{_DECLARATION};\s*+){{2,}}+(?:[a-z]++-{_DECLARATION})?")
_CSS_PROPERTY = re.compile(r"-(?<=[a-z]-)[a-z]{3,}+:[^:;]{1,80}+;")
# Text that passed through several systems is often escaped several times.
_ENTITY = re.compile(r"&(?:amp;)*(#\d{1,7}|#[xX][\da-fA-F]{1,6}|[A-Za-z][A-Za-z\d]{1,30});")


def strip_markup(text: str) -> str:
    """Inline tags vanish without splitting a word, and a block leaves a blank line."""
    if "&" in text:
        text = _ENTITY.sub(lambda entity: _character(entity[1]), text)
    if _ends_a_tag(text) and (cut := _CUT_START.match(text)):
        text = text[cut.end() :]
    if "<" in text:
        text = _TAG.sub(_replace_tag, _CUT_END.sub("", _HIDDEN.sub(" ", text)))
    if ";" in text and _CSS_PROPERTY.search(text):
        text = _DECLARATIONS.sub(" ", _without_style_rules(text))
    return text


def plain_text(text: str) -> str:
    """One line of text to show to a person."""
    return " ".join(strip_markup(text).encode(errors="replace").decode().split())


def _ends_a_tag(text: str) -> bool:
    """Whether the first ">" may close a tag. In mail it mostly opens a quotation."""
    end = text.find(">")
    return end > 0 and text[end - 1] in "\"'/teTE"


@lru_cache(1_000)
def _character(entity: str) -> str:
    return html.unescape(f"&{entity};")


def _replace_tag(tag: re.Match[str]) -> str:
    closing, name, rest = tag.groups()
    has_attributes = "=" in rest or rest.endswith("/")
    if name in _REPLACEMENTS and (has_attributes or not rest.strip()):
        return _REPLACEMENTS[name]
    is_closed_soon = tag.string.find(f"</{name}>", tag.end(), tag.end() + 600) >= 0
    return " " if closing or has_attributes or ":" in name or is_closed_soon else tag[0]


def _without_style_rules(text: str) -> str:
    *before_rules, rest = _STYLE_RULE.split(text)
    return "\n\n".join([*(part[:-100] + _SELECTORS.sub("", part[-100:]) for part in before_rules), rest])
