"""The order in which a title and a snippet are cleaned, and the rules for names, news and wrapped lines."""

import re

from sidecar.deadline import check_time
from sidecar.text.cleaning.logs import is_log, log_messages
from sidecar.text.cleaning.mail import message_bodies, without_reply_prefixes
from sidecar.text.cleaning.markup import strip_markup
from sidecar.text.words import TAG, document_name

_PARAGRAPH = " ¶ "  # punctuation like any other, so no phrase runs across it
_BLANK_LINES = re.compile(r"\n[ \t]*+\n")
# A file's or a page's name, whose words run together as in a hashtag. Its folder and type say little.
_NAME_AS_TITLE = re.compile(
    r"(?:(?:[A-Z]:)?[\w.-]*+[/\\](?=.*\.))*+(?=[\w-]*?(?:_|[a-z][A-Z])|\w++-[\w-]++\.)"
    r"(?P<name>[\w-]++)(?:\.[a-z][a-z\d]{0,4}+){0,2}"
)
_RUN_TOGETHER = re.compile(r"(?<!\S)(?=\w*?(?:_|[a-z][A-Z])[\w-]*+ )")  # a word of a name with spaces
_LONGEST_PATH = 260
_RETWEET = re.compile(r"RT(?<!\wRT) (?=@)")

_NAME = r"[A-ZÀ-Þ][\w.'’-]*+"
_AGENCY = r"(?:Reuters|AP|AFP|APA|ANSA|CNN|EFE|PTI|UPI|dpa|epd|ots|sda)(?:[/-]\w++)*+"
_BYLINE = re.compile(
    rf"""\s*+
    (?: (?:By|BY|Von|Par|Por|Di|Door|Av|Af)\ {_NAME} (?:\ (?:and\ |und\ |et\ )?{_NAME}){{1,6}}+
        (?: (?:,(?:\ {_NAME}){{1,5}}+)? \ *+[\n|–—-] | ,(?=\ [A-Z]) ) \s*+ )?
    # A dateline: "Berlin (dpa) - ", "NEW YORK, May 4 (Kyodo) - " or "LONDON — ".
    (?: (?:[\w.,/'-]++\ ){{0,5}}+ \({_AGENCY}\) \ ?[–—-]++\s | {_AGENCY} \ [–—-]++\s
      | [A-Z]{{4}} (?:[\w.,/' -]{{0,30}}\(\w++\)\ ?[–—-]++ | [A-Z ,.]{{0,30}}—)\s )?
    """,
    re.VERBOSE,
)
# German papers put the place after the teaser: "… steigen. Wien/Berlin – Die Regierung …".
_PLACE = re.compile(r"(?:^|(?<=[.!?]\s))[A-ZÄÖÜ][\w.-]++(?:[/ ][A-ZÄÖÜ][\w-]++){0,2}+ – (?=[A-ZÄÖÜ„])")
_LONGEST_TEASER = 400

_HYPHENATION = re.compile(
    r"-(?<=[^\W\dA-Z_]{2}.)(?:[ \t]*+\n[ \t]*+| )(?=[^\W\dA-Z_]{2})"
    # "pre- and post-war" leaves a part of a word out, and "this- the" is a dash.
    r"(?!(?:and|or|to|the|it|but|und|oder|bzw|sowie|bis|en|of|och|og|eller|ja|tai|et|ou)\b)"
)
_QUOTED_PRINTABLE = re.compile(r"=(?:\n|(?P<space>20|09|0[AD])|(?<=[a-z]=) (?=[a-z]))")
_SIGN_OF_QUOTED_PRINTABLE = re.compile(r"=(?:20\s|(?<=[a-z]=)\n[a-z]|(?<=[a-z]=) [a-z].{60,80}= )")


def clean(title: str, snippet: str) -> tuple[str, str]:
    check_time()
    return title and clean_title(title), snippet and clean_snippet(snippet)


def clean_title(title: str) -> str:
    title = _readable(title)
    if is_log(title):
        return _finished(log_messages(title))
    title = without_reply_prefixes(title).strip()
    if document_name(title) and len(title) <= _LONGEST_PATH:
        title = _RUN_TOGETHER.sub(TAG, title)
    name = None if " " in title else _NAME_AS_TITLE.fullmatch(title[:_LONGEST_PATH])
    return TAG + name["name"] if name else _finished(title)


def clean_snippet(snippet: str) -> str:
    snippet = _readable(snippet)
    if is_log(snippet):
        return _finished(log_messages(snippet))
    if "=" in snippet and _SIGN_OF_QUOTED_PRINTABLE.search(snippet):
        snippet = _QUOTED_PRINTABLE.sub(lambda code: " " if code["space"] else "", snippet)
    if byline := _BYLINE.match(snippet):
        snippet = snippet[byline.end() :]
    if " – " in snippet and (place := _PLACE.search(snippet, 0, _LONGEST_TEASER)):
        snippet = snippet[: place.start()] + snippet[place.end() :]
    return _finished(message_bodies(snippet))


def _readable(text: str) -> str:
    text = strip_markup(text).replace("\r", "")
    if text.isascii():
        return text
    return text.replace("：", ": ").replace("\u00ad\n", "").replace("\u2010", "-").replace("¬\n", "-\n")


def _finished(text: str) -> str:
    text = _HYPHENATION.sub("", text) if "-" in text else text
    text = _RETWEET.sub("", text) if "RT @" in text else text
    return _BLANK_LINES.sub(_PARAGRAPH, text) if "\n" in text else text
