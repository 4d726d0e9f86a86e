"""The order in which a title and a snippet are cleaned, and the rules for news, logs and wrapped lines."""

import re

from sidecar.deadline import check_time
from sidecar.text.cleaning.mail import message_bodies, without_reply_prefixes
from sidecar.text.cleaning.markup import strip_markup

_PARAGRAPH = " ¶ "  # punctuation like any other, so no phrase runs across it
_BLANK_LINES = re.compile(r"\n[ \t]*+\n")
_RUN_TOGETHER = re.compile(r"(?=\w*?(?:_|[a-z][A-Z]))[\w-]++")
_RETWEET = re.compile(r"RT(?<!\wRT) (?=@)")

_NAME = r"[A-ZÀ-Þ][\w.'’-]*+"
_AGENCY = r"\((?:Reuters|AP|AFP|APA|ANSA|CNN|EFE|PTI|UPI|dpa|epd|ots|sda)[\w/-]*+\)"
_BYLINE = re.compile(
    rf"""\s*+
    (?: (?:By|BY|Von|Par|Por|Di|Door|Av|Af)\ {_NAME} (?:\ (?:and\ |und\ |et\ )?{_NAME}){{1,6}}+
        (?: (?:,(?:\ {_NAME}){{1,5}}+)? \ *+[\n|–—-] | ,(?=\ [A-Z]) ) \s*+ )?
    # A dateline: "Berlin (dpa) - ", "NEW YORK, May 4 (Kyodo) - " or "LONDON — ".
    (?: (?:[\w.,/'-]++\ ){{0,5}}+ {_AGENCY} \ ?[–—-]++\s
      | [A-Z]{{4}} (?:[\w.,/' -]{{0,30}}\(\w++\)\ ?[–—-]++ | [A-Z ,.]{{0,30}}—)\s )?
    """,
    re.VERBOSE,
)

_LEVEL = "(?:TRACE|DEBUG|INFO|NOTICE|WARNING|WARN|ERROR|SEVERE|CRITICAL|FATAL)"
_LOG_LINE = re.compile(
    rf"""
    (?: \[?{_LEVEL}\]?:?\ ++ | [\d.]{{7,15}}+\ \S++\ \S++\  )?  # a level, or a web server's client
    \[? (?: \d{{2,4}}[-/.]\w\w\w?[-/.]\d{{2,4}}[T :_-] | (?:\w{{3}}\ )?\w{{3}}\ \ ?\d\d?\s
          | [IWEF]\d{{4}}\  )?
    \d\d:\d\d:\d\d[\d.,:]*+ (?: Z | \ ?[+-]\d\d:?\d\d | \ (?:UTC|GMT|\d{{4}}) )? \]? [,:|]? \s
    """,
    re.VERBOSE,
)
_LOG_LEVEL = re.compile(rf"\b{_LEVEL}\b:?")
# Fields in brackets, and whatever has a digit, differ from line to line. 404 and ORA-00942 name a fault.
_LOG_VARIABLE = re.compile(
    r"\[[^\s\[\]]*+\]|(?<![\w.:-])(?:\w++=)?(?![45][0-2]\d\b(?!\.)|[A-Z])"
    r"(?=[\w.:-]{0,40}\d)[\w.:-]++"
)

_HYPHENATION = re.compile(
    r"-(?<=[^\W\dA-Z_]{2}.)(?:[ \t]*+\n[ \t]*+| )(?=[^\W\dA-Z_]{2})"
    # "pre- and post-war" leaves a part of a word out, and "this- the" is a dash.
    r"(?!(?:and|or|to|the|it|but|und|oder|bzw|sowie|bis|en|of|och|og|eller|ja|tai|et|ou)\b)"
)
_QUOTED_PRINTABLE = re.compile(r"=(?:\n|(?P<space>20|09|0[AD]))")


def clean(title: str, snippet: str) -> tuple[str, str]:
    check_time()
    return clean_title(title), clean_snippet(snippet)


def clean_title(title: str) -> str:
    title = _readable(title)
    if _LOG_LINE.match(title):
        return _log_message(title)
    title = without_reply_prefixes(title).strip()
    # A title without spaces is a file's or a page's name, whose words run together as in a hashtag.
    return "#" + title if _RUN_TOGETHER.fullmatch(title) else _finished(title)


def clean_snippet(snippet: str) -> str:
    snippet = _readable(snippet)
    if _LOG_LINE.match(snippet):
        return _log_message(snippet)
    if "=20\n" in snippet:
        snippet = _QUOTED_PRINTABLE.sub(lambda code: " " if code["space"] else "", snippet)
    if byline := _BYLINE.match(snippet):
        snippet = snippet[byline.end() :]
    return _finished(message_bodies(snippet))


def _readable(text: str) -> str:
    return strip_markup(text).replace("\r", "").replace("：", ": ").replace("\u00ad\n", "")


def _finished(text: str) -> str:
    text = _HYPHENATION.sub("", text) if "-" in text else text
    text = _RETWEET.sub("", text) if "RT @" in text else text
    return _BLANK_LINES.sub(_PARAGRAPH, text) if "\n" in text else text


def _log_message(text: str) -> str:
    """Without their variables, the lines that one statement wrote are copies of each other."""
    lines = (line[stamp.end() :] if (stamp := _LOG_LINE.match(line)) else line for line in text.split("\n"))
    return _LOG_LEVEL.sub(_PARAGRAPH, _LOG_VARIABLE.sub("", _PARAGRAPH.join(lines)))
