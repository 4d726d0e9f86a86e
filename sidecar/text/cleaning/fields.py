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
_BYLINE = re.compile(
    rf"\s*+(?:(?:By|BY|Von|Par|Por|Di|Door|Av|Af) (?:{_NAME},? ){{1,7}}?{_NAME}"
    r"(?=[ \t]*+(?:[\n|,]|[-–—] ))\W++)?"
    # A dateline: "Berlin (dpa) - ", "NEW YORK, May 4 (Reuters) - " or "LONDON — ".
    rf"(?:(?:(?:[\w.,/'-]++ ){{0,5}}\([A-Za-z][\w./ -]{{1,20}}\)(?<=[a-zPI]\))"
    r"|[A-Z]{4}[A-Z ,.]{0,30}(?= —)) ?(?:--?|[–—]) )?"
)

_LOG_TIME = (
    r"\[?(?:\d{2,4}[-/.]\w\w\w?[-/.]\d{2,4}[T :_]|(?:\w{3} )?\w{3} {1,2}\d\d? |\d{6} )?\d\d:\d\d:\d\d[\d.,]*+"
    r"(?:Z| ?[+-]\d\d:?\d\d| UTC| GMT| \d{4})?\]?"
)
_LOG_LINE = re.compile(
    rf"(?:{_LOG_TIME}|\[?(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL)\]?:? {_LOG_TIME})\s"
)
_LOG_LEVEL = re.compile(r"\b(?:TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR|SEVERE|CRITICAL|FATAL)\b:?")
# Fields in brackets, and whatever has a digit, differ from line to line. A status such as 404 is kept.
_LOG_VARIABLE = re.compile(r"\[[^\s\[\]]*+\]|(?<!\S)(?![45][0-2]\d(?!\S))(?=[^\s\d\[]*+\d)\S++")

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
